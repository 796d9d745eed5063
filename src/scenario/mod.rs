//! Everything about a replay but the trace: platform, placement, model and algorithms.
//!
//! [`Settings`] are what the user asked for. They are cheap to copy and change, which is how a
//! study makes its points. A [`Scenario`] is one set of them, checked and fitted to a workload.

mod hosts;
mod machine;
mod memory;
mod modelling;
mod settings;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use machine::Machine;
pub use settings::Settings;

use crate::collective::{CollectiveError, CollectiveProblem, Selection};
use crate::diagnostic::Diagnostic;
use crate::model::{Model, ModelError, ModelProblem, Nominal, Overheads, simgrid};
use crate::platform::{HostId, Platform, PlatformError, PlatformProblem};

/// The conditions of one replay.
#[derive(Debug, Clone)]
pub struct Scenario {
    /// The machine.
    pub platform: Arc<Platform>,
    /// Its file, or its built-in name.
    pub platform_name: String,
    /// The host of each process. Processes are the ranks of the first job, then of the second...
    pub hosts: Vec<HostId>,
    /// The timing model.
    pub model: Model,
    /// What the model's defaults go by on this platform.
    pub nominal: Nominal,
    /// The overheads of the hosts that have their own.
    pub host_overheads: FxHashMap<HostId, Overheads>,
    /// The algorithms of the collectives.
    pub selection: Selection,
    /// The placement, what-ifs and options that made it, by key and as typed.
    pub asked: Vec<(String, String)>,
    /// What the user may not have meant.
    pub warnings: Vec<String>,
}

impl Scenario {
    /// The same conditions for other processes, on some of the same hosts.
    pub fn with_hosts(&self, hosts: Vec<HostId>) -> Self {
        Self {
            platform: Arc::clone(&self.platform),
            platform_name: self.platform_name.clone(),
            hosts,
            model: self.model.clone(),
            nominal: self.nominal,
            host_overheads: self.host_overheads.clone(),
            selection: self.selection.clone(),
            asked: self.asked.clone(),
            warnings: Vec::new(),
        }
    }
}

/// Settings that cannot be used.
pub type ScenarioError = Diagnostic<ScenarioProblem>;

/// What is wrong with the settings. Each variant's message says it all.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum ScenarioProblem {
    #[error(transparent)]
    Platform(PlatformProblem),
    #[error(transparent)]
    Collective(CollectiveProblem),
    #[error(transparent)]
    Model(ModelProblem),
    #[error("unknown setting `{0}`")]
    UnknownSetting(String),
    #[error("`{value}` is no value for {name}: expected {expected}")]
    BadValue { name: String, value: String, expected: String },
    #[error("{}", simgrid::CONSTANT_WITH_LINKS)]
    ConstantWithLinks,
    #[error("job `{job}` asks for host number {place}, but there are {places}, from 0")]
    NoSuchPlace { job: String, place: u32, places: usize },
}

impl From<PlatformError> for ScenarioError {
    fn from(error: PlatformError) -> Self {
        error.map(ScenarioProblem::Platform)
    }
}

impl From<CollectiveError> for ScenarioError {
    fn from(error: CollectiveError) -> Self {
        error.map(ScenarioProblem::Collective)
    }
}

impl From<ModelError> for ScenarioError {
    fn from(error: ModelError) -> Self {
        error.map(ScenarioProblem::Model)
    }
}
