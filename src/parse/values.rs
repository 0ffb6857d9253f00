//! Small values that several kinds of file share.

use crate::problem::Problem;
use crate::suite::{Version, is_id_character};

pub fn case_name(name: &str) -> Result<(), Problem> {
    if name.is_empty() || !name.chars().all(is_id_character) {
        return Err(Problem::new(format!("`{name}` cannot be a case name")).hint(
            "give it a name without spaces or any of @ * ? [ ] #, as it becomes part of a test id",
        ));
    }
    Ok(())
}

pub fn identifier(name: &str) -> Result<&str, Problem> {
    let is_part = |c: char| c.is_ascii_alphanumeric() || c == '_';
    if name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(is_part) {
        return Ok(name);
    }
    Err(Problem::new(format!("`{name}` cannot be the name of a C function"))
        .hint("use ASCII letters, digits and _, and do not start with a digit"))
}

/// Bytes, such as `4096`, `64K` or `2 MiB`.
pub fn size(text: &str) -> Result<u64, Problem> {
    let (digits, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let shift = match unit.trim().to_ascii_lowercase().as_str() {
        "" | "b" => Some(0),
        "k" | "kb" | "kib" => Some(10),
        "m" | "mb" | "mib" => Some(20),
        "g" | "gb" | "gib" => Some(30),
        _ => None,
    };
    let bytes = shift.and_then(|shift| digits.parse::<i64>().ok()?.checked_mul(1 << shift));
    bytes.map(i64::unsigned_abs).ok_or_else(|| {
        Problem::new(format!("`{text}` is not a size"))
            .hint("write whole bytes, or as in 64K or 2M")
    })
}

pub fn version(text: &str) -> Result<Version, Problem> {
    let part = |part: &str| part.parse::<u32>().ok().filter(|number| *number < 1000);
    match text.split('.').map(part).collect::<Option<Vec<u32>>>().as_deref() {
        Some(&[major, minor]) => Ok(Version(major * 1_000_000 + minor * 1000)),
        Some(&[major, minor, patch]) => Ok(Version(major * 1_000_000 + minor * 1000 + patch)),
        _ => Err(Problem::new(format!("`{text}` is not an SQLite release"))
            .hint("write it as in 3.39.0")),
    }
}

/// A property's name in upper case, as the runtime knows it.
pub fn property(word: &str) -> Result<String, Problem> {
    let (name, value) = word.split_at(word.find('=').unwrap_or(word.len()));
    let is_part = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    if name.is_empty() || !name.chars().all(is_part) {
        return Err(Problem::new(format!("`{word}` cannot be a property"))
            .hint("write names such as WAL or FTS5, with spaces between them"));
    }
    Ok(name.to_ascii_uppercase() + value)
}

pub fn properties(text: &str) -> Result<Vec<String>, Problem> {
    text.split([' ', '\t', ',']).filter(|word| !word.is_empty()).map(property).collect()
}

/// The words of an `--if`, each in the form that the runtime reads.
pub fn condition(text: &str) -> Result<Vec<String>, Problem> {
    let mut tight = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for (loose, joined) in [(" >=", ">="), (">= ", ">="), ("! ", "!")] {
        tight = tight.replace(loose, joined);
    }
    let hint = "write PROPERTY, !PROPERTY or VERSION>=3.39.0; several must all hold";
    let term = |word: &str| {
        let (not, name) = word.strip_prefix('!').map_or(("", word), |name| ("!", name));
        match name.to_ascii_uppercase().strip_prefix("VERSION>=") {
            Some(release) => Ok(format!("{not}VERSION>={}", version(release)?)),
            None if name.to_ascii_uppercase().starts_with("VERSION=") || name.is_empty() => {
                Err(Problem::new(format!("`{word}` is not a condition")).hint(hint))
            }
            None => Ok(format!("{not}{}", property(name).map_err(|problem| problem.hint(hint))?)),
        }
    };
    tight.split(' ').map(term).collect()
}

/// The members of each `[...]` of a glob, as `runtime/glob.c` reads them. Refuses a glob that could
/// never match, as its negation could never fail.
pub fn glob(pattern: &str) -> Result<Vec<&str>, Problem> {
    if pattern.is_empty() {
        let hint = "write a pattern; to expect nothing, use --result with no text";
        return Err(Problem::new("the pattern is missing").hint(hint));
    }
    let (mut sets, mut rest) = (Vec::new(), pattern);
    while let Some((_, set)) = rest.split_once('[') {
        let set = set.strip_prefix('^').unwrap_or(set);
        let (end, _) = set.char_indices().skip(1).find(|(_, c)| *c == ']').ok_or_else(|| {
            Problem::new("a `[` in this pattern is never closed")
                .hint("write [[] to match a bracket")
        })?;
        sets.push(&set[..end]);
        rest = &set[end + 1..];
    }
    Ok(sets)
}
