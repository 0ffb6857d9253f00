//! `--max-size` and `--out-dir`.

use std::fs;

use crate::support::{Project, script};

/// Ten modules of some 20 KB each.
fn project() -> Project {
    let project = Project::default();
    for i in 0..10 {
        let body =
            format!("--testcase a\nSELECT length('{}');\n--result 20000", "x".repeat(20_000));
        project.write(&format!("suite/m{i}.test"), script(&format!("m{i}"), &body));
    }
    project
}

#[test]
fn the_parts_together_run_each_module_once() {
    let project = project();
    let listing = project.th3gen("suite --max-size 180K --out-dir out").exits(0).stdout;
    assert_eq!(listing, "out/part01.c\nout/part02.c\nout/part03.c\nout/part04.c\n");
    let script = "for part in out/*.c; do grep -o '^/. Module m[0-9]' $part; done | cut -c11-";
    let modules: String = (0..10).map(|i| format!("m{i}\n")).collect();
    assert_eq!(project.shell(script).stdout, modules);
    assert_eq!(project.read("out/part04.c"), project.th3gen("suite/m9.test").stdout);
}

#[test]
fn a_new_split_replaces_the_old_parts_and_no_other_file() {
    let project = project();
    project.write("out/notes.txt", "mine");
    project.th3gen("suite --max-size 180K --out-dir out").exits(0);
    project.th3gen("suite --max-size 1M --out-dir out").exits(0);
    assert_eq!(fs::read_dir(project.path("out")).unwrap().count(), 2);
    project.write("out/part07.c", "mine");
    project.th3gen("suite --max-size 180K --out-dir out").refuses_with("out/part07.c was not");
    assert_eq!(project.read("out/part07.c") + &project.read("out/notes.txt"), "minemine");
    assert!(project.path("out/part01.c").exists() && !project.path("out/part02.c").exists());
}

#[test]
fn a_size_that_cannot_be_met_is_refused_before_anything_is_written() {
    let project = project();
    project
        .th3gen("suite --max-size 120K --out-dir out")
        .refuses_with("does not fit")
        .says("m9.test");
    project.th3gen("suite --max-size 10K --out-dir out").refuses_with("is too small");
    project.th3gen("suite --max-size lots --out-dir out").refuses_with("as in 400K");
    project.th3gen("suite --max-size 1M").refuses_with("--out-dir");
    project.th3gen("suite --max-size 1M --out-dir out -o x.c").refuses_with("cannot be used with");
    assert!(!project.path("out").exists());
}
