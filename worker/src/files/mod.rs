//! Reads files, and changes them so that a kill or a full disk leaves the old state or the new.

mod content;
pub mod copy;
pub mod fingerprint;
pub mod read;
pub mod staging;
pub mod survey;
pub mod tree;
pub mod write;

pub use content::Content;
