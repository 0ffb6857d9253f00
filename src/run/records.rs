//! From one process's output to events.
//!
//! Given `--records`, the program starts each line with the byte 0x1e, a tag and fields set apart
//! by tabs, in which `\ooo` stands for a byte. `docs/architecture.md` lists the records.

use std::str::FromStr;

use crate::results::{
    CaseResult, ConfigResult, Count, Event, Failure, Header, MustRun, Section, Shard, UnitResult,
};

const MARK: u8 = 0x1e;
const VERSION: u32 = 1;

struct Fields<'a>(std::slice::Split<'a, u8, fn(&u8) -> bool>);

impl Fields<'_> {
    fn text(&mut self) -> Option<String> {
        let mut parts = self.0.next()?.split(|byte| *byte == b'\\');
        let mut bytes = parts.next()?.to_vec();
        for part in parts {
            let (octal, rest) = part.split_at_checked(3)?;
            bytes.push(u8::from_str_radix(str::from_utf8(octal).ok()?, 8).ok()?);
            bytes.extend_from_slice(rest);
        }
        Some(
            String::from_utf8(bytes)
                .unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into()),
        )
    }

    fn number<T: FromStr>(&mut self) -> Option<T> {
        str::from_utf8(self.0.next()?).ok()?.parse().ok()
    }
}

/// The program's running totals.
#[derive(Debug, Clone, Copy, Default)]
struct Clock {
    tests: u64,
    milliseconds: u64,
}

/// How far a process got.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reached {
    /// No unit began.
    Nothing,
    /// This unit was the last to begin.
    Unit(u64),
    /// This unit crashed in a way that a new hint gets round, and must run again.
    Retry(u64),
    /// It was starting the configuration that holds this unit.
    ConfigOf(u64),
    End,
}

pub struct RecordReader {
    /// The event that lines are now added to.
    open: Event,
    /// The events that are complete.
    pub events: Vec<Event>,
    pub reached: Reached,
    pub has_header: bool,
    pub has_errors: bool,
    /// Counts the signs that a new case or fault point has begun.
    pub heartbeats: u64,
    /// Whether the program has itself said that it crashed.
    has_crashed: bool,
    is_verbose: bool,
    running_id: String,
    running_line: u32,
    /// The method of the user's port that is being called, if the program has said.
    calling: String,
    /// The SQL that `--stress` is running.
    running_call: Option<String>,
    now: Clock,
    unit_start: Clock,
    case_start: Option<Clock>,
}

impl Default for RecordReader {
    fn default() -> Self {
        Self {
            open: Event::Aside(Section::default()),
            events: Vec::new(),
            reached: Reached::Nothing,
            has_header: false,
            has_errors: false,
            heartbeats: 0,
            has_crashed: false,
            is_verbose: true,
            running_id: "th3".into(),
            running_line: 0,
            calling: String::new(),
            running_call: None,
            now: Clock::default(),
            unit_start: Clock::default(),
            case_start: None,
        }
    }
}

impl RecordReader {
    fn section(&mut self) -> &mut Section {
        let (Event::Header(Header { section, .. })
        | Event::Config(ConfigResult { section, .. })
        | Event::Unit(UnitResult { section, .. })
        | Event::Aside(section)) = &mut self.open;
        section
    }

    fn unit(&mut self) -> Option<&mut UnitResult> {
        if let Event::Unit(unit) = &mut self.open { Some(unit) } else { None }
    }

    fn header(&mut self) -> Option<&mut Header> {
        if let Event::Header(header) = &mut self.open { Some(header) } else { None }
    }

    fn end_case(&mut self) {
        let (now, start) = (self.now, self.case_start.take());
        if let (Some(start), Some(case)) =
            (start, self.unit().and_then(|unit| unit.cases.last_mut()))
        {
            case.tests = now.tests.saturating_sub(start.tests);
            case.milliseconds = now.milliseconds.saturating_sub(start.milliseconds);
        }
    }

    /// Completes the open event, and opens the next.
    fn begin(&mut self, next: Event) {
        self.end_case();
        let (now, start) = (self.now, self.unit_start);
        if let Some(unit) = self.unit() {
            unit.tests = now.tests.saturating_sub(start.tests);
            unit.milliseconds = now.milliseconds.saturating_sub(start.milliseconds);
        }
        self.events.push(std::mem::replace(&mut self.open, next));
    }

    /// Takes a line of output, without its line end.
    pub fn line(&mut self, line: &[u8]) {
        let (foreign, record) = match memchr::memrchr(MARK, line) {
            Some(at) => (&line[..at], Some(&line[at + 1..])),
            None => (line, None),
        };
        if !foreign.is_empty() {
            self.foreign(foreign);
        }
        if let Some(record) = record
            && self.record(record).is_none()
        {
            self.foreign(record);
            // A damaged record may have been an error.
            self.fail("the program's output is damaged, or a test printed the byte 0x1e".into());
        }
    }

    /// What a test or a runner printed by itself must pass neither for an error nor for a summary.
    fn foreign(&mut self, text: &[u8]) {
        if self.is_verbose {
            self.section().log.extend([b"\t", text, b"\n"].concat());
        }
    }

    fn record(&mut self, record: &[u8]) -> Option<()> {
        if let Some(text) = record.strip_prefix(b"line\t") {
            self.section().log.extend([text, b"\n"].concat());
            return Some(());
        }
        let mut fields = Fields(record.split(|byte| *byte == b'\t'));
        match fields.0.next()? {
            tag @ (b"case" | b"at") => self.heartbeat(tag == b"case", &mut fields)?,
            b"hello" => self.hello(&mut fields)?,
            b"must-run" => {
                let (config, file) = (fields.text()?, fields.text()?);
                let even_if_unselected = fields.number::<u8>()? != 0;
                self.header()?.must_run.push(MustRun { config, file, even_if_unselected });
            }
            b"must-strike" => {
                _ = self.header()?.must_strike.insert(fields.number()?, fields.text()?)
            }
            b"config" => {
                let (name, file) = (fields.text()?, fields.text()?);
                (self.running_id, self.running_line) = (name.clone(), 0);
                self.reached = Reached::ConfigOf(fields.number()?);
                self.begin(Event::Config(ConfigResult { name, file, ..ConfigResult::default() }));
            }
            b"unit" => {
                let (index, module, file) = (fields.number()?, fields.text()?, fields.text()?);
                self.begin(Event::Unit(UnitResult {
                    index,
                    module,
                    file,
                    ..UnitResult::default()
                }));
                self.now.milliseconds = fields.number()?;
                (self.unit_start, self.reached) = (self.now, Reached::Unit(index));
            }
            tag @ (b"fail" | b"known") => {
                let (id, file, line) = (fields.text()?, fields.text()?, fields.number()?);
                let (message, is_known) = (fields.text()?, tag == b"known");
                self.has_errors |= !is_known;
                self.section().failures.push(Failure {
                    id,
                    file,
                    line,
                    message,
                    details: Vec::new(),
                    is_known,
                });
            }
            b"detail" => {
                self.section().failures.last_mut()?.details.push((fields.text()?, fields.text()?))
            }
            b"note" => self.unit()?.notes.push(std::iter::from_fn(|| fields.text()).collect()),
            b"calling" => self.calling = fields.text()?,
            b"call" => {
                self.running_call = Some(fields.text()?).filter(|sql| !sql.is_empty());
                self.heartbeats += 1;
            }
            b"skip" => self.unit()?.skipped = Some(fields.text()?),
            b"count" => {
                let count = Count {
                    rank: fields.number()?,
                    label: fields.text()?,
                    value: fields.number()?,
                };
                self.unit()?.counts.push(count);
            }
            b"done" => {
                self.now = Clock { tests: fields.number()?, milliseconds: fields.number()? };
                self.unit()?.memory = fields.number()?;
                self.running_id.truncate(self.running_id.find('.').unwrap_or(0));
                self.begin(Event::Aside(Section::default()));
            }
            b"crashed" => (self.now.tests, self.has_crashed) = (fields.number()?, true),
            b"bye" => {
                self.begin(Event::Aside(Section::default()));
                (self.reached, self.running_id) = (Reached::End, "th3".into());
            }
            _ => return None,
        }
        Some(())
    }

    fn hello(&mut self, fields: &mut Fields<'_>) -> Option<()> {
        fields.number::<u32>().filter(|version| *version == VERSION)?;
        if self.has_header {
            self.fail("crashed: the program started again, as after a reset".into());
            self.has_crashed = true;
            return Some(());
        }
        let header = Header {
            sqlite_version: fields.text()?,
            source_id: fields.text()?,
            byte_order: fields.text()?,
            pointer_bits: fields.number()?,
            verbosity: fields.number()?,
            shard: Shard { index: fields.number()?, count: fields.number()? },
            selects_any: fields.number::<u8>()? != 0,
            must_run: Vec::new(),
            must_strike: Default::default(),
            section: Section::default(),
        };
        (self.has_header, self.is_verbose) = (true, header.verbosity > 0);
        // What a board prints as it boots is no part of the log.
        self.open = Event::Header(header);
        Some(())
    }

    fn heartbeat(&mut self, begins_case: bool, fields: &mut Fields<'_>) -> Option<()> {
        let (id, fault, line) = (fields.text()?, fields.text()?, fields.number()?);
        self.now = Clock { tests: fields.number()?, milliseconds: fields.number()? };
        if !self
            .running_id
            .strip_prefix(&id)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('@'))
        {
            self.end_case();
            if begins_case {
                let name = id.splitn(3, '.').nth(2)?.to_owned();
                self.unit()?.cases.push(CaseResult { name, line, ..CaseResult::default() });
                self.case_start = Some(self.now);
            }
        }
        (self.running_id, self.running_line) = (id + &fault, line);
        self.heartbeats += 1;
        Some(())
    }

    /// Whether the program has said that it crashed. It may not be able to exit.
    pub fn has_crashed(&self) -> bool {
        self.has_crashed
    }

    /// If the process ended in a call of `--stress`, the hint that makes a new one report that
    /// error in place of the call.
    pub fn crash_hint(&mut self) -> Option<String> {
        self.running_call.as_ref()?;
        let crash = self.unit()?.section.failures.last()?;
        Some(format!("crashed={} {}", crash.id, crash.message))
    }

    /// Forgets what the running unit has reported, as it is to run again.
    pub fn discard_unit(&mut self) {
        self.open = Event::Aside(Section::default());
    }

    /// Adds an error of the test that is running.
    pub fn fail(&mut self, mut message: String) {
        if !self.calling.is_empty() {
            message += &format!(", in {}", self.calling);
        }
        message.extend(self.running_call.iter().map(|sql| format!(", in {sql}")));
        let (file, line) = match &self.open {
            Event::Unit(unit) => (unit.file.clone(), self.running_line),
            Event::Config(config) => (config.file.clone(), 0),
            _ => (String::new(), 0),
        };
        let id = self.running_id.clone();
        self.has_errors = true;
        self.section().fail(&id, &file, line, message);
    }

    /// Completes the open event, as the process has ended.
    pub fn finish(&mut self) {
        self.begin(Event::Aside(Section::default()));
    }
}
