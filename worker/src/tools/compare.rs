//! `diff_files`: two files' difference, in the form that `patch` applies.

use beneath_protocol::budget::encoded_len;
use beneath_protocol::path::show;
use beneath_protocol::tools::DiffFiles;
use encoding_rs::UTF_8;

use crate::diff::hunks;
use crate::error::Result;
use crate::job::Job;
use crate::paths::Access;
use crate::text::{TextError, decode_whole, without_bom};

pub fn diff(job: &mut Job, DiffFiles { left, right, context }: DiffFiles) -> Result<String> {
    let ((left, old), (right, new)) = (read(job, &left)?, read(job, &right)?);
    if old == new {
        return Ok("No differences: the files are identical".into());
    }
    let (old, new) = match [&old, &new].map(|bytes| decode_whole(bytes, None, usize::MAX)) {
        [Err(TextError::Binary), _] | [_, Err(TextError::Binary)] => {
            return Ok(format!("Binary files {left} and {right} differ"));
        }
        [old, new] => (old?, new?),
    };
    job.clock.check()?;
    let mut converted = false;
    for (path, side) in [(&left, &old), (&right, &new)] {
        if side.encoding != UTF_8 || side.lossy {
            converted = true;
            let (damaged, name) = (if side.lossy { "damaged " } else { "" }, side.encoding.name());
            job.note(format!("{path} was read as {damaged}{name}, so patch may not apply this."));
        }
    }
    let [old, new] =
        [&old, &new].map(|side| if converted { without_bom(&side.text) } else { &side.text });
    if old == new {
        return Ok("No differences in the text, but the files' bytes differ".into());
    }
    // `patch` ends a name at a space, unless a tab follows it.
    let end = |path: &str| if path.contains(' ') { "\t" } else { "" };
    let header = format!("--- {left}{}\n+++ {right}{}\n", end(&left), end(&right));
    let context = context.map_or(3, |lines| lines.try_into().unwrap_or(usize::MAX));
    let Some(room) = job.room().checked_sub(encoded_len(&header)) else {
        return Ok("The files differ, but the reply has no room for their names".into());
    };
    Ok(header + &hunks(old, new, context, room, &mut job.report.notes))
}

/// A file's path as shown, and its bytes.
fn read(job: &Job, path: &str) -> Result<(String, Vec<u8>)> {
    let place = job.world.roots.find(path, Access::Read)?;
    let bytes = job.read_whole(&place.open("compare")?, &place.real)?;
    Ok((show(&place.real).into(), bytes))
}
