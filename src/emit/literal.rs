//! Bytes as C. This is the only place that escapes C.

use std::fmt::Write;

/// The longest string literal that C89 promises to take.
pub const MAX_LITERAL_BYTES: usize = 509;

/// Adds `bytes` as a string literal.
pub fn push_literal(out: &mut Vec<u8>, bytes: &[u8]) {
    // A question mark could start a trigraph.
    let is_special =
        |byte: u8| !(b' '..=b'~').contains(&byte) || matches!(byte, b'"' | b'\\' | b'?');
    out.push(b'"');
    let mut rest = bytes;
    while let Some(at) = rest.iter().position(|&byte| is_special(byte)) {
        out.extend_from_slice(&rest[..at]);
        match rest[at] {
            b'\n' => out.extend_from_slice(b"\\n"),
            byte @ (b'"' | b'\\' | b'?') => out.extend_from_slice(&[b'\\', byte]),
            // Always three digits, so that a digit which follows is not taken in.
            byte => out.extend_from_slice(&[
                b'\\',
                b'0' + (byte >> 6),
                b'0' + (byte >> 3 & 7),
                b'0' + (byte & 7),
            ]),
        }
        rest = &rest[at + 1..];
    }
    out.extend_from_slice(rest);
    out.push(b'"');
}

pub fn literal(text: &str) -> String {
    let mut out = Vec::new();
    push_literal(&mut out, text.as_bytes());
    String::from_utf8(out).expect("a literal is ASCII")
}

/// A line that makes compiler messages point into `file`.
pub fn line_marker(file: &str, line: u32) -> String {
    // C89 allows no higher number.
    format!("#line {} {}\n", line.min(32767), literal(file))
}

/// Turns text of any length into C expressions. What is too long for a literal becomes an array.
pub struct Strings {
    prefix: &'static str,
    count: usize,
    /// Must come before the expressions.
    pub definitions: String,
}

impl Strings {
    pub fn new(prefix: &'static str) -> Self {
        Self { prefix, count: 0, definitions: String::new() }
    }

    pub fn add(&mut self, text: &str) -> String {
        if text.len() <= MAX_LITERAL_BYTES {
            return literal(text);
        }
        self.count += 1;
        let name = format!("{}{}", self.prefix, self.count);
        let _ = write!(self.definitions, "static const char {name}[] = {{");
        for (index, byte) in text.bytes().enumerate() {
            let _ = write!(
                self.definitions,
                "{}'\\{byte:o}',",
                if index % 12 == 0 { "\n  " } else { "" }
            );
        }
        self.definitions.push_str("0};\n");
        name
    }

    /// A null pointer for `None`.
    pub fn add_optional(&mut self, text: Option<&str>) -> String {
        text.map_or_else(|| "0".to_owned(), |text| self.add(text))
    }
}
