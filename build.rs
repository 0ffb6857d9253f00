//! Packs the amalgamation that `libsqlite3-sys` bundles, and lists the names that it knows.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{env, fs};

/// Every identifier in `text` that starts with `prefix`, without it, joined by spaces.
fn names_after(text: &str, prefix: &str) -> String {
    let names: BTreeSet<&str> = text
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter_map(|word| word.strip_prefix(prefix))
        .filter(|name| !name.is_empty() && !name.contains(char::is_lowercase))
        .collect();
    Vec::from_iter(names).join(" ")
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let bundled = PathBuf::from(env::var("DEP_SQLITE3_INCLUDE")?);
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let source = fs::read_to_string(bundled.join("sqlite3.c"))?;
    let header = fs::read_to_string(bundled.join("sqlite3.h"))?;
    for (name, text) in [("sqlite3.c.deflate", &source), ("sqlite3.h.deflate", &header)] {
        fs::write(out.join(name), miniz_oxide::deflate::compress_to_vec(text.as_bytes(), 6))?;
    }
    println!("cargo::rustc-env=SQLITE_OMISSIONS={}", names_after(&source, "SQLITE_OMIT_"));
    let (_, options) = source.split_once("sqlite3azCompileOpt[] = {").ok_or("no option table")?;
    let (options, _) = options.split_once("sqlite3CompileOptions").ok_or("no end of options")?;
    println!("cargo::rustc-env=SQLITE_OPTIONS={}", names_after(options, "SQLITE_"));
    println!("cargo::rustc-env=SQLITE_LIMITS={}", names_after(&header, "SQLITE_LIMIT_"));
    println!("cargo::rustc-env=HOST_TRIPLE={}", env::var("TARGET")?);
    // `include_dir!` does not notice files that come and go.
    for embedded in ["modules", "configs", "runtime"] {
        println!("cargo::rerun-if-changed={embedded}");
    }
    Ok(())
}
