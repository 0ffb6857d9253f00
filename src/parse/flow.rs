//! What can happen on the paths through a script's conditions: SQL that none would run, case names
//! that two cases share, and blocks that do not nest.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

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

/// A condition, and whether it holds.
type Fact = (String, bool);

/// A set of pieces of SQL that may be in the input buffer. Sets are built from each other, so a
/// branch costs nothing however much is pending.
type Pending = Option<usize>;

struct PendingNode {
    /// The SQL that this node adds, if any.
    line: Option<u32>,
    parts: [Pending; 2],
    is_used: bool,
}

struct Open {
    block: Block,
    line: u32,
    pending_before: Pending,
    pending_after: Pending,
    has_else: bool,
    /// What the current branch adds to `facts` starts here; its own condition comes last.
    first_fact: usize,
    /// The facts that make up the current branch's condition.
    condition: Vec<Fact>,
}

#[derive(Default)]
pub struct Flow<'a> {
    open: Vec<Open>,
    /// Blocks past the limit, which are only counted.
    too_deep: usize,
    facts: Vec<Fact>,
    nodes: Vec<PendingNode>,
    pending: Pending,
    /// The line of the first case with each name.
    cases: HashMap<&'a str, u32>,
    /// For cases inside conditions: their lines and facts.
    conditional_cases: HashMap<&'a str, Vec<(u32, Vec<Fact>)>>,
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
        let excludes = |facts: &[Fact]| {
            facts
                .iter()
                .any(|(what, holds)| self.facts.iter().any(|f| f.0 == *what && f.1 != *holds))
        };
        let clash = match self.cases.entry(name) {
            Entry::Vacant(vacant) => {
                vacant.insert(line);
                None
            }
            Entry::Occupied(first) => match self.conditional_cases.get(name) {
                None => Some(*first.get()),
                Some(twins) => twins.iter().find(|(_, facts)| !excludes(facts)).map(|twin| twin.0),
            },
        };
        if let Some(other) = clash {
            let message = format!("the case at line {other} is also named `{name}`");
            return Err(Problem::new(message).hint("rename one: a test id must name one case"));
        }
        if !self.facts.is_empty() {
            self.conditional_cases.entry(name).or_default().push((line, self.facts.clone()));
        }
        Ok(())
    }

    /// Opens a block whose first branch runs where all of `condition` holds.
    pub fn begin(&mut self, block: Block, condition: Vec<Fact>, line: u32) -> Result<(), Problem> {
        if self.open.len() == MAX_NESTING {
            self.too_deep += 1;
            let problem = Problem::new(format!("conditions nest past the limit of {MAX_NESTING}"));
            return if self.too_deep == 1 { Err(problem.hint("split the module")) } else { Ok(()) };
        }
        let first_fact = self.facts.len();
        self.assume(&condition);
        self.open.push(Open {
            block,
            line,
            pending_before: self.pending,
            pending_after: None,
            has_else: false,
            first_fact,
            condition,
        });
        if block == Block::Recover {
            self.pending = None;
        }
        Ok(())
    }

    fn assume(&mut self, condition: &[Fact]) {
        self.facts.extend_from_slice(condition);
        if condition.len() > 1 {
            self.facts.push((format!("{condition:?}"), true));
        }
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
        // The last fact stands for the whole of the condition that has now failed.
        if let Some((what, holds)) =
            (!open.condition.is_empty()).then(|| self.facts.pop()).flatten()
        {
            let parts = if open.condition.len() > 1 { open.condition.len() } else { 0 };
            self.facts.truncate(self.facts.len() - parts);
            self.facts.push((what, !holds));
        }
        self.assume(&condition);
        open.condition = condition;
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
        self.facts.truncate(open.first_fact);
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
