//! One history while it is locked: taking entries in, and keeping to its size and age.

use std::fs::{File, TryLockError};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::{Duration, Instant};

use beneath_protocol::control::HISTORY_AGE;
use jiff::Timestamp;
use rustix::fs::OFlags;
use serde::{Deserialize, Serialize};

use super::entry::{Entry, Label};
use super::{History, HistoryError, catalog, recover};
use crate::error::{On, Result};
use crate::files::{read, staging, tree};
use crate::job::{Clock, Job, World};
use crate::paths::{At, Dir, Kind, Name, NewMode};

/// The entry of a change that is being made. The lock is held, so there is one at most.
const PENDING: &Name = &Name::fixed(c"pending");
/// An interrupted change that the last worker to meet it could not reach.
const UNSETTLED: &Name = &Name::fixed(c"unsettled");
/// What is locked. It holds a [`Ledger`].
const LEDGER: &Name = &Name::fixed(c"ledger");
/// It is padded to this length, so that one write replaces all of it.
const LEDGER_LEN: usize = 256;

const LOCK_PATIENCE: Duration = Duration::from_secs(10);
const RECOUNT_AFTER: Duration = Duration::from_secs(60 * 60);

/// Spares each change a listing of the history. It is only a cache, and is rebuilt if unreadable.
#[derive(Default, Serialize, Deserialize)]
struct Ledger {
    entries: u64,
    bytes: u64,
    /// The newest entry's time, in microseconds.
    latest: i64,
    /// The `--max-history` of the server that last made a change, which `beneath undo` cannot know.
    #[serde(default)]
    limit: u64,
}

pub struct Shelf<'w> {
    pub(super) history: &'w History,
    world: &'w World,
    lock: File,
    ledger: Ledger,
}

impl<'w> Shelf<'w> {
    /// Locks `history`, and settles any change that was interrupted in it.
    pub(super) fn take(world: &'w World, history: &'w History, clock: &Clock) -> Result<Self> {
        let at = history.at(LEDGER);
        let lock = open_ledger(at)?;
        wait_for(&lock, at.path, clock)?;
        let json = read::up_to(&lock, 0, LEDGER_LEN).on(at.path)?;
        let ledger = serde_json::from_slice(&json).ok();
        let recount = ledger.is_none() || history.count_is_due(RECOUNT_AFTER);
        let mut shelf = Self { history, world, lock, ledger: ledger.unwrap_or_default() };
        if recount {
            shelf.prune(u64::MAX)?;
        }
        for name in [UNSETTLED, PENDING] {
            if history.at(name).stat_if_there()?.is_some() {
                shelf.settle(name)?;
            }
        }
        Ok(shelf)
    }

    /// A time after every entry's, even if the clock has gone back.
    pub fn next_time(&self) -> Timestamp {
        let now = Timestamp::now().as_microsecond();
        Timestamp::from_microsecond(now.max(self.ledger.latest.saturating_add(1)))
            .unwrap_or_else(|_| Timestamp::now())
    }

    pub fn begin(&self, entry: &Entry) -> Result<Dir> {
        let at = self.history.at(PENDING);
        at.create_directory(NewMode::Exactly(0o700))?;
        let dir = at.enter()?;
        entry.write(&dir).map(|()| dir)
    }

    pub fn commit(&mut self, entry: &Entry, bytes: u64) -> Result<()> {
        let limit = self.world.settings.limits.history;
        let room = if entry.undoes.is_none() {
            self.ledger.limit = limit;
            limit
        } else {
            // Stepping back must not push out the changes that are to be undone next.
            limit.max(self.ledger.limit).saturating_mul(2)
        };
        self.file(PENDING, entry, bytes)?;
        if self.ledger.cost() > room {
            // Some room is made at once, or every later change would need a listing.
            self.prune(room - room / 16)?;
        }
        Ok(())
    }

    pub fn abandon(&self) {
        let _ = staging::discard(self.history.at(PENDING));
    }

    /// Gives the entry at `name` its final name.
    fn file(&mut self, name: &Name, entry: &Entry, bytes: u64) -> Result<()> {
        let label = Label { micros: entry.time.as_microsecond(), id: entry.id.clone(), bytes };
        // Counted first: after a kill, too high a sum only brings the next recount nearer.
        self.ledger.add(&label);
        self.save_ledger();
        self.history.at(name).rename(self.history.at(&label.name()))
    }

    fn settle(&mut self, name: &Name) -> Result<()> {
        let (at, root) = (self.history.at(name), &self.history.name);
        let found = at.enter().ok().and_then(|dir| Some((Entry::read(&dir, root).ok()?, dir)));
        let Some((entry, dir)) = found else { return staging::discard(at) };
        match recover::after_kill(self.world, root, &entry, &dir) {
            Some(false) => return staging::discard(at),
            // It waits for a worker that may look, unless it is old or another is waiting already.
            None if name == UNSETTLED && !self.history.is_old(name) => return Ok(()),
            None if at.rename(self.history.at(UNSETTLED)).is_ok() => return Ok(()),
            _ => {}
        }
        let mut bytes = 0;
        let _ = tree::visit(at, &Clock::endless(), &mut |_, stat, _| {
            bytes += if stat.kind() == Kind::Directory { 0 } else { stat.size() };
            Ok(true)
        });
        self.file(name, &entry, bytes)
    }

    /// Recounts, and removes the oldest entries until the rest are young and cost at most `target`.
    fn prune(&mut self, target: u64) -> Result<()> {
        staging::sweep_beside(self.history.at(PENDING));
        let labels = self.history.labels()?;
        self.ledger = Ledger { limit: self.ledger.limit, ..Ledger::default() };
        labels.iter().for_each(|label| self.ledger.add(label));
        for label in &labels {
            // The newest entry was known to fit when it was made.
            let too_much = self.ledger.cost() > target && self.ledger.entries > 1;
            if !too_much && !self.history.has_expired(label) {
                break;
            }
            let _ = staging::discard(self.history.at(&label.name()));
            self.ledger.entries -= 1;
            self.ledger.bytes = self.ledger.bytes.saturating_sub(label.bytes);
        }
        self.save_ledger();
        Ok(())
    }

    fn save_ledger(&self) {
        let json = serde_json::to_string(&self.ledger).expect("a ledger is plain data");
        let _ = self.lock.write_all_at(format!("{json:<0$}\n", LEDGER_LEN - 1).as_bytes(), 0);
    }
}

impl Ledger {
    fn add(&mut self, label: &Label) {
        self.entries = self.entries.saturating_add(1);
        self.bytes = self.bytes.saturating_add(label.bytes);
        self.latest = self.latest.max(label.micros);
    }

    /// An entry takes three disk blocks however little it holds. A tiny limit is spared most of that.
    fn cost(&self) -> u64 {
        let each = (self.limit / 256).clamp(1, 12 << 10);
        self.bytes.saturating_add(self.entries.saturating_mul(each))
    }
}

impl History {
    /// Oldest first.
    pub(super) fn labels(&self) -> Result<Vec<Label>> {
        let (_, entries) = self.at(Name::HERE).list()?;
        Ok(entries.iter().filter_map(|entry| Label::parse(&entry.name)).collect())
    }

    pub(super) fn has_expired(&self, label: &Label) -> bool {
        is_past_age(label.micros / 1_000_000) || self.is_old(&label.name())
    }

    fn is_old(&self, name: &Name) -> bool {
        self.at(name).stat().is_ok_and(|stat| is_past_age(stat.0.stx_mtime.tv_sec))
    }

    /// True the first time, and then once in each `interval`.
    fn count_is_due(&self, interval: Duration) -> bool {
        let mut counted = self.counted.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let due = counted.is_none_or(|time| time.elapsed() > interval);
        if due {
            *counted = Some(Instant::now());
        }
        due
    }
}

/// Makes the ledger if it is missing, or if something other than a file has its name.
fn open_ledger(at: At) -> Result<File> {
    let open = || at.open_file(OFlags::RDWR).map(|opened| opened.file);
    if let Ok(file) = open() {
        return Ok(file);
    }
    if at.stat().is_ok_and(|stat| stat.kind() != Kind::File) {
        staging::discard(at)?;
    }
    // Another server may make it first.
    at.create_file(NewMode::Exactly(0o600)).or_else(|error| open().or(Err(error)))
}

/// Polls, since a blocking `flock` would heed neither a deadline nor a cancellation.
fn wait_for(lock: &File, path: &Path, clock: &Clock) -> Result<()> {
    let start = Instant::now();
    while let Err(error) = lock.try_lock() {
        match error {
            TryLockError::Error(error) => return Err(error).on(path),
            _ if start.elapsed() > LOCK_PATIENCE => return Err(HistoryError::Busy.into()),
            _ => clock.check()?,
        }
        std::thread::park_timeout(Duration::from_millis(1));
    }
    Ok(())
}

fn is_past_age(second: i64) -> bool {
    Timestamp::now().as_second().saturating_sub(second) > HISTORY_AGE.as_secs().cast_signed()
}

/// Locks every history.
pub(super) fn take_all<'w>(world: &'w World, clock: &Clock) -> Result<Vec<Shelf<'w>>> {
    world.histories.0.iter().map(|history| Shelf::take(world, history, clock)).collect()
}

/// Settles whatever a killed worker left, and prunes histories that no change has pruned in time.
/// One where another server is at work is left to that server.
pub fn settle_all(world: &World) {
    for history in &world.histories.0 {
        let interrupted = [PENDING, UNSETTLED].iter().any(|name| history.at(name).stat().is_ok());
        if interrupted || history.is_old(Name::HERE) {
            let _ = Shelf::take(world, history, &Clock::lasting(Duration::from_millis(100)));
        }
    }
}

/// Empties histories that have gone unused, so that the broker can remove them.
pub fn expire(world: &World) {
    for history in &world.histories.0 {
        let lock = history.at(LEDGER).open_file(OFlags::RDWR);
        let in_use = lock.as_ref().is_ok_and(|lock| lock.file.try_lock().is_err());
        if !in_use
            && history.labels().is_ok_and(|labels| labels.iter().all(|l| history.has_expired(l)))
        {
            let _ = tree::children(history.at(Name::HERE), 0, |child, _| tree::remove(child));
        }
    }
}

/// Removes the entries about the roots. Returns how many there were.
pub fn clear(job: &mut Job) -> Result<usize> {
    let world = job.world;
    let mut shelves = take_all(world, job.clock)?;
    let mut cleared = std::collections::HashSet::new();
    for shelf in &mut shelves {
        let history = shelf.history;
        for label in history.labels()? {
            job.clock.check()?;
            let item = catalog::Item { history, label };
            if world.roots.contains(&history.subject)
                || item.read(world).is_ok_and(|found| found.is_some())
            {
                staging::discard(history.at(&item.label.name()))?;
                cleared.insert(item.label.id);
            }
        }
        shelf.prune(u64::MAX)?;
    }
    Ok(cleared.len())
}
