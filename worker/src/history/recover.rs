//! Settles a change that a kill or an error interrupted, by looking at what is on disk.
//!
//! Only a write in place, an append and a move by copying can stop halfway. After a kill the
//! first two are completed; after an error, which the client hears of, they are taken back.

use std::path::Path;

use super::entry::{self, AFTER, BEFORE, Effect, Entry, Spot, Tail};
use super::inside;
use crate::diff;
use crate::error::{Error, Result};
use crate::files::fingerprint::{self, AS_COPIED};
use crate::files::{Content, staging, write};
use crate::job::{Clock, World};
use crate::paths::{At, Dir, Kind, OpenFile, Place, Roots};

/// Whether the change has happened, so that the history named `root` is to keep its entry. In
/// doubt it is. `None` if this worker's roots or rules keep it from finding out.
pub fn after_kill(world: &World, root: &str, entry: &Entry, saved: &Dir) -> Option<bool> {
    for spot in entry.spots().filter(|spot| spot.root == root) {
        match world.roots.exactly(&world.histories.real(spot)?) {
            Err(Error::Denied(_)) => return None,
            place => place.iter().flat_map(Place::at).for_each(staging::sweep_beside),
        }
    }
    let scene = Scene { world, entry, saved, clock: Clock::endless(), killed: true };
    // An entry may speak of another directory, but only its own history may act there.
    Some(scene.happened(entry.target.root == root).unwrap_or(true))
}

/// The same, after an act that ended with `error`.
pub fn after_failure(world: &World, entry: &Entry, saved: &Dir, error: &Error) -> bool {
    // Any other change to the content is somebody else's.
    if matches!(entry.effect, Effect::Rewrote { .. }) && !matches!(error, Error::Torn(_)) {
        return false;
    }
    let scene = Scene { world, entry, saved, clock: Clock::endless(), killed: false };
    scene.happened(false).unwrap_or(true)
}

/// Removes up to `count` directories above `real`, for as long as they are empty.
pub fn remove_empty_parents(roots: &Roots, real: &Path, count: usize) {
    let _ = real.ancestors().skip(1).take(count).try_for_each(|parent| {
        roots.check_movable(parent)?;
        let place = roots.exactly(parent)?;
        if place.stat.is_some() { place.at()?.unlink(Kind::Directory) } else { Ok(()) }
    });
}

/// An interrupted change, and the files as it left them.
struct Scene<'a> {
    world: &'a World,
    entry: &'a Entry,
    saved: &'a Dir,
    clock: Clock<'a>,
    killed: bool,
}

impl Scene<'_> {
    /// Whether the change stands, once it has been completed or taken back. `may_discard` allows
    /// removing the copy that an unfinished move has made.
    fn happened(&self, may_discard: bool) -> Result<bool> {
        let Some(place) = self.place(&self.entry.target) else { return Ok(self.killed) };
        let there = place.stat.is_some();
        Ok(match &self.entry.effect {
            Effect::Irreversible => self.killed,
            Effect::Created { parents, .. } if !there => {
                remove_empty_parents(&self.world.roots, &place.real, *parents);
                false
            }
            Effect::Created { .. } => self.killed,
            Effect::Deleted { .. } => {
                let saved = inside(self.saved, BEFORE);
                saved.stat_if_there()?.is_some() && !(there && self.same(saved, place.at()?)?)
            }
            Effect::Moved { .. } => {
                match self.entry.source.as_ref().and_then(|spot| self.place(spot)) {
                    Some(source) if there && source.stat.is_some() => {
                        if may_discard && self.same(source.at()?, place.at()?)? {
                            staging::discard(place.at()?)?;
                        }
                        false
                    }
                    _ => there && self.killed,
                }
            }
            Effect::Rewrote { before, after } => self.rewrote(&place, before, after)?,
            Effect::Appended(tail) => self.killed && self.appended(&place, tail)?,
            Effect::Truncated(tail) => place.existing()?.size() == tail.start,
        })
    }

    fn rewrote(&self, place: &Place, before: &str, after: &str) -> Result<bool> {
        let file = place.open("write")?;
        let now = Content::from(&file).sha256(&self.clock, &place.real)?;
        if now == before || now == after {
            return Ok(now != before);
        }
        let intact = |name, hash| entry::open_intact(self.saved, name, hash, &self.clock);
        let (Some(old), Some(new)) = (intact(BEFORE, before)?, intact(AFTER, after)?) else {
            return Ok(true);
        };
        if !self.is_torn(&file, &old, &new)? {
            return Ok(true);
        }
        write::check(self.world, place.at()?, &file)?;
        let whole = if self.killed { &new } else { &old };
        write::in_place(place.at()?, &file, whole.into())?;
        Ok(self.killed)
    }

    /// Whether `file` is a start of the new content with the rest of the old, and so nobody's work.
    fn is_torn(&self, file: &OpenFile, old: &OpenFile, new: &OpenFile) -> Result<bool> {
        let (file, old) = (Content::from(file), Content::from(old));
        let seam = self.common_start(file, new.into())?;
        let (rest, old_rest) = (file.part(seam..u64::MAX), old.part(seam..u64::MAX));
        Ok(rest.len() == old_rest.len() && self.common_start(rest, old_rest)? == rest.len())
    }

    fn appended(&self, place: &Place, tail: &Tail) -> Result<bool> {
        let file = place.open("append")?;
        let written = Content::from(&file).part(tail.start..u64::MAX);
        let Some(added) = entry::open(self.saved, AFTER).filter(|_| written.len() > 0) else {
            return Ok(false);
        };
        let added = Content::from(&added);
        let intact =
            Tail::of(Content::from(&file).part(0..tail.start), added, &self.clock, &place.real)?
                == *tail;
        if intact
            && written.len() < added.len()
            && self.common_start(written, added)? == written.len()
        {
            write::check(self.world, place.at()?, &file)?;
            write::append(place.at()?, &file, added.part(written.len()..u64::MAX))?;
        }
        Ok(intact)
    }

    fn common_start(&self, one: Content, other: Content) -> Result<u64> {
        let (mut common, path) = (0, Path::new(""));
        one.pieces(&self.clock, path, |offset, piece| {
            if common == offset {
                let theirs = other.part(offset..offset + piece.len() as u64).read(path)?;
                common += diff::common_start(piece, &theirs) as u64;
            }
            Ok(())
        })?;
        Ok(common)
    }

    fn same(&self, one: At, other: At) -> Result<bool> {
        Ok(fingerprint::of(one, AS_COPIED, &self.clock)?
            == fingerprint::of(other, AS_COPIED, &self.clock)?)
    }

    fn place(&self, spot: &Spot) -> Option<Place> {
        self.world.roots.exactly(&self.world.histories.real(spot)?).ok()
    }
}
