//! Walks a directory as tools may see it: by fd, in name order, never through a link.
//!
//! `listing` reads directories, ahead and in parallel. The visits are made here, on one thread.

mod gitignore;
mod listing;
mod tracked;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use beneath_protocol::path::show;

pub use self::listing::visible;
use self::listing::{Listing, Reader, Task};
use crate::crew::{self, Crew};
use crate::error::Result;
use crate::glob::Excludes;
use crate::job::Job;
use crate::paths::{At, Kind, MAX_DEPTH, Place};

/// How many things that could not be read get a note each.
const NAMED: usize = 10;
/// Reading the clock costs about as much as a visit.
const CLOCK_EVERY: usize = 16;
/// A walk of fewer directories is over before a thread would be of use.
const WORTH_THREADS: usize = 16;

/// What a walk leaves out, besides all that the server's rules hide.
#[derive(Clone, Copy)]
pub struct Walk<'a> {
    pub excludes: &'a Excludes,
    /// Whether to leave out `.git` and what git ignores.
    pub gitignore: bool,
    /// Whether to go into a directory, given its [`Visit::relative`] and [`Visit::depth`].
    pub enter: &'a (dyn Fn(&str, usize) -> bool + Sync),
}

pub struct Visit<'a> {
    /// The entry in its open directory, with its real path. Before reading a file, ask
    /// [`Roots::allows_type`](crate::paths::Roots::allows_type): a walk shows every type.
    pub at: At<'a>,
    pub kind: Kind,
    /// As shown: the path from where the walk began, and its last name.
    pub relative: &'a str,
    pub name: &'a str,
    /// 1 for the entries of the first directory.
    pub depth: usize,
    /// Whether this is a directory whose entries come next.
    pub entered: bool,
}

/// A directory's index in each listing on the way to it. These sort in the order of the walk.
type Position = Vec<usize>;

impl Walk<'_> {
    /// Calls `visit` while it returns true. Returns how many entries git's rules left out.
    pub fn run(
        self,
        job: &mut Job,
        top: &Place,
        visit: &mut dyn FnMut(&Visit) -> bool,
    ) -> Result<usize> {
        let reader = Reader { walk: self, roots: &job.world.roots, clock: job.clock };
        let mut tasks = Vec::new();
        let listing = reader.first(top, &mut tasks)?;
        let mut tour = Tour {
            job,
            visit,
            real: top.real.join("").into_os_string().into_encoded_bytes(),
            relative: String::new(),
            position: Position::new(),
            troubles: 0,
            ignored: 0,
            too_deep: false,
        };
        crew::run(
            WORTH_THREADS,
            &|position, task, more| reader.next(position, task, more),
            |crew| {
                tasks.into_iter().for_each(|(position, task)| crew.add(position, task));
                tour.directory(listing, crew)
            },
        )?;
        let Tour { troubles, ignored, too_deep, .. } = tour;
        if troubles > NAMED {
            job.note(format!("{} more could not be read.", troubles - NAMED));
        }
        if too_deep {
            job.note(format!("Whatever lies more than {MAX_DEPTH} levels down was left out."));
        }
        Ok(ignored)
    }
}

struct Tour<'a, 'w> {
    job: &'a mut Job<'w>,
    visit: &'a mut dyn FnMut(&Visit) -> bool,
    /// As bytes, since a `PathBuf` parses itself on every `pop`.
    real: Vec<u8>,
    relative: String,
    position: Position,
    troubles: usize,
    ignored: usize,
    too_deep: bool,
}

type Readers<'a> = Crew<'a, Position, Task, Result<Listing>>;

impl Tour<'_, '_> {
    /// Returns whether to go on.
    fn directory(&mut self, listing: Listing, readers: &mut Readers) -> Result<bool> {
        self.ignored += listing.ignored;
        listing.troubles.into_iter().for_each(|trouble| self.note(trouble));
        let (start, real_start) = (self.relative.len(), self.real.len());
        let depth = self.position.len() + 1;
        for (index, (entry, entered)) in listing.entries.iter().enumerate() {
            if index % CLOCK_EVERY == 0 {
                self.job.clock.check()?;
            }
            self.relative.truncate(start);
            self.relative.push_str(&show(&entry.name));
            self.real.truncate(real_start);
            self.real.extend(OsStr::as_bytes(entry.name.as_ref()));
            let visit = Visit {
                at: listing.dir.at(&entry.name, OsStr::from_bytes(&self.real).as_ref()),
                kind: entry.kind,
                relative: &self.relative,
                name: &self.relative[start..],
                depth,
                entered: *entered,
            };
            if !(self.visit)(&visit) || (*entered && !self.enter(index, readers)?) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn enter(&mut self, index: usize, readers: &mut Readers) -> Result<bool> {
        if self.position.len() + 1 == MAX_DEPTH {
            self.too_deep = true;
            return Ok(true);
        }
        self.position.push(index);
        self.relative.push('/');
        self.real.push(b'/');
        let go_on = match readers.take(&self.position) {
            Ok(listing) => self.directory(listing, readers)?,
            Err(error) if error.is_stop() => return Err(error),
            Err(error) => {
                self.note(format!("A directory was skipped. {error}"));
                true
            }
        };
        self.position.pop();
        Ok(go_on)
    }

    fn note(&mut self, trouble: String) {
        self.troubles += 1;
        if self.troubles <= NAMED {
            self.job.note(trouble);
        }
    }
}
