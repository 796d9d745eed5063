//! Limits that turn a build red. A gate that could not be applied is an error, never a pass.

mod baseline;
mod rule;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use rule::{Limits, Measure, Percent};

use super::sweep::{Axis, Point, SweepResult};
use super::{Condition, Failure, Labels, RunResult, Setup, StudyError, StudyProblem};
use crate::diagnostic::{SourceLine, excerpt};
use crate::scenario::Scenario;
use crate::trace::Workload;
use baseline::{Baseline, Earlier};
use rule::Rule;

/// A limit on some points, or on all.
#[derive(Debug, Clone)]
pub struct Gate {
    rule: Rule,
    /// It applies where each of these keys has one of its values.
    pub(super) only: Vec<(String, Vec<String>)>,
    pub(super) line: Option<SourceLine>,
}

/// What one gate says of one replay.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    /// The gate, in words.
    pub gate: String,
    /// What it holds down.
    #[serde(default)]
    pub measure: Measure,
    /// Whether that is at most the limit, in a replay of a whole trace.
    pub passed: bool,
    /// The largest value that passes.
    pub limit: f64,
    /// The earlier value, if the gate has a baseline.
    pub baseline: Option<f64>,
    /// By how much it passes or fails, in words.
    pub message: String,
    /// What else has changed since the baseline.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Condition>,
}

impl Gate {
    /// A gate on every point for each of the `limits`.
    pub fn all(limits: &Limits) -> Result<Vec<Self>, StudyError> {
        let gate = |rule| Self { rule, only: Vec::new(), line: None };
        Ok(limits.rules()?.into_iter().map(gate).collect())
    }

    fn applies_to(&self, settings: &Labels) -> bool {
        self.only.iter().all(|(key, values)| {
            settings.get(key).is_some_and(|value| values.iter().any(|known| known == value))
        })
    }
}

impl fmt::Display for Gate {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.rule)?;
        for (position, (key, values)) in self.only.iter().enumerate() {
            let conjunction = if position == 0 { "where" } else { "and" };
            write!(out, " {conjunction} {key}={}", values.join(","))?;
        }
        Ok(())
    }
}

/// Gates, with their baselines read.
#[derive(Default)]
pub struct Gates {
    gates: Vec<Gate>,
    baselines: BTreeMap<PathBuf, Baseline>,
}

impl Gates {
    /// Reads the baselines.
    pub fn load(gates: Vec<Gate>) -> Result<Self, StudyError> {
        let mut baselines = BTreeMap::new();
        for gate in &gates {
            if let Rule::Regression { baseline: path, .. } = &gate.rule
                && !baselines.contains_key(path)
            {
                let baseline = Baseline::load(path).map_err(|error| match gate.line {
                    Some(_) if !path.exists() => error
                        .at(gate.line.clone())
                        .help(format!("write it with --no-gates -o {}", path.display())),
                    _ => error,
                });
                baselines.insert(path.clone(), baseline?);
            }
        }
        Ok(Self { gates, baselines })
    }

    /// The baselines.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.baselines.keys().cloned()
    }

    /// Makes sure that each `where` names points of a sweep with these axes.
    pub(super) fn check_axes(&self, axes: &[Axis]) -> Result<(), StudyError> {
        for gate in &self.gates {
            for (key, values) in &gate.only {
                let axis = axes.iter().find(|axis| axis.key == *key);
                let known: FxHashSet<&String> = axis.iter().flat_map(|axis| &axis.values).collect();
                if let Some(value) = values.iter().find(|value| !known.contains(value)) {
                    let problem =
                        StudyProblem::GateWithoutPoints(excerpt(&format!("{key}={value}")));
                    return Err(StudyError::from(problem).at(gate.line.clone()).help(
                        "`where` takes values as the axes spell them; --no-gates leaves it out",
                    ));
                }
            }
        }
        Ok(())
    }

    /// Makes sure, before a point is replayed, that it can be held to its baselines.
    pub(super) fn check(&self, planned: &Point) -> Result<(), StudyError> {
        self.of(planned).try_for_each(|gate| self.verdict(gate, planned).map(drop))
    }

    /// Adds to a point what each gate that applies says of it.
    fn judge(&self, point: &mut Point) -> Result<(), StudyError> {
        let verdicts = self.of(point).filter_map(|gate| self.verdict(gate, point).transpose());
        let verdicts: Vec<Verdict> = verdicts.collect::<Result<_, _>>()?;
        point.verdicts.extend(verdicts);
        Ok(())
    }

    /// Makes sure, before a run, that it can be held to its baselines.
    pub fn check_run(&self, workload: &Workload, scenario: &Scenario) -> Result<(), StudyError> {
        self.check(&Point { setup: Setup::planned(workload, scenario), ..Point::default() })
    }

    /// Adds the verdicts to a run. Gives it, or its failure, as the one point of a sweep.
    pub fn judge_run(&self, run: &mut Result<RunResult, Failure>) -> Result<Point, StudyError> {
        match run {
            Ok(run) => {
                let mut point = Point::from(&*run);
                self.judge(&mut point)?;
                run.verdicts = point.verdicts.clone();
                Ok(point)
            }
            Err(failure) => Ok(Point { failure: Some((&*failure).into()), ..Point::default() }),
        }
    }

    /// Adds these gates, and their verdicts, to a result.
    pub fn judge_sweep(&self, result: &mut SweepResult) -> Result<(), StudyError> {
        result.gates.extend(self.gates.iter().map(Gate::to_string));
        let mut replayed = result.points.iter_mut().filter(|point| point.failure.is_none());
        replayed.try_for_each(|point| self.judge(point))
    }

    fn of<'g>(&'g self, point: &'g Point) -> impl Iterator<Item = &'g Gate> {
        self.gates.iter().filter(|gate| gate.applies_to(&point.settings))
    }

    /// None if the point has no figures.
    fn verdict(&self, gate: &Gate, point: &Point) -> Result<Option<Verdict>, StudyError> {
        let (measure, limit, earlier) = match &gate.rule {
            Rule::AtMost(measure, limit) => (*measure, *limit, None),
            Rule::Regression { measure, baseline, allowed: Percent(allowed) } => {
                let earlier = self.baselines[baseline].earlier(*measure, point)?;
                let limit = earlier.value + earlier.value * allowed / 100.0;
                (*measure, limit, Some((earlier, allowed)))
            }
        };
        let Some(value) = measure.of(point) else { return Ok(None) };
        let message = match &earlier {
            _ if point.setup.unfinished => {
                format!("{} is only that of an unfinished run", measure.show(value))
            }
            None => {
                format!("{} the limit of {}", margin(measure, value, limit), measure.show(limit))
            }
            Some((Earlier { value: earlier, .. }, allowed)) => format!(
                "{} the baseline of {}; {allowed} % is allowed",
                margin(measure, value, *earlier),
                measure.show(*earlier)
            ),
        };
        Ok(Some(Verdict {
            gate: gate.to_string(),
            measure,
            passed: value <= limit && !point.setup.unfinished,
            limit,
            baseline: earlier.as_ref().map(|(earlier, _)| earlier.value),
            message,
            changes: earlier.map(|(earlier, _)| earlier.changes).unwrap_or_default(),
        }))
    }
}

/// What has changed since the baselines of any of `points`, each change once.
pub fn changes_since_baselines(points: &[Point]) -> Vec<&Condition> {
    let verdicts = points.iter().flat_map(|point| &point.verdicts);
    let changes: indexmap::IndexSet<_> = verdicts.flat_map(|verdict| &verdict.changes).collect();
    changes.into_iter().collect()
}

/// `1.250 s is 250.0 ms (25.00 %) over`.
fn margin(measure: Measure, value: f64, reference: f64) -> String {
    let (shown, gap) = (measure.show(value), (value - reference).abs());
    let side = if value > reference { "over" } else { "under" };
    match gap / reference * 100.0 {
        _ if gap == 0.0 => format!("{shown} equals"),
        percent if percent.is_finite() => {
            format!("{shown} is {} ({percent:.2} %) {side}", measure.show(gap))
        }
        _ => format!("{shown} is {side}"),
    }
}
