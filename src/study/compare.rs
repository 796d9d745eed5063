//! Ranks the algorithms of each collective by the makespan of the whole workload.

use schemars::JsonSchema;
use serde::Serialize;

use super::trials::{Times, Trials};
use super::{Approximation, Failure, PlatformResult, SCHEMA, Setup, Tuning, simulate};
use crate::collective::{Choice, CollectiveProblem};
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

/// An algorithm that cannot run the workload.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct NotApplicable {
    /// Which.
    pub name: String,
    /// Why.
    pub reason: String,
}

impl Trials<'_> {
    /// Ranks the algorithms of `kinds`. Fails only if the current choices cannot be replayed.
    pub fn compare(&self, kinds: &[CollectiveKind]) -> Result<Comparison, Failure> {
        // Alone and first, so that a trace that deadlocks is not replayed a hundred times.
        let outcome = simulate(self.workload, self.scenario, Watchers::default())?;
        let (start, baseline) = (&self.scenario.selection, Times::of(&outcome));
        let kinds = CollectiveKind::ALL.into_iter().filter(|kind| kinds.contains(kind));
        let schedules: Vec<_> = kinds.flat_map(|kind| self.schedules(kind)).collect();
        let is_current = |names: &[Choice]| start.sole_choice(names[0].kind()) == Some(names[0]);
        let others = schedules.iter().filter(|names| !is_current(names));
        let selections = others.map(|names| start.with(names[0])).collect();
        let mut results = self.replay_each(selections).into_iter();

        let mut collectives = Vec::new();
        for same_kind in schedules.chunk_by(|one, next| one[0].kind() == next[0].kind()) {
            let mut ranking = self.empty_ranking(same_kind[0][0].kind(), &baseline);
            for names in same_kind {
                let current = is_current(names);
                let result = if current { None } else { results.next() };
                match result.unwrap_or(Ok(baseline)) {
                    Ok(times) => ranking.add(names, current, &times, baseline.makespan),
                    Err(error) => ranking.refuse(names[0], &error),
                }
            }
            ranking.sort();
            collectives.push(ranking);
        }
        collectives.sort_by(|one, other| other.time.0.total_cmp(&one.time.0));
        Ok(Comparison {
            schema: SCHEMA,
            makespan: baseline.makespan,
            setup: Setup::of(self.workload, self.scenario, &outcome),
            platform: PlatformResult::of(self.scenario),
            collectives,
            tuning: None,
            approximations: Approximation::all(self.workload, Some(&outcome)),
        })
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
            not_applicable: Vec::new(),
            kind,
        }
    }
}

impl Ranking {
    fn add(&mut self, names: &[Choice], current: bool, times: &Times, baseline: Time) {
        self.algorithms.push(Ranked {
            place: 0,
            name: names[0].to_string(),
            aliases: names[1..].iter().map(Choice::to_string).collect(),
            makespan: times.makespan,
            change: change(baseline, times.makespan),
            time: times.collectives[self.kind as usize],
            current,
            summary: names[0].algorithm().summary,
            choice: names[0],
        });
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
