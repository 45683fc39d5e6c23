//! Reports on the history: a list of changes, or one change as a diff.

use std::path::{Path, PathBuf};

use beneath_protocol::budget::encoded_len;
use beneath_protocol::path::show;
use beneath_protocol::work::{ChangeRow, MAX_MESSAGE};

use super::HistoryError;
use super::catalog::{self, Found};
use super::entry::{self, AFTER, BEFORE, Effect};
use crate::error::Result;
use crate::job::Job;
use crate::paths::{Access, Kind, Name};
use crate::{diff, text};

/// The JSON around one row of `structuredContent.changes`.
const ROW_ENVELOPE: usize = 48;

pub fn list(job: &mut Job, under: Option<&Path>, limit: u64) -> Result<String> {
    let zone = &job.world.zone;
    let (mut lines, mut rows, mut more) = (Vec::new(), Vec::new(), false);
    let mut room = (job.room() / 2).min(MAX_MESSAGE / 2);
    let items = catalog::all(job.world)?;
    catalog::each_change(job, &items, |found| {
        // A tree that was moved or deleted took the path with it.
        let concerns =
            |path: &Path, under: &Path| path.starts_with(under) || under.starts_with(path);
        let wanted = found.paths().any(|path| under.is_none_or(|under| concerns(path, under)));
        if found.hidden || !wanted {
            return true;
        }
        let row = ChangeRow {
            id: found.entry.id.to_string(),
            time: found.entry.time.to_zoned_datetime(zone.clone()).strftime("%FT%T%:z").to_string(),
            tool: found.entry.tool.to_string(),
            path: found.paths().next().map(show).unwrap_or_default().into(),
        };
        let line = format!("{} {} {} {}", row.id, row.time, row.tool, row.path);
        let left = room.checked_sub(encoded_len(&line) + ROW_ENVELOPE);
        more = rows.len() as u64 == limit || left.is_none();
        if !more {
            room = left.unwrap_or(0);
            lines.push(line);
            rows.push(row);
        }
        !more
    })?;
    if more {
        job.note("There are older changes. To see them, raise limit or give a narrower path.");
    }
    if job.world.histories.0.is_empty() {
        job.note(HistoryError::Off.to_string());
    }
    job.report.changes = Some(rows);
    Ok(if lines.is_empty() { "No changes".into() } else { lines.join("\n") })
}

pub fn diff(job: &mut Job, id: &str) -> Result<String> {
    let found = catalog::find(job.world, &catalog::all(job.world)?, id)?.swap_remove(0);
    let name = |path: &Option<PathBuf>| {
        path.as_ref().map_or("(elsewhere)".into(), |path| show(path).into_owned())
    };
    let path = name(&found.target);
    let (old, new) = match &found.entry.effect {
        Effect::Moved { .. } => return Ok(format!("Moved {} to {path}", name(&found.source))),
        Effect::Irreversible => return Ok(format!("Changed {path}, and kept nothing of it")),
        Effect::Rewrote { .. } => (Some(BEFORE), Some(AFTER)),
        Effect::Created { .. } | Effect::Appended(_) => (None, Some(AFTER)),
        Effect::Deleted { .. } => (Some(BEFORE), None),
        Effect::Truncated(_) => (Some(AFTER), None),
    };
    let Some((old, new)) = saved_text(job, &found, old).zip(saved_text(job, &found, new)) else {
        let tool = &found.entry.tool;
        return Ok(format!(
            "{tool} {path}: no diff, as it is not a text file, or is a copy, over 1 MiB or restored"
        ));
    };
    if let Effect::Appended(tail) | Effect::Truncated(tail) = &found.entry.effect {
        job.note(format!("Lines are counted from the file's byte {}.", tail.start));
    }
    let room = job.room().saturating_sub(2 * encoded_len(&path) + 16);
    Ok(format!(
        "--- {path}\n+++ {path}\n{}",
        diff::hunks(&old, &new, 3, room, &mut job.report.notes)
    ))
}

fn saved_text(job: &Job, found: &Found, name: Option<&Name>) -> Option<String> {
    let Some(name) = name else { return Some(String::new()) };
    let file = entry::open(&found.dir, name)?;
    let real = found.target.as_deref()?;
    job.world.roots.check(real, Some(Kind::File), Access::Read).ok()?;
    text::decode(job.read_whole(&file, real).ok()?, None, &mut Vec::new()).ok()
}
