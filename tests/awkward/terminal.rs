//! Colour and progress show on a terminal, and nowhere else.

use std::fs::File;
use std::io::Read;
use std::process::{Command, Stdio};

use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};

use crate::support::{Project, Run};
use crate::{PRINTING, project};

const ESCAPE: char = '\x1b';

fn shell(project: &Project, script: &str) -> Command {
    let mut command = project.command("sh");
    command.args(["-c", script]).env("TERM", "xterm").stdin(Stdio::null());
    for name in ["NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE"] {
        command.env_remove(name);
    }
    command
}

/// What a terminal that is stdout and stderr gets.
fn on_terminal(project: &Project, script: &str) -> String {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let terminal = openpt(flags).unwrap();
    unlockpt(&terminal).unwrap();
    let end = || ioctl_tiocgptpeer(&terminal, flags).unwrap();
    let mut child = shell(project, script).stdout(end()).stderr(end()).spawn().unwrap();
    let mut shown = Vec::new();
    // A terminal gives an error in place of its end.
    let _ = File::from(terminal).read_to_end(&mut shown);
    child.wait().unwrap();
    String::from_utf8_lossy(&shown).into_owned()
}

const COLOURED: [&str; 4] = ["--help", "make absent.test", "check bad.test", "report --absent"];

#[test]
fn colour_shows_on_a_terminal_unless_it_is_unwanted() {
    let project = Project::with(&[("bad.test", "nonsense")]);
    for words in COLOURED {
        assert!(on_terminal(&project, &format!("th3gen {words}")).contains(ESCAPE), "{words}");
        let plain = on_terminal(&project, &format!("NO_COLOR=1 th3gen {words}"));
        assert!(!plain.is_empty() && !plain.contains(ESCAPE), "{plain}");
    }
}

#[test]
fn progress_shows_on_a_terminal_and_stays_out_of_the_log() {
    let project = project();
    for words in ["make m.test", "multitest plan", "mutate m.test --mutant absFunc/1/always"] {
        let shown = on_terminal(&project, &format!("th3gen {words} > log"));
        assert!(shown.contains("/1 ") && shown.contains(ESCAPE), "{words}: {shown}");
        assert!(!project.read("log").contains([ESCAPE, '\r']), "{words}");
    }
}

#[test]
fn a_pipe_gets_neither() {
    let project = project();
    project.write("bad.test", "nonsense");
    for words in PRINTING.into_iter().chain(COLOURED) {
        let run = Run::of(&mut shell(&project, &format!("th3gen {words} 2>&1")));
        assert!(!run.stdout.is_empty() && !run.stdout.contains([ESCAPE, '\r']), "{run}");
    }
}
