//! Each command on a machine that does not cooperate.

#[path = "../support/mod.rs"]
pub mod support;

mod cache;
mod interrupts;
mod paths;
mod terminal;
mod writing;

use std::collections::BTreeMap;
use std::path::PathBuf;

use support::{Project, script};

/// Every command that prints, as it passes in a [`project`].
pub const PRINTING: [&str; 10] = [
    "m.test",
    "make m.test",
    "list m.test",
    "check m.test",
    "multitest plan",
    "multitest plan --list",
    "mutate m.test --mutant absFunc/1/always",
    "report m.log",
    "completions bash",
    "make --help",
];

/// Has `m.test`, a `plan` and a log `m.log`. Temporary files go to `tmp`.
pub fn project() -> Project {
    let body = "--testcase one\nSELECT abs(-1), abs('-2');\n--result 1 2.0";
    let project = Project::with(&[("m.test", &script("m", body)), ("plan", "m.test\n")]);
    let project = project.with_tmpdir("tmp");
    project.write("m.log", project.th3gen("make m.test").passes().stdout);
    project
}

/// Words of `make` for the SQLite that the shared cache holds, so that a test with a cache of its
/// own need not compile one.
pub fn prebuilt_sqlite(project: &Project) -> String {
    let run = project.th3gen("make m.test").passes();
    let link = shlex::split(run.stderr.lines().last().unwrap()).unwrap();
    let object = link.iter().rfind(|word| word.ends_with("/object.o")).unwrap();
    shlex::try_join([&link[1], &link[2], "--sqlite", object]).unwrap()
}

/// The files below a folder, with their contents.
pub fn files(project: &Project, folder: &str) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(project.path(folder)).into_iter().map(Result::unwrap);
    let paths = entries.filter(|entry| entry.file_type().is_file()).map(|file| file.into_path());
    paths.map(|path| (path.clone(), std::fs::read(path).unwrap())).collect()
}

/// No temporary file, and no draft of an output.
#[track_caller]
pub fn assert_no_litter(project: &Project) {
    let litter = project.shell("find . -path './tmp/*' -o -name '.th3gen-??????'").exits(0);
    assert_eq!(litter.stdout, "");
}
