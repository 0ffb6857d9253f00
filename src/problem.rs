//! Mistakes in the user's input: where they are, what is wrong, and what to do about it.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// Longer lines are cut when shown.
const SHOWN_CHARACTERS: usize = 300;

/// A line of a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub text: String,
    /// Bytes from the start of the line to the mistake.
    pub offset: usize,
}

impl Place {
    pub fn new(file: &str, line: u32, text: &str) -> Self {
        let text: String = text.trim_end().chars().take(SHOWN_CHARACTERS).collect();
        let offset = text.len() - text.trim_start().len();
        Self { file: file.to_owned(), line, text, offset }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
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
    pub fn suggest<S: AsRef<str>>(self, word: &str, known: impl IntoIterator<Item = S>) -> Self {
        let known: Vec<S> = known.into_iter().collect();
        let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
        match nearest(word, &known) {
            Some(name) => self.hint(format!("did you mean `{name}`?")),
            None => self.hint(format!("use one of: {}", known.join(", "))),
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
        if let Some(hint) = &self.hint {
            group = group.element(Level::HELP.message(hint));
        }
        renderer.render(&[group])
    }
}

/// The candidate that `word` is most likely a slip for.
pub fn nearest<'a>(word: &str, known: &[&'a str]) -> Option<&'a str> {
    let word: String = word.to_lowercase().chars().take(SHOWN_CHARACTERS).collect();
    known
        .iter()
        .map(|name| (strsim::damerau_levenshtein(&word, &name.to_lowercase()), *name))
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
