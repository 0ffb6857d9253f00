//! sqllogictest files: each record is a case, and has the form that the runtime reads.
#![no_main]

use th3gen::suite::{Action, Op};

fn starts_record(line: &str) -> bool {
    matches!(line.split_ascii_whitespace().next(), Some("statement" | "query"))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(module) = th3gen_fuzz::module("m.slt", bytes) else { return };
    let text = &module.source.text;
    let lines = Vec::from_iter(text.lines());
    for step in &module.steps {
        if let Action::Op(Op::Record, record) = &step.action {
            let (head, rest) = module.text(record).split_once('\n').unwrap();
            assert_eq!(head, lines[step.line as usize - 1].trim_ascii_start());
            assert!(starts_record(head) && rest.ends_with('\n'));
        }
    }
    if !["skipif", "onlyif", "halt"].iter().any(|word| text.contains(word)) {
        let lines = Vec::from_iter(lines.into_iter().filter(|line| !line.starts_with('#')));
        let records = lines.split(|line| line.trim_ascii().is_empty());
        let written = records.filter(|record| record.iter().copied().any(starts_record));
        assert_eq!(module.cases().count(), written.count());
        assert!(module.cases().count() > 0, "a module that checks nothing is refused");
    }
});
