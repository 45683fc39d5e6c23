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
use crate::files::fingerprint::{self, QUICK, WHOLE};
use crate::job::Job;
use crate::paths::{Kind, OpenFile, Place};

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
        standing.extend((recent && chain.stands(&entry)).then_some((entry, chain)));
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
    Reversal { found, id }.run(Change::reversing(job, &found.entry, shelves))?;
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

struct Reversal<'a> {
    found: &'a Found<'a>,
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
        HistoryError::Unreadable(
            self.id.into(),
            "the content that it kept is damaged or has been changed",
        )
        .into()
    }
}
