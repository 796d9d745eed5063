//! The settings of each point of a study.

use std::path::PathBuf;

use indexmap::IndexSet;

use super::{RANKS, Setting, Study, TRACE};
use crate::platform::{Description, Hostfile};
use crate::scenario::{ScenarioError, Settings};
use crate::study::{StudyError, StudyProblem};

/// What one value of an axis does. Files are read once, not at each point.
enum Change {
    Trace(usize),
    Platform(Description),
    Hostfile(Hostfile),
    Other,
}

/// The settings of every point.
pub(super) struct Grid {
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
    pub fn new(study: &Study, files: &mut IndexSet<PathBuf>) -> Result<Self, StudyError> {
        let mut base = Settings::default();
        for setting in &study.fixed {
            apply(setting, &mut base).map_err(|error| setting.blame(error))?;
        }
        files.extend(base.files());
        let mut change = |(position, setting): (usize, &Setting)| {
            if [TRACE, RANKS].contains(&setting.key.as_str()) {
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
    pub fn at(&self, study: &Study, index: usize) -> Result<(usize, Settings), ScenarioError> {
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
    pub fn blame(&self, study: &Study, index: usize, error: ScenarioError) -> StudyError {
        let culprit = self.at(study, index).ok().and_then(|(_, settings)| {
            let mut partial = Settings::new(settings.platform);
            let all = study.fixed.iter().chain(study.settings_at(index));
            all.filter(|one| ![TRACE, RANKS, "platform", "hostfile"].contains(&one.key.as_str()))
                .find(|one| {
                    apply(one, &mut partial).is_err() || partial.adjusted_platform().is_err()
                })
        });
        let point = crate::diagnostic::excerpt(&study.labels_at(index).to_string());
        error
            .map(|problem| StudyProblem::Point { point, problem })
            .at(culprit.and_then(|setting| setting.line.clone()))
    }
}
