//! A fresh directory and a real server for each test.

#![allow(dead_code)]

mod client;
pub mod memory;
mod scene;

#[allow(unused_imports)]
pub use client::{Client, Reply};
#[allow(unused_imports)]
pub use scene::{Run, Scene, binary_path};
#[allow(unused_imports)]
pub use serde_json::{Value, json};

use std::time::{Duration, Instant};

/// Only a hang takes this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// Waits for something that happens in another process.
#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// Says, past the test runner's capture, that this host cannot stage a test.
pub fn skip(why: &str) {
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    let _ = std::io::Write::write_all(
        &mut std::io::stderr(),
        format!("SKIPPED {test}: {why}\n").as_bytes(),
    );
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(
        text.contains(part),
        "{part:?} is not in {:?}",
        &text[..text.floor_char_boundary(2000)]
    );
}

#[track_caller]
pub fn assert_starts(text: &str, start: &str) {
    assert!(
        text.starts_with(start),
        "{start:?} does not start {:?}",
        &text[..text.floor_char_boundary(2000)]
    );
}
