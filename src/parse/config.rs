//! Configuration files.

use std::collections::HashMap;

use super::pragmas::{self, PRAGMAS, boolean};
use super::{Rule, tokens, values};
use crate::inputs::{Location, builtin};
use crate::problem::{Place, Problem, Problems};
use crate::suite::{Config, MAX_NESTING, Slots, Threading};

const OTHER_KEYS: [&str; 17] = [
    "sql",
    "heap",
    "lookaside",
    "pagecache",
    "threading",
    "shared_cache",
    "optimizations",
    "memdebug",
    "storage",
    "vfs",
    "sector_size",
    "device",
    "directory",
    "configure",
    "setup",
    "properties",
    "include",
];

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
fn bare(name: &str) -> String {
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
fn int_size(text: &str, smallest: i32) -> Result<i32, Problem> {
    i32::try_from(values::size(text)?).ok().filter(|size| *size >= smallest).ok_or_else(|| {
        Problem::new(format!("`{text}` is out of range"))
            .hint(format!("write {smallest} to {}", i32::MAX))
    })
}

fn slots(text: &str) -> Result<Slots, Problem> {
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

fn device(text: &str) -> Result<u32, Problem> {
    let names = DEVICE_FLAGS.map(|(name, _)| name);
    let words = text.split([' ', '\t', ',', '|']).filter(|word| !word.is_empty());
    words.filter(|word| bare(word) != "none").try_fold(0, |flags, word| {
        let word = word.to_ascii_lowercase();
        Ok(flags | DEVICE_FLAGS[choose(word.trim_start_matches("sqlite_iocap_"), &names)?].1)
    })
}

#[derive(Clone)]
struct Entry {
    /// As the docs spell it.
    key: String,
    value: String,
    place: Option<Place>,
}

impl Entry {
    fn new(key: &str, value: &str, place: Option<Place>) -> Result<Self, Problem> {
        let (key, value) = (key.trim(), value.trim().to_owned());
        let unknown = |problem| Problem { message: format!("unknown key `{key}`"), ..problem };
        let key = match key.split_once('.').filter(|(prefix, _)| bare(prefix) == "limit") {
            Some((_, name)) => {
                let limits: Vec<&str> = builtin::sqlite_limits().collect();
                format!("limit.{}", limits[choose(name, &limits).map_err(unknown)?])
            }
            None => {
                let keys = [&PRAGMAS[..], &OTHER_KEYS[..]].concat();
                keys[choose(key, &keys).map_err(unknown)?].to_owned()
            }
        };
        if value.is_empty() && !matches!(key.as_str(), "device" | "properties") {
            return Err(Problem::new(format!("`{key}` has no value")).hint("write one after the ="));
        }
        Ok(Self { key, value, place })
    }

    fn unquoted(&self) -> &str {
        self.value.trim_matches(['"', '\''])
    }

    fn apply(&self, config: &mut Config) -> Result<(), Problem> {
        let text = self.unquoted();
        match self.key.as_str() {
            "include" => {}
            "sql" => config.sql.push((self.value.clone(), self.place.clone())),
            "properties" => config.properties.extend(values::properties(text)?),
            "heap" => config.heap = Some(int_size(text, 1024)?.unsigned_abs()),
            "lookaside" => config.lookaside = Some(slots(text)?),
            "pagecache" => config.pagecache = Some(slots(text)?),
            "threading" => {
                let modes = [Threading::Single, Threading::Multi, Threading::Serialized];
                config.threading = Some(modes[choose(text, &["single", "multi", "serialized"])?]);
            }
            "shared_cache" => config.shared_cache = Some(boolean(text)?),
            "optimizations" => config.optimizations_off = !boolean(text)?,
            "memdebug" => config.memdebug = boolean(text)?,
            "storage" => {
                config.storage = match bare(text).as_str() {
                    "ram" => None,
                    "native" => Some("native".to_owned()),
                    _ => Some(text.to_owned()),
                };
            }
            "vfs" => config.vfs = Some(text.to_owned()),
            "directory" => config.directory = Some(text.to_owned()),
            "sector_size" => config.sector_size = Some(power_of_two(text, "a sector size")?),
            "device" => config.device = device(text)?,
            "configure" => config.configure = Some(values::identifier(text)?.to_owned()),
            "setup" => config.setup = Some(values::identifier(text)?.to_owned()),
            key => match PRAGMAS.iter().position(|pragma| *pragma == key) {
                Some(rank) => {
                    _ = config.pragmas.insert(rank, pragmas::setting(PRAGMAS[rank], text)?)
                }
                None => {
                    _ = config.limits.insert(key["limit.".len()..].to_owned(), int_size(text, 0)?)
                }
            },
        }
        Ok(())
    }
}

/// The entries of one file. Those with a bad value are reported and left out.
fn read_entries(location: &Location, problems: &mut Problems) -> Result<Vec<Entry>, Problem> {
    let source = location.read_text()?;
    let mut entries = Vec::new();
    let mut first_lines = HashMap::new();
    for (line, text) in (1..).zip(source.text.lines().map(str::trim)) {
        if text.is_empty() || text.starts_with('#') {
            continue;
        }
        let mut read = || {
            let malformed = |_| {
                Problem::new("this is not a setting").hint("write KEY = VALUE, or # and a comment")
            };
            let parts: Vec<&str> =
                tokens(Rule::config_line, text).map_err(malformed)?.map(|p| p.as_str()).collect();
            let entry = Entry::new(parts[0], parts[1], Some(source.place(line)))?;
            entry.apply(&mut Config::default())?;
            let first = *first_lines.entry(entry.key.clone()).or_insert(line);
            if first != line && !matches!(entry.key.as_str(), "sql" | "properties") {
                let message = format!("line {first} has already set `{}`", entry.key);
                return Err(Problem::new(message).hint("keep one of the two"));
            }
            Ok(entry)
        };
        entries.extend(
            problems.keep(read().map_err(|problem: Problem| problem.at(source.place(line)))),
        );
    }
    Ok(entries)
}

/// The entries of a file, after those of the files that it starts from.
fn read_chain(location: &Location, problems: &mut Problems) -> Result<Vec<Entry>, Problem> {
    let (mut location, mut included_at) = (location.clone(), None);
    let (mut chain, mut entries) = (Vec::new(), Vec::new());
    loop {
        let refuse = |message: String| {
            Err(Problem::new(message).at(included_at.clone()).hint("remove this include"))
        };
        if chain.contains(&location.identity()) {
            return refuse(format!("{location} includes itself: that is a cycle"));
        } else if chain.len() > MAX_NESTING {
            return refuse(format!("includes nest past the limit of {MAX_NESTING}"));
        }
        chain.push(location.identity());
        let own = read_entries(&location, problems).map_err(|problem| problem.at(included_at))?;
        let include = own.iter().find(|entry| entry.key == "include").cloned();
        entries.splice(0..0, own);
        let Some(include) = include else { return Ok(entries) };
        location = location.folder().join_or_preset(include.unquoted());
        included_at = include.place;
    }
}

/// Whether this is a built-in configuration, or an unchanged export of one.
fn is_stock(location: &Location) -> bool {
    let stock =
        builtin::FILES.get(&format!("configs/{}", location.path().file_name().unwrap_or("")));
    stock
        .is_some_and(|stock| location.read(stock.len() as u64).is_ok_and(|bytes| *bytes == **stock))
}

fn parse(
    location: &Location,
    overrides: &[Entry],
    problems: &mut Problems,
) -> Result<Config, Problem> {
    let mut config = Config {
        name: Config::name_of(location.path()),
        file: location.to_string(),
        is_users: !is_stock(location),
        ..Config::default()
    };
    let entries = read_chain(location, problems)?;
    // A key given by `--set` must come before any other SQL.
    let (first, last): (Vec<_>, Vec<_>) = overrides.iter().partition(|entry| entry.key == "sql");
    first.into_iter().chain(&entries).try_for_each(|entry| entry.apply(&mut config))?;
    let of_ram =
        entries.iter().find(|entry| matches!(entry.key.as_str(), "sector_size" | "device"));
    if let Some(entry) = of_ram.filter(|_| config.storage.is_some()) {
        let problem = Problem::new(format!("`{}` applies only to ram storage", entry.key));
        return Err(problem
            .hint("remove it: other storage reports its own")
            .at(entry.place.clone()));
    }
    last.into_iter().try_for_each(|entry| entry.apply(&mut config))?;
    Ok(config)
}

fn parse_override(text: &str) -> Result<Entry, Problem> {
    let (key, value) = text.split_once('=').ok_or_else(|| Problem::new("write KEY=VALUE"))?;
    let entry = Entry::new(key, value, None)?;
    entry.apply(&mut Config::default())?;
    if entry.key == "include" {
        return Err(Problem::new("only a .cfg file can include another"));
    }
    Ok(entry)
}

/// Each of `overrides` is a `KEY=VALUE` for every configuration.
pub fn parse_all(
    locations: &[Location],
    overrides: &[String],
    problems: &mut Problems,
) -> Vec<Config> {
    let mut found = Problems::default();
    let in_option =
        |problem: Problem| Problem { message: format!("--set: {}", problem.message), ..problem };
    let overrides: Vec<Entry> = overrides
        .iter()
        .filter_map(|text| found.keep(parse_override(text).map_err(in_option)))
        .collect();
    let mut configs: Vec<Config> = Vec::new();
    let mut files_by_name = HashMap::new();
    for location in locations {
        let outcome = parse(location, &overrides, &mut found);
        let Some(config) = found.keep(outcome) else { continue };
        if let Some(first) = files_by_name.insert(config.name.clone(), location) {
            let message = format!("{first} and {location} are both named `{}`", config.name);
            found.push(Problem::new(message).hint("rename one of the files"));
        }
        configs.push(config);
    }
    // A file that several others include is read once for each.
    let mut seen = std::collections::HashSet::new();
    problems.0.extend(found.0.into_iter().filter(|problem| seen.insert(format!("{problem:?}"))));
    configs
}
