//! Lays out lines for a reply, within its limits.

use std::fmt::Write;

use beneath_protocol::budget::{encoded_len, fit};

pub(super) struct Layout {
    pub numbered: bool,
    /// Node's form for head and tail: `\n` between the lines, and nothing after the last.
    pub joined: bool,
    /// The caller's limit, in bytes of UTF-8.
    pub max_bytes: usize,
    /// The reply's limit, in bytes of escaped JSON.
    pub room: usize,
}

pub(super) struct Page {
    pub text: String,
    /// The whole lines in `text`. A cut page with none holds a part of one line.
    pub lines: u64,
    pub cut: bool,
}

impl Layout {
    /// As much of the start of `text` as fits. Its first line has the number `first`.
    pub fn start_of(&self, text: &str, first: u64) -> Page {
        let (lines, len) = self.fitting((first..).zip(text.split_inclusive('\n')));
        let cut = len < text.len();
        let mut shown = &text[..len];
        if cut && lines == 0 {
            let (max_bytes, room) = self.after_number(first);
            shown = fit(&text[..text.floor_char_boundary(max_bytes)], room);
        }
        Page { text: self.render(shown, first), lines, cut }
    }

    /// As much of the end of `text` as fits. Its last line has the number `last`.
    pub fn end_of(&self, text: &str, last: u64) -> Page {
        let (lines, len) = self.fitting((1..=last).rev().zip(text.split_inclusive('\n').rev()));
        let cut = len < text.len();
        let mut shown = &text[text.len() - len..];
        if cut && lines == 0 {
            let (max_bytes, room) = self.after_number(last);
            let line = text.lines().next_back().unwrap_or_default();
            let end = &line[line.ceil_char_boundary(line.len().saturating_sub(max_bytes))..];
            // Dropping a start that takes the excess, and one more character, always suffices.
            shown = match encoded_len(end).checked_sub(room + 1) {
                Some(excess) => &end[end.ceil_char_boundary(fit(end, excess).len() + 1)..],
                None => end,
            };
        }
        Page { text: self.render(shown, last - lines.saturating_sub(1)), lines, cut }
    }

    /// How many of `lines` fit, and their length in the file's text.
    fn fitting<'a>(&self, lines: impl Iterator<Item = (u64, &'a str)>) -> (u64, usize) {
        let (mut count, mut len, mut bytes, mut escaped) = (0, 0, 0, 0);
        for (number, line) in lines {
            let (row, separator) = (self.row(line), usize::from(self.joined && count > 0));
            bytes += separator + self.number_len(number) + row.len();
            escaped += 2 * separator + self.number_len(number) + encoded_len(row);
            if bytes > self.max_bytes || escaped > self.room {
                break;
            }
            (count, len) = (count + 1, len + line.len());
        }
        (count, len)
    }

    fn render(&self, text: &str, first: u64) -> String {
        let mut page = String::with_capacity(text.len());
        for (index, line) in text.split_inclusive('\n').enumerate() {
            if self.joined && index > 0 {
                page.push('\n');
            }
            if self.numbered {
                let _ = write!(page, "{}: ", first + index as u64);
            }
            page.push_str(self.row(line));
        }
        page
    }

    fn row<'a>(&self, line: &'a str) -> &'a str {
        match line.strip_suffix('\n') {
            Some(row) if self.joined => row.strip_suffix('\r').unwrap_or(row),
            _ => line,
        }
    }

    fn number_len(&self, number: u64) -> usize {
        if self.numbered { number.max(1).ilog10() as usize + "1: ".len() } else { 0 }
    }

    fn after_number(&self, number: u64) -> (usize, usize) {
        let len = self.number_len(number);
        (self.max_bytes.saturating_sub(len), self.room.saturating_sub(len))
    }
}
