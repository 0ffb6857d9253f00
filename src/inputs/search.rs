//! The files that a folder or a glob stands for.
//!
//! Links and `..` can lead to one folder by countless paths. Each step here keeps only the first, so
//! that no search takes exponential time.

use std::collections::HashSet;
use std::fs::{self, DirEntry};

use camino::Utf8Path;
use glob::{MatchOptions, Pattern};

use super::location::BUILTIN_PREFIX;
use super::{Location, builtin};
use crate::problem::Problem;

pub fn is_glob(word: &str) -> bool {
    word.contains(['*', '?', '['])
}

/// What a folder holds, in order.
fn children(folder: &Location) -> Result<Vec<Location>, Problem> {
    let Location::Disk(path) = folder else {
        let depth = folder.path().iter().count();
        let paths = builtin::files_under(folder.path().as_str());
        let mut names = Vec::from_iter(paths.filter_map(|(path, _)| path.split('/').nth(depth)));
        names.dedup();
        return Ok(names.iter().map(|name| Location::Builtin(folder.path().join(name))).collect());
    };
    let entries = fs::read_dir(Utf8Path::new(".").join(path)).and_then(Iterator::collect);
    let mut entries: Vec<DirEntry> =
        entries.map_err(|error| Problem::new(format!("cannot read {folder}: {error}")))?;
    entries.sort_by_cached_key(DirEntry::file_name);
    let child = |entry: &DirEntry| Location::Disk(path.join(&*entry.file_name().to_string_lossy()));
    Ok(entries.iter().map(child).collect())
}

fn name(location: &Location) -> &str {
    location.path().file_name().unwrap_or_default()
}

/// A folder and all below it, in order. What is hidden, such as an editor's files, is passed over.
pub fn tree(root: &Location) -> Result<Vec<Location>, Problem> {
    let (mut found, mut pending) = (Vec::new(), vec![(root.clone(), 0)]);
    let (mut seen, mut above) = (HashSet::new(), Vec::new());
    while let Some((location, depth)) = pending.pop() {
        if location.is_folder() {
            let identity = location.identity();
            above.truncate(depth);
            if above.contains(&identity) {
                let message =
                    format!("{location} leads to a folder that holds it: that is a cycle");
                return Err(Problem::new(message).hint("remove the link, or name the files"));
            } else if !seen.insert(identity.clone()) {
                continue;
            }
            above.push(identity);
            let visible = children(&location)?.into_iter().filter(|c| !name(c).starts_with('.'));
            pending.extend(visible.rev().map(|child| (child, depth + 1)));
        }
        found.push(location);
    }
    Ok(found)
}

/// What one part of a glob matches in a folder. As in a shell, a star passes over hidden files.
fn step(folder: &Location, part: &str) -> Result<Vec<Location>, Problem> {
    if part == "**" {
        return Ok(tree(folder)?.into_iter().filter(Location::is_folder).collect());
    } else if !is_glob(part) {
        let next = Some(folder.join(part));
        return Ok(Vec::from_iter(next.filter(|next| next.is_file() || next.is_folder())));
    }
    let pattern = Pattern::new(part)
        .map_err(|error| Problem::new(format!("cannot expand `{part}`: {}", error.msg)))?;
    let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    let mut found = children(folder)?;
    found.retain(|child| pattern.matches_with(name(child), options));
    Ok(found)
}

/// The files and folders that a glob matches, as seen from `folder`.
pub fn glob(folder: &Location, word: &str) -> Result<Vec<Location>, Problem> {
    let (start, pattern) = match word.strip_prefix(BUILTIN_PREFIX) {
        Some(pattern) => (folder.join(BUILTIN_PREFIX), pattern),
        None => (folder.clone(), word),
    };
    Utf8Path::new(pattern).iter().try_fold(vec![start], |found, part| {
        let (mut next, mut seen) = (Vec::new(), HashSet::new());
        for folder in found.iter().filter(|found| found.is_folder()) {
            next.extend(step(folder, part)?.into_iter().filter(|it| seen.insert(it.identity())));
        }
        Ok(next)
    })
}
