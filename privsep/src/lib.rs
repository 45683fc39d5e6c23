//! Privilege separation: how Beneath's processes are started, joined and confined.
//!
//! This is the only crate with `unsafe` code. Start at [`confine`].

pub mod channel;
pub mod child;
mod confine;
pub mod frame;
pub mod identity;
pub mod inode;
mod jail;
pub mod kernel;
mod landlock;
pub mod probe;
mod seccomp;
pub mod syscalls;

pub use confine::{Allowed, confine};

use std::fmt::Display;

/// A set-up step that failed.
#[derive(Debug, thiserror::Error)]
#[error("cannot {step}: {cause}")]
pub struct Error {
    step: &'static str,
    cause: String,
}

/// Names the step that an error comes from.
trait Step<T> {
    fn step(self, step: &'static str) -> Result<T, Error>;
}

impl<T, E: Display> Step<T> for Result<T, E> {
    fn step(self, step: &'static str) -> Result<T, Error> {
        self.map_err(|cause| Error { step, cause: cause.to_string() })
    }
}
