//! How a message becomes a flow.

use super::Piecewise;

/// What MPI's envelope adds to every message. Tables of factors go by the size with it.
pub const ENVELOPE_BYTES: u64 = 16;

/// How a message becomes a flow.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct NetworkModel {
    /// The shape of a ping-pong between two nodes.
    pub factors: Factors,
    /// Its shape within a node, where that differs.
    pub node_factors: Factors,
    /// Bytes; each link adds this over its bandwidth to a flow's penalty.
    pub weight: f64,
    /// The TCP window in bytes; 0 for none.
    pub window: f64,
    /// Whether a flow loads its way back.
    pub cross_traffic: bool,
    /// Whether every flow lasts its latency factor, in seconds, whatever its route.
    pub constant: bool,
    /// The conflicts of the InfiniBand model, if that is the model.
    pub infiniband: Option<InfinibandFactors>,
}

impl NetworkModel {
    /// The shape of a ping-pong within a node: that between nodes, unless it has its own.
    pub fn factors_within_node(&self) -> Factors {
        let (own, common) = (self.node_factors.clone(), self.factors.clone());
        Factors {
            latency: own.latency.or(common.latency),
            bandwidth: own.bandwidth.or(common.bandwidth),
        }
    }
}

/// Whether links may be shared in steps, which is approximate, where exact sharing gets dear.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Sharing {
    /// They may.
    #[default]
    Auto,
    /// They may not, however long the replay takes.
    Exact,
}

/// How a lone message departs from "latency plus size over bandwidth", by its size.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Factors {
    /// On the route's latency. Such factors are measured, so they include any handshake.
    pub latency: Option<Piecewise<f64>>,
    /// On the flow's rate.
    pub bandwidth: Option<Piecewise<f64>>,
}

impl Factors {
    /// Both as one table, to look a size up once. An absent factor is 1.
    pub fn zipped(&self) -> Piecewise<(f64, f64)> {
        let one = Piecewise::constant(1.0);
        self.latency.as_ref().unwrap_or(&one).zip(self.bandwidth.as_ref().unwrap_or(&one))
    }
}

/// How much InfiniBand flows slow one another down.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct InfinibandFactors {
    /// βe, among flows into one host.
    pub receiving: f64,
    /// βs, among flows out of one host.
    pub sending: f64,
    /// γs, on top of βs when a destination is crowded.
    pub crowded: f64,
}

/// The network model that a TOML platform starts from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Base {
    /// Latency plus size over bandwidth.
    Plain,
    /// SimGrid's default, fitted to TCP on gigabit Ethernet.
    Smpi,
}

impl Base {
    pub(super) fn network(self) -> NetworkModel {
        match self {
            Self::Plain => NetworkModel::default(),
            Self::Smpi => super::simgrid::smpi_network(),
        }
    }
}
