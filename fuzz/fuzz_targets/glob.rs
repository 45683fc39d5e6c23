//! Globs: any pattern is refused or matched in bounded time, and a walk never prunes a match.
//!
//! An input is a pattern, a newline and a path.

#![no_main]

use beneath_worker::fuzzing::{Excludes, Glob};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (pattern, path) = input.split_once('\n').unwrap_or((input, "a/b.c"));
    let Ok(glob) = Glob::new(pattern) else { return };
    if path.split('/').any(|name| matches!(name, "" | "." | "..") || name.len() > 255) {
        return;
    }
    let excludes = Excludes::new(&[pattern.into()]);
    if glob.is_match(path) {
        for (end, _) in path.match_indices('/') {
            assert!(glob.may_match_below(&path[..end]), "{:?} is pruned", &path[..end]);
        }
        if let Ok(excludes) = excludes
            && pattern.contains('*')
        {
            assert!(excludes.covers(path, false), "it matches, and does not exclude");
        }
    }
});
