//! What the fuzz targets share.

use std::sync::LazyLock;

use annotate_snippets::Renderer;
use th3gen::check::{self, Properties};
use th3gen::inputs::Location;
use th3gen::parse;
use th3gen::problem::Problems;
use th3gen::suite::{Module, Source};

/// Each problem can be shown, and is at a line that the text has.
pub fn assert_placed(problems: &Problems, bytes: &[u8]) {
    let lines = 1 + bytes.iter().filter(|byte| **byte == b'\n').count();
    for problem in &problems.0 {
        let line = problem.place.as_ref().map_or(0, |place| place.line as usize);
        assert!((1..=lines).contains(&line), "{problem:?}");
    }
    if let Some(last) = problems.0.last() {
        last.render(&Renderer::plain());
    }
}

/// The same text as Windows may save it.
pub fn as_utf16_with_crlf(source: &Source) -> Vec<u8> {
    let text = format!("\u{feff}{}", source.text.replace('\n', "\r\n"));
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn draft(name: &str, bytes: &[u8]) -> (Option<Module>, Problems) {
    let mut problems = Problems::default();
    // From this folder, no path reaches the disk.
    let folder = Location::Builtin("configs".into());
    let source = problems.keep(Source::decode(name, bytes));
    (source.and_then(|source| parse::draft_module(source, &folder, &mut problems)), problems)
}

/// Parses and checks a file. Gives the module if the generator would take it.
pub fn module(name: &str, bytes: &[u8]) -> Option<Module> {
    static PROPERTIES: LazyLock<Properties> = LazyLock::new(|| Properties::known_to(&[]));
    let (module, problems) = draft(name, bytes);
    assert_placed(&problems, bytes);
    assert!(module.is_some() || !problems.0.is_empty());
    let module = module?;
    if problems.0.is_empty() {
        let (again, problems) = draft(name, &as_utf16_with_crlf(&module.source));
        assert_eq!(problems, Problems::default());
        assert_eq!(format!("{:?}", again.unwrap().steps), format!("{:?}", module.steps));
    }
    assert_placed(&Problems(check::module(&module, &PROPERTIES).unwrap()), bytes);
    problems.or(module).ok()
}
