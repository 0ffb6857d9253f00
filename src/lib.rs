//! Generates, builds and runs standalone C test programs for SQLite.
//!
//! Data flows one way, and each layer uses only those before it: `problem`, `process`, `suite`,
//! `results`, `inputs`, `parse`, `emit`, `toolchain`, `run`, `report`, `make`, the tools, `cli`.
//! `docs/architecture.md` explains them. The command line is the interface that stays stable.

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
