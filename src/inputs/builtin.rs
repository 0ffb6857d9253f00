//! What is inside the binary: the library, the runtime and the bundled SQLite.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use include_dir::{Dir, include_dir};

static FOLDERS: [(&str, Dir); 3] = [
    ("modules", include_dir!("$CARGO_MANIFEST_DIR/modules")),
    ("configs", include_dir!("$CARGO_MANIFEST_DIR/configs")),
    ("runtime", include_dir!("$CARGO_MANIFEST_DIR/runtime")),
];

/// Every built-in file by its path, such as `configs/c1.cfg`.
pub static FILES: LazyLock<BTreeMap<String, &[u8]>> = LazyLock::new(|| {
    let mut files = BTreeMap::new();
    for (top, root) in &FOLDERS {
        let mut pending = vec![root];
        while let Some(folder) = pending.pop() {
            pending.extend(folder.dirs());
            for file in folder.files() {
                files.insert(format!("{top}/{}", file.path().display()), file.contents());
            }
        }
    }
    files
});

/// The built-in files below a folder.
pub fn files_under(folder: &str) -> impl Iterator<Item = (&'static str, &'static [u8])> {
    let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    let is_below = move |(path, _): &(&str, &[u8])| path.starts_with(&prefix);
    FILES.iter().map(|(path, bytes)| (path.as_str(), *bytes)).filter(is_below)
}

/// The bundled `sqlite3.c` and `sqlite3.h`, by name.
pub fn sqlite() -> [(&'static str, Vec<u8>); 2] {
    let unpack =
        |packed| miniz_oxide::inflate::decompress_to_vec(packed).expect("build.rs packed it");
    [
        ("sqlite3.c", unpack(include_bytes!(concat!(env!("OUT_DIR"), "/sqlite3.c.deflate")))),
        ("sqlite3.h", unpack(include_bytes!(concat!(env!("OUT_DIR"), "/sqlite3.h.deflate")))),
    ]
}

/// What follows `SQLITE_OMIT_` in the macros that the bundled SQLite knows.
pub fn sqlite_omissions() -> impl Iterator<Item = &'static str> {
    env!("SQLITE_OMISSIONS").split(' ')
}

/// What follows `SQLITE_LIMIT_` in the macros that the bundled SQLite knows.
pub fn sqlite_limits() -> impl Iterator<Item = &'static str> {
    env!("SQLITE_LIMITS").split(' ')
}

/// The compile options that the bundled SQLite can report, without `SQLITE_`.
pub fn sqlite_options() -> impl Iterator<Item = &'static str> {
    env!("SQLITE_OPTIONS").split(' ')
}
