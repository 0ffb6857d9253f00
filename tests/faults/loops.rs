//! The rules of a fault loop, on modules whose own C stands in for a defective SQLite.

use crate::support::{Project, Run, script};

pub const SETUP: &str = "--testcase setup
CREATE TABLE t(a, b);
INSERT INTO t VALUES(1, 'one'), (2, 'two');
--result";

const MIGRATION: &str =
    "CREATE TABLE u AS SELECT a FROM t;\nDROP TABLE t;\nPRAGMA user_version = 2;";

pub fn case(commands: &str, sql: &str, expected: &str) -> String {
    script("m", &format!("{SETUP}\n--testcase work\n{commands}\n{sql}\n--result {expected}"))
}

/// The number on the line that starts with `label`.
pub fn count(run: &Run, label: &str) -> u64 {
    let line = run.stdout.lines().find_map(|line| line.strip_prefix(label));
    line.map_or(0, |rest| rest.rsplit(' ').next().unwrap().parse().unwrap())
}

/// A mixed module whose function `f()` has this body.
fn with_function(body: &str, case: &str) -> String {
    format!(
        "/* MIXED_MODULE_NAME: m */
--c
static void m_f(sqlite3_context *c, int n, sqlite3_value **v){{ (void)n; (void)v; {body} }}
static int m_add(th3state *p){{
  return sqlite3_create_function(th3dbPointer(p, 0), \"f\", 0, SQLITE_UTF8, 0, m_f, 0, 0);
}}
--end
--call m_add
{SETUP}
--testcase work
{case}
"
    )
}

#[test]
fn every_kind_of_fault_shows_a_migration_that_lacks_its_transaction() {
    for kind in ["oom", "ioerr", "full", "crash", "interrupt"] {
        let commands = format!("--{kind}\n--atomic");
        let project = Project::with(&[
            ("bare.test", &case(&commands, MIGRATION, "")),
            ("whole.test", &case(&commands, &format!("BEGIN;\n{MIGRATION}\nCOMMIT;"), "")),
            ("loose.test", &case(&format!("--{kind}"), MIGRATION, "")),
        ]);
        project
            .th3gen("make bare.test")
            .fails_with(&format!("c1.m.work@{kind}:"))
            .fails_with("not atomic");
        assert!(
            count(
                &project.th3gen("make whole.test").passes(),
                &format!("Fault points tried, {kind}")
            ) > 9
        );
        project.th3gen("make loose.test").passes();
    }
}

#[test]
fn every_point_starts_from_the_same_state_and_later_cases_see_the_case_once() {
    let module = script(
        "m",
        "--testcase state
ATTACH 'other.db' AS other;
CREATE TABLE other.o(n); CREATE TEMP TABLE tt(n); CREATE TABLE t(n);
INSERT INTO o VALUES(1); INSERT INTO tt VALUES(1);
--result
--db 1
--open :memory:
CREATE TABLE mem(n); INSERT INTO mem VALUES(1);
--result
--db 0
BEGIN; INSERT INTO t VALUES(1);
--result
--testcase work
UPDATE o SET n = n + 1; UPDATE tt SET n = n + 1; UPDATE t SET n = n + 1;
COMMIT;
SELECT * FROM o, tt, t;
--result 2 2 2
--db 1
UPDATE mem SET n = n + 1; SELECT n FROM mem;
--result 2 2 2 2
--testcase once
--db 0
SELECT * FROM o, tt, t;
--result 2 2 2",
    );
    let project = Project::with(&[("m.test", &module)]);
    project.th3gen("make m.test lib:configs/c1.cfg lib:configs/wal1.cfg --fault all").passes();
    project
        .th3gen("make m.test lib:configs/native.cfg --fault oom,ioerr --fault-limit 20")
        .passes();
}

#[test]
fn forking_and_replaying_give_the_same_log() {
    let filler = "INSERT INTO t SELECT 3, 'x' WHERE 0;\n".repeat(300);
    let module = script(
        "m",
        &format!(
            "{SETUP}\n{filler}--run\n--testcase work\n--oom\n--ioerr\n--crash\n--atomic\n{MIGRATION}\n--result"
        ),
    );
    let project = Project::with(&[("m.test", &module)]);
    let log = |words| {
        let run = project.th3gen(words).fails_with("not atomic");
        run.timeless()
            .lines()
            .filter(|line| !line.contains("memory used"))
            .collect::<Vec<_>>()
            .join("\n")
    };
    assert_eq!(
        log("make m.test --fault-limit 40"),
        log("make m.test --fault-limit 40 -DTH3_OMIT_FORK")
    );
}

#[test]
fn success_with_a_wrong_answer_is_an_error() {
    let body = "void *a = sqlite3_malloc(8); sqlite3_result_int(c, a != 0); sqlite3_free(a);";
    let project =
        Project::with(&[("m.test", &with_function(body, "--oom\nSELECT f();\n--result 1"))]);
    project.th3gen("make m.test").fails_with("result differs").fails_with("got:      0");
}

#[test]
fn a_wrong_value_that_is_only_stored_is_an_error() {
    let body = "void *a = sqlite3_malloc(8); sqlite3_result_int(c, a != 0); sqlite3_free(a);";
    let in_file = with_function(body, "--oom\nUPDATE t SET a = f();\n--result");
    let in_temp = with_function(body, "--oom\nCREATE TEMP TABLE x AS SELECT f();\n--result");
    let project = Project::with(&[("file.test", &in_file), ("temp.test", &in_temp)]);
    project
        .th3gen("make file.test")
        .fails_with("test.db holds content that the clean run never committed");
    project.th3gen("make temp.test").fails_with("a database without a file holds content");
}

#[test]
fn an_error_that_does_not_fit_the_fault_is_an_error_even_under_run() {
    let body = "void *a = sqlite3_malloc(8); if(!a) sqlite3_result_error_code(c, SQLITE_CORRUPT); sqlite3_free(a);";
    let project = Project::with(&[("m.test", &with_function(body, "--oom\nSELECT f();\n--run"))]);
    project.th3gen("make m.test").fails_with("does not fit the fault: SQLITE_CORRUPT");
}

#[test]
fn a_leak_on_an_error_path_is_laid_to_its_fault_alone() {
    let body = "void *a = sqlite3_malloc(8), *b = sqlite3_malloc(8);
        if(!a || !b){ sqlite3_free(b); sqlite3_result_error_nomem(c); return; } sqlite3_free(a); sqlite3_free(b);";
    let project =
        Project::with(&[("m.test", &with_function(body, "--oom\nSELECT f();\n--result nil"))]);
    let run = project.th3gen("make m.test").fails_with("leaked");
    assert!(run.errors().iter().all(|line| line.contains("c1.m.work@oom:")), "{run}");
}

#[test]
fn a_crash_under_a_fault_names_the_fault_with_or_without_a_fork() {
    let body = "char *a = sqlite3_malloc(8); a[0] = 0; sqlite3_free(a); (void)c;";
    let project = Project::with(&[
        ("m.test", &with_function(body, "--oom\nSELECT f();\n--result nil")),
        ("forced.test", &with_function(body, "SELECT f();\n--result nil")),
    ]);
    for words in ["make m.test", "make forced.test --fault oom"] {
        let run = project.th3gen(words).fails_with("crashed: SIGSEGV").fails_with("c1.m.work@oom:");
        assert_eq!(run.errors().len(), 1, "{run}");
    }
}

#[test]
fn allocations_that_lookaside_would_serve_are_reached() {
    let project = Project::with(&[
        ("m.test", &case("--oom", "SELECT b FROM t WHERE a = 2;", "two")),
        ("off.cfg", "lookaside = off"),
    ]);
    let points = |words| count(&project.th3gen(words).passes(), "Fault points tried, oom");
    assert!(points("make m.test") > 20);
    assert_eq!(points("make m.test"), points("make m.test off.cfg"));
}

#[test]
fn recover_runs_on_what_each_fault_left_and_not_on_the_clean_run() {
    let recovering = |kind: &str, expected: &str| {
        let block = format!("--recover\nSELECT count(*) FROM t;\n--glob {expected}\n--end-recover");
        case(&format!("--{kind}\n{block}"), "INSERT INTO t VALUES(3, 'three');", "")
    };
    for kind in ["ioerr", "crash"] {
        let project = Project::with(&[
            ("either.test", &recovering(kind, "[23]")),
            ("after.test", &recovering(kind, "3")),
        ]);
        project.th3gen("make either.test").passes();
        project.th3gen("make after.test").fails_with(&format!("after.test:10: c1.m.work@{kind}:"));
    }
}

#[test]
fn the_fault_option_strikes_every_case_but_those_marked_nofault() {
    let project = Project::with(&[
        ("m.test", &case("--nofault it is only an example", "DELETE FROM t;", "")),
        ("none.test", &script("none", &format!("--nofault not this module\n{SETUP}"))),
    ]);
    let run = project.th3gen("make m.test none.test --fault all").passes();
    assert_eq!(count(&run, "Cases passed over by --nofault"), 2);
    assert!(count(&run, "Fault points tried, crash") > 0);
    project.th3gen("make none.test --fault all").passes();
    project.th3gen("make none.test --fault oom").fails_with("no oom fault ever struck");
}

#[test]
fn a_fault_limit_takes_a_seeded_sample_and_says_so() {
    let project = Project::with(&[("m.test", &case("--oom\n--crash\n--atomic", MIGRATION, ""))]);
    let log =
        |seed| project.th3gen(&format!("make m.test --fault-limit 6 --seed {seed}")).timeless();
    assert_eq!(log(1), log(1));
    assert_ne!(log(1), log(2));
    project.write("m.test", case("--oom\n--crash", MIGRATION, ""));
    let run = project.th3gen("make m.test --fault-limit 6").passes().prints("sample");
    assert_eq!(
        (count(&run, "Fault points tried, oom"), count(&run, "Fault points tried, crash")),
        (6, 6)
    );
}

#[test]
fn the_id_of_a_forced_fault_repeats_without_the_fault_option() {
    let project = Project::with(&[("m.test", &case("--atomic", MIGRATION, ""))]);
    let all = project.th3gen("make m.test --fault all --fault-limit 30 -o prog").exits(1);
    for line in all.errors() {
        let id = line.split(": ").nth(1).unwrap();
        let again = project.th3gen(&format!("make m.test --only {id}")).exits(1);
        assert_eq!((again.errors(), again.summary()), (vec![line], (1, 1)));
    }
}

#[test]
fn a_case_that_fails_without_any_fault_is_reported_once() {
    let project = Project::with(&[("m.test", &case("--oom", "SELECT 1;", "2"))]);
    assert_eq!(
        project.th3gen("make m.test").fails_with("c1.m.work: result differs").summary().0,
        1
    );
}

#[test]
fn a_program_without_fault_injection_does_not_pass_a_fault_case() {
    let project = Project::with(&[("m.test", &case("--oom", "SELECT 1;", "1"))]);
    project.th3gen("make m.test -DTH3_OMIT_FAULTS").fails_with("TH3_OMIT_FAULTS");
}

#[test]
fn databases_without_a_file_need_not_commit_together() {
    let words =
        "make lib:modules/sql/attach_transactions.test lib:configs/wal-exclusive.cfg --fault ioerr";
    Project::default().th3gen(words).passes();
}
