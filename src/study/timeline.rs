//! The replays behind a timeline: one to find the busiest links, and one to tell the events.

use super::{Failure, simulate};
use crate::analysis::{Cut, Event, FOLLOWED_LINKS, LinkUse, Roster, Timeline};
use crate::platform::LinkId;
use crate::replay::Watchers;
use crate::scenario::Scenario;
use crate::trace::Workload;
use crate::units::Time;

/// The row of one rank.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Track {
    /// Its number in events.
    pub process: u32,
    /// Its job's place in [`Tracks::jobs`].
    pub job: usize,
    /// Its rank in the job.
    pub rank: u32,
    /// Where it runs.
    pub host: String,
}

/// The rows of a timeline.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tracks {
    /// The name of each job.
    pub jobs: Vec<String>,
    /// The ranks that are shown, in order.
    pub ranks: Vec<Track>,
    /// The names of the links whose load is followed, from the busiest.
    pub links: Vec<String>,
}

/// A timeline that is ready to be told.
pub struct TimelinePlan<'a> {
    workload: &'a Workload,
    scenario: &'a Scenario,
    cut: &'a Cut,
    until: Option<Time>,
    links: Vec<LinkId>,
}

impl<'a> TimelinePlan<'a> {
    /// Chooses the links to follow, in a replay that may be stopped at `until`.
    pub fn new(
        workload: &'a Workload,
        scenario: &'a Scenario,
        cut: &'a Cut,
        until: Option<Time>,
    ) -> Result<Self, Failure> {
        let mut links = LinkUse::new(scenario);
        simulate(
            workload,
            scenario,
            Watchers { observer: Some(&mut links), until, ..Watchers::default() },
        )?;
        let links = links.finish().iter().take(FOLLOWED_LINKS).map(|load| load.link).collect();
        Ok(Self { workload, scenario, cut, until, links })
    }

    /// Its rows.
    pub fn tracks(&self) -> Tracks {
        let platform = &self.scenario.platform;
        let shown = (0..)
            .zip(self.workload.ranks())
            .filter(|(process, _)| self.cut.processes[*process as usize]);
        let track = |(process, (job, rank))| Track {
            process,
            job,
            rank,
            host: platform.host_name(self.scenario.hosts[process as usize]),
        };
        Tracks {
            jobs: self.workload.jobs.iter().map(|job| job.name.clone()).collect(),
            ranks: shown.map(track).collect(),
            links: self.links.iter().map(|link| platform.link_name(*link)).collect(),
        }
    }

    /// Passes every event to `emit`, in order of time, and tells `progress` of the actions begun.
    pub fn tell(
        &self,
        emit: impl FnMut(Time, Event<'_>),
        progress: &dyn Fn(u64),
    ) -> Result<(), Failure> {
        let roster = Roster::new(self.workload);
        let mut timeline = Timeline::new(&roster, self.scenario, self.cut, &self.links, emit);
        let watchers = Watchers {
            observer: Some(&mut timeline),
            progress: Some(progress),
            until: self.until,
            ..Watchers::default()
        };
        let makespan = simulate(self.workload, self.scenario, watchers)?.makespan;
        timeline.finish(makespan);
        Ok(())
    }
}
