//! The comment that starts a module.

use super::lines::Position;
use super::{Rule, tokens, values};
use crate::problem::{Problem, Problems};
use crate::suite::{Kind, Module, Source};

const NAME_HINT: &str = "start the file with /* SCRIPT_MODULE_NAME: name */, \
                         or with MODULE_NAME for C and MIXED_MODULE_NAME for both";

/// A module with no steps yet, and where its body starts.
pub fn parse(source: Source, problems: &mut Problems) -> Result<(Module, Position), Problem> {
    let start = source.text.len() - source.text.trim_start().len();
    let Some(inside) = source.text[start..].strip_prefix("/*") else {
        return Err(not_a_module(&source, start));
    };
    let Some((comment, _)) = inside.split_once("*/") else {
        let problem = Problem::new("this comment is never closed").hint("end it with */");
        return Err(problem.at(source.place_of(start)));
    };
    let comment = comment.to_owned();
    let first_line = 1 + source.text[..start].matches('\n').count() as u32;
    let body = Position {
        offset: start + comment.len() + "/**/".len(),
        line: first_line + comment.matches('\n').count() as u32,
    };
    let mut module = Module::new(source);
    for (line, text) in (first_line..).zip(comment.trim_end_matches('*').lines()) {
        let Ok(parts) = tokens(Rule::header_line, text) else { continue };
        let [key, value] = parts.map(|part| part.as_str().trim()).collect::<Vec<_>>()[..] else {
            continue;
        };
        let outcome = apply(&mut module, key, value, line);
        problems.keep(outcome.map_err(|problem| problem.at(module.source.place(line))));
    }
    if module.line == 0 {
        let problem = Problem::new("this comment does not name the module").hint(NAME_HINT);
        return Err(problem.at(module.source.place(first_line)));
    }
    Ok((module, body))
}

fn not_a_module(source: &Source, start: usize) -> Problem {
    let is_tcl = |line: &str| {
        let openings = ["set testdir ", "source $testdir", "do_test ", "do_execsql_test "];
        openings.iter().any(|opening| line.trim_start().starts_with(opening))
    };
    let problem = if source.text.lines().any(is_tcl) {
        Problem::new("this is a Tcl test file, for SQLite's testfixture")
            .hint("th3gen does not run Tcl: leave this file out, or rewrite it as a script module")
    } else {
        Problem::new("a module must start with a comment that names it").hint(NAME_HINT)
    };
    problem.at(source.place_of(start.min(source.text.len().saturating_sub(1))))
}

fn apply(module: &mut Module, key: &str, value: &str, line: u32) -> Result<(), Problem> {
    match key.to_ascii_uppercase().as_str() {
        "SCRIPT_MODULE_NAME" => name(module, Kind::Script, value, line)?,
        "MIXED_MODULE_NAME" => name(module, Kind::Mixed, value, line)?,
        "MODULE_NAME" => name(module, Kind::C, value, line)?,
        "REQUIRED_PROPERTIES" => module.required.extend(values::properties(value)?),
        "DISALLOWED_PROPERTIES" => module.disallowed.extend(values::properties(value)?),
        "MINIMUM_HEAPSIZE" => module.minimum_heap = module.minimum_heap.max(values::size(value)?),
        "MINIMUM_VERSION" => {
            module.minimum_version = module.minimum_version.max(Some(values::version(value)?));
        }
        "COMPILE_IF" if value.is_empty() => {
            let hint = "write a C preprocessor condition, such as defined(SQLITE_ENABLE_SESSION)";
            return Err(Problem::new("the condition is missing").hint(hint));
        }
        "COMPILE_IF" => module.compile_if.push(value.to_owned()),
        _ => return Ok(()),
    }
    if key.contains(char::is_lowercase) {
        let hint = format!("write {}; for free text, leave out the colon", key.to_uppercase());
        return Err(Problem::new(format!("the key `{key}` is not in upper case")).hint(hint));
    }
    Ok(())
}

fn name(module: &mut Module, kind: Kind, name: &str, line: u32) -> Result<(), Problem> {
    if module.line != 0 {
        let message = format!("line {} has already named this module", module.line);
        return Err(Problem::new(message).hint("keep one of the two"));
    }
    (module.name, module.kind, module.line) = (name.to_owned(), kind, line);
    if kind == Kind::C {
        values::identifier(name)?;
    } else if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
    {
        return Err(Problem::new(format!("`{name}` cannot be a module's name"))
            .hint("use letters, digits, _ and -, with no dots or spaces"));
    }
    Ok(())
}
