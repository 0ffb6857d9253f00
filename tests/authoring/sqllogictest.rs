//! sqllogictest files as modules.

use crate::shared;
use crate::support::{Project, Run};

/// The hashes are those that `md5sum` gives.
const RIGHT: &str = "hash-threshold 4

statement ok
CREATE TABLE t(a, b);
# A comment does not end the record.
INSERT INTO t VALUES(10, 'b'), (9, ''), (10, 'a'), (NULL, 'é' || char(9))

statement error
INSERT INTO missing VALUES(1)

query IT rowsort
SELECT a, b FROM t
----
10
a
10
b
9
(empty)
NULL
@@@

query IRI valuesort
SELECT 4294967298, 2 / 3.0, -2147483648
----
-2147483648
0.667
2

query I nosort same
WITH c(i) AS (VALUES(1) UNION ALL SELECT i + 1 FROM c WHERE i < 100) SELECT i FROM c
----
100 values hashing to d632eba71107bf7bc3ec423eab256d78

query I
SELECT a FROM t WHERE 0

query I
SELECT 1 UNION ALL SELECT abs(-9223372036854775808)
----
1

skipif SQLite # not ours
statement ok
nonsense

skipif mysql
onlyif mssql
halt

onlyif sqlite
statement ok
DROP TABLE t

halt

nonsense
";

fn make(text: &str, words: &str) -> Run {
    Project::with(&[("t.slt", text)]).th3gen(&format!("make t.slt {words}"))
}

#[test]
fn a_right_file_passes_with_any_line_ends_and_encoding() {
    let configs = "lib:configs/c1.cfg lib:configs/utf16le.cfg";
    assert_eq!(make(RIGHT, configs).passes().summary(), (0, 16));
    let untidy = RIGHT.replace("----", "---- ").replace("667", "667 ").replace("\n\n", "\n \n");
    assert_eq!(make(&untidy.replace('\n', "\r\n"), "").passes().summary(), (0, 8));
}

#[test]
fn records_run_under_every_kind_of_fault() {
    let run = make(RIGHT, "--fault oom,ioerr,full,crash,interrupt --fault-limit 60").passes();
    assert!(run.summary().1 > 500, "{run}");
    assert_eq!(make(RIGHT, "--only c1.t.11@oom:3").passes().summary(), (0, 1));
}

#[test]
fn each_planted_mistake_is_one_error_at_its_record() {
    let mistakes = [
        ("statement error\nINSERT INTO missing", "statement ok\nINSERT INTO missing"),
        ("IT rowsort", "IT nosort"),
        ("0.667", "0.666"),
        ("6d78", "6d79"),
        ("WHERE 0", "WHERE a = 9"),
        ("query I\nSELECT 1 UNION", "query II\nSELECT 1 UNION"),
        ("statement ok\nDROP", "statement error\nDROP"),
        ("halt\n\nnonsense", "query I\nSELECT missing\n\nquery I\nSELECT 1\n----\n1\n2"),
    ];
    let text =
        mistakes.iter().fold(RIGHT.to_owned(), |text, (right, wrong)| text.replace(right, wrong));
    let run = make(&text, "")
        .fails_with("t.slt:8: c1.t.8: the statement failed: SQLITE_ERROR, no such table: missing")
        .fails_with("c1.t.11: result differs")
        .fails_with("c1.t.23: result differs")
        .fails_with("c1.t.30: result differs")
        .fails_with("c1.t.35: result differs")
        .fails_with("c1.t.38: the query has 1 columns, but the record gives types for 2")
        .fails_with("c1.t.52: the statement succeeded, but must fail")
        .fails_with("c1.t.55: the query failed")
        .fails_with("c1.t.58: result differs");
    assert_eq!(run.summary(), (9, 10));
    assert_eq!(make(&text, "--only c1.t.35").fails_with("got:      9").summary(), (1, 1));
}

#[test]
fn queries_with_one_label_must_agree_even_with_one_that_is_skipped() {
    let query = |condition: &str, label: &str, value: u8, recorded: &str| {
        format!("{condition}\nquery I nosort {label}\nSELECT {value}\n----\n{recorded}\n\n")
    };
    let text = [
        query("", "a", 1, "1"),
        query("", "a", 1, "1 values hashing to b026324c6904b2a9cb4b88d6d61c81d1"),
        query("", "a", 2, "2"),
        query("onlyif mysql", "b", 3, "3"),
        query("", "b", 4, "4"),
        query("", "c", 5, "5"),
        query("onlyif mysql", "c", 6, "6"),
    ];
    let run = make(&text.concat(), "")
        .fails_with("c1.t.14: result differs from that of another query with this label")
        .fails_with("c1.t.26: result differs from")
        .fails_with("c1.t.32: result differs from");
    assert_eq!(run.summary(), (3, 5));
}

#[test]
fn running_out_of_memory_is_not_the_error_that_a_record_allows() {
    let sql = "SELECT length(randomblob(9000000))";
    make(&format!("statement error\n{sql}\n\nquery I\n{sql}"), "--set heap=1M")
        .fails_with("c1.t.1: the statement failed: SQLITE_NOMEM")
        .fails_with("c1.t.4: the query failed: SQLITE_NOMEM");
}

#[test]
fn a_module_takes_as_much_of_its_path_as_sets_it_apart() {
    let names = ["a/10/good.test", "b/10/good.test", "b/20/good.test", "b/20/one.off.slt"];
    let project = Project::with(&names.map(|name| (name, "statement ok\nSELECT 1")));
    project
        .th3gen("list .")
        .prints("module a_10_good\t")
        .prints("module b_10_good\t")
        .prints("module 20_good\t")
        .prints("case one_off.1\n");
}

#[test]
fn every_malformed_record_is_refused() {
    make("query X\nSELECT 1\n\nquery I sorted\nSELECT 1\n\nstatment ok\n\nstatement maybe\nx\n\nquery I\n----\n\nonlyif", "")
        .refuses_with("`X` is not a list of column types")
        .says("unknown sort `sorted`")
        .says("did you mean `statement`?")
        .says("t.slt:9:1")
        .says("this record has no SQL")
        .says("this condition is incomplete");
}

#[test]
#[ignore = "needs ../shared"]
fn the_public_corpus_gives_the_counts_of_the_reference_runner() {
    let counts = std::fs::read_to_string(shared("corpus/sqllogictest/counts.tsv")).unwrap();
    assert!(counts.lines().count() > 1);
    for line in counts.lines().skip(1) {
        let fields: Vec<&str> = line.split('\t').collect();
        let file = shared("corpus/sqllogictest").join(fields[0]);
        let run = Project::default().th3gen(&format!("make {}", file.display()));
        assert_eq!(
            run.summary(),
            (fields[1].parse().unwrap(), fields[2].parse().unwrap()),
            "{run}"
        );
    }
}

#[test]
#[ignore = "needs ../shared, arm-none-eabi-gcc and QEMU"]
fn a_public_file_passes_on_a_cortex_m3() {
    let file = shared("corpus/sqllogictest/select1.test");
    let run = Project::default().th3gen(&format!("make {} cortex-m3.rc", file.display()));
    assert_eq!(run.passes().prints("32-bit").summary(), (0, 1031));
}
