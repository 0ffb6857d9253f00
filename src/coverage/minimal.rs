//! A small set of pairs that takes every branch that all of them take, as an `.rc` file.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};

use super::arcs::Reach;
use super::by_unit::{ByUnit, Pair};
use crate::inputs::Location;
use crate::inputs::options::RunOptions;
use crate::make::Plan;

/// What any pair costs beyond its own work, so that few are better than many. It is about 30 ms.
const FIXED_COST: u64 = 10_000_000;

/// The second line of a file that we wrote, which a later run may replace.
const MARK: &str = "# Written by `th3gen make --minimize`.";

/// Fails unless `path` is new, or is ours.
pub fn check_output(path: &Utf8Path) -> Result<()> {
    let is_ours = std::fs::read_to_string(path).is_ok_and(|text| text.lines().nth(1) == Some(MARK));
    ensure!(is_ours || !path.is_file(), "{path} exists, and --minimize did not write it");
    Ok(())
}

pub fn pairs<'a>(by_unit: &'a ByUnit<'a>) -> Vec<&'a Pair<'a>> {
    let reaches = Vec::from_iter(by_unit.pairs.iter().map(|pair| &pair.reach));
    let chosen = choose(&reaches, by_unit.graph.branch_lines.len());
    chosen.into_iter().map(|index| &by_unit.pairs[index]).collect()
}

/// Indexes into `reaches`, in order. Greedy by new branches for the cost, then pruned, so that each
/// one chosen takes some branch that no other does.
fn choose(reaches: &[&Reach], branches: usize) -> Vec<usize> {
    let mut takers = vec![0u32; branches];
    let worth = |index: usize, takers: &[u32]| {
        let new = reaches[index].branches.iter().filter(|branch| takers[**branch as usize] == 0);
        let worth = ((new.count() as u128) << 64) / u128::from(reaches[index].work + FIXED_COST);
        (worth, Reverse(index))
    };
    let mut queue = BinaryHeap::from_iter((0..reaches.len()).map(|index| worth(index, &takers)));
    let mut chosen = Vec::new();
    // Worth only falls, so one that is still as good as it was is the best.
    while let Some(best @ (1.., Reverse(index))) = queue.pop() {
        match worth(index, &takers) {
            now if now < best => queue.push(now),
            _ => {
                reaches[index].branches.iter().for_each(|branch| takers[*branch as usize] += 1);
                chosen.push(index);
            }
        }
    }
    chosen.sort_by_key(|index| Reverse(reaches[*index].work));
    chosen.retain(|index| {
        let branches = &reaches[*index].branches;
        let is_needed = branches.iter().any(|branch| takers[*branch as usize] == 1);
        if !is_needed {
            branches.iter().for_each(|branch| takers[*branch as usize] -= 1);
        }
        is_needed
    });
    chosen.sort_unstable();
    chosen
}

/// The word that names `location` in an `.rc` file in `folder`, which is canonical.
fn word_for(location: &Location, folder: &Utf8Path) -> String {
    let Location::Disk(path) = location else { return location.to_string() };
    // Only the folder is resolved: a link's own name is that of its configuration.
    let parent = Location::Disk(location.folder().path().join(".")).identity();
    let shared = parent.path().iter().zip(folder).take_while(|(a, b)| a == b).count();
    let up = folder.iter().skip(shared).map(|_| "..");
    let relative: Utf8PathBuf =
        up.chain(parent.path().iter().skip(shared)).chain(path.file_name()).collect();
    // As a word, some first characters mean more.
    let is_plain = relative.as_str().starts_with(|c: char| c.is_alphanumeric() || c == '.');
    if is_plain { relative.into_string() } else { format!("./{relative}") }
}

/// The text of an `.rc` file at `path` that runs these pairs as `plan` did, with its `--set` words.
pub fn rc(pairs: &[&Pair<'_>], plan: &Plan, set: &[String], path: &Utf8Path) -> Result<String> {
    let folder = Location::Disk(path.to_owned()).folder().path().join(".");
    let folder = folder.canonicalize_utf8().with_context(|| format!("cannot write {path}"))?;
    let files = pairs.iter().flat_map(|pair| [&pair.unit.file, &pair.config.file]);
    // By name alone, as the name of an sqllogictest module depends on its namesakes.
    let names = BTreeSet::from_iter(files.filter_map(|file| Utf8Path::new(file).file_name()));
    let inputs = plan.words.modules.iter().chain(&plan.words.configs).filter(|location| {
        let name = location.to_string();
        Utf8Path::new(&name).file_name().is_some_and(|name| names.contains(name))
    });
    let run = RunOptions { pair: Vec::new(), shard: None, verbosity: None, ..plan.run.clone() };
    let words = inputs
        .map(|location| word_for(location, &folder))
        .chain(set.iter().map(|setting| format!("--set={setting}")))
        .chain(run.words());
    let quote = |word: &str| shlex::try_quote(word).map(|word| format!("{word}\n"));
    let mut text = format!(
        "# {} pairs of configuration and module that take every branch that a larger run took.\n\
         {MARK}\n",
        pairs.len()
    );
    for word in words {
        text += &quote(&word)?;
    }
    for pair in pairs {
        text += "--pair ";
        text += &quote(&format!("{}.{}", pair.config.name, pair.unit.module))?;
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(sets: &[(&[u32], u64)]) -> Vec<usize> {
        let reach = |(branches, work): &(&[u32], u64)| Reach {
            branches: branches.to_vec(),
            work: *work,
            lines: Vec::new(),
        };
        choose(&Vec::from_iter(Vec::from_iter(sets.iter().map(reach)).iter()), 6)
    }

    #[test]
    fn the_greedy_choice_is_dropped_when_later_ones_cover_it() {
        assert_eq!(
            chosen(&[(&[0, 1, 2, 3], 0), (&[0, 1, 4], 0), (&[2, 3, 5], 0), (&[], 0)]),
            [1, 2]
        );
    }

    #[test]
    fn two_quick_pairs_are_better_than_one_slow_one() {
        assert_eq!(chosen(&[(&[0, 1], 100 * FIXED_COST), (&[0], 0), (&[1], 0)]), [1, 2]);
    }
}
