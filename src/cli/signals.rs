//! Ending on Ctrl-C and its like, with no process or temporary file left.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};

use super::terminal;
use crate::files;
use crate::process::{self, Interrupted};

/// How long to wait for what an output that nobody reads may block.
const PATIENCE: Duration = Duration::from_secs(1);

/// Whether this process was started to outlive its terminal, as by `nohup`.
fn ignores_hangup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = mask.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (SIGHUP - 1) & 1 == 1)
}

pub fn catch() -> Result<()> {
    // Once it is caught, a write past `ulimit -f` is an error like any other.
    signal_hook::flag::register(SIGXFSZ, Arc::new(AtomicBool::new(false)))?;
    let endings = [SIGINT, SIGTERM, SIGQUIT].into_iter();
    let endings = endings.chain((!ignores_hangup()).then_some(SIGHUP));
    let mut signals = signal_hook::iterator::Signals::new(endings)?;
    thread::spawn(move || {
        let Some(signal) = signals.forever().next() else { return };
        process::interrupt(signal);
        if process::has_children() || files::has_temporaries() {
            while process::has_children() {
                thread::sleep(process::POLL);
            }
            // Work that can unwind gets to the end first.
            thread::sleep(PATIENCE);
        }
        end(Interrupted(signal));
    });
    Ok(())
}

pub fn end(cause: Interrupted) -> ! {
    static FIRST: Mutex<()> = Mutex::new(());
    let _first = FIRST.lock();
    files::remove_temporaries();
    let code = 128 + cause.0;
    let (said, has_said) = mpsc::channel();
    thread::spawn(move || {
        terminal::say(&format!("error: {cause}"));
        said.send(())
    });
    let _ = has_said.recv_timeout(PATIENCE);
    std::process::exit(code)
}
