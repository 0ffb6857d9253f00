//! Globs that are malformed, or that cannot fail.

use crate::problem::Problem;

/// Follows `th3globSet()` in `runtime/glob.c`.
fn backward_range(pattern: &str) -> Option<(char, char)> {
    let mut rest = pattern;
    while let Some((_, set)) = rest.split_once('[') {
        let set = set.strip_prefix('^').unwrap_or(set);
        let first = set.chars().next()?.len_utf8();
        let end = first + set[first..].find(']')?;
        let members: Vec<char> = set[..end].chars().collect();
        let mut members = &members[..];
        while !members.is_empty() {
            members = match members {
                [low, '-', high, ..] if low > high => return Some((*low, *high)),
                [_, '-', _, others @ ..] => others,
                _ => &members[1..],
            };
        }
        rest = &set[end + 1..];
    }
    None
}

pub fn check(pattern: &str, must_match: bool) -> Option<Problem> {
    if let Some((low, high)) = backward_range(pattern) {
        let problem =
            Problem::new(format!("the range `{low}-{high}` in this pattern holds nothing"));
        return Some(problem.hint(format!("write `{high}-{low}`, or put the hyphen last")));
    }
    if pattern.is_empty() || pattern.chars().any(|c| c != '*') {
        return None;
    }
    let outcome = if must_match { "fail" } else { "pass" };
    Some(
        Problem::new(format!("this check cannot {outcome}, as `*` matches anything"))
            .hint("say more of what is expected; to ignore a result, use --run"),
    )
}
