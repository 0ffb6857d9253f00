//! The examples in the docs do what the docs say.

use regex::Regex;

use crate::support::Project;

/// Writes each block that follows a line "`NAME`:" to that file, and runs each `console` block.
/// Each line shown, but for `...`, must start a line of the output, in that order.
fn run_examples(page: &str) {
    let project = Project::default();
    let blocks = Regex::new(r"(?ms)(?:`([\w.]+)`:\n\n)?^```(\w*)\n(.*?)^```$").unwrap();
    let mut commands = 0;
    for block in blocks.captures_iter(page) {
        if &block[2] != "console" {
            block.get(1).inspect(|name| project.write(name.as_str(), &block[3]));
            continue;
        }
        for example in format!("\n{}", &block[3]).split("\n$ ").skip(1) {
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
