//! The log of a run that several processes shared. They print their own lines; only those that sum
//! up a configuration or the run are written here, as `runtime/main.c` writes them.

use std::io::{self, Write};

use crate::results::{Event, Results};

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
    let machine = format!("{}-bit {}", header.pointer_bits, header.byte_order);
    writeln!(out, "th3: {errors} errors out of {tests} tests in {seconds} seconds. {machine}")?;
    writeln!(out, "th3: SQLite {} {}", header.sqlite_version, header.source_id)?;
    out.flush()
}
