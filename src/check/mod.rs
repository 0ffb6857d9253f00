//! Finding mistakes in modules and configurations without running them.

mod c_calls;
mod patterns;
mod properties;
mod script;
mod syntax;

use anyhow::Result;
use rayon::prelude::*;

use crate::problem::{Place, Problem, Problems};
use crate::suite::{Config, Module, Suite};
pub use properties::Properties;
use syntax::Checker;

/// What is wrong with a suite, beyond what the parser finds.
pub fn suite(suite: &Suite) -> Result<Problems> {
    let properties = Properties::known_to(&suite.configs);
    let found = suite.modules.par_iter().map(|each| module(each, &properties));
    let mut problems = Problems(found.collect::<Result<Vec<_>>>()?.concat());
    let checker = Checker::new()?;
    problems.add_distinct(suite.configs.iter().flat_map(|each| config(each, &checker)));
    Ok(problems)
}

/// The same for one module, in the order of its lines.
pub fn module(module: &Module, properties: &Properties) -> Result<Vec<Problem>> {
    let checker = Checker::new()?;
    let mut problems = properties.check(module);
    problems.extend(script::check(module, &checker));
    problems.extend(c_calls::check(module, &checker, properties));
    problems.sort_by_key(|problem| problem.place.as_ref().map(|place| (place.line, place.offset)));
    problems.dedup();
    Ok(problems)
}

fn config<'a>(config: &'a Config, checker: &'a Checker) -> impl Iterator<Item = Problem> {
    config.sql.iter().flat_map(move |(sql, place)| {
        checker.errors(sql).into_iter().map(move |error| {
            let place = place.clone().map(|place| {
                let (_, value) = place.text.split_once('=').unwrap_or_default();
                let after_key = value.trim_start().trim_start_matches(['"', '\'']);
                Place { offset: place.text.len() - after_key.len() + error.offset, ..place }
            });
            Problem::new(error.message).hint("mend the SQL").at(place)
        })
    })
}
