//! What the conditions around a line of a script say, and whether two lines can both run.

use std::collections::HashMap;

/// A condition, and whether it holds.
pub type Fact = (String, bool);

/// The facts at some line. It stays good after they have changed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Mark(Option<usize>);

struct Node {
    /// By its number in `Facts::conditions`.
    condition: usize,
    holds: bool,
    before: Mark,
}

/// A stack, all of whose earlier states are kept at no cost.
#[derive(Default)]
pub struct Facts {
    conditions: HashMap<String, usize>,
    /// For each condition, how many facts on the stack say that it fails, and that it holds.
    counts: Vec<[usize; 2]>,
    nodes: Vec<Node>,
    top: Mark,
}

impl Facts {
    pub fn mark(&self) -> Mark {
        self.top
    }

    fn push_node(&mut self, condition: usize, holds: bool) {
        self.counts[condition][usize::from(holds)] += 1;
        self.nodes.push(Node { condition, holds, before: self.top });
        self.top = Mark(Some(self.nodes.len() - 1));
    }

    fn push(&mut self, (what, holds): Fact) {
        let next = self.conditions.len();
        let condition = *self.conditions.entry(what).or_insert(next);
        self.counts.resize(self.conditions.len(), [0, 0]);
        self.push_node(condition, holds);
    }

    /// Adds that all of `condition` holds. The last fact then stands for the whole of it.
    pub fn assume(&mut self, condition: Vec<Fact>) {
        let whole = (condition.len() > 1).then(|| (format!("{condition:?}"), true));
        condition.into_iter().chain(whole).for_each(|fact| self.push(fact));
    }

    /// Replaces what was assumed since `mark` with its opposite.
    pub fn deny(&mut self, mark: Mark) {
        if let Some(last) = self.top.0.filter(|_| self.top != mark) {
            self.go_back(mark);
            self.push_node(self.nodes[last].condition, !self.nodes[last].holds);
        }
    }

    pub fn go_back(&mut self, mark: Mark) {
        while let Some(top) = self.top.0.filter(|_| self.top != mark) {
            let Node { condition, holds, before } = self.nodes[top];
            self.counts[condition][usize::from(holds)] -= 1;
            self.top = before;
        }
    }

    /// Whether the facts at `mark` cannot hold together with those of now.
    pub fn exclude(&self, mark: Mark) -> bool {
        let node = |mark: Mark| mark.0.map(|index| &self.nodes[index]);
        std::iter::successors(node(mark), |latest| node(latest.before))
            .any(|fact| self.counts[fact.condition][usize::from(!fact.holds)] > 0)
    }
}
