//! Replays of one workload that differ only in their choice of collective algorithms.

use rayon::prelude::*;

use super::census::Census;
use crate::collective::{Choice, Selection};
use crate::replay::{Outcome, ReplayError, Watchers, replay};
use crate::scenario::Scenario;
use crate::trace::{CollectiveKind, Workload};
use crate::units::{Duration, Time};

/// What a study that plans its replays as it goes has just done.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Advance {
    /// It has planned this many more.
    Planned(u64),
    /// It has finished one.
    Replayed,
}

/// A workload and a scenario whose algorithms are to be compared or tuned.
pub struct Trials<'a> {
    pub(super) workload: &'a Workload,
    pub(super) scenario: &'a Scenario,
    pub(super) census: Census,
    candidates: Vec<Choice>,
    progress: &'a (dyn Fn(Advance) + Sync),
}

impl<'a> Trials<'a> {
    /// Trials that start from the choices of `scenario`.
    pub fn new(
        workload: &'a Workload,
        scenario: &'a Scenario,
        progress: &'a (dyn Fn(Advance) + Sync),
    ) -> Self {
        let candidates = CollectiveKind::ALL.into_iter().flat_map(Choice::all).collect();
        Self { workload, scenario, census: Census::of(workload), candidates, progress }
    }

    /// Tries only `candidates` against the current choices, instead of every algorithm.
    pub fn restrict_to(&mut self, candidates: Vec<Choice>) {
        self.candidates = candidates;
    }

    /// The collectives that the workload calls.
    pub fn collectives(&self) -> Vec<CollectiveKind> {
        CollectiveKind::ALL.into_iter().filter(|kind| self.census.calls(*kind) > 0).collect()
    }

    /// The names of `kind`'s algorithms, with those that would give the same replay together.
    /// The current choice is first among its own.
    pub(super) fn schedules(&self, kind: CollectiveKind) -> Vec<Vec<Choice>> {
        let current = self.scenario.selection.sole_choice(kind);
        let mut schedules: Vec<Vec<Choice>> = Vec::new();
        let candidates = self.candidates.iter().copied().filter(|choice| choice.kind() == kind);
        let library = self.scenario.selection.library();
        for choice in candidates.map(|choice| choice.under(library)).chain(current) {
            match schedules.iter_mut().find(|names| self.is_same(&names[0], &choice)) {
                Some(names) if names.contains(&choice) => {}
                Some(names) if Some(choice) == current => names.insert(0, choice),
                Some(names) => names.push(choice),
                None => schedules.push(vec![choice]),
            }
        }
        schedules
    }

    /// Non-blocking calls tell `default` from its names.
    fn is_same(&self, one: &Choice, other: &Choice) -> bool {
        one.is_alias_of(other)
            && (one.is_default() == other.is_default() || !self.census.has_nonblocking(one.kind()))
    }

    /// One replay for each selection, in parallel.
    pub(super) fn replay_each(
        &self,
        selections: Vec<Selection>,
    ) -> Vec<Result<Times, ReplayError>> {
        (self.progress)(Advance::Planned(selections.len() as u64));
        let replay_with = |selection| {
            let scenario = Scenario { selection, ..self.scenario.clone() };
            let outcome = replay(self.workload, &scenario, Watchers::default());
            (self.progress)(Advance::Replayed);
            outcome.map(|outcome| Times::of(&outcome))
        };
        // Replays differ a hundredfold in length, so each is a job of its own.
        selections.into_par_iter().with_max_len(1).map(replay_with).collect()
    }
}

/// What is kept of a replay.
#[derive(Clone, Copy)]
pub(super) struct Times {
    pub makespan: Time,
    /// A rank's mean time in each collective.
    pub collectives: [Duration; CollectiveKind::ALL.len()],
}

impl Times {
    pub fn of(outcome: &Outcome) -> Self {
        let ranks = outcome.processes.len() as f64;
        Self { makespan: outcome.makespan, collectives: outcome.collectives.map(|sum| sum / ranks) }
    }
}
