//! What a terminal puts before each line, such as `[12:00:01.250] ` or `12:00:01.250 -> `.
//!
//! Whether a line is an error hangs on one space, so the form is not guessed: it is learnt from a
//! line of the program whose start is beyond doubt.

use regex::Regex;

/// Anything longer is noise.
const MAX_BYTES: usize = 200;

#[derive(Default)]
pub struct Stamp(Option<Regex>);

impl Stamp {
    /// Takes the form of `example`: its words and numbers may change, and so may their padding, but
    /// the white space at its end is exact.
    pub fn learn(&mut self, example: &str) {
        if example.is_empty() || example.len() > MAX_BYTES {
            self.0 = None;
            return;
        }
        if self.0.is_some() && self.strip(example).is_empty() {
            return;
        }
        let (stamp, separator) = example.split_at(example.trim_ascii_end().len());
        // With nothing between, a last number must not take in the word that follows it.
        let (stamp, separator) = match stamp.trim_end_matches(|c: char| c.is_ascii_digit()) {
            rest if separator.is_empty() && rest != stamp => (rest, " *[0-9]+"),
            _ => (stamp, separator),
        };
        let mut pattern = String::from("^");
        let mut is_in_word = false;
        for c in stamp.chars() {
            match c {
                _ if c.is_alphanumeric() && is_in_word => {}
                _ if c.is_alphanumeric() => pattern += r" *[\pL\pN]+",
                ' ' => pattern += " *",
                _ => pattern += &regex::escape(c.encode_utf8(&mut [0; 4])),
            }
            is_in_word = c.is_alphanumeric();
        }
        self.0 = Regex::new(&(pattern + separator)).ok();
    }

    /// `line` without its stamp, or whole if it has none.
    pub fn strip<'a>(&self, line: &'a str) -> &'a str {
        let stamp = self.0.as_ref().and_then(|form| form.find(line));
        &line[stamp.map_or(0, |stamp| stamp.end())..]
    }
}
