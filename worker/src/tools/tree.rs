//! `directory_tree`: a walk, written out as it goes, as indented names or as `JSON.stringify` would.

use std::sync::LazyLock;

use beneath_protocol::budget::encoded_len;
use beneath_protocol::tools::{DirectoryTree, TreeFormat};

use super::search::excludes;
use crate::error::Result;
use crate::job::Job;
use crate::page::Page;
use crate::paths::{Access, Kind, MAX_DEPTH};
use crate::walk::{Visit, Walk};

pub fn tree(job: &mut Job, args: DirectoryTree) -> Result<String> {
    let room = job.room();
    if args.format == Some(TreeFormat::Text) {
        let mut page = Page::new(None, None, room);
        each_entry(job, &args, |Visit { name, kind, depth, .. }| {
            let mark = if *kind == Kind::Directory { "/" } else { "" };
            page.push(&[spaces(2 * (depth - 1)), name, mark])
        })?;
        return Ok(page.into_text());
    }
    let mut json = Json { text: "[".into(), open: 1, room: room - 4 };
    each_entry(job, &args, |visit| json.add(visit))?;
    json.close_to(0);
    Ok(json.text)
}

/// Gives `add` each entry, until one does not fit.
fn each_entry(
    job: &mut Job,
    args: &DirectoryTree,
    mut add: impl FnMut(&Visit) -> bool,
) -> Result<()> {
    let top = job.world.roots.find(&args.path, Access::Read)?;
    let walk = Walk {
        excludes: &excludes(job, &args.exclude_patterns)?,
        gitignore: args.respect_gitignore,
        enter: &|_, depth| args.depth.is_none_or(|most| (depth as u64) < most),
    };
    let mut cut = None;
    walk.run(job, &top, &mut |visit| {
        if !add(visit) {
            cut = Some(visit.relative[..visit.relative.floor_char_boundary(200)].to_owned());
        }
        cut.is_none()
    })?;
    if let Some(entry) = cut {
        job.note(format!(
            "The reply is full, so the tree stops before {entry}. Use depth or excludePatterns, or ask for a subdirectory."
        ));
    }
    Ok(())
}

struct Json {
    text: String,
    /// How many arrays are open.
    open: usize,
    room: usize,
}

impl Json {
    /// Adds an entry, with an open array of children if it is entered. Returns whether it fitted.
    fn add(&mut self, Visit { name, kind, depth, entered, .. }: &Visit) -> bool {
        let name = serde_json::to_string(name).expect("a name is a string");
        // An entry's lines, counting those that close it later, each with its indentation.
        let (lines, punctuation) = if *entered { (6, 60) } else { (4, 44) };
        let Some(left) =
            self.room.checked_sub(encoded_len(&name) + punctuation + lines * (4 * depth + 1))
        else {
            return false;
        };
        self.room = left;
        self.close_to(*depth);
        if !self.text.ends_with('[') {
            self.text.push(',');
        }
        self.line(4 * depth - 2, &["{"]);
        self.line(4 * depth, &["\"name\": ", &name, ","]);
        let kind = if *kind == Kind::Directory { "directory" } else { "file" };
        self.line(4 * depth, &["\"type\": \"", kind, "\""]);
        if *entered {
            self.text.push(',');
            self.line(4 * depth, &["\"children\": ["]);
            self.open += 1;
        } else {
            self.line(4 * depth - 2, &["}"]);
        }
        true
    }

    fn close_to(&mut self, open: usize) {
        while self.open > open {
            self.open -= 1;
            if self.text.ends_with('[') {
                self.text.push(']')
            } else {
                self.line(4 * self.open, &["]"])
            }
            if self.open > 0 {
                self.line(4 * self.open - 2, &["}"]);
            }
        }
    }

    fn line(&mut self, indent: usize, parts: &[&str]) {
        self.text.push('\n');
        self.text.push_str(spaces(indent));
        parts.iter().for_each(|part| self.text.push_str(part));
    }
}

fn spaces(count: usize) -> &'static str {
    static SPACES: LazyLock<String> = LazyLock::new(|| " ".repeat(4 * MAX_DEPTH));
    &SPACES[..count]
}
