//! Going on after an interruption, and running failures again.

use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, test_kill_process};

use crate::support::Project;
use crate::{project, verdicts};

/// Notes each line that runs, and waits for as long as a file `hold-NAME` exists.
const RUNNER: &str = "name=$1; shift; echo $name >> ran
while [ -e hold-$name ]; do echo $$ > held; sleep 0.05; done; exec \"$@\"\n";

fn three_lines() -> Project {
    let project = project(
        "good.test --runner 'sh note a'\nbad.test --runner 'sh note b'\ngood.test --runner 'sh note c'\n",
    );
    project.write("note", RUNNER);
    project
}

/// The verdicts of a run, and the lines that really ran in it.
fn run(project: &Project, words: &str) -> (String, String) {
    project.write("ran", "");
    let run = project.th3gen(&format!("multitest plan --jobs 1 {words}"));
    (verdicts(&run), project.read("ran").replace('\n', ""))
}

/// Presses Ctrl-C while the third line is running.
fn interrupt(project: &Project) {
    project.write("hold-c", "");
    project.write("held", "");
    let mut command = project.command("th3gen");
    command.args(["multitest", "plan", "--jobs", "1", "--fresh"]).stdout(Stdio::null());
    let mut child = command.spawn().unwrap();
    let runner = loop {
        assert!(child.try_wait().unwrap().is_none());
        match project.read("held").trim().parse() {
            Ok(pid) => break Pid::from_raw(pid).unwrap(),
            Err(_) => std::thread::sleep(Duration::from_millis(20)),
        }
    };
    let second = project.th3gen("multitest plan");
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(test_kill_process(runner).is_err(), "a process was left behind");
    second.refuses_with("another multitest is using");
    std::fs::remove_file(project.path("hold-c")).unwrap();
}

const ALL: &str = "t01 Ok, t02 FAIL, t03 Ok";

#[test]
fn an_interrupted_run_resumes_and_a_finished_one_starts_over() {
    let project = three_lines();
    interrupt(&project);
    assert_eq!(run(&project, ""), (ALL.into(), "c".into()));
    assert_eq!(run(&project, ""), (ALL.into(), "abc".into()));
    interrupt(&project);
    assert_eq!(run(&project, "--fresh"), (ALL.into(), "abc".into()));
}

#[test]
fn a_pass_does_not_outlive_a_change_of_its_inputs() {
    let project = three_lines();
    interrupt(&project);
    project.write("good.test", project.read("good.test").replace("--result 2", "--result 3"));
    assert_eq!(run(&project, ""), ("t01 FAIL, t02 FAIL, t03 FAIL".into(), "ac".into()));
}

#[test]
fn failures_can_be_run_again_alone() {
    let project = three_lines();
    run(&project, "");
    assert_eq!(run(&project, "--failed"), (ALL.into(), "b".into()));
    let mended = run(&project, "--failed -- --expect-fail *.bad");
    assert_eq!(mended, ("t01 Not run, t02 Ok, t03 Not run".into(), "b".into()));
}
