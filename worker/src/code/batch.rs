//! read_multiple_files with a mode or a token budget, and the retrieval of what it refers to.

use beneath_protocol::budget::encoded_len;
use beneath_protocol::path::{printable, show, unescape};
use beneath_protocol::tools::{Mode, ReadMultipleFiles, ReadTextFile, Referent, RetrieveFile};
use beneath_protocol::work::{Cause, FileReference, MAX_MESSAGE};
use rustix::rand::{GetRandomFlags, getrandom};

use super::{CodeError, lines, summary};
use crate::error::{Error, On, Result};
use crate::files::Content;
use crate::job::Job;
use crate::paths::Access;
use crate::text::{self, TextError};
use crate::tools::read::read_text;

const BYTES_PER_TOKEN: u64 = 4;
/// What a reference takes besides its paths, in a frame or as JSON.
const REFERENCE: usize = 128;
/// A path of this length is refused, so the rest of a longer one need not be repeated.
const MAX_PATH: usize = 17 << 10;
/// How many of the files that are left out are named, and how many in one note.
const NAMED: usize = 400;
const IN_A_NOTE: usize = 8;

pub fn read_many(job: &mut Job, args: ReadMultipleFiles) -> Result<String> {
    let between = if args.mode.is_some() { "\n" } else { "\n---\n" };
    let mut budget = args.max_tokens.unwrap_or(u64::MAX).saturating_mul(BYTES_PER_TOKEN) as usize;
    let (mut text, mut room, mut message) = (String::new(), job.room(), MAX_MESSAGE / 8 * 7);
    let (mut references, mut left_out) = (Vec::new(), [Vec::new(), Vec::new()]);
    for given in &args.paths {
        job.clock.check()?;
        let given = &given[..given.floor_char_boundary(MAX_PATH)];
        let (path, noted) = (show(&unescape(given)).into_owned(), job.report.notes.len());
        // A byte takes six at most when it is escaped.
        let (part, reference) = match part(job, &args, &path, room.min(budget.saturating_mul(6))) {
            Ok(part) => part,
            Err(error) if error.is_stop() => return Err(error),
            Err(Error::Text(TextError::TooLarge { size, .. })) => {
                job.report.notes.truncate(noted);
                left_out[usize::from(size <= budget as u64)].push(given);
                continue;
            }
            Err(error) => {
                job.report.partly_denied |= error.cause() == Cause::Denied;
                (format!("{path}: Error - {error}"), None)
            }
        };
        let part = [if text.is_empty() { "" } else { between }, &part].concat();
        let row = reference
            .as_ref()
            .map_or(0, |row| REFERENCE + encoded_len(&row.path) + row.referent.path.len());
        let size = encoded_len(&part) + row;
        if part.len() > budget || size > room || row > message {
            job.report.notes.truncate(noted);
            left_out[usize::from(part.len() <= budget)].push(given);
            continue;
        }
        (budget, room, message) = (budget - part.len(), room - size, message - row);
        job.report.notes[noted..].iter_mut().for_each(|note| *note = format!("{path}: {note}"));
        text.push_str(&part);
        references.extend(reference);
    }
    for (paths, limit) in left_out.iter().zip(["maxTokens", "one reply"]) {
        // The notes of a reply keep their end, so the first paths go last, and the count after them.
        for paths in paths[..paths.len().min(NAMED)].chunks(IN_A_NOTE).rev() {
            job.note(format!(
                "Left out, to stay within {limit}: {}. Ask for them in another call.",
                printable(&paths.join(", "))
            ));
        }
        if paths.len() > IN_A_NOTE {
            job.note(format!("In all, {} files did not fit {limit}.", paths.len()));
        }
    }
    job.report.files =
        matches!(args.mode, Some(Mode::Reference | Mode::Summary)).then_some(references);
    Ok(text)
}

/// All that stands for one file in the text.
fn part(
    job: &mut Job,
    args: &ReadMultipleFiles,
    path: &str,
    room: usize,
) -> Result<(String, Option<FileReference>)> {
    let (mut body, reference) = match args.mode {
        None | Some(Mode::Embedded) => {
            let read = ReadTextFile {
                path: path.into(),
                line_numbers: args.line_numbers,
                ..Default::default()
            };
            (read_text(job, &read, room)?, None)
        }
        Some(mode) => refer(job, path, mode).map(|(body, reference)| (body, Some(reference)))?,
    };
    if args.mode.is_none() {
        return Ok((format!("{path}:\n{body}\n"), None));
    }
    body.extend((!body.is_empty() && !body.ends_with('\n')).then_some('\n'));
    Ok((format!("--- BEGIN FILE: {path} ---\n{body}--- END FILE: {path} ---"), reference))
}

fn refer(job: &mut Job, path: &str, mode: Mode) -> Result<(String, FileReference)> {
    let place = job.world.roots.find(path, Access::Read)?;
    let opened = place.open("read")?;
    job.check_size(opened.stat.size())?;
    let bytes = Content::from(&opened).read(&place.real)?;
    let (size, sha256) =
        (bytes.len() as u64, Content::Memory(&bytes).sha256(job.clock, &place.real)?);
    let text = text::decode(bytes, None, &mut job.report.notes)?;
    let text = text::without_bom(&text);

    let mut random = [0; 8];
    getrandom(&mut random, GetRandomFlags::empty()).on(&place.real)?;
    let (id, lines) = (hex::encode(random), lines::count(text, &lines::PLAIN).total());
    let mut body = vec![format!("{id}: {lines} lines, {size} bytes")];
    if mode == Mode::Summary {
        body.extend(summary::summarise(
            job,
            &show(place.real.file_name().unwrap_or_default()),
            text,
        )?);
    }
    let referent = Referent { path: show(&place.real).into(), sha256 };
    Ok((body.join("\n"), FileReference { id, path: path.into(), size, lines, referent }))
}

/// A reference grants nothing: its path is judged like any other.
pub fn retrieve(
    job: &mut Job,
    RetrieveFile { start_line, end_line, referent, .. }: RetrieveFile,
) -> Result<String> {
    let Referent { path, sha256 } = referent.ok_or(CodeError::UnknownReference)?;
    let place =
        job.world.roots.resolve(&path, Access::Read).and_then(|place| match place.at() {
            Ok(_) => Ok(place),
            Err(_) => Err(rustix::io::Errno::NOENT).on(&place.real),
        })?;
    let opened = place.open("read")?;
    let (args, room) =
        (ReadTextFile { path, start_line, end_line, ..Default::default() }, job.room());
    let stop = || job.clock.is_up();
    let text =
        text::read(&opened.file, opened.stat.size(), &args, room, &stop, &mut job.report.notes)?;
    if Content::from(&opened).sha256(job.clock, &place.real)? != sha256 {
        job.note("The file has changed since the reference was made. This is its present text.");
    }
    Ok(text)
}
