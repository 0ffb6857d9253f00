//! Coverage of the branches in SQLite's bytecode. `runtime/vdbe_coverage.c` says what a point is.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;
use regex::bytes::Regex;

use super::Tally;
use crate::results::Results;
use crate::toolchain::{Amalgamation, Library, Toolchain};

/// The ways that a point can go, by their bit.
const WAYS: [&str; 3] = ["falls through", "jumps", "meets NULL or takes its third way"];
const ALL_WAYS: u8 = 7;

#[derive(Debug)]
pub struct VdbeCoverage {
    /// The ways that each point has gone, by its line.
    points: BTreeMap<u32, u8>,
    /// Whether the points that never ran are among them, which takes the source.
    is_whole: bool,
}

impl VdbeCoverage {
    /// `None` unless the build has `SQLITE_VDBE_COVERAGE`.
    pub fn of(results: &Results, toolchain: &Toolchain) -> Result<Option<Self>> {
        let mut points: BTreeMap<u32, u8> = BTreeMap::new();
        for note in results.units().flat_map(|unit| &unit.notes) {
            if let [topic, line, ways] = &note[..]
                && topic == "vdbe"
            {
                *points.entry(line.parse()?).or_default() |= ways.parse::<u8>()?;
            }
        }
        if points.is_empty() {
            return Ok(None);
        }
        let Library::Amalgamation(path) = &toolchain.sqlite.library else {
            return Ok(Some(Self { points, is_whole: false }));
        };
        for line in points_in(&toolchain.preprocess(path, &["-P".into()])?) {
            points.entry(line).or_default();
        }
        Ok(Some(Self { points, is_whole: true }))
    }

    /// A row for each point that is not reached, on the lines that `is_wanted`.
    pub fn missed(&self, source: &Amalgamation, is_wanted: impl Fn(u32) -> bool) -> Vec<String> {
        let missed =
            self.points.iter().filter(|(line, ways)| **ways != ALL_WAYS && is_wanted(**line));
        let row = |(line, ways): (&u32, &u8)| {
            let lacking = WAYS.iter().zip(0..).filter(|(_, bit)| ways >> bit & 1 == 0);
            let lacking: Vec<&str> = lacking.map(|(way, _)| *way).collect();
            let never = if *ways == 0 { "runs".into() } else { lacking.join(", never ") };
            let place = format!("{}, {}:{line}", source.origin(*line), source.name());
            format!("== VDBE point ({place}) never {never}: {}", source.text(*line).trim())
        };
        missed.map(row).collect()
    }
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is ours")
}

fn number(digits: &[u8]) -> u32 {
    String::from_utf8_lossy(digits).parse().unwrap_or(0)
}

/// The lines of the points in preprocessed source.
fn points_in(source: &[u8]) -> Vec<u32> {
    let conditional = conditional_opcodes(source);
    let mut lines = tags_in(source, &conditional);
    // A table of instructions has no tags, but one line for each, counted from its `iLn`.
    let tables = pattern(r"(?s-u)\biLn = \((\d+)\s*\+\s*(\d+)\);(.*?)\};");
    let entries = pattern(r"(?-u)\{\s*(\d+)\s*,");
    for table in tables.captures_iter(source) {
        let opcodes = entries.captures_iter(&table[3]).map(|entry| number(&entry[1]));
        let numbered = opcodes.zip(number(&table[1]) + number(&table[2])..);
        lines.extend(numbered.filter(|(op, _)| conditional.contains(op)).map(|(_, line)| line));
    }
    lines
}

/// The lines of the tags, but for those of which SQLite never tells: a tag on an instruction that
/// reports no branch, and a general one that a tag for each case then replaces.
fn tags_in(source: &[u8], conditional: &[u32]) -> Vec<u32> {
    // Before 3.25, a "line" of 1 or 2 stood for a branch that can go only one way.
    let tag = r"(?<case>\bif\([^;{]*)?sqlite3VdbeSetLineNumber\([^,()]*,\s*(?<line>\d{2,})";
    let instruction = r"sqlite3VdbeAddOp\w+\(\s*[^,()]*,\s*(?:(?<opcode>\d+)\s*[,)])?";
    let events = format!(r"(?-u){tag}|{instruction}|(?<detail>sqlite3Vdbe\w+)\(|\b\w+\(|[{{}}]");
    let (mut lines, mut is_silent, mut has_general) = (Vec::new(), false, false);
    for event in pattern(&events).captures_iter(source).filter(|e| e.name("detail").is_none()) {
        let Some(line) = event.name("line") else {
            // Past a brace or another call, it is no longer plain which instruction came last.
            let opcode = event.name("opcode").map(|opcode| number(opcode.as_bytes()));
            (is_silent, has_general) = (opcode.is_some_and(|op| !conditional.contains(&op)), false);
            continue;
        };
        if is_silent {
            continue;
        }
        let is_case = event.name("case").is_some();
        if has_general && is_case {
            lines.pop();
        }
        has_general = !is_case;
        lines.push(number(line.as_bytes()));
    }
    lines
}

/// The opcodes that report a branch. In `sqlite3VdbeExec`, each one's code runs from a `case` at the
/// margin to a jump before a brace there; without the jump it goes on into the next.
fn conditional_opcodes(source: &[u8]) -> Vec<u32> {
    let labels = pattern(r"(?m-u)^case (\d+):");
    // Some leave the report to the code of another, such as `OP_Prev` to `OP_Next`.
    let report_or_end = pattern(r"(?m)vdbeTakeBranch|goto next_tail|(?:break|goto \w+);\s*^\}");
    let reporting = labels.captures_iter(source).filter(|label| {
        let next = report_or_end.find_at(source, label.get_match().end());
        next.is_some_and(|next| !next.as_bytes().ends_with(b"}"))
    });
    reporting.map(|label| number(&label[1])).collect()
}

impl fmt::Display for VdbeCoverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tally { reached, total } =
            Tally::of(self.points.values().map(|ways| *ways == ALL_WAYS));
        match self.is_whole {
            true if reached == total => write!(f, "All {total}"),
            true => write!(f, "{reached} of {total}"),
            false => write!(f, "{reached} of at least {total}"),
        }?;
        f.write_str(" VDBE coverage points reached")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_are_the_tags_and_the_conditional_entries_of_tables() {
        let source = "void sqlite3VdbeSetLineNumber(Vdbe*,int);
case 7: {
  counter++;
}
case 8: {
  vdbeTakeBranch(pOp->iSrcLine,c,2);
  break;
}
case 9: {
  break;
}
sqlite3VdbeSetLineNumber(v,100); sqlite3VdbeSetLineNumber(p->v,200|0x4000000);
static const int iLn = (300 +2);
static const VdbeOpList a[] = {
  {9, 0, 0, 0},
  { 8, 0, 0, 0},
  {7, 0, 0, 0},
};";
        assert_eq!(points_in(source.as_bytes()), [100, 200, 303, 304]);
    }

    #[test]
    fn a_tag_of_which_sqlite_never_tells_is_no_point() {
        let source = "sqlite3VdbeAddOp1(v, 9, x); sqlite3VdbeSetLineNumber(v,10);
sqlite3VdbeAddOp1(v, 9, x); codeCompare(p, op); sqlite3VdbeSetLineNumber(v,20);
if( x ){ sqlite3VdbeAddOp0(v, 8); }else{ sqlite3VdbeAddOp0(v, 9); } sqlite3VdbeSetLineNumber(v,30);
sqlite3VdbeAddOp0(v, op); sqlite3VdbeSetLineNumber(v,40);
if(op==7)sqlite3VdbeSetLineNumber(v,50); if(op==8)sqlite3VdbeSetLineNumber(v,60);";
        assert_eq!(tags_in(source.as_bytes(), &[7, 8]), [20, 30, 50, 60]);
    }

    #[test]
    fn all_points_are_claimed_only_when_all_are_known() {
        let line = |ways, is_whole| {
            VdbeCoverage { points: [(5, 7), (6, ways)].into(), is_whole }.to_string()
        };
        assert_eq!(line(7, true), "All 2 VDBE coverage points reached");
        assert_eq!(line(5, true), "1 of 2 VDBE coverage points reached");
        assert_eq!(line(7, false), "2 of at least 2 VDBE coverage points reached");
    }
}
