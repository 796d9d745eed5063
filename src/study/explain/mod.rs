//! Why a run takes as long as it does, and what would help.
//!
//! One observed replay gives the [`Diagnosis`]. Every other figure is the makespan of a real replay
//! under a changed setting, so `run --set` gives the same.

mod diagnosis;
mod findings;
mod tolerance;
mod what_if;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use diagnosis::{
    BusyLink, CriticalPath, Diagnosis, Drawing, PathShare, PathStep, diagnose, draw,
};
pub use tolerance::{Limit, Tolerances};
pub use what_if::WhatIf;

use super::trials::replay_beside_others;
use super::{
    Approximation, Failure, JobResult, PlatformResult, RunResult, SCHEMA, Setup, simulate,
};
use crate::analysis::Roster;
use crate::replay::{Outcome, Watchers};
use crate::scenario::{Scenario, ScenarioError, Settings};
use crate::trace::Workload;
use crate::units::{Duration, Time};
use what_if::{Change, IDEAL_NETWORK};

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

/// A whole of no length has lost nothing, so its ratio is 1.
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

/// Replays of one workload under changed settings.
struct Bench<'a> {
    workload: &'a Workload,
    settings: &'a Settings,
    progress: &'a (dyn Fn() + Sync),
    /// Whether any of them has shared its links in steps.
    has_stepped: AtomicBool,
}

impl Bench<'_> {
    fn replay(&self, changes: &BTreeMap<String, String>) -> Result<Outcome, ExplainError> {
        let mut settings = self.settings.clone();
        changes.iter().try_for_each(|(key, value)| settings.set(key, value))?;
        let blame = |failure| {
            let flags: Vec<_> =
                changes.iter().map(|(key, value)| format!("--set {key}={value}")).collect();
            ExplainError::Changed(flags.join(" "), failure)
        };
        let scenario = settings.scenario(self.workload)?;
        let outcome = replay_beside_others(self.workload, &scenario, None)
            .map_err(|error| blame(Failure::new(error, self.workload)))?;
        (self.progress)();
        self.has_stepped.fetch_or(outcome.shared_in_steps, Ordering::Relaxed);
        Ok(outcome)
    }

    /// The outcome of each change, in order.
    fn replay_each(&self, changes: &[Change]) -> Vec<Result<Outcome, ExplainError>> {
        changes.par_iter().with_max_len(1).map(|change| self.replay(&change.settings)).collect()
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
    let bench = Bench { workload, settings, progress: options.progress, has_stepped: false.into() };
    let real = simulate(workload, scenario, Watchers::default())?;
    (options.progress)();
    let (makespan, setup) = (real.makespan, Setup::of(workload, scenario, &real));

    let observe = || match options.drawing {
        true => {
            draw(workload, roster, scenario, makespan).map(|(found, drawn)| (found, Some(drawn)))
        }
        false => diagnose(workload, roster, scenario, makespan).map(|found| (found, None)),
    };
    let usual = Change::usual(settings, &setup);
    let (observed, (outcomes, mut run)) = rayon::join(observe, || {
        rayon::join(|| bench.replay_each(&usual), || RunResult::new(workload, scenario, &real))
    });
    let (diagnosis, drawing) = observed?;
    let outcomes = outcomes.into_iter().collect::<Result<Vec<_>, _>>()?;
    run.time_jobs_alone(workload, scenario)?;

    let remedies = Change::remedies(&diagnosis, settings, scenario, &setup);
    let search = || tolerance::search(&bench, makespan, &diagnosis.critical_path);
    let (tolerance, remedied) =
        rayon::join(|| options.tolerance.then(search), || bench.replay_each(&remedies));

    let ideal = usual.iter().position(|change| change.name == IDEAL_NETWORK);
    let efficiency = Efficiency::new(&real, ideal.map_or(&real, |ideal| &outcomes[ideal]));
    let mut what_if: Vec<WhatIf> = usual
        .into_iter()
        .zip(&outcomes)
        .map(|(change, outcome)| change.priced(outcome, makespan))
        .collect();
    for (remedy, outcome) in remedies.into_iter().zip(remedied) {
        match outcome {
            Ok(outcome) => what_if.push(remedy.priced(&outcome, makespan)),
            // XML has no key for adapters, and a fat tree may have no ports for more of them.
            Err(ExplainError::Scenario(_)) => {}
            Err(error) => return Err(error),
        }
    }
    what_if.sort_by(|a, b| a.makespan.0.total_cmp(&b.makespan.0));

    if bench.has_stepped.into_inner() && !real.shared_in_steps {
        run.approximations.push(Approximation::steps());
    }

    let mut explanation = Explanation {
        schema: SCHEMA,
        makespan,
        setup,
        platform: run.platform.clone(),
        jobs: run.jobs.clone(),
        findings: Vec::new(),
        diagnosis,
        what_if,
        tolerance: tolerance.transpose()?,
        efficiency,
        approximations: run.approximations.clone(),
    };
    explanation.findings = findings::of_explanation(&explanation);
    Ok(Explained { explanation, run, drawing })
}
