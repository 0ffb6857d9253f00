//! What a test program is made of: modules and configurations. No I/O.

mod config;
mod module;
mod source;

pub use config::{Config, Setting, Slots, Threading};
pub use module::{Action, Faults, FileImage, Kind, Module, Op, Step, Text, Version};
pub use source::Source;

/// The deepest that `.rc` files, includes and conditions may nest.
pub const MAX_NESTING: usize = 64;
pub const MAX_FILE_BYTES: u64 = 256 << 20;
pub const MAX_DATABASE_BYTES: u64 = 64 << 20;

/// Characters that would stop a test id from matching itself as a glob.
const RESERVED_IN_IDS: [char; 6] = ['@', '*', '?', '[', ']', '#'];

pub fn is_id_character(c: char) -> bool {
    !c.is_whitespace() && !c.is_control() && !RESERVED_IN_IDS.contains(&c)
}

#[derive(Debug)]
pub struct Suite {
    pub modules: Vec<Module>,
    pub configs: Vec<Config>,
}
