//! `--compare`: each way in which two answers can differ is caught, and nothing else is.

#[path = "../support/mod.rs"]
pub mod support;

use support::{Project, Run, script};

/// Runs `body` with these rows in the table `t(a, b)` of the reference and of the tested database.
fn compare(reference: &str, tested: &str, body: &str, words: &str) -> Run {
    let table = |rows| format!("CREATE TABLE t(a, b); INSERT INTO t VALUES{rows};\n--run");
    let (reference, tested) = (table(reference), table(tested));
    let text =
        format!("--db 1\n--open :memory:\n{reference}\n--db 0\n{tested}\n--testcase q\n{body}");
    Project::with(&[("m.test", &script("m", &text))]).th3gen(&format!("make m.test {words}"))
}

const ALL: &str = "SELECT * FROM t;\n--compare 1";

#[test]
fn rows_may_come_in_any_order_unless_the_query_orders_them() {
    let run = |body: &str| compare("(1,2),(3,4)", "(3,4),(1,2)", body, "");
    assert_eq!(run(ALL).passes().summary().1, 2);
    run("-- No ORDER BY here\nSELECT a, 'ORDER BY' FROM (SELECT a FROM t ORDER BY rowid);\n--compare 1")
        .passes();
    run("SELECT * FROM t order by rowid;\n--compare 1").fails_with("all optimizations on");
    run("SELECT * FROM t /* ( ' */ AS \"(\" ORDER\n  BY rowid;\n--compare 1").fails_with("differ");
}

#[test]
fn any_difference_in_the_rows_is_an_error() {
    for tested in ["(1,2)", "(1,2),(3,4),(3,4)", "(1,4),(3,2)", "(2,1),(3,4)", "('1',2),(3,4)"] {
        compare("(1,2),(3,4)", tested, ALL, "").fails_with("differ from the reference's 2");
    }
    compare("(NULL,2)", "('nil',2)", ALL, "").fails_with("differ");
}

#[test]
fn a_difference_that_only_shows_with_optimizations_off_is_an_error() {
    // The overflow is in a column that an optimization leaves uncomputed.
    let body = "SELECT a FROM (SELECT a, abs(b) FROM t LIMIT 9 OFFSET 0);\n--compare 1";
    compare("(1,2)", "(1,-9223372036854775808)", body, "").fails_with("with optimizations off");
}

#[test]
fn a_reference_with_nothing_to_compare_is_an_error() {
    for sql in ["SELECT * FROM t WHERE 0", "SELECT * FROM missing"] {
        compare("(1,2)", "(1,2)", &format!("{sql};\n--compare 1"), "").fails_with("no rows");
    }
}

#[test]
fn a_closed_reference_is_an_error() {
    compare("(1,2)", "(1,2)", "SELECT 1;\n--compare 2", "").exits(1);
}

#[test]
fn each_adds_a_test_for_every_bit_of_the_mask() {
    let run = compare("(1,2)", "(1,2)", &format!("{ALL} each"), "").passes();
    assert_eq!(run.summary().1, 2 + 64);
}

#[test]
fn the_configured_optimizations_come_back_including_those_past_bit_32() {
    let having = "CREATE INDEX i ON t(a);\n--run\nSELECT 1 FROM t GROUP BY a HAVING a=1;\n--eqp";
    let run = |plan, words| compare("(1,2)", "(1,2)", &format!("{ALL}\n{having} {plan}"), words);
    run("SEARCH*", "").passes();
    run("SCAN*", "lib:configs/noopt.cfg").passes();
}

#[test]
fn a_bad_argument_is_refused() {
    for argument in ["", "7", "1 all"] {
        compare("(1,2)", "(1,2)", &format!("SELECT 1;\n--compare {argument}"), "")
            .refuses_with("is not a connection");
    }
}
