//! The SQL and the checks of a script.

use std::collections::HashSet;

use super::patterns;
use super::syntax::{Checker, SYNTAX_MESSAGES, SyntaxError};
use crate::parse;
use crate::problem::Problem;
use crate::suite::{Action, Module, Op, Source, Step};

/// The most ways through a case's conditions that are followed.
const MAX_PATHS: usize = 16;

/// SQL, as a slice of its source.
#[derive(Clone, Copy)]
struct Piece<'a> {
    source: &'a Source,
    text: &'a str,
}

/// What the input buffer may hold: its last piece, by its index in `Walker::pieces`.
type Path = Option<usize>;

struct Branching {
    before: Vec<Path>,
    /// At the ends of the earlier branches.
    after: Vec<Path>,
    has_else: bool,
}

/// A syntax error, which is a mistake unless its case expects it.
struct Suspect<'a> {
    source: &'a Source,
    error: SyntaxError,
}

#[derive(Default)]
struct Case<'a> {
    suspects: Vec<Vec<Suspect<'a>>>,
    expectations: Vec<(Op, &'a str)>,
    fault_line: Option<u32>,
    /// Since the fault command.
    run_line: Option<u32>,
    has_check: bool,
}

struct Walker<'a> {
    module: &'a Module,
    checker: &'a Checker,
    /// Each with what came before it. Paths share these, so that a branch copies nothing.
    pieces: Vec<(Path, Piece<'a>)>,
    /// One for each way through the conditions so far.
    paths: Vec<Path>,
    open: Vec<Branching>,
    case: Case<'a>,
    problems: Vec<Problem>,
}

pub fn check(module: &Module, checker: &Checker) -> Vec<Problem> {
    let (pieces, paths, case) = (Vec::new(), vec![None], Case::default());
    let mut walker =
        Walker { module, checker, pieces, paths, open: Vec::new(), case, problems: Vec::new() };
    module.steps.iter().for_each(|step| walker.step(step));
    walker.end_case();
    walker.problems
}

/// Whether a check could be met by this error. SQLite words it differently from release to
/// release, so only its kind is compared.
fn expects(op: Op, expected: &str, message: &str) -> bool {
    let is_pattern = matches!(op, Op::Glob | Op::Log | Op::Plan);
    let kind = SYNTAX_MESSAGES.into_iter().find(|kind| message.contains(kind)).unwrap_or(message);
    let after_code = expected.rsplit_once("ERROR").or(expected.rsplit_once("error"));
    expected.contains(kind)
        || is_pattern
            && ["syntax", "near", "unrecognized", "incomplete"]
                .iter()
                .any(|word| expected.contains(word))
        || is_pattern
            && after_code.is_some_and(|(_, rest)| {
                rest.contains('*') && !rest.contains(char::is_alphanumeric)
            })
}

/// Lines of SQL that would be commands but for their indent or letter case. SQLite takes them for
/// comments, so a check would be lost in silence.
fn lost_commands(source: &Source, sql: &str) -> impl Iterator<Item = Problem> {
    sql.lines().filter_map(|line| {
        let line = line.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        let word = line.split_whitespace().next().filter(|word| word.starts_with("--"))?;
        let command = parse::commands().find(|command| command.eq_ignore_ascii_case(word))?;
        let problem = Problem::new(format!("this is an SQL comment, not the command `{command}`"))
            .hint("start the line with it, in lower case; for a comment, put a space after the dashes");
        Some(problem.at(source.place_of(source.offset_of(line))))
    })
}

impl<'a> Walker<'a> {
    fn step(&mut self, step: &'a Step) {
        let source = &self.module.source;
        match &step.action {
            Action::Op(op, text) => self.op(*op, self.module.text(text), step.line),
            Action::Read(source) => self.add(Piece { source, text: &source.text }),
            Action::Call(..) => self.case.has_check = true,
            Action::Directive(text, change) => {
                let words: Vec<&str> = text.resolve(source)[1..].split_whitespace().collect();
                let name = words.first().copied().unwrap_or("");
                match change {
                    1 => self.begin_branches(),
                    -1 => self.end_branches(),
                    _ if name.starts_with("el") => self.next_branch(name.starts_with("else")),
                    _ => {}
                }
                if words.starts_with(&["if", "0"]) && words.get(2) != Some(&"||") {
                    self.paths.clear();
                }
            }
            Action::File(_) | Action::C(_) => {}
        }
    }

    fn op(&mut self, op: Op, text: &'a str, line: u32) {
        let source = &self.module.source;
        match op {
            Op::Case => self.end_case(),
            Op::Sql => {
                self.problems.extend(lost_commands(source, text));
                self.add(Piece { source, text });
            }
            Op::Calls => self.suspect(&[vec![Piece { source, text }]]),
            Op::Record => self.record(text, line),
            Op::If => self.begin_branches(),
            Op::Else => self.next_branch(true),
            Op::EndIf => self.end_branches(),
            Op::Fault => self.case.fault_line = self.case.fault_line.or(Some(line)),
            Op::Run if self.case.fault_line.is_some() => self.case.run_line = Some(line),
            _ => {}
        }
        if matches!(op, Op::Glob | Op::NotGlob | Op::Plan | Op::Log) {
            let problem = patterns::check(text, op != Op::NotGlob);
            self.problems.extend(problem.map(|problem| problem.at(source.place(line))));
        }
        let runs_input = op.ends_input() && op != Op::Case;
        if runs_input && op != Op::Run || matches!(op, Op::ExactCall | Op::NearCall | Op::Stress) {
            self.case.has_check |= self.case.fault_line.is_some();
            self.case.expectations.extend((op != Op::NotGlob).then_some((op, text)));
        }
        if runs_input {
            self.suspect(&Vec::from_iter(self.paths.iter().map(|path| self.pieces_of(*path))));
            self.clear_input();
        }
    }

    fn add(&mut self, piece: Piece<'a>) {
        for path in &mut self.paths {
            self.pieces.push((*path, piece));
            *path = Some(self.pieces.len() - 1);
        }
    }

    fn pieces_of(&self, path: Path) -> Vec<Piece<'a>> {
        let indexes = std::iter::successors(path, |index| self.pieces[*index].0);
        let mut pieces = Vec::from_iter(indexes.map(|index| self.pieces[index].1));
        pieces.reverse();
        pieces
    }

    fn clear_input(&mut self) {
        self.paths.truncate(1);
        self.paths.fill(None);
        if self.open.is_empty() {
            self.pieces.clear();
        }
    }

    fn begin_branches(&mut self) {
        self.open.push(Branching {
            before: self.paths.clone(),
            after: Vec::new(),
            has_else: false,
        });
    }

    fn next_branch(&mut self, is_else: bool) {
        if let Some(open) = self.open.last_mut() {
            open.after.append(&mut self.paths);
            (self.paths, open.has_else) = (open.before.clone(), is_else);
        }
    }

    fn end_branches(&mut self) {
        let Some(Branching { before, after, has_else }) = self.open.pop() else { return };
        self.paths.extend(after.into_iter().chain(before.into_iter().filter(|_| !has_else)));
        let mut seen = HashSet::new();
        self.paths.retain(|path| seen.insert(*path));
        self.paths.truncate(MAX_PATHS);
    }

    /// Notes the errors of SQL that is run. Conditions may depend on each other, so a path may be
    /// one that never happens: an error counts only if every path through its piece has one there.
    fn suspect(&mut self, paths: &[Vec<Piece<'a>>]) {
        let (mut sound, mut found) = (HashSet::new(), Vec::new());
        for path in paths {
            let errors =
                self.checker.errors(&String::from_iter(path.iter().map(|piece| piece.text)));
            let (mut errors, mut start, mut of_path) =
                (errors.into_iter().peekable(), 0, Vec::new());
            for piece in path {
                let (end, count) = (start + piece.text.len(), of_path.len());
                while let Some(error) = errors.next_if(|error| error.offset < end) {
                    let offset = piece.source.offset_of(piece.text) + error.offset - start;
                    let suspect =
                        Suspect { source: piece.source, error: SyntaxError { offset, ..error } };
                    of_path.push((piece.text.as_ptr(), suspect));
                }
                sound.extend((of_path.len() == count).then_some(piece.text.as_ptr()));
                start = end;
            }
            found.push(of_path);
        }
        for of_path in found.into_iter().filter(|of_path| !of_path.is_empty()) {
            let kept = of_path.into_iter().filter(|(piece, _)| !sound.contains(piece));
            self.case.suspects.push(kept.map(|(_, suspect)| suspect).collect());
        }
    }

    /// A sqllogictest record. Lines that were dropped from it put its errors at its first line.
    fn record(&mut self, record: &str, line: u32) {
        let (head, rest) = record.split_once('\n').unwrap_or_default();
        if head.split_whitespace().nth(1) == Some("error") {
            return;
        }
        let source = &self.module.source;
        let sql = rest.split("\n----\n").next().unwrap_or_default();
        let start = source.start_of(line + 1);
        for error in self.checker.errors(sql) {
            let is_in_place = source.text[start..].starts_with(&sql[..error.offset]);
            let place = if is_in_place {
                source.place_of(start + error.offset)
            } else {
                source.place(line)
            };
            self.problems.push(error.problem().at(place));
        }
    }

    fn end_case(&mut self) {
        let case = std::mem::take(&mut self.case);
        self.clear_input();
        for run in case.suspects {
            // What follows an error that is expected never runs.
            let is_unexpected = |suspect: &Suspect<'_>| {
                !case
                    .expectations
                    .iter()
                    .any(|(op, text)| expects(*op, text, &suspect.error.message))
            };
            for Suspect { source, error } in run.into_iter().take_while(is_unexpected) {
                self.problems.push(error.problem().at(source.place_of(error.offset)));
            }
        }
        if let Some(line) = case.run_line.filter(|_| !case.has_check) {
            let problem =
                Problem::new("this fault case cannot fail by its result, as it has only `--run`")
                    .hint("use --result, so that SQL which fails with no fault at all is noticed");
            self.problems.push(problem.at(self.module.source.place(line)));
        }
    }
}
