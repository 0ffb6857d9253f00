//! The text of an input file.

use std::sync::OnceLock;

use crate::problem::Place;

/// A file's text as UTF-8, with every line ended by LF.
#[derive(Debug)]
pub struct Source {
    /// The path as the user gave it.
    pub name: String,
    pub text: String,
    /// Built at the first mistake, so that many mistakes do not each rescan the file.
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(name: impl Into<String>, mut text: String) -> Self {
        if text.contains("\r\n") {
            text = text.replace("\r\n", "\n");
        }
        if !text.is_empty() && !text.ends_with('\n') {
            text.reserve_exact(1);
            text.push('\n');
        }
        Self { name: name.into(), text, line_starts: OnceLock::new() }
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let after_newlines = memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|i| i + 1);
            std::iter::once(0).chain(after_newlines).collect()
        })
    }

    /// Where `part`, which must be a slice of the text, starts.
    pub fn offset_of(&self, part: &str) -> usize {
        part.as_ptr().addr() - self.text.as_ptr().addr()
    }

    /// The offset of a line, counted from 1.
    pub fn start_of(&self, line: u32) -> usize {
        *self.line_starts().get(line.saturating_sub(1) as usize).unwrap_or(&self.text.len())
    }

    /// A line, counted from 1.
    pub fn place(&self, line: u32) -> Place {
        let rest = &self.text[self.start_of(line)..];
        Place::new(&self.name, line, rest.lines().next().unwrap_or(""))
    }

    /// The line that holds a byte, pointing at that byte.
    pub fn place_of(&self, offset: usize) -> Place {
        let line = self.line_starts().partition_point(|&start| start <= offset);
        Place { offset: offset - self.line_starts()[line - 1], ..self.place(line as u32) }
    }
}
