//! Records a change around the act that makes it.
//!
//! The entry is written first, as pending, with all that is needed to reverse the act. Only when
//! the act is done does it get its final name. So a kill at any point can be settled later.

use super::entry::{self, Effect, Entry, Spot, VERSION, Word};
use super::shelf::Shelf;
use super::{inside, recover};
use crate::error::{Error, On, Result};
use crate::job::Job;
use crate::paths::{Dir, Place};

/// Holds the locks, so other servers' changes to the same roots wait. Each act consumes it.
pub struct Change<'j, 'w> {
    pub job: &'j mut Job<'w>,
    tool: &'static str,
    undoes: Option<Word>,
    /// `None` where no history is kept.
    target: Option<Spot>,
    source: Option<Spot>,
    shelves: Vec<Shelf<'w>>,
    /// Why a history that should be kept cannot be.
    trouble: Option<String>,
    pending: Option<Pending>,
}

pub(super) enum Recorded {
    /// In this pending entry's directory.
    In(Dir),
    /// No history is kept for the place.
    Nowhere,
    /// One is, but could not take the entry. The words follow "because".
    Failed(String),
}

struct Pending {
    entry: Entry,
    dir: Dir,
    bytes: u64,
}

impl<'j, 'w> Change<'j, 'w> {
    /// Takes the locks, and then looks at both places again: another server may have changed them.
    pub fn begin(
        job: &'j mut Job<'w>,
        tool: &'static str,
        to: &mut Place,
        from: Option<&mut Place>,
    ) -> Result<Self> {
        let world = job.world;
        let target = world.histories.spot(&to.real);
        let source = from.as_ref().and_then(|from| world.histories.spot(&from.real));
        let (mut shelves, mut trouble) = (Vec::new(), None);
        for history in &world.histories.0 {
            if target.iter().chain(&source).any(|spot| spot.root == history.name) {
                match Shelf::take(world, history, job.clock) {
                    Err(error @ Error::Os { .. }) => trouble = Some(unwritable(&error)),
                    taken => shelves.push(taken?),
                }
            }
        }
        if !shelves.is_empty() {
            for place in from.into_iter().chain([to]) {
                *place = world.roots.exactly(&place.real)?;
            }
        }
        Ok(Self { job, tool, undoes: None, target, source, shelves, trouble, pending: None })
    }

    /// The change that reverses `entry`, recorded in the same histories. They are already locked.
    pub(super) fn reversing(
        job: &'j mut Job<'w>,
        entry: &Entry,
        mut shelves: Vec<Shelf<'w>>,
    ) -> Self {
        shelves.retain(|shelf| entry.belongs_in(&shelf.history.name));
        let (target, source) = match entry.source.clone() {
            Some(source) => (source, Some(entry.target.clone())),
            None => (entry.target.clone(), None),
        };
        let (tool, undoes) = ("undo_change", Some(entry.id.clone()));
        Self {
            job,
            tool,
            undoes,
            target: Some(target),
            source,
            shelves,
            trouble: None,
            pending: None,
        }
    }

    pub(super) fn is_undo(&self) -> bool {
        self.undoes.is_some()
    }

    /// Whether the work of describing the change is needed at all.
    pub(super) fn is_kept(&self) -> bool {
        self.target.is_some()
    }

    /// Writes the pending entry, to which `save` adds up to `bytes`.
    pub(super) fn try_record(
        &mut self,
        effect: Effect,
        bytes: u64,
        save: impl FnOnce(&Dir) -> Result<()>,
    ) -> Result<Recorded> {
        let Some(target) = self.target.clone() else { return Ok(Recorded::Nowhere) };
        let settings = &self.job.world.settings;
        let limit = settings.limits.history;
        if let Some(trouble) = &self.trouble {
            return Ok(Recorded::Failed(trouble.clone()));
        } else if bytes > limit {
            let why =
                format!("its {bytes} bytes are more than the history's {limit} (--max-history)");
            return Ok(Recorded::Failed(why));
        }
        let entry = Entry {
            v: VERSION,
            id: Word::random(),
            time: self.shelves.iter().map(Shelf::next_time).max().unwrap_or_default(),
            tool: self.tool.to_owned().try_into().expect("a tool's name is a word"),
            connection: settings.connection.clone(),
            undoes: self.undoes.clone(),
            target,
            source: self.source.clone().filter(|_| matches!(effect, Effect::Moved { .. })),
            effect,
        };
        match self.write_pending(&entry, save) {
            Ok(None) => Ok(Recorded::Nowhere),
            Ok(Some(dir)) => {
                self.pending = Some(Pending { entry, dir: dir.clone(), bytes });
                Ok(Recorded::In(dir))
            }
            Err(error) => {
                self.withdraw();
                if error.is_stop() { Err(error) } else { Ok(Recorded::Failed(unwritable(&error))) }
            }
        }
    }

    /// Only a move stands in two histories, and it saves nothing.
    fn write_pending(
        &self,
        entry: &Entry,
        save: impl FnOnce(&Dir) -> Result<()>,
    ) -> Result<Option<Dir>> {
        let mut last = None;
        for shelf in self.shelves.iter().filter(|shelf| entry.belongs_in(&shelf.history.name)) {
            last = Some(shelf.begin(entry)?);
        }
        if let Some(dir) = &last {
            save(dir)?;
        }
        Ok(last)
    }

    /// As [`try_record`](Self::try_record), for a change that goes ahead, with a note, even if it
    /// cannot be kept.
    pub(super) fn record(
        &mut self,
        effect: Effect,
        bytes: u64,
        save: impl FnOnce(&Dir) -> Result<()>,
    ) -> Result<Option<Dir>> {
        match self.try_record(effect, bytes, save)? {
            Recorded::In(dir) => return Ok(Some(dir)),
            Recorded::Nowhere => {}
            Recorded::Failed(why) => {
                self.job.note(format!("This change cannot be undone, because {why}."));
                self.record_irreversible()?;
            }
        }
        Ok(None)
    }

    /// Marks the spot, so that stepping back does not pass over this change in silence.
    pub(super) fn record_irreversible(&mut self) -> Result<()> {
        self.try_record(Effect::Irreversible, 0, |_| Ok(())).map(drop)
    }

    /// Gets the pending entry onto the disk, before the only other copy of its bytes is destroyed.
    pub(super) fn sync(&self) -> Result<()> {
        let Some(Pending { dir, .. }) = &self.pending else { return Ok(()) };
        for name in [entry::RECORD, entry::BEFORE, entry::AFTER] {
            if let Some(saved) = entry::open(dir, name) {
                saved.file.sync_all().on(inside(dir, name).path)?;
            }
        }
        dir.sync();
        self.shelves.iter().for_each(|shelf| shelf.history.dir.sync());
        Ok(())
    }

    /// Withdraws the pending entry of an act that has not begun.
    fn withdraw(&mut self) {
        self.shelves.iter().for_each(Shelf::abandon);
        self.pending = None;
    }

    /// Keeps the entry if the act, which had this `outcome`, has left a mark.
    pub(super) fn finish(mut self, outcome: Result<()>) -> Result<()> {
        let Some(Pending { entry, dir, bytes }) = self.pending.take() else { return outcome };
        let reversible = entry.effect != Effect::Irreversible;
        if let Err(error) = &outcome
            && !recover::after_failure(self.job.world, &entry, &dir, error)
        {
            self.withdraw();
            return outcome.map_err(|error| match error {
                // The old content is back.
                Error::Torn(cause) if reversible => *cause,
                other => other,
            });
        }
        self.job.last_change = reversible.then(|| entry.id.to_string());
        for shelf in self.shelves.iter_mut().filter(|shelf| entry.belongs_in(&shelf.history.name)) {
            // The entry stays pending if this fails, and the next change settles it.
            let _ = shelf.commit(&entry, bytes);
        }
        outcome
    }
}

/// A change that ends without [`Change::finish`] has failed before its act.
impl Drop for Change<'_, '_> {
    fn drop(&mut self) {
        if self.pending.is_some() && !std::thread::panicking() {
            self.withdraw();
        }
    }
}

fn unwritable(error: &Error) -> String {
    format!("it could not be saved ({error})")
}
