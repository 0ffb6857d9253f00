//! `multitest --jobs 2` against `--jobs 1`, on a plan of four builds from an empty cache; and
//! `report` on a log of 1 GB.

#[path = "../support/mod.rs"]
pub mod support;

use std::fs::File;
use std::io::Write;

use support::project::{Project, Run};
use support::{Target, best_of, show_ratio};

const PLAN: &str = "\
demo.rc --shard 1/3 ~THREADSAFE=0
demo.rc --shard 2/3 ~THREADSAFE=1
demo.rc --shard 3/3 ~THREADSAFE=2
demo.rc --shard 1/3 -funsigned-char
";

fn multitest(jobs: &str) {
    let project = Project::with(&[("plan", PLAN)]);
    let mut command = project.command("th3gen");
    command.args(["multitest", "plan", "--jobs", jobs]).env("TH3GEN_CACHE", project.path("cache"));
    Run::of(&mut command).exits(0).prints("0 failures on 4 th3makes");
}

/// A real log with a terminal's stamps and line ends, over and over, in 64 MB of memory.
fn report() {
    let project = Project::default();
    let log = project.th3gen("make demo.rc --verbosity 4").passes().stdout;
    let log: String = log.lines().map(|line| format!("[12:00:01.250] {line}\r\n")).collect();
    let mut file = File::create(project.path("log")).unwrap();
    for _ in 0..1_000_000_000usize.div_ceil(log.len()) {
        file.write_all(log.as_bytes()).unwrap();
    }
    let [seconds] =
        best_of(1, [&mut || _ = project.shell("ulimit -d 64000; th3gen report log").passes()]);
    println!("report, seconds for a log of 1 GB: {seconds:.2}");
}

fn main() {
    let [one, two] = best_of(2, [&mut || multitest("1"), &mut || multitest("2")]);
    show_ratio("multitest, seconds with --jobs 1 / with --jobs 2", one, two, Target::AtLeast(1.8));
    report();
}
