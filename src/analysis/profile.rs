//! Time and waiting, added up by site and by phase.

use rustc_hash::FxHashMap;

use super::{Culprit, Occupation, Path, Place, Roster, Wait, WaitMeter, Waits};
use crate::replay::{ActionSpan, Match, Observer, Stall};
use crate::trace::{PhaseId, SiteId};
use crate::units::Duration;

/// The time of all processes together in some part of the program.
#[derive(Debug, Clone, Default)]
pub struct Usage {
    /// All of it.
    pub time: Duration,
    /// The part in `compute` and `sleep` lines.
    pub work: Duration,
    /// The part that went to waiting for other ranks.
    pub waiting: Duration,
    /// That part, by where the delay began.
    pub culprits: FxHashMap<Culprit, Duration>,
    /// The time of the critical path in it, if the path was followed.
    pub on_path: Option<Duration>,
    /// The name of the first call of MPI in it.
    pub call: Option<&'static str>,
}

impl Usage {
    /// Adds another part of the program.
    pub fn absorb(&mut self, other: &Self) {
        self.time += other.time;
        self.work += other.work;
        self.waiting += other.waiting;
        for (culprit, time) in &other.culprits {
            *self.culprits.entry(*culprit).or_default() += *time;
        }
        self.on_path = other.on_path.map(|time| time + self.on_path.unwrap_or_default());
        self.call = self.call.or(other.call);
    }

    #[inline]
    fn add(&mut self, span: &ActionSpan<'_>, wait: Option<Wait>) {
        let time = span.end - span.start;
        self.time += time;
        if Occupation::of(span.call).is_work() {
            self.work += time;
        } else if time > Duration::ZERO {
            self.call.get_or_insert(span.label.name);
        }
        if let Some(Wait { time, culprit, .. }) = wait {
            self.waiting += time;
            culprit
                .into_iter()
                .for_each(|culprit| *self.culprits.entry(culprit).or_default() += time);
        }
    }
}

/// Where the time of a run went in its programs. Sites and phases go with the place of their job.
#[derive(Debug, Default)]
pub struct Profile {
    /// Those of the average rank.
    pub waits: Waits,
    /// The whole run.
    pub whole: Usage,
    /// Each site that was reached.
    pub sites: FxHashMap<(usize, SiteId), Usage>,
    /// Each phase that was reached.
    pub phases: FxHashMap<(usize, PhaseId), Usage>,
}

impl Profile {
    /// Notes how much of the critical path lies in each site and phase.
    pub fn add_path(&mut self, path: &Path, roster: &Roster<'_>) {
        for (Place { process, label }, weight) in &path.places {
            let job = roster.rank(*process).0;
            let site = label.site.map(|site| self.sites.entry((job, site)).or_default());
            let phase = label.phase.map(|phase| self.phases.entry((job, phase)).or_default());
            for usage in site.into_iter().chain(phase) {
                *usage.on_path.get_or_insert_default() += weight.time.total();
            }
        }
        for usage in self.sites.values_mut().chain(self.phases.values_mut()) {
            usage.on_path.get_or_insert_default();
        }
    }
}

/// The observer that makes a [`Profile`].
pub struct Profiler<'a> {
    roster: &'a Roster<'a>,
    meter: WaitMeter<'a>,
    profile: Profile,
}

impl<'a> Profiler<'a> {
    /// Before a replay.
    pub fn new(roster: &'a Roster<'a>) -> Self {
        Self { roster, meter: WaitMeter::new(roster), profile: Profile::default() }
    }

    /// After it.
    pub fn finish(self) -> Profile {
        self.profile
    }
}

impl Observer for Profiler<'_> {
    fn action_started(&mut self, span: &ActionSpan<'_>) {
        self.meter.action_started(span);
    }

    fn matched(&mut self, message: &Match) {
        self.meter.matched(message);
    }

    fn stalled(&mut self, stall: &Stall) {
        self.meter.stalled(stall);
    }

    fn action(&mut self, span: &ActionSpan<'_>) {
        let wait = self.meter.action(span);
        if span.end == span.start {
            return;
        }
        let (Profile { waits, whole, sites, phases }, job) =
            (&mut self.profile, self.roster.rank(span.process).0);
        if let Some(wait) = wait {
            waits.add(wait.kind, wait.time / f64::from(self.roster.processes()));
        }
        whole.add(span, wait);
        if let Some(site) = span.label.site {
            sites.entry((job, site)).or_default().add(span, wait);
        }
        if let Some(phase) = span.label.phase {
            phases.entry((job, phase)).or_default().add(span, wait);
        }
    }
}
