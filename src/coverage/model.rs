//! Counts by line and function, whichever tool made them.

use std::collections::BTreeMap;
use std::fmt;
use std::iter::Sum;

use crate::toolchain::Amalgamation;

/// How many of something were reached.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally {
    pub reached: usize,
    pub total: usize,
}

impl Tally {
    pub fn of(outcomes: impl IntoIterator<Item = bool>) -> Self {
        outcomes.into_iter().map(|is_reached| Self { reached: is_reached.into(), total: 1 }).sum()
    }

    pub fn missed(self) -> usize {
        self.total - self.reached
    }

    /// Exactly, so that rounding never passes a figure that falls short.
    pub fn is_under(self, percent: f64) -> bool {
        (100 * self.reached) as f64 / (self.total as f64) < percent
    }

    /// Rounded as gcov rounds: to the nearest, but never up to 100 or down to 0.
    pub fn percent(self) -> f64 {
        match (self.reached, self.missed()) {
            (_, 0) => 100.0,
            (0, _) => 0.0,
            _ => (1e4 * self.reached as f64 / self.total as f64).round().clamp(1.0, 9999.0) / 100.0,
        }
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |a, b| Self {
            reached: a.reached + b.reached,
            total: a.total + b.total,
        })
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.2}% of {}", self.percent(), self.total)
    }
}

/// A line of the amalgamation that holds code.
#[derive(Debug, Clone, Default)]
pub struct Line {
    pub count: u64,
    /// How often each way out of each of its tests was taken.
    pub branches: Vec<u64>,
    /// For MC/DC: whether each condition of the decisions that start here has decided one alone.
    pub conditions: Vec<bool>,
}

impl Line {
    pub fn tally(&self) -> Tally {
        Tally::of(self.branches.iter().map(|count| *count > 0))
    }

    pub fn mcdc(&self) -> Tally {
        Tally::of(self.conditions.iter().copied())
    }
}

#[derive(Debug, Clone)]
pub struct Function {
    pub name: String,
    pub first_line: u32,
    pub last_line: u32,
    pub calls: u64,
}

#[derive(Debug, Clone, Default)]
pub struct Coverage {
    pub lines: BTreeMap<u32, Line>,
    /// In the order of the source.
    pub functions: Vec<Function>,
}

/// The platform's own layer is not core, as a device replaces it.
pub fn is_core(file: &str) -> bool {
    !file.starts_with("os_") && file != "mutex_unix.c"
}

impl Coverage {
    pub fn lines_of(&self, function: &Function) -> impl Iterator<Item = (&u32, &Line)> {
        self.lines.range(function.first_line..=function.last_line.max(function.first_line))
    }

    /// The sum of `count` for each original file that has anything to count.
    pub fn by_file<'a>(
        &self,
        source: &'a Amalgamation,
        count: fn(&Line) -> Tally,
    ) -> BTreeMap<&'a str, Tally> {
        let mut files: BTreeMap<&str, Tally> = BTreeMap::new();
        for (number, line) in self.lines.iter().filter(|(_, line)| count(line).total > 0) {
            let tally = files.entry(source.origin(*number).file).or_default();
            *tally = [*tally, count(line)].into_iter().sum();
        }
        files
    }

    pub fn core(&self, source: &Amalgamation, count: fn(&Line) -> Tally) -> Tally {
        let files = self.by_file(source, count).into_iter();
        files.filter(|(file, _)| is_core(file)).map(|(_, tally)| tally).sum()
    }
}
