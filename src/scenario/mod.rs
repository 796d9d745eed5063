//! Everything about a replay but the trace: platform, placement, model and algorithms.
//!
//! [`Settings`] are what the user asked for. They are cheap to copy and change, which is how a
//! study makes its points. A [`Scenario`] is one set of them, checked and fitted to a workload.

mod hosts;
mod machine;
mod model;
mod options;
mod piecewise;
mod settings;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use machine::Machine;
pub use model::{InfinibandFactors, Model, NetworkModel, Overheads};
pub use options::boolean;
pub use piecewise::{Overhead, Piecewise};
pub use settings::Settings;

use crate::collective::{CollectiveError, CollectiveProblem, Selection};
use crate::diagnostic::Diagnostic;
use crate::input::InputError;
use crate::platform::{HostId, Platform, PlatformError, PlatformProblem};
use crate::units::Bytes;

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
    Input(InputError),
    #[error("unknown option `{0}`")]
    UnknownOption(String),
    #[error("unknown setting `{0}`")]
    UnknownSetting(String),
    #[error("`{value}` is no value for {name}: expected {expected}")]
    BadValue { name: String, value: String, expected: String },
    #[error("expected `\"file:line:file:line\",ratio`, with a ratio above 0")]
    BadSpeedup,
    #[error("smpi/async-small-thresh ({}) is above smpi/send-is-detached-thresh ({})", .0.0, .1.0)]
    Thresholds(Bytes, Bytes),
    #[error(
        "network/model:Constant would ignore the links of this platform; give it one without links"
    )]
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
