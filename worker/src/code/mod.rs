//! The tools that describe code without returning all of it.
//!
//! `census` knows the files, and `mirror` keeps the `indexer` process in step with it. Nothing
//! here runs, and there is no indexer, until a call needs one.

mod batch;
mod census;
mod frameworks;
mod indexer;
mod languages;
mod lines;
mod manifests;
mod mirror;
mod overview;
mod query;
mod summary;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, TryLockError};
use std::time::{Duration, Instant};

use beneath_privsep::channel::Channel;

pub use self::batch::{read_many, retrieve};
use self::census::Census;
use self::mirror::Mirror;
pub use self::overview::overview;
pub use self::query::query;
use crate::error::Result;
use crate::job::{Clock, Job};

/// How much of one call may go into indexing.
const INDEXING_TIME: Duration = Duration::from_secs(20);
const INDEXING_BYTES: u64 = 512 << 20;

#[derive(Debug, thiserror::Error)]
pub enum CodeError {
    #[error("{0}")]
    Refused(String),
    #[error(
        "No query is given. Pass one, such as {{\"from\": \"files\"}}, or the operation schema to see the tables."
    )]
    NoQuery,
    #[error("The query is longer than 1 MiB. Split it into several.")]
    LongQuery,
    #[error(
        "The indexer died or hung, and has been replaced. Try again, with a narrower path or query."
    )]
    Lost,
    #[error(
        "The indexer could not be started. The server's log says why; grep_files works without it."
    )]
    NoIndexer,
    #[error("The result does not fit in a reply. Ask the user to raise --max-reply.")]
    NoRoom,
    #[error(
        "Unknown or expired reference. Get a new one from read_multiple_files, or read the file by its path."
    )]
    UnknownReference,
}

/// What these tools keep between calls. Whoever needs both takes the census first.
pub struct Code {
    census: Mutex<Census>,
    mirror: Mutex<Mirror>,
}

impl Code {
    pub fn new(broker: Channel) -> Self {
        Self { census: Mutex::default(), mirror: Mutex::new(Mirror::new(broker)) }
    }
}

/// Waits for another call to finish with `state`, for as long as this one may last.
fn turn<'a, T>(state: &'a Mutex<T>, clock: &Clock) -> Result<MutexGuard<'a, T>> {
    loop {
        match state.try_lock() {
            Ok(guard) => return Ok(guard),
            Err(TryLockError::Poisoned(poisoned)) => return Ok(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => clock.check()?,
        }
        std::thread::park_timeout(Duration::from_millis(1));
    }
}

/// When a call stops indexing and answers from what it has.
struct Budget {
    ends: Instant,
    bytes: AtomicU64,
}

impl Budget {
    /// A short `--timeout` must leave time for the answer.
    fn new(job: &Job) -> Self {
        let time = INDEXING_TIME.min(job.world.settings.limits.timeout / 3);
        Self { ends: Instant::now() + time, bytes: 0.into() }
    }

    fn is_late(&self) -> bool {
        Instant::now() > self.ends
    }

    /// Whether a file may still be read. If so, its size is counted.
    fn spend(&self, bytes: u64) -> bool {
        !self.is_late() && self.bytes.fetch_add(bytes, Relaxed) < INDEXING_BYTES
    }
}

/// Notes that something is true of these files, naming the first few.
fn note_files(job: &mut Job, what: &str, mut paths: Vec<String>) {
    const NAMED: usize = 5;
    paths.sort_unstable();
    let more = paths.len().saturating_sub(NAMED);
    paths.truncate(NAMED);
    let more = if more > 0 { format!(" and {more} more") } else { String::new() };
    if !paths.is_empty() {
        job.note(format!("{what}: {}{more}.", paths.join(", ")));
    }
}
