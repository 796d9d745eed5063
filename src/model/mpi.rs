//! The figures that our own keys name, and what a real MPI library makes of them on a platform.
//!
//! Most defaults follow from the platform, so that a data sheet is enough to start with.
//! `docs/accuracy.md` says where the constants come from.

use strum::EnumCount;

use super::{Adjustment, ENVELOPE_BYTES, Factors, Model, keys};
use crate::collective::Library;
use crate::units::{Bandwidth, Bytes, Duration};

/// The share of a small message's latency that each of its ends spends on it, between nodes.
const OVERHEAD_SHARE: f64 = 0.23;
/// Past this, latency is distance and not software.
const LONGEST_OVERHEAD: Duration = Duration(5e-6);
/// The share of that latency for which a message occupies its adapter.
const ADAPTER_SHARE: f64 = 0.025;
const LONGEST_ADAPTER_GAP: Duration = Duration(1e-6);
/// Within a node, the latency is nearly all processor time, up to this.
const LONGEST_NODE_OVERHEAD: Duration = Duration(6e-7);
const MEMORY_PER_CORE: Bandwidth = Bandwidth(1.5e9);
const REDUCE_BANDWIDTH: Bandwidth = Bandwidth(3.2e9);
const BUSY_LATENCY: f64 = 2.0;

/// How a real library reaches other nodes.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Wire {
    /// The receiver's adapter reads a large message from the sender's memory.
    #[default]
    Rdma,
    /// The sender writes it to a socket.
    Tcp,
}

/// What drives a real library's handshakes and background collectives.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Progress {
    /// The rank's own calls that wait or test.
    #[default]
    Calls,
    /// A thread or an adapter, while the rank computes.
    Thread,
}

/// A number that a key of the TOML platform, `--set` and `--vary` can set or scale.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    strum::EnumCount,
    strum::EnumIter,
    strum::EnumString,
    strum::IntoStaticStr,
)]
pub enum Figure {
    /// The largest message to another node that does not wait for its receiver.
    #[strum(serialize = "mpi.eager_limit")]
    EagerLimit,
    /// The largest such message within a node.
    #[strum(serialize = "mpi.node_eager_limit")]
    NodeEagerLimit,
    /// The processor time at each end of a message between nodes.
    #[strum(serialize = "mpi.overhead")]
    Overhead,
    /// The processor time at each end of a message within a node.
    #[strum(serialize = "mpi.node_overhead")]
    NodeOverhead,
    /// The messages that an adapter can send in a second.
    #[strum(serialize = "mpi.message_rate")]
    MessageRate,
    /// What all the messages within one node can move together.
    #[strum(serialize = "mpi.memory_bandwidth")]
    MemoryBandwidth,
    /// The bytes that a core reduces in a second.
    #[strum(serialize = "mpi.reduce_bandwidth")]
    ReduceBandwidth,
    /// The share of a link that one pair of ranks can use.
    #[strum(serialize = "mpi.pair_share")]
    PairShare,
    /// The share of a link's rate that is left for data by the headers of its frames.
    #[strum(serialize = "mpi.payload_share")]
    PayloadShare,
    /// The factor on latency when every core of a node has a rank.
    #[strum(serialize = "mpi.busy_latency")]
    BusyLatency,
    /// How often the system takes a core away.
    #[strum(serialize = "noise.period")]
    NoisePeriod,
    /// For how long it does.
    #[strum(serialize = "noise.duration")]
    NoiseDuration,
    /// What a read or write of a file takes before its data moves.
    #[strum(serialize = "files.latency")]
    FileLatency,
    /// What one node can read and write.
    #[strum(serialize = "files.node_bandwidth")]
    FileNodeBandwidth,
    /// What the whole file system can.
    #[strum(serialize = "files.bandwidth")]
    FileBandwidth,
}

impl Figure {
    /// Its name in a TOML platform, `--set` and `--vary`.
    pub fn key(self) -> &'static str {
        self.into()
    }
}

/// What has been said of each [`Figure`].
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Figures([Adjustment; Figure::COUNT]);

impl Figures {
    pub(super) fn adjust(&mut self, figure: Figure, next: Adjustment) {
        self.0[figure as usize] = self.0[figure as usize].then(next);
    }

    /// The figure, starting from `default` unless it was given.
    pub fn get(&self, figure: Figure, default: f64) -> f64 {
        self.0[figure as usize].of(default)
    }

    /// The figure, if it was given a value.
    pub fn given(&self, figure: Figure) -> Option<f64> {
        let adjustment = self.0[figure as usize];
        adjustment.value.map(|value| adjustment.of(value))
    }
}

/// Where the two ends of a message are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Locality {
    /// On one node.
    Node,
    /// On two.
    Network,
}

/// What the defaults need to know of a platform.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Nominal {
    /// The latency of the route between two neighbouring nodes.
    pub latency: Duration,
    /// The latency of the route within a node.
    pub node_latency: Duration,
    /// The bandwidth of that route.
    pub node_bandwidth: Bandwidth,
    /// The cores of a node.
    pub cores: u32,
    /// Whether a what-if has made messages free.
    pub is_ideal: bool,
    /// Whether a what-if has given each message every resource to itself.
    pub is_uncontended: bool,
}

/// The figures of a real library on one platform.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct MpiFigures {
    /// For messages within a node.
    pub node: LocalityFigures,
    /// For messages between nodes.
    pub network: LocalityFigures,
    /// Whether messages share adapters, memory and connections.
    pub is_contended: bool,
    /// The time between two messages of an adapter.
    pub adapter_gap: Duration,
    /// What the messages within one node can move together.
    pub memory_bandwidth: Bandwidth,
    /// What one core reduces.
    pub reduce_bandwidth: Bandwidth,
    /// The factor on latency when every core of a node has a rank.
    pub busy_latency: f64,
}

/// The figures that differ within a node and between nodes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LocalityFigures {
    /// The largest message that does not wait for its receiver.
    pub eager_limit: Bytes,
    /// The processor time at each end of a message. It is a part of the latency, not added to it.
    pub overhead: Duration,
    /// The share of the route's bandwidth that one pair can use, if that was measured apart from
    /// the ping-pong's shape.
    pub pair_share: Option<f64>,
    /// The share of what the route carries that is data.
    pub payload_share: f64,
}

impl Model {
    /// The figures of the library, on a platform like `nominal`.
    pub fn mpi_figures(&self, nominal: &Nominal) -> MpiFigures {
        let (figures, network) = (&self.figures, &self.network);
        let within_node = network.factors_within_node();
        let smallest = |factors: &Factors| factors.zipped().at(ENVELOPE_BYTES).0;
        let latency = nominal.latency * smallest(&network.factors);
        let node_latency = nominal.node_latency * smallest(&within_node);
        let overhead = |figure, default: Duration| match nominal.is_ideal {
            true => Duration::ZERO,
            // SimGrid's overheads stand for the same processor time.
            false if self.overheads.are_set() => Duration(figures.get(figure, 0.0)),
            false => Duration(figures.get(figure, default.0)),
        };
        let gap = (latency * ADAPTER_SHARE).min(LONGEST_ADAPTER_GAP);
        // A lone message must be able to go as fast as its ping-pong does.
        let shares_shape = network.node_factors.bandwidth.is_none();
        let fastest =
            within_node.bandwidth.filter(|_| shares_shape).map_or(1.0, |table| table.largest());
        let memory = (MEMORY_PER_CORE * nominal.cores.into()).max(nominal.node_bandwidth * fastest);
        MpiFigures {
            node: LocalityFigures {
                eager_limit: self.eager_limit(Locality::Node),
                overhead: overhead(Figure::NodeOverhead, node_latency.min(LONGEST_NODE_OVERHEAD)),
                pair_share: network.node_factors.bandwidth.as_ref().map(|_| 1.0),
                payload_share: 1.0,
            },
            network: LocalityFigures {
                eager_limit: self.eager_limit(Locality::Network),
                overhead: overhead(
                    Figure::Overhead,
                    (latency * OVERHEAD_SHARE).min(LONGEST_OVERHEAD),
                ),
                pair_share: Some(figures.get(Figure::PairShare, 1.0).min(1.0))
                    .filter(|share| *share < 1.0 || figures.given(Figure::PairShare).is_some()),
                payload_share: figures.get(Figure::PayloadShare, 1.0).min(1.0),
            },
            is_contended: !nominal.is_ideal && !nominal.is_uncontended,
            adapter_gap: Duration(figures.get(Figure::MessageRate, gap.0.recip()).recip()),
            memory_bandwidth: Bandwidth(figures.get(Figure::MemoryBandwidth, memory.0)),
            reduce_bandwidth: Bandwidth(figures.get(Figure::ReduceBandwidth, REDUCE_BANDWIDTH.0)),
            busy_latency: figures.get(Figure::BusyLatency, BUSY_LATENCY).max(1.0),
        }
    }

    /// Each key that is in force on a platform like `nominal`, with its value for people.
    pub fn describe(&self, nominal: &Nominal) -> Vec<(&'static str, String)> {
        let mut keys = vec![(keys::MPI, self.library.to_string())];
        if self.library != Library::SimGrid {
            let MpiFigures {
                node, network, adapter_gap, memory_bandwidth, reduce_bandwidth, ..
            } = self.mpi_figures(nominal);
            keys.push((keys::TRANSPORT, self.wire.to_string()));
            let figures = [
                (Figure::EagerLimit, network.eager_limit.to_string()),
                (Figure::NodeEagerLimit, node.eager_limit.to_string()),
                (Figure::Overhead, network.overhead.to_string()),
                (Figure::NodeOverhead, node.overhead.to_string()),
                (Figure::MessageRate, format!("{:.2e}", adapter_gap.0.recip())),
                (Figure::MemoryBandwidth, memory_bandwidth.to_string()),
                (Figure::ReduceBandwidth, reduce_bandwidth.to_string()),
            ];
            keys.extend(figures.map(|(figure, value)| (figure.key(), value)));
        }
        if let Ok(Some(noise)) = self.noise() {
            keys.push((Figure::NoisePeriod.key(), noise.period.to_string()));
            keys.push((Figure::NoiseDuration.key(), noise.duration.to_string()));
            keys.push((keys::NOISE_SEED, self.noise_seed.to_string()));
        }
        keys
    }

    fn eager_limit(&self, locality: Locality) -> Bytes {
        let (figure, observed) = match (locality, self.library, self.wire) {
            (Locality::Node, Library::Mpich, _) => (Figure::NodeEagerLimit, 8112),
            (Locality::Node, Library::OpenMpi4, _) => (Figure::NodeEagerLimit, 4040),
            (Locality::Node, ..) => (Figure::NodeEagerLimit, 4016),
            (Locality::Network, _, Wire::Rdma) => (Figure::EagerLimit, 16_384),
            (Locality::Network, Library::Mpich, Wire::Tcp) => (Figure::EagerLimit, 131_072),
            (Locality::Network, Library::OpenMpi4, Wire::Tcp) => (Figure::EagerLimit, 65_480),
            (Locality::Network, _, Wire::Tcp) => (Figure::EagerLimit, 65_456),
        };
        // A real library has one limit where SimGrid has two: below it, a send does not block.
        let below = |threshold: Option<Bytes>| threshold.map(|size| size.0.saturating_sub(1));
        let default = below(self.thresholds.detached_below)
            .unwrap_or_else(|| below(self.thresholds.eager_below).unwrap_or(0).max(observed));
        Bytes(self.figures.get(figure, default as f64) as u64)
    }
}
