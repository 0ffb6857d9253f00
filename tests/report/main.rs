//! `--json`, `--junit` and `th3gen report`.

#[path = "../support/mod.rs"]
pub mod support;

mod logs;
mod plug;
mod result_files;
mod shards;

use std::collections::BTreeMap;

use quick_xml::events::Event;
use serde_json::Value;
use support::{Project, script};

/// `good` passes two tests, `bad` fails one of two, and `absent` is skipped.
fn project() -> Project {
    let case = |name: &str, sql: &str, result: &str| {
        format!("--testcase {name}\nSELECT {sql};\n--result {result}\n")
    };
    let prints = "--print th3: 0 errors out of 7 tests in 0.001 seconds. 64-bit little-endian\n\
                  --print x.test:1: c1.good.one: looks like an error\n";
    Project::with(&[
        ("good.test", &script("good", &(case("one", "1", "1") + prints + &case("two", "2", "2")))),
        ("bad.test", &script("bad", &(case("wrong", "1, 3", "1 2") + &case("right", "1", "1")))),
        ("absent.test", &script("absent\n** REQUIRED_PROPERTIES: WAL", &case("one", "1", "1"))),
    ])
}

fn json(project: &Project, name: &str) -> Value {
    serde_json::from_str(&project.read(name)).unwrap()
}

/// Each test case by `CLASS NAME`: `ok`, or the tag and message of what befell it.
fn junit(project: &Project, name: &str) -> BTreeMap<String, String> {
    let xml = project.read(name);
    let mut reader = quick_xml::Reader::from_str(&xml);
    let (mut cases, mut latest) = (BTreeMap::new(), String::new());
    loop {
        let tag = match reader.read_event().unwrap() {
            Event::Start(tag) | Event::Empty(tag) => tag,
            Event::Eof => return cases,
            _ => continue,
        };
        let attribute = |name: &str| {
            let raw = tag.try_get_attribute(name).unwrap().unwrap().value;
            quick_xml::escape::unescape(&raw).unwrap().into_owned()
        };
        match tag.name().as_ref() {
            "testcase" => {
                latest = format!("{} {}", attribute("classname"), attribute("name"));
                assert_eq!(cases.insert(latest.clone(), "ok".into()), None, "{latest} twice");
            }
            kind @ ("failure" | "skipped") => {
                cases.insert(latest.clone(), format!("{kind}: {}", attribute("message")));
            }
            _ => {}
        }
    }
}
