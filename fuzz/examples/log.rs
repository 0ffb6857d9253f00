//! Captured logs: every output gives the same verdict, and nothing hides an error line.
#![no_main]

use quick_xml::events::Event;
use th3gen::report::capture::Capture;
use th3gen::report::identity::Identity;
use th3gen::report::junit;
use th3gen::report::saved::{self, Saved};
use th3gen::results::{Results, Shard};

fn read(log: &[u8], keeps_all: bool) -> (Results, String) {
    let mut out = Vec::new();
    let mut capture = Capture::new(keeps_all, &mut out);
    capture.read("board.log", &mut &*log).unwrap();
    (capture.finish().unwrap(), String::from_utf8(out).unwrap())
}

fn junit_has_failure(results: &Results) -> bool {
    let mut xml = Vec::new();
    junit::write(junit::suites(results), results.milliseconds, &mut xml).unwrap();
    assert!(xml.iter().all(|byte| *byte >= b' ' || *byte == b'\n'));
    let (mut reader, mut has_failure) = (quick_xml::Reader::from_reader(&xml[..]), false);
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) | Event::Empty(tag) => {
                has_failure |= tag.name().as_ref() == "failure"
            }
            Event::Eof => return has_failure,
            _ => {}
        }
    }
}

libfuzzer_sys::fuzz_target!(|log: &[u8]| {
    let ((results, lines), (streamed, streamed_lines)) = (read(log, true), read(log, false));
    let has_failed = results.errors() > 0;
    assert_eq!((streamed.errors(), streamed.tests()), (results.errors(), results.tests()));
    assert_eq!(streamed_lines, lines);
    assert_eq!(!lines.is_empty(), has_failed);
    assert!(lines.lines().all(|line| line.starts_with(' ')));
    assert_eq!(junit_has_failure(&results), has_failed);

    let mut json = Vec::new();
    saved::write(&results, Shard::WHOLE, &Identity::default(), &mut json).unwrap();
    let again: Results = Saved::parse("r.json", &json).unwrap().results().unwrap();
    assert_eq!(again, results);
    assert_eq!(Results::merge(vec![again], true).errors() > 0, has_failed);

    if !has_failed && !log.contains(&0) {
        assert!(results.tests() > 0);
        // An error after any one line must fail it.
        let ends = Vec::from_iter((0..log.len()).filter(|at| log[*at] == b'\n'));
        let (before, after) =
            log.split_at(ends.get(log.len() % ends.len().max(1)).map_or(0, |at| *at));
        let spoilt = [before, b"\n m.test:4: c1.m.a: result differs\n", after].concat();
        assert!(read(&spoilt, false).0.errors() > 0);
    }
});
