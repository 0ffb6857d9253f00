//! Globs that are malformed, or that cannot fail.

use crate::parse::values;
use crate::problem::Problem;

fn backward_range(set: &str) -> Option<(char, char)> {
    let members = Vec::from_iter(set.chars());
    let mut members = &members[..];
    loop {
        members = match members {
            [] => return None,
            [low, '-', high, ..] if low > high => return Some((*low, *high)),
            [_, '-', _, others @ ..] | [_, others @ ..] => others,
        };
    }
}

/// What is wrong with a pattern that the parser takes.
pub fn check(pattern: &str, must_match: bool) -> Option<Problem> {
    if let Some((low, high)) = values::glob(pattern).ok()?.into_iter().find_map(backward_range) {
        let problem =
            Problem::new(format!("the range `{low}-{high}` in this pattern holds nothing"));
        return Some(problem.hint(format!("write `{high}-{low}`, or put the hyphen last")));
    }
    if pattern.chars().any(|c| c != '*') {
        return None;
    }
    let outcome = if must_match { "fail" } else { "pass" };
    Some(
        Problem::new(format!("this check cannot {outcome}, as `*` matches anything"))
            .hint("say more of what is expected; to ignore a result, use --run"),
    )
}
