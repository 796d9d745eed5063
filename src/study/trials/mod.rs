//! Replays of one workload that differ only in their choice of collective algorithms.

mod memory;

use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

pub(super) use self::memory::replay_beside_others;
use super::candidates::{Candidates, CompareOptions};
use super::census::Census;
use super::{Approximation, StudyError};
use crate::collective::{Choice, Library, Selection};
use crate::replay::{Outcome, ReplayError};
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
    pub(super) options: &'a CompareOptions,
    pub(super) census: Census,
    pub(super) candidates: Candidates,
    progress: &'a (dyn Fn(Advance) + Sync),
    /// Whether the links of any replay have been shared in steps.
    in_steps: AtomicBool,
}

/// How one replay came out.
pub(super) enum Trial {
    Finished(Box<Times>),
    /// It was stopped at this time.
    SlowerThan(Time),
    Failed(ReplayError),
}

impl<'a> Trials<'a> {
    /// Trials that start from the choices of `scenario`.
    pub fn new(
        workload: &'a Workload,
        scenario: &'a Scenario,
        options: &'a CompareOptions,
        progress: &'a (dyn Fn(Advance) + Sync),
    ) -> Result<Self, StudyError> {
        let census = Census::of(workload);
        let candidates = Candidates::new(options, &scenario.selection, census.kinds())?;
        Ok(Self {
            workload,
            scenario,
            options,
            census,
            candidates,
            progress,
            in_steps: AtomicBool::new(false),
        })
    }

    /// The names of the algorithms to try for calls of `kind` of up to `bytes`, with those that
    /// would give the same replay together. `current` is among them, and first among its own.
    pub(super) fn schedules(
        &self,
        kind: CollectiveKind,
        bytes: u64,
        current: Option<Choice>,
    ) -> Vec<Vec<Choice>> {
        let library = self.scenario.selection.library();
        let candidates = self.candidates.of(kind, bytes).into_iter();
        let mut schedules: Vec<Vec<Choice>> = Vec::new();
        for choice in candidates.map(|choice| choice.under(library)).chain(current) {
            let index = schedules.iter().position(|names| self.is_same(&names[0], &choice));
            let Some(names) = index.map(|index| &mut schedules[index]) else {
                schedules.push(vec![choice]);
                continue;
            };
            if Some(choice) == current {
                names.retain(|name| *name != choice);
                names.insert(0, choice);
            } else if !names.contains(&choice) {
                names.push(choice);
            }
        }
        schedules
    }

    /// SimGrid's non-blocking calls tell `default` from its other names.
    fn is_same(&self, one: &Choice, other: &Choice) -> bool {
        let is_told_apart = self.scenario.selection.library() == Library::SimGrid
            && self.census.has_nonblocking(one.kind());
        one.is_alias_of(other) && (one.is_default() == other.is_default() || !is_told_apart)
    }

    /// What `baseline` and the replays so far have had to assume.
    pub(super) fn approximations(&self, baseline: &Outcome) -> Vec<Approximation> {
        let mut all = Approximation::all(self.workload, Some(baseline));
        if self.in_steps.load(Ordering::Relaxed) && !baseline.shared_in_steps {
            all.push(Approximation::steps());
        }
        all
    }

    /// One replay for each selection, in parallel. None goes on past `limit`.
    pub(super) fn replay_each(
        &self,
        selections: Vec<Selection>,
        limit: Option<Time>,
    ) -> Vec<Trial> {
        (self.progress)(Advance::Planned(selections.len() as u64));
        let replay_with = |selection| {
            let scenario = Scenario { selection, ..self.scenario.clone() };
            let outcome = replay_beside_others(self.workload, &scenario, limit);
            (self.progress)(Advance::Replayed);
            if outcome.as_ref().is_ok_and(|outcome| outcome.shared_in_steps) {
                self.in_steps.store(true, Ordering::Relaxed);
            }
            match (outcome, limit) {
                (Ok(outcome), Some(limit)) if outcome.stopped || outcome.makespan > limit => {
                    Trial::SlowerThan(limit)
                }
                (Ok(outcome), _) => Trial::Finished(Box::new(Times::of(&outcome))),
                (Err(error), _) => Trial::Failed(error),
            }
        };
        // Replays differ a hundredfold in length, so each is a job of its own.
        selections.into_par_iter().with_max_len(1).map(replay_with).collect()
    }
}

impl Trial {
    pub fn makespan(&self) -> Option<Time> {
        if let Self::Finished(times) = self { Some(times.makespan) } else { None }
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
