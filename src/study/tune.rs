//! Searches for the decision table under which a workload ends soonest.
//!
//! The search is a descent, one band of calls at a time, in which every step is a replay of the
//! whole workload. A change is kept only if that replay is faster, so the result is never worse
//! than the start. It first gives each collective one algorithm for all its calls: a change can
//! have a cost that no single band makes up for, such as SimGrid's discovery of the hosts, or the
//! loss of han that comes with a rules file.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};
use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::compare::{Ranking, change, is_faster};
use super::{Failure, Trials, simulate};
use crate::collective::{Choice, DecisionTable, Rule, TableFormat, Target};
use crate::replay::Watchers;
use crate::scenario::Scenario;
use crate::trace::CollectiveKind;
use crate::units::Time;

/// How many of the best algorithms get a second try, once other choices have changed.
const FINALISTS: usize = 3;

/// A try is stopped once it has run this many times as long as the best table so far.
const PATIENCE: f64 = 1.25;

/// What the flags call the library's file, if it is not known where that will be.
const UNKNOWN_FILE: &str = "FILE";

/// A decision table, and what it gains.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Tuning {
    /// The table as `--set table` takes it: TOML, or Open MPI's rules file. It holds every choice,
    /// so it needs no other setting beside it.
    pub table: String,
    /// From a replay with that very text.
    pub makespan: Time,
    /// Against the current makespan, as a fraction.
    pub change: f64,
    /// The table for a real library, if it was tuned for one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub export: Option<Export>,
    /// The table, read back.
    #[serde(skip)]
    pub rules: DecisionTable,
}

/// A tuned table in the form that a real library reads.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Export {
    /// Which library.
    pub library: Target,
    /// The content of its file.
    pub text: String,
    /// The arguments of `mpirun` that make the file take effect.
    pub flags: Vec<String>,
}

/// Calls that are given one algorithm, and the one that they have been given.
struct Band {
    kind: CollectiveKind,
    ranks: RangeInclusive<u32>,
    from: u64,
    below: Option<u64>,
    /// The size of its largest call.
    largest: u64,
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
    /// Tunes the collectives of `rankings`, under whose current choices the makespan is `current`.
    pub(super) fn tune(&self, rankings: &[Ranking], current: Time) -> Result<Tuning, Failure> {
        let mut search = Search {
            trials: self,
            start: self.scenario.selection.to_rules(),
            bands: rankings.iter().flat_map(|ranking| self.narrow_bands(ranking.kind)).collect(),
            makespan: current,
        };
        // A rules file cannot say of non-blocking calls what a named algorithm does.
        if self.format() == TableFormat::OpenMpiRules && !search.start.is_empty() {
            search.makespan = self.replay_table(search.table())?;
        }
        let narrow = search.bands.len();
        // The largest gain first, so that the table is at least as good as any single change.
        let mut by_gain: Vec<&Ranking> = rankings.iter().collect();
        let best = |ranking: &Ranking| ranking.algorithms.first().map_or(0.0, |best| best.change);
        by_gain.sort_by(|one, other| best(one).total_cmp(&best(other)));
        for ranking in by_gain {
            let gains = ranking.algorithms.iter().filter(|ranked| ranked.change < 0.0);
            let whole = search.bands_for_all(ranking.kind);
            search.improve(whole, gains.take(FINALISTS).map(|ranked| ranked.choice));
        }
        let mut finalists = Vec::new();
        for band in 0..narrow {
            let Band { kind, largest, .. } = search.bands[band];
            let schedules = self.schedules(kind, largest, None);
            let best = search.improve(band..band + 1, schedules.into_iter().map(|names| names[0]));
            finalists.push((best, search.makespan));
        }
        // What was decided after a band may have changed which of its best is best.
        for (band, (best, makespan_then)) in finalists.into_iter().enumerate() {
            if search.makespan < makespan_then {
                search.improve(band..band + 1, best.into_iter());
            }
        }
        self.confirm(search.table().to_string(), current)
    }

    fn format(&self) -> TableFormat {
        self.candidates.target.map_or(TableFormat::Toml, Target::format)
    }

    /// The bands that `kind` has calls in, the largest sizes first. A band spans a factor of four in
    /// size, and of two in ranks.
    fn narrow_bands(&self, kind: CollectiveKind) -> Vec<Band> {
        use CollectiveKind::{Allgather, Allgatherv, ReduceScatterBlock};
        // MPICH's limits for these are of the total, and stand for a block on one rank count only.
        let is_by_rank_count = self.candidates.target == Some(Target::Mpich)
            && matches!(kind, Allgather | Allgatherv | ReduceScatterBlock);
        let mut bands = BTreeMap::new();
        // Classes come in rising order of ranks.
        for class in self.census.classes(kind) {
            let size =
                class.size.map(|size| self.format().size(kind, size, class.element, class.ranks));
            let level = size.map(|size| size.max(1).ilog(4));
            let ranks = if is_by_rank_count { class.ranks } else { class.ranks.ilog2() };
            let band = bands.entry((level, ranks)).or_insert(Band {
                ranks: class.ranks..=class.ranks,
                from: level.filter(|level| *level > 0).map_or(0, |level| 4u64.pow(level)),
                below: level.and_then(|level| 4u64.checked_pow(level + 1)),
                ..Band::whole(kind)
            });
            band.ranks = *band.ranks.start()..=class.ranks;
            band.largest = band.largest.max(class.size.unwrap_or(0));
        }
        // A lone band would only repeat the ranking, but an export has no other kind of rule.
        let is_needed = bands.len() > 1 || self.candidates.target.is_some();
        if is_needed { bands.into_values().rev().collect() } else { Vec::new() }
    }

    fn replay_table(&self, table: DecisionTable) -> Result<Time, Failure> {
        let selection = self.scenario.selection.with_only(table);
        let scenario = Scenario { selection, ..self.scenario.clone() };
        Ok(simulate(self.workload, &scenario, Watchers::default())?.makespan)
    }

    fn confirm(&self, table: String, before: Time) -> Result<Tuning, Failure> {
        let rules = DecisionTable::parse(Path::new("the tuned table"), &table)
            .expect("a table reads back as it was written");
        let makespan = self.replay_table(rules.clone())?;
        let path = self.options.file.as_deref().map_or(UNKNOWN_FILE.into(), Path::to_string_lossy);
        let export = self.candidates.target.map(|library| Export {
            library,
            text: library.file(&rules),
            flags: library.flags(&rules, &path),
        });
        Ok(Tuning { table, makespan, change: change(before, makespan), export, rules })
    }
}

impl Band {
    fn whole(kind: CollectiveKind) -> Self {
        Self { kind, ranks: 1..=u32::MAX, from: 0, below: None, largest: 0, choice: None }
    }

    fn rule(&self) -> Option<Rule> {
        let Self { from, below, .. } = *self;
        Some(Rule { ranks: self.ranks.clone(), from, below, choice: self.choice? })
    }
}

impl Search<'_> {
    /// The bands that together hold every call of `kind`. A real library is told only about the
    /// sizes and rank counts that were tried, since its file may come to serve other runs.
    fn bands_for_all(&mut self, kind: CollectiveKind) -> Range<usize> {
        if self.trials.candidates.target.is_none() {
            self.bands.push(Band::whole(kind));
            return self.bands.len() - 1..self.bands.len();
        }
        let first = self.bands.iter().take_while(|band| band.kind != kind).count();
        first..first + self.bands.iter().filter(|band| band.kind == kind).count()
    }

    fn give(&mut self, bands: Range<usize>, choice: Option<Choice>) {
        self.bands[bands].iter_mut().for_each(|band| band.choice = choice);
    }

    /// Gives `bands`, which have the same algorithm so far, the best of `candidates`, if that
    /// shortens the makespan. Returns the finalists.
    fn improve(
        &mut self,
        bands: Range<usize>,
        candidates: impl Iterator<Item = Choice>,
    ) -> Vec<Choice> {
        let mut held = self.bands[bands.start].choice;
        let candidates: Vec<Choice> = candidates.filter(|choice| Some(*choice) != held).collect();
        let selection_with = |choice: &Choice| {
            self.give(bands.clone(), Some(*choice));
            self.trials.scenario.selection.with_only(self.table())
        };
        let selections = candidates.iter().map(selection_with).collect();
        let results = self.trials.replay_each(selections, Some(Time(self.makespan.0 * PATIENCE)));
        // An algorithm that cannot run the band's calls, or is far too slow, is no candidate.
        let mut replayed: Vec<(Choice, Time)> = (candidates.into_iter().zip(results))
            .filter_map(|(choice, result)| Some((choice, result.makespan()?)))
            .collect();
        for &(choice, makespan) in &replayed {
            if is_faster(makespan, self.makespan) {
                (held, self.makespan) = (Some(choice), makespan);
            }
        }
        self.give(bands, held);
        replayed.sort_by(|(_, one), (_, other)| one.0.total_cmp(&other.0));
        replayed.into_iter().take(FINALISTS).map(|(choice, _)| choice).collect()
    }

    /// The rules found so far, ahead of those that the search started from.
    fn table(&self) -> DecisionTable {
        let mut table = DecisionTable::new(self.trials.format());
        table.extend(self.bands.iter().filter_map(Band::rule).chain(self.start.iter().cloned()));
        table.tidied()
    }
}
