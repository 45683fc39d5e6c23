//! Turns a path into an fd. No other code in the worker can.
//!
//! - `resolve` picks a root by text and gives a [`Place`]. `follow` reads the links on the way.
//! - `access` says which real paths may be read or changed.
//! - `dir` makes the syscalls: each open is `openat2` with `RESOLVE_BENEATH` and
//!   `RESOLVE_NO_SYMLINKS`, and each change is an `*at` call on one [`Name`].
//!
//! So the path that was checked is the path that the kernel opened, or the open fails.

mod access;
mod dir;
mod entry;
mod follow;
mod name;
mod place;
mod resolve;
mod spelling;
mod stat;

use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use beneath_protocol::control::{Root, Scope, Settings};
use beneath_rules::{BadPattern, Rules};

pub use self::access::Access;
pub use self::dir::{At, Dir, NewMode, OpenFile};
pub use self::entry::Entry;
pub use self::name::Name;
pub use self::place::Place;
pub use self::stat::{Kind, Stat};

/// The deepest that any walk goes.
pub const MAX_DEPTH: usize = 1024;
const MAX_PATH: usize = 4095;
const MAX_NAME: usize = 255;

/// The authority to reach files. A tool is handed this, and has no other way to name one.
pub struct Roots {
    scope: Scope,
    /// One for each of the scope's roots. `None` for a root on a kernel filesystem.
    dirs: Vec<Option<Dir>>,
    rules: Rules,
    home: Option<PathBuf>,
}

impl Roots {
    pub fn new(scope: Scope, fds: Vec<OwnedFd>, settings: &Settings) -> Result<Self, BadPattern> {
        let home = settings.home.as_deref().map(PathBuf::from);
        let rules = Rules::new(&settings.rules, &scope.anchors, home.as_deref())?;
        Ok(Self { scope, dirs: fds.into_iter().map(Dir::from_broker).collect(), rules, home })
    }

    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    /// Whether each root's name still means the directory that is held for it.
    pub fn unchanged(&self) -> bool {
        beneath_privsep::inode::unchanged(&self.scope)
    }

    /// Each root as it was given and as it really is.
    pub fn spellings(&self) -> impl Iterator<Item = &Path> + Clone {
        self.scope.roots.iter().flat_map(|root| [&*root.name, &*root.real])
    }

    pub fn contains(&self, real: &Path) -> bool {
        self.holding(real).is_some()
    }

    /// The innermost root that holds `real`.
    fn holding(&self, real: &Path) -> Option<(&Root, Option<&Dir>)> {
        let roots = self.scope.roots.iter().zip(self.dirs.iter().map(Option::as_ref));
        let holders = roots.filter(|(root, _)| real.starts_with(&*root.real));
        holders.max_by_key(|(root, _)| root.real.as_os_str().len())
    }
}
