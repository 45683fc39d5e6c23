//! Counts a text's blank, comment and code lines, in one pass and without parsing.
//!
//! Strings are followed so that a `/*` in one opens no comment. Most of them end with their line
//! at the latest, so a stray quote, as in a regular expression, misleads for one line only.

use beneath_protocol::index::Lines;

use self::Kind::{Comment, Docstring, Line, Long, Nesting, Raw, Short, Token};

/// What opens each kind of span and what closes it. The first that matches is taken.
pub struct Syntax {
    spans: &'static [Span],
    /// The bytes at which a span may open.
    opens: [bool; 256],
}

type Span = (&'static str, &'static str, Kind);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// Comments: to the end of the line, to the closer, or to the matching closer.
    Line,
    Comment,
    Nesting,
    /// Strings: on one line, on several, or on several and without escapes.
    Short,
    Long,
    Raw,
    /// A long string, which is a comment where it is a statement of its own.
    Docstring,
    /// Code that only looks like an opener.
    Token,
}

const fn syntax(spans: &'static [Span]) -> Syntax {
    let (mut opens, mut at) = ([false; 256], 0);
    while at < spans.len() {
        opens[spans[at].0.as_bytes()[0] as usize] = true;
        at += 1;
    }
    Syntax { spans, opens }
}

const SLASHES: Span = ("//", "", Line);
const STARS: Span = ("/*", "*/", Comment);
const POUND: Span = ("#", "", Line);
const DASHES: Span = ("--", "", Line);
const TAG: Span = ("<!--", "-->", Comment);
const DOUBLE: Span = ("\"", "\"", Short);
const SINGLE: Span = ("'", "'", Short);
const TRIPLE: Span = ("\"\"\"", "\"\"\"", Raw);

pub static PLAIN: Syntax = syntax(&[]);
pub static HASH: Syntax = syntax(&[POUND]);
pub static INI: Syntax = syntax(&[POUND, (";", "", Line)]);
pub static MARKUP: Syntax = syntax(&[TAG]);
pub static CSS: Syntax = syntax(&[STARS, DOUBLE, SINGLE]);
pub static SQL: Syntax = syntax(&[DASHES, STARS, SINGLE]);
pub static LUA: Syntax = syntax(&[("--[[", "]]", Comment), DASHES, DOUBLE, SINGLE]);
pub static HASKELL: Syntax = syntax(&[DASHES, ("{-#", "", Token), ("{-", "-}", Nesting), DOUBLE]);
pub static C: Syntax = syntax(&[SLASHES, STARS, ("R\"(", ")\"", Raw), DOUBLE, SINGLE]);
pub static GO: Syntax = syntax(&[SLASHES, STARS, DOUBLE, SINGLE, ("`", "`", Raw)]);
pub static JAVA: Syntax = syntax(&[SLASHES, STARS, TRIPLE, DOUBLE, SINGLE]);
pub static C_SHARP: Syntax = syntax(&[SLASHES, STARS, TRIPLE, ("@\"", "\"", Raw), DOUBLE, SINGLE]);
pub static PHP: Syntax = syntax(&[SLASHES, STARS, ("#[", "", Token), POUND, DOUBLE, SINGLE]);
pub static RUBY: Syntax = syntax(&[POUND, ("=begin", "=end", Comment), DOUBLE, SINGLE]);
pub static COMPONENT: Syntax = syntax(&[TAG, SLASHES, STARS, DOUBLE, SINGLE]);
#[rustfmt::skip]
pub static JAVASCRIPT: Syntax = syntax(&[
    SLASHES, STARS, DOUBLE, SINGLE, ("`", "`", Long), ("\\/", "", Token), ("\\`", "", Token),
]);
#[rustfmt::skip]
pub static PYTHON: Syntax = syntax(&[
    POUND, ("\"\"\"", "\"\"\"", Docstring), ("'''", "'''", Docstring), DOUBLE, SINGLE,
]);
#[rustfmt::skip]
pub static RUST: Syntax = syntax(&[
    SLASHES, ("/*", "*/", Nesting), ("'\"'", "", Token), ("'\\\"'", "", Token),
    ("###\"", "\"###", Raw), ("##\"", "\"##", Raw), ("#\"", "\"#", Raw), ("\"", "\"", Long),
]);

pub fn count(text: &str, syntax: &'static Syntax) -> Lines {
    let (mut lines, mut scanner) =
        (Lines::default(), Scanner { syntax, open: None, depth: 0, last: b':' });
    let (text, mut start) = (text.as_bytes(), 0);
    let unended = (!text.is_empty() && !text.ends_with(b"\n")).then_some(text.len());
    for end in memchr::memchr_iter(b'\n', text).chain(unended) {
        match text[start..end].trim_ascii() {
            b"" => lines.blank += 1,
            line if scanner.has_code(line) => lines.code += 1,
            _ => lines.comment += 1,
        }
        start = end + 1;
    }
    lines
}

struct Scanner {
    syntax: &'static Syntax,
    open: Option<Span>,
    depth: usize,
    /// The last byte of code so far.
    last: u8,
}

impl Scanner {
    fn has_code(&mut self, line: &[u8]) -> bool {
        let (mut rest, mut has_code) = (line, false);
        while !rest.is_empty() {
            if let Some(span) = self.open {
                has_code |= matches!(span.2, Short | Long | Raw);
                rest = self.close(span, rest);
                continue;
            }
            let (code, span) = self.next_span(rest);
            let is_first =
                code.len() + line.len() - rest.len() == usize::from(matches!(code, [b'r' | b'u']));
            rest = &rest[code.len() + span.map_or(0, |span| span.0.len())..];
            let continues = b"([{,=+%\\".contains(&self.last);
            let is_doc = is_first && !continues && span.is_some_and(|span| span.2 == Docstring);
            if let (false, Some(last)) = (is_doc, code.trim_ascii_end().last()) {
                (has_code, self.last) = (true, *last);
            }
            self.open = match span {
                None | Some((.., Line)) => break,
                Some((.., Comment | Nesting)) => span,
                Some((.., Docstring)) if is_doc => span,
                Some((open, close, kind)) => {
                    (has_code, self.last) = (true, b'"');
                    match kind {
                        Token => None,
                        Docstring => Some((open, close, Long)),
                        // Rust's `r"…"`. An `r` would slow the search for openers down.
                        Long if open == "\"" && code.ends_with(b"r") => Some((open, close, Raw)),
                        _ => span,
                    }
                }
            };
        }
        self.open = self.open.filter(|span| span.2 != Short);
        has_code
    }

    /// The code up to the next opener, and its span.
    fn next_span<'a>(&self, text: &'a [u8]) -> (&'a [u8], Option<Span>) {
        let Syntax { spans, opens } = self.syntax;
        let mut candidates = (0..text.len()).filter(|&at| opens[usize::from(text[at])]);
        let found = candidates.find_map(|at| {
            spans
                .iter()
                .find(|span| starts(&text[at..], span.0))
                .map(|span| (&text[..at], Some(*span)))
        });
        found.unwrap_or((text, None))
    }

    /// What follows the open span on this line.
    fn close<'a>(&mut self, (open, close, kind): Span, mut rest: &'a [u8]) -> &'a [u8] {
        let other = match kind {
            Short | Long | Docstring => "\\",
            Nesting => open,
            _ => close,
        };
        while let Some(at) = memchr::memchr2(close.as_bytes()[0], other.as_bytes()[0], rest) {
            rest = &rest[at..];
            let step = if starts(rest, close) {
                let Some(depth) = self.depth.checked_sub(1) else {
                    self.open = None;
                    return &rest[close.len()..];
                };
                self.depth = depth;
                close.len()
            } else if starts(rest, other) {
                self.depth += usize::from(kind == Nesting);
                2
            } else {
                1
            };
            rest = rest.get(step..).unwrap_or_default();
        }
        &[]
    }
}

/// For so few bytes, a loop beats a call to `memcmp`.
fn starts(text: &[u8], start: &str) -> bool {
    text.len() >= start.len() && start.bytes().zip(text).all(|(one, other)| one == *other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_code_comment_or_blank() {
        let cases = [
            (&PLAIN, "", [0, 0, 0]),
            (&PLAIN, "a\r\n \t\r\nb", [2, 0, 1]),
            (&C, "/* a\n\n b */ int x; // c\n/* d */ /* e */\n", [1, 2, 1]),
            (&C, "s = \"/*\";\nc = '\"'; /*\n*/\n", [2, 1, 0]),
            (&RUST, "/* a /* b */\nc */\nfn f<'a>() {} // d\n", [1, 2, 0]),
            (&RUST, "let c = '\"';\n// a\nlet s = \"\n// b\n\";\n", [4, 1, 0]),
            (&RUST, "r#\"a \" b\"#;\n// a\nr\"\\\";\n// b\n", [2, 2, 0]),
            (&GO, "s := `\n// a\n\\`\n// b\n", [3, 1, 0]),
            (&JAVASCRIPT, "x = /\\/*'/;\ny = 1;\n// a\n", [2, 1, 0]),
            (&PYTHON, "\"\"\"Doc.\"\"\"\ndef f(): # a\n    r'''b\n    c'''\n    # d\n", [1, 4, 0]),
            (&PYTHON, "x = \"\"\"\n# a\n\"\"\"\nf(\n\"\"\"b\"\"\"\n)\n", [6, 0, 0]),
            (&PHP, "#[Route]\n# a\n", [1, 1, 0]),
            (&RUBY, "=begin\na\n=end\nb\n", [1, 3, 0]),
        ];
        for (syntax, text, [code, comment, blank]) in cases {
            assert_eq!(count(text, syntax), Lines { code, comment, blank }, "{text}");
        }
    }
}
