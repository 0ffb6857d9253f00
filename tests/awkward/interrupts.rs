//! Ctrl-C and its like, at each stage.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::process::{Child, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Project, c_module};
use crate::{assert_no_litter, files, prebuilt_sqlite, project};

/// A command that is running. Its stdin and stdout are pipes that nothing else uses.
struct Running<'a> {
    project: &'a Project,
    child: Child,
}

/// A generous bound, as only a failure waits for it.
fn comes_true(mut condition: impl FnMut() -> bool) -> bool {
    (0..30_000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        condition()
    })
}

/// The command lines of the processes that inherit this project's TMPDIR, or work below it.
fn processes(project: &Project) -> Vec<String> {
    let mark = format!("TMPDIR={}", project.path("tmp").display());
    let text =
        |path| fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).replace('\0', " "));
    let folders = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    let ours =
        folders.filter(|folder| text(folder.join("environ")).is_ok_and(|all| all.contains(&mark)));
    ours.filter_map(|folder| text(folder.join("cmdline")).ok()).collect()
}

impl<'a> Running<'a> {
    fn start(project: &'a Project, script: &str) -> Self {
        let mut command = project.command("sh");
        command.args(["-c", script]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let child = command.stderr(File::create(project.path("stderr")).unwrap()).spawn().unwrap();
        Self { project, child }
    }

    fn until(mut self, condition: impl Fn() -> bool) -> Self {
        assert!(comes_true(|| {
            assert!(self.child.try_wait().unwrap().is_none(), "{}", self.project.read("stderr"));
            condition()
        }));
        self
    }

    fn until_process(self, text: &str) -> Self {
        let project = self.project;
        self.until(|| processes(project).iter().any(|line| line.contains(text)))
    }

    fn until_output(mut self) -> Self {
        self.child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        self
    }

    fn send(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    #[track_caller]
    fn ends_cleanly_on(mut self, signal: Signal, name: &str) {
        self.send(signal);
        assert!(comes_true(|| self.child.try_wait().unwrap().is_some()));
        let said = self.project.read("stderr");
        assert_eq!(self.child.wait().unwrap().code(), Some(128 + signal.as_raw()), "{said}");
        assert!(said.ends_with(&format!("error: interrupted by {name}\n")), "{said}");
        assert_eq!(said.matches("error").count(), 1, "{said}");
        assert!(comes_true(|| processes(self.project).is_empty()));
        assert_no_litter(self.project);
    }

    #[track_caller]
    fn ctrl_c(self) {
        self.ends_cleanly_on(Signal::INT, "SIGINT");
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        if self.child.try_wait().unwrap().is_none() {
            self.send(Signal::TERM);
        }
    }
}

/// `hangs.test` starts a grandchild and waits. Neither heeds a request to end.
fn with_hanging_module() -> Project {
    let project = project();
    let body = r#"signal(SIGTERM, SIG_IGN); th3testCheckInt(p, 0, system("n=90; sleep ${n}0"));"#;
    let prelude = "#include <signal.h>\n#include <stdlib.h>";
    project.write("hangs.test", c_module("hangs", prelude, body));
    project
}

#[test]
fn while_reading_or_generating() {
    let project = project();
    project.write("prog.c", "old");
    for words in ["slow.test -o prog.c", "check slow.test", "list slow.test", "report slow.test"] {
        project.shell("rm -f slow.test; mkfifo slow.test").exits(0);
        let running = Running::start(&project, &format!("exec th3gen {words}"));
        // This returns once th3gen has opened the other end.
        let mut input = File::create(project.path("slow.test")).unwrap();
        input.write_all(b"/*").unwrap();
        running.ctrl_c();
    }
    assert_eq!(project.read("prog.c"), "old");
    Running::start(&project, "exec th3gen m.test").until_output().ctrl_c();
}

#[test]
fn while_some_files_of_a_set_are_written() {
    let project = project();
    project.shell("mkdir man; echo old > man/th3gen.1; mkfifo man/th3gen-list.1").exits(0);
    let before = files(&project, "man");
    let has_drafts = || fs::read_dir(project.path("man")).unwrap().count() == 4;
    Running::start(&project, "exec th3gen man man").until(has_drafts).ctrl_c();
    assert!(files(&project, "man") == before);
}

#[test]
fn while_compiling() {
    let project = project();
    for words in ["make m.test -o prog -O2", "mutate m.test -O2", "multitest plan -- -O2"] {
        let is_writing = || {
            let is_compiling = |line: &String| line.contains("sqlite3.c -o ");
            // Time enough for the compiler to make its temporary files.
            processes(&project).iter().any(is_compiling) && {
                std::thread::sleep(Duration::from_millis(300));
                true
            }
        };
        let script = format!("export TH3GEN_CACHE=cache; exec th3gen {words} --jobs 1");
        Running::start(&project, &script).until(is_writing).ctrl_c();
        let is_whole = |path: &std::path::Path| path.with_file_name("seal").exists();
        let cache = files(&project, "cache");
        assert!(
            cache.keys().all(|path| path.parent().unwrap().ends_with("products") || is_whole(path))
        );
    }
    assert!(!project.path("prog").exists());
}

#[test]
fn while_waiting_for_another_run_to_fill_the_cache() {
    let project = project();
    let make =
        format!("export TH3GEN_CACHE=cache; exec th3gen make m.test {}", prebuilt_sqlite(&project));
    project.shell(&make).passes();
    let locks = files(&project, "cache").into_keys();
    let locks = locks.filter(|path| path.extension().is_some_and(|extension| extension == "lock"));
    let locks = Vec::from_iter(locks.map(|path| File::open(path).unwrap()));
    locks.iter().for_each(|lock| lock.lock().unwrap());
    let running = Running::start(&project, &make);
    let open_files = format!("/proc/{}/fd", running.child.id());
    let is_waiting = || {
        let links = fs::read_dir(&open_files).unwrap().flatten();
        links
            .flat_map(|link| link.path().read_link())
            .any(|path| path.extension().is_some_and(|e| e == "lock"))
    };
    running.until(is_waiting).ctrl_c();
}

#[test]
fn while_running() {
    let project = with_hanging_module();
    for (words, signal, name) in [
        ("make hangs.test --json r.json", Signal::INT, "SIGINT"),
        ("mutate hangs.test --sample 1 --json r.json", Signal::QUIT, "SIGQUIT"),
        ("multitest plan --json r.json -- hangs.test", Signal::TERM, "SIGTERM"),
    ] {
        project.th3gen("report m.log --json r.json").exits(0);
        let running = Running::start(&project, &format!("exec th3gen {words}"));
        running.until_process("sleep 900").ends_cleanly_on(signal, name);
        assert!(!project.path("r.json").exists(), "an earlier pass is left: {words}");
    }
}

#[test]
fn while_trying_mutants() {
    let project = project();
    let running = Running::start(&project, "exec th3gen mutate m.test --jobs 1");
    running
        .until(|| project.read("stderr").contains("Trying"))
        .until_process("--mutant job")
        .ctrl_c();
}

#[test]
fn while_nobody_reads_the_log() {
    let project = project();
    let body = r#"printf("%999999d\n", 1); th3testCheckInt(p, 1, 1);"#;
    project.write("talks.test", c_module("talks", "#include <stdio.h>", body));
    let mut running = Running::start(&project, "exec th3gen make talks.test");
    running.child.stdout.as_mut().unwrap().read_exact(&mut [0; 20_000]).unwrap();
    running.ctrl_c();
}

#[test]
fn a_hangup_is_passed_over_under_nohup() {
    let project = with_hanging_module();
    let running =
        Running::start(&project, "exec nohup th3gen make hangs.test").until_process("sleep 900");
    running.send(Signal::HUP);
    running.ends_cleanly_on(Signal::TERM, "SIGTERM");
}
