//! A plan: the words of one `make` a line.

use glob::Pattern;

use crate::inputs::{Location, shell};
use crate::problem::{Place, Problem, Problems};

const BUILTIN: &str = "configs/multitest.plan";
/// The comment that puts a line in the quick part.
const QUICK: &str = "quick";

#[derive(Debug, Clone)]
pub struct Line {
    /// Such as `t07`, from its place among all the lines of the plan.
    pub label: String,
    pub words: Vec<String>,
    pub place: Place,
    is_quick: bool,
}

#[derive(Debug)]
pub struct Plan {
    /// What the lines' paths are relative to.
    pub folder: Location,
    pub lines: Vec<Line>,
}

/// Which lines of a plan to run.
#[derive(Debug, Clone, clap::Args)]
pub struct Selection {
    /// Run only the lines that end in `# quick`
    #[arg(short, long)]
    quick: bool,
    /// Run only the lines whose label, or one of whose words, matches this glob (repeatable)
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    only: Vec<Pattern>,
    /// Leave out such lines (repeatable)
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    skip: Vec<Pattern>,
}

impl Line {
    /// The words, as short as they can be typed.
    pub fn title(&self) -> String {
        let shorten = |word: &String| match word.strip_prefix("-DSQLITE_") {
            Some(name) => {
                name.strip_prefix("ENABLE_").map_or(format!("~{name}"), |name| format!("++{name}"))
            }
            None if word.contains(' ') => format!("'{word}'"),
            None => word.clone(),
        };
        self.words.iter().map(shorten).collect::<Vec<_>>().join(" ")
    }

    fn matches(&self, pattern: &Pattern) -> bool {
        [&self.label].into_iter().chain(&self.words).any(|word| pattern.matches(word))
    }
}

impl Plan {
    /// Reads the built-in plan if `name` is `None`. Its paths are as on the command line.
    pub fn read(name: Option<&str>) -> Result<Self, Problems> {
        let here = Location::current_folder();
        let file = name.map_or(Location::Builtin(BUILTIN.into()), |name| here.join(name));
        let source = file.read_text()?;
        let (mut lines, mut problems) = (Vec::new(), Problems::default());
        let mut texts = source.text.lines().map(str::trim).zip(1..);
        while let Some((mut last, number)) = texts.next() {
            let mut text = last.to_owned();
            while is_continued(last) {
                last = texts.next().map_or("", |(next, _)| next);
                text.pop();
                text.extend([" ", last]);
            }
            let place = source.place(number);
            let Some(words) = shlex::split(&text) else {
                problems.push(shell::unclosed_quote(place));
                continue;
            };
            let is_quick = text.rsplit_once('#').is_some_and(|(before, comment)| {
                comment.trim().eq_ignore_ascii_case(QUICK)
                    && shlex::split(before).as_ref() == Some(&words)
            });
            if !words.is_empty() {
                let label = format!("t{:02}", lines.len() + 1);
                lines.push(Line { label, words, place, is_quick });
            }
        }
        if lines.is_empty() && problems.0.is_empty() {
            let problem = Problem::new(format!("the plan {file} has no lines"));
            problems.push(problem.hint("write the words of one `th3gen make` on each line"));
        }
        let folder = if matches!(file, Location::Disk(_)) { file.folder() } else { here };
        problems.or(Self { folder, lines })
    }

    pub fn select(&mut self, selection: &Selection) -> Result<(), Problems> {
        let Selection { quick, only, skip } = selection;
        let mut problems = Problems::default();
        for pattern in only.iter().chain(skip) {
            if !self.lines.iter().any(|line| line.matches(pattern)) {
                let hint = "name a label or a word that --list shows; options of make go after --";
                problems.push(Problem::new(format!("`{pattern}` matches no line")).hint(hint));
            }
        }
        self.lines.retain(|line| {
            let any = |patterns: &[Pattern]| patterns.iter().any(|pattern| line.matches(pattern));
            (line.is_quick || !quick) && (only.is_empty() || any(only)) && !any(skip)
        });
        if self.lines.is_empty() && problems.0.is_empty() {
            let problem = Problem::new("no line of the plan is selected");
            problems.push(problem.hint("-q takes the lines that end in `# quick`"));
        }
        problems.or(())
    }
}

/// Whether `text` ends in a backslash that is neither quoted by another nor in a comment.
fn is_continued(text: &str) -> bool {
    text.strip_suffix('\\')
        .is_some_and(|rest| shlex::split(text).is_none() && shlex::split(rest).is_some())
}
