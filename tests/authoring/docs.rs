//! The examples in the docs do what the docs say.

use regex::Regex;

use crate::support::Project;

/// Writes each block that follows a line "`NAME`:" to that file.
pub fn write_files(project: &Project, page: &str) {
    let blocks = Regex::new(r"(?ms)^`([\w.]+)`:\n\n```\w*\n(.*?)^```$").unwrap();
    blocks.captures_iter(page).for_each(|block| project.write(&block[1], &block[2]));
}

/// Runs each `console` block. Each line shown, but for `...`, must start a line of the output, in
/// that order.
fn run_examples(page: &str) {
    let project = Project::default();
    write_files(&project, page);
    let mut commands = 0;
    for block in Regex::new(r"(?ms)^```console\n(.*?)^```$").unwrap().captures_iter(page) {
        for example in format!("\n{}", &block[1]).split("\n$ ").skip(1) {
            let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
            let run = project.shell(&format!("{command} 2>&1"));
            let mut output = run.stdout.lines();
            for line in shown.lines().filter(|line| *line != "...") {
                let start = line.trim_end_matches("...");
                assert!(
                    output.any(|got| got.starts_with(start)),
                    "`{command}` lacks `{line}`: {run}"
                );
            }
            commands += 1;
        }
    }
    assert!(commands > 0, "the page has no example");
}

#[test]
fn the_page_on_tables_of_calls_is_true() {
    run_examples(include_str!("../../docs/call-tables.md"));
}

#[test]
fn the_page_on_sqllogictest_is_true() {
    run_examples(include_str!("../../docs/sqllogictest.md"));
}

#[test]
fn the_page_on_check_is_true() {
    run_examples(include_str!("../../docs/check.md"));
}

#[test]
fn the_page_on_blessing_is_true() {
    run_examples(include_str!("../../docs/bless.md"));
}

#[test]
fn the_page_on_stress_is_true() {
    run_examples(include_str!("../../docs/stress.md"));
}

#[test]
fn the_page_on_traces_is_true() {
    run_examples(include_str!("../../docs/traces.md"));
}
