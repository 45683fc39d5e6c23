//! `directory_tree`: a walk, written out as it goes in the layout of `JSON.stringify`.

use beneath_protocol::tools::DirectoryTree;

use crate::error::Result;
use crate::glob::Excludes;
use crate::job::Job;
use crate::paths::{Access, Kind};
use crate::walk::{Next, Visit, walk};
use beneath_protocol::budget::encoded_len;

pub fn tree(job: &mut Job, args: DirectoryTree) -> Result<String> {
    let top = job.world.roots.find(&args.path, Access::Read)?;
    let excludes = Excludes::new(&args.exclude_patterns)?;
    let mut json = Json { text: "[".into(), open: 1, room: job.room() - 4 };
    let mut cut = None;
    walk(job, &top, &excludes, &mut |visit| {
        let enter = visit.kind == Kind::Directory
            && args.depth.is_none_or(|depth| (visit.depth as u64) < depth);
        if !json.add(visit, enter) {
            cut = Some(visit.relative[..visit.relative.floor_char_boundary(200)].to_owned());
            return Next::Stop;
        }
        if enter { Next::Enter } else { Next::Skip }
    })?;
    if let Some(entry) = cut {
        job.note(format!(
            "The reply is full, so the tree stops before {entry}. Use depth or excludePatterns, or ask for a subdirectory."
        ));
    }
    json.close_to(0);
    Ok(json.text)
}

struct Json {
    text: String,
    /// How many arrays are open.
    open: usize,
    room: usize,
}

impl Json {
    /// Adds an entry, with an open array of children if `enter`. Returns whether it fitted.
    fn add(&mut self, Visit { name, kind, depth, .. }: &Visit, enter: bool) -> bool {
        let name = serde_json::to_string(name).expect("a name is a string");
        // An entry's lines, counting those that close it later, each with its indentation.
        let (lines, punctuation) = if enter { (6, 60) } else { (4, 44) };
        let Some(left) =
            self.room.checked_sub(encoded_len(&name) + punctuation + lines * (4 * depth + 1))
        else {
            return false;
        };
        self.room = left;
        self.close_to(*depth);
        self.text.extend((!self.text.ends_with('[')).then_some(','));
        self.line(4 * depth - 2, &["{"]);
        self.line(4 * depth, &["\"name\": ", &name, ","]);
        self.line(
            4 * depth,
            &["\"type\": ", if *kind == Kind::Directory { "\"directory\"" } else { "\"file\"" }],
        );
        if enter {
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
        self.text.extend(std::iter::repeat_n(' ', indent));
        self.text.extend(parts.iter().copied());
    }
}
