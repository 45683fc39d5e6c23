//! Writes the difference between two texts as unified hunks, in jsdiff's format.

mod myers;
#[cfg(test)]
mod tests;

use beneath_protocol::budget::{encoded_len, fit};

pub use self::myers::{Change, changes, common_end, common_start};
use crate::text::Newline;

/// The hunks that turn `old` into `new`, cut with a note at `room` bytes of escaped JSON.
pub fn hunks(old: &str, new: &str, context: usize, room: usize, notes: &mut Vec<String>) -> String {
    let mut output = Output { text: String::new(), room };
    if output.hunks(old, new, context).is_none() {
        notes.push(
            "The diff is too long for one reply, so only its start is shown. Read the file to see \
             the rest."
                .into(),
        );
    }
    output.text
}

/// Its methods return `None` once the room is used up.
struct Output {
    text: String,
    room: usize,
}

impl Output {
    fn hunks(&mut self, old: &str, new: &str, context: usize) -> Option<()> {
        let near = |a: &Change, b: &Change| {
            line_count(&old[a.old.end..b.old.start]) <= context.saturating_mul(2)
        };
        // How far `old` has been counted, and the lines of each text before that point.
        let (mut counted, mut old_line, mut new_line) = (0, 0, 0);
        for hunk in changes(old, new).chunk_by(near) {
            let (first, last) = (hunk.first()?, hunk.last()?);
            let before = length(old[..first.old.start].split_inclusive('\n').rev().take(context));
            let after = length(old[last.old.end..].split_inclusive('\n').take(context));
            let (start, end) = (first.old.start - before, last.old.end + after);
            let skipped = line_count(&old[counted..start]);
            (old_line, new_line) = (old_line + skipped, new_line + skipped);
            let old_count = line_count(&old[start..end]);
            let new_count = line_count(&new[first.new.start - before..last.new.end + after]);
            let (removed, added) = (span(old_line, old_count), span(new_line, new_count));
            self.line("@@ ", &format!("-{removed} +{added} @@\n"))?;
            counted = start;
            for change in hunk {
                self.lines(" ", &old[counted..change.old.start])?;
                self.lines("-", &old[change.old.clone()])?;
                self.lines("+", &new[change.new.clone()])?;
                counted = change.old.end;
            }
            self.lines(" ", &old[counted..end])?;
            (counted, old_line, new_line) = (end, old_line + old_count, new_line + new_count);
        }
        Some(())
    }

    fn lines(&mut self, sign: &str, text: &str) -> Option<()> {
        text.split_inclusive('\n').try_for_each(|line| self.line(sign, line))
    }

    fn line(&mut self, sign: &str, line: &str) -> Option<()> {
        let end = if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
        let Some(room) = self.room.checked_sub([sign, line, end].map(encoded_len).iter().sum())
        else {
            // A glimpse of the line that does not fit, which may be the whole of a minified file.
            let glimpse = fit(line, self.room.checked_sub(sign.len() + 2)?.min(500));
            self.text.extend([sign, glimpse.trim_end_matches('\n'), "\n"]);
            return None;
        };
        self.room = room;
        self.text.extend([sign, line, end]);
        Some(())
    }
}

/// An empty span is named by the line before it.
fn span(before: usize, count: usize) -> String {
    format!("{},{count}", before + usize::from(count > 0))
}

fn length<'a>(lines: impl Iterator<Item = &'a str>) -> usize {
    lines.map(str::len).sum()
}

fn line_count(text: &str) -> usize {
    Newline::Byte.count(text.as_bytes()) + usize::from(!text.is_empty() && !text.ends_with('\n'))
}
