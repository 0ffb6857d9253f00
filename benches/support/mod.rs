//! Timing commands side by side, and showing ratios against their targets.

use std::time::Instant;

#[path = "../../tests/support/mod.rs"]
pub mod project;

/// The best wall-clock seconds of each job over several rounds. The jobs take turns, so that a
/// change in the machine's load meets them all alike.
pub fn best_of<const N: usize>(rounds: usize, mut jobs: [&mut dyn FnMut(); N]) -> [f64; N] {
    let mut best = [f64::INFINITY; N];
    for _ in 0..rounds {
        for (job, best) in jobs.iter_mut().zip(&mut best) {
            let start = Instant::now();
            job();
            *best = best.min(start.elapsed().as_secs_f64());
        }
    }
    best
}

#[derive(Clone, Copy)]
pub enum Target {
    AtMost(f64),
    AtLeast(f64),
}

/// Prints `ours / theirs`, and whether it meets the target.
pub fn show_ratio(what: &str, ours: f64, theirs: f64, target: Target) {
    let ratio = ours / theirs;
    let (holds, bound) = match target {
        Target::AtMost(bound) => (ratio <= bound, format!("at most {bound}")),
        Target::AtLeast(bound) => (ratio >= bound, format!("at least {bound}")),
    };
    let verdict = if holds { "holds" } else { "MISSED" };
    println!("{what}: {ours:.4} / {theirs:.4} = {ratio:.3} ({bound}: {verdict})");
}
