//! `th3gen multitest`. Lines differ by linker words or run options, so that they share one SQLite.

#[path = "../support/mod.rs"]
pub mod support;

mod resuming;
mod slurm;
mod source_tree;

use regex::Regex;
use support::{Project, Run, c_module, script};

/// `good` has two tests, and `bad` one that fails.
fn project(plan: &str) -> Project {
    let good = "--testcase one\nSELECT 1;\n--result 1\n--testcase two\nSELECT 2;\n--result 2";
    Project::with(&[
        ("good.test", &script("good", good)),
        ("bad.test", &script("bad", "--testcase wrong\nSELECT 1;\n--result 2")),
        ("plan", plan),
    ])
}

/// Such as `t01 Ok, t02 FAIL`.
fn verdicts(run: &Run) -> String {
    let line = Regex::new(r"(?m)^(t\d\d): .{58} (Ok|FAIL|Not run)").unwrap();
    let found = line.captures_iter(&run.stdout).map(|found| format!("{} {}", &found[1], &found[2]));
    found.collect::<Vec<_>>().join(", ")
}

/// The line that sums up, as far as its time.
fn totals(run: &Run) -> &str {
    let line = run.stdout.lines().find(|line| line.contains(" failures on "));
    line.and_then(|line| line.split(" in (").next()).unwrap_or_else(|| panic!("no summary: {run}"))
}

#[test]
fn a_short_plan_prints_the_summary_of_th3() {
    let long = "good.test --skip c1.none1 --skip c1.none2 --skip c1.none3 --skip c1.none4";
    let project = project(&format!("good.test\n\n# a comment\n{long}\n"));
    let run = project.th3gen("multitest plan --jobs 2").exits(0);
    let form = r"^t01: good\.test\.{49} Ok   \(00:0\d:\d\d\)
t02: good\.test --skip c1\.none1 --skip c1\.none2 --skip c1\.non\.\.\. Ok   \(00:0\d:\d\d\)
\*{79}
0 failures on 2 th3makes and 4 tests in \(00:0\d:\d\d\) 2 cores on \S+
SQLite 3\.\d+\.\d+ .{60,65}
$";
    assert!(Regex::new(form).unwrap().is_match(&run.stdout), "{run}");
    assert_eq!(run.stderr, "");
    assert!(project.read("th3-multitest/t02/test.log").contains("End c1.good"));
    project.shell("th3-multitest/t01/prog").passes();
    assert_eq!(
        project.shell("sh th3-multitest/t02/command.sh --only c1.good.one").summary(),
        (0, 1)
    );
}

#[test]
fn a_line_that_fails_in_any_way_does_not_stop_the_others() {
    let project = project(
        "bad.test\ngood.test -fno-such-flag\nends.test --only c1.ends.crash\n\
         ends.test --skip c1.ends.crash --timeout 3 --runner 'env HANG=1'\nabsent.test\n\
         good.test --only c1.none\ngood.test --runner true\ngood.test\n",
    );
    let body = "th3testBegin(p, \"crash\"); if( !getenv(\"HANG\") ) abort();\n\
                th3testBegin(p, \"hang\"); for(;;) sleep(1);";
    let prelude = "#include <stdlib.h>\n#include <unistd.h>";
    project.write("ends.test", c_module("ends", prelude, body));
    let run = project.th3gen("multitest plan --json r.json --junit r.xml");
    let failed: String = (1..=7).map(|n| format!("t0{n} FAIL, ")).collect();
    assert_eq!(verdicts(&run), failed + "t08 Ok", "{run}");
    assert_eq!(totals(&run), "7 failures on 8 th3makes and 3 tests");
    run.says("--> plan:5:1")
        .fails_with("c1.bad.wrong: result differs")
        .fails_with("t02: the build failed")
        .fails_with("c1.ends.crash: crashed")
        .fails_with("crashed: a hang")
        .fails_with("t05: no such file or folder: absent.test")
        .fails_with("no test ran")
        .fails_with("the program ended early");
    assert!(project.read("r.xml").contains(r#"tests="8" skipped="0" failures="7""#));
    assert!(project.read("r.json").contains(r#""passed":false,"failures":7,"not_run":0"#));
}

#[test]
fn a_line_whose_tools_are_missing_is_counted_apart() {
    let project = project(
        "good.test CC=no-such-cc\ngood.test --runner qemu-nonesuch\n\
         good.test --target nonesuch-elf\ngood.test sqlite3udl.c\ngood.test\n",
    );
    let run = project.th3gen("multitest plan").exits(0).prints("\n4 th3makes not run\n");
    assert_eq!(verdicts(&run), "t01 Not run, t02 Not run, t03 Not run, t04 Not run, t05 Ok");
    assert_eq!(totals(&run), "0 failures on 1 th3makes and 2 tests");
    run.prints("install qemu-user").prints("made from a source tree");
    project.th3gen("multitest plan --skip t05").fails_with("no test ran");
}

#[test]
fn paths_are_relative_to_where_they_were_typed() {
    let project = project("");
    project
        .write("my plans/p", "\u{feff}'../good.test' \\\r\n  --seed 1 # quick\r\n\tnear.test\r\n");
    project.write("my plans/near.test", project.read("good.test").replace("good", "near"));
    let run = project.th3gen("multitest 'my plans/p' -- bad.test --expect-fail *.bad").exits(0);
    assert_eq!(totals(&run), "0 failures on 2 th3makes and 6 tests");
    assert_eq!(
        project.th3gen("multitest 'my plans/p' -q --list").stdout,
        "t01: ../good.test --seed 1\n"
    );
}

#[test]
fn options_show_in_their_short_form() {
    let project = project("quick.rc -DSQLITE_THREADSAFE=0 -DSQLITE_ENABLE_RTREE -DX\n");
    project.th3gen("multitest plan --list").prints("t01: quick.rc ~THREADSAFE=0 ++RTREE -DX\n");
}

#[test]
fn bad_plans_and_words_are_refused_before_any_line_runs() {
    let project = project("good.test\ngood.test 'open\n");
    project.th3gen("multitest plan").refuses_with("plan:2");
    project.write("plan", "good.test\ngood.test --json r.json\n");
    project.th3gen("multitest plan").refuses_with("cannot have `--json`");
    project.write("plan", "# nothing\n");
    project.th3gen("multitest plan").refuses_with("has no lines");
    project.write("plan", "good.test\n");
    project.th3gen("multitest plan -q").refuses_with("no line of the plan is selected");
    project.th3gen("multitest plan --skip t09").refuses_with("matches no line");
    project.th3gen("multitest plan -- --list").refuses_with("cannot have `--list`");
    project.th3gen("multitest plan -- absent.cfg").refuses_with("no such file");
    project.th3gen("multitest plan --dir .").refuses_with("files that multitest did not make");
    assert!(!project.path("th3-multitest").exists() && !project.path("t01").exists());
}

#[test]
fn lines_never_use_more_cores_than_they_are_given() {
    let project = project(&"good.test --runner ./qemu-count --jobs 8\n".repeat(4));
    let count = "#!/bin/sh\necho + >> turns; sleep 0.3; echo - >> turns; exec \"$@\"\n";
    project.write("qemu-count", count);
    project.write("board", count);
    project.shell("chmod +x qemu-count board").exits(0);
    let most_at_once = |words: &str| {
        project.write("turns", "");
        let configs = "lib:configs/c1.cfg lib:configs/wal1.cfg";
        project.th3gen(&format!("multitest plan {words} {configs}")).exits(0);
        let turns = project.read("turns");
        let running = turns.lines().scan(0, |running, turn| {
            *running += if turn == "+" { 1 } else { -1 };
            Some(*running)
        });
        running.max().unwrap()
    };
    assert!(most_at_once("--jobs 2 --") <= 2);
    assert_eq!(most_at_once("--jobs 4 -- --runner ./board --jobs 1"), 1);
}

#[test]
fn three_shards_merged_give_the_lines_and_verdicts_of_one_run() {
    let project = project("good.test\nbad.test\ngood.test CC=no-such-cc\ngood.test --seed 1\n");
    let whole = project.th3gen("multitest plan").exits(1);
    let shard =
        |i, words| project.th3gen(&format!("multitest plan --shard {i}/3 --json {i}.json {words}"));
    assert_eq!(verdicts(&shard(1, "").exits(0)), "t01 Ok, t04 Ok");
    shard(2, "").exits(1);
    shard(3, "").exits(0);
    let merged = project.th3gen("report 2.json 3.json 1.json").exits(1);
    assert_eq!((verdicts(&merged), totals(&merged)), (verdicts(&whole), totals(&whole)));
    assert_eq!(merged.errors(), whole.errors());
    project.th3gen("report 1.json 3.json").fails_with("shard 2/3 is missing");
    shard(3, "-- --seed 2").exits(0);
    project.th3gen("report 1.json 2.json 3.json").fails_with("mismatched shard: 3.json");
}

#[test]
fn each_line_of_the_built_in_plan_is_well_formed_and_gives_every_module_a_turn() {
    let project = Project::default();
    let lines = project.th3gen("multitest --list").exits(0).stdout;
    let quick = project.th3gen("multitest -q --list").exits(0).stdout;
    assert!(lines.lines().count() >= 30 && (1..10).contains(&quick.lines().count()));
    let mut make = th3gen::cli::command().find_subcommand("make").unwrap().clone();
    make.build();
    for line in lines.lines() {
        let words = shlex::split(&line[5..].replace("sqlite3udl.c", "")).unwrap();
        let mut problems = th3gen::problem::Problems::default();
        let here = th3gen::inputs::Location::Builtin("configs".into());
        let words = th3gen::inputs::Words::sort(&words, &here, &make, None, &mut problems);
        assert!(problems.0.is_empty(), "{line}: {problems}");
        // Shards are dealt by configuration plus module, so N configurations reach every module.
        let shards = line.rsplit_once('/').map_or(1, |(_, count)| count.parse().unwrap());
        let has_all_pairs = !words.options.iter().any(|option| option.starts_with("--pair"));
        assert!(shards == 1 || has_all_pairs && shards <= words.configs.len(), "{line}");
    }
}
