//! The tools that make, move, copy and delete entries.

use beneath_protocol::tools::{CopyFile, CreateDirectory, DeleteFile, MoveFile};
use rustix::io::Errno;

use crate::error::{Error, On, Result};
use crate::history::Change;
use crate::job::Job;
use crate::paths::{Access, Kind, Place};

pub fn create_directory(job: &mut Job, args: CreateDirectory) -> Result<String> {
    let mut place = job.world.roots.resolve(&args.path, Access::Write)?;
    let change = Change::begin(job, CreateDirectory::SPEC.name, &mut place, None)?;
    match place.kind() {
        None => change.create_directory(place)?,
        Some(Kind::Directory) => {}
        Some(_) => return Err(Errno::EXIST).on(&place.real),
    }
    Ok(format!("Successfully created directory {}", args.path))
}

pub fn rename(job: &mut Job, MoveFile { source, destination }: MoveFile) -> Result<String> {
    let (mut from, mut to) = both_ends(job, &source, Access::Entry, &destination)?;
    Change::begin(job, MoveFile::SPEC.name, &mut to, Some(&mut from))?
        .rename(from.at()?, to.at()?)?;
    Ok(format!("Successfully moved {source} to {destination}"))
}

pub fn copy(
    job: &mut Job,
    CopyFile { source, destination, recursive }: CopyFile,
) -> Result<String> {
    let (from, mut to) = both_ends(job, &source, Access::Read, &destination)?;
    if from.kind() == Some(Kind::Directory) && !recursive {
        return Err(Error::CopyNeedsRecursive((&from.real).into()));
    }
    Change::begin(job, CopyFile::SPEC.name, &mut to, None)?.copy(from.at()?, to)?;
    Ok(format!("Successfully copied {source} to {destination}"))
}

pub fn delete(
    job: &mut Job,
    DeleteFile { path, recursive, permanent }: DeleteFile,
) -> Result<String> {
    let mut place = job.world.roots.find(&path, Access::Entry)?;
    job.world.roots.check_movable(&place.real)?;
    let change = Change::begin(job, DeleteFile::SPEC.name, &mut place, None)?;
    let at = place.at()?;
    let holds_entries =
        || at.list().map(|(_, entries)| entries.iter().any(|entry| !entry.name.is_staging()));
    if !recursive && place.kind() == Some(Kind::Directory) && holds_entries()? {
        return Err(Error::DeleteNeedsRecursive(at.path.into()));
    }
    change.delete(at, 0, permanent)?;
    Ok(format!("Successfully deleted {path}"))
}

fn both_ends(job: &Job, source: &str, access: Access, destination: &str) -> Result<(Place, Place)> {
    let roots = &job.world.roots;
    // A refusal of either end comes before any other complaint, as in Node.
    roots.resolve(source, access)?;
    let to = roots.resolve(destination, Access::Entry)?.vacant()?;
    let from = roots.find(source, access)?;
    to.at()?;
    if to.real.starts_with(&from.real) {
        return Err(Error::IntoItself((&from.real).into()));
    }
    Ok((from, to))
}
