//! The main job: generating, building and running a program.

#[path = "../support/mod.rs"]
pub mod support;

mod configurations;
mod examples;
mod generating;
mod inputs;
mod making;
mod refusals;
mod running;
mod scripts;
mod targets;

use support::{Project, script};

pub const PASSING: &str = "--testcase one\nSELECT 1;\n--result 1";

/// A project whose `m.test` is a script with this body.
pub fn project(body: &str) -> Project {
    Project::with(&[("m.test", &script("m", body))])
}
