//! What the generator learns from a module's C: the cases that it starts, and the macros it sets.

use super::lines::Position;
use super::{Rule, tokens, values};
use crate::problem::{Problem, Problems};
use crate::suite::{Action, Module, Op, Source, Step, Text};

#[derive(Default)]
pub struct Findings {
    /// Steps that declare the cases whose names are written out.
    pub declarations: Vec<Step>,
    pub computes_names: bool,
    pub macros: Vec<String>,
}

impl Findings {
    /// Adds what `code`, a part of the source that starts at `line`, shows.
    pub fn scan(&mut self, source: &Source, code: &str, line: u32, problems: &mut Problems) {
        for token in tokens(Rule::c_source, code).expect("any text fits") {
            let text = token.as_str();
            match token.as_rule() {
                Rule::computed_case => self.computes_names = true,
                Rule::macro_name => self.macros.push(text.to_owned()),
                Rule::case_name => {
                    let line = line + token.line_col().0 as u32 - 1;
                    problems.keep(values::case_name(text).map_err(|p| p.at(source.place(line))));
                    let action = Action::Op(Op::Declare, Text::within(source, text));
                    self.declarations.push(Step { line, action });
                }
                _ => {}
            }
        }
    }

    pub fn add_to(mut self, module: &mut Module) {
        // The two sides of an `#if` may start the same case.
        let mut seen = std::collections::HashSet::new();
        self.declarations.retain(|step| match &step.action {
            Action::Op(_, name) => seen.insert(name.resolve(&module.source).to_owned()),
            _ => true,
        });
        self.macros.sort();
        self.macros.dedup();
        module.steps.splice(0..0, self.declarations);
        module.computes_names = self.computes_names;
        module.macros = self.macros;
    }
}

/// A C module is a script that calls its entry point.
pub fn parse_module(module: &mut Module, body: Position, problems: &mut Problems) {
    let code = &module.source.text[body.offset..];
    if !code.contains(&module.name) {
        let message = format!("this module does not define `int {}(th3state *p)`", module.name);
        let hint = "MODULE_NAME is for C; for SQL, write SCRIPT_MODULE_NAME";
        problems.push(Problem::new(message).hint(hint).at(module.source.place(module.line)));
    }
    let mut findings = Findings::default();
    findings.scan(&module.source, code, body.line, problems);
    // Its cases may be started by code that is linked in.
    findings.computes_names |= findings.declarations.is_empty();
    let code = Action::C(Text::within(&module.source, code));
    let entry = Action::Call(Op::Entry, module.name.as_str().into());
    module.steps.push(Step { line: body.line, action: code });
    module.steps.push(Step { line: module.line, action: entry });
    findings.add_to(module);
}
