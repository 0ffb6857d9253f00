//! A script as a sequence of commands, preprocessor lines, image lines and runs of text.

use std::collections::VecDeque;

use super::{Rule, tokens};

/// The grammar sees this much at a time, so that its tokens never outweigh a long script.
const WINDOW_BYTES: usize = 16 << 10;

#[derive(Debug, Clone, Copy)]
pub struct Position {
    pub offset: usize,
    pub line: u32,
}

pub struct Piece<'a> {
    pub rule: Rule,
    /// With its final newline.
    pub text: &'a str,
    pub line: u32,
}

pub struct Lines<'a> {
    text: &'a str,
    at: Position,
    /// The kind and end of the pieces ahead.
    ahead: VecDeque<(Rule, usize)>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str, at: Position) -> Self {
        Self { text, at, ahead: VecDeque::new() }
    }

    fn advance_to(&mut self, end: usize) -> &'a str {
        let passed = &self.text[self.at.offset..end];
        self.at.offset = end;
        self.at.line += memchr::memchr_iter(b'\n', passed.as_bytes()).count() as u32;
        passed
    }

    fn end_of_line(&self, offset: usize) -> usize {
        let rest = self.text.as_bytes().get(offset..).unwrap_or_default();
        memchr::memchr(b'\n', rest).map_or(self.text.len(), |newline| offset + newline + 1)
    }

    /// The lines up to `--end`, which are only data. Without one, nothing is left to read.
    pub fn block(&mut self) -> Option<&'a str> {
        let mut start = self.at.offset;
        while start < self.text.len() {
            let end = self.end_of_line(start);
            if self.text[start..end].trim_end() == "--end" {
                let block = self.advance_to(start);
                self.advance_to(end);
                return Some(block);
            }
            start = end;
        }
        self.advance_to(start);
        None
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = Piece<'a>;

    fn next(&mut self) -> Option<Piece<'a>> {
        let start = self.at.offset;
        while self.ahead.front().is_some_and(|(_, end)| *end <= start) {
            self.ahead.pop_front();
        }
        if self.ahead.is_empty() && start < self.text.len() {
            let window = &self.text[start..self.end_of_line(start + WINDOW_BYTES)];
            let pieces = tokens(Rule::script, window).expect("every line fits some rule");
            let pieces = pieces.filter(|piece| piece.as_rule() != Rule::EOI);
            self.ahead.extend(pieces.map(|piece| (piece.as_rule(), start + piece.as_span().end())));
        }
        let (rule, mut end) = self.ahead.pop_front()?;
        while rule == Rule::directive && self.text[..end].ends_with("\\\n") && end < self.text.len()
        {
            end = self.end_of_line(end);
        }
        let line = self.at.line;
        Some(Piece { rule, text: self.advance_to(end), line })
    }
}
