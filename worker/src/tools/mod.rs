//! The tools. Each takes its typed arguments and a [`Job`], and returns its result's body.

mod arrange;
mod compare;
mod grep;
mod info;
mod list;
pub mod read;
mod search;
mod tree;
mod write;

use beneath_protocol::tools::{ListChanges, Tool, UndoChange};
use beneath_protocol::work::{Call, Command};

use crate::code;
use crate::error::Result;
use crate::history::undo::{Which, undo, undo_since};
use crate::history::{self, show};
use crate::job::Job;
use crate::paths::Access;

pub fn run(job: &mut Job, call: Call) -> Result<Vec<u8>> {
    let text = match call {
        Call::Resource(path) => return read::resource(job, &path),
        Call::Command(command) => run_command(job, command),
        Call::Tool(tool) => match tool {
            Tool::ReadMediaFile(args) => return read::media(job, args),
            Tool::ReadTextFile(args) => read::text(job, args),
            Tool::ReadMultipleFiles(args) if args.mode.is_some() || args.max_tokens.is_some() => {
                code::read_many(job, args)
            }
            Tool::ReadMultipleFiles(args) => read::multiple(job, args),
            Tool::WriteFile(args) => write::write(job, args),
            Tool::AppendFile(args) => write::append(job, args),
            Tool::EditFile(args) => write::edit(job, args),
            Tool::CreateDirectory(args) => arrange::create_directory(job, args),
            Tool::MoveFile(args) => arrange::rename(job, args),
            Tool::CopyFile(args) => arrange::copy(job, args),
            Tool::DeleteFile(args) => arrange::delete(job, args),
            Tool::ListDirectory(args) => list::names(job, args),
            Tool::ListDirectoryWithSizes(args) => list::sizes(job, args),
            Tool::DirectoryTree(args) => tree::tree(job, args),
            Tool::SearchFiles(args) => search::search(job, args),
            Tool::GrepFiles(args) => grep::grep(job, args),
            Tool::DiffFiles(args) => compare::diff(job, args),
            Tool::RetrieveFile(args) => code::retrieve(job, args),
            Tool::ProjectOverview(args) => code::overview(job, args),
            Tool::QueryCode(args) => code::query(job, args),
            Tool::GetFileInfo(args) => info::file(job, args),
            Tool::ListAllowedDirectories(_) => Ok(info::allowed(job)),
            Tool::ListChanges(ListChanges { path, limit }) => {
                let under =
                    path.map(|path| job.world.roots.resolve(&path, Access::Read)).transpose()?;
                show::list(job, under.as_ref().map(|place| &*place.real), limit.unwrap_or(20))
            }
            Tool::UndoChange(UndoChange { id }) => {
                undo(job, id.as_deref().map_or(Which::OwnLast, Which::Id))
            }
        },
    };
    text.map(String::into_bytes)
}

fn run_command(job: &mut Job, command: Command) -> Result<String> {
    match command {
        Command::List => show::list(job, None, u64::MAX),
        Command::Diff(id) => show::diff(job, &id),
        Command::Clear => history::clear(job).map(|count| format!("Changes cleared: {count}")),
        Command::UndoId(id) => undo(job, Which::Id(&id)),
        Command::UndoLast => undo(job, Which::Last),
        Command::UndoSince(period) => undo_since(job, period),
    }
}
