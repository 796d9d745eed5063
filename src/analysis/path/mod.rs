//! The critical path: the chain of causes that leads to the end of the last rank.
//!
//! Which chain that is shows only at the end, so every activity is a candidate for a while.
//! `ancestry` keeps the candidates few, and `tally` adds up the ones that it need not keep apart.

mod ancestry;
mod tally;

use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use tally::{Path, Site, Step, Stretch, Weight};

use crate::replay::{Activity, Cause, Observer};
use crate::scenario::Scenario;
use crate::units::{Duration, Time};
use ancestry::Ancestry;
use tally::{Link, Scales};

/// Time on the critical path, by what it went to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Breakdown {
    /// Flops, at the full speed of a core.
    pub compute: Duration,
    /// The delay of messages before their data moves.
    pub latency: Duration,
    /// Moving the data, with the links to itself.
    pub transfer: Duration,
    /// Lost to sharing links or cores.
    pub contention: Duration,
    /// The cost of sends, receives, tests and polls.
    pub overhead: Duration,
    /// `sleep` lines.
    pub sleep: Duration,
    /// The wait for a job's start.
    #[serde(default)]
    pub start: Duration,
}

impl Breakdown {
    /// Each part, with its name.
    pub fn parts(&self) -> [(&'static str, Duration); 7] {
        [
            ("compute", self.compute),
            ("latency", self.latency),
            ("transfer", self.transfer),
            ("contention", self.contention),
            ("overhead", self.overhead),
            ("sleep", self.sleep),
            ("start", self.start),
        ]
    }

    /// All parts together.
    pub fn total(&self) -> Duration {
        self.parts().into_iter().map(|(_, time)| time).sum()
    }

    /// The largest part; the first of equals.
    pub fn largest(&self) -> (&'static str, Duration) {
        let parts = self.parts();
        parts.into_iter().fold(parts[0], |best, part| if part.1 > best.1 { part } else { best })
    }
}

impl AddAssign for Breakdown {
    fn add_assign(&mut self, other: Self) {
        self.compute += other.compute;
        self.latency += other.latency;
        self.transfer += other.transfer;
        self.contention += other.contention;
        self.overhead += other.overhead;
        self.sleep += other.sleep;
        self.start += other.start;
    }
}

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
