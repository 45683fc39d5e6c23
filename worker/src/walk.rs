//! Walks a directory as tools may see it: by fd, in name order, never through a link.

use std::path::{Path, PathBuf};

use beneath_protocol::path::show;

use crate::error::Result;
use crate::files::staging;
use crate::glob::Excludes;
use crate::job::Job;
use crate::paths::{At, Dir, Entry, Kind, MAX_DEPTH, Place, Roots};

/// How many unreadable directories get a note each.
const NAMED: usize = 10;

pub struct Visit<'a> {
    pub kind: Kind,
    /// As shown: the path from where the walk began, and its last name.
    pub relative: &'a str,
    pub name: &'a str,
    pub real: &'a Path,
    /// 1 for the entries of the first directory.
    pub depth: usize,
}

pub enum Next {
    /// Go into the entry, if it is a directory.
    Enter,
    Skip,
    Stop,
}

/// A directory's entries, less those that tools may not see.
pub fn visible(roots: &Roots, at: At) -> Result<(Dir, Vec<Entry>)> {
    let (dir, mut entries) = at.list()?;
    let may_hide = roots.may_hide_in(at.path);
    entries.retain(|Entry { name, kind }| {
        if name.is_staging() {
            if roots.is_writable(at.path) {
                staging::sweep(dir.at(name, at.path));
            }
            return false;
        }
        !(may_hide && roots.hides_entry(&at.path.join(name), *kind))
    });
    Ok((dir, entries))
}

pub fn walk(
    job: &mut Job,
    top: &Place,
    excludes: &Excludes,
    visit: &mut dyn FnMut(&Visit) -> Next,
) -> Result<()> {
    let listing = visible(&job.world.roots, top.at()?)?;
    let (real, relative) = (top.real.clone(), String::new());
    let mut walk = Walk { job, excludes, visit, real, relative, unreadable: 0, too_deep: false };
    walk.directory(listing, 1)?;
    let Walk { unreadable, too_deep, .. } = walk;
    if unreadable > NAMED {
        job.note(format!("{} more directories could not be read.", unreadable - NAMED));
    }
    if too_deep {
        job.note(format!("Whatever lies more than {MAX_DEPTH} levels down was left out."));
    }
    Ok(())
}

struct Walk<'a, 'w> {
    job: &'a mut Job<'w>,
    excludes: &'a Excludes,
    visit: &'a mut dyn FnMut(&Visit) -> Next,
    real: PathBuf,
    relative: String,
    unreadable: usize,
    too_deep: bool,
}

impl Walk<'_, '_> {
    /// Returns whether to go on.
    fn directory(&mut self, (dir, entries): (Dir, Vec<Entry>), depth: usize) -> Result<bool> {
        let start = self.relative.len();
        for entry in &entries {
            self.job.clock.check()?;
            self.relative.truncate(start);
            self.relative.push_str(&show(&entry.name));
            if self.excludes.covers(&self.relative, entry.kind == Kind::Directory) {
                continue;
            }
            self.real.push(&entry.name);
            let (relative, real) = (&self.relative, &self.real);
            match (self.visit)(&Visit {
                kind: entry.kind,
                relative,
                name: &relative[start..],
                real,
                depth,
            }) {
                Next::Stop => return Ok(false),
                Next::Enter
                    if entry.kind == Kind::Directory && !self.enter(&dir, entry, depth)? =>
                {
                    return Ok(false);
                }
                Next::Enter | Next::Skip => {}
            }
            self.real.pop();
        }
        Ok(true)
    }

    fn enter(&mut self, dir: &Dir, entry: &Entry, depth: usize) -> Result<bool> {
        if depth == MAX_DEPTH {
            self.too_deep = true;
            return Ok(true);
        }
        match visible(&self.job.world.roots, dir.at(&entry.name, &self.real)) {
            Ok(listing) => {
                self.relative.push('/');
                self.directory(listing, depth + 1)
            }
            Err(error) => {
                self.unreadable += 1;
                if self.unreadable <= NAMED {
                    self.job.note(format!("A directory was skipped. {error}"));
                }
                Ok(true)
            }
        }
    }
}
