//! The cost of a fault point against SQLite's own Tcl harness, and against a module's length.
//!
//! `SQLITE_TREE` names an SQLite source tree in which `make testfixture sqlite3.c` has run with
//! `CFLAGS=-O2`; `docs/performance.md` has the commands. Both sides then test that source.

#[path = "../support/mod.rs"]
pub mod support;

use support::Target::{AtLeast, AtMost};
use support::project::{Project, Run, script};
use support::{best_of, show_ratio};

/// A table of 200 rows, and transactions on it with what each then selects.
const SETUP: &str =
    "CREATE TABLE t(id INTEGER PRIMARY KEY, n INT, word TEXT); CREATE INDEX t_n ON t(n);
WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 200)
INSERT INTO t SELECT i, i, printf('%.100c', 'w') FROM c;";
const WORKLOADS: [(&str, &str, &str); 2] = [
    ("200 rows updated", "BEGIN; UPDATE t SET n = n + 1; COMMIT; SELECT sum(n) FROM t;", "20300"),
    (
        "a few rows changed",
        "BEGIN; INSERT INTO t VALUES(201, 5, 'new'); DELETE FROM t WHERE id < 4; COMMIT; SELECT count(*) FROM t;",
        "198",
    ),
];

/// A script for `testfixture` that prints how many points it tried, and the microseconds they took.
fn tcl(tree: &str, kind: &str, sql: &str, result: &str) -> String {
    let faults = match kind {
        "crash" => format!(
            "for {{set points 0}} {{$points < 200}} {{incr points}} {{
  faultsim_restore
  crashsql -delay 1 -seed $points -file [lindex {{test.db test.db-journal}} [expr $points % 2]] {{{sql}}}
  sqlite3 db test.db
  integrity_check crash-$points
  db close
}}"
        ),
        _ => format!(
            "set points 0
do_faultsim_test work -faults {{{kind}-transient {kind}-persistent}} -prep {{
  incr ::points
  faultsim_restore_and_reopen
}} -body {{ execsql {{{sql}}} }} -test {{
  faultsim_test_result {{0 {result}}}
  faultsim_integrity_check
}}"
        ),
    };
    format!(
        "set testdir {{{tree}/test}}
source $testdir/tester.tcl
source $testdir/malloc_common.tcl
execsql {{{SETUP}}}
faultsim_save_and_close
set start [clock microseconds]
{faults}
puts \"points $points [expr [clock microseconds] - $start]\"
"
    )
}

fn numbers_after(run: &Run, label: &str) -> Vec<f64> {
    let line = run.stdout.lines().find_map(|line| line.strip_prefix(label));
    line.unwrap_or_else(|| panic!("{run}"))
        .split_whitespace()
        .map(|word| word.parse().unwrap())
        .collect()
}

fn against_tcl(project: &Project, tree: &str) {
    // testfixture refuses to run as root.
    let as_user = if rustix::process::geteuid().is_root() { "setpriv --reuid nobody" } else { "" };
    project.shell("chmod 777 .").exits(0);
    for (what, sql, result) in WORKLOADS {
        for (kind, target) in [("oom", 6.0), ("ioerr", 6.0), ("crash", 20.0)] {
            let case =
                format!("--testcase work\n--open test.db\n--{kind}\n{sql}\n--result {result}");
            project.write("m.test", script("m", &format!("{SETUP}\n--run\n{case}")));
            project.write("m.tcl", tcl(tree, kind, sql, result));
            let made =
                project.th3gen(&format!("make m.test -O2 '{tree}/sqlite3.c' -o prog")).passes();
            let points = numbers_after(&made, &format!("Fault points tried, {kind}:"))[0];
            let mut theirs = f64::INFINITY;
            let mut run_theirs = || {
                let run =
                    project.shell(&format!("{as_user} '{tree}/testfixture' ./m.tcl --verbose=0"));
                let numbers = numbers_after(&run, "points ");
                theirs = theirs.min(numbers[1] / numbers[0]);
            };
            let [ours, _] =
                best_of(5, [&mut || _ = project.shell("./prog").passes(), &mut run_theirs]);
            show_ratio(
                &format!("{kind}, {what}: µs a point, Tcl / ours"),
                theirs,
                ours * 1e6 / points,
                AtLeast(target),
            );
        }
    }
}

fn against_length(project: &Project) {
    for (name, cases) in [("short", 100), ("long", 1000)] {
        let case = |n| {
            format!(
                "--testcase {n}\nUPDATE t SET n = {n} WHERE id = 7;\nSELECT n FROM t WHERE id = 7;\n--result {n}\n"
            )
        };
        project.write(
            "m.test",
            script("m", &format!("{SETUP}\n--run\n{}", (0..cases).map(case).collect::<String>())),
        );
        project
            .th3gen(&format!("make m.test -O2 --fault all --fault-limit 10 --build-only -o {name}"))
            .exits(0);
    }
    let [long, short] = best_of(
        2,
        [&mut || _ = project.shell("./long").passes(), &mut || {
            _ = project.shell("./short").passes()
        }],
    );
    show_ratio("a module ten times as long, under --fault all", long, short, AtMost(15.0));
}

fn main() {
    let tree = std::env::var("SQLITE_TREE").expect("SQLITE_TREE names a built SQLite source tree");
    let project = Project::default();
    against_tcl(&project, &tree);
    against_length(&project);
}
