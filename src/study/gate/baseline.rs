//! An earlier result, and whether a later one can be held to it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::Measure;
use crate::diagnostic::excerpt;
use crate::study::sweep::Point;
use crate::study::{Condition, Stored, StudyError, StudyProblem};

pub(super) struct Baseline {
    path: PathBuf,
    figures: Figures,
}

enum Figures {
    /// A single replay, which stands for every point.
    Run(Box<Point>),
    /// The points of a sweep, by their settings.
    Sweep(FxHashMap<BTreeMap<String, String>, Point>),
}

/// What a baseline says of one point.
pub(super) struct Earlier {
    pub value: f64,
    /// What else has changed since, apart from the point's own settings.
    pub changes: Vec<Condition>,
}

impl Baseline {
    pub fn load(path: &Path) -> Result<Self, StudyError> {
        let stored = Stored::load(path)?;
        let figures = if stored.is_sweep() {
            let points = stored.sweep()?.points.into_iter();
            Figures::Sweep(points.map(|point| (point.settings.sorted(), point)).collect())
        } else {
            Figures::Run(Box::new(stored.point()?))
        };
        Ok(Self { path: path.to_owned(), figures })
    }

    /// The earlier `measure` of `point`, if the two can be compared.
    pub fn earlier(&self, measure: Measure, point: &Point) -> Result<Earlier, StudyError> {
        let path = || self.path.clone();
        let renewal = || match point.settings.0.is_empty() {
            true => format!("renew it with `run ... -o {}`", self.path.display()),
            false => format!("renew it with `sweep ... --no-gates -o {}`", self.path.display()),
        };
        let refusal = |problem| StudyError::from(problem).help(renewal());

        let old = match &self.figures {
            Figures::Run(run) => Some(&**run),
            Figures::Sweep(points) => points.get(&point.settings.sorted()),
        };
        let Some((old, value)) = old.and_then(|old| Some((&old.setup, measure.of(old)?))) else {
            let point = match point.settings.0.is_empty() {
                true => "a run".to_owned(),
                false => excerpt(&point.settings.to_string()),
            };
            return Err(refusal(StudyProblem::NotInBaseline { path: path(), measure, point }));
        };
        let new = &point.setup;
        if old.unfinished {
            return Err(refusal(StudyProblem::UnfinishedBaseline(path())));
        }
        let is_varied = |key: &str| point.settings.get(key).is_some();
        for (what, old, new) in [("job", old.jobs, new.jobs), ("rank", old.ranks, new.ranks)] {
            if let Some((old, new)) = old.zip(new).filter(|(old, new)| old != new)
                && !is_varied("trace")
            {
                return Err(refusal(StudyProblem::OtherSize { path: path(), what, old, new }));
            }
        }
        if old.mpi != new.mpi {
            let (old, new) = (excerpt(&old.mpi), new.mpi.clone());
            let help = format!("{}, or keep its model with --set mpi={old}", renewal());
            let problem = StudyProblem::OtherModel { path: path(), old, new };
            return Err(StudyError::from(problem).help(help));
        }

        let mut changes = new.changes_since(old);
        // The machine's figures are news only if no other change accounts for them.
        if changes
            .iter()
            .any(|change| !["trace", "machine", "nodes used"].contains(&change.name.as_str()))
        {
            changes.retain(|change| change.name != "machine");
        }
        changes.retain(|change| !is_varied(&change.name));
        Ok(Earlier { value, changes })
    }
}
