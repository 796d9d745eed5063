//! The critical path: the chain of causes that leads to the end of the last rank.
//!
//! Which chain that is shows only at the end, so every activity is a candidate for a while.
//! `ancestry` keeps the candidates few, and `tally` adds up the ones that it need not keep apart.

mod ancestry;
mod breakdown;
mod tally;

pub use breakdown::Breakdown;
pub use tally::{Path, Place, Step, Stretch, Weight};

use crate::replay::{Activity, Cause, Observer};
use crate::scenario::Scenario;
use crate::units::Time;
use ancestry::Ancestry;
use tally::{Link, Scales};

/// The observer that finds the critical path.
pub struct PathRecorder<'a> {
    ancestry: Ancestry,
    scales: Scales<'a>,
    /// What set off the end of the process that has ended last so far.
    last: Cause,
}

impl<'a> PathRecorder<'a> {
    /// For a replay that is known to end at `makespan`. Only a path that is to be drawn needs its
    /// `outline`.
    pub fn new(scenario: &'a Scenario, makespan: Time, outline: bool) -> Self {
        let scales = Scales::new(scenario, makespan, outline);
        Self { ancestry: Ancestry::default(), scales, last: Cause::START }
    }

    /// The path, once the replay is over.
    pub fn finish(self) -> Path {
        self.ancestry.path_to(self.last, &self.scales)
    }
}

impl Observer for PathRecorder<'_> {
    #[inline]
    fn activity(&mut self, activity: &Activity) -> Cause {
        self.ancestry.add(activity.cause, Link::of(activity))
    }

    fn process_ended(&mut self, _process: u32, _time: Time, cause: Cause) {
        self.last = cause;
    }

    fn live_causes(&mut self, causes: &mut [&mut Cause]) -> usize {
        let mut live: Vec<&mut Cause> = causes.iter_mut().map(|cause| &mut **cause).collect();
        live.push(&mut self.last);
        self.ancestry.prune(&mut live, &self.scales)
    }
}
