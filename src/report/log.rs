//! The log of a run that several processes shared. They print their own lines; only those that sum
//! up a configuration or the run are written here, as `runtime/main.c` writes them.

use std::io::{self, Write};

use crate::results::{Event, Failure, Results};

/// A longer value is cut when shown; a result file has all of it.
const SHOWN_CHARACTERS: usize = 1000;
const SHOWN_LINES: usize = 20;

fn verbosity(results: &Results) -> u8 {
    results.header.as_ref().map_or(3, |header| header.verbosity)
}

/// Ends the latest configuration.
pub fn write_config_end(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    match results.configs.last().filter(|_| verbosity(results) >= 2) {
        Some(config) => {
            writeln!(out, "Config-end {}. TH3 memory used: {}", config.name, config.memory())
        }
        None => Ok(()),
    }
}

/// Writes an event that follows the results `before`.
pub fn write_event(event: &Event, before: &Results, out: &mut dyn Write) -> io::Result<()> {
    if matches!(event, Event::Config(_)) {
        write_config_end(before, out)?;
    }
    if verbosity(before) > 0 || event.section().failures.is_empty() {
        out.write_all(&event.section().log)?;
    }
    out.flush()
}

/// Writes all that follows the end of the last configuration.
pub fn write_summary(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    if verbosity(results) == 0 {
        return Ok(());
    }
    out.write_all(&results.verdict.log)?;
    write_totals(results, out)
}

/// Writes the counts and the two lines of the summary.
pub fn write_totals(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    // A program that never started has no summary, and a log with none is a failure.
    let Some(header) = &results.header else { return out.flush() };
    for count in results.counts() {
        writeln!(out, "{}: {}", count.label, count.value)?;
    }
    if results.modules_never_run() > 0 {
        writeln!(out, "Modules that no configuration ran: {}", results.modules_never_run())?;
    }
    let (errors, tests) = (results.errors(), results.tests());
    let seconds = format!("{}.{:03}", results.milliseconds / 1000, results.milliseconds % 1000);
    let machine = header.machine();
    writeln!(out, "th3: {errors} errors out of {tests} tests in {seconds} seconds. {machine}")?;
    writeln!(out, "th3: SQLite {} {}", header.sqlite_version, header.source_id)?;
    out.flush()
}

/// `text` with control characters as `\ooo`, so that it cannot start a line or steer a terminal.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\0'..='\x1f' | '\x7f' => shown += &format!("\\{:03o}", c as u8),
            // XML cannot hold these.
            '\u{fffe}' | '\u{ffff}' => shown.push(char::REPLACEMENT_CHARACTER),
            _ => shown.push(c),
        }
    }
    shown
}

/// Writes the error lines of a failure that was read from a result file.
pub fn write_failure(failure: &Failure, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, " {}", visible(&failure.headline()))?;
    for (label, value) in &failure.details {
        let label = format!("{}:", visible(label));
        let mut lines = value.split('\n');
        for line in lines.by_ref().take(SHOWN_LINES) {
            let end = line.char_indices().nth(SHOWN_CHARACTERS).map_or(line.len(), |(at, _)| at);
            let more = if end < line.len() { "..." } else { "" };
            writeln!(out, " {label:9} {}{more}", visible(&line[..end]))?;
        }
        if lines.next().is_some() {
            writeln!(out, " {label:9} ...")?;
        }
    }
    Ok(())
}
