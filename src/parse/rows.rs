//! The rows of a `--rows` block, put in the one spelling that the runtime also writes.

use std::fmt::Write;

use pest::iterators::Pair;

use super::{Rule, tokens};
use crate::problem::Problem;

const FORM: &str = "write a row a line, as in: 1, 2.5, 'it''s', NULL, X'01FF', 'a'||char(10)||'b'";

/// On a mistake, gives its offset in `block`.
pub fn parse(block: &str) -> Result<String, (usize, Problem)> {
    let mut rows = Vec::new();
    let mut rest = block.trim_start();
    while !rest.is_empty() {
        let start = block.len() - rest.len();
        let malformed = || Problem::new("this is not a row of SQL literals").hint(FORM);
        let mut values = Vec::new();
        for token in
            tokens(Rule::row, rest).map_err(|at| (start + at.min(rest.len() - 1), malformed()))?
        {
            let span = token.as_span();
            if token.as_rule() == Rule::row_end {
                rest = rest[span.end()..].trim_start();
            } else {
                values.push(spell(token).ok_or_else(|| (start + span.start(), malformed()))?);
            }
        }
        rows.push(values.join(", "));
    }
    Ok(rows.join("\n"))
}

fn spell(literal: Pair<'_, Rule>) -> Option<String> {
    let text = literal.as_str();
    Some(match literal.as_rule() {
        // As in SQL, an integer that does not fit in 64 bits is a real.
        Rule::integer => {
            text.parse::<i64>().map_or_else(|_| format!("{text}.0"), |n| n.to_string())
        }
        Rule::real => text.to_owned(),
        Rule::text_cast => {
            let blob = literal.into_inner().as_str().to_ascii_uppercase();
            let byte = |at| u8::from_str_radix(&blob[at..at + 2], 16).ok();
            let bytes = (2..blob.len() - 1).step_by(2).map(byte).collect::<Option<Vec<u8>>>()?;
            String::from_utf8(bytes)
                .map_or_else(|_| format!("CAST({blob} AS TEXT)"), |text| quote(&text))
        }
        Rule::concatenation => {
            let mut value = String::new();
            for part in literal.into_inner() {
                let written = part.as_str();
                if part.as_rule() == Rule::string {
                    value.push_str(&written[1..written.len() - 1].replace("''", "'"));
                }
                for code in part.into_inner() {
                    value.push(char::from_u32(code.as_str().parse().ok()?)?);
                }
            }
            quote(&value)
        }
        _ => text.to_ascii_uppercase(),
    })
}

fn quote(text: &str) -> String {
    let is_control = |c: char| c < ' ';
    let mut out = String::new();
    for piece in text.split_inclusive(is_control) {
        let plain = piece.trim_end_matches(is_control);
        if !plain.is_empty() {
            let _ = write!(out, "||'{}'", plain.replace('\'', "''"));
        }
        if let Some(control) = piece[plain.len()..].bytes().next() {
            let _ = write!(out, "||char({control})");
        }
    }
    out.strip_prefix("||").unwrap_or("''").to_owned()
}
