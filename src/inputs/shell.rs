//! Text with shell quoting, as words.

use super::Location;
use crate::problem::{Place, Problem};
use crate::suite::Source;

pub struct Word {
    pub text: String,
    pub place: Option<Place>,
}

pub fn unclosed_quote(place: Place) -> Problem {
    Problem::new("a quote is never closed").hint("close it, or put \\ before it").at(place)
}

/// A command as its words. A program named by a path is relative to `folder`.
pub fn command(text: &str, folder: &Location) -> Result<Vec<String>, Problem> {
    let mut words = shlex::split(text).filter(|words| !words.is_empty()).ok_or_else(|| {
        Problem::new(format!("`{text}` is not a command"))
            .hint("name a program, and close each quote")
    })?;
    if folder.join(text).is_file() && text.contains('/') {
        words = vec![text.to_owned()];
    }
    if words[0].contains('/') {
        words[0] = folder.join(&words[0]).to_string();
    }
    Ok(words)
}

/// The words of an `.rc` file. Spaces at the end of a line do not count, even after a backslash.
pub fn words(source: &Source) -> Result<Vec<Word>, Problem> {
    // The lexer passes the character that ends a word. With a space there, it is still on its line.
    let lines = source.text.lines().map(str::trim_ascii_end);
    let text = String::from_iter(
        lines.flat_map(|line| [line, if line.ends_with('\\') { "\n" } else { " \n" }]),
    );
    let mut lexer = shlex::Shlex::new(&text);
    let (mut words, mut line) = (Vec::new(), 1);
    while let Some(text) = lexer.next() {
        line = lexer.line_no as u32;
        if !text.is_empty() {
            words.push(Word { text, place: Some(source.place(line)) });
        }
    }
    if lexer.had_error {
        let has_quote = |line: &u32| source.place(*line).text.contains(['\'', '"']);
        let line = (line..=lexer.line_no as u32).find(has_quote).unwrap_or(line);
        return Err(unclosed_quote(source.place(line)));
    }
    Ok(words)
}
