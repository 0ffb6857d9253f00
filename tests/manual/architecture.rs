//! The tables of `docs/architecture.md` against the source.

use std::collections::{BTreeMap, BTreeSet};

use crate::{captures, paths, read};

/// The names in the first column of each row of the table with this first heading.
fn rows(heading: &str) -> Vec<Vec<String>> {
    let page = read("docs/architecture.md");
    let (_, rest) = page.split_once(&format!("\n| {heading} |")).unwrap();
    let rows = rest.lines().skip(2).take_while(|line| line.starts_with('|'));
    rows.map(|row| captures("`([^`]+)`", row.split('|').nth(1).unwrap())).collect()
}

/// The top-level modules that a file names by `crate::`.
fn used_by(path: &str) -> Vec<String> {
    let lists = captures(r"\bcrate::(\{[^;]*|\w+)", &read(path));
    lists.iter().flat_map(|list| captures(r"(?:^|[{,])\s*([a-z_]+)", list)).collect()
}

#[test]
fn each_layer_uses_only_those_above_it() {
    let module_of = |place: &str| place.split(['/', '.']).next().unwrap().to_owned();
    let mut depths = BTreeMap::new();
    for (depth, places) in rows("Place").iter().enumerate() {
        depths.extend(places.iter().map(|place| (module_of(place), depth)));
    }
    let modules = BTreeSet::from_iter(captures(r"mod (\w+);", &read("src/lib.rs")));
    assert_eq!(BTreeSet::from_iter(depths.keys().cloned()), modules);
    assert!(used_by("src/cli/arguments.rs").contains(&"parse".to_owned()));
    for path in paths("src/**/*.rs") {
        let module = module_of(&path["src/".len()..]);
        for used in used_by(&path).iter().filter(|used| **used != module) {
            let is_above = |(used, own)| used < own;
            let depths = depths.get(used).zip(depths.get(&module));
            assert!(depths.is_none_or(is_above), "{path} uses {used}");
        }
    }
}

#[test]
fn each_header_of_the_runtime_is_listed() {
    let listed = rows("Header").concat().into_iter().map(|name| format!("runtime/{name}"));
    assert_eq!(BTreeSet::from_iter(listed), BTreeSet::from_iter(paths("runtime/*.h")));
}

#[test]
fn each_record_is_listed() {
    let read = captures(r#"b"([a-z-]+)(?:\\t)?""#, &read("src/run/records.rs"));
    assert_eq!(BTreeSet::from_iter(rows("Tag").concat()), BTreeSet::from_iter(read));
}
