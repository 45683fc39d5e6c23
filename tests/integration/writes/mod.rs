//! The tools that write, and what a file keeps when they do.

mod arrange;
mod content;
pub mod host;
