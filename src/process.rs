//! Child processes that never outlive their job: each leads a process group, which is killed when
//! its handle is dropped or the user interrupts.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Seek};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

/// The user asked to stop, by this signal.
#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub struct Interrupted(pub i32);

static INTERRUPT: AtomicI32 = AtomicI32::new(0);
/// The signal that ends each group, by its leader.
static GROUPS: Mutex<BTreeMap<i32, Signal>> = Mutex::new(BTreeMap::new());

fn groups() -> MutexGuard<'static, BTreeMap<i32, Signal>> {
    GROUPS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn kill_group(leader: i32, signal: Signal) {
    if let Some(leader) = Pid::from_raw(leader) {
        // It may have gone already.
        let _ = kill_process_group(leader, signal);
    }
}

/// From now on a signal kills all children and fails the work in hand, which cleans up as it
/// unwinds. If that takes long, as when the output is blocked, the signal ends this process too.
pub fn catch_interrupts() -> Result<()> {
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT])?;
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            INTERRUPT.store(signal, Ordering::SeqCst);
            groups().iter().for_each(|(leader, signal)| kill_group(*leader, *signal));
            std::thread::sleep(Duration::from_secs(2));
            std::process::exit(128 + signal);
        }
    });
    Ok(())
}

pub fn check_interrupt() -> Result<(), Interrupted> {
    match INTERRUPT.load(Ordering::SeqCst) {
        0 => Ok(()),
        signal => Err(Interrupted(signal)),
    }
}

/// A running process with all that it starts.
pub struct Child {
    leader: std::process::Child,
    /// Disconnects when the leader exits. It is not reaped until its group has been killed, so
    /// its number cannot pass to a stranger.
    exit: mpsc::Receiver<()>,
    status: Option<ExitStatus>,
}

impl Child {
    /// Starts `command` with no input. Output goes to files, which a stray grandchild cannot block.
    pub fn spawn(command: &mut Command, stdout: &File, stderr: &File) -> Result<Self> {
        Self::start(command, stdout, stderr, Signal::KILL)
    }

    /// Starts another `th3gen`. It is ended by a signal that it can catch, as only it knows the
    /// groups of its own children.
    pub fn spawn_th3gen(command: &mut Command, stdout: &File, stderr: &File) -> Result<Self> {
        Self::start(command, stdout, stderr, Signal::TERM)
    }

    fn start(command: &mut Command, stdout: &File, stderr: &File, ending: Signal) -> Result<Self> {
        command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let mut groups = groups();
        check_interrupt()?;
        let leader = command
            .process_group(0)
            .spawn()
            .with_context(|| format!("cannot run {}", command.get_program().display()))?;
        let pid = Pid::from_child(&leader);
        groups.insert(pid.as_raw_pid(), ending);
        let (exited, exit) = mpsc::channel();
        std::thread::spawn(move || {
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            let _ = rustix::io::retry_on_intr(|| waitid(WaitId::Pid(pid), options));
            drop(exited);
        });
        Ok(Self { leader, exit, status: None })
    }

    /// The exit status, or `None` if the process is still running after `patience`.
    pub fn wait_for(&mut self, patience: Duration) -> Result<Option<ExitStatus>> {
        let has_exited = self.exit.recv_timeout(patience) != Err(mpsc::RecvTimeoutError::Timeout);
        check_interrupt()?;
        if has_exited { self.stop().map(Some) } else { Ok(None) }
    }

    /// Kills whatever is left of the group.
    pub fn stop(&mut self) -> Result<ExitStatus> {
        if let Some(status) = self.status {
            return Ok(status);
        }
        let leader = Pid::from_child(&self.leader).as_raw_pid();
        let ending = groups().get(&leader).copied();
        kill_group(leader, ending.unwrap_or(Signal::KILL));
        groups().remove(&leader);
        Ok(*self.status.insert(self.leader.wait()?))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.stop();
    }
}

/// What a finished process wrote.
pub struct Output {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

/// Runs `command` to its end.
pub fn run(command: &mut Command) -> Result<Output> {
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let mut child = Child::spawn(command, &stdout, &stderr)?;
    let status = child.wait_for(Duration::MAX)?.context("the process did not end")?;
    let stderr = String::from_utf8_lossy(&read_back(stderr)?).into_owned();
    Ok(Output { status, stdout: read_back(stdout)?, stderr })
}

/// All of a file that a child has finished writing.
pub fn read_back(mut file: File) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The command as it could be typed into a shell.
pub fn show(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let quote = |word: &std::ffi::OsStr| {
        let word = word.to_string_lossy();
        let is_plain = |c: char| c.is_alphanumeric() || "-_=+/.,:@".contains(c);
        if !word.is_empty() && word.chars().all(is_plain) {
            return word.into_owned();
        }
        shlex::try_quote(&word).map_or_else(|_| word.to_string(), Into::into)
    };
    words.map(quote).collect::<Vec<_>>().join(" ")
}

/// Such as "exit code 3" or "SIGKILL".
pub fn describe(status: ExitStatus) -> String {
    match (status.code(), status.signal().and_then(signal_hook::low_level::signal_name)) {
        (Some(code), _) => format!("exit code {code}"),
        (None, Some(name)) => name.to_owned(),
        (None, None) => status.to_string(),
    }
}
