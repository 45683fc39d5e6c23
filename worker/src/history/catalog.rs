//! The entries of all a worker's histories as one list, newest first.

use std::path::PathBuf;

use rustix::io::Errno;

use super::entry::{DAMAGED, Entry, Label};
use super::{History, HistoryError};
use crate::error::{Denial, Result};
use crate::job::{Job, World};
use crate::paths::Dir;

/// An entry that has not been read yet.
pub struct Item<'w> {
    pub(super) history: &'w History,
    pub label: Label,
}

/// An entry about the present roots.
pub struct Found<'w> {
    pub(super) history: &'w History,
    pub entry: Entry,
    pub dir: Dir,
    /// The real paths of its target and source, as far as they lie in the roots.
    pub target: Option<PathBuf>,
    pub source: Option<PathBuf>,
    /// A deny rule covers one of them.
    pub hidden: bool,
}

/// A move between two roots is in both histories, and so stands here twice, side by side.
pub fn all(world: &World) -> Result<Vec<Item<'_>>> {
    let mut items = Vec::new();
    for history in &world.histories.0 {
        let labels = history.labels()?.into_iter().skip_while(|label| history.has_expired(label));
        items.extend(labels.map(|label| Item { history, label }));
    }
    items.sort_by(|one, other| other.label.cmp(&one.label));
    Ok(items)
}

/// Gives `each` the changes, newest first, while it returns true. Damage is noted and skipped.
pub fn each_change(
    job: &mut Job,
    items: &[Item],
    mut each: impl FnMut(Found) -> bool,
) -> Result<()> {
    let mut last = None;
    for item in items {
        job.clock.check()?;
        match item.read(job.world) {
            Err(damage) => job.note(format!("Skipped: {damage}")),
            Ok(Some(found)) if last != Some(&item.label.id) => {
                last = Some(&item.label.id);
                if !each(found) {
                    break;
                }
            }
            Ok(_) => {}
        }
    }
    Ok(())
}

/// The change with this ID, once for each history that has it.
pub fn find<'w>(world: &World, items: &[Item<'w>], id: &str) -> Result<Vec<Found<'w>>> {
    let items = items.iter().filter(|item| item.label.id.as_str() == id.trim());
    let copies: Vec<_> =
        items.filter_map(|item| item.read(world).transpose()).collect::<Result<_, _>>()?;
    match copies.first() {
        None => Err(HistoryError::UnknownId(id.chars().take(40).collect()).into()),
        Some(found) if found.hidden => Err(Denial::HiddenChange.into()),
        Some(_) => Ok(copies),
    }
}

impl<'w> Item<'w> {
    /// `None` for an entry about something outside the present roots.
    pub fn read(&self, world: &World) -> Result<Option<Found<'w>>, HistoryError> {
        let unreadable = |why| HistoryError::Unreadable(self.label.id.to_string(), why);
        let dir = match self.history.at(&self.label.name()).enter() {
            // Listing takes no lock, so another server may have pruned it since.
            Err(error) if error.errno() == Some(Errno::NOENT) => return Ok(None),
            entered => entered.map_err(|_| unreadable(DAMAGED))?,
        };
        let entry = Entry::read(&dir, &self.history.name).map_err(unreadable)?;
        if entry.id != self.label.id {
            return Err(unreadable(DAMAGED));
        }
        let real = |spot| world.histories.real(spot).filter(|real| world.roots.contains(real));
        let (target, source) = (real(&entry.target), entry.source.as_ref().and_then(real));
        let hidden = target.iter().chain(&source).any(|real| world.roots.hides(real, None));
        Ok((target.is_some() || source.is_some()).then_some(Found {
            history: self.history,
            entry,
            dir,
            target,
            source,
            hidden,
        }))
    }
}

impl Found<'_> {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.target.iter().chain(&self.source)
    }
}
