//! What one line of the program's log says.

use std::sync::LazyLock;

use regex::Regex;

use crate::results::Failure;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is ours")
}

static HEADER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"With SQLite ([0-9][0-9.]*) ([0-9]{4}-[0-9-]+ [0-9:]+ [0-9a-z]+)$"));
const SUMMARY_FORM: &str = concat!(
    r"th3: ([0-9]+) errors out of ([0-9]+) tests in ([0-9]+)\.([0-9]{3}) seconds\. ",
    r"([0-9]+)-bit ((?:little|big)-endian)$"
);
static SUMMARY: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^{SUMMARY_FORM}")));
/// Lines that no noise resembles, whatever stands before them.
static LANDMARK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(r"-DSQLITE_\S+$|Config-begin \S+\.$|Config-end \S+\. TH3 |{SUMMARY_FORM}"))
});
/// An error that names one of our kinds of file, wherever in a line it stands.
static BURIED_ERROR: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)[!-~]*\.(?:test|slt|cfg)(?::[0-9]+)?: [!-~]+: "));

#[derive(Debug, PartialEq, Eq)]
pub struct Summary<'a> {
    pub errors: u64,
    pub tests: u64,
    pub milliseconds: u64,
    pub pointer_bits: u32,
    pub byte_order: &'a str,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Line<'a> {
    ConfigBegin(&'a str),
    ConfigEnd(&'a str),
    /// These have a configuration and a module.
    Begin(&'a str, &'a str),
    End(&'a str, &'a str),
    Case(&'a str),
    /// An id and a reason.
    Skip(&'a str, &'a str),
    Failure(Failure),
    /// It starts with a space and is not the first line of an error: a detail, damage or noise.
    Indented(&'a str),
    /// What a test printed.
    Printed(&'a str),
    Count(&'a str, u64),
    Summary(Summary<'a>),
    Other,
}

/// If the program's first line ends `text`: what stands before it, the version and the source id.
pub fn header(text: &str) -> Option<(&str, &str, &str)> {
    let found = text.contains("With SQLite ").then(|| HEADER.captures(text))??;
    let (_, [version, source_id]) = found.extract();
    Some((&text[..found.get(0)?.start()], version, source_id))
}

/// What stands before a line that is surely the program's.
pub fn before_landmark(text: &str) -> Option<&str> {
    LANDMARK.find(text).map(|found| &text[..found.start()])
}

/// Reads `FILE:LINE: ID: MESSAGE`, `FILE: ID: MESSAGE` or `th3: MESSAGE`.
fn failure(text: &str) -> Option<Failure> {
    let (place, rest) = text.split_once(": ")?;
    if place == "th3" {
        return Some(Failure::of_run(rest.into()));
    }
    let numbered = place.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)));
    let (file, line) = numbered.unwrap_or((place, 0));
    let (_, extension) = file.rsplit_once('.')?;
    let (id, message) = rest.split_once(": ")?;
    let is_error = extension.chars().all(char::is_alphabetic) && !id.contains(' ');
    is_error.then(|| Failure {
        id: id.into(),
        file: file.into(),
        line,
        message: message.into(),
        ..Failure::default()
    })
}

/// An error whose leading space, stamp or line start has been lost.
pub fn buried_failure(text: &str) -> Option<Failure> {
    failure(&text[BURIED_ERROR.find(text)?.start()..])
}

fn summary(text: &str) -> Option<Summary<'_>> {
    let (_, [errors, tests, seconds, fraction, bits, byte_order]) =
        SUMMARY.captures(text)?.extract();
    Some(Summary {
        errors: errors.parse().ok()?,
        tests: tests.parse().ok()?,
        milliseconds: format!("{seconds}{fraction}").parse().ok()?,
        pointer_bits: bits.parse().ok()?,
        byte_order,
    })
}

/// A line that starts with a word of the program's.
fn keyword_line(text: &str) -> Option<Line<'_>> {
    let (keyword, rest) = text.split_once(' ')?;
    let name = Some(rest).filter(|rest| !rest.contains(' '));
    Some(match keyword {
        "Begin" => name?.split_once('.').map(|(config, module)| Line::Begin(config, module))?,
        "End" => name?.split_once('.').map(|(config, module)| Line::End(config, module))?,
        "Case" => Line::Case(name?),
        "Config-begin" => Line::ConfigBegin(name?.strip_suffix('.')?),
        "Config-end" => Line::ConfigEnd(rest.split_once(". TH3 memory used: ")?.0),
        "Skip" => rest.split_once(": ").map(|(id, reason)| Line::Skip(id, reason))?,
        "Known" => {
            Line::Failure(Failure { is_known: true, ..failure(rest.strip_prefix("failure: ")?)? })
        }
        "th3:" => Line::Summary(summary(text)?),
        _ => return None,
    })
}

impl<'a> Line<'a> {
    /// `text` has no stamp.
    pub fn read(text: &'a str) -> Self {
        if let Some(printed) = text.strip_prefix('\t') {
            return Self::Printed(printed);
        }
        if let Some(line) = keyword_line(text) {
            return line;
        }
        let indented = text.strip_prefix(' ').filter(|rest| !rest.starts_with(' '));
        let is_detail = |rest: &str| rest.split_once(": ").is_some_and(|(l, _)| is_label(l));
        let found = match indented {
            Some(rest) if is_detail(rest) => None,
            Some(rest) => failure(rest).or_else(|| buried_failure(rest)),
            None => buried_failure(text),
        };
        let count = || {
            let (label, value) = text.split_once(": ")?;
            let is_ours = label.starts_with(|c: char| c.is_ascii_uppercase());
            Some(Self::Count(is_ours.then_some(label)?, value.parse().ok()?))
        };
        match (found, indented) {
            (Some(failure), _) => Self::Failure(failure),
            (None, Some(rest)) => Self::Indented(rest),
            // A terminal may have made spaces of the tab.
            (None, None) if text.starts_with(' ') => Self::Printed(text.trim_ascii_start()),
            (None, None) => count().unwrap_or(Self::Other),
        }
    }
}

/// Such as `expected` or `got`.
fn is_label(text: &str) -> bool {
    text.bytes().all(|c| c.is_ascii_lowercase() || c == b' ')
}
