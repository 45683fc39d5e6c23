//! The tools that return a file's content.

use std::path::Path;

use beneath_protocol::budget::encoded_len;
use beneath_protocol::path::{absolute, printable};
use beneath_protocol::tools::{ReadMediaFile, ReadMultipleFiles, ReadTextFile};
use beneath_protocol::work::Cause;

use crate::error::{Error, Result};
use crate::files::Content;
use crate::job::Job;
use crate::paths::{Access, Place};
use crate::text::{self, TextError};

pub fn text(job: &mut Job, args: ReadTextFile) -> Result<String> {
    let room = job.room();
    read_text(job, &args, room)
}

pub fn multiple(
    job: &mut Job,
    ReadMultipleFiles { paths, line_numbers, .. }: ReadMultipleFiles,
) -> Result<String> {
    const BETWEEN: &str = "\n---\n";
    let (mut text, mut room, count) = (String::new(), job.room(), paths.len());
    for (index, path) in paths.into_iter().enumerate() {
        job.clock.check()?;
        let noted = job.report.notes.len();
        let args = ReadTextFile { path, line_numbers, ..Default::default() };
        let path = &args.path;
        let frame = encoded_len(path) + encoded_len(BETWEEN) + 16;
        let (before, body, after) = match read_text(job, &args, room.saturating_sub(frame)) {
            Ok(content) => (":\n", content, "\n"),
            Err(error) if error.is_stop() => return Err(error),
            Err(error) => {
                job.report.partly_denied |= error.cause() == Cause::Denied;
                if matches!(error, Error::Text(TextError::TooLarge { .. } | TextError::Expands(_)))
                {
                    job.note("Left out, as the reply has no room for it. Read it on its own.");
                }
                (": Error - ", error.to_string(), "")
            }
        };
        for note in &mut job.report.notes[noted..] {
            *note = format!("{}: {note}", printable(path));
        }
        let Some(left) = room.checked_sub(frame + encoded_len(&body)) else {
            job.note(format!(
                "The reply is full, so the last {} of the paths were left out. Read them separately.",
                count - index
            ));
            break;
        };
        room = left;
        text.extend([if index > 0 { BETWEEN } else { "" }, path, before, &body, after]);
    }
    Ok(text)
}

pub fn media(job: &mut Job, args: ReadMediaFile) -> Result<Vec<u8>> {
    let place = job.world.roots.find(&args.path, Access::Read)?;
    whole(job, &place)
}

pub fn resource(job: &mut Job, path: &Path) -> Result<Vec<u8>> {
    let place = job.world.roots.resolve_path(&absolute(path, "/".as_ref(), None), Access::Read)?;
    whole(job, &place)
}

pub fn read_text(job: &mut Job, args: &ReadTextFile, room: usize) -> Result<String> {
    let opened = job.world.roots.find(&args.path, Access::Read)?.open("read")?;
    let stop = || job.clock.is_up();
    Ok(text::read(&opened.file, opened.stat.size(), args, room, &stop, &mut job.report.notes)?)
}

/// The front encodes the bytes, as base64 at worst. A reply needs to hold them only once.
fn whole(job: &mut Job, place: &Place) -> Result<Vec<u8>> {
    let opened = place.open("read")?;
    let uri = 3 * place.real.as_os_str().len();
    let (size, room) = (opened.stat.size(), ((2 * job.room()).saturating_sub(uri) / 4 * 3) as u64);
    if size > room {
        return Err(Error::ReplyTooLarge { path: (&place.real).into(), size, room });
    }
    job.report.file = Some((&place.real).into());
    Content::from(&opened).read(&place.real)
}
