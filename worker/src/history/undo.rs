//! Reverses a change, provided that what it touched is still as it left it.
//!
//! An undo is itself a change, and can be undone in turn. So each change heads a chain, whose
//! last entry is the only one that can be acted on.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::Duration;

use beneath_protocol::path::show;
use rustix::io::Errno;

use super::catalog::{self, Found, Item};
use super::entry::{self, AFTER, BEFORE, Effect, Entry, Tail, Word};
use super::shelf::{Shelf, take_all};
use super::{Change, HistoryError, inside};
use crate::error::{Error, Result};
use crate::files::Content;
use crate::files::fingerprint::{self, Effort, QUICK, WHOLE};
use crate::job::{Clock, Job, World};
use crate::paths::{At, Kind, Name, OpenFile, Place};

pub enum Which<'a> {
    Id(&'a str),
    /// The last change that is neither undone nor an undo, on this connection or on any.
    OwnLast,
    Last,
}

/// What has become of a change.
#[derive(Clone)]
struct Chain {
    /// The change itself, or the last undo or redo of it.
    end: Word,
    undone: bool,
}

pub fn undo(job: &mut Job, which: Which) -> Result<String> {
    let world = job.world;
    if world.histories.0.is_empty() {
        return Err(HistoryError::Off.into());
    }
    let shelves = take_all(world, job.clock)?;
    let items = catalog::all(world)?;
    let id = match which {
        Which::Id(id) => Some(catalog::find(world, &items, id)?.swap_remove(0).entry.id),
        Which::Last | Which::OwnLast => None,
    };
    let mut chosen = None;
    each_chain(job, &items, |entry, chain| {
        let wanted = match which {
            Which::Id(_) => id.as_ref() == Some(&entry.id),
            Which::Last => chain.stands(&entry),
            Which::OwnLast => chain.stands(&entry) && entry.connection == world.settings.connection,
        };
        chosen = wanted.then_some((entry, chain));
        !wanted
    })?;
    let (asked, chain) = chosen.ok_or(HistoryError::NothingToUndo)?;
    reverse(job, &items, shelves, &asked, &chain)
}

/// Undoes every change of the last `period`, newest first, and stops at the first refusal.
pub fn undo_since(job: &mut Job, period: Duration) -> Result<String> {
    let start = jiff::Timestamp::now().saturating_sub(period).unwrap_or_default();
    let (items, mut standing, mut done) = (catalog::all(job.world)?, Vec::new(), Vec::new());
    each_chain(job, &items, |entry, chain| {
        let recent = entry.time >= start;
        if recent && chain.stands(&entry) {
            standing.push((entry, chain));
        }
        recent
    })?;
    for (asked, chain) in &standing {
        let shelves = job.clock.check().and_then(|()| take_all(job.world, job.clock));
        match shelves.and_then(|shelves| reverse(job, &items, shelves, asked, chain)) {
            Ok(line) => done.push(line),
            Err(error) => {
                job.report.notes.append(&mut done);
                return Err(error);
            }
        }
    }
    if done.is_empty() { Err(HistoryError::NothingToUndo.into()) } else { Ok(done.join("\n")) }
}

fn reverse<'w>(
    job: &mut Job<'w>,
    items: &[Item],
    shelves: Vec<Shelf<'w>>,
    asked: &Entry,
    chain: &Chain,
) -> Result<String> {
    let id = asked.id.as_str();
    if chain.undone {
        return Err(HistoryError::AlreadyUndone(id.into(), chain.end.to_string()).into());
    }
    let copies = catalog::find(job.world, items, chain.end.as_str())?;
    let found = &copies[0];
    // Each directory's own history must vouch for what is done in it.
    let needed: HashSet<_> = found.entry.spots().map(|spot| &spot.root).collect();
    let agreeing = copies.iter().filter(|copy| copy.entry == found.entry);
    if needed != agreeing.map(|copy| &copy.history.name).collect() {
        return Err(HistoryError::OneSided(id.into()).into());
    }
    Reversal { found, id, world: job.world, clock: job.clock }.run(Change::reversing(
        job,
        &found.entry,
        shelves,
    ))?;
    job.report.touched = found.paths().map(Into::into).collect();
    let path = found.paths().next().map(show).unwrap_or_default();
    let redo =
        job.last_change.take().map(|id| format!(" To redo it, undo {id}.")).unwrap_or_default();
    Ok(format!("Undid change {id} ({} {path}).{redo}", asked.tool))
}

/// Gives `each` the changes and what has become of them, newest first, while it returns true.
fn each_chain(
    job: &mut Job,
    items: &[Item],
    mut each: impl FnMut(Entry, Chain) -> bool,
) -> Result<()> {
    let mut ahead = HashMap::new();
    catalog::each_change(job, items, |Found { entry, .. }| {
        let untouched = || Chain { end: entry.id.clone(), undone: false };
        let chain = ahead.remove(&entry.id).unwrap_or_else(untouched);
        if let Some(earlier) = entry.undoes.clone() {
            ahead.entry(earlier).or_insert(Chain { undone: !chain.undone, ..chain.clone() });
        }
        each(entry, chain)
    })
}

impl Chain {
    /// Whether `entry`, which heads this chain, is neither undone nor an undo.
    fn stands(&self, entry: &Entry) -> bool {
        !self.undone && entry.undoes.is_none()
    }
}

/// Checks that the files are as one entry left them, and makes the opposite change.
struct Reversal<'a> {
    found: &'a Found<'a>,
    /// The change that was asked for, at the head of the entry's chain.
    id: &'a str,
    world: &'a World,
    clock: &'a Clock<'a>,
}

impl Reversal<'_> {
    fn run(&self, change: Change) -> Result<()> {
        let place = self.place(self.found.target.as_deref())?;
        let real = &place.real;
        match &self.found.entry.effect {
            Effect::Irreversible => Err(HistoryError::Irreversible(self.id.into()).into()),
            Effect::Created { fingerprint, parents } => {
                self.require_tree(&place, WHOLE, fingerprint)?;
                change.delete(place.at()?, *parents, false)
            }
            Effect::Deleted { fingerprint, parents } => {
                self.require_vacant(&place, *parents)?;
                change.restore(self.saved_tree(fingerprint.as_deref())?, place)
            }
            Effect::Rewrote { before, after } => {
                let file = self.require_file(&place)?;
                self.require(Content::from(&file).sha256(self.clock, real)? == *after, real)?;
                let old = self.saved_file(BEFORE, before)?;
                change.overwrite(place.at()?, &file, Content::from(&old))
            }
            Effect::Appended(tail) => {
                let file = self.require_file(&place)?;
                let whole = Content::from(&file);
                let (head, added) = (whole.part(0..tail.start), whole.part(tail.start..u64::MAX));
                self.require(Tail::of(head, added, self.clock, real)? == *tail, real)?;
                change.truncate(place.at()?, &file, tail.start)
            }
            Effect::Truncated(tail) => {
                let file = self.require_file(&place)?;
                let saved = self.saved_file(AFTER, &tail.sha256)?;
                let (head, cut) = (Content::from(&file), Content::from(&saved));
                self.require(Tail::of(head, cut, self.clock, real)? == *tail, real)?;
                change.append(place.at()?, &file, cut)
            }
            Effect::Moved { fingerprint } => {
                let origin = self.place(self.found.source.as_deref())?;
                self.require_vacant(&origin, 0)?;
                self.require_tree(&place, QUICK, fingerprint)?;
                change.rename(place.at()?, origin.at()?)
            }
        }
    }

    /// No link is followed: one that now stands on the way means that the path has changed.
    fn place(&self, real: Option<&Path>) -> Result<Place> {
        let real = real.ok_or_else(|| HistoryError::OneSided(self.id.into()))?;
        self.world.roots.exactly(real).map_err(|error| match error.errno() {
            Some(Errno::LOOP | Errno::NOTDIR) => self.changed(real),
            _ => error,
        })
    }

    fn require_file(&self, place: &Place) -> Result<OpenFile> {
        self.require(place.kind() == Some(Kind::File), &place.real)?;
        place.open("write")
    }

    fn require_tree(&self, place: &Place, effort: Effort, expected: &str) -> Result<()> {
        self.require(place.stat.is_some(), &place.real)?;
        self.require(fingerprint::of(place.at()?, effort, self.clock)? == expected, &place.real)
    }

    /// Nothing is there, and at most `parents` of the directories above are missing.
    fn require_vacant(&self, place: &Place, parents: usize) -> Result<()> {
        self.require(place.stat.is_none() && place.missing_parents() <= parents, &place.real)
    }

    fn require(&self, unchanged: bool, real: &Path) -> Result<()> {
        if unchanged { Ok(()) } else { Err(self.changed(real)) }
    }

    fn saved_file(&self, name: &Name, sha256: &str) -> Result<OpenFile> {
        entry::open_intact(&self.found.dir, name, sha256, self.clock)?.ok_or_else(|| self.damaged())
    }

    /// What a delete put away.
    fn saved_tree(&self, expected: Option<&str>) -> Result<At<'_>> {
        let saved = inside(&self.found.dir, BEFORE);
        if saved.stat_if_there()?.is_none() {
            return Err(self.damaged());
        }
        match expected {
            Some(expected) if fingerprint::of(saved, QUICK, self.clock)? != expected => {
                Err(self.damaged())
            }
            _ => Ok(saved),
        }
    }

    fn changed(&self, real: &Path) -> Error {
        HistoryError::ChangedSince(self.id.into(), real.into()).into()
    }

    fn damaged(&self) -> Error {
        let why = "the content that it kept is damaged or has been changed";
        HistoryError::Unreadable(self.id.into(), why).into()
    }
}
