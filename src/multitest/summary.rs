//! The summary that `multitest` prints, in the form of TH3's.

use std::io::{self, Write};

use super::{LineResult, Matrix, Status};
use crate::report::log::{self, visible};
use crate::results::Failure;

const WIDTH: usize = 79;
/// What is left for a line's label and words.
const TITLE_WIDTH: usize = WIDTH - " Ok   (00:00:00)".len();
const SHOWN_FAILURES: usize = 3;

fn clock(milliseconds: u64) -> String {
    let seconds = milliseconds / 1000;
    format!("({:02}:{:02}:{:02})", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// As in a log, only what is about an error starts with a space.
pub fn write_line(line: &LineResult, out: &mut dyn Write) -> io::Result<()> {
    let mut title = visible(&format!("{}: {}", line.label, line.title));
    if title.chars().count() > TITLE_WIDTH {
        title = title.chars().take(TITLE_WIDTH - 3).collect();
    }
    write!(out, "{title:.<TITLE_WIDTH$} ")?;
    match &line.status {
        Status::Passed => writeln!(out, "Ok   {}", clock(line.milliseconds))?,
        Status::NotRun(why) => writeln!(out, "Not run\n\t{}", visible(why))?,
        Status::Failed => {
            writeln!(out, "FAIL {}", clock(line.milliseconds))?;
            for failure in line.failures.iter().take(SHOWN_FAILURES) {
                log::write_failure(failure, out)?;
            }
            writeln!(
                out,
                " {}: {} errors; see {}",
                line.label,
                line.errors,
                visible(&line.folder)
            )?;
        }
    }
    out.flush()
}

pub fn write_end(matrix: &Matrix, out: &mut dyn Write) -> io::Result<()> {
    for fault in &matrix.faults {
        log::write_failure(&Failure::of_run(fault.clone()), out)?;
    }
    writeln!(out, "{}", "*".repeat(WIDTH))?;
    if matrix.not_run() > 0 {
        writeln!(out, "{} th3makes not run", matrix.not_run())?;
    }
    let hosts = match Vec::from_iter(&matrix.hosts)[..] {
        [host] => visible(host),
        _ => format!("{} hosts", matrix.hosts.len()),
    };
    writeln!(
        out,
        "{} failures on {} th3makes and {} tests in {} {} cores on {hosts}",
        matrix.failures(),
        matrix.lines.len() - matrix.not_run(),
        matrix.tests(),
        clock(matrix.milliseconds),
        matrix.cores
    )?;
    let mut shown = Vec::new();
    for sqlite in matrix.lines.iter().filter_map(|line| line.sqlite.as_ref()) {
        if !shown.contains(&sqlite) {
            writeln!(out, "{:.WIDTH$}", format!("SQLite {}", visible(sqlite)))?;
            shown.push(sqlite);
        }
    }
    out.flush()
}
