//! What a sweep found.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Cheapest, Scaling, Shard, TRACE};
use crate::study::gate::Verdict;
use crate::study::{Approximation, Failure, Labels, RunResult, Setup, TimeSplit};
use crate::units::{Bytes, Time};

/// The result of `sweep` or `merge`. Times are in seconds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SweepResult {
    /// The version of this format.
    pub schema: u32,
    /// A digest of the program's version, the settings and the content of every input file.
    pub fingerprint: String,
    /// Which part of the sweep this is; absent if it is the whole.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// What all points share: `trace` and `platform` unless they vary, and the other settings.
    pub fixed: Labels,
    /// What varies.
    pub axes: Vec<Axis>,
    /// What an axis of `ranks` was extrapolated from; absent without one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scaling: Option<Scaling>,
    /// The gates that the points were held to, in words.
    pub gates: Vec<String>,
    /// The ways in which the replays may differ from the recorded programs.
    pub approximations: Vec<Approximation>,
    /// The cheapest point that is fast enough, if that was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cheapest: Option<Cheapest>,
    /// Every combination of the axes' values, with the last axis changing fastest.
    pub points: Vec<Point>,
}

/// One setting that varies.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Axis {
    /// The setting.
    pub key: String,
    /// Its values as typed, with ranges written out.
    pub values: Vec<String>,
}

/// One replay of a sweep. It has either figures or a `failure`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Point {
    /// Its place in the whole sweep, from 0.
    pub index: usize,
    /// Its value on each axis.
    pub settings: Labels,
    /// What made it.
    #[serde(default)]
    pub setup: Setup,
    /// When the last rank ends.
    pub makespan: Option<Time>,
    /// The time of the average rank.
    pub mean_time: Option<TimeSplit>,
    /// Messages, those of collectives included.
    pub messages: Option<u64>,
    /// Their bytes.
    pub bytes: Option<Bytes>,
    /// Along an axis of `ranks`: the time that ideal scaling from the fewest would take, over its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub efficiency: Option<f64>,
    /// Why it has no figures.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<PointFailure>,
    /// Approximations that only its replay showed. The sweep's own list has them too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approximations: Vec<Approximation>,
    /// What each gate that applies to it says.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub verdicts: Vec<Verdict>,
}

/// Why a point has no figures.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PointFailure {
    /// The kind of failure.
    pub kind: FailureKind,
    /// What `run` says of it, on one line or several.
    pub message: String,
}

/// The ways in which a replay fails.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FailureKind {
    /// Some ranks can never go on.
    Deadlock,
    /// The trace, an algorithm and the platform do not go together.
    Error,
}

impl FailureKind {
    /// As in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Deadlock => "deadlock",
            Self::Error => "error",
        }
    }
}

impl From<&Failure> for PointFailure {
    fn from(failure: &Failure) -> Self {
        let kind = match failure {
            Failure::Deadlock(_) => FailureKind::Deadlock,
            _ => FailureKind::Error,
        };
        Self { kind, message: failure.to_string() }
    }
}

/// A run, as the one point of a sweep without axes.
impl From<&RunResult> for Point {
    fn from(run: &RunResult) -> Self {
        Self {
            setup: run.setup.clone(),
            makespan: Some(run.makespan),
            mean_time: Some(run.totals.mean_time),
            messages: Some(run.totals.messages),
            bytes: Some(run.totals.bytes),
            ..Self::default()
        }
    }
}

impl Point {
    /// The gates that it fails.
    pub fn breaches(&self) -> impl Iterator<Item = &Verdict> {
        self.verdicts.iter().filter(|verdict| !verdict.passed)
    }

    /// `ok`, `over-limit`, `deadlock` or `error`.
    pub fn status(&self) -> &'static str {
        match &self.failure {
            Some(failure) => failure.kind.name(),
            None if self.breaches().next().is_some() => "over-limit",
            None => "ok",
        }
    }
}

impl SweepResult {
    /// How many points the whole sweep has.
    pub fn whole_size(&self) -> usize {
        self.axes.iter().fold(1, |size, axis| size.saturating_mul(axis.values.len()))
    }

    /// The first of the points with the least makespan.
    pub fn fastest(&self) -> Option<(&Point, Time)> {
        let finished = self.points.iter().filter_map(|point| Some((point, point.makespan?)));
        finished.min_by(|(_, a), (_, b)| a.0.total_cmp(&b.0))
    }

    /// Takes in points, in any order.
    pub(super) fn with_points(mut self, mut points: Vec<Point>) -> Self {
        points.sort_unstable_by_key(|point| point.index);
        for approximation in points.iter().flat_map(|point| &point.approximations) {
            if !self.approximations.contains(approximation) {
                self.approximations.push(approximation.clone());
            }
        }
        self.points = points;
        self.name_setups();
        self.rate_efficiency();
        self
    }

    /// Names each point's inputs as the study does, which is the same on every machine.
    pub(in crate::study) fn name_setups(&mut self) {
        for point in &mut self.points {
            let all = self.fixed.0.iter().chain(&point.settings.0);
            let mut settings = Labels::joined(all.map(|(key, value)| (key, value)));
            point.setup.trace = settings.get(TRACE).unwrap_or_default().to_owned();
            point.setup.platform = settings.get("platform").unwrap_or_default().to_owned();
            settings.0.retain(|(key, _)| key != TRACE && key != "platform");
            point.setup.settings = Some(settings);
        }
    }
}
