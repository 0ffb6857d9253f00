//! What `make` saves.

use crate::support::script;
use crate::{json, junit, project};

#[test]
fn junit_has_each_case_with_its_outcome() {
    let project = project();
    project.th3gen("make . --junit out/r.xml").exits(1);
    let cases = junit(&project, "out/r.xml");
    let cases: Vec<_> = cases.iter().map(|(name, outcome)| format!("{name}: {outcome}")).collect();
    let expected = [
        "c1.absent absent: skipped: needs WAL",
        "c1.bad right: ok",
        "c1.bad wrong: failure: result differs",
        "c1.good one: ok",
        "c1.good two: ok",
    ];
    assert_eq!(cases, expected);
}

#[test]
fn json_has_its_version_totals_and_whole_values_at_any_verbosity() {
    let project = project();
    project.th3gen("make . --json r.json --verbosity 0").exits(1);
    let file = json(&project, "r.json");
    let head = ["version", "passed", "errors", "tests"].map(|key| file[key].to_string());
    assert_eq!(head, ["1", "false", "1", "4"]);
    let failure = &file["results"]["configs"][0]["units"][1]["section"]["failures"][0];
    assert_eq!(failure["id"], "c1.bad.wrong");
    assert_eq!(failure["details"].to_string(), r#"[["expected","1 2"],["got","1 3"]]"#);
    project.th3gen("report r.json").fails_with("bad.test:4: c1.bad.wrong: result differs");
}

#[test]
fn what_fails_only_the_whole_run_fails_the_files_too() {
    let project = project();
    project.th3gen("make . --only c1.absent --json r.json --junit r.xml").exits(1);
    assert_eq!(json(&project, "r.json")["passed"], false);
    assert_eq!(junit(&project, "r.xml")["th3 whole run"], "failure: no test ran");
}

#[test]
fn a_known_failure_is_skipped_and_not_failed() {
    let project = project();
    project.th3gen("make . --expect-fail c1.bad.wrong --json r.json --junit r.xml").passes();
    assert_eq!(junit(&project, "r.xml")["c1.bad wrong"], "skipped: known failure: result differs");
    project.th3gen("report r.json").passes();
}

#[test]
fn any_result_stays_text_in_xml() {
    let project = project();
    let sql = "SELECT '<a>&]]>', char(1, 27) || '[0m', char(65535), CAST(x'ff' AS TEXT);";
    project.write("odd.test", script("odd", &format!("--testcase <&>\n{sql}\n--result x")));
    project.th3gen("make odd.test --junit r.xml").exits(1);
    assert_eq!(junit(&project, "r.xml")["c1.odd <&>"], "failure: result differs");
    let xml = project.read("r.xml");
    assert!(xml.contains(r"&lt;a&gt;&amp;]]&gt; {\001\033[0m} � �"), "{xml}");
}

#[test]
fn results_of_an_earlier_run_do_not_outlive_a_failed_build() {
    let project = project();
    project.th3gen("make . --skip c1.bad --json r.json --junit r.xml").passes();
    project.th3gen("make . -fno-such-flag --json r.json --junit r.xml").exits(2);
    assert!(!project.path("r.json").exists() && !project.path("r.xml").exists());
}

#[test]
fn no_input_is_written_over() {
    let project = project();
    let module = project.read("good.test");
    project.th3gen("make --junit good.test bad.test").refuses_with("will not be overwritten");
    assert_eq!(project.read("good.test"), module);
    project.th3gen("make . --json r.json").exits(1);
    project.th3gen("report r.json --json ./r.json").refuses_with("is an input");
    project.th3gen("report r.json").exits(1);
}

#[test]
fn a_file_that_is_cut_short_or_of_another_version_is_refused() {
    let project = project();
    project.th3gen("make . --skip c1.bad --json r.json").passes();
    let text = project.read("r.json");
    project.write("cut.json", &text[..text.len() - 20]);
    project.th3gen("report cut.json").refuses_with("cut.json is not a whole result file");
    project.write("new.json", text.replace("\"version\":1", "\"version\":2"));
    project.th3gen("report new.json").refuses_with("of version 2");
    project.write("a.log", "With SQLite");
    project.th3gen("report r.json a.log").refuses_with("a log and a result file");
}
