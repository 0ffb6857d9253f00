//! The examples and sample scripts that are kept beside the repository.

use crate::support::Project;

fn project() -> Project {
    let project = Project::default();
    let shared = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared");
    std::os::unix::fs::symlink(shared.canonicalize().expect("../shared"), project.path("s"))
        .unwrap();
    project
}

#[test]
#[ignore = "needs ../shared"]
fn the_examples_pass_fail_and_are_refused_as_their_headers_say() {
    let project = project();
    project.th3gen("make s/examples/pass s/examples/configs").passes();
    let fail = |words: &str| project.th3gen(&format!("make s/examples/fail/{words}"));
    fail("abort.test s/examples/pass/bind.test")
        .fails_with("c1.dies.second")
        .prints("End c1.bind_range");
    fail("leak.test").fails_with("leaked");
    fail("never.test").fails_with("no test ran");
    fail("migration.test").fails_with("not atomic");
    let wrong = fail("wrong.test").exits(1);
    assert_eq!((wrong.summary(), wrong.errors().len()), ((2, 3), 6));
    project.write("migration.test", project.read("s/examples/fail/migration.test"));
    project.write(
        "migration.sql",
        format!("BEGIN;\n{}COMMIT;", project.read("s/examples/fail/migration.sql")),
    );
    project.th3gen("make migration.test").passes();
    project
        .th3gen("s/examples/refuse")
        .refuses_with("typo.test:6:")
        .says("`--result`")
        .says("unrun.test:7:")
        .says("page.cfg:2:");
}

#[test]
#[ignore = "needs ../shared"]
fn sqlites_own_sample_scripts_run() {
    let project = project();
    project
        .th3gen(
            "make s/corpus/script-format/000-000-sanity.test s/corpus/script-format/900-* ++FTS5",
        )
        .passes();
    project.th3gen("s/corpus/script-format/000-001-ignored.test").refuses_with("ignored.test:9:");
}
