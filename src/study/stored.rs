//! Reads results back. Fields that this version does not know are ignored.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::sweep::{Point, SweepResult};
use super::{Approximation, RunResult, SCHEMA, Setup, StudyError, StudyProblem};
use crate::diagnostic::SourceLine;
use crate::input;
use crate::trace::CaveatKind;
use crate::units::Time;

/// A JSON result of `run`, `sweep` or `merge`.
pub struct Stored {
    /// Its file.
    pub path: PathBuf,
    text: String,
    heading: Heading,
}

#[derive(Default, Deserialize)]
#[serde(expecting = "a JSON result")]
struct Heading {
    schema: Option<u32>,
    points: Option<IgnoredAny>,
    ranks: Option<IgnoredAny>,
    setup: Option<IgnoredAny>,
}

impl Stored {
    /// Reads a file, and checks that it is JSON of a version that can be understood.
    pub fn load(path: &Path) -> Result<Self, StudyError> {
        let text = input::read_text(path)?;
        let mut stored = Self { path: path.to_owned(), text, heading: Heading::default() };
        if !stored.text.trim_start().starts_with('{') {
            return Err(stored
                .is_not("`run` or `sweep` in JSON")
                .help("write it with --format json"));
        }
        stored.heading = stored.parse()?;
        match stored.heading.schema.filter(|found| *found > SCHEMA) {
            Some(found) => Err(StudyProblem::Newer { path: stored.path, found }.into()),
            None => Ok(stored),
        }
    }

    /// Whether it has points.
    pub fn is_sweep(&self) -> bool {
        self.heading.points.is_some()
    }

    /// It, as the result of a sweep.
    pub fn sweep(&self) -> Result<SweepResult, StudyError> {
        if !self.is_sweep() {
            return Err(self.is_not("`sweep`"));
        }
        let mut sweep: SweepResult = self.parse()?;
        sweep.name_setups();
        // Version 0.1 did not say which of several traces is unfinished, so it may be any.
        let is_unfinished = lists_unfinished(&sweep.approximations);
        for point in sweep.points.iter_mut().filter(|point| point.setup.ranks.is_none()) {
            point.setup.unfinished |= is_unfinished;
        }
        Ok(sweep)
    }

    /// It, as the result of a run.
    pub fn run(&self) -> Result<RunResult, StudyError> {
        if self.heading.ranks.is_none() {
            return Err(self.is_not("`run`"));
        }
        let mut run: RunResult = self.parse()?;
        if self.heading.setup.is_none() {
            run.setup = inferred_setup(&run);
        }
        Ok(run)
    }

    /// The figures of a run, or the makespan that `explain` or `compare` started from.
    pub(super) fn point(&self) -> Result<Point, StudyError> {
        #[derive(Deserialize)]
        struct Timed {
            makespan: Option<Time>,
            #[serde(default)]
            setup: Setup,
        }
        if self.heading.ranks.is_some() {
            return Ok(Point::from(&self.run()?));
        }
        let Timed { makespan, setup } = self.parse()?;
        Ok(Point { makespan, setup, ..Point::default() })
    }

    fn parse<T: DeserializeOwned>(&self) -> Result<T, StudyError> {
        serde_json::from_str(&self.text).map_err(|error| {
            let line = self.text.lines().nth(error.line().saturating_sub(1)).unwrap_or("");
            StudyError::from(StudyProblem::Malformed(error.to_string())).at(SourceLine::new(
                &self.path,
                error.line() as u64,
                line,
            ))
        })
    }

    fn is_not(&self, expected: &'static str) -> StudyError {
        StudyProblem::WrongKind { path: self.path.clone(), expected }.into()
    }
}

/// As much of its setup as a run of version 0.1 shows.
fn inferred_setup(run: &RunResult) -> Setup {
    let traces: Vec<&str> = run.jobs.iter().map(|job| job.name.as_str()).collect();
    let nodes = run.ranks.iter().map(|rank| &rank.host).collect::<FxHashSet<_>>().len();
    Setup {
        trace: traces.join(" "),
        jobs: Some(run.jobs.len()),
        ranks: Some(run.ranks.len()),
        unfinished: lists_unfinished(&run.approximations),
        platform: run.platform.name.clone(),
        machine: Some(run.platform.summary.clone()),
        nodes: Some(nodes),
        uses_network: (nodes == 1).then_some(false),
        ..Setup::default()
    }
}

fn lists_unfinished(approximations: &[Approximation]) -> bool {
    approximations.iter().any(|one| one.kind == CaveatKind::Unfinished.describe().0)
}
