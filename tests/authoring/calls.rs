//! `--cases` and `--tolerance`.

use crate::support::{Project, Run, c_module, script};

fn make(body: &str, words: &str) -> Run {
    Project::with(&[("t.test", &script("t", body))]).th3gen(&format!("make t.test {words}"))
}

#[test]
fn each_line_is_a_test_and_arguments_keep_their_types() {
    let body = "--testcase types
--null NULL
--cases SELECT typeof(?1), ?1
1 -> integer 1
0x10 -> integer 16
-9223372036854775808 -> integer -9223372036854775808
1.0 -> real 1.0

-- Arrows and commas inside a string are text.
'a, ~ -> ''b' -> text {a, ~ -> 'b}
'a'||char(10) -> wrong
x'41' -> blob A
null -> null NULL
--end
--testcase errors-and-statements
CREATE TABLE t(a UNIQUE);
--run
--cases INSERT INTO t VALUES(?1); SELECT sum(a) * ?2 FROM t
1, 10 -> 10
2, 10 -> 30
2, 10 -> SQLITE_CONSTRAINT {UNIQUE constraint failed: t.a}
--end
--cases SELECT 1 WHERE 0
->
--end
--result";
    let run = make(body, "lib:configs/c1.cfg lib:configs/utf16be.cfg").exits(1);
    assert_eq!(run.summary(), (2, 26), "{run}");
    run.fails_with("t.test:12: utf16be.t.types: result differs")
        .fails_with("call:     SELECT typeof(?1), ?1 with 'a'||char(10)")
        .fails_with("expected: wrong")
        .fails_with(r"got:      text {a\012}");
}

#[test]
fn only_one_number_within_the_tolerance_is_near() {
    let body = "--testcase near
--cases SELECT ?1
1.00000009 ~ 1
'12.5' ~ 12.5
9e999 ~ 9e999
1.0000002 ~ 1
NULL ~ 0
'zero' ~ 0
9007199254740993 ~ 9007199254740992
-9e999 ~ 9e999
--end
--tolerance 0.5
--if OMIT_NOTHING
--tolerance 100
--endif
--cases SELECT ?1
1.5 ~ 1
0.4 ~ 1
--end
--cases SELECT 1, ?1
1 ~ 1
--end
--cases SELECT ?1 WHERE 0
0 ~ 0
--end
--cases SELECT ?1 + ?2
1 -> nil
1, 2, 3 -> 3
--end";
    let run = make(body, "");
    let lines = run.errors().into_iter().filter_map(|error| error.strip_prefix(" t.test:"));
    let lines: Vec<&str> = lines.map(|rest| rest.split(':').next().unwrap()).collect();
    assert_eq!(lines, ["7", "8", "9", "10", "11", "19", "22", "25", "28", "29"], "{run}");
    run.fails_with("expected: 1 within 1e-7")
        .fails_with("expected: 1 within 0.5")
        .fails_with("the SQL takes 2 arguments, but the call gives 3");
}

#[test]
fn a_table_survives_every_fault_and_a_missing_transaction_in_it_is_caught() {
    let body = "CREATE TABLE t(a);\n--run\n--tolerance 0.01\n--open test.db\n--testcase a
--cases INSERT INTO t VALUES(?1); SELECT count(*) / 3.0 FROM t
'long enough to need memory' ~ 0.33
X'00' ~ 0.67
--end";
    make(body, "--fault all").passes().prints("Fault points tried, crash");
    make(&body.replace("--cases", "--crash\n--atomic\n--cases"), "").fails_with("c1.t.a@crash:");
}

#[test]
fn a_tolerance_ends_with_its_module() {
    let table = "--testcase a\n--cases SELECT ?1\n1 ~ 2\n--end";
    let (loose, tight) = (script("a", &format!("--tolerance 5\n{table}")), script("b", table));
    let project = Project::with(&[("a.test", &loose), ("b.test", &tight)]);
    let run = project.shell("th3gen make a.test b.test --build-only && ./prog");
    assert_eq!(run.fails_with("c1.b.a: result is not within").summary(), (1, 2));
}

#[test]
fn every_malformed_line_is_refused_at_its_place() {
    let body =
        "--cases SELECT ?1\n1 => 1\nabc -> 1\n1 ~ nil\n--end\n--tolerance -1\n--cases\n--end";
    make(body, "")
        .refuses_with("t.test:3:3")
        .says("t.test:4:1")
        .says("`nil` is not a number")
        .says("`-1` cannot be a tolerance")
        .says("`--cases` needs SQL");
}

#[test]
fn c_can_make_calls_and_check_records() {
    let body = r#"th3testBegin(p, "a");
th3testCheckCall(p, 0, "SELECT ?1 || ?2", "'a', 2", "a2");
th3testCheckCallNear(p, 0, "SELECT ?1 / 3.0", "1", "0.33", "0.01");
th3testCheckCallNear(p, 0, "SELECT ?1 / 3.0", "1", "0.33", 0);
th3testCheckRecord(p, 0, "query I rowsort\nVALUES(2), (1)\n----\n1\n2\n");
th3testCheckRecord(p, 0, "statement error\nSELECT 1\n");"#;
    let run = Project::with(&[("t.test", &c_module("t", "", body))]).th3gen("make t.test");
    let run =
        run.fails_with("t.test:7: c1.t.a: result is not").fails_with("t.test:9: c1.t.a: the st");
    assert_eq!(run.summary(), (2, 5));
}

#[test]
#[ignore = "needs ../shared"]
fn the_shared_example_passes() {
    let example = crate::shared("examples/pass/table.test");
    let run = Project::default().th3gen(&format!("make {}", example.display()));
    assert_eq!(run.passes().summary(), (0, 6));
}
