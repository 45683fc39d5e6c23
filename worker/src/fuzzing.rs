//! The parsers that the targets in `fuzz/` drive. No other build has this module.

pub use crate::glob::{Excludes, Glob};
pub use crate::history::{Entry, Label};
pub use crate::paths::{Access, Name, Roots};
