//! What one call has to work with: the roots, its limits, and a place for notes.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use beneath_protocol::budget::{encoded_len, fit};
use beneath_protocol::control::Settings;
use beneath_protocol::work::{Failure, Success};

use crate::code::Code;
use crate::error::{Error, Result};
use crate::files::Content;
use crate::history::Histories;
use crate::paths::{OpenFile, Roots};

const PROGRESS_EVERY: Duration = Duration::from_millis(250);
/// A reply's JSON-RPC frame with the longest request id, and one note's content block.
const ENVELOPE: usize = 768;
const NOTE_ENVELOPE: usize = 32;

/// What all the calls of one worker share.
pub struct World {
    pub roots: Roots,
    pub histories: Histories,
    pub settings: Settings,
    pub zone: jiff::tz::TimeZone,
    pub code: Code,
    pub jailed: bool,
}

pub struct Job<'w> {
    pub world: &'w World,
    pub clock: &'w Clock<'w>,
    /// All of the result but its body.
    pub report: Success,
    /// The ID of the change that this call has just made.
    pub last_change: Option<String>,
}

impl<'w> Job<'w> {
    pub fn new(world: &'w World, clock: &'w Clock<'w>) -> Self {
        Self { world, clock, report: Success::default(), last_change: None }
    }

    pub fn note(&mut self, note: impl Into<String>) {
        self.report.notes.push(note.into());
    }

    /// The escaped size that a result's text may have. A reply holds the text and the notes twice.
    pub fn room(&self) -> usize {
        let reply = self.world.settings.limits.reply;
        (reply - ENVELOPE.min(reply / 4)) / 2 - self.room_for_notes()
    }

    fn room_for_notes(&self) -> usize {
        (self.world.settings.limits.reply / 8).clamp(256, 16 << 10)
    }

    pub fn check_size(&self, size: u64) -> Result<()> {
        let limit = self.world.settings.limits.file_size;
        if size > limit { Err(Error::FileTooLarge { size, limit }) } else { Ok(()) }
    }

    /// All of a file, unless it is too large to hold.
    pub fn read_whole(&self, file: &OpenFile, path: &Path) -> Result<Vec<u8>> {
        self.check_size(file.stat.size())?;
        Content::from(file).read(path)
    }

    pub fn succeed(mut self) -> Success {
        self.fit_notes();
        self.report
    }

    pub fn fail(mut self, error: Error) -> Failure {
        self.fit_notes();
        let error = if error.is_stop() { self.clock.reason() } else { error };
        let message = fit(&error.to_string(), self.room().min(1 << 16)).to_owned();
        Failure { cause: error.cause(), message, notes: self.report.notes }
    }

    /// Keeps the last notes, since how to go on from a cut is said at the end.
    fn fit_notes(&mut self) {
        let mut room = self.room_for_notes() - 2 * NOTE_ENVELOPE;
        let notes = &mut self.report.notes;
        for index in (0..notes.len()).rev() {
            let Some(left) = room.checked_sub(encoded_len(&notes[index]) + NOTE_ENVELOPE) else {
                notes.splice(..=index, [format!("{} more notes did not fit.", index + 1)]);
                return;
            };
            room = left;
        }
    }
}

/// Tells long loops when to stop, and reports that they are still going.
pub struct Clock<'a> {
    started: Instant,
    allowed: Duration,
    cancelled: &'a AtomicBool,
    progress: Option<&'a (dyn Fn(u64) + Sync)>,
    ticks: AtomicU64,
}

impl<'a> Clock<'a> {
    pub fn new(
        allowed: Duration,
        cancelled: &'a AtomicBool,
        progress: Option<&'a (dyn Fn(u64) + Sync)>,
    ) -> Self {
        Self { started: Instant::now(), allowed, cancelled, progress, ticks: AtomicU64::new(0) }
    }

    /// For work that no client can cancel.
    pub fn lasting(allowed: Duration) -> Self {
        static NEVER: AtomicBool = AtomicBool::new(false);
        Self::new(allowed, &NEVER, None)
    }

    /// For work that must not stop halfway.
    pub fn endless() -> Self {
        Self::lasting(Duration::MAX)
    }

    pub fn is_up(&self) -> bool {
        let elapsed = self.started.elapsed();
        if let Some(progress) = self.progress {
            let tick = elapsed.div_duration_f32(PROGRESS_EVERY) as u64;
            if self.ticks.fetch_max(tick, Relaxed) < tick {
                progress(elapsed.as_millis() as u64);
            }
        }
        elapsed > self.allowed || self.cancelled.load(Relaxed)
    }

    pub fn check(&self) -> Result<()> {
        if self.is_up() { Err(self.reason()) } else { Ok(()) }
    }

    fn reason(&self) -> Error {
        if self.cancelled.load(Relaxed) { Error::Cancelled } else { Error::TimedOut(self.allowed) }
    }
}
