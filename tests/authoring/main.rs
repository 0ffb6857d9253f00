//! The tools for writing tests.

#[path = "../support/mod.rs"]
pub mod support;

mod bless;
mod calls;
mod check;
mod docs;
mod sqllogictest;
mod stress;
mod trace;

use std::path::{Path, PathBuf};

/// The examples and corpora that lie beside the repository in CI.
fn shared(path: &str) -> PathBuf {
    let beside = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared");
    let path = beside.join(path);
    assert!(path.exists(), "{} is missing", path.display());
    path
}
