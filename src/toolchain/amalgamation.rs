//! An amalgamation's text, and the original file and line that each of its lines came from.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use regex::Regex;

const MARKER: &str = "/************** ";

/// A line of one of the files that the amalgamation was made from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Origin<'a> {
    pub file: &'a str,
    pub line: u32,
}

impl fmt::Display for Origin<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

#[derive(Debug)]
pub struct Amalgamation {
    pub path: Utf8PathBuf,
    lines: Vec<String>,
    /// The first is the amalgamation itself, which keeps what lies outside all others.
    files: Vec<String>,
    /// For each line, an index into `files` and the line there.
    origins: Vec<(usize, u32)>,
}

impl Amalgamation {
    pub fn read(path: &Utf8Path) -> Result<Self> {
        let bytes = std::fs::read(path).with_context(|| format!("cannot read {path}"))?;
        Ok(Self::new(path, &String::from_utf8_lossy(&bytes)))
    }

    pub fn new(path: &Utf8Path, text: &str) -> Self {
        let lines: Vec<String> = text.lines().map(str::to_owned).collect();
        let mut files = vec![path.file_name().unwrap_or_default().to_owned()];
        let mut open: Vec<(usize, u32)> = Vec::new();
        let mut origins = Vec::with_capacity(lines.len());
        for (line, number) in lines.iter().zip(1..) {
            let marker = line.strip_prefix(MARKER).unwrap_or_default();
            let mut origin = (0, number);
            // With no folder, as the name becomes that of a file in reports.
            let name_after =
                |words| Utf8Path::new(marker.strip_prefix(words)?.split(' ').next()?).file_name();
            if let Some(name) = name_after("Begin file ") {
                open.push((files.iter().position(|file| file == name).unwrap_or(files.len()), 0));
                files.extend((!files.iter().any(|file| file == name)).then(|| name.to_owned()));
            } else if let (Some(ended), Some((file, _))) = (name_after("End of "), open.last())
                && ended == files[*file]
            {
                open.pop();
            } else if let Some(innermost) = open.last_mut()
                && !marker.starts_with("Continuing where ")
            {
                // An "Include" marker stands for the `#include` line.
                innermost.1 += 1;
                origin = *innermost;
            }
            origins.push(origin);
        }
        Self { path: path.to_owned(), lines, files, origins }
    }

    /// Such as `sqlite3.c`.
    pub fn name(&self) -> &str {
        &self.files[0]
    }

    /// The names of the original files.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(String::as_str)
    }

    pub fn lines(&self) -> &[String] {
        &self.lines
    }

    /// A line, counted from 1; empty if there is none.
    pub fn text(&self, line: u32) -> &str {
        self.lines.get((line as usize).wrapping_sub(1)).map_or("", String::as_str)
    }

    pub fn origin(&self, line: u32) -> Origin<'_> {
        let (file, line) = *self.origins.get((line as usize).wrapping_sub(1)).unwrap_or(&(0, line));
        Origin { file: &self.files[file], line }
    }

    /// The amalgamation's line for `FILE:LINE`, or for a bare line of its own.
    pub fn line_named(&self, text: &str) -> Result<u32> {
        let (file, line) = text.rsplit_once(':').unwrap_or((self.name(), text));
        let line = line.parse().ok().context("write FILE:LINE, such as btree.c:120")?;
        let file = Utf8Path::new(file).file_name().unwrap_or(file);
        ensure!(self.files.iter().any(|known| known == file), "{} holds no {file}", self.name());
        let found = (1..=self.lines.len() as u32).find(|own| match file == self.name() {
            true => *own == line,
            false => self.origin(*own) == Origin { file, line },
        });
        found.with_context(|| format!("{file} has no line {line}"))
    }

    /// The name of each function by the line of its heading. SQLite's style puts that at the margin,
    /// but for some static ones.
    pub fn functions(&self) -> BTreeMap<u32, &str> {
        let heading = Regex::new(r"^ *[A-Za-z_][\w\s*]*?[\s*](?:\(\*)?(\w+) ?\((?:[^*]|$)");
        let heading = heading.expect("the pattern is ours");
        let likely = self.lines.iter().zip(1..).filter(|(line, _)| {
            (line.starts_with(char::is_alphabetic) || line.starts_with("  static "))
                && !line.trim_end().ends_with(';')
        });
        likely
            .filter_map(|(line, number)| Some((number, heading.captures(line)?.get(1)?.as_str())))
            .collect()
    }

    /// The text of each original file, by name.
    pub fn split(&self) -> BTreeMap<&str, String> {
        let mut texts: BTreeMap<&str, String> = BTreeMap::new();
        for (line, (file, _)) in self.lines.iter().zip(&self.origins) {
            texts.entry(self.name()).or_default().extend([line, "\n"]);
            if *file != 0 {
                texts.entry(&self.files[*file]).or_default().extend([line, "\n"]);
            }
        }
        texts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_keep_their_numbers_around_an_included_file() {
        let text = [
            "top",
            "/************** Begin file a.c ***/",
            "/************** End of the posix advisory locks ***",
            "/************** Include b.h in the middle of a.c ***/",
            "/************** Begin file b.h ***/",
            "b1",
            "/************** End of b.h ***/",
            "/************** Continuing where we left off in a.c ***/",
            "a3",
            "/************** End of a.c ***/",
            "bottom",
        ];
        let source = Amalgamation::new("x/all.c".into(), &text.join("\r\n"));
        let origins = [1, 3, 6, 9, 11].map(|line| source.origin(line).to_string());
        assert_eq!(origins, ["all.c:1", "a.c:1", "b.h:1", "a.c:3", "all.c:11"]);
        assert_eq!(source.line_named("src/a.c:3").unwrap(), 9);
        assert_eq!(source.split()["a.c"].lines().nth(2), Some("a3"));
    }
}
