//! Tells which inode a name or an fd stands for, without opening anything.

use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;

use beneath_protocol::control::{Inode, Scope};
use rustix::fs::{AtFlags, CWD, Statx, StatxFlags, statx};

pub fn of(stat: &Statx) -> Inode {
    Inode { device: (stat.stx_dev_major, stat.stx_dev_minor), number: stat.stx_ino }
}

pub fn of_fd(fd: impl AsFd) -> Option<Inode> {
    look(fd.as_fd(), Path::new(""), AtFlags::EMPTY_PATH)
}

/// Follows links.
pub fn of_name(path: &Path) -> Option<Inode> {
    look(CWD, path, AtFlags::empty())
}

/// Whether each of the scope's names still means what it did.
pub fn unchanged(scope: &Scope) -> bool {
    scope.watched.iter().all(|(name, inode)| of_name(name) == *inode)
}

fn look(at: BorrowedFd, path: &Path, flags: AtFlags) -> Option<Inode> {
    statx(at, path, flags, StatxFlags::INO).ok().map(|stat| of(&stat))
}
