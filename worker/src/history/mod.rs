//! The undo history. `docs/history.md` describes the store.
//!
//! - `entry`: the format. `shelf`: one history's lock, size and pruning. `catalog`: reading them all.
//! - `change` records a change around the act, and `acts` are those acts.
//! - `recover` settles a change that was interrupted, `undo` reverses one, and `show` reports.

mod acts;
mod catalog;
mod change;
mod entry;
mod recover;
mod shelf;
pub mod show;
pub mod undo;

use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

use beneath_protocol::path::RawPath;
use sha2::{Digest, Sha256};

pub use self::change::Change;
use self::entry::Spot;
#[cfg(fuzzing)]
pub use self::entry::{Entry, Label};
pub use self::shelf::{clear, expire, settle_all};
use crate::error::Shown;
use crate::paths::{At, Dir, Name};

#[derive(Debug, thiserror::Error)]
pub enum HistoryError {
    #[error(
        "Another server has kept the undo history locked for too long. Nothing was changed; try again."
    )]
    Busy,
    #[error(
        "{0} could not be brought back, because {1}. Nothing was deleted; pass permanent to delete it for good."
    )]
    CannotHold(Shown, String),
    #[error(
        "There is no history for these directories, so nothing can be undone. A server keeps one unless it has --no-history or --read-only, or has warned that it cannot."
    )]
    Off,
    #[error(
        "There is no change left to undo. For one made on another connection, give its ID from list_changes."
    )]
    NothingToUndo,
    #[error(
        "There is no change {0:?} in the allowed directories; it may have expired. list_changes shows the IDs."
    )]
    UnknownId(String),
    #[error(
        "The history entry {0} cannot be used, as {1}. Other changes can still be undone by their IDs."
    )]
    Unreadable(String, &'static str),
    #[error("Change {0} is already undone. To redo it, undo {1}.")]
    AlreadyUndone(String, String),
    #[error(
        "Change {0} cannot be undone: nothing was kept of it. Earlier changes can still be undone by their IDs."
    )]
    Irreversible(String),
    #[error(
        "{1} has changed since change {0}, so undoing that would lose work. Undo the later changes first, or mend it by hand."
    )]
    ChangedSince(String, Shown),
    #[error(
        "Change {0} is a move between two directories, and their histories do not both show it. Allow both, or move it back with move_file."
    )]
    OneSided(String),
}

/// The history of one directory.
struct History {
    subject: PathBuf,
    /// The SHA-256 of that path.
    name: String,
    dir: Dir,
    /// When this worker last went through it for expired entries.
    counted: Mutex<Option<Instant>>,
}

impl History {
    fn at<'a>(&'a self, name: &'a Name) -> At<'a> {
        inside(&self.dir, name)
    }
}

/// Errors never show where the store is.
fn inside<'a>(dir: &'a Dir, name: &'a Name) -> At<'a> {
    dir.at(name, Path::new("the undo history"))
}

/// Sorted by name, which is the order in which every server locks them.
pub struct Histories(Vec<History>);

impl Histories {
    pub fn new(subjects: &[RawPath], fds: Vec<OwnedFd>) -> Self {
        let history = |(subject, fd): (&RawPath, _)| {
            let name = hex::encode(Sha256::digest(subject.as_os_str().as_bytes()));
            Some(History {
                subject: subject.to_path_buf(),
                name,
                dir: Dir::from_broker(fd)?,
                counted: Mutex::default(),
            })
        };
        let mut all: Vec<_> = subjects.iter().zip(fds).filter_map(history).collect();
        all.sort_by(|one, other| one.name.cmp(&other.name));
        Self(all)
    }

    /// How the innermost history that covers `real` names it.
    fn spot(&self, real: &Path) -> Option<Spot> {
        let covering = self.0.iter().filter(|history| real.starts_with(&history.subject));
        let history = covering.max_by_key(|history| history.subject.as_os_str().len())?;
        Spot::new(&history.name, real.strip_prefix(&history.subject).ok()?)
    }

    /// The real path of `spot`, if its history is one of ours.
    fn real(&self, spot: &Spot) -> Option<PathBuf> {
        let history = self.0.iter().find(|history| history.name == spot.root)?;
        Some(history.subject.join(&spot.path.0))
    }
}
