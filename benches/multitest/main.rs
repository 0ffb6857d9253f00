//! `multitest --jobs 2` against `--jobs 1`, on a plan of four builds from an empty cache.

#[path = "../support/mod.rs"]
pub mod support;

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

fn main() {
    let [one, two] = best_of(2, [&mut || multitest("1"), &mut || multitest("2")]);
    show_ratio("multitest, seconds with --jobs 1 / with --jobs 2", one, two, Target::AtLeast(1.8));
}
