//! A sweep over the number of ranks: its traces, and the parallel efficiency of its points.

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Point, RANKS, Setting, Study, SweepResult, Variation};
use crate::diagnostic::excerpt;
use crate::extrapolate::{ExtrapolationError, Extrapolator};
use crate::study::{StudyError, StudyProblem};
use crate::trace::{Workload, limits};

/// Overheads keep the work of a rank from falling as fast as its share, so the line is drawn early.
const STRONG_BELOW: f64 = -0.25;

/// What a sweep over `ranks` was extrapolated from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Scaling {
    /// What the problem does as ranks are added.
    pub regime: Regime,
    /// The rank counts of the recordings. Points with these replay the recording itself.
    pub recorded: Vec<u32>,
}

/// What the problem does as ranks are added.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Regime {
    /// It grows with them, so ideally the time stays the same.
    Weak,
    /// It stays the same, so ideally the time falls as the ranks grow.
    Strong,
}

/// A workload for each value of `axis`, from the study's traces. Adds what it reads to `files`.
pub(super) fn extrapolate(
    study: &Study,
    axis: &Variation,
    files: &mut IndexSet<PathBuf>,
) -> Result<(Vec<Workload>, Scaling), StudyError> {
    let count = |value: &Setting| {
        let ranks = value.label.parse().ok().filter(|ranks| (1..=limits::RANKS).contains(ranks));
        let found = excerpt(&value.label);
        ranks.ok_or_else(|| {
            value.blame(StudyProblem::Malformed(format!(
                "expected a number of ranks, found `{found}`"
            )))
        })
    };
    let counts: Vec<u32> = axis.values.iter().map(count).collect::<Result<_, _>>()?;
    let paths: Vec<PathBuf> = study.trace.iter().map(|file| file.value.as_str().into()).collect();
    let refused = |error: ExtrapolationError| error.map(StudyProblem::Extrapolation);
    let extrapolator = Extrapolator::read(&paths, &study.read, study.known).map_err(refused)?;
    files.extend(extrapolator.files());
    let workload = |ranks: u32| {
        let trace = match extrapolator.recording(ranks) {
            Some(recording) => recording,
            None => Arc::new(extrapolator.trace(&extrapolator.grid(ranks)?, &|_| ())?),
        };
        Ok(Workload::single(&study.trace[0].label, trace))
    };
    let workloads = counts.into_iter().map(workload).collect::<Result<_, _>>().map_err(refused)?;

    let findings = extrapolator.findings();
    let regime = if findings.work_exponent < STRONG_BELOW { Regime::Strong } else { Regime::Weak };
    let recorded = findings.recordings.iter().map(|(_, grid)| grid.ranks()).collect();
    Ok((workloads, Scaling { regime, recorded }))
}

impl Point {
    /// Its value on the axis of `ranks`, if there is one.
    pub fn ranks(&self) -> Option<u32> {
        self.settings.get(RANKS)?.parse().ok()
    }
}

impl SweepResult {
    /// The positions in `points` of those that differ in their ranks alone, each from the fewest.
    pub fn scaling_curves(&self) -> Vec<Vec<usize>> {
        let mut curves = IndexMap::<Vec<&String>, Vec<usize>>::new();
        for (position, point) in self.points.iter().enumerate().filter(|_| self.scaling.is_some()) {
            let others = point.settings.0.iter().filter(|(key, _)| key != RANKS);
            curves.entry(others.map(|(_, value)| value).collect()).or_default().push(position);
        }
        curves
            .values_mut()
            .for_each(|curve| curve.sort_by_key(|position| self.points[*position].ranks()));
        curves.into_values().collect()
    }

    /// Measures each point against the one of its curve with the fewest ranks. A shard may lack that.
    pub(super) fn rate_efficiency(&mut self) {
        let Some(regime) =
            self.scaling.as_ref().map(|scaling| scaling.regime).filter(|_| self.shard.is_none())
        else {
            return;
        };
        let cost = |point: &Point| {
            let time = point.makespan.filter(|time| time.0 > 0.0)?.0;
            Some(if regime == Regime::Strong { time * f64::from(point.ranks()?) } else { time })
        };
        for curve in self.scaling_curves() {
            let base = curve.iter().find_map(|position| cost(&self.points[*position]));
            for position in curve {
                let point = &mut self.points[position];
                point.efficiency = base.zip(cost(point)).map(|(base, own)| base / own);
            }
        }
    }
}
