//! gcc's notes and counts, read directly. `gcov` takes half a second to read one set of counts,
//! which is too slow to do for each module under each configuration.
//!
//! The notes hold each function's graph of blocks and arcs. The arcs of a spanning tree have no
//! counter: as much flows out of a block as into it, which gives their counts.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use camino::Utf8Path;

const FUNCTION: u32 = 0x0100_0000;
const BLOCKS: u32 = 0x0141_0000;
const ARCS: u32 = 0x0143_0000;
const LINES: u32 = 0x0145_0000;
const ARC_COUNTS: u32 = 0x01a1_0000;
const IS_ON_TREE: u32 = 1;
/// An arc to the exit from a call that might not return.
const IS_FAKE: u32 = 2;
const ENTRY: usize = 0;
const EXIT: usize = 1;

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn bytes(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    fn word(&mut self) -> Option<u32> {
        Some(u32::from_le_bytes(self.bytes(4)?.try_into().ok()?))
    }

    fn text(&mut self) -> Option<&'a [u8]> {
        let length = self.word()?;
        self.bytes(length as usize)
    }

    /// A tag and its data. A negative length stands for counters that are all zero.
    fn record(&mut self) -> Option<(u32, Self)> {
        let (tag, length) = (self.word()?, self.word()?.cast_signed());
        Some((tag, Self(self.bytes(length.max(0) as usize)?)))
    }
}

struct Arc {
    from: usize,
    to: usize,
    flags: u32,
}

#[derive(Default)]
struct Function {
    arcs: Vec<Arc>,
    /// For each block, its lines in the amalgamation.
    lines: Vec<Vec<u32>>,
    /// The arcs with no counter, each with a block whose other arcs are known by then.
    solving: Vec<(usize, usize)>,
    /// The arcs that are branches, and their places among all of the graph's.
    branches: Vec<(usize, usize)>,
}

/// What flows out at the exit flows in again at the entry.
fn node(block: usize) -> usize {
    if block == EXIT { ENTRY } else { block }
}

impl Function {
    /// Orders the tree's arcs from its leaves inwards.
    fn plan(&mut self) {
        let mut unknown = vec![Vec::new(); self.lines.len()];
        for (index, arc) in self.arcs.iter().enumerate().filter(|(_, a)| a.flags & IS_ON_TREE != 0)
        {
            unknown[node(arc.from)].push(index);
            unknown[node(arc.to)].push(index);
        }
        let mut candidates = Vec::from_iter(0..unknown.len());
        while let Some(block) = candidates.pop() {
            let [index] = unknown[block][..] else { continue };
            self.solving.push((index, block));
            for end in [self.arcs[index].from, self.arcs[index].to].map(node) {
                unknown[end].retain(|other| *other != index);
                candidates.push(end);
            }
        }
    }

    /// The count of every arc.
    fn solve(&self, counters: &[u8]) -> Vec<i64> {
        let (mut counts, mut surplus) = (vec![0; self.arcs.len()], vec![0i64; self.lines.len()]);
        let mut set = |index: usize, count: i64, surplus: &mut [i64]| {
            counts[index] = count;
            surplus[node(self.arcs[index].to)] += count;
            surplus[node(self.arcs[index].from)] -= count;
        };
        let counted =
            (0..self.arcs.len()).filter(|index| self.arcs[*index].flags & IS_ON_TREE == 0);
        for (index, counter) in counted.zip(counters.as_chunks().0) {
            set(index, i64::from_le_bytes(*counter), &mut surplus);
        }
        for &(index, block) in &self.solving {
            let sign = if node(self.arcs[index].from) == block { 1 } else { -1 };
            set(index, sign * surplus[block], &mut surplus);
        }
        counts
    }
}

/// What one process reached.
#[derive(Debug, Default)]
pub struct Reach {
    /// Indexes into [`Graph::branch_lines`].
    pub branches: Vec<u32>,
    /// Those of the lines asked about that ran.
    pub lines: Vec<u32>,
    /// The sum of the counters: a measure of time that is the same on every run.
    pub work: u64,
}

pub struct Graph {
    functions: HashMap<u32, Function>,
    /// The line of each branch. Those of one line are in gcov's order.
    pub branch_lines: Vec<u32>,
}

impl Graph {
    /// Reads the notes that gcc wrote for the file with this `name`.
    pub fn read(notes: &Utf8Path, name: &str) -> Result<Self> {
        let bytes = std::fs::read(notes).with_context(|| format!("cannot read {notes}"))?;
        // The version of gcc 12.2 is "B22*", backwards.
        let major = bytes.get(6..8).map_or(0, |v| i32::from(v[1]) * 10 + i32::from(v[0]) - 698);
        ensure!(
            bytes.starts_with(b"oncg") && major >= 12,
            "coverage by module needs gcc 12 or later, and a little-endian host"
        );
        Self::parse(Reader(&bytes), name).with_context(|| format!("cannot understand {notes}"))
    }

    fn parse(mut notes: Reader<'_>, name: &str) -> Option<Self> {
        // The magic number, version, stamp and checksum; the compiler's folder; a flag.
        notes.bytes(16)?;
        notes.text()?;
        notes.word()?;
        let ending = format!("/{name}\0");
        let mut functions: Vec<(u32, Function)> = Vec::new();
        while let Some((tag, mut data)) = notes.record() {
            if tag == FUNCTION {
                functions.push((data.word()?, Function::default()));
            }
            let function = &mut functions.last_mut()?.1;
            match tag {
                BLOCKS => function.lines.resize(data.word()? as usize, Vec::new()),
                ARCS => {
                    let from = data.word()? as usize;
                    while let Some(to) = data.word() {
                        function.lines.get(from.max(to as usize))?;
                        function.arcs.push(Arc { from, to: to as usize, flags: data.word()? });
                    }
                }
                LINES => {
                    let (lines, mut is_ours) =
                        (function.lines.get_mut(data.word()? as usize)?, false);
                    while let Some(line) = data.word() {
                        match line {
                            0 => is_ours = data.text()?.ends_with(ending.as_bytes()),
                            _ => lines.extend(is_ours.then_some(line)),
                        }
                    }
                }
                _ => {}
            }
        }
        let mut branch_lines = Vec::new();
        for (_, function) in &mut functions {
            function.plan();
            let arcs = &function.arcs;
            let mut real =
                Vec::from_iter((0..arcs.len()).filter(|i| arcs[*i].flags & IS_FAKE == 0));
            real.sort_by_key(|index| (arcs[*index].from, arcs[*index].to));
            for ways in real.chunk_by(|a, b| arcs[*a].from == arcs[*b].from) {
                let line =
                    function.lines[arcs[ways[0]].from].iter().max().filter(|_| ways.len() > 1);
                for (index, line) in ways.iter().zip(line.into_iter().cycle()) {
                    function.branches.push((*index, branch_lines.len()));
                    branch_lines.push(*line);
                }
            }
        }
        Some(Self { functions: functions.into_iter().collect(), branch_lines })
    }

    /// What a file of counts shows. `lines` are those to ask about.
    pub fn reach(&self, counts: &Utf8Path, lines: &[u32]) -> Result<Reach> {
        let bytes = std::fs::read(counts).with_context(|| format!("cannot read {counts}"))?;
        let mut file = Reader(bytes.get(16..).unwrap_or_default());
        let (mut reach, mut current) = (Reach::default(), None);
        while let Some((tag, mut data)) = file.record() {
            if tag == FUNCTION {
                current = data.word().and_then(|ident| self.functions.get(&ident));
            }
            let Some(function) = current.filter(|_| tag == ARC_COUNTS && !data.0.is_empty()) else {
                continue;
            };
            let counts = function.solve(data.0);
            reach.work += counts.iter().sum::<i64>().unsigned_abs();
            let taken = function.branches.iter().filter(|(arc, _)| counts[*arc] > 0);
            reach.branches.extend(taken.map(|(_, branch)| *branch as u32));
            let has_run = |line: &&u32| {
                let mut taken = function.arcs.iter().zip(&counts).filter(|(_, count)| **count > 0);
                taken.any(|(arc, _)| function.lines[arc.to].contains(line))
            };
            reach.lines.extend(lines.iter().filter(has_run));
        }
        reach.branches.sort_unstable();
        Ok(reach)
    }
}
