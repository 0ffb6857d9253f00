//! `th3gen mutate`. All of these share one unoptimized SQLite.

#[path = "../support/mod.rs"]
pub mod support;

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;
use support::{Project, Run, c_module, script};

fn project() -> Project {
    let case = |name, sql, result| script(name, &format!("--testcase 1\n{sql}\n--result {result}"));
    Project::with(&[
        ("t/negative.test", &case("negative", "SELECT abs(-3);", "3")),
        ("t/positive.test", &case("positive", "SELECT abs(4);", "4")),
        ("t/upper.test", &case("upper", "SELECT upper('ab');", "AB")),
        ("careless.test", &case("careless", "SELECT typeof(abs(-3));", "integer")),
    ])
}

/// The line of each mutant that is listed, by its id.
fn rows(run: &Run) -> BTreeMap<&str, &str> {
    let id = |row: &'_ str| row.split(' ').position(|word| word.matches('/').count() == 2);
    let with_id = |row| Some((str::split(row, ' ').nth(id(row)?)?.trim_end_matches(':'), row));
    run.stdout.lines().filter_map(with_id).collect()
}

fn fate(row: &str) -> &str {
    row.split(':').next().unwrap()
}

fn fates(run: &Run) -> BTreeMap<&str, &str> {
    rows(run).into_iter().map(|(id, row)| (id, fate(row))).collect()
}

/// The fates of the mutants on the line with `text`, sorted.
fn fates_on<'a>(run: &'a Run, text: &str) -> Vec<&'a str> {
    let mut fates = Vec::from_iter(rows(run).into_values().filter(|r| r.contains(text)).map(fate));
    fates.sort_unstable();
    fates
}

/// The last line, without its time.
fn totals(run: &Run) -> &str {
    run.stdout.lines().last().unwrap().split(" in ").next().unwrap()
}

fn json(project: &Project, name: &str) -> Value {
    serde_json::from_str(&project.read(name)).unwrap()
}

#[test]
fn a_mutant_is_killed_only_while_a_test_checks_its_branch() {
    let project = project();
    let fates_with = |modules: &str| {
        let run = project.th3gen(&format!("mutate {modules} --function absFunc --show-all"));
        fates_on(&run.exits(1), "if( iVal<0 ){").join(" ")
    };
    assert_eq!(fates_with("t"), "killed killed");
    assert_eq!(fates_with("t/positive.test"), "killed unreached");
    assert_eq!(fates_with("t/positive.test careless.test"), "killed survived");
}

#[test]
fn survivors_are_listed_by_file_line_and_function_above_the_totals() {
    let run = project().th3gen("mutate careless.test --function absFunc").exits(1);
    let survivor = regex::Regex::new(
        r"(?m)^survived: func\.c:\d+ \(sqlite3\.c:\d+\) in absFunc, j\w+ absFunc/\d+/always: if\( iVal<0 \)\{$",
    );
    assert!(survivor.unwrap().is_match(&run.stdout), "{run}");
    let last = r"\nmutation: (\d+) killed, (\d+) survived, (\d+) unreached of (\d+) mutants in \d+\.\d+ seconds\n$";
    let (_, counts) = regex::Regex::new(last).unwrap().captures(&run.stdout).unwrap().extract();
    let [killed, survived, unreached, all] = counts.map(|count| count.parse::<usize>().unwrap());
    assert_eq!((killed + survived + unreached, survived), (all, rows(&run).len()));
}

#[test]
fn patching_and_reassembling_agree_on_which_are_killed() {
    let project = project();
    let words =
        "mutate careless.test t/upper.test --function absFunc --function upperFunc --show-all";
    let patched = project.th3gen(words).exits(1);
    let reassembled = project.th3gen(&format!("{words} --reassemble")).exits(1);
    let mut expected = fates(&patched);
    for fate in ["killed", "survived", "unreached"] {
        assert!(expected.values().any(|each| *each == fate), "{patched}");
    }
    expected.values_mut().filter(|fate| **fate == "unreached").for_each(|fate| *fate = "survived");
    assert_eq!(fates(&reassembled), expected);
}

/// A module that does `misdeed` once a mutant has made `abs(-3)` wrong.
fn reacting_with(misdeed: &str) -> Project {
    let prelude =
        "#include <signal.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>";
    let body = format!(
        r#"sqlite3_stmt *pStmt;
        int isWrong;
        th3testBegin(p, "1");
        sqlite3_prepare_v2(th3dbPointer(p, 0), "SELECT abs(-3)", -1, &pStmt, 0);
        isWrong = sqlite3_step(pStmt) != SQLITE_ROW || sqlite3_column_int(pStmt, 0) != 3;
        th3testCheckInt(p, SQLITE_OK, sqlite3_finalize(pStmt));
        if (isWrong) {{ {misdeed} }}"#
    );
    Project::with(&[("wild.test", &c_module("wild", prelude, &body))])
}

#[test]
fn a_wild_mutant_is_killed_at_a_cap_and_leaves_nothing_behind() {
    let stray = r#"if (fork() == 0) execl("/bin/sh", "sh", "-c", "sleep 2; touch $PROJECT/late", (char *)0);
        fclose(fopen("litter", "w")); _exit(0);"#;
    for (misdeed, reason) in [
        (stray, "failed"),
        ("for (;;) {}", "took too long"),
        ("for (;;) pause();", "took too long"),
        ("for (;;) memset(malloc(1 << 20), 1, 1 << 20);", "took too much memory"),
    ] {
        // A test that is slow unmutated has the time to reach the cap on memory.
        let otherwise = if reason.ends_with("memory") { "} else { usleep(500000);" } else { "" };
        let project = reacting_with(&format!("{misdeed} {otherwise}"));
        let mut command = project.command("th3gen");
        command.args("mutate wild.test --function absFunc --show-all".split(' '));
        let run = Run::of(command.env("PROJECT", project.path("")));
        let is_it = |row: &&str| row.contains("if( iVal<0 ){") && fate(row) == "killed";
        let row = rows(&run).into_values().find(is_it).unwrap_or_else(|| panic!("{run}"));
        assert!(row.contains(&format!("[c1.wild {reason}")), "{row}");
        if misdeed == stray {
            std::thread::sleep(Duration::from_millis(2500));
        }
        assert_eq!(std::fs::read_dir(project.path("")).unwrap().count(), 1);
    }
}

#[test]
fn a_failing_baseline_stops_the_run() {
    let project = project();
    project.write("wrong.test", script("wrong", "--testcase 1\nSELECT 1;\n--result 2"));
    let run = project.th3gen("mutate wrong.test --sample 3 --verbosity 0").fails_with("c1.wrong.1");
    assert!(!run.says("baseline").stdout.contains("mutation:"));
}

#[test]
fn an_interrupted_run_resumes_and_a_whole_one_does_not() {
    let interrupt = r#"if (getenv("TH3GEN")) kill(atoi(getenv("TH3GEN")), SIGINT); pause();"#;
    let project = reacting_with(interrupt);
    let words = "mutate wild.test --function absFunc --show-all --jobs 1";
    project.shell(&format!("export TH3GEN=$$; exec th3gen {words}")).exits(130);
    let resumed = project.th3gen(words).says("Resuming an interrupted run");
    let fresh = project.th3gen(words);
    assert!(!fresh.stderr.contains("Resuming"), "{fresh}");
    assert_eq!(fates(&resumed), fates(&fresh));
}

#[test]
fn mutants_are_narrowed_by_file_lines_and_seeded_sample() {
    let project = project();
    let list = |words: &str| project.th3gen(&format!("mutate t --list {words}")).exits(0).stdout;
    let file = list("--file hash.c");
    assert!(
        file.lines().all(|row| row.starts_with("mutant: hash.c:")) && file.contains(" in rehash,")
    );
    let place = Vec::from_iter(file.split([':', ' ', ')']).take(6));
    let both = Vec::from_iter(file.split_inclusive('\n').take(2)).concat();
    assert!(list(&format!("--lines {0}-{0}", place[5])).starts_with(&both));
    assert!(list(&format!("--file hash.c --lines 1-{}", place[3])).starts_with(&both));
    let (five, nine) = (list("--sample 5 --seed 1"), list("--sample 9 --seed 1"));
    assert!(five.lines().count() == 5 && five.lines().all(|row| nine.contains(row)));
    assert_ne!(five, list("--sample 5 --seed 2"));
    // Unoptimized, a function's branches are in its own symbol, but for those that are always inlined.
    let parser = list("--file parse.c --file vdbe.c");
    let is_in_own_symbol = |row: &str| {
        let words = Vec::from_iter(row.split([' ', ',', '/']));
        words[4] == words[7]
    };
    assert_eq!(parser.lines().find(|row| !is_in_own_symbol(row)), None);
    project.th3gen("mutate t --function absFunk").refuses_with("did you mean `absFunc`?");
    project.th3gen("mutate t --lines 1-2").refuses_with("no branch");
    project.th3gen("mutate t --lines 9-2").refuses_with("A no greater than B");
}

#[test]
fn since_keeps_the_lines_that_changed() {
    let project = project();
    project.th3gen("export x").exits(0);
    let old = project
        .read("x/sqlite3.c")
        .replace("if( iVal<0 ){\n        if(", "if( iVal<1 ){\n        if(");
    project.write(
        "old.c",
        format!("/* A line more, and others' line ends */\n{old}").replace('\n', "\r\n"),
    );
    let run = project.th3gen("mutate t --since old.c --show-all").exits(0);
    assert_eq!(fates_on(&run, "if( iVal<0 ){"), ["killed", "killed"]);
    assert_eq!(totals(&run), "mutation: 2 killed, 0 survived, 0 unreached of 2 mutants");
}

#[test]
fn comments_and_suppressions_set_mutants_apart() {
    let project = project();
    project.write("known.txt", "\u{feff}# Equivalent\r\nabsFunc if(iVal<0) # why\r\n\r\ngone\r\n");
    let words = "mutate careless.test --function absFunc --function strHash --suppress known.txt";
    let run = project.th3gen(&format!("{words} --show-all")).says("known.txt:4: `gone` matches no");
    let run = run.prints("apart by OPTIMIZATION comments: 2\n").prints("by suppressions: 2\n");
    assert!(!run.stdout.contains("iVal<0") && !run.stdout.contains("OPTIMIZATION-IF"), "{run}");
    assert!(totals(&run).ends_with(&format!("of {} mutants", rows(&run).len())));
    project.write("known.txt", "ok\nbad[\n");
    project.th3gen(words).refuses_with("known.txt:2");
}

#[test]
fn shards_merge_into_the_whole_and_only_into_it() {
    let project = project();
    let mutate = |more: &str| project.th3gen(&format!("mutate t --function absFunc {more}"));
    let whole = mutate("--json whole.json");
    mutate("--shard 1/2 --json 1.json");
    mutate("--shard 2/2 --json 2.json --jobs 1");
    mutate("--shard 2/2 --json other.json --sample 2");
    let merged = project.th3gen("report 2.json 1.json --json merged.json --junit all.xml").exits(1);
    assert_eq!((totals(&merged), rows(&merged)), (totals(&whole), rows(&whole)));
    assert!(merged.errors().is_empty() && project.read("all.xml").contains("unreached: func.c"));
    let statuses = |name| {
        let mutants = json(&project, name)["files"]["func.c"]["mutants"].take();
        Vec::from_iter(
            mutants.as_array().unwrap().iter().map(|m| format!("{} {}", m["id"], m["status"])),
        )
    };
    assert_eq!(statuses("merged.json"), statuses("whole.json"));
    project.th3gen("report 1.json").fails_with("2/2 is missing");
    project.th3gen("report 1.json 2.json 1.json").fails_with("repeated");
    project.th3gen("report 1.json other.json").fails_with("mismatched");
}

#[test]
fn the_json_file_points_each_mutant_at_its_source() {
    let project = project();
    project.th3gen("mutate careless.test --function absFunc --json out.json").exits(1);
    let file = &json(&project, "out.json")["files"]["func.c"];
    let survivors =
        file["mutants"].as_array().unwrap().iter().filter(|m| m["status"] == "Survived");
    let spans = survivors.map(|mutant| {
        let at =
            |end: &str, part: &str| mutant["location"][end][part].as_u64().unwrap() as usize - 1;
        let line = file["source"].as_str().unwrap().lines().nth(at("start", "line")).unwrap();
        &line[at("start", "column")..at("end", "column")]
    });
    assert!(Vec::from_iter(spans).contains(&"if( iVal<0 ){"));
}

#[test]
#[ignore = "needs npm"]
fn the_json_file_fits_the_published_schema() {
    let project = project();
    project.th3gen("mutate t --function absFunc --function strHash --json out.json").exits(1);
    project.write(
        "check.js",
        "const schema = require('./node_modules/mutation-testing-report-schema/src/mutation-testing-report-schema.json');
         const fits = new (require('ajv'))({validateFormats: false}).compile(schema);
         if (!fits(require('./out.json')) || fits({files: {}})) throw JSON.stringify(fits.errors);",
    );
    project
        .shell("npm install --prefix . ajv@8 mutation-testing-report-schema@3; node check.js")
        .exits(0);
}

#[test]
fn what_cannot_be_mutated_safely_is_refused_or_left_out() {
    let project = project();
    project.th3gen("mutate t -m32").refuses_with("only x86-64");
    project.th3gen("mutate t --sqlite system").refuses_with("needs SQLite's source");
    project.th3gen("mutate t -flto").refuses_with("-flto");
    project.th3gen("mutate t --set storage=native").refuses_with("only on RAM storage");
    let run = project.th3gen("mutate t lib:configs/native.cfg lib:configs/c1.cfg --sample 1");
    run.says("Leaving out native").says("on 3 pairs");
}
