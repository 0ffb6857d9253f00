//! The generator, and the program that it writes, built by hand.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::support::{Project, script};
use crate::{PASSING, project};

const STRICT: &str = "-std=c89 -pedantic -Wall -Wextra -Werror -Wno-long-long";

#[test]
fn the_exported_library_builds_with_no_flags_and_shows_a_wrong_answer() {
    let project = Project::default();
    project.th3gen("export .").exits(0);
    let job =
        "th3gen modules/sql/*.test configs/*.cfg > prog.c && cc -o prog prog.c sqlite3.c && ./prog";
    let run = project
        .shell(job)
        .passes()
        .prints("Config-begin 64k.\n")
        .prints("\nBegin c1.result_format\n");
    let lines: Vec<&str> = run.stdout.lines().collect();
    let id = lines[0].strip_prefix("With SQLite ").unwrap();
    assert!(
        lines[1].starts_with("-DSQLITE_")
            && run.stdout.contains("\nConfig-end c1. TH3 memory used: ")
    );
    assert_eq!(lines[lines.len() - 1], format!("th3: SQLite {id}"));

    let path = "modules/sql/result_format.test";
    let text = project.read(path).replace("--result 1 2.5 abc", "--result 1 2.6 abc");
    let line = 1 + text.lines().position(|line| line.contains("2.6")).unwrap();
    project.write(path, text);
    let run = project
        .shell(&format!("th3gen {path} > prog.c && cc -o prog prog.c sqlite3.c && ./prog"))
        .exits(1);
    let first = format!(" {path}:{line}: c1.result_format.plain: result differs");
    assert_eq!(
        run.errors(),
        [&first, " expected: 1 2.6 abc nil {}", " got:      1 2.5 abc nil {}"]
    );
}

fn compiles_strictly(compiler: &str) {
    let project = Project::with(&[(
        "long.cfg",
        &format!("sql = SELECT '{}'\nlimit.length = 9999", "é".repeat(400)),
    )]);
    project.th3gen("export .").exits(0);
    project.th3gen("modules configs long.cfg --only '*' -o all.c").exits(0);
    project.th3gen("modules/sql/result_format.test -o one.c").exits(0);
    project.shell(&format!("{compiler} {STRICT} -c all.c")).exits(0);
    let bare = "-DTH3_OUTPUT=put -DTH3_HEAP_SIZE=65536 -DTH3_NO_MAIN -DSQLITE_THREADSAFE=0";
    for flags in ["-O2", bare, "-DTH3_OMIT_FAULTS -DTH3_OMIT_POSIX -DTH3_OMIT_MEMDEBUG"] {
        project.shell(&format!("{compiler} {STRICT} {flags} -c one.c")).exits(0);
    }
}

#[test]
fn the_program_is_strict_c89() {
    compiles_strictly("cc");
}

#[test]
#[ignore = "needs clang-19"]
fn the_program_is_strict_c89_to_clang() {
    compiles_strictly("clang-19");
}

#[test]
fn the_same_inputs_give_the_same_bytes_with_no_path_of_this_machine() {
    let (first, second) = (project(PASSING), project(PASSING));
    let program = first.th3gen("m.test demo.rc").exits(0).stdout;
    assert!(program == second.th3gen("m.test demo.rc").stdout);
    assert!(
        !program.contains(first.path("").to_str().unwrap())
            && !program.contains(env!("CARGO_MANIFEST_DIR"))
    );
}

#[test]
fn any_text_survives_the_trip_through_the_compiler() {
    let pieces = prop_oneof![
        any::<char>().prop_map(String::from),
        proptest::sample::select(
            &["??/", "??'", "*/", "/*", "%s%n", "{{ x }}", "{%", "\\", "\"", "\u{1}7"][..]
        )
        .prop_map(String::from),
    ];
    let texts = proptest::collection::vec(pieces, 0..300);
    let mut runner = TestRunner::deterministic();
    let mut body = String::new();
    for case in 0..200 {
        let text =
            texts.new_tree(&mut runner).unwrap().current().concat().replace(['\0', '\n', '\r'], "");
        let hex: String = text.bytes().map(|byte| format!("{byte:02X}")).collect();
        body += &format!(
            "--testcase {case}\nSELECT 'x' || hex('{}');\n--result x{hex}\n",
            text.replace('\'', "''")
        );
    }
    let project = Project::with(&[("a ??( \"q\" %s {{.test", &script("m", &body))]);
    assert_eq!(project.th3gen("make . -trigraphs").passes().summary(), (0, 200));
}

#[test]
fn paths_and_names_arrive_unchanged_in_error_lines() {
    let name = "größe ??( \"q\" %s {{ \\n.test";
    let project = Project::with(&[(name, &script("m", "--testcase é%d\nSELECT 1;\n--result 2"))]);
    project.th3gen("make . -trigraphs").fails_with(&format!("{name}:4: c1.m.é%d: result differs"));
}

#[test]
fn a_refusal_leaves_the_output_file_as_it_was() {
    let project = Project::with(&[
        ("bad.test", "nonsense"),
        ("prog.c", "old"),
        ("m.test", &script("m", PASSING)),
    ]);
    project.th3gen("bad.test -o prog.c").refuses_with("bad.test:1");
    assert_eq!(project.read("prog.c"), "old");
    project.th3gen("m.test -o m.test").refuses_with("is an input");
    assert!(project.th3gen("m.test -o prog.c").exits(0).stdout.is_empty());
    assert!(project.read("prog.c") == project.th3gen("m.test").stdout);
}

#[test]
fn export_never_overwrites_a_file_that_differs() {
    let project = Project::with(&[("sqlite3.c", "my fork")]);
    project.th3gen("export .").refuses_with("sqlite3.c exists and differs");
    assert!(project.read("sqlite3.c") == "my fork" && !project.path("modules").exists());
    project.th3gen("export fresh").exits(0);
    project.th3gen("export fresh").exits(0);
}

#[test]
fn list_shows_configurations_modules_and_cases() {
    let in_c = crate::support::c_module(
        "c",
        "",
        "th3testBegin(p, \"two\"); /* th3testBegin(p, \"no\"); */",
    );
    let project =
        Project::with(&[("m.test", &script("m", PASSING)), ("c.test", &in_c), ("my.v2.cfg", "")]);
    assert_eq!(
        project.th3gen("list m.test c.test my.v2.cfg").exits(0).stdout,
        "config my_v2\tmy.v2.cfg\nmodule m\tm.test\tscript\ncase m.one\nmodule c\tc.test\tC\ncase c.two\n"
    );
}
