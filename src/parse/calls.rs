//! The lines of a `--cases` block.

use super::{Rule, tokens};
use crate::problem::Problem;
use crate::suite::Op;

const FORM: &str =
    "write SQL literals, then -> and the result or ~ and a number, as in: 2, 'a' -> 7";

/// A line's operation, and its arguments and expectation as the runtime reads them.
/// On a mistake, gives its offset in the line.
pub fn parse(line: &str) -> Result<(Op, String), (usize, Problem)> {
    let (arguments, is_exact, expected) = split(line)?;
    if !is_exact {
        number(expected).map_err(|problem| (line.trim_end().len() - expected.len(), problem))?;
    }
    let op = if is_exact { Op::ExactCall } else { Op::NearCall };
    Ok((op, format!("{arguments}\n{expected}")))
}

/// The arguments, whether the call is exact, and the expectation.
pub fn split(line: &str) -> Result<(&str, bool, &str), (usize, Problem)> {
    let arrow = tokens(Rule::call, line)
        .map_err(|offset| (offset, Problem::new("this is not a call").hint(FORM)))?
        .next_back()
        .expect("a call ends with its arrow")
        .as_span();
    let (arguments, expected) = (&line[..arrow.start()], &line[arrow.end()..]);
    Ok((arguments.trim_ascii(), arrow.as_str() == "->", expected.trim_ascii()))
}

fn number(text: &str) -> Result<f64, Problem> {
    let value = tokens(Rule::number, text).ok().and_then(|_| text.parse().ok());
    value.ok_or_else(|| {
        Problem::new(format!("`{text}` is not a number")).hint("write it as in 3, 0.25 or 1e-9")
    })
}

pub fn tolerance(text: &str) -> Result<(), Problem> {
    if (0.0..f64::INFINITY).contains(&number(text)?) {
        return Ok(());
    }
    Err(Problem::new(format!("`{text}` cannot be a tolerance"))
        .hint("write the largest difference to allow, such as 0.001"))
}
