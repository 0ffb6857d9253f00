//! Merging the result files of `make --shard`.

use serde_json::Value;

use crate::support::{Project, Run};
use crate::{json, junit, project};

const CONFIGS: &str = "lib:configs/c1.cfg lib:configs/wal1.cfg";

fn shards(project: &Project, words: &str) -> [Run; 3] {
    [1, 2, 3].map(|i| project.th3gen(&format!("make {words} --shard {i}/3 --json {i}.json")))
}

fn without_times(mut value: Value) -> Value {
    match &mut value {
        Value::Object(map) => {
            map.remove("milliseconds");
            map.values_mut().for_each(|each| *each = without_times(each.take()));
        }
        Value::Array(items) => items.iter_mut().for_each(|each| *each = without_times(each.take())),
        _ => {}
    }
    value
}

/// Holds the merged shards to the whole run, and returns the report.
fn merged_as_whole(project: &Project, words: &str) -> Run {
    let whole = project.th3gen(&format!("make {words} --json whole.json --junit whole.xml"));
    let merged = project.th3gen("report 3.json 1.json 2.json --json all.json --junit all.xml");
    assert_eq!((merged.code, merged.summary()), (whole.code, whole.summary()), "{merged}");
    assert_eq!(merged.errors(), whole.errors());
    assert_eq!(junit(project, "all.xml"), junit(project, "whole.xml"));
    let [all, whole] = ["all.json", "whole.json"].map(|name| without_times(json(project, name)));
    assert_eq!(all, whole);
    merged
}

#[test]
fn three_shards_give_the_tests_and_verdicts_of_one_run() {
    let project = project();
    let words = format!(". {CONFIGS}");
    shards(&project, &words);
    assert_eq!(merged_as_whole(&project, &words).exits(1).summary(), (2, 9));
}

#[test]
fn a_configuration_that_ran_nothing_in_any_shard_fails_the_whole() {
    let project = project();
    project.write("idle.cfg", "page_size = 1024\n");
    let words = format!(". {CONFIGS} --pair *.absent");
    assert!(shards(&project, &words).iter().all(|run| run.code == Some(0)));
    merged_as_whole(&project, &words).fails_with("idle: no test ran under this configuration");
}

#[test]
fn a_fault_that_struck_in_no_shard_fails_the_whole() {
    let project = project();
    let words = ". --skip c1.bad --fault full";
    assert!(shards(&project, words).iter().all(|run| run.code == Some(0)));
    merged_as_whole(&project, words).fails_with("no full fault ever struck");
}

#[test]
fn shards_that_all_skip_their_modules_fail_the_whole() {
    let project = project();
    assert!(shards(&project, ". --only c1.absent").iter().all(|run| run.code == Some(0)));
    merged_as_whole(&project, ". --only c1.absent").fails_with("no test ran");
}

#[test]
fn a_configuration_that_fails_in_each_shard_counts_once() {
    let project = project();
    project.write("broken.cfg", "storage = nonesuch\n");
    shards(&project, ".");
    assert_eq!(merged_as_whole(&project, ".").fails_with("nonesuch").summary().0, 1);
}

#[test]
fn a_missing_repeated_or_mismatched_shard_fails() {
    let project = project();
    let words = ". --skip c1.bad";
    shards(&project, words);
    project.th3gen("report 1.json 2.json 3.json").passes();
    project.th3gen("report 1.json 3.json --json part.json").fails_with("shard 2/3 is missing");
    project.th3gen("report part.json").fails_with("shard 2/3 is missing");
    project.th3gen("report 1.json 2.json 3.json 2.json").fails_with("shard 2/3 is repeated");

    let third = |words: &str| {
        project.th3gen(&format!("make {words} --json 3.json")).exits(0);
        project.th3gen("report 1.json 2.json 3.json")
    };
    third(&format!("{words} --shard 3/4")).fails_with("one of 4 shards, not 3");
    third(&format!("{words} --shard 3/3 --seed 1")).fails_with("differ in their options");
    third(&format!("{words} --shard 3/3 -Wl,-O1")).fails_with("differ in their compiler words");
    third(&format!("{words} --shard 3/3 {CONFIGS}").replace("c1.bad", "*.bad"))
        .fails_with("configurations");
}

#[test]
fn shards_match_across_folders_and_cores_but_not_across_edits() {
    let project = Project::default();
    for machine in ["a", "b"] {
        let body = "--testcase one\n--read query.sql\n--result 1";
        project.write(&format!("{machine}/m.test"), crate::script("m", body));
        project.write(&format!("{machine}/query.sql"), "SELECT 1;");
    }
    project.th3gen("make a/m.test --shard 1/2 --json 1.json --jobs 1").passes();
    let second = || {
        project.th3gen("make b/m.test --shard 2/2 --json 2.json --jobs 2").exits(0);
        project.th3gen("report 1.json 2.json")
    };
    second().passes();
    project.write("b/query.sql", "SELECT 2;");
    second().fails_with("differ in their modules");
}

#[test]
fn an_edit_to_an_included_file_is_noticed_however_the_include_was_saved() {
    let project = project();
    let text = "\u{feff}Include = \"my base.cfg\"  # why\r\n";
    project.write("my.cfg", Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
    for shard in [1, 2] {
        project.write("my base.cfg", format!("cache_size = {shard}0"));
        project
            .th3gen(&format!("make good.test my.cfg --shard {shard}/2 --json {shard}.json"))
            .exits(0);
    }
    project.th3gen("report 1.json 2.json").fails_with("differ in their configurations");
}
