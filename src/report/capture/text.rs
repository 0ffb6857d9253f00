//! From the bytes that a terminal saved to lines of text, in bounded memory.

use std::io::{self, Read};
use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8};
use regex::Regex;

const CHUNK_BYTES: u64 = 1 << 16;
/// Of a line that has no end in sight, this much of its start and of its end is kept.
const KEPT_BYTES: usize = 1 << 16;

/// Colours and cursor movements, and the zero bytes of a line break or a reset.
static CONTROLS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00\x11\x13\u{feff}]").expect("the pattern is ours")
});

/// Boot noise can start like a byte-order mark, but does not go on with as many zero bytes.
fn encoding_of(start: &[u8]) -> &'static Encoding {
    let is_wide = memchr::memchr_iter(0, start).count() > start.len() / 3;
    Encoding::for_bom(start).filter(|_| is_wide).map_or(UTF_8, |(encoding, _)| encoding)
}

/// Gives `take` each line that is not empty, with its number. A CR or an LF ends a line.
pub fn for_each_line(
    input: &mut dyn Read,
    mut take: impl FnMut(u32, &str) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut read = |bytes: &mut Vec<u8>| -> io::Result<bool> {
        bytes.clear();
        Ok(input.take(CHUNK_BYTES).read_to_end(bytes)? == 0)
    };
    let (mut bytes, mut text) = (Vec::new(), String::new());
    let mut is_last = read(&mut bytes)?;
    let mut decoder = encoding_of(&bytes).new_decoder_without_bom_handling();
    let (mut feeds, mut returns) = (0u32, 0u32);
    loop {
        crate::process::check_interrupt()?;
        text.reserve(bytes.len() * 3 + 16);
        let _ = decoder.decode_to_string(&bytes, &mut text, is_last);
        if is_last {
            text.push('\n');
        }
        let has_controls = CONTROLS.is_match(&text);
        let mut start = 0;
        for end in memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()) {
            let line = &text[start..end];
            let line = if has_controls { CONTROLS.replace_all(line, "") } else { line.into() };
            if !line.trim_ascii_end().is_empty() {
                let number = if feeds > 0 { feeds } else { returns }.saturating_add(1);
                take(number, line.trim_ascii_end())?;
            }
            let count = if text.as_bytes()[end] == b'\n' { &mut feeds } else { &mut returns };
            (*count, start) = (count.saturating_add(1), end + 1);
        }
        if is_last {
            return Ok(());
        }
        text.drain(..start);
        if text.len() > 2 * KEPT_BYTES {
            let end = text.floor_char_boundary(text.len() - KEPT_BYTES);
            text.drain(text.floor_char_boundary(KEPT_BYTES)..end);
        }
        is_last = read(&mut bytes)?;
    }
}
