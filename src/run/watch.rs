//! One process of the test program, watched to its end.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::Progress;
use super::pool::Outbox;
use super::records::{Reached, RecordReader};
use crate::process::{self, Child, POLL};

/// A test that prints without end must not fill the disk before its time is up.
const MAX_OUTPUT_BYTES: u64 = 1 << 30;
/// A crash handler has this long to say the rest, and a board this long to exit.
const GRACE: Duration = Duration::from_millis(500);

/// How to run a process.
pub struct Watch {
    /// The longest that may pass between two cases or fault points.
    pub timeout: Option<Duration>,
    /// Whether the log may come on either stream, as from an emulator's console.
    pub merges_streams: bool,
}

/// Gives the reader the lines that are complete. `line` keeps the start of one that is not.
fn read_lines(
    log: &mut BufReader<File>,
    line: &mut Vec<u8>,
    reader: &mut RecordReader,
) -> Result<u64> {
    let mut bytes = 0;
    while bytes < MAX_OUTPUT_BYTES / 64 {
        bytes += log.read_until(b'\n', line)? as u64;
        let Some(text) = line.strip_suffix(b"\n") else { break };
        reader.line(text.strip_suffix(b"\r").unwrap_or(text));
        line.clear();
    }
    Ok(bytes)
}

impl Watch {
    /// For the process's stdout and stderr, and to read the first.
    fn files(&self) -> io::Result<(File, File, File)> {
        let stdout = tempfile::NamedTempFile::with_prefix("th3gen-")?;
        let (log, stdout) = (stdout.reopen()?, stdout.into_file());
        let stderr = if self.merges_streams { stdout.try_clone() } else { tempfile::tempfile() };
        Ok((stdout, stderr?, log))
    }

    /// Sends what the process reports, and an error if it ends in any way but the right one.
    pub fn run(&self, command: &mut Command, outbox: &Outbox<'_, Progress>) -> Result<Reached> {
        self.run_to_retry(command, outbox, None)
    }

    /// The same; but where a new hint would get round a crash, adds that to `hints` and sends
    /// nothing of the unit.
    pub(super) fn run_to_retry(
        &self,
        command: &mut Command,
        outbox: &Outbox<'_, Progress>,
        hints: Option<&mut Vec<String>>,
    ) -> Result<Reached> {
        let (stdout, stderr, log) = self.files().with_context(process::no_temporary_files)?;
        let mut log = BufReader::with_capacity(1 << 16, log);
        let mut child = Child::spawn(command, &stdout, &stderr)?;

        let (mut reader, mut line) = (RecordReader::default(), Vec::new());
        let (mut heartbeats, mut last_beat, mut quiet_bytes) = (0, Instant::now(), 0);
        let mut patience = POLL;
        let ending = loop {
            let status = child.wait_for(patience)?;
            let bytes = read_lines(&mut log, &mut line, &mut reader)?;
            reader.events.drain(..).for_each(|event| outbox.send(Progress::Event(event)));
            patience = if bytes < MAX_OUTPUT_BYTES / 64 { POLL } else { Duration::ZERO };
            quiet_bytes += bytes;
            if reader.heartbeats != heartbeats {
                (heartbeats, last_beat, quiet_bytes) = (reader.heartbeats, Instant::now(), 0);
            }
            if let Some(status) = status.filter(|_| patience == POLL) {
                break Ok(status);
            } else if outbox.is_cancelled() {
                return Ok(Reached::End);
            } else if reader.has_crashed() && last_beat.elapsed() > GRACE {
                break Ok(child.stop()?);
            } else if quiet_bytes + stderr.metadata()?.len() * u64::from(!self.merges_streams)
                > MAX_OUTPUT_BYTES
            {
                break Err(format!("it printed over {} GiB", MAX_OUTPUT_BYTES >> 30));
            } else if let Some(limit) = self.timeout.filter(|limit| last_beat.elapsed() > *limit) {
                break Err(format!(
                    "a hang: it timed out after {} seconds (see --timeout)",
                    limit.as_secs()
                ));
            }
        };
        child.stop()?;
        // A log that was cut off would look like a crash, and be laid to SQLite.
        process::check_room(&stdout)?;
        if !line.is_empty() {
            reader.line(&line);
        }
        match ending {
            _ if reader.has_crashed() => {}
            Ok(status) if !reader.has_header && status.code() == Some(2) && reader.has_errors => {
                reader.finish();
                let failures = reader.events.iter().flat_map(|event| &event.section().failures);
                bail!("{}", failures.map(|failure| failure.message.as_str()).collect::<String>());
            }
            Ok(status) if reader.reached != Reached::End => {
                reader.fail(format!(
                    "crashed: the program ended early, with {}",
                    process::describe(status)
                ));
            }
            Ok(status) if !(status.success() || status.code() == Some(1) && reader.has_errors) => {
                reader.fail(format!(
                    "after its tests, the program ended with {}",
                    process::describe(status)
                ));
            }
            Ok(_) => {}
            Err(why) => reader.fail(format!("crashed: {why}")),
        }
        if let (Some(hints), Some(hint), Reached::Unit(unit)) =
            (hints, reader.crash_hint(), reader.reached)
            && !hints.contains(&hint)
        {
            hints.push(hint);
            reader.discard_unit();
            reader.reached = Reached::Retry(unit);
        }
        reader.finish();
        if !self.merges_streams && stderr.metadata()?.len() > 0 {
            outbox.send(Progress::Stderr(process::read_back(stderr)?));
        }
        reader.events.drain(..).for_each(|event| outbox.send(Progress::Event(event)));
        Ok(reader.reached)
    }
}
