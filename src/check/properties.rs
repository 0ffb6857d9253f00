//! Properties that nothing would ever set. A misspelt one silently skips a test, or fails to.

use std::collections::BTreeSet;

use regex::Regex;

use crate::inputs::builtin;
use crate::problem::Problem;
use crate::suite::{Action, Config, Module, Op};

/// Only a configuration's `properties` key sets these, but the library asks for them.
const DECLARED: &str = "ENCRYPTED NO_LOCKS EXCLUSIVE_LOCKS NO_TEMP_FILES NO_CLOCK NO_RANDOMNESS \
    JOURNAL_ELSEWHERE OPAQUE_FILES TRUSTED_IOCAP X87 INEXACT_DECIMALS SMALL_MEMORY LARGE_FILES FILES_TO_4G";

pub struct Properties(BTreeSet<String>);

impl Properties {
    pub fn known_to(configs: &[Config]) -> Self {
        // The runtime is the one list of the properties that it finds out.
        let runtime = String::from_utf8_lossy(builtin::FILES["runtime/properties.c"]);
        let literals =
            Regex::new(r#"(?:\{|th3propertyAdd\(|\? |: )"([A-Z][A-Z0-9_ ]+)""#).expect("ours");
        let found = literals.captures_iter(&runtime).filter_map(|found| found.get(1));
        let mut names: BTreeSet<String> =
            found.flat_map(|names| names.as_str().split(' ')).map(String::from).collect();
        for option in builtin::sqlite_options() {
            names.extend([option, option.trim_start_matches("ENABLE_")].map(String::from));
        }
        names.extend(builtin::sqlite_omissions().map(|name| format!("OMIT_{name}")));
        names.extend((9..=16).map(|bits| format!("PAGESIZE_{}", 1 << bits)));
        names.extend(
            configs.iter().flat_map(|config| &config.properties).map(|word| name_of(word).into()),
        );
        names.extend(DECLARED.split(' ').map(String::from));
        Self(names)
    }

    /// For one word of a condition.
    pub fn check_word(&self, word: &str) -> Option<Problem> {
        let name = name_of(word);
        if self.0.contains(name) || name == "VERSION>" {
            return None;
        }
        let problem = Problem::new(format!("unknown property `{name}`"))
            .hint("if it is your own, also give `check` the .cfg whose `properties` names it");
        Some(problem.or_nearest(name.trim_start_matches("SQLITE_"), &self.0))
    }

    /// For the module's header and each `--if`.
    pub fn check(&self, module: &Module) -> Vec<Problem> {
        let source = &module.source;
        let mut problems = Vec::new();
        let mut check = |word: &str, start: usize| {
            let Some(problem) = self.check_word(word) else { return };
            let name =
                Regex::new(&format!(r"(?i)\b{}\b", regex::escape(name_of(word)))).expect("escaped");
            let offset = name.find_at(&source.text, start).map_or(start, |found| found.start());
            problems.push(problem.at(source.place_of(offset)));
        };
        for word in module.required.iter().chain(&module.disallowed) {
            check(word, source.text.find("_PROPERTIES").unwrap_or(0));
        }
        for step in &module.steps {
            if let Action::Op(Op::If, condition) = &step.action {
                let words = module.text(condition).split(' ');
                words.for_each(|word| check(word, source.start_of(step.line)));
            }
        }
        problems
    }
}

fn name_of(word: &str) -> &str {
    word.trim_start_matches('!').split('=').next().unwrap_or_default()
}
