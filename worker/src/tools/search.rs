//! `search_files`: the entries of a walk whose paths match a glob.

use beneath_protocol::path::show;
use beneath_protocol::tools::SearchFiles;

use crate::error::Result;
use crate::glob::{Excludes, Glob};
use crate::job::Job;
use crate::page::Page;
use crate::paths::{Access, Kind, Place};
use crate::walk::{Next, walk};

pub fn search(job: &mut Job, args: SearchFiles) -> Result<String> {
    let top = job.world.roots.find(&args.path, Access::Read)?;
    let (glob, excludes) = (Glob::new(&args.pattern)?, Excludes::new(&args.exclude_patterns)?);
    let mut page = Page::new(args.offset, args.limit, job.room());
    let unusable = each_match(job, &top, &glob, &excludes, |path| page.push(&[path]))?;
    if unusable > 0 {
        job.note(format!(
            "Matching symlinks that are broken or lead outside were left out: {unusable}."
        ));
    }
    if !page.is_empty() {
        return Ok(page.finish(job, "matches"));
    }
    suggest(job, &top, &args.pattern, &excludes);
    Ok("No matches found".into())
}

/// Gives `take` each match while it returns true. Returns how many links were left out.
fn each_match(
    job: &mut Job,
    top: &Place,
    glob: &Glob,
    excludes: &Excludes,
    mut take: impl FnMut(&str) -> bool,
) -> Result<usize> {
    let (roots, mut unusable) = (&job.world.roots, 0);
    walk(job, top, excludes, &mut |visit| {
        if glob.is_match(visit.relative) {
            if visit.kind == Kind::Link && roots.resolve_path(visit.real, Access::Read).is_err() {
                unusable += 1;
            } else if !take(&show(visit.real)) {
                return Next::Stop;
            }
        }
        if visit.kind == Kind::Directory && glob.may_match_below(visit.relative) {
            Next::Enter
        } else {
            Next::Skip
        }
    })?;
    Ok(unusable)
}

/// Models often write `*.py` or `./src/*` for what a glob spells `**/*.py` or `src/*`.
fn suggest(job: &mut Job, top: &Place, pattern: &str, excludes: &Excludes) {
    let plain = pattern.trim_start_matches("./").trim_matches('/');
    let wider = format!("**/{plain}");
    let candidates = [(plain, plain != pattern), (&wider, !plain.starts_with("**/"))];
    for (candidate, _) in candidates.into_iter().filter(|&(_, differs)| differs) {
        let Ok(glob) = Glob::new(candidate) else { return };
        let mut found = false;
        // This walk's own notes are of no use to the caller.
        let _ = each_match(&mut Job::new(job.world, job.clock), top, &glob, excludes, |_| {
            found = true;
            false
        });
        if found {
            return job.note(format!("The pattern is matched against the whole path below `path`. {candidate} has matches."));
        }
    }
}
