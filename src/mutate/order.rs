//! Which units can kill a mutant, likeliest first. The order decides only how soon a killer is found.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use super::Mutant;
use super::driver::Unit;

/// How many branches on each side of a mutant show whether a unit is about its code.
const NEIGHBOURS: usize = 12;

pub struct Order<'a> {
    units: &'a [Unit],
    /// For each function, how many of its mutants each module has killed.
    kills: Mutex<HashMap<&'a str, HashMap<&'a str, u32>>>,
}

impl<'a> Order<'a> {
    pub fn new(units: &'a [Unit]) -> Self {
        Self { units, kills: Mutex::default() }
    }

    pub fn note_kill(&self, mutant: &Mutant<'a>, killer: &'a Unit) {
        let mut kills = self.kills.lock().unwrap_or_else(PoisonError::into_inner);
        *kills.entry(mutant.function).or_default().entry(&killer.module).or_default() += 1;
    }

    /// The units that go the way that the mutant takes away, by their chance of killing it for the
    /// time that they take.
    pub fn suspects(&self, mutant: &Mutant<'a>) -> Vec<&'a Unit> {
        let kills =
            self.kills.lock().unwrap_or_else(PoisonError::into_inner).get(mutant.function).cloned();
        let probe = mutant.probe();
        let around = probe.saturating_sub(2 * NEIGHBOURS)..probe + 2 * NEIGHBOURS;
        let cost = |unit: &Unit| {
            let reached = around.clone().filter(|probe| unit.sets(*probe)).count() as f64;
            let kills = kills.as_ref().and_then(|kills| kills.get(&*unit.module)).unwrap_or(&0);
            unit.usage.microseconds as f64 / reached.powi(3) / f64::from(1 + 4 * kills)
        };
        let reaching = self.units.iter().filter(|unit| unit.sets(probe));
        let mut suspects = Vec::from_iter(reaching.map(|unit| (cost(unit), unit)));
        suspects.sort_by(|a, b| a.0.total_cmp(&b.0));
        // A module that spares a mutant under one configuration most often does so under the next.
        let mut tries: HashMap<&str, f64> = HashMap::new();
        for (cost, unit) in &mut suspects {
            let tries = tries.entry(&unit.module).or_default();
            *cost *= 1.0 + 10.0 * *tries;
            *tries += 1.0;
        }
        suspects.sort_by(|a, b| a.0.total_cmp(&b.0));
        suspects.into_iter().map(|(_, unit)| unit).collect()
    }
}
