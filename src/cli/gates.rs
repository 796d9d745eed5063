//! The arguments that make a command pass or fail a build, and how the verdict is told.

use std::path::{Path, PathBuf};

use anyhow::Result;
use mpireplay::report::{Troubles, junit};
use mpireplay::study::gate::{self, Gate, Limits, Percent};
use mpireplay::study::sweep::{FailureKind, Point, SweepResult};
use mpireplay::units::{Bytes, Duration};
use mpireplay::words::printable;

use super::Status;
use super::destination::Output;
use super::messages::say;

const CHANGES_SHOWN: usize = 20;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Gates", group = clap::ArgGroup::new("regression").multiple(true))]
pub struct GateArgs {
    /// Exit with 1 if a makespan is longer than this, such as 1.5s or 200ms
    #[arg(long, value_name = "DURATION")]
    max_makespan: Option<Duration>,

    /// Exit with 1 if a replay sends more messages than this
    #[arg(long, value_name = "N")]
    max_messages: Option<u64>,

    /// Exit with 1 if a replay sends more bytes than this, such as 2GB
    #[arg(long, value_name = "SIZE")]
    max_bytes: Option<Bytes>,

    /// An earlier JSON result, for the two limits below
    #[arg(long, value_name = "FILE", requires = "regression")]
    baseline: Option<PathBuf>,

    /// Exit with 1 if a makespan is longer than its baseline by more than this
    #[arg(long, value_name = "PERCENT", requires = "baseline", group = "regression")]
    max_regression: Option<Percent>,

    /// Exit with 1 if the messages, or the bytes, exceed their baseline by more than this
    #[arg(long, value_name = "PERCENT", requires = "baseline", group = "regression")]
    max_traffic_regression: Option<Percent>,

    /// Write the verdicts as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

impl GateArgs {
    pub fn gates(&self) -> Result<Vec<Gate>> {
        Ok(Gate::all(&Limits {
            max_makespan: self.max_makespan,
            max_messages: self.max_messages,
            max_bytes: self.max_bytes,
            baseline: self.baseline.clone(),
            max_regression: self.max_regression,
            max_traffic_regression: self.max_traffic_regression,
        })?)
    }

    pub fn junit(&self) -> Option<&Path> {
        self.junit.as_deref()
    }

    /// Writes the JUnit file if one was asked for, but over none of `inputs`.
    pub fn write_junit(&self, suite: &str, points: &[Point], inputs: &[PathBuf]) -> Result<()> {
        let Some(path) = self.junit() else { return Ok(()) };
        Output::create(path, inputs)?.fill(|out| junit::write(suite, points, out))
    }
}

/// Tells each verdict of a run on standard error.
pub fn announce_run(run: &Point) -> Status {
    for verdict in &run.verdicts {
        say(if verdict.passed { "gate passed" } else { "gate failed" }, &verdict.message);
    }
    announce_changes(std::slice::from_ref(run));
    status(run)
}

/// Tells on standard error what went wrong in a sweep. The status is that of its worst point.
pub fn announce_sweep(result: &SweepResult) -> Status {
    let Troubles { breaches, failures } = Troubles::of(result);
    for breach in breaches {
        say("gate failed", printable(&breach));
    }
    announce_changes(&result.points);
    for (points, error) in failures {
        say(format_args!("error: at {}", printable(&points)), error);
    }
    result.points.iter().map(status).max().unwrap_or(Status::Done)
}

fn announce_changes(points: &[Point]) {
    let changes = gate::changes_since_baselines(points);
    for change in changes.iter().take(CHANGES_SHOWN) {
        say("since the baseline", change);
    }
    if changes.len() > CHANGES_SHOWN {
        say("since the baseline", "more has changed, which the JSON holds");
    }
}

fn status(point: &Point) -> Status {
    match point.failure.as_ref().map(|failure| failure.kind) {
        Some(FailureKind::Deadlock) => Status::Deadlock,
        Some(FailureKind::Error) => Status::BadInput,
        None if point.breaches().next().is_some() => Status::GateFailed,
        None => Status::Done,
    }
}
