//! Bad input: each mistake is refused with its file, line and a hint.

use crate::support::{Project, script};
use crate::{PASSING, project};

#[test]
fn each_mistake_in_a_script_is_refused_at_its_line() {
    // The body starts at line 5, after a case that passes.
    for (body, line, message) in [
        ("--reslt 1", 5, "did you mean `--result`?"),
        ("SELECT 2;", 5, "nothing would run this SQL"),
        ("-- note\n\nSELECT 2;\n  --result 2", 7, "nothing would run this SQL"),
        ("--if WAL\nSELECT 2;\n--else\n--result 1\n--endif", 6, "nothing would run this SQL"),
        ("--testcase one", 5, "also named `one`"),
        ("--if WAL\n--testcase b\n--endif\n--if UTF8\n--testcase b\n--endif", 9, "also named `b`"),
        ("--testcase a b", 5, "cannot be a case name"),
        ("--testcase a@b", 5, "cannot be a case name"),
        ("--db 7", 5, "is not a connection"),
        ("--notglob [ab", 5, "never closed"),
        ("--glob", 5, "pattern is missing"),
        ("--rows\n1\n'a' 2\n--end", 7, "not a row of SQL literals"),
        ("--tableresult\n1", 5, "never closed"),
        ("--end", 5, "no block to close"),
        ("--if WAL", 5, "never closed"),
        ("--if VERSION>=x\n--endif", 5, "not an SQLite release"),
        ("#if 1\n--if WAL\n#endif\n--endif", 7, "comes inside the `--if` of line 6"),
        ("--else", 5, "has no `--if` before it"),
        ("# a remark", 5, "must be a C preprocessor line"),
        ("--call f", 5, "only for mixed modules"),
        ("--read absent.sql", 5, "cannot read"),
        ("| size 512 pagesize 512 filename a.db", 5, "never ends"),
        ("| size 99999999999 pagesize 512 filename a.db\n| end a.db", 5, "limit of 64 MiB"),
        (&format!("{}{}", "--if WAL\n".repeat(65), "--endif\n".repeat(65)), 69, "limit of 64"),
    ] {
        let run = project(&format!("{PASSING}\n{body}")).th3gen("m.test");
        run.refuses_with(message).says(&format!("m.test:{line}:"));
    }
}

#[test]
fn cases_that_cannot_both_run_may_share_a_name() {
    for (first, second, end) in [
        ("--if WAL UTF8", "--else", "--endif"),
        ("--if WAL", "--endif\n--if !WAL", "--endif"),
        ("#ifdef A", "#endif\n#if !defined(A)", "#endif"),
        ("#if A", "#elif B", "#endif"),
    ] {
        project(&format!("{first}\n{PASSING}\n{second}\n{PASSING}\n{end}"))
            .th3gen("m.test")
            .exits(0);
    }
}

#[test]
fn a_file_that_is_no_module_is_refused_for_what_it_is() {
    for (text, message) in [
        ("", "must start with a comment"),
        ("/* xMODULE_NAME: m */", "does not name the module"),
        ("/* SCRIPT_MODULE_NAME: a.b */\n--result", "cannot be a module's name"),
        ("/* SCRIPT_MODULE_NAME: m */\nSELECT 1;\n--run", "checks nothing"),
        ("/* SCRIPT_MODULE_NAME: m */\n--ioerr\n--result", "before the first case"),
        ("/* MODULE_NAME: m */\nSELECT 1;", "write SCRIPT_MODULE_NAME"),
        ("hash-threshold 8\n", "checks nothing"),
        ("set testdir [file dirname $argv0]\n", "Tcl test file"),
    ] {
        Project::with(&[("m.test", text)]).th3gen("m.test").refuses_with(message);
    }
}

#[test]
fn each_mistake_in_a_configuration_is_refused_at_its_line() {
    for (setting, message) in [
        ("pagesise = 1024", "did you mean `page_size`?"),
        ("page_size = 1000", "power of two"),
        ("journal_mode = wall", "did you mean `wal`?"),
        ("lookaside = 100", "SIZE x COUNT"),
        ("limit.lenght = 5", "did you mean `LENGTH`?"),
        ("setup = f()", "name of a C function"),
        ("heap", "KEY = VALUE"),
        ("storage = ram", "line 1 has already set"),
        ("device = atomic", "only to ram storage"),
        ("include = my.cfg", "cycle"),
    ] {
        let project = project(PASSING);
        project.write("my.cfg", format!("storage = native\n{setting}"));
        project.th3gen("m.test my.cfg").refuses_with(message).says("my.cfg:2:");
    }
}

#[test]
fn every_mistake_in_every_file_is_reported_in_one_run() {
    let project = Project::with(&[
        ("a.test", &script("same", "--bad\n--worse")),
        ("b.test", &script("twin", PASSING)),
        ("c.test", &script("twin", PASSING)),
        ("d.cfg", "x = 1\nheap = lots"),
        ("e.rc", "# fine\n*.nothing\n--seed x absent.test"),
    ]);
    let mut run = project.th3gen(". e.rc");
    for place in [
        "a.test:2:",
        "a.test:3:",
        "c.test:1:",
        "d.cfg:1:",
        "d.cfg:2:",
        "e.rc:2:",
        "e.rc:3:",
        "absent.test",
    ] {
        run = run.refuses_with(place);
    }
}

#[test]
fn bad_arguments_exit_with_two() {
    let project = project(PASSING);
    project.th3gen("m.test -O2").refuses_with("nothing is compiled");
    project.th3gen("make m.test --onyl x").refuses_with("did you mean `--only`?");
    project.th3gen("make m.test --shard 3/2").refuses_with("I from 1 to N");
    project.th3gen("make m.test --start-after c1.absent").exits(2).says("names no module");
    project.th3gen("make m.test CC=no-such-compiler").refuses_with("cannot find no-such-compiler");
    project.th3gen("make m.test --target mips-linux-gnu").refuses_with("gcc-mips-linux-gnu");
    project.th3gen("make lib:configs/c1.cfg").refuses_with("no test module");
    project.th3gen("make quik.rc").refuses_with("did you mean `quick.rc`?");
    project.th3gen("make --help").exits(0).prints("Examples:");
}
