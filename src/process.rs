//! Child processes that never outlive their job: each leads a process group, which is ended when
//! its handle is dropped.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

/// How long a child has to clean up before it is killed. A compiler removes its temporary files.
const GRACE: Duration = Duration::from_secs(2);
/// How often a wait looks for an interrupt.
pub const POLL: Duration = Duration::from_millis(20);
/// Enough to need a new block on most file systems.
const BLOCK: [u8; 4096] = [0; 4096];

/// The user asked to stop, by this signal.
#[derive(Debug, thiserror::Error)]
#[error("interrupted by {}", signal_hook::low_level::signal_name(*.0).unwrap_or("a signal"))]
pub struct Interrupted(pub i32);

static INTERRUPT: AtomicI32 = AtomicI32::new(0);
static CHILDREN: AtomicUsize = AtomicUsize::new(0);

/// Fails the work in hand, which ends its children and cleans up as it unwinds.
pub fn interrupt(signal: i32) {
    INTERRUPT.store(signal, Ordering::SeqCst);
}

pub fn check_interrupt() -> Result<(), Interrupted> {
    match INTERRUPT.load(Ordering::SeqCst) {
        0 => Ok(()),
        signal => Err(Interrupted(signal)),
    }
}

/// Once this is false after an interrupt, no more can start.
pub fn has_children() -> bool {
    CHILDREN.load(Ordering::SeqCst) > 0
}

/// One of [`CHILDREN`].
struct Counted;

impl Counted {
    fn new() -> Self {
        CHILDREN.fetch_add(1, Ordering::SeqCst);
        Self
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        CHILDREN.fetch_sub(1, Ordering::SeqCst);
    }
}

/// A running process with all that it starts.
pub struct Child {
    leader: std::process::Child,
    /// Disconnects when the leader exits. It is not reaped until its group has been killed, so
    /// its number cannot pass to a stranger.
    exit: mpsc::Receiver<()>,
    status: Option<ExitStatus>,
    grace: Duration,
    _counted: Counted,
}

impl Child {
    /// Starts `command` with no input. Output goes to files, which a stray grandchild cannot block.
    pub fn spawn(command: &mut Command, stdout: &File, stderr: &File) -> Result<Self> {
        Self::start(command, stdout, stderr, GRACE)
    }

    /// Starts another `th3gen`. It gets longer to end, as only it knows the groups of its children.
    pub fn spawn_th3gen(command: &mut Command, stdout: &File, stderr: &File) -> Result<Self> {
        Self::start(command, stdout, stderr, 10 * GRACE)
    }

    fn start(command: &mut Command, stdout: &File, stderr: &File, grace: Duration) -> Result<Self> {
        command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let counted = Counted::new();
        check_interrupt()?;
        let leader = command
            .process_group(0)
            .spawn()
            .with_context(|| format!("cannot run {}", command.get_program().display()))?;
        let pid = Pid::from_child(&leader);
        let (exited, exit) = mpsc::channel();
        std::thread::spawn(move || {
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            let _ = rustix::io::retry_on_intr(|| waitid(WaitId::Pid(pid), options));
            drop(exited);
        });
        Ok(Self { leader, exit, status: None, grace, _counted: counted })
    }

    fn exits_within(&self, patience: Duration) -> bool {
        self.exit.recv_timeout(patience) != Err(mpsc::RecvTimeoutError::Timeout)
    }

    /// The exit status, or `None` if the process is still running after `patience`.
    pub fn wait_for(&mut self, patience: Duration) -> Result<Option<ExitStatus>> {
        let start = Instant::now();
        loop {
            let has_exited = self.exits_within(patience.min(POLL));
            check_interrupt()?;
            if has_exited {
                return self.stop().map(Some);
            } else if start.elapsed() >= patience {
                return Ok(None);
            }
        }
    }

    /// Asks the group to end, and kills whatever is left of it once its leader has.
    pub fn stop(&mut self) -> Result<ExitStatus> {
        if let Some(status) = self.status {
            return Ok(status);
        }
        // It may have gone already.
        let send = |signal| _ = kill_process_group(Pid::from_child(&self.leader), signal);
        send(Signal::TERM);
        self.exits_within(self.grace);
        send(Signal::KILL);
        Ok(*self.status.insert(self.leader.wait()?))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.stop();
    }
}

/// What to say when a temporary file cannot be made or written.
pub fn no_temporary_files() -> String {
    let folder = tempfile::env::temp_dir();
    format!("cannot write in the temporary folder {} (see TMPDIR)", folder.display())
}

/// Fails if a child that has ended may have lost some of its `output` for want of room.
pub fn check_room(mut output: &File) -> Result<()> {
    let length = output.seek(std::io::SeekFrom::End(0))?;
    output.write_all(&BLOCK).and_then(|()| output.set_len(length)).with_context(no_temporary_files)
}

/// What a finished process wrote.
pub struct Output {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

/// Runs `command` to its end.
pub fn run(command: &mut Command) -> Result<Output> {
    let file = || tempfile::tempfile().with_context(no_temporary_files);
    let (stdout, mut stderr) = (file()?, file()?);
    // A tool that fills the disk must have room to say so.
    stderr.write_all(&BLOCK).and_then(|()| stderr.rewind()).with_context(no_temporary_files)?;
    let mut child = Child::spawn(command, &stdout, &stderr)?;
    let status = child.wait_for(Duration::MAX)?.context("the process did not end")?;
    check_room(&stdout)?;
    let stderr = String::from_utf8_lossy(&read_back(stderr)?).replace('\0', "");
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
