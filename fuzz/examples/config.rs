//! Configurations: neither how a file was saved nor the order of its lines changes what it sets.
#![no_main]

use std::sync::LazyLock;

use th3gen::inputs::{Location, Words};
use th3gen::parse;
use th3gen::problem::Problems;
use th3gen::suite::Source;

fn read(bytes: &[u8]) -> Result<String, Problems> {
    static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());
    let path = FOLDER.path().join("c.cfg");
    std::fs::write(&path, bytes).unwrap();
    let words =
        Words { configs: vec![Location::Disk(path.try_into().unwrap())], ..Words::default() };
    let mut problems = Problems::default();
    let configs = parse::draft_suite(&words, &[], &mut problems).configs;
    let mut config = problems.or(configs)?.remove(0);
    config.sql.iter_mut().for_each(|(_, place)| *place = None);
    config.sql.sort_by(|a, b| a.0.cmp(&b.0));
    config.properties.sort();
    Ok(format!("{config:?}"))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // An include must not reach out of the folder.
    if bytes.contains(&b'/') {
        return;
    }
    match read(bytes) {
        // An included file has more lines.
        Err(problems) => th3gen_fuzz::assert_placed(&problems, &[bytes, &[b'\n'; 9]].concat()),
        Ok(config) => {
            let source = Source::decode("", bytes).unwrap();
            let reversed = String::from_iter(source.text.split_inclusive('\n').rev());
            let saved = th3gen_fuzz::as_utf16_with_crlf(&Source::new("", reversed));
            assert_eq!(read(&saved), Ok(config));
        }
    }
});
