//! Outputs that cannot be written: a read-only folder, a full disk, a closed pipe.

use std::fs::File;

use rustix::thread::{CapabilitySet, remove_capability_from_bounding_set};

use crate::support::{Project, Run, c_module};
use crate::{PRINTING, assert_no_litter, files, prebuilt_sqlite, project};

/// Every way to name an output, in the folder `out`.
const WRITING: [&str; 14] = [
    "m.test -o out/prog.c",
    "m.test --max-size 1M --out-dir out",
    "export out",
    "man out",
    "report m.log --json out/r.json",
    "report m.log --junit out/r.xml",
    "multitest plan --dir out",
    "multitest plan --json out/r.json",
    "mutate m.test --junit out/r.xml",
    "make m.test -o out/prog",
    "make m.test --json out/r.json",
    "make m.test --trace-file out/t.jsonl",
    "make m.test --lcov out/c.info",
    "make m.test --minimize out/min.rc",
];

fn th3gen(project: &Project, words: &str) -> std::process::Command {
    let mut command = project.command("th3gen");
    command.args(shlex::split(words).unwrap());
    command
}

/// Makes what this thread starts heed permissions, even as root.
fn make_read_only(project: &Project, folder: &str) {
    let _ = remove_capability_from_bounding_set(CapabilitySet::DAC_OVERRIDE);
    project.shell(&format!("mkdir -p {folder}; chmod a-w {folder}; ! touch {folder}/x")).exits(0);
}

#[test]
fn an_output_in_a_read_only_folder_is_refused_before_the_work() {
    let project = project();
    make_read_only(&project, "out");
    for words in WRITING {
        let run = project.th3gen(words).refuses_with("Permission denied").says(" out");
        assert_eq!(run.stderr.lines().count(), 1, "{words}: {run}");
    }
    assert_no_litter(&project);
}

#[test]
fn a_run_needs_to_write_neither_its_folder_nor_its_cache() {
    let project = project();
    let sqlite = prebuilt_sqlite(&project);
    make_read_only(&project, ".");
    for words in PRINTING.iter().filter(|words| **words != "multitest plan") {
        project.th3gen(words).exits(0);
    }
    let words = format!("th3gen make m.test lib:configs/native.cfg {sqlite}");
    let uncached = project.shell(&format!("TH3GEN_CACHE=cache {words}"));
    project.shell("chmod u+w .").exits(0);
    uncached.passes().says("note: nothing is cached").says("Permission denied");
    assert_no_litter(&project);
}

#[test]
fn a_full_standard_output_is_an_error_and_a_closed_one_a_quiet_end() {
    let project = project();
    for words in PRINTING {
        let full = File::create("/dev/full").unwrap();
        let run = Run::of(th3gen(&project, words).stdout(full));
        run.refuses_with("cannot write to the standard output: No space left");
        let (_, closed) = std::io::pipe().unwrap();
        let run = Run::of(th3gen(&project, words).stdout(closed)).exits(2);
        assert!(!run.stderr.contains("error") && !run.stderr.contains("panic"), "{words}: {run}");
    }
    assert_no_litter(&project);
}

#[test]
fn a_full_or_closed_stderr_changes_no_verdict() {
    let project = project();
    for (words, code) in PRINTING.map(|words| (words, 0)).into_iter().chain([("absent.test", 2)]) {
        Run::of(th3gen(&project, words).stderr(File::create("/dev/full").unwrap())).exits(code);
        Run::of(th3gen(&project, words).stderr(std::io::pipe().unwrap().1)).exits(code);
    }
}

#[test]
fn a_file_that_does_not_fit_leaves_all_as_it_was() {
    let project = project();
    let two = "m.test lib:modules/sql/*.test --max-size 400K --out-dir out";
    project.shell(&format!("th3gen {two}; echo old > out/prog.c; test -s out/part02.c")).exits(0);
    let before = files(&project, "");
    // In blocks of 512 bytes. Where a command writes several files, some fit.
    for (blocks, words) in [
        (100, "m.test -o out/prog.c"),
        (100, two),
        (1000, "export out"),
        (8, "man out"),
        (0, "report m.log --json out/r.json"),
        (0, "report m.log --junit out/r.xml"),
        (0, "make m.test -o out/prog"),
        (100, "make m.test -o out/prog"),
        (100, "mutate m.test --json out/r.json"),
    ] {
        let run = project.shell(&format!("ulimit -f {blocks}; th3gen {words}"));
        run.refuses_with("error: cannot write").says("File too large");
        assert!(files(&project, "") == before, "{words}");
    }
    assert_no_litter(&project);
}

/// Prints 40 MB, in lines that `make` does not keep at verbosity 0.
fn write_talkative_module(project: &Project) {
    let body =
        r#"int i; for(i = 0; i < 40000; i++) printf("%1000d\n", i); th3testCheckInt(p, 1, 1);"#;
    project.write("talks.test", c_module("talks", "#include <stdio.h>", body));
}

#[test]
fn a_log_that_does_not_fit_is_no_failure_of_a_test() {
    let project = project();
    write_talkative_module(&project);
    let run = project.shell("ulimit -f 60000; th3gen make talks.test --verbosity 0");
    run.refuses_with("(see TMPDIR): File too large");
    assert_no_litter(&project);
}

#[test]
#[ignore = "needs unshare, and the right to mount a tmpfs"]
fn a_disk_that_fills_at_any_stage_is_named_and_poisons_nothing() {
    let project = project();
    write_talkative_module(&project);
    let sqlite = prebuilt_sqlite(&project);
    let on_tmpfs = |folder: &str, options: &str, script: &str| {
        let script =
            format!("mkdir -p {folder}; mount -t tmpfs -o {options} none {folder}; {script}");
        Run::of(project.command("unshare").args([
            "--map-root-user",
            "--mount",
            "sh",
            "-ec",
            &script,
        ]))
    };
    let make = format!("th3gen make talks.test --verbosity 0 {sqlite}");
    // These fill up while generating, preprocessing, compiling, linking and running.
    for size in ["4k", "200k", "800k", "1500k", "2200k", "10m"] {
        let script = format!("TH3GEN_CACHE=cache {make} || echo \"exit $?\" $(ls -A tmp)");
        let run = on_tmpfs("tmp", &format!("size={size}"), &script).says("No space left on device");
        assert_eq!(run.stdout, "exit 2\n", "{size}: {run}");
    }
    let script =
        format!("export TH3GEN_CACHE=small; ! {make}; mount -o remount,size=9m small; {make}");
    on_tmpfs("small", "size=64k", &script).says("No space left on device").exits(0);
    on_tmpfs("tmp", "noexec", "th3gen make m.test").refuses_with("where programs may run");
    on_tmpfs("tmp", "size=4k", "th3gen multitest plan").fails_with("No space left on device");
    on_tmpfs("out", "size=8k", "th3gen multitest plan --dir out").says("No space left").exits(2);
}
