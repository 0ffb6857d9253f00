//! The standard output, and messages and progress, which go to stderr.

use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressStyle};

/// The standard output, with errors that name it.
pub struct Stdout;

pub fn unwritable(error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write to the standard output: {error}"))
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        io::stdout().write_all(bytes).map(|()| bytes.len()).map_err(unwritable)
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush().map_err(unwritable)
    }
}

/// Prints a message. Colour shows only on a terminal, and a closed stream is no error.
pub fn say(message: &str) {
    let _ = writeln!(anstream::stderr().lock(), "{message}");
}

/// A bar that shows only on a terminal, and goes when it is dropped.
pub fn progress_bar(length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{elapsed_precise} {bar:30} {pos}/{len} {wide_msg}");
    ProgressBar::new(length).with_style(style.expect("the template is ours"))
}
