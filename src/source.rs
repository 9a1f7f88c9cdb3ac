//! From spans back to lines: of a program's text, or of the Rust code that built it.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use once_cell::race::OnceBox;
use veclift_ir::{Diagnostic, Span};

use crate::{Error, ErrorKind};

/// Hex strings longer than this are not kept, so that a model's weights are in memory only once.
const MAX_KEPT_STRING: usize = 4096;

/// The bytes of a line that are shown on either side of a location.
const EXCERPT_REACH: usize = 200;

/// A place in a program's text, or in the Rust code that built it. Displays as `FILE:LINE:COLUMN`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    file: Arc<str>,
    line: usize,
    column: usize,
    /// The part of the line to show, and the bytes in it to underline.
    excerpt: String,
    marked: (usize, usize),
}

impl Location {
    /// The name that the text was compiled under, or the path of a Rust file.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column, in characters from 1.
    pub fn column(&self) -> usize {
        self.column
    }

    /// The text of the line, or of the nearby part of a long one. Empty for Rust code.
    pub fn excerpt(&self) -> &str {
        &self.excerpt
    }

    /// Writes the location and the message, and under them the line.
    pub(crate) fn show(&self, message: &str, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{self}: {message}")?;
        if self.excerpt.trim().is_empty() {
            return Ok(());
        }
        let mark = AnnotationKind::Primary.span(self.marked.0..self.marked.1);
        let snippet = Snippet::source(&self.excerpt).line_start(self.line).annotation(mark);
        let group = Group::with_level(Level::ERROR).element(snippet);
        write!(f, "\n{}", Renderer::plain().render(&[group]))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl From<&std::panic::Location<'_>> for Location {
    fn from(caller: &std::panic::Location) -> Location {
        let (line, column) = (caller.line() as usize, caller.column() as usize);
        Location {
            file: caller.file().into(),
            line,
            column,
            excerpt: String::new(),
            marked: (0, 0),
        }
    }
}

/// Everything that a program's spans refer to. The parts take up consecutive offsets.
#[derive(Clone, Default)]
pub(crate) struct Source {
    /// Offset `n + 1` stands for the Rust line `callers[n]`.
    callers: Vec<&'static std::panic::Location<'static>>,
    texts: Vec<Arc<Text>>,
}

impl Source {
    /// The offset at which the next text begins.
    pub fn end(&self) -> usize {
        match (self.texts.last(), self.callers.len()) {
            (Some(text), _) => text.offsets.end + 1,
            (None, 0) => 0,
            (None, callers) => callers + 2,
        }
    }

    pub fn add_text(&mut self, name: &str, text: &str) {
        self.texts.push(Arc::new(Text::new(name, text, self.end())));
    }

    pub fn add_caller(&mut self, caller: &'static std::panic::Location<'static>) -> Span {
        self.callers.push(caller);
        let start = self.callers.len() as u32;
        Span { start, end: start + 1 }
    }

    pub fn locate(&self, span: Span) -> Option<Location> {
        let (start, end) = (span.start as usize, span.end as usize);
        match self.texts.iter().rfind(|text| text.offsets.start <= start) {
            Some(text) => Some(text.locate(start..end.max(start))),
            None => self.callers.get(start.checked_sub(1)?).map(|&caller| caller.into()),
        }
    }

    pub fn locate_notes(&self, notes: Vec<(Span, String)>) -> Vec<(Location, String)> {
        notes.into_iter().filter_map(|(span, note)| Some((self.locate(span)?, note))).collect()
    }

    pub fn error(&self, kind: ErrorKind, diagnostic: Diagnostic) -> Error {
        let Diagnostic { span, message, notes } = diagnostic;
        Error::new(kind, message).at(self.locate(span)).with_notes(self.locate_notes(notes))
    }
}

struct Text {
    name: Arc<str>,
    offsets: Range<usize>,
    kept: String,
    /// The bytes that were left out: where in the whole text, and where that is in `kept`.
    cuts: Vec<(Range<usize>, usize)>,
    /// Where each line begins in `kept`.
    lines: OnceBox<Vec<usize>>,
}

impl Text {
    fn new(name: &str, whole: &str, start: usize) -> Text {
        let (mut kept, mut cuts, mut done) = (String::new(), Vec::new(), 0);
        let mut previous = 0;
        for end in memchr::memchr2_iter(b'"', b'\n', whole.as_bytes()) {
            if end - previous > MAX_KEPT_STRING && whole[previous..].starts_with("\"0x") {
                let cut = whole.floor_char_boundary(previous + 2 * EXCERPT_REACH)..end;
                kept.push_str(&whole[done..cut.start]);
                cuts.push((cut, kept.len()));
                done = end;
            }
            previous = end;
        }
        kept.push_str(&whole[done..]);
        let offsets = start..start + whole.len();
        Text { name: name.into(), offsets, kept, cuts, lines: OnceBox::new() }
    }

    fn position_in_kept(&self, offset: usize) -> usize {
        let offset = offset - self.offsets.start;
        let passed = self.cuts.partition_point(|(cut, _)| cut.start < offset);
        let position = match self.cuts[..passed].last() {
            Some((cut, position)) => position + offset.saturating_sub(cut.end),
            None => offset,
        };
        self.kept.floor_char_boundary(position)
    }

    fn locate(&self, span: Range<usize>) -> Location {
        let text = &self.kept;
        let lines = self.lines.get_or_init(|| {
            let first = text.len() - text.trim_start_matches('\u{feff}').len();
            let later = memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1);
            Box::new(std::iter::once(first).chain(later).collect())
        });
        let start = self.position_in_kept(span.start).max(lines[0]);
        let line = lines.partition_point(|&begin| begin <= start);
        let (begin, next) = (lines[line - 1], lines.get(line).copied().unwrap_or(text.len()));
        let end = begin + text[begin..next].trim_end_matches(['\r', '\n']).len();
        let start = start.min(end);

        let cuts = self.cuts.iter().filter(|(_, position)| (begin..=start).contains(position));
        let column =
            1 + text[begin..start].chars().count() + cuts.map(|(cut, _)| cut.len()).sum::<usize>();
        let first = text.floor_char_boundary(start.saturating_sub(EXCERPT_REACH)).max(begin);
        let last = text.floor_char_boundary(start + EXCERPT_REACH).min(end);
        let marked = (start - first, self.position_in_kept(span.end).clamp(start, last) - first);
        Location {
            file: self.name.clone(),
            line,
            column,
            excerpt: text[first..last].into(),
            marked,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn locate(text: &str, needle: &str) -> Location {
        let mut source = Source::default();
        source.add_text("first", "another text");
        let start = (source.end() + text.find(needle).unwrap()) as u32;
        source.add_text("f.mlir", text);
        source.locate(Span { start, end: start + needle.len() as u32 }).unwrap()
    }

    #[test]
    fn columns_count_characters_on_lines_with_any_ending() {
        assert_eq!(locate("\u{feff}ab x", "x").to_string(), "f.mlir:1:4");
        let location = locate("a\r\n\té x y\r\nz", "x y\r\nz");
        assert_eq!((location.line, location.column, location.excerpt()), (2, 4, "\té x y"));
    }

    #[test]
    fn weights_are_dropped_and_later_places_stay_right() {
        let text = format!("a \"0x{}\" here\nthere", "AB".repeat(50_000));
        assert!(Text::new("", &text, 0).kept.len() < 1000);
        assert_eq!(locate(&text, "here").to_string(), "f.mlir:1:100008");
        assert_eq!(locate(&text, "there").to_string(), "f.mlir:2:1");
    }

    #[test]
    fn every_span_of_an_odd_text_can_be_shown() {
        let text = "é\r\n\n\t\u{1b}漢 x\r";
        let mut source = Source::default();
        source.add_text("f", text);
        for (start, end) in (0..20).flat_map(|start| (0..20).map(move |end| (start, end))) {
            let error =
                source.error(ErrorKind::Program, Diagnostic::new(Span { start, end }, "bad"));
            assert!(error.to_string().starts_with("f:"));
        }
    }
}
