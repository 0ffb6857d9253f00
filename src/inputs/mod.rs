//! From the words of a command line to files, compiler words and options.

pub mod builtin;
mod location;
pub mod options;
mod search;
pub mod shell;
mod words;

pub use location::Location;
pub use words::{BuildWords, Flag, Words};
