//! String literals that a module's C passes as SQL, as a glob or as a condition.

use std::sync::LazyLock;

use regex::Regex;

use super::patterns;
use super::properties::Properties;
use super::syntax::{self, Checker, SYNTAX_MESSAGES};
use crate::parse::values;
use crate::problem::Problem;
use crate::suite::{Action, Module};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Sql,
    /// Only the first statement is compiled, and the next argument may cut it short.
    Prepared,
    Glob,
    NotGlob,
    Condition,
}

/// The role of a function's argument, by its index.
fn role(function: &str, index: usize) -> Option<Role> {
    Some(match (function, index) {
        ("th3dbEval" | "th3dbEvalJson" | "th3dbRun", 2) | ("sqlite3_exec", 1) => Role::Sql,
        ("th3testCheckSql" | "th3testCheckRows" | "th3testCheckPlan", 2) => Role::Sql,
        ("th3testCheckCall" | "th3testCheckCallNear", 2) => Role::Sql,
        ("sqlite3_prepare" | "sqlite3_prepare_v2" | "sqlite3_prepare_v3", 1) => Role::Prepared,
        ("th3testCheckGlob" | "th3testCheckLog", 1) | ("th3testCheckPlan", 3) => Role::Glob,
        ("th3testCheckNotGlob", 1) => Role::NotGlob,
        ("th3property", 1) => Role::Condition,
        _ => return None,
    })
}

/// The tokens of C, as slices of it, without comments.
fn tokens(code: &str) -> Vec<&str> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?s)/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[0-9A-Za-z_]+|[^ \t\n]"#;
        Regex::new(pattern).expect("ours")
    });
    let tokens = TOKEN.find_iter(code).map(|token| token.as_str());
    tokens.filter(|token| !token.starts_with("/*") && !token.starts_with("//")).collect()
}

/// The text of adjacent string literals, and for each of its bytes the source that it came from.
struct Literal<'a> {
    text: String,
    origins: Vec<&'a str>,
}

impl<'a> Literal<'a> {
    /// `None` unless the tokens are all literals, and hold text.
    fn read(tokens: &[&'a str]) -> Option<Self> {
        let (mut bytes, mut origins) = (Vec::new(), Vec::new());
        for token in tokens {
            let mut rest = token.strip_prefix('"')?.strip_suffix('"')?;
            while let Some(first) = rest.chars().next() {
                let (value, length) = match first {
                    '\\' => unescape(&rest[1..]).map(|(value, length)| (value, length + 1))?,
                    _ => (rest.as_bytes()[..first.len_utf8()].to_vec(), first.len_utf8()),
                };
                origins.extend(value.iter().map(|_| rest));
                bytes.extend(value);
                rest = &rest[length..];
            }
        }
        bytes.truncate(bytes.iter().position(|byte| *byte == 0).unwrap_or(bytes.len()));
        Some(Self { text: String::from_utf8(bytes).ok().filter(|text| !text.is_empty())?, origins })
    }
}

/// The bytes of the escape that follows a backslash, and its length.
fn unescape(text: &str) -> Option<(Vec<u8>, usize)> {
    let number = |skip: usize, radix: u32, most: usize| {
        let digits = text[skip..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
        Some((vec![u8::from_str_radix(&text[skip..skip + digits], radix).ok()?], skip + digits))
    };
    match text.chars().next()? {
        '0'..='7' => number(0, 8, 3),
        'x' => number(1, 16, usize::MAX),
        '\n' => Some((Vec::new(), 1)),
        letter => Some((vec![b"\n\t\r\x0c\\\"'?"["ntrf\\\"'?".find(letter)?]], 1)),
    }
}

/// The arguments of the call whose bracket has just opened, as far as they can matter.
fn arguments<'t, 'a>(tokens: &'t [&'a str]) -> Vec<&'t [&'a str]> {
    let (mut arguments, mut start, mut depth) = (Vec::new(), 0, 0);
    for (index, token) in tokens.iter().enumerate().take_while(|(_, token)| **token != ";") {
        depth += i32::from(*token == "(") - i32::from(*token == ")");
        if depth < 0 || (depth == 0 && *token == ",") {
            arguments.push(&tokens[start..index]);
            start = index + 1;
        }
        if depth < 0 {
            break;
        }
    }
    arguments
}

/// Whether the code of a case shows that it expects SQL not to parse.
fn expects_error(case: &str) -> bool {
    static CODE_ALONE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"SQLITE_ERROR(?:[^ ]| [^{\\a-zA-Z]| \{\*)"#).expect("ours"));
    SYNTAX_MESSAGES.iter().any(|message| case.contains(message)) || CODE_ALONE.is_match(case)
}

pub fn check(module: &Module, checker: &Checker, properties: &Properties) -> Vec<Problem> {
    let source = &module.source;
    let mut problems = Vec::new();
    for step in &module.steps {
        let Action::C(code) = &step.action else { continue };
        let code = module.text(code);
        let tokens = tokens(code);
        // A case runs to the next one, or to the brace that ends its function.
        let is_boundary = |token: &&str| {
            *token == "th3testBegin"
                || *token == "}" && source.text[..source.offset_of(token)].ends_with('\n')
        };
        let mut start = source.offset_of(code);
        for case in tokens.split_inclusive(is_boundary) {
            let end = case.last().map_or(start, |token| source.offset_of(token));
            let is_error_expected = expects_error(&source.text[start..end]);
            start = end;
            for (role, literal) in literals(case) {
                let found = check_literal(role, &literal.text, checker, properties);
                let is_sql = matches!(role, Role::Sql | Role::Prepared);
                for (offset, problem) in
                    found.into_iter().filter(|_| !(is_sql && is_error_expected))
                {
                    problems.push(
                        problem.at(source.place_of(source.offset_of(literal.origins[offset]))),
                    );
                }
            }
        }
    }
    problems
}

fn literals<'a>(tokens: &[&'a str]) -> Vec<(Role, Literal<'a>)> {
    let mut literals = Vec::new();
    for (at, pair) in tokens.windows(2).enumerate() {
        if pair[1] != "(" || (1..=2).all(|index| role(pair[0], index).is_none()) {
            continue;
        }
        let arguments = arguments(&tokens[at + 2..]);
        for (index, argument) in arguments.iter().enumerate() {
            let is_whole =
                arguments.get(index + 1).is_some_and(|length| length.starts_with(&["-"]));
            let role = role(pair[0], index).filter(|role| *role != Role::Prepared || is_whole);
            literals.extend(role.and_then(|role| Some((role, Literal::read(argument)?))));
        }
    }
    literals
}

/// Problems, by their offset in the text.
fn check_literal(
    role: Role,
    text: &str,
    checker: &Checker,
    properties: &Properties,
) -> Vec<(usize, Problem)> {
    let sql = match role {
        Role::Sql => text,
        Role::Prepared => &text[..syntax::statements(text).first().map_or(0, |first| first.end)],
        Role::Glob | Role::NotGlob => {
            let problem =
                values::glob(text).err().or_else(|| patterns::check(text, role == Role::Glob));
            return Vec::from_iter(problem.map(|problem| (0, problem)));
        }
        Role::Condition => {
            let check = |word| Some((text.find(word)?, properties.check_word(word)?));
            return text.split_whitespace().filter_map(check).collect();
        }
    };
    checker.errors(sql).iter().map(|error| (error.offset, error.problem())).collect()
}
