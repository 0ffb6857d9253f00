//! `make --pass-rates`

use std::collections::BTreeMap;
use std::io::{self, Write};

use crate::results::{Results, UnitResult};

#[derive(Default, Clone, Copy)]
struct Tally {
    passed: u64,
    tests: u64,
}

impl Tally {
    /// A crash or a leak is no comparison, but takes the place of one: a module with any failure
    /// must not show 100%.
    fn add(&mut self, unit: &UnitResult) {
        let failed = unit.section.failures.len() as u64;
        self.passed += unit.tests.saturating_sub(failed);
        self.tests += unit.tests.max(failed);
    }

    fn rate(self) -> String {
        // Rounded down, for the same reason.
        let permille = (self.passed * 1000).checked_div(self.tests);
        permille.map_or("-".to_owned(), |permille| format!("{}.{}%", permille / 10, permille % 10))
    }
}

/// Writes a line for each module, summed over the configurations, and one for all.
pub fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let (mut modules, mut total) = (BTreeMap::<&str, Tally>::new(), Tally::default());
    for unit in results.units() {
        modules.entry(&unit.module).or_default().add(unit);
        total.add(unit);
    }
    let rows = Vec::from_iter(modules.into_iter().chain([("All modules", total)]));
    let width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    writeln!(out, "{:width$} {:>9} {:>9} {:>7}", "Module", "Passed", "Tests", "Rate")?;
    for (name, tally) in rows {
        writeln!(out, "{name:width$} {:>9} {:>9} {:>7}", tally.passed, tally.tests, tally.rate())?;
    }
    Ok(())
}
