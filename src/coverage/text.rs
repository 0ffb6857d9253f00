//! Coverage for a terminal. No line starts with a space, which in a log marks an error.

use glob::Pattern;

use super::model::{Coverage, Function, Tally, is_core};
use crate::problem::{Problem, Problems, nearest};
use crate::toolchain::Amalgamation;

/// A row for each original file.
pub fn table(coverage: &Coverage, source: &Amalgamation) -> Vec<String> {
    let heading = format!("{:<20} {:>8} {:>8} {:>8}", "file", "taken", "branches", "missed");
    let rows = coverage.by_file(source).into_iter().map(|(file, tally)| {
        let (percent, note) = (tally.percent(), if is_core(file) { "" } else { "  not core" });
        format!("{file:<20} {percent:>7.2}% {:>8} {:>8}{note}", tally.total, tally.missed())
    });
    std::iter::once(heading).chain(rows).collect()
}

/// The missed branches of the files and functions that match any of `patterns`.
pub fn missed(
    coverage: &Coverage,
    source: &Amalgamation,
    patterns: &[Pattern],
) -> Result<Vec<String>, Problems> {
    let file_of = |function: &Function| source.origin(function.first_line).file;
    let names: Vec<[&str; 2]> =
        coverage.functions.iter().map(|function| [file_of(function), &function.name]).collect();
    let known = names.as_flattened();
    if let Some(idle) = patterns.iter().find(|p| !known.iter().any(|name| p.matches(name))) {
        let hint = match nearest(idle.as_str(), known) {
            Some(name) => format!("did you mean `{name}`?"),
            None => "name a file such as btree.c, or a function".into(),
        };
        let problem = Problem::new(format!("--missed {idle} matches nothing in this build"));
        return Err(problem.hint(hint).into());
    }
    let is_wanted = |names: &[&str]| patterns.iter().any(|p| names.iter().any(|n| p.matches(n)));
    let wanted = coverage.functions.iter().zip(&names).filter(|(_, names)| is_wanted(*names));
    Ok(wanted.flat_map(|(function, _)| missed_in(function, coverage, source)).collect())
}

fn missed_in(function: &Function, coverage: &Coverage, source: &Amalgamation) -> Vec<String> {
    let tally: Tally = coverage.lines_of(function).map(|(_, line)| line.tally()).sum();
    if tally.missed() == 0 {
        return Vec::new();
    }
    let (name, first) = (&function.name, function.first_line);
    let place = format!("== {name} ({}, {}:{first})", source.origin(first), source.name());
    if function.calls == 0 {
        return vec![format!("{place}: never called, {} branches", tally.total)];
    }
    let heading = format!("{place}: {} of {} missed", tally.missed(), tally.total);
    let partial = coverage.lines_of(function).filter(|(_, line)| line.tally().missed() > 0);
    let rows = partial.map(|(number, line)| {
        let mark = |count: &u64| if *count > 0 { '+' } else { '-' };
        let pairs = line.branches.chunks(2).map(|pair| pair.iter().map(mark).collect::<String>());
        let marks = format!("[{}]", pairs.collect::<Vec<_>>().join(" "));
        format!("{number:<6} {marks:<10} {}", source.text(*number).trim())
    });
    std::iter::once(heading).chain(rows).collect()
}
