//! Mistakes in the user's input: where they are, what is wrong, and what to do about it.

use std::collections::HashSet;
use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// Longer lines are cut when shown.
const SHOWN_CHARACTERS: usize = 300;

/// What word processors, web pages and joined files leave in text, and the eye passes over.
const DECEIVERS: [(&str, &str); 4] = [
    ("\u{a0}\u{2007}\u{2009}\u{202f}\u{3000}", "is not a plain space"),
    ("\u{1a}\u{ad}\u{200b}\u{200e}\u{2060}\u{feff}", "is invisible"),
    ("‘’‚“”„", "is not a plain quote"),
    ("‐‑–—−", "is not a plain dash"),
];

/// A line of a file.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub text: String,
    /// Bytes from the start of the line to the mistake.
    pub offset: usize,
}

impl Place {
    pub fn new(file: &str, line: u32, text: &str) -> Self {
        let text: String = text.trim_ascii_end().chars().take(SHOWN_CHARACTERS).collect();
        let offset = text.len() - text.trim_start().len();
        Self { file: file.to_owned(), line, text, offset }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Problem {
    pub message: String,
    pub place: Option<Box<Place>>,
    pub hint: Option<String>,
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), place: None, hint: None }
    }

    /// Points at `place`, unless the problem already has one.
    pub fn at(mut self, place: impl Into<Option<Place>>) -> Self {
        self.place = self.place.or(place.into().map(Box::new));
        self
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Suggests the candidate nearest to a misspelt `word`, or else lists them all.
    pub fn suggest(self, word: &str, known: &[&str]) -> Self {
        self.hint(format!("use one of: {}", known.join(", "))).or_nearest(word, known)
    }

    /// Replaces the hint if a misspelt `word` is most likely a slip for one of the candidates.
    pub fn or_nearest<S: AsRef<str>>(self, word: &str, known: impl IntoIterator<Item = S>) -> Self {
        let known = Vec::from_iter(known);
        match nearest(word, &Vec::from_iter(known.iter().map(AsRef::as_ref))) {
            Some(name) => self.hint(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    /// The problem as a compiler would show it, in colour that the output stream may strip.
    pub fn render(&self, renderer: &Renderer) -> String {
        let mut group = Group::with_title(Level::ERROR.primary_title(&self.message));
        if let Some(place) = &self.place {
            let start = place.text.floor_char_boundary(place.offset);
            group = group.element(
                Snippet::source(&place.text)
                    .path(&place.file)
                    .line_start(place.line as usize)
                    .annotation(AnnotationKind::Primary.span(start..place.text.len())),
            );
        }
        let text = self.place.as_ref().map_or(&self.message, |place| &place.text);
        if let Some(note) = text.chars().filter(|c| !c.is_ascii_graphic()).find_map(deceit) {
            group = group.element(Level::NOTE.message(note));
        }
        if let Some(hint) = &self.hint {
            group = group.element(Level::HELP.message(hint));
        }
        renderer.render(&[group])
    }
}

fn deceit(c: char) -> Option<String> {
    let (_, what) = DECEIVERS.iter().find(|(characters, _)| characters.contains(c))?;
    Some(format!("this holds the character U+{:04X}, which {what}", u32::from(c)))
}

/// The candidate that `word` is most likely a slip for.
pub fn nearest<'a>(word: &str, known: &[&'a str]) -> Option<&'a str> {
    let word: String = word.to_lowercase().chars().take(SHOWN_CHARACTERS).collect();
    known
        .iter()
        .map(|name| (strsim::osa_distance(&word, &name.to_lowercase()), *name))
        .filter(|(distance, name)| *distance <= name.len().div_ceil(3))
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}

/// Every mistake found in one run.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Problems(pub Vec<Problem>);

impl Problems {
    pub fn push(&mut self, problem: Problem) {
        self.0.push(problem);
    }

    /// The value of a step that succeeded. A failure is kept, so that the work can go on.
    pub fn keep<T>(&mut self, outcome: Result<T, impl Into<Problems>>) -> Option<T> {
        outcome.map_err(|problems| self.0.extend(problems.into().0)).ok()
    }

    /// Adds each of `found` once. A file that several others include repeats its problems.
    pub fn add_distinct(&mut self, found: impl IntoIterator<Item = Problem>) {
        let mut seen = HashSet::new();
        self.0.extend(found.into_iter().filter(|problem| seen.insert(problem.clone())));
    }

    /// `value` if there are no problems.
    pub fn or<T>(self, value: T) -> Result<T, Self> {
        if self.0.is_empty() { Ok(value) } else { Err(self) }
    }

    pub fn render(&self, renderer: &Renderer) -> String {
        let shown: Vec<String> = self.0.iter().map(|problem| problem.render(renderer)).collect();
        shown.join("\n\n")
    }
}

impl From<Problem> for Problems {
    fn from(problem: Problem) -> Self {
        Self(vec![problem])
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(&Renderer::plain()))
    }
}

impl std::error::Error for Problems {}
