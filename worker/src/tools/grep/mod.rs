//! `grep_files`: walks, has a crew find the files that match, and writes their rows in order.
//!
//! The crew only counts. A file that matches is read again for its lines, straight onto the page,
//! so memory does not grow with the number of matches.

mod filter;
mod results;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use beneath_protocol::tools::{GrepFiles, GrepOutput};
use rustix::fs::OFlags;

use self::filter::{Filter, excludes, excludes_below};
use self::results::{Results, Skipped};
use crate::crew::{self, Crew};
use crate::error::Result;
use crate::grep::{Grep, Pattern};
use crate::job::Job;
use crate::paths::{Access, Dir, Kind, Name, OpenFile, Place, Roots};
use crate::walk::{Visit, Walk};

/// The files in one task, and the tasks that may be out at once. Each file may hold an fd.
const BATCH: usize = 32;
const WINDOW: usize = 16;

pub fn grep(job: &mut Job, args: GrepFiles) -> Result<String> {
    let (roots, clock) = (&job.world.roots, job.clock);
    let (pattern, excludes) = (Pattern::new(&args)?, excludes(job, &args.exclude_patterns)?);
    let tops = places(roots, args.path.as_deref())?;
    let filters = Filter::for_each(job, args.glob.as_deref().unwrap_or_default(), &tops)?;
    let over = AtomicBool::new(false);
    let stop = || clock.is_up() || over.load(Relaxed);
    let mut results = Results::new(job, &args, &pattern, &stop);
    if let [top] = &tops[..]
        && top.kind() != Some(Kind::Directory)
    {
        results.only_file(top)?;
        return Ok(results.finish(job));
    }

    let count_all = args.output == Some(GrepOutput::Count);
    let screen = |_: &usize, files: Vec<Candidate>, _: &mut _| {
        let mut grep = Grep::new(&pattern, 0, &stop);
        let files = files.into_iter().take_while(|_| !stop()).map(|file| {
            let count = file.open().and_then(|opened| Ok(grep.count(&opened, count_all)?));
            Screened { file, count, split_a_line: std::mem::take(&mut grep.split_a_line) }
        });
        files.collect()
    };
    crew::run(0, &screen, |crew| {
        let mut queue =
            Queue { crew, results: &mut results, batch: Vec::new(), added: 0, taken: 0 };
        let walked = tops.iter().zip(&filters).try_for_each(|(top, filter)| {
            let own = excludes_below(roots, top, &args.exclude_patterns)?;
            let walk = Walk {
                excludes: own.as_ref().unwrap_or(&excludes),
                gitignore: args.respect_gitignore.unwrap_or(true),
                enter: &|directory, _| filter.enters(directory),
            };
            let ignored =
                walk.run(job, top, &mut |visit| !filter.takes(visit) || queue.offer(roots, visit))?;
            // Whoever asks for git's rules knows what they leave out.
            queue.results.skip(Skipped::Ignored, args.respect_gitignore.map_or(ignored, |_| 0));
            clock.check()
        });
        queue.drain();
        over.store(true, Relaxed);
        walked
    })?;
    clock.check()?;
    Ok(results.finish(job))
}

/// Without a path, every root that does not lie in another.
fn places(roots: &Roots, path: Option<&str>) -> Result<Vec<Place>> {
    let all = &roots.scope().roots;
    if path.is_some() || all.is_empty() {
        return Ok(vec![roots.find(path.unwrap_or("."), Access::Read)?]);
    }
    let outermost = all.iter().enumerate().filter(|&(index, root)| {
        let repeated = all[..index].iter().any(|earlier| earlier.real == root.real);
        !repeated && !root.real.ancestors().skip(1).any(|above| roots.contains(above))
    });
    outermost.map(|(_, root)| roots.resolve_path(&root.real, Access::Read)).collect()
}

struct Candidate {
    dir: Dir,
    name: Name,
    real: PathBuf,
}

impl Candidate {
    fn open(&self) -> Result<OpenFile> {
        self.dir.at(&self.name, &self.real).open_file(OFlags::RDONLY)
    }
}

struct Screened {
    file: Candidate,
    count: Result<u64>,
    split_a_line: bool,
}

/// Hands files to the crew in batches, and their results on in the same order.
struct Queue<'a, 'c, 'r> {
    crew: &'a mut Crew<'c, usize, Vec<Candidate>, Vec<Screened>>,
    results: &'a mut Results<'r>,
    batch: Vec<Candidate>,
    added: usize,
    taken: usize,
}

impl Queue<'_, '_, '_> {
    /// Returns whether more files are wanted.
    fn offer(&mut self, roots: &Roots, Visit { at, kind, .. }: &Visit) -> bool {
        match kind {
            Kind::File if roots.allows_type(at.name) => {
                let (dir, name, real) = (at.dir.clone(), at.name.clone(), at.path.into());
                self.batch.push(Candidate { dir, name, real });
            }
            Kind::File => self.results.skip(Skipped::FileType, 1),
            Kind::Link => self.results.skip(Skipped::Link, 1),
            _ => self.results.skip(Skipped::Special, 1),
        }
        if self.batch.len() == BATCH {
            self.hand_over();
            self.take_until(WINDOW);
        }
        !self.results.is_full()
    }

    fn drain(&mut self) {
        self.hand_over();
        self.take_until(0);
    }

    fn hand_over(&mut self) {
        let batch = std::mem::replace(&mut self.batch, Vec::with_capacity(BATCH));
        self.crew.add(self.added, batch);
        self.added += 1;
    }

    fn take_until(&mut self, left: usize) {
        while self.added - self.taken > left && !self.results.is_full() {
            self.crew.take(&self.taken).into_iter().for_each(|file| self.results.add(file));
            self.taken += 1;
        }
    }
}
