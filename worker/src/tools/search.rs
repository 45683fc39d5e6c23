//! `search_files`: the entries of a walk whose paths match a glob.

use beneath_protocol::path::show;
use beneath_protocol::tools::SearchFiles;

use crate::error::Result;
use crate::glob::{Excludes, Flaw, Glob};
use crate::job::Job;
use crate::page::Page;
use crate::paths::{Access, Kind, Place};
use crate::walk::Walk;

pub fn search(job: &mut Job, args: SearchFiles) -> Result<String> {
    let top = job.world.roots.find(&args.path, Access::Read)?;
    let (glob, excludes) = (Glob::new(&args.pattern)?, excludes(job, &args.exclude_patterns)?);
    let search = Search { top, excludes, gitignore: args.respect_gitignore };
    let mut page = Page::new(args.offset, args.limit, job.room());
    let unusable = search.each_match(job, &glob, |path| page.push(&[path]))?;
    if unusable > 0 {
        job.note(format!(
            "Matching symlinks that are broken or lead outside were left out: {unusable}."
        ));
    }
    if !page.is_empty() {
        return Ok(page.finish(job, "matches"));
    }
    note_flaw(job, &args.pattern);
    search.suggest(job, &args.pattern);
    Ok("No matches found".into())
}

/// Compiles `excludePatterns`, with a note on each that seems mistyped.
pub fn excludes(job: &mut Job, patterns: &[String]) -> Result<Excludes> {
    let excludes = Excludes::new(patterns)?;
    patterns.iter().for_each(|pattern| note_flaw(job, pattern));
    Ok(excludes)
}

/// Only a note, since to Node's tools every string is a glob.
pub fn note_flaw(job: &mut Job, pattern: &str) {
    if let Err(flaw) = Flaw::check(pattern) {
        job.note(format!("A glob may not mean what you meant: {flaw}"));
    }
}

struct Search {
    top: Place,
    excludes: Excludes,
    gitignore: bool,
}

impl Search {
    /// Gives `take` each match while it returns true. Returns how many links were left out.
    fn each_match(
        &self,
        job: &mut Job,
        glob: &Glob,
        mut take: impl FnMut(&str) -> bool,
    ) -> Result<usize> {
        let (roots, mut unusable) = (&job.world.roots, 0);
        let enter = &|directory: &str, _| glob.may_match_below(directory);
        let walk = Walk { excludes: &self.excludes, gitignore: self.gitignore, enter };
        walk.run(job, &self.top, &mut |visit| {
            if !glob.is_match(visit.relative) {
                return true;
            }
            let real = visit.at.path;
            let usable = visit.kind != Kind::Link || roots.resolve_path(real, Access::Read).is_ok();
            unusable += usize::from(!usable);
            !usable || take(&show(real))
        })?;
        Ok(unusable)
    }

    /// Models often write `*.py` or `./src/*` for what a glob spells `**/*.py` or `src/*`.
    fn suggest(&self, job: &mut Job, pattern: &str) {
        let plain = pattern.trim_start_matches("./").trim_matches('/');
        let wider = format!("**/{plain}");
        let candidates = [(plain, plain != pattern), (&wider, !plain.starts_with("**/"))];
        for (candidate, _) in candidates.into_iter().filter(|&(_, differs)| differs) {
            let Ok(glob) = Glob::new(candidate) else { return };
            let mut found = false;
            // This walk's own notes are of no use to the caller.
            let _ = self.each_match(&mut Job::new(job.world, job.clock), &glob, |_| {
                found = true;
                false
            });
            if found {
                return job.note(format!("The pattern is matched against the whole path below `path`. {candidate} has matches."));
            }
        }
    }
}
