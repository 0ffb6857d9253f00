//! `make --trace-file`

use std::io::{self, Write};

use anyhow::{Context, Result};
use camino::Utf8PathBuf;
use quick_xml::events::{BytesDecl, BytesText, Event as Xml};
use serde::Serialize;
use serde_json::Value;

use super::notes;
use crate::files;
use crate::results::Results;

/// Asks the program for its events.
pub const HINT: &str = "trace=1";

/// By SQLite's codes for them, from 1.
const TYPES: [&str; 5] = ["integer", "real", "text", "blob", "null"];

#[derive(Debug, Clone)]
pub struct TraceFile {
    path: Utf8PathBuf,
    is_xml: bool,
}

/// A row of `th3_trace`, and the test that caused it.
#[derive(Serialize)]
struct Event<'a> {
    test: &'a str,
    seq: usize,
    kind: &'a str,
    name: Option<&'a str>,
    db: Option<u8>,
    file: Option<&'a str>,
    start: Option<i64>,
    amount: Option<i64>,
    rc: Option<i64>,
    r#type: &'static str,
    value: Value,
}

impl<'a> Event<'a> {
    /// From the fields that `runtime/trace.c` sends, and the number of the event before.
    fn read(fields: &'a [String], previous: usize) -> Option<Self> {
        let [test, is_first, kind, name, db, file, start, amount, rc, code, value] = fields else {
            return None;
        };
        let given = |text: &'a str| Some(text).filter(|text| !text.is_empty());
        let of_call =
            |text: &str| text.parse().ok().filter(|_| kind == "storage" || kind == "lock");
        let r#type = *TYPES.get(code.parse::<usize>().ok()?.checked_sub(1)?)?;
        Some(Self {
            test,
            seq: if is_first == "1" { 1 } else { previous + 1 },
            kind,
            name: given(name),
            db: db.parse().ok(),
            file: given(file),
            start: of_call(start),
            amount: of_call(amount),
            rc: of_call(rc),
            r#type,
            value: match r#type {
                "null" => Value::Null,
                // JSON has no number for infinity, which stays text.
                "integer" | "real" => value.parse().unwrap_or_else(|_| value.as_str().into()),
                _ => value.as_str().into(),
            },
        })
    }
}

impl std::str::FromStr for TraceFile {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let path = Utf8PathBuf::from(text);
        match path.extension().map(str::to_ascii_lowercase).as_deref() {
            Some("xml") => Ok(Self { path, is_xml: true }),
            Some("jsonl" | "ndjson" | "json") => Ok(Self { path, is_xml: false }),
            _ => Err("end its name with .jsonl for JSON lines, or with .xml"),
        }
    }
}

impl TraceFile {
    /// Returns the number of events.
    pub fn write(&self, results: &Results) -> Result<usize> {
        let mut events: Vec<Event<'_>> = Vec::new();
        for fields in results.units().flat_map(|unit| notes(unit, "event")) {
            let event = Event::read(fields, events.last().map_or(0, |event| event.seq));
            events.push(event.context("the program's record of an event is damaged")?);
        }
        let write = if self.is_xml { write_xml } else { write_json_lines };
        files::write_whole(&self.path, files::DATA, |out| write(&events, out))?;
        Ok(events.len())
    }
}

fn write_json_lines(events: &[Event<'_>], out: &mut dyn Write) -> io::Result<()> {
    events.iter().try_for_each(|event| writeln!(out, "{}", serde_json::to_string(event)?))
}

/// XML cannot hold most control characters at all, so they are written as the log writes them.
fn xml_text(value: &Value) -> String {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let show = |c: char| match c {
        '\t' | '\n' | ' '..='\u{fffd}' | '\u{10000}'.. => c.to_string(),
        _ => c.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect(),
    };
    text.chars().map(show).collect()
}

fn write_xml_event(
    event: &Event<'_>,
    xml: &mut quick_xml::Writer<&mut dyn Write>,
) -> io::Result<()> {
    let Value::Object(mut fields) = serde_json::to_value(event)? else { unreachable!() };
    fields.retain(|_, value| !value.is_null());
    let text = fields.remove("value").as_ref().map(xml_text).unwrap_or_default();
    let attributes = Vec::from_iter(fields.iter().map(|(key, value)| (key, xml_text(value))));
    xml.create_element("event")
        .with_attributes(attributes.iter().map(|(key, text)| (key.as_str(), text.as_str())))
        .write_text_content(BytesText::new(&text))
        .map(drop)
}

fn write_xml(events: &[Event<'_>], out: &mut dyn Write) -> io::Result<()> {
    let mut xml = quick_xml::Writer::new_with_indent(out, ' ', 2);
    xml.write_event(Xml::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("traces").write_inner_content(|xml| {
        for trace in events.chunk_by(|_, next| next.seq > 1) {
            xml.create_element("trace").write_inner_content(|xml| {
                trace.iter().try_for_each(|event| write_xml_event(event, xml))
            })?;
        }
        Ok(())
    })?;
    writeln!(xml.into_inner())
}
