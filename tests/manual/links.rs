//! Links lead somewhere, and each page can be found.

use std::path::Path;

use crate::{captures, pages, paths, read, root};

/// As GitHub and docs.rs make them from headings.
fn anchors(page: &str) -> Vec<String> {
    let anchor = |heading: String| {
        let is_kept = |c: &char| c.is_alphanumeric() || " -_".contains(*c);
        String::from_iter(heading.to_lowercase().chars().filter(is_kept)).replace(' ', "-")
    };
    captures(r"(?m)^#+ (.*)$", &read(page)).into_iter().map(anchor).collect()
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    for page in pages() {
        for link in captures(r"\]\(([^:)\s]+)\)", &read(&page)) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let beside = Path::new(&page).with_file_name(file);
            let target = if file.is_empty() { &page } else { beside.to_str().unwrap() };
            assert!(root().join(target).exists(), "{page}: {link}");
            assert!(
                anchor.is_empty() || anchors(target).contains(&anchor.into()),
                "{page}: {link}"
            );
        }
    }
}

#[test]
fn the_readme_lists_each_page() {
    let readme = read("README.md");
    let (_, table) = readme.split_once("\n## Manual\n").unwrap();
    for page in paths("docs/*.md") {
        assert!(table.contains(&format!("]({page})")), "{page}");
    }
}
