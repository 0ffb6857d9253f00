//! Files that name mutants to set apart: on each line a glob, and perhaps some of the line's text.

use camino::Utf8PathBuf;
use glob::Pattern;

use super::Mutant;
use crate::inputs::Location;
use crate::problem::{Place, Problem, Problems};
use crate::toolchain::Amalgamation;

struct Rule {
    /// For an original file, `FILE:LINE`, a function or a mutant's id.
    pattern: Pattern,
    /// Without white space.
    text: String,
    place: Place,
}

pub struct Suppressions(Vec<Rule>);

fn squeeze(text: &str) -> String {
    text.split_whitespace().collect()
}

impl Rule {
    fn covers(&self, mutant: &Mutant<'_>, source: &Amalgamation) -> bool {
        let place = self.pattern.as_str().contains(':').then(|| mutant.origin.to_string());
        let names = [mutant.function, mutant.origin.file, &mutant.id];
        names.into_iter().chain(place.as_deref()).any(|name| self.pattern.matches(name))
            && squeeze(source.text(mutant.line)).contains(&self.text)
    }
}

impl Suppressions {
    pub fn read(paths: &[Utf8PathBuf]) -> Result<Self, Problems> {
        let (mut rules, mut problems) = (Vec::new(), Problems::default());
        for path in paths {
            let location = Location::current_folder().join(path.as_str());
            let Some(file) = problems.keep(location.read_text()) else { continue };
            for (line, number) in file.text.lines().zip(1..) {
                let mut words = line.split_whitespace().take_while(|word| !word.starts_with('#'));
                let Some(pattern) = words.next() else { continue };
                let place = file.place(number);
                let rule = match Pattern::new(pattern) {
                    Ok(pattern) => Ok(Rule { pattern, text: words.collect(), place }),
                    Err(error) => {
                        Err(Problem::new(format!("`{pattern}` is no glob: {}", error.msg))
                            .at(place)
                            .hint("start with a function, a file, FILE:LINE or a mutant's id"))
                    }
                };
                rules.extend(problems.keep(rule));
            }
        }
        problems.or(Self(rules))
    }

    pub fn cover(&self, mutant: &Mutant<'_>, source: &Amalgamation) -> bool {
        self.0.iter().any(|rule| rule.covers(mutant, source))
    }

    /// A warning for each rule that covers none of `mutants`.
    pub fn idle(&self, mutants: &[Mutant<'_>], source: &Amalgamation) -> Vec<String> {
        let idle = self.0.iter().filter(|rule| !mutants.iter().any(|m| rule.covers(m, source)));
        let warn = |Rule { place, .. }: &Rule| {
            format!("warning: {}:{}: `{}` matches no mutant", place.file, place.line, place.text)
        };
        idle.map(warn).collect()
    }
}
