//! The changes that can be made to files, each with what it keeps for its own reversal.

use std::path::Path;

use rustix::io::Errno;

use super::change::Recorded;
use super::entry::{AFTER, BEFORE, Effect, Tail, save};
use super::recover::remove_empty_parents;
use super::{Change, HistoryError, inside};
use crate::error::{Error, Result};
use crate::files::copy::{Lost, copy};
use crate::files::fingerprint::{self, AS_COPIED, QUICK, WHOLE};
use crate::files::survey::{Survey, check_rules, for_removal};
use crate::files::{Content, staging, write};
use crate::job::Clock;
use crate::paths::{Access, At, Dir, Kind, NewMode, OpenFile, Place};

/// New content up to this size is kept too, so that the change can be shown as a diff.
const SHOWN: u64 = 1 << 20;

impl Change<'_, '_> {
    pub fn create_file(self, place: Place, content: Content) -> Result<()> {
        let (clock, shown) = (self.job.clock, self.to_show(content, 0));
        self.job.world.roots.check(&place.real, Some(Kind::File), Access::Write)?;
        self.job.report.written += content.len();
        let fingerprint =
            self.describe(|| Ok(fingerprint::of_file(&content.sha256(clock, &place.real)?)))?;
        self.create(place, fingerprint, shown, |at| {
            write::create(at, content, clock).map(|()| Lost::default())
        })
    }

    pub fn create_directory(self, place: Place) -> Result<()> {
        self.create(place, fingerprint::of_empty_directory(), None, |at| {
            at.create_directory(NewMode::Usual)?;
            at.dir.sync();
            Ok(Lost::default())
        })
    }

    pub fn copy(self, from: At, to: Place) -> Result<()> {
        let clock = self.job.clock;
        check_rules(self.job, from, &[(from.path, Access::Read), (&to.real, Access::Entry)])?;
        let fingerprint = self.describe(|| fingerprint::of(from, AS_COPIED, clock))?;
        self.create(to, fingerprint, None, |to| copy(from, to, false, clock))
    }

    /// Brings back what a delete put in the history.
    pub(super) fn restore(self, saved: At, place: Place) -> Result<()> {
        let clock = self.job.clock;
        check_rules(self.job, saved, &[(&place.real, Access::Entry)])?;
        self.create(place, fingerprint::of(saved, WHOLE, clock)?, None, |at| {
            match saved.rename(at) {
                Err(error) if needs_copy(&error) => {
                    let lost = copy(saved, at, true, clock)?;
                    let _ = staging::discard(saved);
                    Ok(lost)
                }
                renamed => {
                    renamed?;
                    at.dir.sync();
                    Ok(Lost::default())
                }
            }
        })
    }

    pub fn overwrite(mut self, at: At, old: &OpenFile, content: Content) -> Result<()> {
        let (world, clock) = (self.job.world, self.job.clock);
        write::check(world, at, old)?;
        self.job.report.written += content.len();
        let (before, shown) = (Content::from(old), self.to_show(content, old.stat.size()));
        // Hashing a file that is too large to keep would only waste time.
        let keepable = self.is_kept() && before.len() <= world.settings.limits.history;
        let hash = |content: Content| {
            if keepable { content.sha256(clock, at.path) } else { Ok(String::new()) }
        };
        let effect = Effect::Rewrote { before: hash(before)?, after: hash(content)? };
        let kept = self.record(effect, before.len() + shown.map_or(0, Content::len), |dir| {
            save(dir, BEFORE, before, clock)?;
            save_shown(dir, shown, clock)
        })?;
        let outcome = match write::stand_in(world, at, old)? {
            Some(staged) => write::replace(staged, old, content, clock),
            None => {
                // With both versions on disk, a torn file can be recognised and mended.
                let lacking_after = kept.filter(|_| shown.is_none());
                if let Some(dir) = &lacking_after {
                    save(dir, AFTER, content, clock)?;
                }
                self.sync()?;
                let written = write::in_place(at, old, content);
                if let (Ok(()), Some(dir)) = (&written, &lacking_after) {
                    let _ = inside(dir, AFTER).unlink(Kind::File);
                }
                written
            }
        };
        self.finish_write(outcome, at, old)
    }

    pub fn append(mut self, at: At, old: &OpenFile, content: Content) -> Result<()> {
        write::check(self.job.world, at, old)?;
        self.job.report.written += content.len();
        self.record_tail(Effect::Appended, old.into(), content, at.path)?;
        let outcome = write::append(at, old, content);
        self.finish_write(outcome, at, old)
    }

    pub(super) fn truncate(mut self, at: At, old: &OpenFile, len: u64) -> Result<()> {
        write::check(self.job.world, at, old)?;
        let whole = Content::from(old);
        let (head, tail) = (whole.part(0..len), whole.part(len..u64::MAX));
        self.record_tail(Effect::Truncated, head, tail, at.path)?;
        let outcome = write::truncate(at, old, len);
        self.finish_write(outcome, at, old)
    }

    pub fn rename(mut self, from: At, to: At) -> Result<()> {
        let clock = self.job.clock;
        check_rules(self.job, from, &[(from.path, Access::Entry), (to.path, Access::Entry)])?;
        let fingerprint = self.describe(|| fingerprint::of(from, QUICK, clock))?;
        self.record(Effect::Moved { fingerprint }, 0, |_| Ok(()))?;
        let outcome = match from.rename(to) {
            Err(error) if error.errno() == Some(Errno::XDEV) => self.move_by_copy(from, to),
            renamed => renamed.map(|()| [to, from].iter().for_each(|at| at.dir.sync())),
        };
        self.finish(outcome)
    }

    /// Deletes what is at `at`, and then up to `parents` directories that this leaves empty.
    pub fn delete(mut self, at: At, parents: usize, permanent: bool) -> Result<()> {
        let (roots, clock) = (&self.job.world.roots, self.job.clock);
        check_rules(self.job, at, &[(at.path, Access::Entry)])?;
        let survey = for_removal(at, clock)?;
        let mut kept = None;
        if !permanent && self.is_kept() {
            // A file with another name can still change while the history has it.
            let fingerprint =
                (!survey.hard_links).then(|| fingerprint::of(at, QUICK, clock)).transpose()?;
            let effect = Effect::Deleted { fingerprint, parents };
            match self.try_record(effect, survey.bytes, |_| Ok(()))? {
                Recorded::In(dir) => kept = Some(dir),
                Recorded::Nowhere => {}
                Recorded::Failed(why) if self.is_undo() => {
                    self.job.note(format!("This cannot be redone, because {why}."));
                }
                Recorded::Failed(why) => {
                    return Err(HistoryError::CannotHold(at.path.into(), why).into());
                }
            }
        }
        let outcome = match kept {
            Some(dir) => self.put_away(at, &survey, &dir),
            None => self.record_irreversible().and_then(|()| staging::discard(at)),
        };
        if outcome.is_ok() {
            at.dir.sync();
            remove_empty_parents(roots, at.path, parents);
        }
        self.finish(outcome)
    }

    fn put_away(&mut self, at: At, survey: &Survey, entry: &Dir) -> Result<()> {
        let saved = inside(entry, BEFORE);
        match at.rename(saved) {
            Err(error) if needs_copy(&error) => {}
            renamed => return renamed,
        }
        let lost = match self.copy_for_removal(at, survey, saved) {
            Err(error @ (Error::Os { .. } | Error::NotAFile(..))) => {
                let why = format!("it could not be copied to the history ({error})");
                return Err(HistoryError::CannotHold(at.path.into(), why).into());
            }
            copied => copied?,
        };
        self.job.report.notes.extend(lost.note("The history holds a copy, for undo."));
        self.sync()?;
        staging::discard(at)
    }

    fn move_by_copy(&mut self, from: At, to: At) -> Result<()> {
        let survey = for_removal(from, self.job.clock)?;
        if let Some(special) = &survey.special {
            return Err(Error::Obstacle(
                special.into(),
                "a FIFO, socket or device cannot move to another filesystem",
            ));
        }
        let lost = self.copy_for_removal(from, &survey, to)?;
        staging::discard(from)?;
        from.dir.sync();
        let note = "This was moved by copying, which keeps modes but not times.";
        self.job.note(lost.note(note).unwrap_or(note.into()));
        Ok(())
    }

    /// What another program writes during a long copy would be lost with the source.
    fn copy_for_removal(&self, from: At, survey: &Survey, to: At) -> Result<Lost> {
        let lost = copy(from, to, true, self.job.clock)?;
        if let Err(error) = survey.check_untouched(from, self.job.clock) {
            let _ = staging::discard(to);
            return Err(error);
        }
        Ok(lost)
    }

    fn create(
        mut self,
        mut place: Place,
        fingerprint: String,
        shown: Option<Content>,
        act: impl FnOnce(At) -> Result<Lost>,
    ) -> Result<()> {
        let (roots, clock) = (&self.job.world.roots, self.job.clock);
        let parents = place.missing_parents();
        let effect = Effect::Created { fingerprint, parents };
        self.record(effect, shown.map_or(0, Content::len), |dir| save_shown(dir, shown, clock))?;
        let outcome = place.make_parents().and_then(|()| act(place.at()?));
        match &outcome {
            Ok(lost) => self.job.report.notes.extend(lost.note("The copy has the same content.")),
            Err(_) => remove_empty_parents(roots, &place.real, parents),
        }
        self.finish(outcome.map(drop))
    }

    fn finish_write(self, outcome: Result<()>, at: At, old: &OpenFile) -> Result<()> {
        let mode = old.stat.mode();
        if mode & 0o6000 != 0 && at.stat().is_ok_and(|now| now.mode() != mode) {
            self.job.note("The kernel cleared the file's setuid or setgid bit, as on any write.");
        }
        self.finish(outcome)
    }

    fn record_tail(
        &mut self,
        effect: fn(Tail) -> Effect,
        head: Content,
        tail: Content,
        path: &Path,
    ) -> Result<()> {
        let clock = self.job.clock;
        if self.is_kept() {
            self.record(effect(Tail::of(head, tail, clock, path)?), tail.len(), |dir| {
                save(dir, AFTER, tail, clock)
            })?;
        }
        Ok(())
    }

    /// Reading everything to describe it is skipped where no history is kept.
    fn describe(&self, describe: impl FnOnce() -> Result<String>) -> Result<String> {
        if self.is_kept() { describe() } else { Ok(String::new()) }
    }

    /// `content`, if it is small and the history has room for it beside `other` bytes.
    fn to_show<'c>(&self, content: Content<'c>, other: u64) -> Option<Content<'c>> {
        let room = self.job.world.settings.limits.history / 4;
        (content.len() <= SHOWN && content.len() + other <= room).then_some(content)
    }
}

fn save_shown(entry: &Dir, shown: Option<Content>, clock: &Clock) -> Result<()> {
    shown.map_or(Ok(()), |content| save(entry, AFTER, content, clock))
}

/// Another mount, or a directory whose `..` we may not rewrite.
fn needs_copy(error: &Error) -> bool {
    matches!(error.errno(), Some(Errno::XDEV | Errno::ACCESS))
}
