//! Runs each command in an `sh` or `console` block of a page, and each example of the help.
//!
//! Each `make`, `mutate` and `multitest` is first read as it stands, up to where it would compile.
//! Then each command is run, with the changes of [`CHEAPER`].

use crate::support::{Project, Run, script};
use crate::{captures, help, pages, read};

/// Pages that come with files or output of their own, and the test that runs them.
const RUN_ELSEWHERE: [(&str, &str); 10] = [
    ("bless.md", "authoring/docs.rs"),
    ("build-systems.md", "build_systems/main.rs"),
    ("call-tables.md", "authoring/docs.rs"),
    ("check.md", "authoring/docs.rs"),
    ("devices.md", "port/guide.rs"),
    ("migrations.md", "faults/walkthrough.rs"),
    ("porting.md", "port/guide.rs"),
    ("sqllogictest.md", "authoring/docs.rs"),
    ("stress.md", "authoring/docs.rs"),
    ("traces.md", "authoring/docs.rs"),
];

/// Lines with these are only checked as shell syntax. `.ci/` installs and tests, the benchmarks and
/// fuzzing take minutes, `multitest/slurm.rs` runs the script, and the last is the text of a plan.
const NOT_RUN: [&str; 6] = ["cargo ", "fuzz/", "apt-get ", ".ci/", "./slurm.sh ", "ship.rc "];

/// What would take minutes, and what runs in its place: one module, on a build that other tests
/// have cached.
const CHEAPER: [(&str, &str); 13] = [
    ("mutate quick.rc -O2", "mutate my.test --function absFunc"),
    (" -Os ++FTS5", ""),
    ("quick.rc", "my.test"),
    ("port.rc", "my.test"),
    ("configs/cov.rc", "cov.rc"),
    ("cov.rc CC=clang-19", "my.test CC=clang-19"),
    ("make cov.rc", "make my.test ~COVERAGE_TEST"),
    ("~COVERAGE_TEST", "CC=gcc -O0 ~COVERAGE_TEST --coverage"),
    ("cov.rc", "my.test"),
    ("modules/sql/*.test", "modules/sql/result_format.test"),
    ("multitest -q", "multitest short.plan -q"),
    ("multitest --", "multitest short.plan --"),
    ("../sqlite", "."),
];

/// A block with one of these needs more than a C compiler.
const TOOLS: [&str; 6] = ["cortex-m3", "qemu", "cov", "COVERAGE", "jq ", "zcat "];

/// Has the files that the examples speak of.
fn project() -> Project {
    let project = Project::with(&[
        ("my.test", &script("my", "--testcase case\nSELECT abs(-3);\n--result 3")),
        ("migration.test", &script("migration", "--testcase one\nCREATE TABLE t(a);\n--result")),
        ("tests/a.test", &script("a", "--testcase one\nSELECT 1;\n--result 1")),
        ("my.cfg", "setup = my_setup"),
        ("myvfs.c", "int my_setup(void){ return 0; }"),
        ("my.plan", "my.test"),
        ("short.plan", "my.test # quick\ntest-ex.rc"),
        ("test-ex.rc", "my.test"),
    ]);
    let rest = "th3gen export .; sed 's/iVal = -iVal;/iVal = 0-iVal;/' sqlite3.c > old.c
        th3gen make my.test --json results.json > board.log; cp board.log boot1.log
        th3gen make tests > boot2.log; cp board.log soak.log
        for i in 1 2 3; do th3gen make my.test --shard $i/3 --json shard-$i.json; done";
    project.shell(rest).exits(0);
    project
}

/// The commands of each block, a line each.
fn blocks() -> Vec<Vec<String>> {
    let mut blocks = Vec::from_iter(help::examples().into_iter().map(|example| vec![example]));
    for page in pages() {
        let name = page.trim_start_matches("docs/");
        if let Some((_, test)) = RUN_ELSEWHERE.iter().find(|(other, _)| *other == name) {
            assert!(read(&format!("tests/{test}")).contains(name), "{test} does not run {name}");
            continue;
        }
        for block in captures(r"(?ms)^ *```(?:sh|console)\n(.*?)^ *```$", &read(&page)) {
            let block = block.replace("\\\n", "");
            let lines = block.lines().map(|line| line.split(" # ").next().unwrap().trim());
            blocks.push(lines.filter(|line| !line.starts_with('#')).map(String::from).collect());
        }
    }
    blocks
}

fn needs_tools(block: &[String]) -> bool {
    block.iter().any(|line| TOOLS.iter().any(|tool| line.contains(tool)))
}

fn shell(project: &Project, line: &str) -> Run {
    Run::of(project.command("sh").args(["-ec", line]).env("HOME", project.path("home")))
}

fn read_as_it_stands(project: &Project, line: &str) {
    if line.starts_with("th3gen make ") || line.starts_with("th3gen mutate ") {
        shell(project, &format!("{line} CC=absent")).refuses_with("cannot find absent");
    } else if let Some(words) = line.strip_prefix("th3gen multitest") {
        shell(project, &format!("th3gen multitest --list {words}")).exits(0).prints("t0");
    }
}

fn run(project: &Project, line: &str) {
    if NOT_RUN.iter().any(|text| line.contains(text)) {
        Run::of(project.command("sh").args(["-nc", line])).exits(0);
        return;
    }
    read_as_it_stands(project, line);
    let line =
        CHEAPER.iter().fold(line.to_owned(), |line, (dear, cheap)| line.replace(dear, cheap));
    let run = shell(project, &line);
    // One small module lets mutants survive.
    let has_survivors = run.code == Some(1) && run.stdout.contains("\nmutation: ");
    assert!(run.errors().is_empty() && (run.code == Some(0) || has_survivors), "{line}: {run}");
}

fn run_blocks(project: &Project, with_tools: bool) {
    let blocks = blocks().into_iter().filter(|block| needs_tools(block) == with_tools);
    let lines = Vec::from_iter(blocks.flatten());
    assert!(lines.len() > 10, "{lines:?}");
    lines.iter().for_each(|line| run(project, line));
}

#[test]
fn the_commands_that_need_only_a_c_compiler_work() {
    run_blocks(&project(), false);
}

#[test]
#[ignore = "needs gcc, clang-19, the Cortex-M3 tools, gzip and jq"]
fn the_other_commands_work() {
    let project = project();
    project.shell("gzip soak.log").exits(0);
    run_blocks(&project, true);
}
