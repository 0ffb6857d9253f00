//! Run options, the log, and what a module may not leave behind.

use crate::support::{Project, Run, c_module, script};
use crate::{PASSING, project};

const THREE_CASES: &str = "--testcase a\nCREATE TABLE t(x); INSERT INTO t VALUES(1);\n--result
--testcase b\nUPDATE t SET x = 2; SELECT x FROM t;\n--result wrong
--testcase c\nSELECT x FROM t;\n--result 2";

/// `prog` holds the modules `m`, whose case `b` fails, and `n`, under `c1` and `wal1`.
fn built() -> Project {
    let project = project(THREE_CASES);
    project.write(
        "n.test",
        c_module("n", "", "th3testBegin(p, th3format(p, \"n%d\", 1)); th3testCheckInt(p, 1, 1);"),
    );
    project.write("all.rc", "m.test n.test lib:configs/c1.cfg lib:configs/wal1.cfg");
    project.th3gen("make all.rc --build-only").exits(0);
    project
}

/// Runs the program alone and through `make`, which must print the same log.
fn both(project: &Project, options: &str) -> Run {
    let alone = Run::of(project.command("./prog").args(shlex::split(options).unwrap()));
    for jobs in if options.is_empty() { 1..=3 } else { 3..=3 } {
        let made = project.th3gen(&format!("make all.rc --jobs {jobs} {options}"));
        assert_eq!((made.timeless(), made.code), (alone.timeless(), alone.code), "{options}");
    }
    alone
}

#[test]
fn selection_counts_only_what_is_selected_and_keeps_earlier_state() {
    let project = built();
    for (options, errors, tests) in [
        ("", 2, 8),
        ("--only c1.m.c", 0, 1),
        ("--only c1.m.b", 1, 1),
        ("--only '*.n1'", 0, 2),
        ("--only wal1.m --only c1.n", 1, 4),
        ("--skip '*.b'", 0, 6),
        ("--skip '*.m'", 0, 2),
        ("--start-after c1.m.b", 1, 5),
        ("--fail-fast", 1, 2),
        ("--only nothing", 1, 0),
        ("--expect-fail '*.m.b'", 0, 8),
        ("--expect-fail '*.m.[bc]'", 2, 8),
    ] {
        let run = both(&project, options).exits(i32::from(errors > 0));
        assert_eq!(run.summary(), (errors, tests), "{options}");
        assert_eq!(run.errors().is_empty(), errors == 0, "{options}");
    }
    assert_eq!(both(&project, "--list --only 'c1.m.[ab]'").exits(0).stdout, "c1.m.a\nc1.m.b\n");
    project.shell("./prog --seed x").exits(2);
}

#[test]
fn shards_together_are_the_whole() {
    let project = built();
    for count in [2, 5] {
        let parts =
            (1..=count).map(|index| both(&project, &format!("--shard {index}/{count}")).summary());
        assert_eq!(parts.fold((0, 0), |sum, part| (sum.0 + part.0, sum.1 + part.1)), (2, 8));
    }
}

#[test]
fn verbosity_changes_the_lines_and_not_the_verdict() {
    let project = built();
    for level in 0..=4 {
        let run = both(&project, &format!("--verbosity {level}")).exits(1);
        let shows = ["th3: 2 errors", "Config-begin c1.", "Begin c1.m", "c1.m.a"]
            .map(|line| run.stdout.contains(line));
        assert_eq!(shows, [level >= 1, level >= 2, level >= 3, level >= 4]);
        assert_eq!(run.stdout.is_empty(), level == 0);
    }
}

#[test]
fn baked_options_are_defaults_that_the_command_line_replaces() {
    let project = project(THREE_CASES);
    project.th3gen("make m.test --only '*.c' --build-only -o baked").exits(0);
    project.shell("./baked").passes();
    assert_eq!(project.shell("./baked --only c1.m.b").summary(), (1, 1));
}

#[test]
fn a_module_gives_the_same_log_alone_as_after_others() {
    let noisy = "--testcase a\nPRAGMA soft_heap_limit = 9; PRAGMA hard_heap_limit = 900000; CREATE TABLE t AS SELECT random();\n--run\n--null x\n--column-names 1\n--result";
    let project = project(
        "--testcase a\nSELECT random(), datetime('now'), NULL, count(*) FROM sqlite_master; PRAGMA hard_heap_limit;\n--result shown",
    );
    project.write("noisy.test", script("noisy", noisy));
    let alone = project.th3gen("make m.test").fails_with(" nil 0 0");
    project.th3gen("make noisy.test m.test --build-only").exits(0);
    assert_eq!(project.shell("./prog").errors(), alone.errors());
    assert_eq!(project.th3gen("make m.test --fault all").errors(), alone.errors());
    assert_ne!(project.th3gen("make m.test --seed 1").errors(), alone.errors());
}

#[test]
fn only_errors_start_with_a_space_whatever_a_test_prints() {
    let body =
        "th3print(p, \" a\\n b\"); printf(\" c\\n d\"); fflush(stdout); th3testCheckInt(p, 1, 1);";
    let project = Project::with(&[("m.test", &c_module("m", "#include <stdio.h>", body))]);
    project.th3gen("make m.test").passes().prints("\t a\n\t b\n\t c\n\t d\n");
}

#[test]
fn leaks_are_errors_of_the_module_that_made_them() {
    let leaky = |name, leak| {
        c_module(
            name,
            "",
            &format!(
                "sqlite3 *db = th3dbPointer(p, 0); sqlite3_stmt *s; {leak}; th3testCheckInt(p, 1, 1);"
            ),
        )
    };
    let project = Project::with(&[
        ("a.test", &leaky("a", "sqlite3_malloc(8)")),
        ("b.test", &leaky("b", "sqlite3_prepare_v2(db, \"SELECT 42\", -1, &s, 0)")),
        (
            "c.test",
            &leaky(
                "c",
                "sqlite3_open(\"test.db\", &db); sqlite3_exec(db, \"CREATE TABLE t(a); BEGIN EXCLUSIVE\", 0, 0, 0)",
            ),
        ),
        ("d.test", &script("d", "--testcase a\nCREATE TABLE t(a);\n--result")),
    ]);
    project
        .th3gen("make . lib:configs/sharedcache.cfg lib:configs/fixedheap.cfg --build-only")
        .exits(0);
    let run = project
        .shell("./prog")
        .fails_with("sharedcache.a: leaked 8 bytes")
        .fails_with("sharedcache.b: leaked a statement, never finalized: SELECT 42")
        .fails_with("fixedheap.c: leaked 1 open file");
    assert!(!run.errors().iter().any(|line| line.contains("d.test")), "{run}");
}

#[test]
fn a_crash_or_a_hang_names_its_test_and_make_goes_on() {
    let prelude = "#include <signal.h>\n#include <stdlib.h>\n#include <unistd.h>\nint deep(volatile char *z){ volatile char a[999]; a[0] = *z; return deep(a) + a[0]; }";
    for (ending, is_seen_alone) in [
        ("*(volatile int *)0 = 1", true),
        ("deep(\"\")", true),
        ("exit(0)", true),
        ("for(;;){}", true),
        ("_exit(0)", false),
        ("raise(SIGKILL)", false),
    ] {
        let dies = c_module(
            "dies",
            prelude,
            &format!("th3testBegin(p, \"here\"); th3testCheckInt(p, 1, 1); {ending};"),
        );
        let project = project(PASSING);
        project.write("dies.test", dies);
        let run = project.th3gen("make dies.test m.test --timeout 2 --jobs 1 -o prog");
        assert_eq!(run.fails_with("c1.dies.here: crashed").prints("End c1.m").summary().0, 1);
        let alone = project.shell("./prog");
        assert!(!alone.stdout.contains("errors out of"));
        if is_seen_alone {
            alone.fails_with("c1.dies.here: crashed");
        }
    }
}
