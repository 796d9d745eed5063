//! What one observed replay shows: the critical path, the waits and the busiest links.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::analysis::{
    Both, Breakdown, LinkLoad, LinkUse, Path, PathRecorder, Picture, Place, Profiler, Roster, Step,
    Stretch, Waits, Weight,
};
use crate::diagnostic::SourceLine;
use crate::replay::{Label, Watchers};
use crate::scenario::Scenario;
use crate::study::{Failure, LateRank, PhaseTime, SiteTime, simulate};
use crate::trace::{ActionId, Workload};
use crate::units::{Bandwidth, Bytes, Duration, Time};

/// How many ranks, source locations and links a result lists.
const LISTED: usize = 10;

/// What a run shows without any other to compare it with.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Diagnosis {
    /// The chain of activities that sets the makespan.
    pub critical_path: CriticalPath,
    /// How long the average rank waits for other ranks.
    pub waits: Waits,
    /// The ranks and the code that cause most of that waiting.
    #[serde(default)]
    pub late: Vec<LateRank>,
    /// Every place in the program's source that the trace names, from the one with most time.
    #[serde(default)]
    pub sites: Vec<SiteTime>,
    /// Every phase of the program, in the same order.
    #[serde(default)]
    pub phases: Vec<PhaseTime>,
    /// The busiest of the links that messages have to share.
    pub links: Vec<BusyLink>,
}

/// The chain of activities, each set off by the one before, from the start to the makespan.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CriticalPath {
    /// Its time by cause. The parts add up to the makespan exactly.
    pub breakdown: Breakdown,
    /// The part of the contention that is for cores; the rest is for links.
    pub core_contention: Duration,
    /// How many computations, messages and other activities it has.
    pub steps: u64,
    /// The ranks that weigh most. A message counts for its sender.
    pub ranks: Vec<PathShare>,
    /// Every kind of action on it, from the heaviest.
    pub actions: Vec<PathShare>,
    /// The places in the program's source that weigh most, if the trace has any.
    pub locations: Vec<PathShare>,
    /// Its longest steps.
    pub longest: Vec<PathStep>,
}

/// The part of the critical path that belongs to a rank, a kind of action or a source location.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PathShare {
    /// Which. Among several jobs, a rank is `job/rank`.
    pub name: String,
    /// How many activities.
    pub steps: u64,
    /// Their time.
    pub time: Duration,
    /// The same by cause.
    pub breakdown: Breakdown,
}

/// One activity of the critical path.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PathStep {
    /// Whose it is; `job/rank` among several jobs.
    pub rank: String,
    /// The name of the action that it is part of.
    pub action: String,
    /// That action's line in the trace, as `file:line`.
    pub at: Option<String>,
    /// The text of that line.
    pub line: Option<String>,
    /// The action's place in the program's source.
    pub location: Option<String>,
    /// For a message, the rank that it reaches.
    pub to: Option<String>,
    /// For a message, its size.
    pub bytes: Option<Bytes>,
    /// When it starts.
    pub start: Time,
    /// How long it takes.
    pub time: Duration,
    /// The same by cause.
    pub breakdown: Breakdown,
}

impl PathStep {
    /// `compute`, or `alltoall: 2 MB to rank 7`.
    pub fn describe(&self) -> String {
        match (self.bytes, &self.to) {
            (Some(bytes), Some(to)) => format!("{}: {bytes} to rank {to}", self.action),
            _ => self.action.clone(),
        }
    }
}

/// What a link carries.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BusyLink {
    /// As the platform calls it.
    pub name: String,
    /// In bytes a second.
    pub bandwidth: Bandwidth,
    /// How many messages cross it.
    pub messages: u64,
    /// Their bytes.
    pub bytes: Bytes,
    /// Those bytes over what it could carry during the run: 0.1 is 10 %.
    pub utilisation: f64,
}

/// What a page draws of a run.
pub struct Drawing<'a> {
    /// Who is in it.
    pub roster: &'a Roster<'a>,
    /// The timeline and the traffic.
    pub picture: Picture<'a>,
    /// The course of the critical path.
    pub outline: Vec<Stretch>,
    /// Whether that is only an evenly spaced sample.
    pub is_thinned: bool,
}

/// Observes a replay that is known to end at `makespan`.
pub fn diagnose(
    workload: &Workload,
    roster: &Roster<'_>,
    scenario: &Scenario,
    makespan: Time,
) -> Result<Diagnosis, Failure> {
    observe(workload, roster, scenario, makespan, None).map(|(diagnosis, _)| diagnosis)
}

/// The same, and draws it too.
pub fn draw<'a>(
    workload: &Workload,
    roster: &'a Roster<'a>,
    scenario: &'a Scenario,
    makespan: Time,
) -> Result<(Diagnosis, Drawing<'a>), Failure> {
    let mut picture = Picture::new(roster, makespan);
    let (diagnosis, Path { outline, is_thinned, .. }) =
        observe(workload, roster, scenario, makespan, Some(&mut picture))?;
    Ok((diagnosis, Drawing { roster, picture, outline, is_thinned }))
}

fn observe<'a>(
    workload: &Workload,
    roster: &'a Roster<'a>,
    scenario: &'a Scenario,
    makespan: Time,
    picture: Option<&mut Picture<'a>>,
) -> Result<(Diagnosis, Path), Failure> {
    let mut path = PathRecorder::new(scenario, makespan, picture.is_some());
    let (mut profiler, mut links) = (Profiler::new(roster), LinkUse::new(scenario));
    let mut traffic = Both(&mut links, picture);
    let mut others = Both(&mut profiler, Some(&mut traffic));
    let observer = &mut Both(&mut path, Some(&mut others));
    simulate(workload, scenario, Watchers { observer: Some(observer), ..Watchers::default() })?;
    let (path, mut profile, platform) = (path.finish(), profiler.finish(), &scenario.platform);
    profile.add_path(&path, roster);
    let busy_link = |LinkLoad { link, messages, bytes, busy }| BusyLink {
        name: platform.link_name(link),
        bandwidth: platform.link(link).bandwidth,
        messages,
        bytes,
        utilisation: if makespan > Time::ZERO { busy / makespan.elapsed() } else { 0.0 },
    };
    let diagnosis = Diagnosis {
        critical_path: CriticalPath::new(&path, roster),
        waits: profile.waits,
        late: LateRank::all(&profile.whole, roster),
        sites: SiteTime::all(&profile, roster),
        phases: PhaseTime::all(&profile, roster),
        links: links.finish().into_iter().take(LISTED).map(busy_link).collect(),
    };
    Ok((diagnosis, path))
}

impl CriticalPath {
    /// The part of the contention that is for links.
    pub fn link_contention(&self) -> Duration {
        self.breakdown.contention - self.core_contention
    }

    fn new(path: &Path, roster: &Roster<'_>) -> Self {
        let mut whole = Weight::default();
        path.places.values().for_each(|weight| whole += *weight);
        let lines = lines_of(&path.longest, roster);
        let step = |step: &Step| {
            let Step { process, action, label, start, length, time, message } = *step;
            let line = lines.get(&(process, action));
            PathStep {
                rank: roster.label(process),
                action: label.name.to_owned(),
                at: line.map(ToString::to_string),
                line: line.map(|line| line.text.clone()),
                location: roster.site_name(process, label.site).map(str::to_owned),
                to: message.map(|(to, _)| roster.label(to)),
                bytes: message.map(|(_, bytes)| bytes),
                start,
                time: length,
                breakdown: time,
            }
        };
        Self {
            breakdown: whole.time,
            core_contention: path.core_contention,
            steps: whole.steps,
            ranks: heaviest(
                path,
                LISTED,
                |place| Some(place.process),
                |process| roster.label(process),
            ),
            actions: heaviest(path, usize::MAX, |place| Some(place.label.name), str::to_owned),
            locations: heaviest(
                path,
                LISTED,
                |place| roster.site_name(place.process, place.label.site),
                str::to_owned,
            ),
            longest: path.longest.iter().map(step).collect(),
        }
    }
}

/// The `count` keys with most time on the path. Of equals, the lowest.
fn heaviest<K: Ord>(
    path: &Path,
    count: usize,
    key: impl Fn(&Place) -> Option<K>,
    name: impl Fn(K) -> String,
) -> Vec<PathShare> {
    let mut weights = BTreeMap::<K, Weight>::new();
    for (key, weight) in
        path.places.iter().filter_map(|(place, weight)| Some((key(place)?, weight)))
    {
        *weights.entry(key).or_default() += *weight;
    }
    let mut weights: Vec<_> = weights.into_iter().collect();
    weights.sort_by(|(_, a), (_, b)| b.time.total().0.total_cmp(&a.time.total().0));
    let share = |(key, Weight { steps, time })| PathShare {
        name: name(key),
        steps,
        time: time.total(),
        breakdown: time,
    };
    weights.into_iter().take(count).map(share).collect()
}

/// The trace lines of `steps`, by process and action, from one pass over each job's files.
fn lines_of(steps: &[Step], roster: &Roster<'_>) -> BTreeMap<(u32, u32), SourceLine> {
    let mut by_job = BTreeMap::<u32, Vec<ActionId>>::new();
    for step in steps.iter().filter(|step| ![Label::START, Label::EXIT].contains(&step.label)) {
        let rank = roster.rank(step.process).1;
        by_job.entry(step.process - rank).or_default().push(ActionId { rank, index: step.action });
    }
    let locate = |(first, actions): (u32, Vec<ActionId>)| {
        let lines = roster.job(first).trace.source().locate(actions);
        lines.into_iter().map(move |(action, line)| ((first + action.rank, action.index), line))
    };
    by_job.into_iter().flat_map(locate).collect()
}
