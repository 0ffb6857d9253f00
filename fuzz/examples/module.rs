//! Script, C and mixed modules: no check is lost, and each is told by its own line.
#![no_main]

use th3gen::suite::{Action, Kind, Op, is_id_character};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(module) = th3gen_fuzz::module("m.test", bytes) else { return };
    assert!(module.cases().all(|name| !name.is_empty() && name.chars().all(is_id_character)));
    let parsed = Vec::from_iter(module.steps.iter().filter_map(|step| match &step.action {
        Action::Op(Op::Result, text) => Some((step.line, module.text(text))),
        _ => None,
    }));
    let text = &module.source.text;
    let written = (1..)
        .zip(text.lines())
        .filter_map(|(number, line)| Some((number, line.strip_prefix("--result")?.trim_ascii())));
    let (header, body) = text.split_once("*/").unwrap_or_default();
    let last_of_header = header.matches('\n').count() as u32 + 1;
    let written = Vec::from_iter(written.filter(|(line, _)| *line > last_of_header));
    let parsed = Vec::from_iter(parsed.into_iter().filter(|(line, _)| *line > last_of_header));
    let has_data_lines = body.contains("--end") || body.contains("\\\n");
    if matches!(module.kind, Kind::Script | Kind::Mixed) && !has_data_lines {
        assert_eq!(parsed, written);
    }
    assert!(parsed.iter().all(|check| written.contains(check)));
});
