//! Generates, builds and runs standalone C test programs for SQLite.
//!
//! Data flows one way, through the layers that `docs/architecture.md` lists. The command line is
//! the interface that stays stable.

#![cfg_attr(not(test), warn(unused_crate_dependencies))]

// `build.rs` takes the amalgamation from it.
use libsqlite3_sys as _;

pub mod authoring;
pub mod check;
pub mod cli;
pub mod coverage;
pub mod emit;
pub mod files;
pub mod inputs;
pub mod make;
pub mod multitest;
pub mod mutate;
pub mod parse;
pub mod problem;
pub mod process;
pub mod report;
pub mod results;
pub mod run;
pub mod suite;
pub mod toolchain;
