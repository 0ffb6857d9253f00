//! `make`: which SQLite it tests, its cache, and its processes.

use std::process::Stdio;
use std::time::Duration;

use crate::support::{Project, Run, c_module};
use crate::{PASSING, project};

fn compiles(run: &Run, file: &str) -> bool {
    run.stderr.lines().any(|line| line.contains(&format!("/{file} -o ")))
}

#[test]
fn the_cache_follows_content_headers_and_flags_and_mends_itself() {
    let module = c_module("m", "int mine(void);", "th3testCheckInt(p, 1, mine());");
    let project = Project::with(&[
        ("m.test", &module),
        ("mine.c", "#include \"mine.h\"\nint mine(void){ return MINE; }"),
        ("mine.h", "#define MINE 1"),
    ]);
    let make = || {
        let mut command = project.command("th3gen");
        command.args(["make", "m.test", "mine.c"]).env("TH3GEN_CACHE", project.path("cache"));
        command
    };
    // Two runs at once on an empty cache: one compiles SQLite, and the other waits for it.
    let first: Vec<Run> = std::thread::scope(|scope| {
        [(); 2]
            .map(|()| scope.spawn(|| Run::of(&mut make()).passes()))
            .map(|run| run.join().unwrap())
            .into()
    });
    assert_eq!(first.iter().filter(|run| compiles(run, "sqlite3.c")).count(), 1);

    project.write("mine.h", "#define MINE 2");
    let edited = Run::of(&mut make()).fails_with("number differs");
    assert!(compiles(&edited, "mine.c") && !compiles(&edited, "sqlite3.c"));

    project.write("mine.h", "#define MINE 1");
    project
        .shell("find cache -name object.o -size -200k -exec sh -c 'echo damaged > {}' \\;")
        .exits(0);
    assert!(compiles(&Run::of(make().env("CFLAGS", "-DMINE=3 -Werror")).passes(), "mine.c"));
}

#[test]
fn an_edited_amalgamation_or_a_prebuilt_library_is_the_one_tested() {
    let project = project("--testcase fork\nSELECT typeof(1);\n--result entier");
    project.th3gen("export stock").exits(0);
    let fork = project
        .read("stock/sqlite3.c")
        .replace("{ \"integer\", \"real\"", "{ \"entier\", \"real\"");
    project.write("fork/mine.c", fork);
    project.th3gen("make m.test stock/sqlite3.c").fails_with("got:      integer");
    project.th3gen("make m.test fork/mine.c").passes();

    project
        .shell(
            "mkdir lib include; cp stock/sqlite3.h include; cc -fPIC -c fork/mine.c -o lib/mine.o
        ar rc lib/libmine.a lib/mine.o; cc -shared -o lib/libmine.so lib/mine.o",
        )
        .exits(0);
    for library in ["mine.o", "libmine.a", "libmine.so"] {
        project.th3gen(&format!("make m.test --sqlite lib/{library}")).passes();
    }
    project.write(
        "include/sqlite3.h",
        project.read("stock/sqlite3.h").replace("SOURCE_ID      \"20", "SOURCE_ID      \"19"),
    );
    project
        .th3gen("make m.test --sqlite lib/mine.o")
        .fails_with("sqlite3.h is not from the library under test");
}

#[test]
fn a_runner_gets_the_program_alone_and_cannot_pass_by_its_exit_code() {
    let project = project(PASSING);
    project.write(
        "dies.test",
        c_module("dies", "#include <stdlib.h>", "th3testBegin(p, \"a\"); abort();"),
    );
    project.write("board.sh", "test $# = 1; echo ' booting'; \"$1\" | sed 's/$/\\r/'");
    project.th3gen("make m.test --runner 'sh -e board.sh'").passes();
    project
        .th3gen("make dies.test m.test --runner 'sh -e board.sh'")
        .fails_with("c1.dies.a: crashed")
        .prints("End c1.m");
    project.th3gen("make m.test --runner true").fails_with("ended early");
    project.th3gen("make m.test --runner 'sh -c \"$0 | head -n 20\"'").exits(1);
}

/// A module that starts a grandchild, writes both process ids to `pids`, and hangs.
fn hanging() -> Project {
    let body = "th3testBegin(p, \"waits\");
        if( system(\"sleep 600 & echo $PPID $! > pids.tmp; mv pids.tmp pids\")==0 ) for(;;){}";
    Project::with(&[("m.test", &c_module("m", "#include <stdlib.h>", body))])
}

fn assert_all_gone(project: &Project) {
    let is_alive = |pid: &str| {
        let is_zombie = |stat: String| stat.contains(") Z ");
        project.shell(&format!("kill -0 {pid}")).code == Some(0)
            && !std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(is_zombie)
    };
    let has_gone = (0..100).any(|_| {
        std::thread::sleep(Duration::from_millis(50));
        !project.read("pids").split_whitespace().any(is_alive)
    });
    assert!(has_gone, "still running: {}", project.read("pids"));
}

#[test]
fn a_time_out_kills_all_that_the_test_started() {
    let project = hanging();
    project.th3gen("make m.test --timeout 2").fails_with("c1.m.waits: crashed: a hang");
    assert_all_gone(&project);
}

#[test]
fn ctrl_c_kills_all_that_make_started_and_leaves_no_files() {
    let project = hanging();
    std::fs::create_dir(project.path("tmp")).unwrap();
    let mut command = project.command("th3gen");
    command.args(["make", "m.test"]).env("TMPDIR", project.path("tmp"));
    let mut make = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while !project.path("pids").exists() {
        assert!(make.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(20));
    }
    project.shell(&format!("kill -INT {}", make.id())).exits(0);
    assert_eq!(make.wait().unwrap().code(), Some(130));
    assert_all_gone(&project);
    assert_eq!(project.shell("ls tmp").stdout, "");
}
