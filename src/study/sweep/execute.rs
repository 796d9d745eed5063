//! Replays the points of a plan.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::fingerprint::digest;
use super::{FailureKind, Plan, Point, PointFailure, SweepResult};
use crate::replay::{Outcome, ReplayError};
use crate::study::trials::replay_beside_others;
use crate::study::{Approximation, Failure, SCHEMA, Setup, StudyError, TimeSplit};
use crate::trace::{CaveatKind, Workload};

/// A panic elsewhere ends the program anyway, so a poisoned lock needs no care of its own.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Plan {
    /// Replays the points that are not among `done`, calls `finished` as each ends, and holds all
    /// of them to the gates. A point that fails is a result like any other.
    pub fn run(
        &self,
        mut done: Vec<Point>,
        finished: &(dyn Fn(&Point) + Sync),
    ) -> Result<SweepResult, StudyError> {
        let known: FxHashSet<usize> = done.iter().map(|point| point.index).collect();
        let left: Vec<usize> = self.points.iter().copied().filter(|i| !known.contains(i)).collect();
        let (next, located) = (AtomicUsize::new(0), Located::default());
        let approximations = Mutex::new(Vec::new());
        // Each thread takes the next point, so points end nearly in order and none waits behind a
        // slow one. Unlike a parallel iterator, it leaves no job for the holder of a lock to steal.
        let replayed = rayon::broadcast(|thread| {
            if thread.index() == 0 {
                let of_trace = |workload| Approximation::all(workload, None);
                let mut all = lock(&approximations);
                for approximation in self.workloads.iter().flat_map(of_trace) {
                    if !all.contains(&approximation) {
                        all.push(approximation);
                    }
                }
            }
            std::iter::from_fn(|| left.get(next.fetch_add(1, Ordering::Relaxed)))
                .map(|index| self.replay(*index, &located))
                .inspect(finished)
                .collect::<Vec<Point>>()
        });
        done.extend(replayed.into_iter().flatten());
        let mut result = SweepResult {
            schema: SCHEMA,
            fingerprint: self.fingerprint.digest(),
            shard: self.shard,
            fixed: self.study.fixed_labels(),
            axes: self.study.axes(),
            scaling: self.scaling.clone(),
            gates: Vec::new(),
            cheapest: None,
            approximations: lock(&approximations).clone(),
            points: Vec::new(),
        }
        .with_points(done);
        self.gates.judge_sweep(&mut result)?;
        Ok(result)
    }

    fn replay(&self, index: usize, located: &Located) -> Point {
        let point = Point { index, settings: self.study.labels_at(index), ..Point::default() };
        let (trace, scenario) = match self.scenario(index) {
            Ok(fitted) => fitted,
            Err(refusal) => {
                let failure =
                    PointFailure { kind: FailureKind::Error, message: refusal.to_string() };
                let setup = Setup { mpi: String::new(), ..Setup::default() };
                return Point { setup, failure: Some(failure), ..point };
            }
        };
        let workload = &self.workloads[trace];
        match replay_beside_others(workload, &scenario, None) {
            Ok(outcome) => Point {
                setup: Setup::of(workload, &scenario, &outcome),
                makespan: Some(outcome.makespan),
                mean_time: Some(TimeSplit::mean(&outcome.processes)),
                messages: Some(outcome.processes.iter().map(|process| process.messages).sum()),
                bytes: Some(outcome.processes.iter().map(|process| process.bytes).sum()),
                approximations: (located.lost_messages(trace, workload, &outcome).into_iter())
                    .chain(outcome.shared_in_steps.then(Approximation::steps))
                    .collect(),
                ..point
            },
            Err(error) => Point {
                setup: Setup::planned(workload, &scenario),
                failure: Some(located.failure(trace, workload, error)),
                ..point
            },
        }
    }
}

/// What has been told in terms of a trace's lines, by the trace's position and a digest of the
/// facts. Finding lines takes a pass over the files, and points tend to go wrong alike.
#[derive(Default)]
struct Located {
    failures: Mutex<FxHashMap<(usize, String), Failure>>,
    lost_messages: Mutex<FxHashMap<(usize, String), Vec<Approximation>>>,
}

impl Located {
    fn failure(&self, trace: usize, workload: &Workload, error: ReplayError) -> PointFailure {
        let (facts, time) = match &error {
            ReplayError::Deadlock { time, stuck } => (format!("{stuck:?}"), Some(*time)),
            other => (format!("{other:?}"), None),
        };
        let mut failures = lock(&self.failures);
        let failure = failures
            .entry((trace, digest(&facts)))
            .or_insert_with(|| Failure::new(error, workload));
        if let (Failure::Deadlock(deadlock), Some(time)) = (&mut *failure, time) {
            deadlock.time = time;
        }
        PointFailure::from(&*failure)
    }

    fn lost_messages(
        &self,
        trace: usize,
        workload: &Workload,
        outcome: &Outcome,
    ) -> Vec<Approximation> {
        if outcome.never_received.is_empty() {
            return Vec::new();
        }
        let find = || {
            let mut all = Approximation::all(workload, Some(outcome));
            all.retain(|one| one.kind == CaveatKind::NeverReceived.describe().0);
            all
        };
        let key = (trace, digest(&format!("{:?}", outcome.never_received)));
        lock(&self.lost_messages).entry(key).or_insert_with(find).clone()
    }
}
