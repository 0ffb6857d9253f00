//! From text to the model. Every mistake in every file is found in one run.

mod c_source;
pub mod calls;
mod config;
mod facts;
mod flow;
mod header;
mod image;
mod lines;
mod rows;
mod script;
mod sqllogictest;
pub mod values;

use std::collections::HashMap;

use pest::Parser;
use pest::iterators::Pairs;
use rayon::prelude::*;
pub use script::commands;
pub use values::size;

use crate::inputs::{Location, Words};
use crate::problem::{Problem, Problems};
use crate::suite::{Kind, Module, Source, Step, Suite};

#[derive(pest_derive::Parser)]
#[grammar = "parse/grammar.pest"]
struct Grammar;

/// The tokens of `text`, or the offset at which it stops fitting `rule`.
fn tokens(rule: Rule, text: &str) -> Result<Pairs<'_, Rule>, usize> {
    Grammar::parse(rule, text).map_err(|error| match error.location {
        pest::error::InputLocation::Pos(offset) => offset,
        pest::error::InputLocation::Span((offset, _)) => offset,
    })
}

/// Reads the modules and configurations that `words` name, adding to the `problems` so far.
/// Each of `overrides` is a `KEY=VALUE` for every configuration.
pub fn suite(
    words: &Words,
    overrides: &[String],
    mut problems: Problems,
) -> Result<Suite, Problems> {
    let lacks_modules = words.modules.is_empty() && problems.0.is_empty();
    let suite = draft_suite(words, overrides, &mut problems);
    if lacks_modules {
        problems.0.extend(no_module().0);
    }
    problems.or(suite)
}

pub fn no_module() -> Problems {
    let hint = "name .test files, a folder of them, or a preset such as quick.rc";
    Problem::new("no test module was given").hint(hint).into()
}

/// As [`suite`], but gives what can be made out in spite of the problems. That is not fit to run.
pub fn draft_suite(words: &Words, overrides: &[String], problems: &mut Problems) -> Suite {
    let parsed: Vec<_> = words
        .modules
        .par_iter()
        .map(|location| {
            let mut found = Problems::default();
            let source = found.keep(location.read_text());
            (source.and_then(|source| draft_module(source, &location.folder(), &mut found)), found)
        })
        .collect();
    let mut modules = Vec::new();
    for (module, found) in parsed {
        modules.extend(module);
        problems.0.extend(found.0);
    }
    sqllogictest::make_names_unique(&mut modules);
    let mut first_by_name = HashMap::new();
    for module in &modules {
        let first = *first_by_name.entry(&module.name).or_insert(&module.source.name);
        if !std::ptr::eq(first, &module.source.name) {
            let message = format!("{first} also has a module named `{}`", module.name);
            let place = module.source.place(module.line);
            problems.push(Problem::new(message).at(place).hint("rename one of them"));
        }
    }

    let default = [Location::Builtin("configs/c1.cfg".into())];
    let locations = if words.configs.is_empty() { &default[..] } else { &words.configs };
    let configs = config::parse_all(locations, overrides, problems);
    Suite { modules, configs }
}

/// Parses one module. The files that it names are relative to `folder`.
pub fn module(source: Source, folder: &Location) -> Result<Module, Problems> {
    let mut problems = Problems::default();
    let module = draft_module(source, folder, &mut problems);
    module.filter(|_| problems.0.is_empty()).ok_or(problems)
}

/// As [`module`], but gives what can be made out in spite of the `problems`, which must start empty.
pub fn draft_module(source: Source, folder: &Location, problems: &mut Problems) -> Option<Module> {
    let mut module = if sqllogictest::is_one(&source) {
        sqllogictest::parse(source, problems)
    } else {
        let header = header::parse(source, problems);
        let (mut module, body) = problems.keep(header)?;
        module.steps.push(Step::first(module.line));
        if module.kind == Kind::C {
            c_source::parse_module(&mut module, body, problems);
        } else {
            script::parse(&mut module, body, folder, problems);
        }
        module
    };
    module.steps.shrink_to_fit();
    problems.0.sort_by_key(|problem| problem.place.as_ref().map(|place| place.line));
    Some(module)
}
