//! The results of shards as those of one run.

use std::collections::HashMap;

use super::{ConfigResult, Event, Results, Shard};

impl Results {
    /// Puts the parts together in the order of a single run, and judges the whole. What they each
    /// repeat, such as a configuration that fails to start, counts once. Unless `is_complete`, what
    /// only a whole run can show is left open.
    pub fn merge(parts: Vec<Self>, is_complete: bool) -> Self {
        let mut whole = Self::default();
        let mut starts: HashMap<String, (Vec<ConfigResult>, Vec<_>)> = HashMap::new();
        let (mut headers, mut asides, mut verdicts) = (Vec::new(), Vec::new(), Vec::new());
        for part in parts {
            whole.milliseconds = whole.milliseconds.saturating_add(part.milliseconds);
            whole.was_cut_short |= part.was_cut_short;
            whole.captured = whole.captured.or(part.captured);
            headers.extend(part.header.map(Event::Header));
            for mut config in part.configs {
                let (configs, units) = starts.entry(config.name.clone()).or_default();
                units.append(&mut config.units);
                configs.push(config);
            }
            asides.extend(part.asides.into_iter().map(Event::Aside));
            verdicts.extend(part.verdict.failures);
        }
        let mut starts = Vec::from_iter(starts);
        starts.iter_mut().for_each(|(_, (_, units))| units.sort_by_key(|unit| unit.index));
        starts.sort_by_key(|(name, (_, units))| (units.first().map(|u| u.index), name.clone()));
        let configs = starts.into_iter().flat_map(|(_, (configs, units))| {
            configs.into_iter().map(Event::Config).chain(units.into_iter().map(Event::Unit))
        });
        for event in headers.into_iter().chain(configs).chain(asides) {
            if let Some(event) = whole.news(event) {
                whole.add(event);
            }
        }

        if is_complete {
            whole.header.iter_mut().for_each(|header| header.shard = Shard::WHOLE);
            whole.judge(whole.was_cut_short);
        }
        for failure in verdicts {
            if !whole.verdict.failures.contains(&failure) {
                whole.verdict.failures.push(failure);
            }
        }
        whole
    }
}
