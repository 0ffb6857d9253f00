//! `docs/migrations.md`, followed step by step.

use crate::support::Project;

/// The text of the page's code block in this language.
fn block(language: &str) -> String {
    let (_, rest) =
        include_str!("../../docs/migrations.md").split_once(&format!("```{language}\n")).unwrap();
    let lines = rest.lines().map(|line| line.trim_start()).take_while(|line| *line != "```");
    lines.map(|line| format!("{line}\n")).collect()
}

#[test]
fn the_migration_in_the_manual_fails_as_shown_until_it_has_a_transaction() {
    let project = Project::with(&[
        ("to_version2.sql", &block("sql")),
        ("app.cfg", &block("cfg")),
        ("migration.test", &block("test")),
    ]);
    let schema = "CREATE TABLE person(name); INSERT INTO person VALUES('a'), ('b'); PRAGMA user_version = 1;";
    rusqlite::Connection::open(project.path("version1.db")).unwrap().execute_batch(schema).unwrap();
    let run = project
        .shell(&block("sh"))
        .fails_with("migration.test:4: app.migration.to-version-2@crash:");
    run.fails_with(
        "not atomic: version1.db is neither as it was before the case nor as it is after",
    );
    project.write("to_version2.sql", format!("BEGIN;\n{}COMMIT;", block("sql")));
    project.shell(&block("sh")).passes();
}
