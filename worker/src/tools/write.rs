//! The tools that change a file's content.

use beneath_protocol::path::show;
use beneath_protocol::tools::{AppendFile, EditFile, WriteFile};

use crate::edit::{self, Edited};
use crate::error::{Error, Result};
use crate::files::Content;
use crate::history::Change;
use crate::job::{Clock, Job};
use crate::paths::{Access, OpenFile, Place};
use crate::text;

pub fn write(job: &mut Job, args: WriteFile) -> Result<String> {
    let bytes = text::encode(args.content, args.encoding.as_deref())?;
    let (content, expected) = (Content::Memory(&bytes), args.expected_hash.as_deref());
    job.check_size(content.len())?;
    let mut place = job.world.roots.resolve(&args.path, Access::Write)?;
    let change = Change::begin(job, WriteFile::SPEC.name, &mut place, None)?;
    if place.stat.is_some() || expected.is_some() {
        let old = place.open("write")?;
        check_hash(expected, (&old).into(), &place, change.job.clock)?;
        change.overwrite(place.at()?, &old, content)?;
    } else {
        if !args.create_parents {
            place.at()?;
        }
        change.create_file(place, content)?;
    }
    Ok(format!("Successfully wrote to {}", args.path))
}

pub fn append(job: &mut Job, args: AppendFile) -> Result<String> {
    job.check_size(args.content.len() as u64)?;
    let mut place = job.world.roots.resolve(&args.path, Access::Write)?;
    let change = Change::begin(job, AppendFile::SPEC.name, &mut place, None)?;
    if place.stat.is_some() {
        let (old, notes) = (place.open("append")?, &mut change.job.report.notes);
        let bytes = text::encode_appended(&old.file, old.stat.size(), args.content, notes)?;
        change.append(place.at()?, &old, Content::Memory(&bytes))?;
    } else {
        place.at()?;
        change.create_file(place, Content::Memory(args.content.as_bytes()))?;
    }
    Ok(format!("Successfully appended to {}", args.path))
}

pub fn edit(job: &mut Job, args: EditFile) -> Result<String> {
    let mut place = job.world.roots.find(&args.path, Access::Write)?;
    if args.dry_run {
        return Ok(prepare_edit(job, &place, &args)?.report);
    }
    // Locked before the file is read, so that another server's edit cannot come in between.
    let change = Change::begin(job, EditFile::SPEC.name, &mut place, None)?;
    let PreparedEdit { old, new, report } = prepare_edit(change.job, &place, &args)?;
    if let Some(new) = new {
        change.overwrite(place.at()?, &old, Content::Memory(&new))?;
    }
    Ok(report)
}

struct PreparedEdit {
    old: OpenFile,
    /// `None` if the edits change nothing.
    new: Option<Vec<u8>>,
    report: String,
}

fn prepare_edit(job: &mut Job, place: &Place, args: &EditFile) -> Result<PreparedEdit> {
    let old = place.open("read")?;
    let before = job.read_whole(&old, &place.real)?;
    check_hash(args.expected_hash.as_deref(), Content::Memory(&before), place, job.clock)?;
    let (max_size, room) = (job.world.settings.limits.file_size, job.room());
    let stop = || job.clock.is_up();
    let path = show(&place.real);
    let Edited { bytes, report } =
        edit::apply(&before, args, &path, max_size, room, &stop, &mut job.report.notes)?;
    Ok(PreparedEdit { old, new: (bytes != before).then_some(bytes), report })
}

fn check_hash(
    expected: Option<&str>,
    content: Content,
    place: &Place,
    clock: &Clock,
) -> Result<()> {
    let Some(expected) = expected else { return Ok(()) };
    let expected = expected.trim().trim_start_matches("sha256:").trim_start();
    if expected.len() != 64 || !expected.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err(Error::BadHash);
    }
    let same = content.sha256(clock, &place.real)?.eq_ignore_ascii_case(expected);
    if same { Ok(()) } else { Err(Error::HashDiffers((&place.real).into())) }
}
