//! Questions that take one or many replays of one parsed workload, and their results.
//!
//! A result is plain data. Its JSON form is part of the command-line contract.

mod algorithms;
mod approximation;
mod candidates;
mod census;
mod check;
mod compare;
pub mod diff;
mod error;
mod explain;
mod failure;
pub mod gate;
mod labels;
mod links;
mod platform;
mod race;
mod run;
mod setup;
mod stored;
pub mod sweep;
mod timeline;
mod trials;
mod tune;
mod usage;

pub use algorithms::{AlgorithmList, LibraryNames, ListedAlgorithm, ListedCollective};
pub use approximation::Approximation;
pub use candidates::CompareOptions;
pub use check::{CheckResult, Finding, Severity, check, check_read};
pub use compare::{Comparison, NotApplicable, Ranked, Ranking, Slower};
pub use error::{StudyError, StudyProblem};
pub use explain::{
    BusyLink, CriticalPath, Diagnosis, Drawing, Efficiency, ExplainError, ExplainOptions,
    Explained, Explanation, Limit, PathShare, PathStep, Tolerances, WhatIf, diagnose, draw,
    explain,
};
pub use failure::{Deadlock, Failure, StuckRank};
pub use labels::Labels;
pub use links::{LinkRow, LinkTraffic};
pub use platform::{Catalogue, CatalogueEntry, Overview, RouteLink, RouteResult};
pub use run::{
    JobResult, PlatformResult, RankResult, RunResult, Stop, TimeSplit, Totals, run, run_by_site,
};
pub use setup::{Condition, Setup};
pub use stored::Stored;
pub use timeline::{TimelinePlan, Track, Tracks};
pub use trials::{Advance, Trials};
pub use tune::{Export, Tuning};
pub use usage::{LateRank, PhaseTime, SiteTime, Times, without_folders};

use crate::replay::{self, Outcome, Watchers};
use crate::scenario::Scenario;
use crate::trace::Workload;

/// The version of the JSON results.
pub const SCHEMA: u32 = 1;

/// One replay. If it fails, the error names the lines to blame, which takes a pass over the files.
pub fn simulate(
    workload: &Workload,
    scenario: &Scenario,
    watchers: Watchers<'_>,
) -> Result<Outcome, Failure> {
    replay::replay(workload, scenario, watchers).map_err(|error| Failure::new(error, workload))
}
