//! A study with its files read and its points checked.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use indexmap::IndexSet;
use rayon::prelude::*;

use super::execute::lock;
use super::fingerprint::Fingerprint;
use super::grid::Grid;
use super::{Point, RANKS, Scaling, Setting, Shard, Study, TRACE, scaling};
use crate::scenario::{Scenario, ScenarioError};
use crate::study::gate::Gates;
use crate::study::{Setup, StudyError, StudyProblem};
use crate::trace::Workload;

/// A sweep, or one shard of it, that is ready to run.
pub struct Plan {
    pub(super) study: Study,
    pub(super) shard: Option<Shard>,
    /// The indexes of the points to run.
    pub(super) points: Vec<usize>,
    pub(super) workloads: Vec<Workload>,
    pub(super) scaling: Option<Scaling>,
    pub(super) gates: Gates,
    pub(super) fingerprint: Fingerprint,
    grid: Grid,
    files: Vec<PathBuf>,
    /// Each warning so far, and whether it has been handed out.
    warnings: Mutex<BTreeMap<String, bool>>,
}

impl Plan {
    /// Reads every input, and checks the settings of every point of `shard` or of the whole sweep.
    /// Traces come last, so that a typing error does not wait for them.
    pub fn new(study: Study, shard: Option<Shard>) -> Result<Self, StudyError> {
        let size = study.size()?;
        let points = shard.unwrap_or(Shard::WHOLE).points(size);
        let mut files = IndexSet::new();
        let grid = Grid::new(&study, &mut files)?;
        first_error(&points, |index| {
            let settings = grid.at(&study, index);
            let platform = settings.and_then(|(_, settings)| settings.adjusted_platform());
            platform.map(drop).map_err(|error| grid.blame(&study, index, error))
        })?;
        let gates = Gates::load(study.gates.clone())?;
        gates.check_axes(&study.axes())?;

        let (workloads, scaling) = match study.varied.iter().find(|axis| axis.key == RANKS) {
            Some(axis) => scaling::extrapolate(&study, axis, &mut files)
                .map(|(workloads, scaling)| (workloads, Some(scaling)))?,
            None => (read_workloads(&study)?, None),
        };
        files.extend(workloads.iter().flat_map(Workload::files).map(Path::to_owned));
        let mut files: Vec<PathBuf> = files.into_iter().collect();
        let fingerprint = Fingerprint::new(&study, &files)?;
        if let Some(pipe) = fingerprint.pipe().filter(|_| shard.is_some()) {
            return Err(StudyProblem::ShardOfPipe(pipe.to_owned()).into());
        }
        files.extend(study.file.iter().cloned().chain(gates.files()));
        let warnings = Mutex::default();
        let plan = Self {
            study,
            shard,
            points,
            workloads,
            scaling,
            gates,
            fingerprint,
            grid,
            files,
            warnings,
        };
        plan.check_any_fits(size)?;
        plan.check_baselines()?;
        Ok(plan)
    }

    /// A point that does not fit its trace is a result like any other, unless none fits.
    fn check_any_fits(&self, size: usize) -> Result<(), StudyError> {
        match self.scenario(0) {
            Err(error) if !(1..size).into_par_iter().any(|index| self.fit(index).is_ok()) => {
                Err(self.grid.blame(&self.study, 0, error))
            }
            _ => Ok(()),
        }
    }

    fn check_baselines(&self) -> Result<(), StudyError> {
        if self.gates.files().next().is_none() {
            return Ok(());
        }
        first_error(&self.points, |index| {
            let Ok((trace, scenario)) = self.scenario(index) else { return Ok(()) };
            let setup = Setup::planned(&self.workloads[trace], &scenario);
            let settings = self.study.labels_at(index);
            self.gates.check(&Point { settings, setup, ..Point::default() })
        })
    }

    /// How many points it has to run.
    pub fn size(&self) -> usize {
        self.points.len()
    }

    /// Every file that was read.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// What the user may not have meant, as far as it has come to light since the last call. Most
    /// points are fitted to their trace only when they are replayed.
    pub fn new_warnings(&self) -> Vec<String> {
        let mut warnings = lock(&self.warnings);
        let untold = warnings.iter_mut().filter(|(_, is_told)| !**is_told);
        let tell = |(warning, is_told): (&String, &mut bool)| {
            *is_told = true;
            warning.clone()
        };
        untold.map(tell).collect()
    }

    /// The position of a point's workload, and its scenario, whose warnings are noted.
    pub(super) fn scenario(&self, index: usize) -> Result<(usize, Scenario), ScenarioError> {
        let (trace, mut scenario) = self.fit(index)?;
        for warning in scenario.warnings.drain(..) {
            lock(&self.warnings).entry(warning).or_insert(false);
        }
        Ok((trace, scenario))
    }

    fn fit(&self, index: usize) -> Result<(usize, Scenario), ScenarioError> {
        let (trace, settings) = self.grid.at(&self.study, index)?;
        Ok((trace, settings.scenario(&self.workloads[trace])?))
    }
}

/// Checks `points` in parallel. The error is that of the first, whatever the threads do.
fn first_error(
    points: &[usize],
    check: impl Fn(usize) -> Result<(), StudyError> + Sync,
) -> Result<(), StudyError> {
    points.par_iter().find_map_first(|&index| check(index).err()).map_or(Ok(()), Err)
}

fn read_workloads(study: &Study) -> Result<Vec<Workload>, StudyError> {
    let traces: Vec<&[Setting]> = match study.varied.iter().find(|axis| axis.key == TRACE) {
        Some(axis) => axis.values.chunks(1).collect(),
        None => vec![&study.trace],
    };
    let read = |files: &[Setting]| {
        let paths: Vec<PathBuf> = files.iter().map(|file| file.value.as_str().into()).collect();
        Workload::read(&paths, &study.read).map_err(|error| match error.lines.is_empty() {
            true => files[0].blame(error),
            false => error.into(),
        })
    };
    traces.into_par_iter().map(read).collect::<Vec<_>>().into_iter().collect()
}
