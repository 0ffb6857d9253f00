//! Making amalgamations from a SQLite source tree, with the tree's own configure and make.

use std::fs::{self, File};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};

use super::Store;
use crate::process::{self, Child};
use crate::toolchain::Messages;

pub const PLAIN: &str = "sqlite3.c";
const SHOWN_LINES: usize = 10;

/// Amalgamations whose parser differs, which no compiler flag can make of the plain one: the word
/// that names each in a plan, and the option of `configure`.
pub const VARIANTS: [(&str, &str); 1] = [("sqlite3udl.c", "--enable-update-limit")];

/// The folder of a released amalgamation has a `configure` too, but no sources.
pub fn is_tree(path: &Utf8Path) -> bool {
    path.join("configure").is_file() && (path.join("src").is_dir() || !path.join(PLAIN).exists())
}

/// Builds the amalgamation `name` in a folder of the store, as the tree is not ours to write in.
pub fn build(
    tree: &Utf8Path,
    name: &str,
    store: &Store,
    messages: Messages<'_>,
) -> Result<Utf8PathBuf> {
    messages(&format!("Making {name} from {tree}"));
    let folder = store.workshop(name.trim_end_matches(".c"))?;
    let log_path = folder.join("build.log");
    let log = File::create(&log_path).with_context(|| format!("cannot write {log_path}"))?;
    let (mut configure, mut make) = (Command::new("sh"), Command::new("make"));
    configure.arg(camino::absolute_utf8(tree.join("configure"))?);
    configure.args(VARIANTS.iter().filter(|variant| variant.0 == name).map(|variant| variant.1));
    make.arg(PLAIN).env_remove("MAKEFLAGS");
    for command in [&mut configure, &mut make] {
        let mut child = Child::spawn(command.current_dir(&folder), &log, &log)?;
        let status = child.wait_for(Duration::MAX)?.context("the process did not end")?;
        let said = String::from_utf8_lossy(&fs::read(&log_path)?).into_owned();
        let said: Vec<&str> = said.lines().collect();
        ensure!(
            status.success(),
            "cannot make {name}: `{}` ended with {}; see {log_path}\n{}",
            process::show(command),
            process::describe(status),
            said[said.len().saturating_sub(SHOWN_LINES)..].join("\n")
        );
    }
    ensure!(folder.join(PLAIN).is_file(), "the make of {tree} made no {PLAIN}; see {log_path}");
    Ok(folder.join(PLAIN))
}

/// As [`build`], for a variant. An old `configure` passes over an option that it does not know.
pub fn build_variant(
    tree: &Utf8Path,
    name: &str,
    plain: &Utf8Path,
    store: &Store,
    messages: Messages<'_>,
) -> Result<Utf8PathBuf> {
    let variant = build(tree, name, store, messages)?;
    ensure!(fs::read(&variant)? != fs::read(plain)?, "{name} came out the same as {PLAIN}");
    Ok(variant)
}
