//! The built-in library raises no false alarm.

#[path = "../support/mod.rs"]
pub mod support;

use std::collections::BTreeSet;
use std::path::Path;

use support::{Project, Run};

/// The modules that began and were not then skipped, under any configuration.
fn modules_run(run: &Run) -> BTreeSet<&str> {
    let lines: Vec<&str> = run.stdout.lines().collect();
    let begun = lines.windows(2).filter(|pair| !pair[1].starts_with("Skip "));
    begun.filter_map(|pair| Some(pair[0].strip_prefix("Begin ")?.split_once('.')?.1)).collect()
}

#[test]
fn the_everyday_run_passes_and_leaves_out_no_module_that_can_run() {
    let project = Project::default();
    let quick = project.th3gen("make quick.rc").passes();
    let full = project.th3gen("make full.rc --fault-limit 2").passes();
    assert_eq!(modules_run(&quick), modules_run(&full));
}

#[test]
#[ignore = "takes minutes"]
fn a_sample_of_every_fault_in_every_case_passes() {
    let words = "make lib:modules lib:configs/wal1.cfg --fault all --fault-limit 1 --seed 5";
    Project::default().th3gen(words).passes();
}

#[test]
#[ignore = "needs the PowerPC and Arm cross compilers, and QEMU"]
fn the_library_passes_on_other_machines() {
    for target in ["powerpc.rc", "cortex-m3.rc"] {
        let configs = "lib:configs/c1.cfg lib:configs/wal2.cfg";
        Project::default()
            .th3gen(&format!("make lib:modules {configs} {target} --fault-limit 3"))
            .passes();
    }
}

/// The amalgamation in an old release of `libsqlite3-sys`, which cargo fetches.
fn amalgamation(project: &Project, release: &str) -> String {
    let manifest = format!(
        "[package]\nname = \"old\"\nedition = \"2021\"\n[lib]\npath = \"lib.rs\"\n\
         [dependencies]\nlibsqlite3-sys = \"={release}\"\n"
    );
    project.write(&format!("{release}/Cargo.toml"), manifest);
    project.write(&format!("{release}/lib.rs"), "");
    let metadata =
        project.shell(&format!("cd {release} && cargo metadata --format-version 1")).exits(0);
    let metadata: serde_json::Value = serde_json::from_str(&metadata.stdout).unwrap();
    let package = metadata["packages"]
        .as_array()
        .unwrap()
        .iter()
        .find(|each| each["name"] == "libsqlite3-sys");
    let manifest = Path::new(package.unwrap()["manifest_path"].as_str().unwrap());
    manifest.with_file_name("sqlite3/sqlite3.c").display().to_string()
}

#[test]
#[ignore = "needs the crate registry, and libsqlite3-dev"]
fn the_everyday_run_passes_on_older_releases_and_still_runs_most_tests() {
    let project = Project::default();
    // With one point a loop, the count is of cases rather than of each release's allocations.
    let tests = |sqlite: &str| {
        project.th3gen(&format!("make quick.rc --fault-limit 1 {sqlite}")).passes().summary().1
    };
    let all = tests("");
    assert!(tests(&amalgamation(&project, "0.17.3")) * 100 >= all * 60);
    assert!(tests(&amalgamation(&project, "0.25.2")) * 100 >= all * 60);
    assert!(tests("--sqlite system") * 100 >= all * 80);
}
