//! From a suite and its build words to results, through all the layers before this one.

mod build;
mod launch;

pub use build::{Build, ExtraFlags};
pub use launch::Launcher;

use crate::inputs::Words;
use crate::inputs::options::{BuildOptions, RunOptions};
use crate::suite::Suite;

/// All that a run is made from.
#[derive(Debug)]
pub struct Plan {
    pub suite: Suite,
    pub words: Words,
    pub build: BuildOptions,
    pub run: RunOptions,
}
