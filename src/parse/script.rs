//! The body of a script or mixed module.

use std::collections::HashMap;
use std::sync::Arc;

use super::c_source::Findings;
use super::flow::{Block, Flow};
use super::image::{self, ImageReader};
use super::lines::{Lines, Piece, Position};
use super::{Rule, calls, rows, values};
use crate::inputs::Location;
use crate::problem::{Problem, Problems};
use crate::suite::{Action, Faults, Kind, Module, Op, Source, Step, Text};

/// `Script::command` says what each does.
const COMMANDS: &str = "--testcase --result --glob --notglob --tableresult --json --json-block \
    --run --new --open --db --close --null --column-names --print --read --load --rows --eqp \
    --cklog --if --else --endif --oom --ioerr --full --crash --interrupt --atomic --recover \
    --end-recover --nofault --c --call --compare --cases --tolerance --stress --trace --end";

pub fn commands() -> impl Iterator<Item = &'static str> {
    COMMANDS.split(' ')
}

struct Script<'a> {
    source: &'a Source,
    kind: Kind,
    folder: &'a Location,
    lines: Lines<'a>,
    /// The line being parsed.
    line: u32,
    steps: Vec<Step>,
    flow: Flow<'a>,
    images: ImageReader,
    c: Findings,
    sql_files: HashMap<Location, Arc<Source>>,
    faults: Faults,
    has_case: bool,
    has_check: bool,
    has_calls: bool,
    /// Whether the text so far ends inside an SQL comment.
    is_in_comment: bool,
    problems: &'a mut Problems,
}

pub fn parse(module: &mut Module, body: Position, folder: &Location, problems: &mut Problems) {
    let mut script = Script {
        source: &module.source,
        kind: module.kind,
        folder,
        lines: Lines::new(&module.source.text, body),
        line: body.line,
        steps: std::mem::take(&mut module.steps),
        flow: Flow::default(),
        images: ImageReader::default(),
        c: Findings::default(),
        sql_files: HashMap::new(),
        faults: Faults::default(),
        has_case: false,
        has_check: false,
        has_calls: false,
        is_in_comment: false,
        problems,
    };
    while let Some(piece) = script.lines.next() {
        script.line = piece.line;
        if let Err(problem) = script.piece(&piece) {
            script.problems.push(problem.at(script.source.place(piece.line)));
        }
    }
    let Script { mut steps, flow, mut images, c, faults, has_check, has_calls, .. } = script;
    if has_calls {
        // The runtime looks back to the latest tolerance, so there must be one.
        steps.insert(0, Step { line: module.line, action: Action::Op(Op::Tolerance, "".into()) });
    }
    for (line, problem) in images.interrupt().into_iter().chain(flow.finish()) {
        problems.push(problem.at(module.source.place(line)));
    }
    if !has_check && problems.0.is_empty() {
        let problem =
            Problem::new("this module checks nothing").hint("add a --result or another check");
        problems.push(problem.at(module.source.place(module.line)));
    }
    (module.steps, module.faults) = (steps, faults);
    c.add_to(module);
}

/// The offset of the first thing in `text` that is not white space or an SQL comment.
fn first_sql(text: &str, is_in_comment: &mut bool) -> Option<usize> {
    let mut rest = text;
    loop {
        if *is_in_comment {
            (_, rest) = rest.split_once("*/")?;
            *is_in_comment = false;
        }
        rest = rest.trim_start();
        if let Some(comment) = rest.strip_prefix("/*") {
            (rest, *is_in_comment) = (comment, true);
        } else if rest.starts_with("--") {
            (_, rest) = rest.split_once('\n')?;
        } else {
            return (!rest.is_empty()).then(|| text.len() - rest.len());
        }
    }
}

/// The text trimmed, with each run of white space made one space.
fn squeeze(text: &str) -> String {
    text.split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}

/// What an `#if` says, in a form that its opposite shares.
fn preprocessor_fact(directive: &str, condition: &str) -> Vec<(String, bool)> {
    let tight: String = condition.split_whitespace().collect();
    let is_simple = |name: &str| name.chars().all(|c| c.is_alphanumeric() || "_()".contains(c));
    let (what, holds) = match tight.strip_prefix('!') {
        _ if directive.ends_with("def") => {
            (format!("defined({tight})"), !directive.ends_with("ndef"))
        }
        Some(rest) if is_simple(rest) => (rest.to_owned(), false),
        _ => (tight, true),
    };
    vec![(format!("#{what}"), holds)]
}

fn connection(argument: &str) -> Result<(), Problem> {
    if matches!(argument.as_bytes(), [b'0'..=b'6']) {
        return Ok(());
    }
    Err(Problem::new(format!("`{argument}` is not a connection"))
        .hint("write a number from 0 to 6"))
}

impl<'a> Script<'a> {
    fn push(&mut self, action: Action) {
        self.steps.push(Step { line: self.line, action });
    }

    /// Adds a step whose argument is a part of the source.
    fn op(&mut self, op: Op, argument: &str) {
        self.push(Action::Op(op, Text::within(self.source, argument)));
    }

    /// Adds a check that runs the input buffer.
    fn check(&mut self, op: Op, expected: Text) {
        self.has_check = true;
        self.run_input();
        self.push(Action::Op(op, expected));
    }

    fn run_input(&mut self) {
        self.flow.use_input();
        self.flow.clear_input();
        self.is_in_comment = false;
    }

    fn piece(&mut self, piece: &Piece<'a>) -> Result<(), Problem> {
        let is_blank = piece.rule == Rule::text && piece.text.trim_start().is_empty();
        if piece.rule != Rule::image && !is_blank {
            let unfinished = self.images.interrupt();
            self.problems
                .0
                .extend(unfinished.map(|(line, problem)| problem.at(self.source.place(line))));
        }
        match piece.rule {
            Rule::command => {
                let text = piece.text.trim_ascii_end();
                let (name, argument) = text.split_at(text.find([' ', '\t']).unwrap_or(text.len()));
                self.command(name, argument.trim_ascii_start())?;
            }
            Rule::directive => self.directive(piece.text)?,
            Rule::image => {
                if let Some(image) = self.images.line(piece.text, piece.line)? {
                    self.push(Action::File(Box::new(image)));
                }
            }
            _ => self.sql(piece.text, is_blank),
        }
        Ok(())
    }

    fn sql(&mut self, text: &'a str, is_blank: bool) {
        if let Some(offset) = first_sql(text, &mut self.is_in_comment) {
            self.flow.add_sql(self.line + text[..offset].matches('\n').count() as u32);
        }
        // A blank line matters only inside a string, so only while some text is pending.
        let follows_run = matches!(
            self.steps.last().map(|step| &step.action),
            Some(Action::Op(op, _)) if op.ends_input()
        );
        if !(is_blank && follows_run) {
            self.op(Op::Sql, text);
        }
    }

    fn directive(&mut self, text: &'a str) -> Result<(), Problem> {
        let rest = text[1..].trim_start();
        let (name, condition) =
            rest.split_at(rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len()));
        let (block, word) = (Block::Preprocessor, format!("#{name}"));
        let depth_change = match name {
            "if" | "ifdef" | "ifndef" | "elif" if condition.trim().is_empty() => {
                self.flow.begin(block, Vec::new(), self.line)?;
                return Err(
                    Problem::new(format!("`{word}` needs a condition")).hint("write it as in C")
                );
            }
            "if" | "ifdef" | "ifndef" => {
                self.flow.begin(block, preprocessor_fact(name, condition), self.line).map(|()| 1)?
            }
            "elif" => {
                self.flow.otherwise(block, &word, preprocessor_fact(name, condition)).map(|()| 0)?
            }
            "else" => self.flow.otherwise(block, &word, Vec::new()).map(|()| 0)?,
            "endif" => self.flow.end(block).map(|()| -1)?,
            "define" | "undef" | "include" | "error" | "warning" | "pragma" => 0,
            "" if rest.is_empty() => 0,
            _ => {
                return Err(Problem::new(
                    "a line that starts with # must be a C preprocessor line",
                )
                .hint("for a comment, start the line with two dashes and a space"));
            }
        };
        self.c.scan(self.source, text, self.line, self.problems);
        self.push(Action::Directive(Text::within(self.source, text), depth_change));
        Ok(())
    }

    /// The lines of a block command, which takes no argument.
    fn block(&mut self, name: &str, argument: &str) -> Result<&'a str, Problem> {
        let block = self.lines.block().ok_or_else(|| {
            Problem::new(format!("this `{name}` is never closed"))
                .hint("end it with a line `--end`")
        })?;
        no_argument(name, argument).map(|()| block)
    }

    fn command(&mut self, name: &'a str, argument: &'a str) -> Result<(), Problem> {
        let written = Text::within(self.source, argument);
        let needs =
            |what: &str| match argument {
                "" => Err(Problem::new(format!("`{name}` needs {what}"))
                    .hint("write it on the same line")),
                _ => Ok(argument),
            };
        match name {
            "--testcase" => self.case(argument)?,
            "--result" => self.check(Op::Result, written),
            "--json" => self.check(Op::Json, written),
            "--glob" | "--notglob" | "--eqp" | "--cklog" => {
                let op = match name {
                    "--glob" => Op::Glob,
                    "--notglob" => Op::NotGlob,
                    "--eqp" => Op::Plan,
                    _ => Op::Log,
                };
                self.check(op, written);
                values::glob(argument)?;
            }
            "--tableresult" | "--json-block" | "--rows" => self.block_check(name, argument)?,
            "--compare" => {
                self.check(Op::Compare, written);
                connection(argument.strip_suffix(" each").unwrap_or(argument))?;
            }
            "--cases" => self.calls(argument)?,
            "--tolerance" => {
                calls::tolerance(needs("a number")?).map(|()| self.op(Op::Tolerance, argument))?
            }
            "--stress" => {
                self.inside_case(name)?;
                self.outside_recover(name)?;
                // Each name that it calls is a case.
                (self.has_check, self.c.computes_names) = (true, true);
                self.op(Op::Stress, argument);
            }
            "--trace" => self.op(Op::Trace, switch(argument)?),
            "--run" => {
                self.run_input();
                self.op(Op::Run, argument);
                if !argument.is_empty() {
                    connection(argument)?;
                }
            }
            "--new" => self.op(Op::New, needs("a file")?),
            "--open" => self.op(Op::Open, needs("a file")?),
            "--db" => connection(needs("a connection")?).map(|()| self.op(Op::Db, argument))?,
            "--close" if argument.eq_ignore_ascii_case("all") => self.op(Op::CloseAll, argument),
            "--close" if argument.is_empty() => self.op(Op::Close, argument),
            "--close" => connection(argument).map(|()| self.op(Op::Close, argument))?,
            "--null" => self.op(Op::Null, argument),
            "--column-names" => self.op(Op::ColumnNames, switch(argument)?),
            "--print" => {
                if argument.is_empty() {
                    self.flow.use_input();
                }
                self.op(Op::Print, argument);
            }
            "--read" => self.read(self.folder.join(needs("a file")?))?,
            "--load" => {
                let image = image::load(&self.folder.join(needs("a file")?))?;
                let open = Action::Op(Op::Open, image.name.as_str().into());
                self.push(Action::File(Box::new(image)));
                self.push(open);
            }
            "--if" => self.condition(argument)?,
            "--else" | "--endif" | "--recover" | "--end-recover" => self.bracket(name, argument)?,
            "--nofault" => self.op(Op::NoFault, needs("a reason")?),
            "--atomic" => self.fault(name, argument, Faults::ATOMIC)?,
            "--c" | "--call" => self.c_command(name, argument)?,
            "--end" => {
                return Err(Problem::new("`--end` has no block to close").hint(
                    "remove it; `--if` ends with `--endif`, and `--recover` with `--end-recover`",
                ));
            }
            _ => match Faults::named(&name[2..]) {
                Some(kind) => self.fault(name, argument, kind)?,
                None => {
                    // It may be a misspelt check: do not also say that its SQL never runs.
                    self.flow.use_input();
                    return Err(unknown_command(name));
                }
            },
        }
        Ok(())
    }

    fn case(&mut self, name: &'a str) -> Result<(), Problem> {
        self.outside_recover("--testcase")?;
        (self.has_case, self.is_in_comment) = (true, false);
        self.op(Op::Case, name);
        self.flow.case(name, self.line)?;
        values::case_name(name)
    }

    fn block_check(&mut self, name: &str, argument: &str) -> Result<(), Problem> {
        self.flow.use_input();
        let block = self.block(name, argument)?;
        if name == "--rows" {
            let start = self.source.offset_of(block);
            let place = |offset| self.source.place_of(start + offset);
            let rows = rows::parse(block).map_err(|(offset, problem)| problem.at(place(offset)))?;
            self.check(Op::Rows, rows.into());
            return Ok(());
        }
        let expected = squeeze(block);
        let is_pattern = name == "--tableresult";
        if is_pattern && !expected.is_empty() {
            values::glob(&expected)?;
        }
        self.check(if is_pattern { Op::Glob } else { Op::Json }, expected.into());
        Ok(())
    }

    fn calls(&mut self, sql: &'a str) -> Result<(), Problem> {
        let block = self.block("--cases", "")?;
        (self.has_check, self.has_calls) = (true, true);
        self.op(Op::Calls, sql);
        let is_call = |text: &str| !(text.is_empty() || text == "--" || text.starts_with("-- "));
        let lines = (self.line + 1..).zip(block.lines());
        let mut lines = lines.filter(|(_, text)| is_call(text.trim_ascii())).peekable();
        if sql.is_empty() || lines.peek().is_none() {
            return Err(Problem::new("`--cases` needs SQL, and calls of it")
                .hint("write as in `--cases SELECT abs(?1)`, then lines such as `-2 -> 2`"));
        }
        for (line, text) in lines {
            match calls::parse(text) {
                Ok((op, call)) => {
                    self.steps.push(Step { line, action: Action::Op(op, call.into()) })
                }
                Err((offset, problem)) => {
                    let place = self.source.place_of(self.source.offset_of(text) + offset);
                    self.problems.push(problem.at(place));
                }
            }
        }
        Ok(())
    }

    fn read(&mut self, location: Location) -> Result<(), Problem> {
        let source = match self.sql_files.get(&location) {
            Some(source) => Arc::clone(source),
            None => Arc::new(location.read_text()?),
        };
        self.sql_files.insert(location, Arc::clone(&source));
        self.flow.add_sql(self.line);
        self.push(Action::Read(source));
        Ok(())
    }

    fn condition(&mut self, argument: &str) -> Result<(), Problem> {
        let words = values::condition(argument);
        let fact =
            |word: &String| (word.trim_start_matches('!').to_owned(), !word.starts_with('!'));
        let facts = words.iter().flatten().map(fact).collect();
        self.flow.begin(Block::RunTime, facts, self.line)?;
        self.push(Action::Op(Op::If, words?.join(" ").into()));
        Ok(())
    }

    fn bracket(&mut self, name: &str, argument: &'a str) -> Result<(), Problem> {
        let op = match name {
            "--else" => self.flow.otherwise(Block::RunTime, name, Vec::new()).map(|()| Op::Else)?,
            "--endif" => self.flow.end(Block::RunTime).map(|()| Op::EndIf)?,
            "--end-recover" => self.flow.end(Block::Recover).map(|()| Op::EndRecover)?,
            _ => {
                let is_in_place = self.inside_case(name).and(self.outside_recover(name));
                self.flow.begin(Block::Recover, Vec::new(), self.line)?;
                is_in_place.map(|()| Op::Recover)?
            }
        };
        self.op(op, argument);
        no_argument(name, argument)
    }

    fn fault(&mut self, name: &str, argument: &str, kind: Faults) -> Result<(), Problem> {
        no_argument(name, argument)?;
        // In TH3's scripts it may stand there, and does nothing.
        if name == "--oom" && !self.has_case {
            return Ok(());
        }
        self.inside_case(name)?;
        self.outside_recover(name)?;
        self.faults.0 |= kind.0;
        // Each fault is checked, whatever else the case checks.
        self.has_check |= kind != Faults::ATOMIC;
        self.push(Action::Op(Op::Fault, kind.0.to_string().into()));
        Ok(())
    }

    fn c_command(&mut self, name: &str, argument: &'a str) -> Result<(), Problem> {
        if name == "--c" {
            let code = self.block(name, argument)?;
            self.c.scan(self.source, code, self.line + 1, self.problems);
            let action = Action::C(Text::within(self.source, code));
            self.steps.push(Step { line: self.line + 1, action });
        } else {
            self.has_check = true;
            self.push(Action::Call(
                Op::Call,
                Text::within(self.source, values::identifier(argument)?),
            ));
        }
        if self.kind != Kind::Mixed {
            return Err(Problem::new(format!("`{name}` is only for mixed modules"))
                .hint("name this module with MIXED_MODULE_NAME"));
        }
        Ok(())
    }

    fn inside_case(&self, name: &str) -> Result<(), Problem> {
        if self.has_case {
            return Ok(());
        }
        Err(Problem::new(format!("`{name}` comes before the first case")).hint(match name {
            "--stress" => "put it after a --testcase",
            _ => "put it after a --testcase; to strike every case, use the option --fault",
        }))
    }

    fn outside_recover(&self, name: &str) -> Result<(), Problem> {
        if !self.flow.is_inside(Block::Recover) {
            return Ok(());
        }
        Err(Problem::new(format!("`{name}` cannot stand inside `--recover`"))
            .hint("put `--end-recover` before it"))
    }
}

fn no_argument(name: &str, argument: &str) -> Result<(), Problem> {
    if argument.is_empty() {
        return Ok(());
    }
    Err(Problem::new(format!("`{name}` takes nothing after it"))
        .hint(format!("remove `{argument}`")))
}

fn switch(argument: &str) -> Result<&str, Problem> {
    match argument {
        "0" | "1" => Ok(argument),
        _ => Err(Problem::new(format!("`{argument}` is neither 0 nor 1")).hint("write 0 or 1")),
    }
}

fn unknown_command(name: &str) -> Problem {
    Problem::new(format!("unknown command `{name}`"))
        .hint("for an SQL comment, put a space after the dashes")
        .or_nearest(name, commands())
}
