//! `th3gen check`.

use regex::Regex;

use crate::support::{Project, c_module, script};

/// Checks a file in which `^` stands before each place where a problem must be reported.
#[track_caller]
fn finds_the_marked(name: &str, marked: &str) -> String {
    let mut expected = Vec::new();
    for (line, text) in (1..).zip(marked.lines()) {
        let columns = text
            .match_indices('^')
            .enumerate()
            .map(|(n, (at, _))| text[..at].chars().count() + 1 - n);
        expected.extend(columns.map(|column| format!("{line}:{column}")));
    }
    let run = Project::with(&[(name, &marked.replace('^', ""))]).th3gen(&format!("check {name}"));
    let places = Regex::new(r"--> [\w.]+:(\d+:\d+)").unwrap();
    let found = Vec::from_iter(places.captures_iter(&run.stderr).map(|place| place[1].to_owned()));
    assert_eq!(found, expected, "{run}");
    run.exits(i32::from(!expected.is_empty())).stderr
}

#[test]
fn a_command_that_is_indented_or_not_in_lower_case_is_found() {
    let body =
        "SELECT 1;\n--glob 1\n^--GLOB 2\n\t^--notglob 1\n-- result\n--Results vary\n  ^--oom";
    assert!(finds_the_marked("t.test", &script("t", body)).contains("not the command `--glob`"));
}

#[test]
fn syntax_errors_are_found_at_their_line_and_column_past_unknown_names() {
    finds_the_marked(
        "t.test",
        &script(
            "t",
            "--testcase a
SELECT 'é;', missing(x) FROM nowhere WHERE ^; ^SELEC 1; -- it's; fine
CREATE TRIGGER aux.r AFTER INSERT ON nowhere BEGIN
  SELECT CASE WHEN 1 THEN 2 END;
  DELETE ^nowhere;
END;
CREATE TRIGGER r2 INSTEAD OF DELETE ON v BEGIN SELECT 1; SELECT [;]; END;
ALTER TABLE nowhere ADD COLUMN a DEFAULT ^);
CREATE TABLE aux.t(a,^, b);
INSERT INTO nowhere VALUES(1) ON CONFLICT DO ^SOMETHING;
PRAGMA hard_heap_limit = 1;
SELECT ^1x;
SELECT (^1
--run
--testcase b
--cases SELECT ?1 ^?2
1, 2 -> 1
--end",
        ),
    );
}

#[test]
fn an_error_that_the_case_expects_is_no_mistake() {
    finds_the_marked(
        "t.test",
        &script(
            "t",
            r#"--testcase exact
SELEC 1; nor is this run;
--result SQLITE_ERROR {near "SELEC": syntax error}
--testcase glob
SELECT 'open;
--glob SQLITE_ERROR *
--testcase logged
SELEC 1;
--run
--cklog *syntax*
--testcase another-error
SELECT * ^FORM missing;
--result SQLITE_ERROR {no such table: missing}
--testcase another-glob
SELECT * ^FORM missing;
--glob SQLITE_ERROR {no such table*"#,
        ),
    );
}

#[test]
fn the_syntax_of_build_options_is_allowed_and_still_checked() {
    finds_the_marked(
        "t.test",
        &script(
            "t",
            "UPDATE t SET a = (SELECT 1) ORDER BY a LIMIT 1;
WITH c AS (SELECT 1) DELETE FROM t RETURNING a LIMIT 1 OFFSET 2;
DELETE FROM t ORDER BY a LIMIT ^;
SELECT percentile(50) WITHIN GROUP (ORDER BY a), median() WITHIN GROUP (ORDER BY a) FROM t;
INSERT INTO t DEFAULT VALUES ^LIMIT 1;
--result",
        ),
    );
}

#[test]
fn each_way_through_conditions_is_followed() {
    finds_the_marked(
        "t.test",
        &script(
            "t",
            "SELECT
#ifdef A
 (1
#elif B
 (2 ^3
#else
 (4
#endif
--if WAL
 + (5
--endif
--if WAL
 )
--endif
);
--result
#if 0
not SQL
--run
#endif",
        ),
    );
}

#[test]
fn a_file_that_is_read_is_checked_under_its_own_name() {
    let files =
        [("t.test", &*script("t", "--read m.sql\n--result")), ("m.sql", "SELECT 1;\nDROP t;")];
    Project::with(&files).th3gen("check t.test").exits(1).says("m.sql:2:6");
}

#[test]
fn configurations_and_sqllogictest_files_are_checked() {
    finds_the_marked("t.cfg", "sql = PRAGMA key = 'a'\nsql =  ATTACH 'a' ^a");
    finds_the_marked("t.slt", "statement error\nSELEC 1\n\nquery I\nSELECT 1\nFROM ^;\n----\n1");
}

#[test]
fn literals_in_c_are_checked() {
    finds_the_marked(
        "t.test",
        &c_module(
            "t",
            "",
            r#"th3testBegin(p, "a");
th3dbEval(p, f(0, 1), "SELECT \"a\",\n" /* , */ " 1 ^2");
sqlite3_exec(th3dbPointer(p, 0), "^SELEC 1", 0, 0, 0);
sqlite3_prepare_v2(db, "SELECT * ^FORM t", -1, &s, 0);
sqlite3_prepare_v2(db, "SELECT 1; the tail", -1, &s, &z);
sqlite3_prepare_v2(db, "SELECT 1 cut short", 8, &s, 0);
th3dbEval(p, 0, th3format(p, "SELECT %d", 1));
th3dbEval(p, 0, "SELECT " MACRO);
/* th3dbEval(p, 0, "SELEC 1"); */
th3testCheckGlob(p, "^[a");
th3property(p, "WAL ^!UTF61");
th3testBegin(p, "b");
th3testCheckInt(p, SQLITE_ERROR, sqlite3_exec(db, "SELEC 1", 0, 0, 0));
th3testBegin(p, "c");
th3testCheckSql(p, 0, "^SELEC x", "SQLITE_ERROR {no such column: x}");"#,
        ),
    );
}

#[test]
fn malformed_globs_and_checks_that_cannot_fail_are_found() {
    let report = finds_the_marked(
        "t.test",
        &script(
            "t",
            "--testcase globs
^--glob *
^--notglob [z-a]*
--glob [a-z][]-a][+-]*
^--tableresult
**
--end
--testcase unchecked
SELECT 1;
--result 1
--oom
SELECT 1;
^--run
--testcase checked
--crash
SELECT 1;
--run
--recover
SELECT 1;
--result 1
--end-recover",
        ),
    );
    assert!(
        report.contains("this check cannot fail") && report.contains("write `a-z`"),
        "{report}"
    );
}

#[test]
fn an_unknown_property_gets_a_suggestion_unless_a_configuration_sets_it() {
    let module = "/* SCRIPT_MODULE_NAME: t
** REQUIRED_PROPERTIES: UTF16 PAGESIZE_1024 FTS5 ENABLE_STAT4 TEMPSTORE_MEM MAX_MMAP_SIZE=0 ^AUTOVACUM
** DISALLOWED_PROPERTIES: OMIT_WAL ENCRYPTED RAM_STORAGE ^MY_BOARD */
--if VERSION>=3.39.0 !^SQLITE_DEBUG
--result
--endif";
    let report = finds_the_marked("t.test", module);
    assert!(
        report.contains("did you mean `AUTOVACUUM`?") && report.contains("mean `DEBUG`?"),
        "{report}"
    );
    let project =
        Project::with(&[("t.test", &module.replace('^', "")), ("b.cfg", "properties = my_board")]);
    project.th3gen("check .").exits(1).prints("2 problems");
}

#[test]
fn the_parsers_findings_come_in_the_same_run_and_a_missing_file_is_bad_input() {
    let project =
        Project::with(&[("t.test", &script("t", "SELEC 1;\n--result\n--glob [a\n--resutl"))]);
    project
        .th3gen("check t.test")
        .exits(1)
        .says("never closed")
        .says("unknown command")
        .says("syntax error");
    project.th3gen("check missing.test").refuses_with("missing.test");
}

#[test]
fn the_library_has_no_problems() {
    Project::default().th3gen("check lib:modules lib:configs").exits(0).prints("0 problems");
}
