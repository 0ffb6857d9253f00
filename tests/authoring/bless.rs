//! `make --bless` and `--pass-rates`.

use crate::support::{Project, c_module, script};

const BEFORE: &str = "/* SCRIPT_MODULE_NAME: t */
--testcase exact
SELECT 1, 'é b';
--result\t  old  
--testcase was-empty
SELECT 2;
--result
--testcase now-empty
--result 3
--testcase json
SELECT '[\"a b\"]';
--json []
--json-block
[
]
--end
--testcase rows
VALUES(1.0, 'a' || char(10)), (NULL, X'00');
--rows
--end
SELECT 1 WHERE 0;
--rows
1
--end
--testcase calls
--cases SELECT upper(?1)
'a -> b'   ->   wrong
'c' -> C
'd' ->
--end
--testcase last
SELECT 4;
--result 5";

const AFTER: &str = "/* SCRIPT_MODULE_NAME: t */
--testcase exact
SELECT 1, 'é b';
--result\t  1 {é b}  
--testcase was-empty
SELECT 2;
--result 2
--testcase now-empty
--result
--testcase json
SELECT '[\"a b\"]';
--json [\"a b\"]
--json-block
[\"a b\"]
--end
--testcase rows
VALUES(1.0, 'a' || char(10)), (NULL, X'00');
--rows
1.0, 'a'||char(10)
NULL, X'00'
--end
SELECT 1 WHERE 0;
--rows
--end
--testcase calls
--cases SELECT upper(?1)
'a -> b'   ->   {A -> B}
'c' -> C
'd' -> D
--end
--testcase last
SELECT 4;
--result 4";

#[test]
fn only_the_expected_text_changes_whatever_the_encoding_and_line_ends() {
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n").replacen("\r\n", "\n", 2)).into(),
        |text| format!("\u{feff}{text}\n").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        let project = Project::default();
        project.write("t.test", encode(BEFORE));
        let run = project.th3gen("make t.test lib:configs/c1.cfg lib:configs/wal1.cfg --bless");
        let run = run.exits(0).prints("\n+--result 2").says("Checks blessed: 10. Errors left: 0.");
        assert!(
            run.stdout
                .split("\n--- t.test")
                .nth(1)
                .unwrap()
                .lines()
                .all(|line| !line.starts_with(' '))
        );
        assert_eq!(std::fs::read(project.path("t.test")).unwrap(), encode(AFTER));
        project.th3gen("make t.test").passes();
    }
}

#[test]
fn checks_on_which_configurations_disagree_are_left_and_the_rest_are_blessed() {
    let body = "--testcase one-passes\nPRAGMA journal_mode;\n--result delete
--testcase both-fail\nPRAGMA journal_mode;\n--result none
--testcase one-runs\n--if WAL\nPRAGMA journal_mode;\n--result old\n--endif";
    let project = Project::with(&[("t.test", &script("t", body))]);
    let run = project.th3gen("make t.test lib:configs/c1.cfg lib:configs/wal1.cfg --bless");
    run.exits(1).says("c1 and wal1 disagree").says("t.test:4:1").says("t.test:7:1");
    assert_eq!(project.read("t.test"), script("t", &body.replace("old", "wal")));
}

#[test]
fn text_that_would_not_read_back_and_inexact_checks_are_left() {
    let body = "--testcase newline\nSELECT 'a' || char(10) || '--testcase b';\n--result
--testcase bytes\nSELECT X'FF';\n--result
--testcase spaces\nSELECT 'a  b';\n--json-block\n--end
--testcase trailing\nSELECT 'a ';\n--json
--testcase ending\nSELECT '--end';\n--json-block\n--end
--testcase zero\nSELECT X'00';\n--result
--testcase glob\nSELECT 1;\n--glob 2*
--testcase near\n--cases SELECT ?1\n1 ~ 2\n--end
--testcase known\nSELECT 1;\n--result 2";
    let project = Project::with(&[("t.test", &script("t", body))]);
    let run = project.th3gen("make t.test --bless --expect-fail *.known").exits(1);
    assert_eq!(run.stderr.matches("would not read back").count(), 6, "{run}");
    assert_eq!(project.read("t.test"), script("t", body));
}

#[test]
fn nothing_is_blessed_after_a_crash() {
    let (wrong, crash) =
        (script("t", "SELECT 1;\n--result 2"), c_module("u", "#include <stdlib.h>", "abort();"));
    let project = Project::with(&[("t.test", &wrong), ("u.test", &crash)]);
    project.th3gen("make t.test u.test --bless").exits(1).says("nothing is blessed after a crash");
    assert_eq!(project.read("t.test"), wrong);
}

#[test]
fn pass_rates_are_summed_over_configurations() {
    let table = script("some", "--cases SELECT ?1\n1 -> 1\n2 -> 2\n3 -> 4\n--end");
    let project = Project::with(&[("a.test", &table), ("b.test", &script("all", "--result"))]);
    let run =
        project.th3gen("make . lib:configs/c1.cfg lib:configs/wal1.cfg --pass-rates").exits(1);
    let rows = run.stdout.lines().skip_while(|line| !line.starts_with("Module ")).skip(1);
    let rows = Vec::from_iter(rows.map(|row| Vec::from_iter(row.split_whitespace()).join(" ")));
    assert_eq!(rows, ["all 2 2 100.0%", "some 4 6 66.6%", "All modules 6 8 75.0%"]);
}
