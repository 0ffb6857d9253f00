//! One `key = value` of a configuration, and what it sets.

use super::forms::{bare, boolean, choose, device, int_size, power_of_two, slots};
use super::pragmas::{self, PRAGMAS};
use crate::inputs::builtin;
use crate::parse::values;
use crate::problem::{Place, Problem};
use crate::suite::{Config, Threading};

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

#[derive(Clone)]
pub struct Entry {
    /// As the docs spell it.
    pub key: String,
    pub value: String,
    pub place: Option<Place>,
}

impl Entry {
    pub fn new(key: &str, value: &str, place: Option<Place>) -> Result<Self, Problem> {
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

    pub fn unquoted(&self) -> &str {
        let inside = |quote| self.value.strip_prefix(quote)?.strip_suffix(quote);
        inside('"').or_else(|| inside('\'')).unwrap_or(&self.value)
    }

    pub fn apply(&self, config: &mut Config) -> Result<(), Problem> {
        let text = self.unquoted();
        match self.key.as_str() {
            "include" => {}
            "sql" => config.sql.push((text.to_owned(), self.place.clone())),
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
