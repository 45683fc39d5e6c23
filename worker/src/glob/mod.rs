//! Globs, with the meaning that minimatch gives them in Node's server (`dot: true`).
//!
//! `braces` turns a pattern into several without braces, and `route` splits each at its slashes
//! into one `name` pattern for each level. Every string is a glob, since whatever is not closed is
//! literal, so only size is refused; `flaw` points out such slips.
//!
//! Paths are relative, with no empty, `.` or `..` part.

mod braces;
mod class;
mod extglob;
mod flaw;
mod name;
mod plain;
mod route;
#[cfg(test)]
mod tests;
mod wildcard;

use globset::GlobSet;

pub use flaw::Flaw;
use route::Route;

const MAX_PATTERN_BYTES: usize = 4 << 10;
// These three are counted after braces are expanded, and bound both memory and the time to match.
const MAX_GLOB_BYTES: usize = 256 << 10;
const MAX_EXCLUDES_BYTES: usize = 1 << 20;
const MAX_EXTGLOBS: usize = 256;

/// Why a pattern was refused. `start` is as much of it as a message repeats.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum GlobError {
    #[error(
        "Glob too long: `{start}` has {bytes} bytes, and the limit is {MAX_PATTERN_BYTES}. \
         Shorten it, or split it into several patterns."
    )]
    TooLong { start: String, bytes: usize },
    #[error(
        "Glob too large: expanding the braces in `{start}` takes more than {} KiB. \
         Use `*` or a class such as `[0-9]` in place of long ranges and repeated lists.",
        MAX_GLOB_BYTES >> 10
    )]
    TooLarge { start: String },
    #[error(
        "excludePatterns too large: at `{start}` (index {index}) the list passes {} KiB, with \
         braces expanded and each pattern that has no `*` counted twice. \
         Send fewer patterns, or use `*` in place of long ranges and lists.",
        MAX_EXCLUDES_BYTES >> 10
    )]
    ListTooLarge { start: String, index: usize },
    #[error(
        "Glob too complex: `{start}` brings the number of groups such as `@(a|b)` past \
         {MAX_EXTGLOBS}, with braces expanded and long groups counted several times. \
         Use fewer or shorter groups, or fewer braces."
    )]
    TooManyExtglobs { start: String },
    #[error("Invalid glob: {0}")]
    Flawed(#[from] Flaw),
}

/// One pattern, matched against a whole path.
#[derive(Debug)]
pub struct Glob(Union);

impl Glob {
    pub fn new(pattern: &str) -> Result<Glob, GlobError> {
        check_length(pattern)?;
        let mut union = Union::default();
        let mut budget = Budget { bytes: MAX_GLOB_BYTES, extglobs: MAX_EXTGLOBS };
        union.add(pattern, &mut budget).map_err(|spent| match spent {
            Spent::Bytes => GlobError::TooLarge { start: start_of(pattern) },
            Spent::Extglobs => GlobError::TooManyExtglobs { start: start_of(pattern) },
        })?;
        Ok(Glob(union.compiled()))
    }

    pub fn is_match(&self, path: &str) -> bool {
        self.0.is_match(path)
    }

    /// False only when nothing under `directory` can match, so that a walk may leave it out.
    pub fn may_match_below(&self, directory: &str) -> bool {
        let Union { routes, negated, .. } = &self.0;
        !negated.is_empty() || routes.iter().any(|route| route.may_match_below(directory))
    }
}

/// The `excludePatterns` of a call.
#[derive(Debug, Default)]
pub struct Excludes {
    entries: Union,
    directories: Union,
}

impl Excludes {
    pub fn new(patterns: &[String]) -> Result<Excludes, GlobError> {
        let mut all = Excludes::default();
        let mut budget = Budget { bytes: MAX_EXCLUDES_BYTES, extglobs: MAX_EXTGLOBS };
        for (index, pattern) in patterns.iter().enumerate() {
            check_length(pattern)?;
            all.add(pattern, &mut budget).map_err(|spent| match spent {
                Spent::Bytes => GlobError::ListTooLarge { start: start_of(pattern), index },
                Spent::Extglobs => GlobError::TooManyExtglobs { start: start_of(pattern) },
            })?;
        }
        Ok(Excludes { entries: all.entries.compiled(), directories: all.directories.compiled() })
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.directories.is_empty()
    }

    /// A pattern with a `*` is matched against the whole path, and `x/**` takes in the directory
    /// `x` too. One without is matched at any depth, and takes in everything below.
    pub fn covers(&self, path: &str, is_directory: bool) -> bool {
        self.entries.is_match(path) || is_directory && self.directories.is_match(path)
    }

    fn add(&mut self, pattern: &str, budget: &mut Budget) -> Result<(), Spent> {
        if let Some(directory) = pattern.strip_suffix("/**") {
            self.directories.add(directory, budget)?;
        }
        if pattern.contains('*') {
            return self.entries.add(pattern, budget);
        }
        // `**/x` matches all that `x` does, except that a `!` negates only at the very start.
        if pattern.starts_with('!') {
            self.entries.add(pattern, budget)?;
        }
        self.entries.add(&format!("**/{pattern}"), budget)?;
        self.entries.add(&format!("**/{pattern}/**"), budget)
    }
}

/// Any number of patterns, of which one must match.
#[derive(Debug, Default)]
struct Union {
    routes: Vec<Route>,
    /// The same routes, if globset can stand in for them.
    plain: Option<GlobSet>,
    /// The routes of each pattern that starts with `!`, which matches when none of them does.
    negated: Vec<Vec<Route>>,
}

impl Union {
    fn add(&mut self, pattern: &str, budget: &mut Budget) -> Result<(), Spent> {
        budget.spend_on(pattern)?;
        if pattern.starts_with('#') {
            return Ok(()); // A comment, which matches nothing.
        }
        let (negated, body) = split_negation(pattern);
        let mut routes = Vec::new();
        for expanded in braces::expand(body, budget)? {
            routes.extend(Route::parse(&expanded, budget)?);
        }
        if negated {
            self.negated.push(routes);
        } else {
            self.routes.append(&mut routes);
        }
        Ok(())
    }

    fn is_empty(&self) -> bool {
        self.routes.is_empty() && self.negated.is_empty()
    }

    fn compiled(self) -> Union {
        Union { plain: plain::compile(&self.routes), ..self }
    }

    fn is_match(&self, path: &str) -> bool {
        let any = |routes: &[Route]| routes.iter().any(|route| route.is_match(path));
        self.plain.as_ref().map_or_else(|| any(&self.routes), |set| set.is_match(path))
            || self.negated.iter().any(|routes| !any(routes))
    }
}

/// What is left of the limits. It is spent as the work is done, so a refusal comes early.
struct Budget {
    bytes: usize,
    extglobs: usize,
}

#[derive(Debug)]
enum Spent {
    Bytes,
    Extglobs,
}

impl Budget {
    /// The extra byte keeps empty patterns from being free.
    fn spend_on(&mut self, pattern: &str) -> Result<(), Spent> {
        self.bytes = self.bytes.checked_sub(pattern.len() + 1).ok_or(Spent::Bytes)?;
        Ok(())
    }

    /// An extglob slows the matching of all the `name` that holds it, so a long one costs more.
    fn spend_on_extglob(&mut self, name: &str) -> Result<(), Spent> {
        self.extglobs = self.extglobs.checked_sub(1 + name.len() / 64).ok_or(Spent::Extglobs)?;
        Ok(())
    }
}

/// Whether the `!`s at the start negate `pattern`, and what follows them.
pub fn split_negation(pattern: &str) -> (bool, &str) {
    let body = pattern.trim_start_matches('!');
    ((pattern.len() - body.len()) % 2 == 1, body)
}

fn check_length(pattern: &str) -> Result<(), GlobError> {
    match pattern.len() {
        ..=MAX_PATTERN_BYTES => Ok(()),
        bytes => Err(GlobError::TooLong { start: start_of(pattern), bytes }),
    }
}

fn start_of(pattern: &str) -> String {
    match pattern.char_indices().nth(80) {
        Some((end, _)) => format!("{}…", &pattern[..end]),
        None => pattern.to_owned(),
    }
}
