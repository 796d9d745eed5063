//! Everything but the platform that decides how long things take, as typed figures.
//!
//! XML's `<config>`, a TOML platform, `--cfg` and `--set` each yield [`Change`]s, and [`Model::new`]
//! applies them in this order:
//!
//! 1. The MPI library, which brings the defaults of everything else.
//! 2. The network model, which brings the defaults of the network's figures.
//! 3. The platform file's other changes: its own keys, then its SimGrid options.
//! 4. Those of the command line, from left to right.
//!
//! `keys` maps our own key names onto changes, and `simgrid` maps SimGrid's option names.

mod adjustment;
mod change;
mod error;
mod files;
pub mod keys;
mod mpi;
mod network;
mod noise;
mod piecewise;
pub mod simgrid;

use rustc_hash::FxHashMap;

pub use adjustment::Adjustment;
pub use change::Change;
pub use error::{ModelError, ModelProblem};
pub use files::FileSystem;
pub use mpi::{Figure, Figures, LocalityFigures, MpiFigures, Nominal, Progress, Wire};
pub use network::{Base, ENVELOPE_BYTES, Factors, InfinibandFactors, NetworkModel, Sharing};
pub use noise::Noise;
pub use piecewise::{Overhead, Piecewise};

use crate::collective::{Library, Selection};
use crate::units::{Bandwidth, Bytes, Duration};

/// The timing model of one replay.
#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    /// Whose protocols and collectives these are.
    pub library: Library,
    /// How a real library reaches other nodes.
    pub wire: Wire,
    /// What drives a real library's handshakes and background collectives.
    pub progress: Progress,
    /// What the user has said of the figures that our own keys name.
    pub figures: Figures,
    /// How a message becomes a flow.
    pub network: NetworkModel,
    /// Whether the flows' rates may be approximate.
    pub sharing: Sharing,
    /// Flows that begin or end closer together than this do so at once.
    pub precision: Duration,
    /// The sizes at which the protocol changes, where SimGrid's options give them.
    pub thresholds: Thresholds,
    /// What a rank spends on each message on top of the latency, unless its host says otherwise.
    pub overheads: Overheads,
    /// Whether a receive that is too small is an error.
    pub errors_are_fatal: bool,
    /// What tests and polls cost.
    pub polling: Polling,
    /// When ranks start.
    pub startup: Duration,
    /// Whether ranks end with a barrier.
    pub final_barrier: bool,
    /// Whether `compute` lines take time.
    pub computes: bool,
    /// Speed-ups of the computation between two source locations, by `file:line:file:line`.
    pub speedups: FxHashMap<String, f64>,
    /// The bandwidth of the link that a host has to itself by default.
    pub loopback_bandwidth: Bandwidth,
    /// The latency of that link.
    pub loopback_latency: Duration,
    /// Decides how the nodes' noise is out of step.
    pub noise_seed: u64,
}

/// The sizes at which a message changes protocol.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Thresholds {
    /// Smaller messages leave before their receive is posted.
    pub eager_below: Option<Bytes>,
    /// Smaller messages do not block their sender.
    pub detached_below: Option<Bytes>,
}

/// The time that a rank spends on its messages, on top of their time in the network.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Overheads {
    /// Before a blocking send that does not wait for its receiver.
    pub send: Overhead,
    /// Before any non-blocking send.
    pub immediate_send: Overhead,
    /// On collecting a message whose sender did not wait.
    pub receive: Overhead,
}

impl Overheads {
    /// Whether any of the three takes time.
    pub fn are_set(&self) -> bool {
        self.send.is_set() || self.immediate_send.is_set() || self.receive.is_set()
    }
}

/// The cost of looking for a message or a completion without waiting for it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Polling {
    /// What a first test costs.
    pub test: Duration,
    /// What a first poll for a message of unknown size costs. With 0, the rank simply waits.
    pub probe: Duration,
    /// The share of a core that such a poll uses.
    pub usage: f64,
    /// Whether each failure makes the next test or poll longer.
    pub grows: bool,
}

impl Polling {
    const SIMGRID: Self =
        Self { test: Duration(1e-4), probe: Duration(1e-4), usage: 1.0, grows: true };
    /// A real test is one pass over the library's queues.
    const REAL: Self =
        Self { test: Duration(5e-8), probe: Duration::ZERO, usage: 1.0, grows: false };
}

impl Model {
    /// The model and the algorithms that `changes` describe; those of the file come first.
    pub fn new<'c>(
        changes: impl Iterator<Item = &'c Change> + Clone,
    ) -> Result<(Self, Selection), ModelError> {
        let (mut library, mut base, mut named) = (None, None, None);
        for change in changes.clone() {
            match change {
                Change::Library(chosen) => library = Some(*chosen),
                Change::Base(chosen) => base = Some(*chosen),
                Change::NetworkModel(chosen) => named = Some(chosen),
                _ => {}
            }
        }
        let library = library.unwrap_or(match base {
            Some(Base::Plain) => Library::OpenMpi,
            Some(Base::Smpi) | None => Library::SimGrid,
        });
        let base =
            base.unwrap_or(if library == Library::SimGrid { Base::Smpi } else { Base::Plain });
        let network = named.cloned().unwrap_or_else(|| base.network());

        let (mut model, mut selection) = (Self::of(library, network), Selection::default());
        selection.set_library(library);
        for change in changes {
            change.apply(&mut model, &mut selection)?;
        }
        simgrid::check(&model)?;
        model.noise()?;
        Ok((model, selection))
    }

    fn of(library: Library, network: NetworkModel) -> Self {
        Self {
            library,
            wire: Wire::default(),
            progress: Progress::default(),
            figures: Figures::default(),
            network,
            precision: Duration(1e-9),
            thresholds: Thresholds::default(),
            overheads: Overheads::default(),
            errors_are_fatal: true,
            polling: if library == Library::SimGrid { Polling::SIMGRID } else { Polling::REAL },
            startup: Duration::ZERO,
            final_barrier: false,
            computes: true,
            speedups: FxHashMap::default(),
            loopback_bandwidth: Bandwidth(1e10),
            loopback_latency: Duration::ZERO,
            noise_seed: 1,
            sharing: Sharing::default(),
        }
    }
}

/// SimGrid's defaults.
impl Default for Model {
    fn default() -> Self {
        Self::of(Library::SimGrid, Base::Smpi.network())
    }
}
