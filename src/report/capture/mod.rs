//! A verdict from logs of the standalone program, as a serial terminal saves them.
//!
//! A log holds one run or several, each from a `With SQLite` line to a summary, with noise around
//! them. An error is found in three ways, so that no single piece of damage can hide it: by the
//! space that starts its line, by its form, and by the summary's count.

mod line;
mod plug;
mod stamp;
mod tally;
mod text;

use std::io::{self, Read, Write};

use anyhow::Result;
use line::{Line, Summary};
use plug::{Message, Plug, Sighting};
use stamp::Stamp;
use tally::{MAX_COUNTS, Tally};

use crate::results::{Failure, Header, Results, Section, Shard};

/// One start of the program, whose summary has not come yet.
#[derive(Default)]
struct Run {
    /// Until its first configuration begins, it shows what form stamps have.
    is_past_header: bool,
    config: Option<String>,
    /// The id of the module that has begun and not ended; empty if there is none.
    module: String,
    /// The id of the latest module or case to begin.
    latest: String,
    errors: u64,
    /// Whether the program has said that it crashed, and nothing has begun since.
    has_crashed: bool,
    /// Whether the module in hand is waiting for its power to be cut.
    awaits_power_cut: bool,
    /// The first line since the last of the program's own that starts with a space and has no
    /// error's form. It is an error if the run goes on, and else noise from the next boot.
    suspect: Option<Failure>,
    counts: Vec<(String, u64)>,
}

pub struct Capture<'a> {
    tally: Tally<'a>,
    plug: Plug,
    stamp: Stamp,
    run: Option<Run>,
    runs: u64,
    /// The log and the line in hand.
    file: String,
    line: u32,
}

impl<'a> Capture<'a> {
    /// Error lines go to `out` as they are found. Unless `keeps_all`, the results hold only totals.
    pub fn new(keeps_all: bool, out: &'a mut dyn Write) -> Self {
        Self {
            tally: Tally::new(keeps_all, out),
            plug: Plug::default(),
            stamp: Stamp::default(),
            run: None,
            runs: 0,
            file: String::new(),
            line: 0,
        }
    }

    /// Reads the next log.
    pub fn read(&mut self, name: &str, log: &mut dyn Read) -> Result<()> {
        (self.file, self.line, self.stamp) = (name.into(), 0, Stamp::default());
        let runs = self.runs;
        text::for_each_line(log, |number, text| {
            self.line = number;
            Ok(self.take(text)?)
        })?;
        self.cut_off()?;
        if self.runs == runs {
            self.line = 0;
            self.fail("th3", "no summary, nor any other line of a test program, is in this log")?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Results> {
        if let Some(failure) = self.plug.finish() {
            self.tally.fail(failure)?;
        }
        self.tally.settle();
        if self.tally.results.tests() == 0 && self.tally.results.errors() == 0 {
            (self.file, self.line) = (String::new(), 0);
            self.fail("th3", "no test ran")?;
        }
        Ok(self.tally.results)
    }

    /// An error at this line of the log.
    fn here(&self, id: &str, message: &str) -> Failure {
        let id = if id.is_empty() { "th3" } else { id };
        let (file, line) = (self.file.clone(), self.line);
        Failure { id: id.into(), file, line, message: message.into(), ..Failure::default() }
    }

    fn fail(&mut self, id: &str, message: &str) -> io::Result<()> {
        self.tally.fail(self.here(id, message))?;
        self.tally.settle();
        Ok(())
    }

    fn take(&mut self, text: &str) -> io::Result<()> {
        if let Some((before, version, source_id)) = line::header(text) {
            // A test can print the same words, or get them as a result.
            let start = self.stamp.strip(before);
            let is_quoted = start.starts_with([' ', '\t']) && start.ends_with([' ', '\t']);
            if !is_quoted || self.run.is_none() {
                // A reset can come in the middle of a line.
                self.take_stamped(before)?;
                return self.begin_run(version, source_id);
            }
        }
        if self.run.as_ref().is_none_or(|run| !run.is_past_header)
            && let Some(before) = line::before_landmark(text)
        {
            self.stamp.learn(before);
            if self.run.is_none() {
                self.begin_headless_run()?;
            }
        }
        self.take_stamped(text)
    }

    fn take_stamped(&mut self, text: &str) -> io::Result<()> {
        match Line::read(self.stamp.strip(text)) {
            Line::Failure(failure) => self.failure(failure),
            Line::Indented(text) if self.tally.expects_detail() => self.tally.detail(text),
            line => {
                self.tally.settle();
                let Some(mut run) = self.run.take() else { return Ok(()) };
                self.run = self.advance(&mut run, line)?.then_some(run);
                Ok(())
            }
        }
    }

    fn failure(&mut self, failure: Failure) -> io::Result<()> {
        if let Some(run) = self.run.as_mut().filter(|_| !failure.is_known) {
            run.errors += 1;
            if failure.message.starts_with("crashed: ") {
                run.has_crashed = true;
                run.latest.clone_from(&failure.id);
            }
        }
        self.tally.fail(failure)
    }

    /// Follows `run` through a line that is no error. Returns false when it is over.
    fn advance(&mut self, run: &mut Run, line: Line<'_>) -> io::Result<bool> {
        let is_ours = |id: &str| run.config.as_deref() == id.split('.').next();
        match line {
            Line::ConfigBegin(name) => {
                self.end_config(run)?;
                (run.is_past_header, run.config) = (true, Some(name.into()));
                run.latest = name.into();
                self.tally.begin_config(name);
            }
            Line::ConfigEnd(name) if is_ours(name) => {
                self.end_module(run)?;
                run.config = None;
            }
            Line::Begin(config, module) if is_ours(config) => {
                self.end_module(run)?;
                run.module.extend([config, ".", module]);
                run.latest.clone_from(&run.module);
                self.tally.begin_unit(config, module);
            }
            Line::End(config, module) if is_ours(config) => {
                if run.module.split_once('.') == Some((config, module)) {
                    run.module.clear();
                } else {
                    self.lost(&format!("{config}.{module}"), "it ends, but never began")?;
                }
                self.end_module(run)?;
            }
            Line::Case(id) if is_ours(id) => {
                id.clone_into(&mut run.latest);
                self.tally.begin_case(id);
            }
            Line::Skip(id, reason) if is_ours(id) => self.tally.skip(id, reason),
            Line::ConfigEnd(name) => self.lost(name, "it ends, but never began")?,
            Line::Printed(text) => {
                if !self.printed(run, text)? {
                    return Ok(true);
                }
            }
            Line::Summary(summary) => {
                self.end_config(run)?;
                self.convict(run)?;
                self.summary(run, &summary)?;
                return Ok(false);
            }
            Line::Indented(text) => {
                let message = format!("this line starts with a space, as errors do: {text}");
                run.suspect = run.suspect.take().or_else(|| Some(self.here(&run.latest, &message)));
                return Ok(true);
            }
            Line::Count(label, value) if run.config.is_none() && run.counts.len() < MAX_COUNTS => {
                run.counts.push((label.into(), value));
                return Ok(true);
            }
            _ => return Ok(true),
        }
        run.counts.clear();
        self.convict(run)?;
        Ok(true)
    }

    /// The run has gone on, so a suspect line was not the noise of a reset.
    fn convict(&mut self, run: &mut Run) -> io::Result<()> {
        if let Some(failure) = run.suspect.take() {
            run.errors += 1;
            self.tally.fail(failure)?;
            self.tally.settle();
        }
        Ok(())
    }

    fn lost(&mut self, id: &str, what: &str) -> io::Result<()> {
        self.fail(id, &format!("{what}: the program was reset, or lines of the log are lost"))
    }

    fn end_module(&mut self, run: &mut Run) -> io::Result<()> {
        // `make` goes on after a crash.
        if !run.module.is_empty() && !run.has_crashed {
            self.lost(&run.latest, "it began, but never ends")?;
        }
        run.module.clear();
        (run.has_crashed, run.awaits_power_cut) = (false, false);
        Ok(())
    }

    fn end_config(&mut self, run: &mut Run) -> io::Result<()> {
        let is_explained = !run.module.is_empty() || run.has_crashed;
        self.end_module(run)?;
        match run.config.take() {
            Some(name) if !is_explained => self.lost(&name, "it began, but never ends"),
            _ => Ok(()),
        }
    }

    /// Returns whether the line is one of the pull-the-plug pair's.
    fn printed(&mut self, run: &mut Run, text: &str) -> io::Result<bool> {
        if !text.starts_with("plug: ") {
            return Ok(false);
        }
        // No summary will count an error that a lost line end has joined to this line.
        let mut failures = Vec::from_iter(line::buried_failure(text));
        if let Some(message) = Message::read(text) {
            run.awaits_power_cut = matches!(message, Message::Acknowledged(..));
            let seen = Sighting { run: self.runs, place: self.here(&run.latest, "") };
            failures.extend(self.plug.hear(message, seen));
        }
        failures.into_iter().try_for_each(|failure| self.tally.fail(failure))?;
        self.tally.settle();
        Ok(true)
    }

    fn summary(&mut self, run: &mut Run, summary: &Summary<'_>) -> io::Result<()> {
        let results = &mut self.tally.results;
        results.milliseconds = results.milliseconds.saturating_add(summary.milliseconds);
        if let Some(header) = results.header.as_mut().filter(|header| header.pointer_bits == 0) {
            header.pointer_bits = summary.pointer_bits;
            header.byte_order = summary.byte_order.into();
        }
        let captured = self.tally.captured();
        captured.tests = captured.tests.saturating_add(summary.tests);
        run.counts.drain(..).for_each(|(label, value)| self.tally.count(label, value));
        let (counted, seen) = (summary.errors, run.errors);
        if counted > seen {
            let message = format!("the summary counts {counted} errors, but the log shows {seen}");
            self.fail("th3", &message)?;
        }
        Ok(())
    }

    fn begin_run(&mut self, version: &str, source_id: &str) -> io::Result<()> {
        self.cut_off()?;
        (self.run, self.runs) = (Some(Run::default()), self.runs + 1);
        let first = self.tally.results.header.get_or_insert_with(|| Header {
            sqlite_version: version.into(),
            source_id: source_id.into(),
            byte_order: String::new(),
            pointer_bits: 0,
            verbosity: 3,
            shard: Shard::WHOLE,
            selects_any: true,
            must_run: Vec::new(),
            must_strike: Default::default(),
            section: Section::default(),
        });
        if first.source_id != source_id {
            let message = format!("this run is of another SQLite than the first: {source_id}");
            self.fail("th3", &message)?;
        }
        Ok(())
    }

    /// What is lost may have held an earlier run, and its crash.
    fn begin_headless_run(&mut self) -> io::Result<()> {
        (self.run, self.runs) = (Some(Run::default()), self.runs + 1);
        self.fail("th3", "the `With SQLite` line is missing: capture the log from before the reset")
    }

    /// Ends the run in hand, which has had no summary.
    fn cut_off(&mut self) -> io::Result<()> {
        self.tally.settle();
        let Some(run) = self.run.take() else { return Ok(()) };
        if run.awaits_power_cut && !run.has_crashed {
            return Ok(());
        }
        let mut message = String::from("the log is cut off here, with no summary");
        if run.latest.contains('.') {
            message += &format!("; go on with --start-after {}", run.latest);
        }
        let is_in_test = !run.module.is_empty() && !run.has_crashed;
        self.fail(if is_in_test { &run.latest } else { "th3" }, &message)
    }
}
