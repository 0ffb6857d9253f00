//! What each script command means. Each check is also shown to fail.

use crate::project;
use crate::support::{Project, c_module, script};

/// Runs each `(sql, check, holds)` as a case, and requires exactly those that do not hold to fail.
fn verdicts(cases: &[(&str, &str, bool)]) {
    let body: Vec<String> = (0..)
        .zip(cases)
        .map(|(n, (sql, check, _))| format!("--testcase n{n}\n{sql}\n{check}"))
        .collect();
    let run = project(&body.join("\n")).th3gen("make m.test");
    assert_eq!(run.summary().1, cases.len() as u64, "{run}");
    for (n, case) in cases.iter().enumerate() {
        let has_failed = run.errors().iter().any(|line| line.contains(&format!(" c1.m.n{n}: ")));
        assert_eq!(!has_failed, case.2, "{case:?}: {run}");
    }
}

#[test]
fn results_are_quoted_and_compared_exactly() {
    verdicts(&[
        (
            "SELECT '', NULL, 'a b', '\"', '}', '{' || char(1, 92);",
            r#"--result {} nil {a b} {"} "}" "{\001\\""#,
            true,
        ),
        ("SELECT 1;", "--result 1.0", false),
        ("SELECT 1, 2;", "--result 1  2", false),
        ("SELECT 1, 2;", "--result 1", false),
        ("SELECT 1;", "--result", false),
        ("SELECT 'a' || char(0) || 'b';", "--result {a", false),
        (
            "SELECT 1; SELECT nope; SELECT 2;",
            "--result 1 SQLITE_ERROR {no such column: nope}",
            true,
        ),
        ("SELECT 'a b', '{}';", "--json a b {}", true),
        ("SELECT 'a  b';", "--json-block\n a\n b\n--end", false),
        ("SELECT 1 AS \"a b\";", "--column-names 1\n--result {a b} 1\n--column-names 0", true),
        ("SELECT NULL;", "--null none\n--result none", true),
    ]);
}

#[test]
fn globs_match_whole_results() {
    verdicts(&[
        ("SELECT 'x-12', '0x1F', 'é';", "--glob x# # ?", true),
        ("SELECT 'x';", "--glob x#", false),
        ("SELECT '12a';", "--glob #", false),
        ("SELECT 'abc';", "--glob b", false),
        ("SELECT 'abc';", "--glob A*", false),
        ("SELECT 'b]ü';", "--glob [a-c][]][ä-ÿ]", true),
        ("SELECT 'b';", "--glob [^a-c]", false),
        ("SELECT 'abab';", "--glob *ab", true),
        ("SELECT 'abc';", "--notglob *b*", false),
        ("SELECT '0x1f';", "--notglob *#*f*", false),
        ("SELECT 'a' || char(0) || 'b';", "--notglob *b*", false),
        ("SELECT printf('%.5000c', 'a');", "--notglob *a*a*a*a*a*a*a*a*a*a*a*a*b", true),
        ("SELECT 1, 'a'; SELECT 2, 'b';", "--tableresult\n  # a\n  2   [b]\n--end", true),
        ("SELECT 1;", "--tableresult\n--result 1\n--end", false),
    ]);
}

#[test]
fn rows_are_typed_and_can_hold_any_value() {
    let rows = |text: &str| format!("--rows\n{text}\n--end");
    verdicts(&[
        ("SELECT 1;", &rows("1.0"), false),
        ("SELECT 1.0;", &rows("1"), false),
        ("SELECT '1';", &rows("1"), false),
        ("SELECT 'NULL';", &rows("NULL"), false),
        ("SELECT 1, 2;", &rows("1\n2"), false),
        ("SELECT 1 UNION ALL SELECT 2;", &rows("1"), false),
        ("SELECT 1 WHERE 0;", &rows(""), true),
        ("SELECT 0.1 + 0.2;", &rows("0.3"), false),
        (
            "SELECT 0.1 + 0.2, 1e300, 9e999, 100.0;",
            &rows("0.30000000000000004, 1e300, 9e999, 1e2"),
            true,
        ),
        (
            "SELECT -9223372036854775808, x'ab', NULL;",
            &rows("-9223372036854775808,x'AB' , null"),
            true,
        ),
        ("SELECT 'a, ''b' || char(10, 0);", &rows("'a, ''b'||char(10)||char(0)"), true),
        ("SELECT 'a' || char(10) || 'b';", &rows("'a\nb'"), true),
        ("SELECT CAST(x'ff41' AS TEXT);", &rows("CAST(X'FF41' AS TEXT)"), true),
        ("SELECT 1; SELECT nope;", &rows("1\nSQLITE_ERROR, 'no such column: nope'"), true),
    ]);
}

#[test]
fn plans_and_logs_are_matched() {
    verdicts(&[
        ("CREATE TABLE t(a, b); CREATE INDEX i ON t(a);", "--result", true),
        ("SELECT b FROM t WHERE a = 1;", "--eqp *USING INDEX i*", true),
        ("SELECT a FROM t WHERE b = 1;", "--eqp *USING INDEX i*", false),
        ("SELECT nope;", "--cklog SQLITE_ERROR no such column: nope*", true),
        ("SELECT 1;", "--cklog *nope*", false),
    ]);
}

#[test]
fn conditions_choose_at_compile_time_and_at_run_time() {
    let body = "#include <limits.h>\n#define M_ON 1\n--testcase a\nSELECT 1\n#if M_ON && \\\n  CHAR_BIT == 8\n+ 1\n#elif 1\n+ 100\n#endif\n;
--if UTF8 !WAL VERSION>=3.8.0\n--if VERSION>=9.0.0\n--result never\n--else\n--result 2\n--endif\n--else\n--result never\n--endif";
    let later = script(
        "later",
        "#ifdef M_ON\n#error an earlier module's macro\n#endif\n--testcase a\n--result",
    );
    let project = Project::with(&[("m.test", &script("m", body)), ("later.test", &later)]);
    assert_eq!(project.th3gen("make m.test later.test").passes().summary(), (0, 2));
}

#[test]
fn connections_lock_each_other_and_a_closed_one_is_an_error() {
    let body = "--testcase locks\nCREATE TABLE t(a); BEGIN EXCLUSIVE;\n--run\n--db 6\n--open test.db\nSELECT * FROM t;\n--glob SQLITE_BUSY *
--testcase after\nCOMMIT;\n--run 0\nSELECT count(*) FROM t;\n--result 0
--testcase emptied\n--close all\n--close\n--new test.db\nSELECT count(*) FROM sqlite_master;\n--result 0
--testcase closed\nSELECT 1;\n--run 3";
    let run =
        project(body).th3gen("make m.test").fails_with("c1.m.closed: connection 3 is not open");
    assert_eq!(run.summary(), (1, 3));
}

#[test]
fn files_are_embedded_and_plain_sql_holds_no_commands() {
    let project = Project::with(&[
        ("sub/more.sql", "--result not a command\r\nINSERT INTO t VALUES('\n#if\n|');"),
        (
            "sub/m.test",
            &script(
                "m",
                "--load my.db\n--testcase a\n--read more.sql\nSELECT length(a) FROM t;\n--result 9000 6",
            ),
        ),
    ]);
    let database = rusqlite::Connection::open(project.path("sub/my.db")).unwrap();
    database.execute_batch("CREATE TABLE t(a); INSERT INTO t VALUES(zeroblob(9000));").unwrap();
    let before = std::fs::read(project.path("sub/my.db")).unwrap();
    project
        .th3gen("make sub lib:configs/c1.cfg lib:configs/native.cfg lib:configs/wal1.cfg")
        .passes();
    assert!(before == std::fs::read(project.path("sub/my.db")).unwrap());
    project.write("sub/my.db-wal", "frames");
    project.th3gen("sub").refuses_with("my.db-wal may hold changes");
}

#[test]
fn modules_are_skipped_with_their_reason() {
    let skipped = |name: &str, key: &str| {
        format!(
            "/* MODULE_NAME: {name}\n** {key} */\nint {name}(th3state *p){{ return sqlite3_future(p); }}"
        )
    };
    let needy = |name: &str, key: &str| {
        format!("/* SCRIPT_MODULE_NAME: {name}\n * {key}\n */\n--result wrong")
    };
    let project = Project::with(&[
        ("a.test", &skipped("a", "MINIMUM_VERSION: 9.1.0")),
        ("b.test", &skipped("b", "COMPILE_IF: defined(FUTURE)")),
        ("c.test", &needy("c", "REQUIRED_PROPERTIES: UTF8 FTS5")),
        ("d.test", &needy("d", "DISALLOWED_PROPERTIES: THREADSAFE")),
        ("e.test", &needy("e", "MINIMUM_HEAPSIZE: 3M")),
        ("m.test", &script("m", crate::PASSING)),
    ]);
    project.th3gen("make . lib:configs/fixedheap.cfg").passes().prints(
        "Skip fixedheap.a: needs SQLite 9.1.0\nSkip fixedheap.b: needs defined(FUTURE)\nSkip fixedheap.c: needs FTS5\n\
         Skip fixedheap.d: cannot run with THREADSAFE\nSkip fixedheap.e: needs a heap of 3072K\n",
    ).prints("Modules that no configuration ran: 5\nth3: 0 errors");
}

#[test]
fn errors_in_c_point_into_the_module() {
    let body =
        "th3testBegin(p, \"a\");\nth3testCheckInt(p, 1, 2);\nth3testBegin(p, \"a\");\nreturn 3;";
    let project = Project::with(&[
        ("c.test", &c_module("c", "", body)),
        ("bad.test", &c_module("bad", "", "oops;")),
    ]);
    project
        .th3gen("make c.test")
        .fails_with("c.test:5: c1.c.a: number differs")
        .fails_with("c.test:6: c1.c.a: an earlier case has this name")
        .fails_with("c.test:1: c1.c: the module returned 3");
    project.th3gen("make bad.test").refuses_with("bad.test:4:");
}

#[test]
fn a_module_that_makes_no_check_is_counted_as_not_run() {
    let project = project(crate::PASSING);
    project.write("idle.test", c_module("idle", "", "(void)p;"));
    let run = project.th3gen("make .").passes().prints("Skip c1.idle: it made no check");
    run.prints("Modules that no configuration ran: 1");
}
