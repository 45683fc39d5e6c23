//! Decides, by name alone, what is hidden and what may not be changed.
//!
//! The broker asks about roots and the worker about files. Paths are absolute and without links.

mod links;
mod patterns;
mod secrets;

use std::ffi::OsStr;
use std::path::Path;

use beneath_protocol::control::{Anchors, RuleSet};

pub use crate::links::with_real_paths;
use crate::patterns::fold;
pub use crate::patterns::{BadPattern, Patterns};

#[derive(Default)]
pub struct Rules {
    pub deny: Patterns,
    pub protect: Patterns,
    extensions: Option<Vec<String>>,
}

impl Rules {
    pub fn new(set: &RuleSet, anchors: &Anchors, home: Option<&Path>) -> Result<Self, BadPattern> {
        // The preset comes first, so that a `!` of the user's can make an exception to it.
        let compile = |preset: &[&str], own: &[String]| {
            let preset = preset.iter().copied().filter(|_| set.deny_secrets);
            Patterns::new(preset.chain(own.iter().map(String::as_str)), anchors, home)
        };
        Ok(Self {
            deny: compile(secrets::DENIED, &set.deny)?,
            protect: compile(secrets::PROTECTED, &set.protect)?,
            extensions: set.extensions.as_ref().map(|list| list.iter().map(|e| fold(e)).collect()),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.deny.is_empty() && self.protect.is_empty() && self.extensions.is_none()
    }

    /// Whether a file of this name may be read or written at all.
    pub fn allows_type(&self, name: &OsStr) -> bool {
        self.extensions.as_ref().is_none_or(|allowed| {
            let name = fold(&name.to_string_lossy());
            allowed.iter().any(|ending| {
                name.strip_suffix(ending).is_some_and(|stem| {
                    stem.is_empty() || stem.ends_with('.') || ending.starts_with('.')
                })
            })
        })
    }
}
