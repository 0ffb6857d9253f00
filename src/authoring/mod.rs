//! What `make` can do with its results to help in writing tests.

pub mod bless;
pub mod pass_rates;
pub mod trace_file;

use crate::results::UnitResult;

/// The fields of each note that a unit made on this topic.
fn notes<'a>(unit: &'a UnitResult, topic: &'a str) -> impl Iterator<Item = &'a [String]> {
    let notes = unit.notes.iter().filter_map(|note| note.split_first());
    notes.filter(move |(first, _)| *first == topic).map(|(_, fields)| fields)
}
