//! Beneath: an MCP filesystem server that the Linux kernel keeps inside its directories.
//!
//! One binary is all four processes. Started by a user, it is the broker.

mod cli;
mod commands;
mod config;
mod doctor;
mod front;
mod manuals;
mod options;
mod policy;
mod service;
mod setup;
mod stats;

use std::process::ExitCode;

use beneath_privsep::child::Role;

fn main() -> ExitCode {
    let child = match Role::of_this_process() {
        None => return commands::run(&cli::parse()),
        Some(Role::Front) => front::run(),
        Some(Role::Worker) => beneath_worker::run().map(|()| ExitCode::SUCCESS),
        #[cfg(feature = "code")]
        Some(Role::Indexer) => beneath_index::run().map(|()| ExitCode::SUCCESS),
        #[cfg(not(feature = "code"))]
        Some(Role::Indexer) => Err("this build has no indexer".into()),
    };
    child.unwrap_or_else(|error| {
        eprintln!("{error}");
        ExitCode::FAILURE
    })
}
