//! The forms in which a configuration's values are written.

use crate::parse::values;
use crate::problem::Problem;
use crate::suite::Slots;

/// The `SQLITE_IOCAP_` flags that RAM storage can honour.
const DEVICE_FLAGS: [(&str, u32); 14] = [
    ("atomic", 0x1),
    ("atomic512", 0x2),
    ("atomic1k", 0x4),
    ("atomic2k", 0x8),
    ("atomic4k", 0x10),
    ("atomic8k", 0x20),
    ("atomic16k", 0x40),
    ("atomic32k", 0x80),
    ("atomic64k", 0x100),
    ("safe_append", 0x200),
    ("sequential", 0x400),
    ("undeletable_when_open", 0x800),
    ("powersafe_overwrite", 0x1000),
    ("subpage_read", 0x8000),
];

/// A name without its letter case, spacing and quotes.
pub fn bare(name: &str) -> String {
    name.chars()
        .filter(|c| !c.is_whitespace() && !"_-'\"".contains(*c))
        .collect::<String>()
        .to_lowercase()
}

/// The index of the name that `text` spells.
pub fn choose(text: &str, names: &[&str]) -> Result<usize, Problem> {
    let spelt = bare(text);
    let found =
        names.iter().position(|name| bare(name) == spelt).filter(|_| !text.starts_with('-'));
    found.ok_or_else(|| Problem::new(format!("`{text}` is not known here")).suggest(text, names))
}

pub fn power_of_two(text: &str, what: &str) -> Result<u32, Problem> {
    let size = values::size(text).ok().filter(|n| n.is_power_of_two() && (512..=65536).contains(n));
    size.map(|size| size as u32).ok_or_else(|| {
        Problem::new(format!("`{text}` is not {what}"))
            .hint("write a power of two from 512 to 65536")
    })
}

/// A size that SQLite can hold in an `int`.
pub fn int_size(text: &str, smallest: i32) -> Result<i32, Problem> {
    i32::try_from(values::size(text)?).ok().filter(|size| *size >= smallest).ok_or_else(|| {
        Problem::new(format!("`{text}` is out of range"))
            .hint(format!("write {smallest} to {}", i32::MAX))
    })
}

pub fn slots(text: &str) -> Result<Slots, Problem> {
    if bare(text) == "off" {
        return Ok(Slots { size: 0, count: 0 });
    }
    let malformed = || Problem::new(format!("`{text}` is not a number of slots"));
    let malformed =
        || malformed().hint("write SIZE x COUNT, as in 128 x 64, under 2G in all; or off");
    let (size, count) = text.split_once(['x', 'X', '×']).ok_or_else(malformed)?;
    let slots = Slots { size: int_size(size.trim(), 1)?, count: int_size(count.trim(), 1)? };
    slots.size.checked_mul(slots.count).map(|_| slots).ok_or_else(malformed)
}

pub fn device(text: &str) -> Result<u32, Problem> {
    let names = DEVICE_FLAGS.map(|(name, _)| name);
    let words = text.split([' ', '\t', ',', '|']).filter(|word| !word.is_empty());
    words.filter(|word| bare(word) != "none").try_fold(0, |flags, word| {
        let word = word.to_ascii_lowercase();
        Ok(flags | DEVICE_FLAGS[choose(word.trim_start_matches("sqlite_iocap_"), &names)?].1)
    })
}

pub fn boolean(text: &str) -> Result<bool, Problem> {
    let names = ["off", "on", "no", "yes", "false", "true", "0", "1"];
    choose(text, &names)
        .map(|index| index % 2 == 1)
        .map_err(|problem| problem.hint("write on or off"))
}
