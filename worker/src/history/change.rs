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
        for place in from.into_iter().chain([to]).filter(|_| !shelves.is_empty()) {
            *place = world.roots.exactly(&place.real)?;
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

    /// Writes the pending entry, to which `save` adds up to `bytes`. Returns the entry's
    /// directory, or `None` where no history is kept.
    pub(super) fn try_record(
        &mut self,
        effect: Effect,
        bytes: u64,
        save: impl FnOnce(&Dir) -> Result<()>,
    ) -> Result<Result<Option<Dir>, String>> {
        let Some(target) = self.target.clone() else { return Ok(Ok(None)) };
        let settings = &self.job.world.settings;
        let limit = settings.limits.history;
        if let Some(trouble) = &self.trouble {
            return Ok(Err(trouble.clone()));
        } else if bytes > limit {
            return Ok(Err(format!(
                "its {bytes} bytes are more than the history's {limit} (--max-history)"
            )));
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
        let own = self.shelves.iter().filter(|shelf| entry.belongs_in(&shelf.history.name));
        let begun = own.map(|shelf| shelf.begin(&entry)).collect::<Result<Vec<_>>>();
        match begun.and_then(|mut dirs| dirs.pop().map(|dir| save(&dir).map(|()| dir)).transpose())
        {
            Ok(dir) => {
                self.pending = dir.clone().map(|dir| Pending { entry, dir, bytes });
                Ok(Ok(dir))
            }
            Err(error) => {
                self.shelves.iter().for_each(Shelf::abandon);
                if error.is_stop() { Err(error) } else { Ok(Err(unwritable(&error))) }
            }
        }
    }

    /// The same, for a change that goes ahead, with a note, even if it cannot be kept.
    pub(super) fn record(
        &mut self,
        effect: Effect,
        bytes: u64,
        save: impl FnOnce(&Dir) -> Result<()>,
    ) -> Result<Option<Dir>> {
        self.try_record(effect, bytes, save)?.or_else(|why| {
            self.job.note(format!("This change cannot be undone, because {why}."));
            self.record_irreversible().map(|()| None)
        })
    }

    /// Marks the spot, so that stepping back does not pass over this change in silence.
    pub(super) fn record_irreversible(&mut self) -> Result<()> {
        self.try_record(Effect::Irreversible, 0, |_| Ok(())).map(drop)
    }

    /// Gets the pending entry onto the disk, before the only other copy of its bytes is destroyed.
    pub(super) fn sync(&self) -> Result<()> {
        let Some(Pending { dir, .. }) = &self.pending else { return Ok(()) };
        for name in [entry::RECORD, entry::BEFORE, entry::AFTER] {
            entry::open(dir, name)
                .map_or(Ok(()), |saved| saved.file.sync_all().on(inside(dir, name).path))?;
        }
        dir.sync();
        self.shelves.iter().for_each(|shelf| shelf.history.dir.sync());
        Ok(())
    }

    /// Withdraws the pending entry of an act that has not begun.
    pub(super) fn withdraw(&mut self) {
        self.shelves.iter().for_each(Shelf::abandon);
        self.pending = None;
    }

    /// Keeps the entry if the act, which had this `outcome`, has left a mark.
    pub(super) fn finish(mut self, outcome: Result<()>) -> Result<()> {
        let Some(Pending { entry, dir, bytes }) = self.pending.take() else { return outcome };
        let reversible = entry.effect != Effect::Irreversible;
        if outcome
            .as_ref()
            .is_err_and(|error| !recover::after_failure(self.job.world, &entry, &dir, error))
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
