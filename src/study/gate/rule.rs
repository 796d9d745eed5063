//! What a gate asks.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::diagnostic::excerpt;
use crate::study::StudyProblem;
use crate::study::sweep::Point;
use crate::units::{Bytes, Duration};
use crate::words::counted;

/// A figure that a gate can hold down.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, strum::Display, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Measure {
    /// In seconds.
    #[default]
    Makespan,
    /// All messages, those of collectives included.
    Messages,
    /// Their bytes.
    Bytes,
}

impl Measure {
    /// Its value at a point that has one.
    pub fn of(self, point: &Point) -> Option<f64> {
        match self {
            Self::Makespan => point.makespan.map(|makespan| makespan.0),
            Self::Messages => point.messages.map(|messages| messages as f64),
            Self::Bytes => point.bytes.map(|bytes| bytes.0 as f64),
        }
    }

    /// A value of it, with its unit.
    pub(super) fn show(self, value: f64) -> String {
        match self {
            Self::Makespan => Duration(value).to_string(),
            Self::Messages => counted(value as u64, "message"),
            Self::Bytes => Bytes(value as u64).to_string(),
        }
    }
}

/// A bound on a measure. A value that is exactly at the bound passes.
#[derive(Debug, Clone)]
pub(super) enum Rule {
    AtMost(Measure, f64),
    /// At most so much more than in the JSON result of a run, or of a sweep with the same points.
    Regression {
        measure: Measure,
        baseline: PathBuf,
        allowed: Percent,
    },
}

/// A baseline goes by its file name alone, which is the same on every machine.
impl fmt::Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AtMost(measure, limit) => write!(out, "at most {}", measure.show(*limit)),
            Self::Regression { measure, baseline, allowed: Percent(allowed) } => {
                let name = baseline.file_name().unwrap_or_default().display();
                match measure {
                    Measure::Makespan => write!(out, "at most {allowed} % over {name}"),
                    _ => write!(out, "at most {allowed} % more {measure} than {name}"),
                }
            }
        }
    }
}

/// The limits that one set of flags, or one `[[gate]]` table, gives.
#[derive(Debug, Clone, Default)]
pub struct Limits {
    /// The longest makespan that passes.
    pub max_makespan: Option<Duration>,
    /// The most messages that pass.
    pub max_messages: Option<u64>,
    /// The most bytes that pass.
    pub max_bytes: Option<Bytes>,
    /// An earlier JSON result, for the two limits below.
    pub baseline: Option<PathBuf>,
    /// How much longer than there the makespan may be.
    pub max_regression: Option<Percent>,
    /// How many more messages, and how many more bytes, than there may be sent.
    pub max_traffic_regression: Option<Percent>,
}

impl Limits {
    pub(super) fn rules(&self) -> Result<Vec<Rule>, StudyProblem> {
        let absolute = [
            (Measure::Makespan, self.max_makespan.map(|limit| limit.0)),
            (Measure::Messages, self.max_messages.map(|limit| limit as f64)),
            (Measure::Bytes, self.max_bytes.map(|limit| limit.0 as f64)),
        ];
        let relative = [
            (Measure::Makespan, self.max_regression),
            (Measure::Messages, self.max_traffic_regression),
            (Measure::Bytes, self.max_traffic_regression),
        ];
        if self.baseline.is_some() != relative.iter().any(|(_, allowed)| allowed.is_some()) {
            return Err(StudyProblem::IncompleteGate);
        }
        let absolute =
            absolute.into_iter().filter_map(|(measure, limit)| Some(Rule::AtMost(measure, limit?)));
        let relative = relative.into_iter().filter_map(|(measure, allowed)| {
            Some(Rule::Regression { measure, baseline: self.baseline.clone()?, allowed: allowed? })
        });
        Ok(absolute.chain(relative).collect())
    }
}

/// A share in hundredths, written `5` or `5%`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Percent(pub(crate) f64);

impl FromStr for Percent {
    type Err = StudyProblem;

    fn from_str(text: &str) -> Result<Self, StudyProblem> {
        let number = text.trim().trim_end_matches('%').trim_end().parse().ok();
        let number = number.filter(|number: &f64| number.is_finite() && *number >= 0.0);
        number.map(Self).ok_or_else(|| StudyProblem::BadPercent(excerpt(text)))
    }
}
