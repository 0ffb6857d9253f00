//! Input at its limits, and properties that hold for any input.

#[path = "../support/mod.rs"]
pub mod support;

mod limits;
mod properties;

const PASSING: &str = "--testcase one\nSELECT 1;\n--result 1";
