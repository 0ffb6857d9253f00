//! Configuration files, with those that they include and the keys that `--set` gives.

mod entry;
mod forms;
mod pragmas;

use std::collections::HashMap;

use entry::Entry;

use super::{Rule, tokens};
use crate::inputs::{Location, builtin};
use crate::problem::{Problem, Problems};
use crate::suite::{Config, MAX_NESTING};

/// The entries of one file. Those with a bad value are reported and left out.
fn read_entries(location: &Location, problems: &mut Problems) -> Result<Vec<Entry>, Problem> {
    let source = location.read_text()?;
    let mut entries = Vec::new();
    let mut first_lines = HashMap::new();
    for (line, text) in (1..).zip(source.text.lines().map(str::trim)) {
        if text.is_empty() || text.starts_with('#') {
            continue;
        }
        let mut read = || {
            let malformed = |_| {
                Problem::new("this is not a setting").hint("write KEY = VALUE, or # and a comment")
            };
            let parts: Vec<&str> =
                tokens(Rule::config_line, text).map_err(malformed)?.map(|p| p.as_str()).collect();
            let entry = Entry::new(parts[0], parts[1], Some(source.place(line)))?;
            entry.apply(&mut Config::default())?;
            let first = *first_lines.entry(entry.key.clone()).or_insert(line);
            if first != line && !matches!(entry.key.as_str(), "sql" | "properties") {
                let message = format!("line {first} has already set `{}`", entry.key);
                return Err(Problem::new(message).hint("keep one of the two"));
            }
            Ok(entry)
        };
        entries.extend(
            problems.keep(read().map_err(|problem: Problem| problem.at(source.place(line)))),
        );
    }
    Ok(entries)
}

/// The entries of a file, after those of the files that it starts from.
fn read_chain(location: &Location, problems: &mut Problems) -> Result<Vec<Entry>, Problem> {
    let (mut location, mut included_at) = (location.clone(), None);
    let (mut chain, mut entries) = (Vec::new(), Vec::new());
    loop {
        let refuse = |message: String| {
            Err(Problem::new(message).at(included_at.clone()).hint("remove this include"))
        };
        if chain.contains(&location.identity()) {
            return refuse(format!("{location} includes itself: that is a cycle"));
        } else if chain.len() > MAX_NESTING {
            return refuse(format!("includes nest past the limit of {MAX_NESTING}"));
        }
        chain.push(location.identity());
        let own = read_entries(&location, problems).map_err(|problem| problem.at(included_at))?;
        let include = own.iter().find(|entry| entry.key == "include").cloned();
        entries.splice(0..0, own);
        let Some(include) = include else { return Ok(entries) };
        location = location.folder().join_or_preset(include.unquoted());
        included_at = include.place;
    }
}

/// Whether this is a built-in configuration, or an unchanged export of one.
fn is_stock(location: &Location) -> bool {
    let stock =
        builtin::FILES.get(&format!("configs/{}", location.path().file_name().unwrap_or("")));
    stock
        .is_some_and(|stock| location.read(stock.len() as u64).is_ok_and(|bytes| *bytes == **stock))
}

fn parse(
    location: &Location,
    overrides: &[Entry],
    problems: &mut Problems,
) -> Result<Config, Problem> {
    let mut config = Config {
        name: Config::name_of(location.path()),
        file: location.to_string(),
        is_users: !is_stock(location),
        ..Config::default()
    };
    let entries = read_chain(location, problems)?;
    // A key given by `--set` must come before any other SQL.
    let (first, last): (Vec<_>, Vec<_>) = overrides.iter().partition(|entry| entry.key == "sql");
    first.into_iter().chain(&entries).try_for_each(|entry| entry.apply(&mut config))?;
    let of_ram =
        entries.iter().find(|entry| matches!(entry.key.as_str(), "sector_size" | "device"));
    if let Some(entry) = of_ram.filter(|_| config.storage.is_some()) {
        let problem = Problem::new(format!("`{}` applies only to ram storage", entry.key));
        return Err(problem
            .hint("remove it: other storage reports its own")
            .at(entry.place.clone()));
    }
    last.into_iter().try_for_each(|entry| entry.apply(&mut config))?;
    Ok(config)
}

fn parse_override(text: &str) -> Result<Entry, Problem> {
    let (key, value) = text.split_once('=').ok_or_else(|| Problem::new("write KEY=VALUE"))?;
    let entry = Entry::new(key, value, None)?;
    entry.apply(&mut Config::default())?;
    if entry.key == "include" {
        return Err(Problem::new("only a .cfg file can include another"));
    }
    Ok(entry)
}

/// Each of `overrides` is a `KEY=VALUE` for every configuration.
pub fn parse_all(
    locations: &[Location],
    overrides: &[String],
    problems: &mut Problems,
) -> Vec<Config> {
    let mut found = Problems::default();
    let in_option =
        |problem: Problem| Problem { message: format!("--set: {}", problem.message), ..problem };
    let overrides: Vec<Entry> = overrides
        .iter()
        .filter_map(|text| found.keep(parse_override(text).map_err(in_option)))
        .collect();
    let mut configs: Vec<Config> = Vec::new();
    let mut files_by_name = HashMap::new();
    for location in locations {
        let outcome = parse(location, &overrides, &mut found);
        let Some(config) = found.keep(outcome) else { continue };
        if let Some(first) = files_by_name.insert(config.name.clone(), location) {
            let message = format!("{first} and {location} are both named `{}`", config.name);
            found.push(Problem::new(message).hint("rename one of the files"));
        }
        configs.push(config);
    }
    problems.add_distinct(found.0);
    configs
}
