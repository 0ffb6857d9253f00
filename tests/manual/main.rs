//! The README, the pages in `docs/` and the help say what is true.

#[path = "../support/mod.rs"]
pub mod support;

mod architecture;
mod commands;
mod help;
mod links;

use std::path::Path;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn read(path: &str) -> String {
    std::fs::read_to_string(root().join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// The paths that a glob matches, from the root.
pub fn paths(pattern: &str) -> Vec<String> {
    let pattern = format!("{}/{pattern}", glob::Pattern::escape(root().to_str().unwrap()));
    let relative = |path: &Path| path.strip_prefix(root()).unwrap().to_str().unwrap().to_owned();
    let paths = Vec::from_iter(glob::glob(&pattern).unwrap().map(|path| relative(&path.unwrap())));
    assert!(!paths.is_empty(), "{pattern}");
    paths
}

pub fn pages() -> Vec<String> {
    [paths("*.md"), paths("docs/*.md")].concat()
}

/// The first group of each match.
pub fn captures(pattern: &str, text: &str) -> Vec<String> {
    let pattern = regex::Regex::new(pattern).unwrap();
    pattern.captures_iter(text).map(|found| found[1].to_owned()).collect()
}
