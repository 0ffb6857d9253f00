//! Files in the format of SQLite's sqllogictest. Each record that runs is a case, named for its line.

use std::borrow::Cow;
use std::collections::HashMap;

use camino::{Utf8Component, Utf8Path};

use crate::problem::{Problem, Problems};
use crate::suite::{Action, Kind, Module, Op, Source, Step, Text};

const THRESHOLD: &str = "hash-threshold";
const KEYWORDS: [&str; 6] = ["statement", "query", THRESHOLD, "halt", "skipif", "onlyif"];
const SORTS: [&str; 3] = ["nosort", "rowsort", "valuesort"];
const DASHES: &str = "----";

pub fn is_one(source: &Source) -> bool {
    let lines = source.text.lines().filter(|line| !line.starts_with('#'));
    let first_word = lines.flat_map(str::split_ascii_whitespace).next();
    first_word.is_some_and(|word| KEYWORDS.contains(&&*word.to_ascii_lowercase()))
        || Utf8Path::new(&source.name).extension().is_some_and(|e| e.eq_ignore_ascii_case("slt"))
}

/// The file's stem after as many of its folders.
fn name(file: &str, folders: usize) -> String {
    let path = Utf8Path::new(file).with_extension("");
    let parts = path.components().filter(|part| matches!(part, Utf8Component::Normal(_)));
    let parts: Vec<&str> = parts.map(|part| part.as_str()).collect();
    let kept = parts[parts.len().saturating_sub(folders + 1)..].join("_");
    kept.replace(|c: char| c == '.' || !crate::suite::is_id_character(c), "_")
}

/// Gives each of these files whose name is taken as much of its path as sets it apart.
pub fn make_names_unique(modules: &mut [Module]) {
    let depth = |module: &Module| Utf8Path::new(&module.source.name).components().count();
    for folders in 1..modules.iter().map(depth).max().unwrap_or(0) {
        let mut uses = HashMap::<String, usize>::new();
        modules.iter().for_each(|module| *uses.entry(module.name.clone()).or_default() += 1);
        for module in modules.iter_mut().filter(|module| module.kind == Kind::SqlLogicTest) {
            if uses[&module.name] > 1 {
                module.name = name(&module.source.name, folders);
            }
        }
    }
}

/// A line with its number and its newline.
type Line<'a> = (u32, &'a str);

/// What the queries with one label have recorded so far.
struct Label<'a> {
    first_result: Cow<'a, str>,
    /// The step of the latest that runs.
    step: Option<usize>,
}

struct Reader<'a> {
    source: &'a Source,
    steps: Vec<Step>,
    labels: HashMap<&'a str, Label<'a>>,
    has_halted: bool,
}

pub fn parse(source: Source, problems: &mut Problems) -> Module {
    let mut module = Module::new(source);
    (module.name, module.kind, module.line) = (name(&module.source.name, 0), Kind::SqlLogicTest, 1);
    let source = &module.source;
    let steps = vec![Step::first(module.line)];
    let mut reader = Reader { source, steps, labels: HashMap::new(), has_halted: false };
    let lines = (1..).zip(source.text.split_inclusive('\n'));
    let mut lines = lines.filter(|(_, text)| !text.starts_with('#')).peekable();
    let (mut record, mut has_record) = (Vec::new(), false);
    while !reader.has_halted && lines.peek().is_some() {
        record.clear();
        record.extend(lines.by_ref().take_while(|(_, text)| !text.trim_ascii_start().is_empty()));
        has_record |= record.iter().any(|(_, text)| !text.trim_start().starts_with(THRESHOLD));
        problems.keep(reader.record(&record));
    }
    if !has_record {
        let problem = Problem::new("this module checks nothing").hint("add a query or a statement");
        problems.push(problem.at(source.place(1)));
    }
    module.steps = reader.steps;
    module
}

impl<'a> Reader<'a> {
    fn record(&mut self, mut lines: &[Line<'a>]) -> Result<(), Problem> {
        let mut is_skipped = false;
        while let Some(&(line, text)) = lines.first() {
            let mut words = text.split_ascii_whitespace();
            let (keyword, argument) = (words.next().unwrap_or(""), words.next().unwrap_or(""));
            let source = self.source;
            let here = |problem: Problem| problem.at(source.place(line));
            let refuse = |message: &str, hint: &str| Err(here(Problem::new(message).hint(hint)));
            match keyword {
                "skipif" | "onlyif" if argument.is_empty() || lines.len() == 1 => {
                    let hint = "write the name of an engine, and the record on the next line";
                    return refuse("this condition is incomplete", hint);
                }
                "skipif" | "onlyif" => {
                    is_skipped |= argument.eq_ignore_ascii_case("sqlite") == (keyword == "skipif");
                }
                "query" => return self.query(lines, is_skipped).map_err(here),
                _ if is_skipped => break,
                "halt" => {
                    self.has_halted = true;
                    break;
                }
                // A result is compared in the form in which it is recorded.
                THRESHOLD if argument.parse::<u64>().is_ok() => {}
                THRESHOLD => {
                    return refuse("the threshold is not a number", "write 0 or more");
                }
                "statement" if !matches!(argument, "ok" | "error") => {
                    return refuse("a statement is `ok` or `error`", "write one of the two");
                }
                "statement" if lines.len() == 1 => return Err(here(no_sql())),
                "statement" => {
                    self.push(line, self.join(lines, false));
                    break;
                }
                _ => {
                    let problem = Problem::new(format!("unknown record `{keyword}`"));
                    return Err(here(problem.suggest(keyword, &KEYWORDS)));
                }
            }
            lines = &lines[1..];
        }
        Ok(())
    }

    /// The lines as one text, which stays in the source if it can. The first loses its indent.
    fn join(&self, lines: &[Line<'a>], must_trim: bool) -> Cow<'a, str> {
        let (Some(first), Some(last)) = (lines.first(), lines.last()) else { return "".into() };
        let is_untidy = |text: &str| must_trim && text.trim_ascii_end().len() + 1 < text.len();
        if (last.0 - first.0) as usize + 1 == lines.len() && !lines.iter().any(|l| is_untidy(l.1)) {
            let start = self.source.offset_of(first.1);
            return self.source.text[start..self.source.offset_of(last.1) + last.1.len()].into();
        }
        let tidy = |text: &'a str| {
            [if must_trim { text.trim_ascii_end() } else { &text[..text.len() - 1] }, "\n"]
        };
        lines.iter().flat_map(|(_, text)| tidy(text)).collect::<String>().into()
    }

    fn push(&mut self, line: u32, record: Cow<'a, str>) {
        let record = match record {
            Cow::Borrowed(record) => Text::within(self.source, record.trim_ascii_start()),
            Cow::Owned(record) => record.trim_ascii_start().into(),
        };
        self.steps.push(Step { line, action: Action::Op(Op::Case, line.to_string().into()) });
        self.steps.push(Step { line, action: Action::Op(Op::Record, record) });
    }

    fn query(&mut self, lines: &[Line<'a>], is_skipped: bool) -> Result<(), Problem> {
        let (line, head) = lines[0];
        let mut words = head.split_ascii_whitespace().skip(1).take_while(|w| !w.starts_with('#'));
        let (types, sort, label) = (words.next().unwrap_or(""), words.next(), words.next());
        let dashes = lines.iter().position(|(_, text)| text.trim_ascii_end() == DASHES);
        let (before, after) = lines.split_at(dashes.unwrap_or(lines.len()));
        // Spaces at the end of a line count only where they can be part of a text value.
        let values = after.get(1..).unwrap_or_default();
        let result = self.join(values, !types.contains('T'));
        if !is_skipped {
            check_query(types, sort, before.len())?;
            let is_tidy = after.first().is_none_or(|(_, text)| text.len() == DASHES.len() + 1);
            let record = match result {
                Cow::Borrowed(_) if is_tidy => self.join(lines, false),
                _ => format!("{}{DASHES}\n{result}", self.join(before, false)).into(),
            };
            self.push(line, record);
        }
        // Where the answer is not known, a query for another engine may record none.
        if let Some(label) = label.filter(|_| !(is_skipped && result.is_empty())) {
            self.add_to_label(label, result, (!is_skipped).then(|| self.steps.len() - 1));
        }
        Ok(())
    }

    /// Each query is compared with what it records, so a label has more to say only where two of
    /// its queries record different text. One that runs must then give both results.
    fn add_to_label(&mut self, name: &'a str, result: Cow<'a, str>, step: Option<usize>) {
        let first = || Label { first_result: result.clone(), step };
        let label = self.labels.entry(name).or_insert_with(first);
        label.step = step.or(label.step);
        let Some(index) = label.step.filter(|_| result != label.first_result) else { return };
        let other = if step.is_some() { &label.first_result } else { &result };
        if let Action::Op(_, record) = &mut self.steps[index].action {
            let own = record.resolve(self.source);
            let dashes = if own.contains("\n----\n") { "" } else { "----\n" };
            *record = format!("{own}{dashes}\n{other}").into();
        }
    }
}

fn no_sql() -> Problem {
    Problem::new("this record has no SQL").hint("write it on the next line")
}

fn check_query(types: &str, sort: Option<&str>, lines_before_result: usize) -> Result<(), Problem> {
    if types.is_empty() || !types.chars().all(|letter| "IRT".contains(letter)) {
        return Err(Problem::new(format!("`{types}` is not a list of column types"))
            .hint("write a letter for each column: I, R or T"));
    }
    if let Some(sort) = sort.filter(|sort| !SORTS.contains(sort)) {
        return Err(Problem::new(format!("unknown sort `{sort}`")).suggest(sort, &SORTS));
    }
    if lines_before_result < 2 { Err(no_sql()) } else { Ok(()) }
}
