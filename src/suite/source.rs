//! The text of an input file.

use std::sync::OnceLock;

use crate::problem::{Place, Problem};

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

    /// From the bytes of a file: UTF-8, or UTF-16 with a byte-order mark.
    pub fn decode(name: &str, bytes: &[u8]) -> Result<Self, Problem> {
        let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        let source = Self::new(name, text.into_owned());
        let refuse = |offset, what: &str, hint: &str| {
            Err(Problem::new(what).at(source.place_of(offset)).hint(hint))
        };
        let save_as = "save it as UTF-8, or as UTF-16 with a byte-order mark";
        if let Some(offset) = source.text.find('\0') {
            return refuse(offset, "this file holds a zero byte, so it is not UTF-8 text", save_as);
        }
        if let Some(offset) = is_malformed.then(|| source.text.find('\u{fffd}')).flatten() {
            return refuse(offset, &format!("this line is not valid {}", encoding.name()), save_as);
        }
        if let Some(offset) = source.text.find('\r') {
            let hint = "save it with LF or CRLF line ends; in SQL, write char(13)";
            return refuse(offset, "this line holds a carriage return on its own", hint);
        }
        Ok(source)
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
        Place::new(&self.name, line, &self.text[self.start_of(line)..self.start_of(line + 1)])
    }

    /// The line that holds a byte, pointing at that byte.
    pub fn place_of(&self, offset: usize) -> Place {
        let line = self.line_starts().partition_point(|&start| start <= offset);
        Place { offset: offset - self.line_starts()[line - 1], ..self.place(line as u32) }
    }
}
