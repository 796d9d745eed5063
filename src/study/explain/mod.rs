//! Why a run takes as long as it does, and what would help.
//!
//! One observed replay gives the [`Diagnosis`]. Every other figure is the makespan of a real replay
//! under a changed setting, so `run --set` gives the same.

mod diagnosis;
mod findings;
mod tolerance;

use std::collections::BTreeMap;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use diagnosis::{
    BusyLink, CriticalPath, Diagnosis, Drawing, PathShare, PathStep, diagnose, draw,
};
pub use tolerance::{Limit, Tolerances};

use super::{
    Approximation, Failure, JobResult, PlatformResult, RunResult, SCHEMA, Setup, simulate,
};
use crate::analysis::Roster;
use crate::replay::{Outcome, Watchers};
use crate::scenario::{Scenario, ScenarioError, Settings};
use crate::trace::Workload;
use crate::units::{Duration, Time};

/// The result of `explain`. Times are in seconds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Explanation {
    /// The version of this format.
    pub schema: u32,
    /// When the last rank ends.
    pub makespan: Time,
    /// What made it.
    #[serde(default)]
    pub setup: Setup,
    /// What it ran on.
    pub platform: PlatformResult,
    /// One entry, unless the trace is a list of jobs.
    #[serde(default)]
    pub jobs: Vec<JobResult>,
    /// The conclusions, in sentences for people. Their wording may change.
    pub findings: Vec<String>,
    /// What the run itself shows.
    #[serde(flatten)]
    pub diagnosis: Diagnosis,
    /// The run on better machines, from the shortest.
    pub what_if: Vec<WhatIf>,
    /// How far the network can worsen; absent if that was not asked for.
    pub tolerance: Option<Tolerances>,
    /// How well the run uses its cores.
    pub efficiency: Efficiency,
    /// The ways in which the replay may differ from the recorded program.
    pub approximations: Vec<Approximation>,
}

/// The run on a better machine.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WhatIf {
    /// The change, for people.
    pub name: String,
    /// The same, as `--set` takes it.
    pub settings: BTreeMap<String, String>,
    /// When the last rank ends.
    pub makespan: Time,
    /// The share of the makespan that it saves: 0.1 is 10 %.
    pub saving: f64,
}

impl WhatIf {
    /// `KEY=VALUE` for each setting.
    pub fn assignments(&self) -> String {
        let all: Vec<_> =
            self.settings.iter().map(|(key, value)| format!("{key}={value}")).collect();
        all.join(" ")
    }
}

/// The efficiencies of the POP centre of excellence, where 1 is perfect. Useful time is that of
/// `compute` and `sleep` lines.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Efficiency {
    /// The average useful time over the makespan.
    pub parallel: f64,
    /// The average useful time over the largest.
    pub load_balance: f64,
    /// On an ideal network, the largest useful time over the makespan.
    pub serialisation: f64,
    /// The makespan on an ideal network over the real one.
    pub transfer: f64,
}

impl Efficiency {
    fn new(real: &Outcome, ideal: &Outcome) -> Self {
        let useful = |outcome: &Outcome| -> Vec<Duration> {
            outcome.processes.iter().map(|process| process.compute + process.sleep).collect()
        };
        let largest = |outcome| useful(outcome).into_iter().fold(Duration::ZERO, Duration::max);
        let mean = useful(real).into_iter().sum::<Duration>() / real.processes.len() as f64;
        // An ideal network is very fast but finite, so a run of messages alone is not quite instant.
        let ideal_run =
            Some(ideal.makespan.elapsed()).filter(|run| *run > real.makespan.elapsed() * 1e-9);
        Self {
            parallel: ratio(mean, real.makespan.elapsed()),
            load_balance: ratio(mean, largest(real)),
            serialisation: ratio(largest(ideal), ideal_run.unwrap_or_default()),
            transfer: ratio(ideal.makespan.elapsed(), real.makespan.elapsed()),
        }
    }

    /// Each figure, with its name and what lowers it.
    pub fn parts(&self) -> [(&'static str, f64, &'static str); 4] {
        [
            ("parallel", self.parallel, "useful time over all time"),
            ("load balance", self.load_balance, "lowered by uneven work"),
            ("serialisation", self.serialisation, "lowered by ranks that take turns"),
            ("transfer", self.transfer, "lowered by the network"),
        ]
    }
}

/// Nothing is all of nothing.
fn ratio(part: Duration, whole: Duration) -> f64 {
    if whole > Duration::ZERO { part / whole } else { 1.0 }
}

/// Why there is no explanation.
#[derive(Debug, thiserror::Error)]
pub enum ExplainError {
    /// The run itself fails.
    #[error(transparent)]
    Replay(#[from] Failure),
    /// The run itself is sound, but fails under these settings, as one with races can.
    #[error("with {0}")]
    Changed(String, #[source] Failure),
    /// A what-if cannot be applied.
    #[error(transparent)]
    Scenario(#[from] ScenarioError),
}

/// How much to work out.
#[derive(Clone, Copy)]
pub struct ExplainOptions<'a> {
    /// Whether to search for the tolerances, which takes most of the replays.
    pub tolerance: bool,
    /// Whether to make a [`Drawing`].
    pub drawing: bool,
    /// Called after each replay.
    pub progress: &'a (dyn Fn() + Sync),
}

/// An [`Explanation`], and what a page shows beside it.
pub struct Explained<'a> {
    /// The result proper.
    pub explanation: Explanation,
    /// The run that it explains.
    pub run: RunResult,
    /// If it was asked for.
    pub drawing: Option<Drawing<'a>>,
}

/// A name, and the settings that it stands for.
type Change = (&'static str, &'static [(&'static str, &'static str)]);

const FASTER_CORES: Change = ("twice the CPU speed", &[("speed", "x2")]);
const MORE_BANDWIDTH: Change = ("twice the bandwidth", &[("bandwidth", "x2")]);
const LESS_LATENCY: Change = ("half the latency", &[("latency", "x0.5")]);
const FASTER_NODES: Change =
    ("twice as fast within a node", &[("node.bandwidth", "x2"), ("node.latency", "x0.5")]);
const NO_CONTENTION: Change = ("no contention for links", &[("contention", "off")]);
const IDEAL_NETWORK: Change = ("an ideal network", &[("network", "ideal")]);

/// Replays of one workload under changed settings.
struct Bench<'a> {
    workload: &'a Workload,
    settings: &'a Settings,
    progress: &'a (dyn Fn() + Sync),
}

impl Bench<'_> {
    fn replay(&self, changes: &[(&str, &str)]) -> Result<Outcome, ExplainError> {
        let mut settings = self.settings.clone();
        changes.iter().try_for_each(|(key, value)| settings.set(key, value))?;
        let blame = |failure| match changes {
            [] => ExplainError::Replay(failure),
            _ => ExplainError::Changed(
                changes
                    .iter()
                    .map(|(key, value)| format!("--set {key}={value}"))
                    .collect::<Vec<_>>()
                    .join(" "),
                failure,
            ),
        };
        let outcome =
            simulate(self.workload, &settings.scenario(self.workload)?, Watchers::default())
                .map_err(blame)?;
        (self.progress)();
        Ok(outcome)
    }
}

/// Explains the run of `workload`, whose `roster` it is, in the `scenario` that `settings` give.
pub fn explain<'a>(
    workload: &Workload,
    roster: &'a Roster<'a>,
    settings: &Settings,
    scenario: &'a Scenario,
    options: ExplainOptions<'_>,
) -> Result<Explained<'a>, ExplainError> {
    let bench = Bench { workload, settings, progress: options.progress };
    let mut hosts = rustc_hash::FxHashSet::default();
    let shares_hosts = !scenario.hosts.iter().all(|host| hosts.insert(host));
    let mut changes = vec![FASTER_CORES, MORE_BANDWIDTH, LESS_LATENCY];
    changes.extend((shares_hosts && settings.platform.has_loopback()).then_some(FASTER_NODES));
    changes.extend([NO_CONTENTION, IDEAL_NETWORK]);

    let observe = || -> Result<_, ExplainError> {
        let real = bench.replay(&[])?;
        let (diagnosis, drawing) = match options.drawing {
            true => draw(workload, roster, scenario, real.makespan)
                .map(|(found, drawn)| (found, Some(drawn)))?,
            false => (diagnose(workload, roster, scenario, real.makespan)?, None),
        };
        let search = || tolerance::search(&bench, real.makespan, &diagnosis.critical_path);
        let (tolerance, run) = rayon::join(
            || options.tolerance.then(search),
            || RunResult::new(workload, scenario, &real),
        );
        Ok((real, run, diagnosis, drawing, tolerance.transpose()?))
    };
    let improve =
        || changes.par_iter().map(|(_, settings)| bench.replay(settings)).collect::<Vec<_>>();
    let (observed, improved) = rayon::join(observe, improve);
    let (real, mut run, diagnosis, drawing, tolerance) = observed?;
    run.time_jobs_alone(workload, scenario)?;
    let improved = improved.into_iter().collect::<Result<Vec<_>, _>>()?;

    let what_if = changes.iter().zip(&improved).map(|((name, settings), outcome)| WhatIf {
        name: (*name).to_owned(),
        settings: settings
            .iter()
            .map(|(key, value)| ((*key).to_owned(), (*value).to_owned()))
            .collect(),
        makespan: outcome.makespan,
        saving: 1.0 - ratio(outcome.makespan.elapsed(), real.makespan.elapsed()),
    });
    let mut explanation = Explanation {
        schema: SCHEMA,
        makespan: real.makespan,
        setup: run.setup.clone(),
        platform: run.platform.clone(),
        jobs: run.jobs.clone(),
        findings: Vec::new(),
        diagnosis,
        what_if: what_if.collect(),
        tolerance,
        efficiency: Efficiency::new(&real, &improved[changes.len() - 1]),
        approximations: run.approximations.clone(),
    };
    explanation.what_if.sort_by(|a, b| a.makespan.0.total_cmp(&b.makespan.0));
    explanation.findings = findings::of_explanation(&explanation);
    Ok(Explained { explanation, run, drawing })
}
