//! The configuration keys that are pragmas: their values, and what SQLite must answer to each.

use super::forms::{boolean, choose, power_of_two};
use crate::parse::values;
use crate::problem::Problem;
use crate::suite::Setting;

/// In an order that works. The first three shape a new file, so they precede any that writes to it.
/// Exclusive locking precedes WAL so that it needs no shared memory.
pub const PRAGMAS: [&str; 12] = [
    "page_size",
    "encoding",
    "auto_vacuum",
    "locking_mode",
    "journal_mode",
    "synchronous",
    "cache_size",
    "mmap_size",
    "temp_store",
    "foreign_keys",
    "recursive_triggers",
    "secure_delete",
];

/// A value for a pragma that numbers its choices. Its number will do as well as its name.
fn numbered(text: &str, names: &[&str]) -> Result<usize, Problem> {
    let by_number = text.parse().ok().filter(|number| *number < names.len());
    by_number.map_or_else(|| choose(text, names), Ok)
}

pub fn setting(pragma: &'static str, text: &str) -> Result<Setting, Problem> {
    let same = |value: String| (value.clone(), value);
    let named = |names: &[&str]| choose(text, names).map(|index| same(names[index].to_owned()));
    let counted =
        |names: &[&str]| numbered(text, names).map(|n| (names[n].to_owned(), n.to_string()));
    let (value, answer) = match pragma {
        "page_size" => same(power_of_two(text, "a page size")?.to_string()),
        "encoding" => {
            let (name, _) = named(&["UTF-8", "UTF-16le", "UTF-16be", "UTF-16"])?;
            (format!("'{name}'"), if name == "UTF-16" { "UTF-16?e".to_owned() } else { name })
        }
        "auto_vacuum" if choose(text, &["off"]).is_ok() => ("none".to_owned(), "0".to_owned()),
        "auto_vacuum" => counted(&["none", "full", "incremental"])?,
        "locking_mode" => named(&["normal", "exclusive"])?,
        "journal_mode" => named(&["delete", "truncate", "persist", "memory", "wal", "off"])?,
        "synchronous" => counted(&["off", "normal", "full", "extra"])?,
        "cache_size" => same(text.parse::<i32>().map(|pages| pages.to_string()).map_err(|_| {
            Problem::new(format!("`{text}` is not a cache size"))
                .hint("write pages, or KiB with a minus")
        })?),
        "mmap_size" => same(values::size(text)?.to_string()),
        "temp_store" => counted(&["default", "file", "memory"])?,
        "secure_delete" if choose(text, &["fast"]).is_ok() => ("fast".to_owned(), "2".to_owned()),
        _ => same(u8::from(boolean(text)?).to_string()),
    };
    let needs = match (pragma, answer.as_str()) {
        ("encoding", "UTF-8") | ("auto_vacuum" | "mmap_size" | "foreign_keys", "0") => "",
        ("encoding", _) => "!OMIT_UTF16",
        ("auto_vacuum", _) => "!OMIT_AUTOVACUUM",
        ("journal_mode", "wal") => "!OMIT_WAL",
        ("mmap_size", _) => "!MAX_MMAP_SIZE=0",
        ("temp_store", "1") => "!TEMP_STORE=3",
        ("temp_store", "2") => "!TEMP_STORE=0",
        ("foreign_keys", _) => "!OMIT_FOREIGN_KEY !OMIT_TRIGGER",
        _ => "",
    };
    let is_for_new_files = matches!(pragma, "page_size" | "auto_vacuum");
    Ok(Setting { pragma, value, answer, needs, is_for_new_files })
}
