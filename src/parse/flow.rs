//! What can happen on the paths through a script's conditions: SQL that none would run, case names
//! that two cases share, and blocks that do not nest.

use std::collections::HashMap;

use super::facts::{Fact, Facts, Mark};
use crate::problem::Problem;
use crate::suite::MAX_NESTING;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Block {
    Preprocessor,
    RunTime,
    Recover,
}

impl Block {
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Preprocessor => ("#if", "#endif"),
            Self::RunTime => ("--if", "--endif"),
            Self::Recover => ("--recover", "--end-recover"),
        }
    }
}

/// A set of pieces of SQL that may be in the input buffer. Sets are built from each other, so a
/// branch costs nothing however much is pending.
type Pending = Option<usize>;

struct PendingNode {
    /// The SQL that this node adds, if any.
    line: Option<u32>,
    parts: [Pending; 2],
    is_used: bool,
}

type Case = (u32, Mark);

struct Open {
    block: Block,
    line: u32,
    pending_before: Pending,
    pending_after: Pending,
    has_else: bool,
    facts_before: Mark,
    /// With the failure of the earlier branches' conditions.
    facts_before_branch: Mark,
}

#[derive(Default)]
pub struct Flow<'a> {
    open: Vec<Open>,
    /// Blocks past the limit, which are only counted.
    too_deep: usize,
    facts: Facts,
    nodes: Vec<PendingNode>,
    pending: Pending,
    /// The line and facts of the first case with each name, and of the others.
    cases: HashMap<&'a str, (Case, Vec<Case>)>,
}

impl<'a> Flow<'a> {
    fn node(&mut self, line: Option<u32>, parts: [Pending; 2]) -> Pending {
        self.nodes.push(PendingNode { line, parts, is_used: false });
        Some(self.nodes.len() - 1)
    }

    pub fn add_sql(&mut self, line: u32) {
        self.pending = self.node(Some(line), [self.pending, None]);
    }

    /// A command reads the input buffer.
    pub fn use_input(&mut self) {
        let mut next = self.pending;
        let mut others = Vec::new();
        while let Some(index) = next.or_else(|| others.pop()) {
            let node = &mut self.nodes[index];
            next = node.parts[0].filter(|_| !node.is_used);
            others.extend(node.parts[1].filter(|_| !node.is_used));
            node.is_used = true;
        }
    }

    pub fn clear_input(&mut self) {
        self.pending = None;
        while self.open.is_empty() && self.nodes.last().is_some_and(|node| node.is_used) {
            self.nodes.pop();
        }
    }

    pub fn is_inside(&self, block: Block) -> bool {
        self.open.iter().any(|open| open.block == block)
    }

    pub fn case(&mut self, name: &'a str, line: u32) -> Result<(), Problem> {
        self.clear_input();
        let case = (line, self.facts.mark());
        let (first, others) = self.cases.entry(name).or_insert((case, Vec::new()));
        if *first == case {
            return Ok(());
        }
        let mut twins = std::iter::once(&*first).chain(&*others);
        if let Some((other, _)) = twins.find(|(_, facts)| !self.facts.exclude(*facts)) {
            let message = format!("the case at line {other} is also named `{name}`");
            return Err(Problem::new(message).hint("rename one: a test id must name one case"));
        }
        others.push(case);
        Ok(())
    }

    /// Opens a block whose first branch runs where all of `condition` holds.
    pub fn begin(&mut self, block: Block, condition: Vec<Fact>, line: u32) -> Result<(), Problem> {
        if self.open.len() == MAX_NESTING {
            self.too_deep += 1;
            let problem = Problem::new(format!("conditions nest past the limit of {MAX_NESTING}"));
            return if self.too_deep == 1 { Err(problem.hint("split the module")) } else { Ok(()) };
        }
        let facts_before = self.facts.mark();
        self.facts.assume(condition);
        self.open.push(Open {
            block,
            line,
            pending_before: self.pending,
            pending_after: None,
            has_else: false,
            facts_before,
            facts_before_branch: facts_before,
        });
        if block == Block::Recover {
            self.pending = None;
        }
        Ok(())
    }

    fn innermost(&mut self, block: Block, word: &str) -> Result<Open, Problem> {
        match self.open.last() {
            Some(open) if open.block == block => Ok(self.open.pop().expect("just seen")),
            Some(open) if self.is_inside(block) => {
                let (opener, closer) = open.block.words();
                let message = format!("`{word}` comes inside the `{opener}` of line {}", open.line);
                Err(Problem::new(message).hint(format!("put `{closer}` before it")))
            }
            _ => Err(Problem::new(format!("`{word}` has no `{}` before it", block.words().0))
                .hint("remove it, or open the block")),
        }
    }

    /// Starts the next branch: an `else` if there is no `condition`.
    pub fn otherwise(
        &mut self,
        block: Block,
        word: &str,
        condition: Vec<Fact>,
    ) -> Result<(), Problem> {
        if self.too_deep > 0 {
            return Ok(());
        }
        let mut open = self.innermost(block, word)?;
        let was_else = std::mem::replace(&mut open.has_else, condition.is_empty());
        open.pending_after = self.node(None, [self.pending, open.pending_after]);
        self.pending = open.pending_before;
        self.facts.deny(open.facts_before_branch);
        open.facts_before_branch = self.facts.mark();
        self.facts.assume(condition);
        self.open.push(open);
        if was_else {
            return Err(
                Problem::new(format!("`{word}` follows an else")).hint("remove one of them")
            );
        }
        Ok(())
    }

    pub fn end(&mut self, block: Block) -> Result<(), Problem> {
        if self.too_deep > 0 {
            self.too_deep -= 1;
            return Ok(());
        }
        let open = self.innermost(block, block.words().1)?;
        self.facts.go_back(open.facts_before);
        if block == Block::Recover {
            self.pending = open.pending_before;
            return Ok(());
        }
        self.pending = self.node(None, [self.pending, open.pending_after]);
        if !open.has_else {
            self.pending = self.node(None, [self.pending, open.pending_before]);
        }
        Ok(())
    }

    /// What is wrong once the script has ended, by line.
    pub fn finish(self) -> Vec<(u32, Problem)> {
        let unclosed = self.open.iter().map(|open| {
            let (opener, closer) = open.block.words();
            let problem = Problem::new(format!("this `{opener}` is never closed"));
            (open.line, problem.hint(format!("end it with `{closer}`")))
        });
        let unused = self.nodes.iter().filter(|node| !node.is_used).filter_map(|node| node.line);
        let hint = "follow it with --result or --run; a command starts its line, in lower case";
        let unrun =
            unused.map(|line| (line, Problem::new("nothing would run this SQL").hint(hint)));
        unclosed.chain(unrun).collect()
    }
}
