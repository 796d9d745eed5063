//! Replays the algorithms of one collective, and gives up on those that can neither win nor place.
//!
//! The worst algorithms send the most messages, so they would take nearly all the time of a
//! comparison. The replays run in heats, and a heat's time limit comes from earlier heats alone.
//! The result therefore does not depend on the number of threads.

use super::trials::{Times, Trial, Trials};
use crate::collective::{Choice, Library, Offer};
use crate::trace::CollectiveKind;
use crate::units::Time;

/// A replay is stopped once it has run this many times as long as the best one so far.
const PATIENCE: f64 = 2.0;

/// This many algorithms are replayed to their ends, however far behind the best.
const PLACES: usize = 3;

/// While even an algorithm in which all ranks meet sends no more messages than this, giving up
/// would save next to nothing.
const FEW_MESSAGES: u64 = 1 << 16;

impl Trials<'_> {
    /// One trial for each of `choices`. `baseline` is that of the current choice.
    pub(super) fn race(
        &self,
        kind: CollectiveKind,
        choices: &[Choice],
        baseline: &Times,
    ) -> Vec<Trial> {
        let heat = |runners: &[usize], limit| {
            let with = |runner: &usize| self.scenario.selection.with(choices[*runner]);
            self.replay_each(runners.iter().map(with).collect(), limit)
        };
        let everyone: Vec<usize> = (0..choices.len()).collect();
        let is_small = self.census.meetings(kind) <= FEW_MESSAGES;
        if self.options.exhaustive || self.candidates.are_named() || is_small {
            return heat(&everyone, None);
        }
        let mut trials: Vec<Trial> =
            choices.iter().map(|_| Trial::SlowerThan(Time::ZERO)).collect();
        let run = |trials: &mut [Trial], runners: &[usize], limit: Time| {
            for (runner, trial) in runners.iter().zip(heat(runners, Some(limit))) {
                trials[*runner] = trial;
            }
        };
        let limit_after = |trials: &[Trial]| {
            let best = trials.iter().filter_map(Trial::makespan).fold(baseline.makespan, Time::min);
            Time(best.0 * PATIENCE)
        };
        // MPICH's few algorithms are all good at some size, so they soon set a tight limit.
        let (scouts, others): (Vec<usize>, Vec<usize>) = everyone
            .iter()
            .partition(|runner| Offer::of(Library::Mpich, choices[**runner]).is_some());
        let mut limit = limit_after(&trials);
        run(&mut trials, &scouts, limit);
        limit = limit_after(&trials);
        run(&mut trials, &others, limit);
        loop {
            let finished = trials.iter().filter_map(Trial::makespan).chain([baseline.makespan]);
            let placed = finished.filter(|makespan| *makespan <= limit).count();
            let stopped: Vec<usize> = everyone
                .iter()
                .copied()
                .filter(|at| matches!(trials[*at], Trial::SlowerThan(_)))
                .collect();
            if placed >= PLACES || stopped.is_empty() {
                return trials;
            }
            limit = Time((limit.0 * PATIENCE * PATIENCE).max(f64::EPSILON));
            run(&mut trials, &stopped, limit);
        }
    }
}
