//! `make --bless`: rewriting the expected text of failing exact checks from what the program got.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use anyhow::Result;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::notes;
use crate::files;
use crate::inputs::Location;
use crate::parse::{self, calls};
use crate::problem::{Problem, Problems};
use crate::results::{Failure, Results, UnitResult};
use crate::suite::{Action, MAX_FILE_BYTES, Module, Op, Source, Suite};

/// Asks the program to note each check that it makes.
pub const HINT: &str = "bless=1";

#[derive(Default)]
pub struct Blessing {
    /// Of the files that were rewritten.
    pub diff: String,
    pub checks: usize,
    /// The errors of the run that those checks account for.
    pub errors: usize,
    pub refusals: Problems,
}

/// A module's run under one configuration, by the configuration's name.
type Run<'a> = (&'a str, &'a UnitResult);

/// New expected text for one check.
struct Edit<'a> {
    line: u32,
    op: Op,
    got: &'a str,
    errors: usize,
}

pub fn bless(suite: &Suite, results: &Results) -> Result<Blessing> {
    let mut blessing = Blessing::default();
    let mut failures = results.sections().flat_map(|section| &section.failures);
    if let Some(crash) = failures.find(|failure| is_crash(failure)) {
        let problem = Problem::new(format!("nothing is blessed after a crash, as in {}", crash.id));
        blessing.refusals.push(problem.hint("mend it, or leave its module out"));
        return Ok(blessing);
    }
    let mut runs = HashMap::<&str, Vec<Run<'_>>>::new();
    for config in &results.configs {
        for unit in &config.units {
            runs.entry(&unit.module).or_default().push((&config.name, unit));
        }
    }
    for module in &suite.modules {
        let runs = runs.get(module.name.as_str()).map_or(&[][..], Vec::as_slice);
        let edits = agreed_edits(module, runs, &mut blessing.refusals);
        if !edits.is_empty() {
            rewrite(module, edits, &mut blessing)?;
        }
    }
    Ok(blessing)
}

fn is_crash(failure: &Failure) -> bool {
    ["crashed", "after its tests", "the program's output is damaged"]
        .iter()
        .any(|start| failure.message.starts_with(start))
}

fn exact_check(action: &Action) -> Option<Op> {
    match action {
        Action::Op(op @ (Op::Result | Op::Json | Op::Rows | Op::ExactCall), _) => Some(*op),
        _ => None,
    }
}

/// What a check got, if this is its failure with no fault injected.
fn got(failure: &Failure) -> Option<&str> {
    let (_, got) = failure.details.iter().find(|(label, _)| label == "got")?;
    (!failure.is_known && !failure.id.contains('@')).then_some(got)
}

/// The edits for checks that got the same in every configuration that made them.
fn agreed_edits<'a>(module: &Module, runs: &[Run<'a>], refusals: &mut Problems) -> Vec<Edit<'a>> {
    // For each line, what each configuration got; `None` where it passed or was known to fail.
    let mut outcomes = BTreeMap::<u32, BTreeMap<&str, Option<&str>>>::new();
    for (config, unit) in runs {
        for line in notes(unit, "check").filter_map(|fields| fields.first()?.parse().ok()) {
            outcomes.entry(line).or_default().insert(config, None);
        }
        for failure in unit.section.failures.iter().filter(|each| each.file == module.source.name) {
            if let (Some(outcome), Some(got)) = (outcomes.get_mut(&failure.line), got(failure)) {
                outcome.insert(config, Some(got));
            }
        }
    }
    let mut edits = Vec::new();
    for step in &module.steps {
        let (Some(op), Some(outcome)) = (exact_check(&step.action), outcomes.get(&step.line))
        else {
            continue;
        };
        let Some((first, got)) = outcome.iter().find_map(|(name, got)| Some((name, (*got)?)))
        else {
            continue;
        };
        match outcome.iter().find(|(_, other)| **other != Some(got)) {
            None => edits.push(Edit { line: step.line, op, got, errors: outcome.len() }),
            Some((other, _)) => refusals.push(
                Problem::new(format!(
                    "not blessed: the configurations {first} and {other} disagree"
                ))
                .hint("give each its own answer with --if, or check less")
                .at(module.source.place(step.line)),
            ),
        }
    }
    edits
}

/// A file's text with its own line ends, and the way back to its bytes.
struct Original {
    text: String,
    encoding: &'static Encoding,
    mark: Vec<u8>,
    /// Where each line starts, and then where the text ends.
    starts: Vec<usize>,
}

impl Original {
    fn new(bytes: &[u8]) -> Self {
        let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
        let text = encoding.decode_without_bom_handling(&bytes[mark..]).0.into_owned();
        let after_newlines = text.match_indices('\n').map(|(at, _)| at + 1);
        let starts = [0].into_iter().chain(after_newlines).chain([text.len()]).collect();
        Self { text, encoding, mark: bytes[..mark].to_vec(), starts }
    }

    /// `encoding_rs` does not write UTF-16.
    fn encode(&self, text: &str) -> Vec<u8> {
        let mut bytes = self.mark.clone();
        if self.encoding == UTF_16LE {
            bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
        } else if self.encoding == UTF_16BE {
            bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
        } else {
            bytes.extend(text.bytes());
        }
        bytes
    }

    /// A line with its end, and where it starts.
    fn line(&self, line: u32) -> (usize, &str) {
        let [start, end] = [line - 1, line].map(|index| self.starts[index as usize]);
        (start, &self.text[start..end])
    }

    /// The bytes that an edit replaces, and their new text.
    fn splice(&self, edit: &Edit<'_>) -> (Range<usize>, String) {
        let (start, line) = self.line(edit.line);
        if edit.op == Op::Rows || line.starts_with("--json-block") {
            let line_end = if line.ends_with("\r\n") { "\r\n" } else { "\n" };
            let mut rest = (edit.line + 1..).map(|line| self.line(line));
            let (end, _) =
                rest.find(|(_, text)| text.trim_end() == "--end").expect("it was parsed");
            let lines = edit.got.split_terminator('\n').flat_map(|row| [row, line_end]);
            return (start + line.len()..end, lines.collect());
        }
        let line = line.trim_ascii_end();
        let old = match edit.op {
            Op::ExactCall => calls::split(line).expect("it was parsed").2,
            _ => line.split_once([' ', '\t']).map_or("", |(_, text)| text.trim_ascii_start()),
        };
        let before = &line[..line.len() - old.len()];
        let before = if edit.got.is_empty() { before.trim_ascii_end() } else { before };
        let space = if old.is_empty() && !edit.got.is_empty() { " " } else { "" };
        (start + before.len()..start + line.len(), format!("{space}{}", edit.got))
    }

    fn edited(&self, edits: &[Edit<'_>]) -> String {
        let (mut text, mut done) = (String::new(), 0);
        for (range, new) in edits.iter().map(|edit| self.splice(edit)) {
            text.extend([&self.text[done..range.start], &new]);
            done = range.end;
        }
        text + &self.text[done..]
    }
}

/// Whether the parser would read the new text of this check, on its own, as just what was got.
fn reads_back(original: &Original, edit: &Edit<'_>) -> bool {
    // The record has U+FFFD for bytes that are not UTF-8, but rows spell those in hex.
    let is_lossy = edit.op != Op::Rows && edit.got.contains('\u{fffd}');
    if is_lossy || edit.got.contains(['\0', '\r']) {
        return false;
    }
    let ((start, line), (range, new)) = (original.line(edit.line), original.splice(edit));
    let (opening, closing) = match edit.op {
        Op::ExactCall => ("--cases SELECT 1\n", "\n--end"),
        _ if range.start == start + line.len() && line.ends_with('\n') => ("", "--end"),
        _ => ("", ""),
    };
    let before = &original.text[start..range.start];
    let text = format!("/* SCRIPT_MODULE_NAME: m */\n{opening}{before}{new}{closing}");
    let parsed = parse::module(Source::new("", text), &Location::current_folder());
    parsed.is_ok_and(|module| match module.steps.last().map(|step| &step.action) {
        Some(Action::Op(Op::ExactCall, call)) => {
            module.text(call).split_once('\n').is_some_and(|(_, expected)| expected == edit.got)
        }
        Some(Action::Op(op, expected)) => *op == edit.op && module.text(expected) == edit.got,
        _ => false,
    })
}

fn rewrite(module: &Module, mut edits: Vec<Edit<'_>>, blessing: &mut Blessing) -> Result<()> {
    let name = &module.source.name;
    let mut refuse = |line: u32, why: &str, hint: &str| {
        let problem = Problem::new(format!("not blessed: {why}")).hint(hint);
        blessing.refusals.push(problem.at(module.source.place(line)));
    };
    let location = Location::current_folder().join(name);
    let Location::Disk(path) = &location else {
        refuse(edits[0].line, "this module is built in", "copy it with `th3gen export`");
        return Ok(());
    };
    let original = Original::new(&location.read(MAX_FILE_BYTES).map_err(Problems::from)?);
    if Source::new(name, original.text.clone()).text != module.source.text {
        refuse(edits[0].line, "the file changed during the run", "run it again");
        return Ok(());
    }
    edits.retain(|edit| {
        let is_sound = reads_back(&original, edit);
        if !is_sound {
            let hint = "use --rows, in which any value can be written";
            refuse(edit.line, "what this check got would not read back as the same text", hint);
        }
        is_sound
    });
    if edits.is_empty() {
        return Ok(());
    }
    let text = original.edited(&edits);
    files::write_whole(path, files::DATA, |out| out.write_all(&original.encode(&text)))?;
    // With no context, no line of the diff starts with a space as errors do.
    let diff = similar::TextDiff::from_lines(&original.text, &text);
    blessing.diff += &diff.unified_diff().context_radius(0).header(name, name).to_string();
    blessing.checks += edits.len();
    blessing.errors += edits.iter().map(|edit| edit.errors).sum::<usize>();
    Ok(())
}
