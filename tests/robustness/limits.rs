//! Each limit is refused at once, and no small input takes exponential time.

use std::os::unix::fs::symlink;

use crate::PASSING;
use crate::support::{Project, Run, script};

/// Runs a command with 10 seconds of processor time and less memory than any limit would fill.
fn capped(project: &Project, command: &str) -> Run {
    // Each thread's stack counts as data.
    project.shell(&format!("ulimit -t 10; ulimit -d 50000; RAYON_NUM_THREADS=2 {command}"))
}

fn project() -> Project {
    Project::with(&[("m.test", &script("m", PASSING))])
}

fn sparse(project: &Project, name: &str, bytes: u64) {
    std::fs::File::create(project.path(name)).unwrap().set_len(bytes).unwrap();
}

#[test]
fn a_file_over_its_limit_is_refused_unread() {
    let project = project();
    for kind in ["test", "slt", "cfg", "rc", "sql", "plan"] {
        sparse(&project, &format!("huge.{kind}"), (256 << 20) + 1);
    }
    sparse(&project, "big.db", (64 << 20) + 1);
    project.write("include.cfg", "include = huge.cfg");
    project.write("read.test", script("r", "--read huge.sql\n--result"));
    project.write("load.test", script("l", "--load big.db\n--result"));
    project.write("image.test", script("i", "| size 67108865 pagesize 512 filename a\n| end a"));
    for words in [
        "huge.test",
        "huge.slt",
        "m.test huge.cfg",
        "m.test include.cfg",
        "huge.rc",
        "read.test",
        "make huge.test --json r.json",
        "multitest huge.plan",
    ] {
        capped(&project, &format!("th3gen {words}")).refuses_with("limit of 256 MiB");
    }
    for module in ["load.test", "image.test"] {
        capped(&project, &format!("th3gen {module}")).refuses_with("limit of 64 MiB");
    }
}

#[test]
fn a_pipe_with_no_end_is_refused_at_the_limit() {
    let project = Project::with(&[("m.test", &script("m", "--read /dev/stdin\n--result"))]);
    let run =
        project.shell("ulimit -t 10; ulimit -d 600000; yes | RAYON_NUM_THREADS=2 th3gen m.test");
    run.refuses_with("limit of 256 MiB");
}

#[test]
fn conditions_nest_to_the_limit_and_no_further() {
    for (open, close) in [("#if 1\n", "#endif\n"), ("--if UTF8\n", "--endif\n")] {
        let nest = |depth| {
            let body = format!("{}{PASSING}\n{}", open.repeat(depth), close.repeat(depth));
            capped(&Project::with(&[("m.test", &script("m", &body))]), "th3gen list m.test")
        };
        nest(64).exits(0);
        for depth in [65, 10_000] {
            let run = nest(depth).refuses_with("limit of 64").says("m.test:66:");
            assert_eq!(run.stderr.matches("error").count(), 1, "{run}");
        }
    }
}

#[test]
fn files_nest_to_the_limit_and_no_further_however_they_fan_out() {
    let project = project();
    project.write("1.rc", "m.test");
    project.write("0.cfg", "");
    for depth in 1..=65 {
        project.write(&format!("{}.rc", depth + 1), format!("{depth}.rc ./{depth}.rc"));
        project.write(&format!("{depth}.cfg"), format!("include = {}.cfg", depth - 1));
    }
    capped(&project, "th3gen list 64.rc 64.cfg").exits(0);
    capped(&project, "th3gen list 65.rc").refuses_with("limit of 64");
    capped(&project, "th3gen list m.test 65.cfg").refuses_with("limit of 64");
    project.write("two.cfg", "include = 1.cfg\ninclude = 2.cfg");
    capped(&project, "th3gen list m.test two.cfg").refuses_with("already set `include`");
}

#[test]
fn each_kind_of_cycle_is_refused() {
    let project = project();
    project.write("a.rc", "b.rc");
    project.write("b.rc", "./a.rc");
    project.write("a.cfg", "include = b.cfg");
    project.write("b.cfg", "include = ./a.cfg");
    project.write("loop/m.test", script("m", PASSING));
    for link in ["loop/a", "loop/b"] {
        symlink(".", project.path(link)).unwrap();
    }
    for words in ["a.rc", "m.test a.cfg", "loop", "'loop/**/*.test'"] {
        capped(&project, &format!("th3gen {words}")).refuses_with("cycle");
    }
}

#[test]
fn a_folder_with_countless_paths_to_it_is_searched_once() {
    let project = Project::with(&[("30/m.test", &script("m", PASSING))]);
    for level in 0..30 {
        std::fs::create_dir(project.path(&level.to_string())).unwrap();
        for link in ["a", "b"] {
            symlink(format!("../{}", level + 1), project.path(&format!("{level}/{link}"))).unwrap();
        }
    }
    for word in [
        "0".to_owned(),
        format!("0/{}m.test", "*/".repeat(30)),
        format!("0/{}*.test", "**/*/".repeat(10)),
        format!("{}30/*.test", "*/../".repeat(20)),
    ] {
        capped(&project, &format!("th3gen list '{word}'")).exits(0).prints("case m.one");
    }
}

#[test]
fn no_glob_takes_exponential_time() {
    let (name, stars) = ("a".repeat(200), "*a".repeat(40) + "*b");
    let numbers = format!(
        "SELECT replace(printf('%.300c', 'a'), 'a', '0x1');\n--notglob {}*b",
        "*#".repeat(40)
    );
    let project = Project::with(&[
        (&format!("{name}.test"), &script("m", &format!("--testcase {name}\n{numbers}"))),
        ("my.plan", &name),
    ]);
    for word in [&stars, &format!("lib:*/*/{}!", "*?".repeat(40))] {
        capped(&project, &format!("th3gen '{word}'")).refuses_with("matches no file");
    }
    capped(&project, &format!("th3gen multitest my.plan --only '{stars}'"))
        .refuses_with("matches no line");
    project.th3gen("make . --build-only").exits(0);
    capped(&project, &format!("./prog --skip '{stars}' --expect-fail '{stars}'")).passes();
}

#[test]
fn long_lines_and_long_chains_take_no_more_than_their_share() {
    let numbered = |count, line: &dyn Fn(usize) -> String| String::from_iter((0..count).map(line));
    let branches = numbered(1000, &|i| format!("#elif N == {i}\n{PASSING}\n"));
    let terms = numbered(5000, &|i| format!("#ifdef M{i}\n;SELECT 1\n#endif\n"));
    let project = Project::with(&[
        ("branches.test", &script("b", &format!("#if 0\n{branches}#endif"))),
        ("terms.test", &script("t", &format!("SELECT 1\n{terms}--glob 1*"))),
        ("open.test", &format!("/* MODULE_NAME: m */ m {}", "/* ".repeat(30_000))),
        ("my.plan", &format!("terms.test {}", "-DX \\\n".repeat(20_000))),
    ]);
    capped(&project, "th3gen check branches.test terms.test").exits(0);
    capped(&project, "th3gen list open.test").exits(0);
    capped(&project, "th3gen multitest my.plan --list").exits(0);
}
