//! Reverses a change, provided that what it touched is still as it left it.
//!
//! An undo is itself a change, and can be undone in turn. So each change heads a chain, whose
//! last entry is the only one that can be acted on.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use beneath_protocol::path::show;
use rustix::io::Errno;

use super::catalog::{self, Found};
use super::entry::{self, AFTER, BEFORE, DAMAGED, Effect, Entry, Tail, Word};
use super::shelf::Shelf;
use super::{Change, HistoryError, inside};
use crate::error::{Error, Result};
use crate::files::Content;
use crate::files::fingerprint::{self, QUICK, WHOLE};
use crate::job::Job;
use crate::paths::{Kind, OpenFile, Place};

pub enum Which<'a> {
    Id(&'a str),
    /// The last change that is neither undone nor an undo, on this connection or on any.
    OwnLast,
    Last,
}

pub fn undo(job: &mut Job, which: Which) -> Result<String> {
    let world = job.world;
    if world.histories.0.is_empty() {
        return Err(HistoryError::Off.into());
    }
    let shelves = world.histories.0.iter().map(|history| Shelf::take(world, history, job.clock));
    let shelves = shelves.collect::<Result<Vec<_>>>()?;
    let id = match which {
        Which::Id(id) => id.to_owned(),
        Which::Last => last(job, |_| true)?,
        Which::OwnLast => last(job, |entry| entry.connection == world.settings.connection)?,
    };
    let asked = catalog::find(world, &id)?.swap_remove(0).entry;
    let copies = catalog::find(world, end_of_chain(job, &asked)?.as_str())?;
    let found = &copies[0];
    let roots: HashSet<_> = found.entry.spots().map(|spot| &spot.root).collect();
    if copies.len() != roots.len() || copies.iter().any(|copy| copy.entry != found.entry) {
        return Err(HistoryError::OneSided(id).into());
    }
    Reversal { found, id: &id }.run(Change::reversing(job, &found.entry, shelves))?;
    job.report.touched = found.paths().map(Into::into).collect();
    let path = found.paths().next().map(show).unwrap_or_default();
    let redo =
        job.last_change.take().map(|id| format!(" To redo it, undo {id}.")).unwrap_or_default();
    Ok(format!("Undid change {} ({} {path}).{redo}", asked.id, asked.tool))
}

/// Undoes every change of the last `period`, newest first, and stops at the first refusal.
pub fn undo_since(job: &mut Job, period: Duration) -> Result<String> {
    let start = jiff::Timestamp::now().saturating_sub(period).unwrap_or_default();
    let (mut ids, mut done) = (Vec::new(), Vec::new());
    each_standing(job, |entry| {
        ids.extend((entry.time >= start).then(|| entry.id.clone()));
        entry.time >= start
    })?;
    for id in &ids {
        match undo(job, Which::Id(id.as_str())) {
            Ok(line) => done.push(line),
            Err(error) => {
                job.report.notes.append(&mut done);
                return Err(error);
            }
        }
    }
    if done.is_empty() { Err(HistoryError::NothingToUndo.into()) } else { Ok(done.join("\n")) }
}

fn last(job: &mut Job, wanted: impl Fn(&Entry) -> bool) -> Result<String> {
    let mut found = None;
    each_standing(job, |entry| {
        found = wanted(entry).then(|| entry.id.to_string());
        found.is_none()
    })?;
    Ok(found.ok_or(HistoryError::NothingToUndo)?)
}

/// Gives `each` the changes that are neither undone nor undos, newest first, while it returns true.
fn each_standing(job: &mut Job, mut each: impl FnMut(&Entry) -> bool) -> Result<()> {
    let mut undone = HashSet::new();
    catalog::each_change(job, |Found { entry, .. }| {
        if undone.contains(&entry.id) {
            return true;
        }
        match &entry.undoes {
            Some(earlier) => {
                undone.insert(earlier.clone());
                true
            }
            None => each(&entry),
        }
    })
}

/// The entry to act on for `asked`: itself, or the redo that last brought its effect back.
fn end_of_chain(job: &mut Job, asked: &Entry) -> Result<Word> {
    let (mut undos, notes) = (Vec::new(), job.report.notes.len());
    catalog::each_change(job, |Found { entry, .. }| {
        undos.extend(entry.undoes.map(|earlier| (earlier, entry.id)));
        entry.time > asked.time
    })?;
    job.report.notes.truncate(notes);
    let (mut end, mut undone) = (asked.id.clone(), false);
    for (earlier, undo) in undos.into_iter().rev() {
        if earlier == end {
            (end, undone) = (undo, !undone);
        }
    }
    if undone {
        Err(HistoryError::AlreadyUndone(asked.id.to_string(), end.to_string()).into())
    } else {
        Ok(end)
    }
}

struct Reversal<'a> {
    found: &'a Found,
    id: &'a str,
}

impl Reversal<'_> {
    fn run(&self, change: Change) -> Result<()> {
        let Found { entry, dir, target, source, .. } = self.found;
        let clock = change.job.clock;
        let place = self.place(&change, target.as_deref())?;
        let (real, kind) = (&place.real.clone(), place.kind());
        let hash = |file: &OpenFile| Content::from(file).sha256(clock, real);
        let file =
            || self.require(kind == Some(Kind::File), real).and_then(|()| place.open("write"));
        let saved = |name, sha256: &str| match entry::open(dir, name) {
            Some(saved) if hash(&saved)? == sha256 => Ok(saved),
            _ => Err(self.damaged()),
        };
        let matches = |effort, expected: &String| {
            self.require(
                kind.is_some() && fingerprint::of(place.at()?, effort, clock)? == *expected,
                real,
            )
        };
        match &entry.effect {
            Effect::Irreversible => Err(HistoryError::Irreversible(self.id.into()).into()),
            Effect::Created { fingerprint, parents } => {
                matches(WHOLE, fingerprint)?;
                change.delete(place.at()?, *parents, false)
            }
            Effect::Deleted { fingerprint, parents } => {
                self.require(kind.is_none() && place.missing_parents() <= *parents, real)?;
                let saved = inside(dir, BEFORE);
                let now = saved
                    .stat_if_there()?
                    .map(|_| fingerprint::of(saved, QUICK, clock))
                    .transpose()?;
                if now.is_none() || (fingerprint.is_some() && *fingerprint != now) {
                    return Err(self.damaged());
                }
                change.restore(saved, place)
            }
            Effect::Rewrote { before, after } => {
                let file = file()?;
                self.require(hash(&file)? == *after, real)?;
                change.overwrite(place.at()?, &file, (&saved(BEFORE, before)?).into())
            }
            Effect::Appended(tail) => {
                let file = file()?;
                let whole = Content::from(&file);
                let now = Tail::of(
                    whole.part(0..tail.start),
                    whole.part(tail.start..u64::MAX),
                    clock,
                    real,
                )?;
                self.require(now == *tail, real)?;
                change.truncate(place.at()?, &file, tail.start)
            }
            Effect::Truncated(tail) => {
                let (file, cut) = (file()?, saved(AFTER, &tail.sha256)?);
                self.require(Tail::of((&file).into(), (&cut).into(), clock, real)? == *tail, real)?;
                change.append(place.at()?, &file, (&cut).into())
            }
            Effect::Moved { fingerprint } => {
                let origin = self.place(&change, source.as_deref())?;
                self.require(origin.stat.is_none() && origin.missing_parents() == 0, &origin.real)?;
                matches(QUICK, fingerprint)?;
                change.rename(place.at()?, origin.at()?)
            }
        }
    }

    /// No link is followed: one that now stands on the way means that the path has changed.
    fn place(&self, change: &Change, real: Option<&Path>) -> Result<Place> {
        let real = real.ok_or_else(|| HistoryError::OneSided(self.id.into()))?;
        change.job.world.roots.exactly(real).or_else(|error| {
            self.require(!matches!(error.errno(), Some(Errno::LOOP | Errno::NOTDIR)), real)
                .and(Err(error))
        })
    }

    fn require(&self, unchanged: bool, real: &Path) -> Result<()> {
        if unchanged {
            Ok(())
        } else {
            Err(HistoryError::ChangedSince(self.id.into(), real.into()).into())
        }
    }

    fn damaged(&self) -> Error {
        HistoryError::Unreadable(self.id.into(), DAMAGED).into()
    }
}
