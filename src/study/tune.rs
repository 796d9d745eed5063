//! Searches for the decision table under which a workload ends soonest.
//!
//! The search is a descent, one band of calls at a time, in which every step is a replay of the
//! whole workload. A change is kept only if that replay is faster, so the result is never worse
//! than the start. It first gives each collective one algorithm for all its calls: a host-aware
//! algorithm pays once for discovering the hosts, which no single band might make up for.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::compare::{Comparison, Ranking, change, is_faster};
use super::{Failure, Trials, simulate};
use crate::collective::{Choice, DecisionTable, Rule};
use crate::replay::Watchers;
use crate::scenario::Scenario;
use crate::trace::CollectiveKind;
use crate::units::Time;

/// How many of the best algorithms get a second try, once other choices have changed.
const FINALISTS: usize = 3;

/// A decision table, and what it gains.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Tuning {
    /// The table as TOML. It holds every choice, so it needs no other setting beside it.
    pub table: String,
    /// From a replay with that very text.
    pub makespan: Time,
    /// Against the current makespan, as a fraction; never above 0.
    pub change: f64,
    /// The table, read back.
    #[serde(skip)]
    pub rules: DecisionTable,
}

/// Calls that are given one algorithm, and the one that they have been given.
struct Band {
    kind: CollectiveKind,
    ranks: RangeInclusive<u32>,
    from: u64,
    below: Option<u64>,
    choice: Option<Choice>,
}

struct Search<'a> {
    trials: &'a Trials<'a>,
    start: Vec<Rule>,
    /// In the order of their rules: the narrow bands, then those of whole collectives.
    bands: Vec<Band>,
    makespan: Time,
}

impl Trials<'_> {
    /// Tunes the collectives of `comparison`, which must come from these trials.
    pub fn tune(&self, comparison: &Comparison) -> Result<Tuning, Failure> {
        let rankings = || comparison.collectives.iter();
        let mut search = Search {
            trials: self,
            start: self.scenario.selection.to_rules(),
            bands: rankings().flat_map(|ranking| self.narrow_bands(ranking.kind)).collect(),
            makespan: comparison.makespan,
        };
        let narrow = search.bands.len();
        // The largest gain first, so that the table is at least as good as any single change.
        let mut by_gain: Vec<&Ranking> = rankings().collect();
        let best = |ranking: &Ranking| ranking.algorithms.first().map_or(0.0, |best| best.change);
        by_gain.sort_by(|one, other| best(one).total_cmp(&best(other)));
        for ranking in by_gain {
            let gains = ranking.algorithms.iter().filter(|ranked| ranked.change < 0.0);
            search.bands.push(Band::whole(ranking.kind));
            search
                .improve(search.bands.len() - 1, gains.take(FINALISTS).map(|ranked| ranked.choice));
        }
        let mut finalists = Vec::new();
        for band in 0..narrow {
            let schedules = self.schedules(search.bands[band].kind);
            let best = search.improve(band, schedules.into_iter().map(|names| names[0]));
            finalists.push((best, search.makespan));
        }
        // What was decided after a band may have changed which of its best is best.
        for (band, (best, makespan_then)) in finalists.into_iter().enumerate() {
            if search.makespan < makespan_then {
                search.improve(band, best.into_iter());
            }
        }
        self.confirm(search.table().to_string(), comparison.makespan)
    }

    /// The bands that `kind` has calls in, the largest sizes first; none if there is only one.
    /// A band spans a factor of four in size and of two in ranks.
    fn narrow_bands(&self, kind: CollectiveKind) -> Vec<Band> {
        let mut bands = BTreeMap::new();
        // Classes come in rising order of ranks.
        for class in self.census.classes(kind) {
            let level = class.size.map(|size| size.max(1).ilog(4));
            let band = bands.entry((level, class.ranks.ilog2())).or_insert(Band {
                ranks: class.ranks..=class.ranks,
                from: level.filter(|level| *level > 0).map_or(0, |level| 4u64.pow(level)),
                below: level.and_then(|level| 4u64.checked_pow(level + 1)),
                ..Band::whole(kind)
            });
            band.ranks = *band.ranks.start()..=class.ranks;
        }
        if bands.len() > 1 { bands.into_values().rev().collect() } else { Vec::new() }
    }

    fn confirm(&self, table: String, before: Time) -> Result<Tuning, Failure> {
        let rules = DecisionTable::parse(Path::new("the tuned table"), &table)
            .expect("a table reads back as it was written");
        let scenario = Scenario {
            selection: self.scenario.selection.with_only(rules.clone()),
            ..self.scenario.clone()
        };
        let makespan = simulate(self.workload, &scenario, Watchers::default())?.makespan;
        Ok(Tuning { table, makespan, change: change(before, makespan), rules })
    }
}

impl Band {
    fn whole(kind: CollectiveKind) -> Self {
        Self { kind, ranks: 1..=u32::MAX, from: 0, below: None, choice: None }
    }

    fn rule(&self) -> Option<Rule> {
        let Self { from, below, .. } = *self;
        Some(Rule { ranks: self.ranks.clone(), from, below, choice: self.choice? })
    }
}

impl Search<'_> {
    /// Gives a band the best of `candidates`, if that shortens the makespan. Returns the finalists.
    fn improve(&mut self, band: usize, candidates: impl Iterator<Item = Choice>) -> Vec<Choice> {
        let mut held = self.bands[band].choice;
        let candidates: Vec<Choice> = candidates.filter(|choice| Some(*choice) != held).collect();
        let selection_with = |choice: &Choice| {
            self.bands[band].choice = Some(*choice);
            self.trials.scenario.selection.with_only(self.table())
        };
        let selections = candidates.iter().map(selection_with).collect();
        let results = self.trials.replay_each(selections);
        // An algorithm that cannot run the band's calls is no candidate.
        let mut replayed: Vec<(Choice, Time)> = (candidates.into_iter().zip(results))
            .filter_map(|(choice, result)| Some((choice, result.ok()?.makespan)))
            .collect();
        for &(choice, makespan) in &replayed {
            if is_faster(makespan, self.makespan) {
                (held, self.makespan) = (Some(choice), makespan);
            }
        }
        self.bands[band].choice = held;
        replayed.sort_by(|(_, one), (_, other)| one.0.total_cmp(&other.0));
        replayed.into_iter().take(FINALISTS).map(|(choice, _)| choice).collect()
    }

    /// The rules found so far, ahead of those that the search started from.
    fn table(&self) -> DecisionTable {
        let mut table = DecisionTable::default();
        table.extend(self.bands.iter().filter_map(Band::rule).chain(self.start.iter().cloned()));
        table.tidied()
    }
}
