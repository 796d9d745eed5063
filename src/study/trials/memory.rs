//! Keeps the replays of a study, which run side by side, within the memory between them.

use std::sync::{Mutex, PoisonError};

use crate::collective::CollectiveProblem;
use crate::replay::{Outcome, ReplayError, Watchers, replay};
use crate::scenario::Scenario;
use crate::trace::Workload;
use crate::units::Time;

/// Held by the one replay that may use more than its share.
static LARGE_REPLAY: Mutex<()> = Mutex::new(());

/// Replays up to `until`, with one thread's share of the room for messages. A replay that turns out
/// to need more starts again, when no other such replay runs. What comes out is the same either way.
pub fn replay_beside_others(
    workload: &Workload,
    scenario: &Scenario,
    until: Option<Time>,
) -> Result<Outcome, ReplayError> {
    let run = |scenario| replay(workload, scenario, Watchers { until, ..Watchers::default() });
    let Some(room) = scenario.selection.room() else { return run(scenario) };
    // The shares come to a quarter of the room, which its margin leaves beside a large replay.
    let mut modest = scenario.clone();
    modest.selection.set_room(room / (4 * rayon::current_num_threads() as u64));
    match run(&modest) {
        Err(ReplayError::Collective { error, .. })
            if matches!(*error.problem, CollectiveProblem::TooManyPending { .. }) =>
        {
            let _alone = LARGE_REPLAY.lock().unwrap_or_else(PoisonError::into_inner);
            run(scenario)
        }
        result => result,
    }
}
