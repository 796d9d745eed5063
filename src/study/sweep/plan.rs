//! A study with its files read and its points checked.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use rayon::prelude::*;

use super::fingerprint::Fingerprint;
use super::{Point, Setting, Shard, Study, TRACE};
use crate::platform::{Description, Hostfile};
use crate::scenario::{Scenario, ScenarioError, Settings};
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
    pub(super) gates: Gates,
    pub(super) fingerprint: Fingerprint,
    grid: Grid,
    files: Vec<PathBuf>,
    warnings: Vec<String>,
}

/// What one value of an axis does. Files are read once, not at each point.
enum Change {
    Trace(usize),
    Platform(Description),
    Hostfile(Hostfile),
    Other,
}

/// The settings of every point.
struct Grid {
    base: Settings,
    /// By axis, then by value.
    changes: Vec<Vec<Change>>,
}

fn apply(setting: &Setting, settings: &mut Settings) -> Result<(), ScenarioError> {
    match setting.is_option {
        true => settings.option(&setting.key, &setting.value),
        false => settings.set(&setting.key, &setting.value),
    }
}

impl Grid {
    /// Adds what it reads to `files`.
    fn new(study: &Study, files: &mut IndexSet<PathBuf>) -> Result<Self, StudyError> {
        let mut base = Settings::default();
        for setting in &study.fixed {
            apply(setting, &mut base).map_err(|error| setting.blame(error))?;
        }
        files.extend(base.files());
        let mut change = |(position, setting): (usize, &Setting)| {
            if setting.key == TRACE {
                return Ok(Change::Trace(position));
            }
            let mut changed = base.clone();
            apply(setting, &mut changed).map_err(|error| setting.blame(error))?;
            files.extend(changed.files());
            Ok(match (setting.key.as_str(), changed.placement.hostfile) {
                ("platform", _) => Change::Platform(changed.platform),
                ("hostfile", Some(hostfile)) => Change::Hostfile(hostfile),
                _ => Change::Other,
            })
        };
        let changes = study
            .varied
            .iter()
            .map(|axis| axis.values.iter().enumerate().map(&mut change).collect());
        Ok(Self { changes: changes.collect::<Result<_, StudyError>>()?, base })
    }

    /// The position of a point's trace, and its settings.
    fn at(&self, study: &Study, index: usize) -> Result<(usize, Settings), ScenarioError> {
        let (mut trace, mut settings) = (0, self.base.clone());
        for (axis, value) in study.coordinates(index).into_iter().enumerate() {
            match &self.changes[axis][value] {
                Change::Trace(position) => trace = *position,
                Change::Platform(platform) => settings.platform = platform.clone(),
                Change::Hostfile(hostfile) => settings.placement.hostfile = Some(hostfile.clone()),
                Change::Other => apply(&study.varied[axis].values[value], &mut settings)?,
            }
        }
        Ok((trace, settings))
    }

    /// Adds the point to an error, and the line of the first what-if that its platform refuses.
    fn blame(&self, study: &Study, index: usize, error: ScenarioError) -> StudyError {
        let culprit = self.at(study, index).ok().and_then(|(_, settings)| {
            let mut partial = Settings::new(settings.platform);
            let all = study.fixed.iter().chain(study.settings_at(index));
            all.filter(|one| ![TRACE, "platform", "hostfile"].contains(&one.key.as_str())).find(
                |one| apply(one, &mut partial).is_err() || partial.adjusted_platform().is_err(),
            )
        });
        let point = crate::diagnostic::excerpt(&study.labels_at(index).to_string());
        error
            .map(|problem| StudyProblem::Point { point, problem })
            .at(culprit.and_then(|setting| setting.line.clone()))
    }
}

/// Checks `points` in parallel. The error is that of the first, whatever the threads do.
fn check_each(
    points: &[usize],
    check: impl Fn(usize) -> Result<(), ScenarioError> + Sync,
) -> Option<(usize, ScenarioError)> {
    points.par_iter().find_map_first(|&index| Some((index, check(index).err()?)))
}

impl Plan {
    /// Reads every input and checks every point of `shard`, or of the whole sweep. Traces come
    /// last, so that a typing error does not wait for them.
    pub fn new(study: Study, shard: Option<Shard>) -> Result<Self, StudyError> {
        let points = shard.unwrap_or(Shard::WHOLE).points(study.size()?);
        let mut files = IndexSet::new();
        let grid = Grid::new(&study, &mut files)?;
        let blame = |(index, error)| Err(grid.blame(&study, index, error));
        check_each(&points, |index| grid.at(&study, index)?.1.adjusted_platform().map(drop))
            .map_or(Ok(()), blame)?;
        let gates = Gates::load(study.gates.clone())?;
        gates.check_axes(&study.axes())?;

        let workloads = read_workloads(&study)?;
        let warnings = std::sync::Mutex::new(std::collections::BTreeSet::new());
        check_each(&points, |index| {
            let (trace, settings) = grid.at(&study, index)?;
            let found = settings.scenario(&workloads[trace])?.warnings;
            super::execute::lock(&warnings).extend(found);
            Ok(())
        })
        .map_or(Ok(()), blame)?;
        let warnings = super::execute::lock(&warnings).iter().cloned().collect();

        files.extend(workloads.iter().flat_map(Workload::files).map(Path::to_owned));
        let mut files: Vec<PathBuf> = files.into_iter().collect();
        let fingerprint = Fingerprint::new(&study, &files)?;
        if let Some(pipe) = fingerprint.pipe().filter(|_| shard.is_some()) {
            return Err(StudyProblem::ShardOfPipe(pipe.to_owned()).into());
        }
        files.extend(study.file.iter().cloned().chain(gates.files()));
        let plan =
            Self { study, shard, points, workloads, gates, fingerprint, grid, files, warnings };
        plan.check_baselines()?;
        Ok(plan)
    }

    fn check_baselines(&self) -> Result<(), StudyError> {
        if self.gates.files().next().is_none() {
            return Ok(());
        }
        let check = |&index: &usize| {
            let (trace, scenario) = self.scenario(index)?;
            let setup = Setup::planned(&self.workloads[trace], &scenario);
            self.gates.check(&Point {
                settings: self.study.labels_at(index),
                setup,
                ..Point::default()
            })
        };
        self.points.par_iter().find_map_first(|index| check(index).err()).map_or(Ok(()), Err)
    }

    /// How many points it has to run.
    pub fn size(&self) -> usize {
        self.points.len()
    }

    /// Every file that was read.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// What the user may not have meant, at one point or more.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The position of a point's workload, and its scenario. Scenarios can be large, so they are
    /// made again rather than kept.
    pub(super) fn scenario(&self, index: usize) -> Result<(usize, Scenario), StudyError> {
        let made = self
            .grid
            .at(&self.study, index)
            .and_then(|(trace, settings)| Ok((trace, settings.scenario(&self.workloads[trace])?)));
        made.map_err(|error| self.grid.blame(&self.study, index, error))
    }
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
