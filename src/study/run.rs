//! One replay, and where its time went.

use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::gate::Verdict;
use super::{Approximation, Failure, PhaseTime, SCHEMA, Setup, SiteTime, simulate};
use crate::analysis::{Both, Profiler, Roster};
use crate::replay::{Observer, Outcome, ProcessOutcome, Watchers};
use crate::scenario::Scenario;
use crate::trace::{CollectiveKind, Job, Workload};
use crate::units::{Bytes, Duration, Time};

/// The result of `run`. Times are in seconds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunResult {
    /// The version of this format.
    pub schema: u32,
    /// When the last rank ends or, if the replay was `stopped`, its time limit.
    pub makespan: Time,
    /// How far it got, if it was stopped at a time limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stopped: Option<Stop>,
    /// How long the traced run took, if there is one trace and it says so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub measured: Option<Duration>,
    /// What made it.
    #[serde(default)]
    pub setup: Setup,
    /// What it ran on.
    pub platform: PlatformResult,
    /// All ranks together.
    pub totals: Totals,
    /// One entry, unless the trace is a list of jobs.
    pub jobs: Vec<JobResult>,
    /// The ways in which the replay may differ from the recorded program.
    pub approximations: Vec<Approximation>,
    /// Every place in the program's source that the trace names, from the one with most time.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sites: Vec<SiteTime>,
    /// Every phase of the program, in the same order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub phases: Vec<PhaseTime>,
    /// What each gate says of it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub verdicts: Vec<Verdict>,
    /// The ranks of the first job, then those of the second, and so on.
    pub ranks: Vec<RankResult>,
}

/// How far a replay got before its time limit.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stop {
    /// How many actions were done.
    pub actions: u64,
    /// Their share of all: 0.1 is 10 %.
    pub share: f64,
}

impl Stop {
    pub(super) fn of(workload: &Workload, outcome: &Outcome) -> Option<Self> {
        let actions = outcome.processes.iter().map(|process| process.actions).sum();
        let share = actions as f64 / workload.actions().max(1) as f64;
        outcome.stopped.then_some(Self { actions, share })
    }
}

/// The platform of a run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PlatformResult {
    /// Its file, or its built-in name.
    pub name: String,
    /// Its size and speeds, in a line.
    pub summary: String,
}

/// Where time went.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TimeSplit {
    /// In `compute` lines, and in the flops of reductions.
    pub compute: Duration,
    /// In `sleep` lines.
    pub sleep: Duration,
    /// In messages, waits, tests and one-sided calls.
    pub point_to_point: Duration,
    /// In collectives, and in waiting for non-blocking ones.
    pub collectives: Duration,
    /// In blocking reads and writes of files.
    #[serde(default)]
    pub files: Duration,
}

/// Figures of all ranks together.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Totals {
    /// Lines of the trace.
    pub actions: u64,
    /// The time of the average rank.
    pub mean_time: TimeSplit,
    /// The time of the average rank in each collective that takes any.
    pub mean_collective_time: BTreeMap<String, Duration>,
    /// How much more the busiest rank computes than the average one: 0.1 is 10 %.
    pub load_imbalance: f64,
    /// Messages, those of collectives included.
    pub messages: u64,
    /// Their bytes.
    pub bytes: Bytes,
}

/// One job of a run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct JobResult {
    /// Its name, or its trace.
    pub name: String,
    /// How many ranks it has.
    pub ranks: u32,
    /// When it is launched.
    pub start: Time,
    /// From its start to the end of its last rank.
    pub makespan: Duration,
    /// Its makespan on the same hosts without the other jobs.
    pub alone: Duration,
    /// `makespan` over `alone`.
    pub slowdown: f64,
}

/// One rank of a run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RankResult {
    /// Its job's place in `jobs`.
    pub job: usize,
    /// Its rank in the job.
    pub rank: u32,
    /// Where it ran.
    pub host: String,
    /// When its last action ends.
    pub finish: Time,
    /// Where its time went.
    #[serde(flatten)]
    pub time: TimeSplit,
    /// The messages that it sends.
    pub messages: u64,
    /// Their bytes.
    pub bytes: Bytes,
}

/// Replays a workload and, if it has several jobs, each job alone too.
pub fn run(
    workload: &Workload,
    scenario: &Scenario,
    watchers: Watchers<'_>,
) -> Result<RunResult, Failure> {
    let outcome = simulate(workload, scenario, watchers)?;
    let mut result = RunResult::new(workload, scenario, &outcome);
    result.time_jobs_alone(workload, scenario)?;
    Ok(result)
}

/// As [`run`], but also gives the time at each site and in each phase, which slows the replay.
pub fn run_by_site(
    workload: &Workload,
    scenario: &Scenario,
    watchers: Watchers<'_>,
) -> Result<RunResult, Failure> {
    if workload.traces().all(|trace| trace.sites().is_empty() && trace.phases().is_empty()) {
        return run(workload, scenario, watchers);
    }
    let roster = Roster::new(workload);
    let (mut profiler, mut nobody) = (Profiler::new(&roster), ());
    let Watchers { observer, progress, until, cancel } = watchers;
    let observer = observer.map_or(&mut nobody as &mut dyn Observer, |observer| observer as _);
    let observer = &mut Both(observer, Some(&mut profiler));
    let result =
        run(workload, scenario, Watchers { observer: Some(observer), progress, until, cancel })?;
    let profile = profiler.finish();
    let (sites, phases) = (SiteTime::all(&profile, &roster), PhaseTime::all(&profile, &roster));
    Ok(RunResult { sites, phases, ..result })
}

impl RunResult {
    /// Replays each of several jobs without the others, to find its slowdown.
    pub(super) fn time_jobs_alone(
        &mut self,
        workload: &Workload,
        scenario: &Scenario,
    ) -> Result<(), Failure> {
        if workload.jobs.len() == 1 || self.stopped.is_some() {
            return Ok(());
        }
        let replay_alone = |(job, processes): (&Job, Range<usize>)| {
            let workload = Workload { jobs: vec![job.clone()], list: None };
            let scenario = scenario.with_hosts(scenario.hosts[processes].to_vec());
            simulate(&workload, &scenario, Watchers::default()).map(|outcome| outcome.makespan)
        };
        let jobs: Vec<_> = workload.jobs_with_processes().collect();
        let ends: Vec<_> = jobs.into_par_iter().map(replay_alone).collect();
        for (job, end) in self.jobs.iter_mut().zip(ends) {
            job.alone = end? - job.start;
            job.slowdown = if job.alone > Duration::ZERO { job.makespan / job.alone } else { 1.0 };
        }
        Ok(())
    }

    /// Sums up an outcome, with each job standing for its own run alone.
    pub fn new(workload: &Workload, scenario: &Scenario, outcome: &Outcome) -> Self {
        let (mut jobs, mut ranks) = (Vec::new(), Vec::with_capacity(outcome.processes.len()));
        for (job, processes) in workload.jobs_with_processes() {
            let (own, start) = (&outcome.processes[processes.clone()], Time::ZERO + job.start);
            ranks.extend((0..).zip(own).zip(&scenario.hosts[processes]).map(
                |((rank, process), host)| RankResult {
                    job: jobs.len(),
                    rank,
                    host: scenario.platform.host_name(*host),
                    finish: process.finish,
                    time: TimeSplit::mean(std::slice::from_ref(process)),
                    messages: process.messages,
                    bytes: process.bytes,
                },
            ));
            let makespan = own.iter().map(|process| process.end).fold(start, Time::max) - start;
            jobs.push(JobResult {
                name: job.name.clone(),
                ranks: job.trace.ranks(),
                start,
                makespan,
                alone: makespan,
                slowdown: 1.0,
            });
        }
        Self {
            schema: SCHEMA,
            makespan: outcome.makespan,
            measured: workload.jobs[0].trace.measured().filter(|_| workload.jobs.len() == 1),
            setup: Setup::of(workload, scenario, outcome),
            platform: PlatformResult::of(scenario),
            totals: Totals::new(workload, outcome),
            jobs,
            approximations: Approximation::all(workload, Some(outcome)),
            stopped: Stop::of(workload, outcome),
            sites: Vec::new(),
            phases: Vec::new(),
            verdicts: Vec::new(),
            ranks,
        }
    }
}

impl PlatformResult {
    /// That of a scenario.
    pub fn of(scenario: &Scenario) -> Self {
        Self { name: scenario.platform_name.clone(), summary: scenario.platform.summary() }
    }
}

impl TimeSplit {
    /// That of the average process.
    pub fn mean(processes: &[ProcessOutcome]) -> Self {
        let mean = |part: fn(&ProcessOutcome) -> Duration| {
            processes.iter().map(part).sum::<Duration>() / processes.len() as f64
        };
        Self {
            compute: mean(|process| process.compute),
            sleep: mean(|process| process.sleep),
            point_to_point: mean(|process| process.point_to_point),
            collectives: mean(|process| process.collectives),
            files: mean(|process| process.files),
        }
    }

    /// Each part, with its name for people.
    pub fn parts(&self) -> [(&'static str, Duration); 5] {
        [
            ("compute", self.compute),
            ("sleep", self.sleep),
            ("point-to-point", self.point_to_point),
            ("collectives", self.collectives),
            ("files", self.files),
        ]
    }
}

impl Totals {
    /// Those of an outcome.
    pub fn new(workload: &Workload, outcome: &Outcome) -> Self {
        let processes = &outcome.processes;
        let mean_time = TimeSplit::mean(processes);
        let busiest =
            processes.iter().map(|process| process.compute).fold(Duration::ZERO, Duration::max);
        let collectives = CollectiveKind::ALL
            .iter()
            .zip(outcome.collectives)
            .filter(|(_, time)| *time > Duration::ZERO);
        Self {
            actions: workload.actions(),
            mean_time,
            mean_collective_time: collectives
                .map(|(kind, time)| (kind.to_string(), time / processes.len() as f64))
                .collect(),
            load_imbalance: if busiest > Duration::ZERO {
                (busiest / mean_time.compute - 1.0).max(0.0)
            } else {
                0.0
            },
            messages: processes.iter().map(|process| process.messages).sum(),
            bytes: processes.iter().map(|process| process.bytes).sum(),
        }
    }
}
