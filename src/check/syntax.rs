//! Syntax errors, as the linked SQLite finds them when it prepares a statement.

use std::ops::Range;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use rusqlite::Connection;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};

use crate::problem::Problem;

/// The words by which SQLite tells a mistake of syntax from one about names.
pub const SYNTAX_MESSAGES: [&str; 3] = ["syntax error", "unrecognized token", "incomplete input"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SyntaxError {
    pub offset: usize,
    pub message: String,
}

impl SyntaxError {
    pub fn problem(&self) -> Problem {
        Problem::new(&self.message).hint("mend the SQL; if it is meant to fail, expect this error")
    }
}

/// Words, quoted things and single characters, without the space and comments between them.
fn tokens(sql: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = sql.as_bytes();
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte >= 0x80 || b"_$".contains(&byte);
    let past = move |from: usize, closer: &str| {
        sql[from..].find(closer).map_or(sql.len(), |at| from + at + closer.len())
    };
    let mut end = 0;
    std::iter::from_fn(move || {
        loop {
            let start = end;
            let is_token;
            (end, is_token) = match bytes[start..] {
                [] => return None,
                [b'-', b'-', ..] => (past(start, "\n"), false),
                [b'/', b'*', ..] => (past(start + 2, "*/"), false),
                [b'\'' | b'"' | b'`', ..] => (past(start + 1, &sql[start..=start]), true),
                [b'[', ..] => (past(start, "]"), true),
                [byte, ..] if is_word(byte) => {
                    (start + bytes[start..].iter().take_while(|byte| is_word(**byte)).count(), true)
                }
                [byte, ..] => (start + 1, !byte.is_ascii_whitespace()),
            };
            if is_token {
                return Some(start..end);
            }
        }
    })
}

/// Where each statement lies, by the rule of `sqlite3_complete()`: a trigger goes on to `; END;`.
pub fn statements(sql: &str) -> Vec<Range<usize>> {
    let (mut statements, mut words) = (Vec::new(), Vec::<Range<usize>>::new());
    for token in tokens(sql) {
        let is = |word: &Range<usize>, text: &str| sql[word.clone()].eq_ignore_ascii_case(text);
        let is_inside_trigger = || {
            let prefixes = ["explain", "query", "plan", "create", "temp", "temporary"];
            let subject = words.iter().find(|word| !prefixes.iter().any(|prefix| is(word, prefix)));
            subject.is_some_and(|word| is(word, "trigger"))
                && !matches!(&words[..], [.., before, last] if is(before, ";") && is(last, "end"))
        };
        if is(&token, ";") && !is_inside_trigger() {
            statements.extend(words.first().map(|first| first.start..token.end));
            words.clear();
        } else {
            words.push(token);
        }
    }
    statements.extend(words.first().zip(words.last()).map(|(first, last)| first.start..last.end));
    statements
}

pub struct Checker {
    connection: Connection,
}

impl Checker {
    pub fn new() -> Result<Self> {
        let mut connection = Connection::open_in_memory()?;
        // A pragma takes effect as it is prepared. A query need only be parsed.
        connection.authorizer(Some(|context: AuthContext<'_>| match context.action {
            AuthAction::Pragma { .. } | AuthAction::Select => Authorization::Ignore,
            _ => Authorization::Allow,
        }))?;
        Ok(Self { connection })
    }

    /// The first syntax error of each statement.
    pub fn errors(&self, sql: &str) -> Vec<SyntaxError> {
        let check = |range: Range<usize>| {
            let error = self.statement_error(&sql[range.clone()])?;
            Some(SyntaxError { offset: range.start + error.offset, ..error })
        };
        statements(sql).into_iter().filter_map(check).collect()
    }

    /// The message, and the offset if SQLite gives one.
    fn prepare(&self, sql: &str) -> Option<(String, Option<usize>)> {
        match self.connection.prepare(sql).err()? {
            rusqlite::Error::SqlInputError { msg, offset, .. } => {
                Some((msg, offset.try_into().ok()))
            }
            error => Some((error.to_string(), None)),
        }
    }

    fn statement_error(&self, sql: &str) -> Option<SyntaxError> {
        let (mut message, mut offset) = self.prepare(sql)?;
        let is_syntax = |message: &str| {
            message.starts_with("near \"") && message.ends_with(SYNTAX_MESSAGES[0])
                || SYNTAX_MESSAGES[1..].iter().any(|start| message.starts_with(start))
        };
        if !is_syntax(&message) {
            (message, offset) =
                self.prepare_past_names(sql).filter(|(again, _)| is_syntax(again))?;
        }
        let offset = offset.or_else(|| tokens(sql).last().map(|token| token.start)).unwrap_or(0);
        let offset = sql.floor_char_boundary(offset.min(sql.len() - 1));
        if let Some(rest) = without_optional_syntax(sql, offset) {
            return self.statement_error(&rest);
        }
        Some(SyntaxError { offset, message: message.lines().next().unwrap_or("").to_owned() })
    }

    /// SQLite looks up the names at the head of some statements before it has parsed the rest. This
    /// tries again with a head that needs none, keeping every offset as it was.
    fn prepare_past_names(&self, sql: &str) -> Option<(String, Option<usize>)> {
        let words: Vec<Range<usize>> = tokens(sql).collect();
        let position =
            |text: &str| words.iter().position(|word| sql[word.clone()].eq_ignore_ascii_case(text));
        let near_start = |text: &str| position(text).filter(|index| *index < 6);
        let (head, rest) = match (near_start("create"), near_start("alter")) {
            (Some(_), _) if near_start("trigger").is_some() => {
                // The body starts at the last BEGIN before the first semicolon.
                let before_body = &words[..position(";").unwrap_or(words.len())];
                let begin = before_body
                    .iter()
                    .rfind(|word| sql[(*word).clone()].eq_ignore_ascii_case("begin"));
                ("CREATE TRIGGER r DELETE ON th3gen ", begin?.start)
            }
            (Some(_), _) if near_start("virtual").is_none() && near_start("table").is_some() => {
                let start = [position("("), position("as")].into_iter().flatten().min()?;
                ("CREATE TABLE t ", words[start].start)
            }
            (_, Some(0)) => ("ALTER TABLE th3gen ", words[position("add")?].start),
            _ => return None,
        };
        self.connection.execute_batch("CREATE TABLE IF NOT EXISTS th3gen(th3gen)").ok()?;
        let (message, offset) = self.prepare(&format!("{head}{}", &sql[rest..]))?;
        Some((message, offset.map(|offset| (offset + rest).saturating_sub(head.len()))))
    }
}

/// If the error at `offset` is syntax that a build option adds, something of the same length that
/// any build can parse, so that the rest of the statement is checked too.
fn without_optional_syntax(sql: &str, offset: usize) -> Option<String> {
    static ORDERED_SET: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)\)\s*within\s+group\s*\(\s*order\s+by\b").expect("ours"));
    let (before, after) = sql.split_at(offset);
    let word = |range: Range<usize>| sql[range].to_ascii_lowercase();
    // SQLITE_ENABLE_ORDERED_SET_AGGREGATES. The terms become further arguments.
    if let Some(found) = ORDERED_SET.find_iter(sql).find(|found| found.range().contains(&offset)) {
        let (head, tail) = (&sql[..found.start()], &sql[found.end()..]);
        let comma = if head.trim_end().ends_with('(') { "" } else { "," };
        return Some(format!("{head}{comma}{}{tail}", " ".repeat(found.len() - comma.len())));
    }
    // SQLITE_ENABLE_UPDATE_DELETE_LIMIT, which does not reach into triggers or brackets.
    let (mut depth, mut verb) = (0, None);
    for word in tokens(before).map(word) {
        depth += i32::from(word == "(") - i32::from(word == ")");
        let verbs = ["select", "values", "insert", "create", "update", "delete"];
        verb = verb.or(verbs.into_iter().find(|verb| depth == 0 && *verb == word));
    }
    let clause = after[tokens(after).next()?].to_ascii_lowercase();
    let is_limit = depth == 0
        && matches!(verb?, "update" | "delete")
        && ["order", "limit"].contains(&&*clause);
    let select = "SELECT 1";
    (is_limit && offset > select.len())
        .then(|| format!("{select}{}{after}", " ".repeat(offset - select.len())))
}
