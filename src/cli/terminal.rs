//! Messages and progress, which go to stderr.

use std::io::Write;

use indicatif::{ProgressBar, ProgressStyle};

/// Prints a message. Colour shows only on a terminal, and a closed stream is no error.
pub fn say(message: &str) {
    let _ = writeln!(anstream::stderr().lock(), "{message}");
}

/// A bar that shows only on a terminal, and goes when it is dropped.
pub fn progress_bar(length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{elapsed_precise} {bar:30} {pos}/{len} {wide_msg}");
    ProgressBar::new(length).with_style(style.expect("the template is ours"))
}
