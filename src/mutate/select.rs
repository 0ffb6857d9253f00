//! Which mutants a run is about.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use anyhow::{Result, bail};
use camino::{Utf8Path, Utf8PathBuf};
use clap::ValueHint;
use glob::Pattern;
use similar::{Algorithm, DiffTag};

use super::Mutant;
use super::suppress::Suppressions;
use crate::problem::nearest;
use crate::toolchain::Amalgamation;

/// SQLite's marks for a branch that may go one way only and still give the right answer.
const COMMENTS: [&str; 2] = ["OPTIMIZATION-IF-TRUE", "OPTIMIZATION-IF-FALSE"];
const BY_COMMENT: &str = "OPTIMIZATION comments";
const BY_SUPPRESSION: &str = "suppressions";

#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Which mutants")]
pub struct Selection {
    /// Those in the original files that match this glob, such as btree.c (repeatable)
    #[arg(long, value_name = "PATTERN")]
    file: Vec<Pattern>,
    /// Those in the functions that match this glob (repeatable)
    #[arg(long, value_name = "PATTERN")]
    function: Vec<Pattern>,
    /// Those on these lines of the amalgamation or, with --file, of that file (repeatable)
    #[arg(long, value_name = "A-B", value_parser = line_range)]
    lines: Vec<RangeInclusive<u32>>,
    /// Those on lines that differ from this older amalgamation
    #[arg(long, value_name = "OLD-sqlite3.c", value_hint = ValueHint::FilePath)]
    since: Option<Utf8PathBuf>,
    /// Those whose ids match this glob (repeatable)
    #[arg(long, value_name = "ID")]
    mutant: Vec<Pattern>,
    /// A sample of this many, which --seed chooses
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    sample: Option<u32>,
    /// Set apart the mutants that this file names (repeatable)
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    suppress: Vec<Utf8PathBuf>,
}

fn line_range(text: &str) -> Result<RangeInclusive<u32>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let range = first.parse().ok().zip(last.parse().ok()).map(|(first, last)| first..=last);
    range.filter(|range| !range.is_empty()).ok_or("write A-B, with A no greater than B")
}

/// A selection whose files have been read, which is best done before the build.
pub struct Selector<'a> {
    selection: &'a Selection,
    /// With `--since`.
    changed: Option<HashSet<(String, u32)>>,
    suppressions: Suppressions,
}

pub struct Chosen<'a> {
    pub to_try: Vec<Mutant<'a>>,
    /// Each with why.
    pub set_apart: Vec<(Mutant<'a>, &'static str)>,
    pub warnings: Vec<String>,
}

impl Chosen<'_> {
    /// The same wherever one compiler makes the same choice.
    pub fn fingerprint(&self) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new();
        for Mutant { id, mnemonic, line, .. } in &self.to_try {
            hasher.update(format!("{id} {mnemonic} {line}\n").as_bytes());
        }
        hasher.finalize()
    }
}

/// The lines of each original file that are new, or that follow lines that have gone.
fn changed_lines(old: &Utf8Path, new: &Amalgamation) -> Result<HashSet<(String, u32)>> {
    let old = Amalgamation::read(old)?;
    if !old.lines().iter().any(|line| line.contains("SQLITE_AMALGAMATION")) {
        bail!("--since {}: it is not an amalgamation", old.path);
    }
    let (old_texts, mut changed) = (old.split(), HashSet::new());
    let texts = new.split();
    // File by file, which is quicker. The amalgamation's own lines have code only if it has no others.
    for (file, text) in texts.iter().filter(|(file, _)| **file != new.name() || texts.len() == 1) {
        let old_name = if *file == new.name() { old.name() } else { file };
        let [before, after] = [old_texts.get(old_name).map_or("", String::as_str), text]
            .map(|text| Vec::from_iter(text.lines().map(str::trim)));
        for step in similar::capture_diff_slices(Algorithm::Patience, &before, &after) {
            let lines = step.new_range();
            if step.tag() != DiffTag::Equal {
                let lines = lines.start + 1..=lines.end.max(lines.start + 1);
                changed.extend(lines.map(|line| (file.to_string(), line as u32)));
            }
        }
    }
    Ok(changed)
}

/// Keeps the mutants whose `name` matches a pattern, if there are any. Each must match some.
fn narrow<'a>(
    mutants: &mut Vec<Mutant<'a>>,
    option: &str,
    patterns: &[Pattern],
    name: for<'m> fn(&'m Mutant<'a>) -> &'m str,
) -> Result<()> {
    let idle = patterns.iter().find(|pattern| !mutants.iter().any(|m| pattern.matches(name(m))));
    if let Some(idle) = idle {
        let mut names = Vec::from_iter(mutants.iter().map(name));
        names.dedup();
        let hint = nearest(idle.as_str(), &names).map(|name| format!("; did you mean `{name}`?"));
        bail!("{option} {idle} has no branch in this build{}", hint.unwrap_or_default());
    }
    mutants.retain(|m| patterns.is_empty() || patterns.iter().any(|p| p.matches(name(m))));
    Ok(())
}

impl<'s> Selector<'s> {
    pub fn new(selection: &'s Selection, source: &Amalgamation) -> Result<Self> {
        let suppressions = Suppressions::read(&selection.suppress)?;
        let changed =
            selection.since.as_deref().map(|old| changed_lines(old, source)).transpose()?;
        Ok(Self { selection, changed, suppressions })
    }

    pub fn choose<'a>(
        &self,
        mut mutants: Vec<Mutant<'a>>,
        source: &Amalgamation,
        seed: u64,
    ) -> Result<Chosen<'a>> {
        let Selection { file, function, lines, mutant, sample, .. } = self.selection;
        let warnings = self.suppressions.idle(&mutants, source);
        narrow(&mut mutants, "--file", file, |mutant| mutant.origin.file)?;
        narrow(&mut mutants, "--function", function, |mutant| mutant.function)?;
        narrow(&mut mutants, "--mutant", mutant, |mutant| &mutant.id)?;
        mutants.retain(|mutant| {
            let line = if file.is_empty() { mutant.line } else { mutant.origin.line };
            lines.is_empty() || lines.iter().any(|range| range.contains(&line))
        });
        if mutants.is_empty() {
            bail!("the chosen lines have no branch in this build");
        }
        if let Some(changed) = &self.changed {
            mutants.retain(|m| changed.contains(&(m.origin.file.to_owned(), m.origin.line)));
        }

        let mut chosen = Chosen { to_try: Vec::new(), set_apart: Vec::new(), warnings };
        for mutant in mutants {
            if COMMENTS.iter().any(|comment| source.text(mutant.line).contains(comment)) {
                chosen.set_apart.push((mutant, BY_COMMENT));
            } else if self.suppressions.cover(&mutant, source) {
                chosen.set_apart.push((mutant, BY_SUPPRESSION));
            } else {
                chosen.to_try.push(mutant);
            }
        }
        if let Some(size) = sample {
            // By a hash of the id, so that a larger sample holds a smaller one, on any machine.
            let rank =
                |m: &Mutant<'_>| *blake3::hash(format!("{seed} {}", m.id).as_bytes()).as_bytes();
            chosen.to_try.sort_by_cached_key(rank);
            chosen.to_try.truncate(*size as usize);
            chosen.to_try.sort_by_key(|mutant| (mutant.line, mutant.probe()));
        }
        Ok(chosen)
    }
}
