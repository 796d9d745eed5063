//! Whether a trace can be replayed soundly, and what it holds. No platform is needed.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Approximation, Failure, SCHEMA, StuckRank, simulate};
use crate::replay::Watchers;
use crate::scenario::{ScenarioError, Settings};
use crate::trace::{self, Fault, Profile, ReadOptions, TraceError, TraceProblem, Workload};

/// The result of `check`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CheckResult {
    /// The version of this format.
    pub schema: u32,
    /// Everything that is wrong; empty if the trace is sound.
    pub faults: Vec<Finding>,
    /// The ways in which a replay may differ from the recorded program.
    pub approximations: Vec<Approximation>,
    /// One for each distinct trace; none if the lines could not all be read.
    pub profiles: Vec<Profile>,
}

/// One fault, or one doubt.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// How bad it is.
    pub severity: Severity,
    /// What is wrong, in a line.
    pub message: String,
    /// Where, as `file:line`.
    pub at: Vec<String>,
    /// All of it, with the lines shown and the way out.
    pub text: String,
    /// For a deadlock, every rank that can never go on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stuck: Vec<StuckRank>,
}

/// What a finding means for a replay.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// It runs, but may be slower or faster than the program.
    Warning,
    /// It is refused.
    Error,
    /// It never ends.
    Deadlock,
}

impl From<TraceError> for Finding {
    fn from(error: TraceError) -> Self {
        let severity = if matches!(*error.problem, TraceProblem::UnmatchedSends { .. }) {
            Severity::Warning
        } else {
            Severity::Error
        };
        Self {
            severity,
            message: error.problem.to_string(),
            at: error.lines.iter().map(ToString::to_string).collect(),
            text: error.to_string(),
            stuck: Vec::new(),
        }
    }
}

impl CheckResult {
    /// The worst of its faults.
    pub fn severity(&self) -> Option<Severity> {
        self.faults.iter().map(|fault| fault.severity).max()
    }
}

/// Reads a trace or a list of jobs, and finds every fault that it can.
///
/// Whether a trace deadlocks can depend on which sends block, so that is found by a replay under
/// `settings`.
pub fn check(
    paths: &[PathBuf],
    options: &ReadOptions,
    settings: &Settings,
) -> Result<(CheckResult, Option<Workload>), ScenarioError> {
    check_read(Workload::read_unchecked(paths, options), settings)
}

/// The same for what has been read already.
pub fn check_read(
    read: Result<Workload, Vec<TraceError>>,
    settings: &Settings,
) -> Result<(CheckResult, Option<Workload>), ScenarioError> {
    let mut result = CheckResult {
        schema: SCHEMA,
        faults: Vec::new(),
        approximations: Vec::new(),
        profiles: Vec::new(),
    };
    let workload = match read {
        Ok(workload) => workload,
        Err(errors) => {
            result.faults.extend(errors.into_iter().map(Finding::from));
            return Ok((result, None));
        }
    };
    let mut collectives_agree = true;
    for trace in workload.traces() {
        let mut faults: Vec<Fault> = trace::collective_faults(trace);
        collectives_agree &= faults.is_empty();
        faults.extend(trace::message_faults(trace));
        result.faults.extend(trace.source().show_all(faults).into_iter().map(Finding::from));
        result.profiles.push(Profile::of(trace));
    }
    result.approximations = Approximation::all(&workload, None);
    if collectives_agree {
        let mut scenario = settings.scenario(&workload)?;
        // Sizes that do not fit are listed already, and must not hide a deadlock behind them.
        scenario.model.errors_are_fatal &= result.severity() < Some(Severity::Error);
        result
            .faults
            .extend(simulate(&workload, &scenario, Watchers::default()).err().map(finding));
    }
    Ok((result, Some(workload)))
}

fn finding(failure: Failure) -> Finding {
    let (severity, text, stuck) = match failure {
        Failure::Trace(error) => return error.into(),
        Failure::Deadlock(mut deadlock) => {
            deadlock.causes.clear();
            deadlock.assumptions.clear();
            (Severity::Deadlock, deadlock.to_string(), deadlock.stuck.into())
        }
        other => (Severity::Error, other.to_string(), Vec::new()),
    };
    Finding {
        severity,
        message: text.lines().next().unwrap_or_default().to_owned(),
        at: stuck.iter().filter_map(|rank| rank.at.clone()).collect(),
        text,
        stuck,
    }
}
