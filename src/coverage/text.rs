//! Coverage for a terminal. No line starts with a space, which in a log marks an error.

use glob::Pattern;

use super::VdbeCoverage;
use super::model::{Coverage, Function, Line, Tally, is_core};
use crate::problem::{Problem, Problems, nearest};
use crate::toolchain::Amalgamation;

/// A row for each original file.
pub fn table(coverage: &Coverage, source: &Amalgamation) -> Vec<String> {
    let (branches, conditions) =
        (coverage.by_file(source, Line::tally), coverage.by_file(source, Line::mcdc));
    let mut heading = format!("{:<20} {:>8} {:>10} {:>8}", "file", "taken", "branches", "missed");
    if !conditions.is_empty() {
        heading += &format!(" {:>8} {:>10} {:>8}", "MC/DC", "conditions", "missed");
    }
    let cells = |tally: Option<&Tally>| match tally {
        Some(tally) => {
            format!(" {:>7.2}% {:>10} {:>8}", tally.percent(), tally.total, tally.missed())
        }
        None => " ".repeat(29),
    };
    let files = std::collections::BTreeSet::from_iter(branches.keys().chain(conditions.keys()));
    let rows = files.into_iter().map(|file| {
        let row = format!("{file:<20}{}{}", cells(branches.get(file)), cells(conditions.get(file)));
        format!("{}{}", row.trim_end(), if is_core(file) { "" } else { "  not core" })
    });
    std::iter::once(heading).chain(rows).collect()
}

/// Such as `[++ +-]`.
pub fn marks(taken: impl Iterator<Item = bool>) -> String {
    let marks: Vec<char> = taken.map(|is_taken| if is_taken { '+' } else { '-' }).collect();
    format!("[{}]", Vec::from_iter(marks.chunks(2).map(String::from_iter)).join(" "))
}

/// Fails unless each of `patterns` matches one of the `known` files and functions.
pub fn check_patterns(patterns: &[Pattern], known: &[&str]) -> Result<(), Problems> {
    let idle = patterns.iter().find(|pattern| !known.iter().any(|name| pattern.matches(name)));
    let Some(idle) = idle else { return Ok(()) };
    let hint = match nearest(idle.as_str(), known) {
        Some(name) => format!("did you mean `{name}`?"),
        None => "name a file such as btree.c, or a function".into(),
    };
    Err(Problem::new(format!("--missed {idle} matches nothing in this build")).hint(hint).into())
}

/// What was missed in the files and functions that match any of `patterns`.
pub fn missed(
    coverage: &Coverage,
    vdbe: Option<&VdbeCoverage>,
    source: &Amalgamation,
    patterns: &[Pattern],
) -> Result<Vec<String>, Problems> {
    let file_of = |function: &Function| source.origin(function.first_line).file;
    let names: Vec<[&str; 2]> =
        coverage.functions.iter().map(|function| [file_of(function), &function.name]).collect();
    check_patterns(patterns, names.as_flattened())?;
    let is_wanted = |names: &[&str]| patterns.iter().any(|p| names.iter().any(|n| p.matches(n)));
    let mut rows = Vec::new();
    for (function, _) in coverage.functions.iter().zip(&names).filter(|(_, n)| is_wanted(*n)) {
        rows.extend(missed_in(function, coverage, source));
        let is_within = |line| (function.first_line..=function.last_line).contains(&line);
        rows.extend(vdbe.into_iter().flat_map(|vdbe| vdbe.missed(source, is_within)));
    }
    Ok(rows)
}

fn missed_in(function: &Function, coverage: &Coverage, source: &Amalgamation) -> Vec<String> {
    let mut rows = Vec::new();
    for (number, line) in coverage.lines_of(function) {
        let mut row =
            |marks| rows.push(format!("{number:<6} {marks:<10} {}", source.text(*number).trim()));
        if line.tally().missed() > 0 {
            row(marks(line.branches.iter().map(|count| *count > 0)));
        }
        if line.mcdc().missed() > 0 {
            row(format!("MC/DC {}", marks(line.conditions.iter().copied()).replace(' ', "")));
        }
    }
    let tally: Tally = coverage.lines_of(function).map(|(_, line)| line.tally()).sum();
    let (name, first) = (&function.name, function.first_line);
    let place = format!("== {name} ({}, {}:{first})", source.origin(first), source.name());
    match function.calls {
        _ if rows.is_empty() => {}
        0 => rows = vec![format!("{place}: never called, {} branches", tally.total)],
        _ => rows.insert(0, format!("{place}: {} of {} missed", tally.missed(), tally.total)),
    }
    rows
}
