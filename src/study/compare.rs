//! Ranks the algorithms of each collective by the makespan of the whole workload.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::trials::{Times, Trial, Trials};
use super::{
    Approximation, Failure, LibraryNames, PlatformResult, SCHEMA, Setup, Tuning, simulate,
};
use crate::collective::{Choice, CollectiveProblem, Library};
use crate::replay::{ReplayError, Watchers};
use crate::trace::CollectiveKind;
use crate::units::{Duration, Time};
use crate::words::counted;

/// Makespans that differ by less than this fraction are the same but for rounding.
const TIE: f64 = 1e-9;

/// The result of `compare`. Times are in seconds.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Comparison {
    /// The version of this format.
    pub schema: u32,
    /// With the current choices.
    pub makespan: Time,
    /// What made it.
    pub setup: Setup,
    /// What it ran on.
    pub platform: PlatformResult,
    /// Those that take most time come first.
    pub collectives: Vec<Ranking>,
    /// The best decision table found, if one was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tuning: Option<Tuning>,
    /// The ways in which the replays may differ from the recorded program.
    pub approximations: Vec<Approximation>,
}

/// The algorithms of one collective. The other collectives keep their current choice.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Ranking {
    /// Which.
    pub collective: &'static str,
    /// How often it is called. A call counts once, not once a rank.
    pub calls: u64,
    /// The time that a rank spends in it with the current choice, on average.
    pub time: Duration,
    /// That time as a fraction of the makespan.
    pub share: f64,
    /// The name of the current choice; absent if a decision table makes it.
    pub current: Option<String>,
    /// Best first.
    pub algorithms: Vec<Ranked>,
    /// Those whose replays were stopped, since they could neither win nor place.
    pub slower: Vec<Slower>,
    /// Those that cannot run this workload.
    pub not_applicable: Vec<NotApplicable>,
    #[serde(skip)]
    pub(super) kind: CollectiveKind,
}

/// The replay of the workload with one algorithm.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Ranked {
    /// From 1. Algorithms that tie share a place.
    pub place: usize,
    /// What `--set` takes.
    pub name: String,
    /// Other names for the same schedule.
    pub aliases: Vec<String>,
    /// Its names in the libraries that have it.
    pub libraries: LibraryNames,
    /// Of the whole workload.
    pub makespan: Time,
    /// Against the current makespan, as a fraction; below 0 is faster.
    pub change: f64,
    /// The time that a rank spends in this collective, on average.
    pub time: Duration,
    /// Whether this is the current choice.
    pub current: bool,
    /// What the algorithm does.
    pub summary: &'static str,
    #[serde(skip)]
    pub(super) choice: Choice,
}

/// An algorithm whose replay was stopped.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Slower {
    /// What `--set` takes.
    pub name: String,
    /// Its names in the libraries that have it.
    pub libraries: LibraryNames,
    /// Its makespan is above this.
    pub slower_than: Time,
}

/// An algorithm that cannot run the workload.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct NotApplicable {
    /// Which.
    pub name: String,
    /// Why.
    pub reason: String,
}

impl Trials<'_> {
    /// Ranks the algorithms, and tunes a table if one was asked for. Fails only if the current
    /// choices cannot be replayed.
    pub fn compare(&self) -> Result<Comparison, Failure> {
        // Alone and first, so that a trace that deadlocks is not replayed a hundred times.
        let outcome = simulate(self.workload, self.scenario, Watchers::default())?;
        let baseline = Times::of(&outcome);
        let kinds = self.candidates.kinds.par_iter();
        let mut collectives: Vec<Ranking> = kinds.map(|kind| self.rank(*kind, &baseline)).collect();
        collectives.sort_by(|one, other| other.time.0.total_cmp(&one.time.0));
        let tuning = self.options.tune.then(|| self.tune(&collectives, baseline.makespan));
        Ok(Comparison {
            schema: SCHEMA,
            makespan: baseline.makespan,
            platform: PlatformResult::of(self.scenario),
            setup: Setup::of(self.workload, self.scenario, &outcome),
            collectives,
            tuning: tuning.transpose()?,
            approximations: self.approximations(&outcome),
        })
    }

    fn rank(&self, kind: CollectiveKind, baseline: &Times) -> Ranking {
        let selection = &self.scenario.selection;
        let (current, library) = (selection.sole_choice(kind), selection.library());
        let schedules = self.schedules(kind, self.census.largest(kind), current);
        let is_current = |names: &[Choice]| Some(names[0]) == current;
        let others: Vec<Choice> =
            schedules.iter().filter(|names| !is_current(names)).map(|names| names[0]).collect();
        let mut trials = self.race(kind, &others, baseline).into_iter();
        let mut ranking = self.empty_ranking(kind, baseline);
        for names in &schedules {
            let trial = if is_current(names) { None } else { trials.next() };
            match trial {
                None => ranking.add(names, library, baseline, baseline).current = true,
                Some(Trial::Finished(times)) => _ = ranking.add(names, library, &times, baseline),
                Some(Trial::Failed(error)) => ranking.refuse(names[0], &error),
                Some(Trial::SlowerThan(slower_than)) => ranking.slower.push(Slower {
                    name: names[0].to_string(),
                    libraries: LibraryNames::of(names[0], library),
                    slower_than,
                }),
            }
        }
        ranking.sort();
        ranking
    }

    fn empty_ranking(&self, kind: CollectiveKind, baseline: &Times) -> Ranking {
        let time = baseline.collectives[kind as usize];
        Ranking {
            collective: kind.name(),
            calls: self.census.calls(kind),
            time,
            share: if time > Duration::ZERO { time / baseline.makespan.elapsed() } else { 0.0 },
            current: self.scenario.selection.sole_choice(kind).map(|now| now.to_string()),
            algorithms: Vec::new(),
            slower: Vec::new(),
            not_applicable: Vec::new(),
            kind,
        }
    }
}

impl Ranking {
    fn add(
        &mut self,
        names: &[Choice],
        library: Library,
        times: &Times,
        baseline: &Times,
    ) -> &mut Ranked {
        let index = self.algorithms.len();
        self.algorithms.push(Ranked {
            place: 0,
            name: names[0].to_string(),
            aliases: names[1..].iter().map(Choice::to_string).collect(),
            makespan: times.makespan,
            change: change(baseline.makespan, times.makespan),
            time: times.collectives[self.kind as usize],
            current: false,
            libraries: LibraryNames::of(names[0], library),
            summary: names[0].algorithm().summary,
            choice: names[0],
        });
        &mut self.algorithms[index]
    }

    fn refuse(&mut self, choice: Choice, error: &ReplayError) {
        let name = choice.to_string();
        let reason = match error {
            ReplayError::Collective { error, .. } => match &*error.problem {
                CollectiveProblem::NotApplicable { kind, needs, ranks, .. }
                    if *kind == self.kind =>
                {
                    format!("needs {needs}; a call has {}", counted(*ranks, "rank"))
                }
                other => other.to_string(),
            },
            other => other.to_string(),
        };
        self.not_applicable.push(NotApplicable { name, reason });
    }

    /// Of equals, the current choice comes first, then the catalog's order holds.
    fn sort(&mut self) {
        self.algorithms.sort_by(|one, other| {
            one.makespan.0.total_cmp(&other.makespan.0).then(other.current.cmp(&one.current))
        });
        let mut first_of_tie: Option<(usize, Time)> = None;
        for (place, ranked) in (1..).zip(&mut self.algorithms) {
            let tie = first_of_tie.filter(|(_, best)| !is_faster(*best, ranked.makespan));
            ranked.place = first_of_tie.insert(tie.unwrap_or((place, ranked.makespan))).0;
        }
    }

    /// Whether another algorithm shares the place of `ranked`.
    pub fn is_tied(&self, ranked: &Ranked) -> bool {
        self.algorithms.iter().filter(|other| other.place == ranked.place).count() > 1
    }
}

/// Whether `one` is earlier by more than rounding.
pub(super) fn is_faster(one: Time, other: Time) -> bool {
    one.0 < other.0 * (1.0 - TIE)
}

/// From `before` to `after`, as a fraction; 0 for a tie, and if there was nothing before.
pub(super) fn change(before: Time, after: Time) -> f64 {
    let differs = is_faster(before, after) || is_faster(after, before);
    if differs && before > Time::ZERO { (after - before) / before.elapsed() } else { 0.0 }
}
