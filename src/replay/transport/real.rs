//! The transport of a real MPI library.
//!
//! A route's latency is what a ping-pong of small messages shows, from one program to the other.
//! The processor time at each end is therefore a part of it: it keeps a rank from its next message,
//! but does not delay a lone one. A rendezvous takes three latencies. Measured factors include
//! those, so they are divided among the legs and nothing is counted twice.

use index_vec::IndexVec;

use super::{Parcel, Protocol, SendPlan};
use crate::engine::{FlowPlan, Lane, NodeLimits};
use crate::model::{ENVELOPE_BYTES, Factors, LocalityFigures, MpiFigures, Piecewise, Wire};
use crate::platform::{HostId, RouteKey};
use crate::replay::ids::ProcessId;
use crate::scenario::Scenario;
use crate::trace::Mode;
use crate::units::{Bytes, Duration};

/// The request, the answer or the read, and the data.
const LEGS_OF_A_RENDEZVOUS: f64 = 3.0;

/// What a library takes to copy one block of a datatype, apart from its bytes.
const BLOCK_COPY: Duration = Duration(2e-8);

/// The way within a node, or the way between nodes.
struct Channel {
    figures: LocalityFigures,
    /// What messages above the eager limit use.
    rendezvous: Protocol,
    /// On latency, and on bandwidth.
    factors: Piecewise<(f64, f64)>,
    /// The bytes on a link for each byte of data.
    wire_factor: f64,
    /// Whether the latency's factors were measured, and so include the handshake.
    is_measured: bool,
    has_bandwidth_factors: bool,
}

impl Channel {
    fn new(figures: LocalityFigures, rendezvous: Protocol, factors: &Factors) -> Self {
        Self {
            figures,
            rendezvous,
            factors: factors.zipped(),
            wire_factor: figures.payload_share.recip(),
            is_measured: factors.latency.is_some(),
            has_bandwidth_factors: factors.bandwidth.is_some(),
        }
    }

    /// The latencies of a whole rendezvous, and those of one of its two small legs.
    #[inline(always)]
    fn rendezvous_factors(&self, measured: f64) -> (f64, f64) {
        let whole = if self.is_measured { measured } else { LEGS_OF_A_RENDEZVOUS };
        (whole, (whole / LEGS_OF_A_RENDEZVOUS).min(1.0))
    }
}

pub(super) struct RealMpi {
    figures: MpiFigures,
    /// Between nodes, and then within one.
    channels: [Channel; 2],
    /// The factor on the latency of each process's messages, from how busy its node is.
    crowding: IndexVec<ProcessId, f64>,
    /// Whether an adapter can be asked for messages faster than it sends them.
    can_flood_adapters: bool,
    /// What a core takes to copy a byte.
    copy_pace: Duration,
}

impl RealMpi {
    /// `ranks` has the number of ranks on each host.
    pub fn new(scenario: &Scenario, ranks: &[u32]) -> Self {
        let (model, figures) = (&scenario.model, scenario.model.mpi_figures(&scenario.nominal));
        let across = match model.wire {
            Wire::Rdma => Protocol::Read,
            Wire::Tcp => Protocol::Push,
        };
        // A ping-pong has two ranks, so the factor is 1 up to there.
        let crowding = |host: &HostId| {
            let (ranks, cores) = (ranks[host.0 as usize], scenario.platform.host(*host).cores);
            let busy = f64::from(ranks.min(cores).saturating_sub(2));
            1.0 + (figures.busy_latency - 1.0) * busy / f64::from(cores.max(3) - 2)
        };
        let most_ranks = ranks.iter().copied().max().unwrap_or(1);
        Self {
            figures,
            channels: [
                Channel::new(figures.network, across, &model.network.factors),
                Channel::new(figures.node, Protocol::Copy, &model.network.factors_within_node()),
            ],
            crowding: scenario.hosts.iter().map(crowding).collect(),
            copy_pace: Duration(
                scenario.nominal.node_bandwidth.max(figures.reduce_bandwidth).0.recip(),
            ),
            can_flood_adapters: figures.adapter_gap * most_ranks.into() > figures.network.overhead,
        }
    }

    pub fn node_limits(&self) -> NodeLimits {
        let MpiFigures { is_contended, memory_bandwidth, adapter_gap, .. } = self.figures;
        NodeLimits {
            memory_bandwidth: is_contended.then_some(memory_bandwidth),
            adapter_gap: (is_contended && self.can_flood_adapters).then_some(adapter_gap),
            pair_share: self.figures.network.pair_share,
        }
    }

    #[inline(always)]
    fn channel(&self, is_within_node: bool) -> &Channel {
        &self.channels[usize::from(is_within_node)]
    }

    #[inline(always)]
    pub fn overhead(&self, is_within_node: bool) -> Duration {
        self.channel(is_within_node).figures.overhead
    }

    #[inline(always)]
    pub fn send_plan(&self, bytes: Bytes, mode: Mode, is_within_node: bool) -> SendPlan {
        let channel = self.channel(is_within_node);
        let protocol = match mode {
            _ if bytes > channel.figures.eager_limit => channel.rendezvous,
            Mode::SynchronousSend => Protocol::Acknowledged,
            _ => Protocol::Eager,
        };
        let is_detached = protocol == Protocol::Eager || mode == Mode::BufferedSend;
        SendPlan { protocol, is_detached, overlapped: channel.figures.overhead }
    }

    #[inline(always)]
    fn crowding(&self, parcel: Parcel) -> f64 {
        (self.crowding[parcel.source] + self.crowding[parcel.destination]) / 2.0
    }

    #[inline(always)]
    pub fn handshake_factor(&self, parcel: Parcel, is_within_node: bool) -> f64 {
        let channel = self.channel(is_within_node);
        let (measured, _) = channel.factors.at(parcel.bytes.0.saturating_add(ENVELOPE_BYTES));
        channel.rendezvous_factors(measured).1 * self.crowding(parcel)
    }

    #[inline(always)]
    pub fn flow_plan(&self, route: RouteKey, parcel: Parcel, protocol: Protocol) -> FlowPlan {
        let is_within_node = route.from.host == route.to.host;
        let channel = self.channel(is_within_node);
        let size = parcel.bytes.0.saturating_add(ENVELOPE_BYTES);
        let (measured, bandwidth_factor) = channel.factors.at(size);
        let (whole, signal) = channel.rendezvous_factors(measured);
        let latency_factor = match protocol {
            Protocol::Eager | Protocol::Acknowledged | Protocol::Matched => measured,
            Protocol::Read | Protocol::Copy => whole - signal,
            Protocol::Push => whole - 2.0 * signal,
        };
        let alone = size as f64 / bandwidth_factor;
        let on_wire = size as f64 * channel.wire_factor;
        let (amount, lag) = match channel.figures.pair_share {
            // What a lone message loses to its pair's full rate is delay, which a stream hides.
            Some(share) if channel.has_bandwidth_factors => (on_wire, alone - on_wire / share),
            _ => (alone * channel.wire_factor, 0.0),
        };
        let (source, destination) = (parcel.source.raw(), parcel.destination.raw());
        let lane = match protocol {
            // The receiver's core does the copying, one message after another.
            _ if is_within_node => Lane::new(destination, destination),
            // An answer waits behind the data that its connection is carrying, so the two
            // directions take turns. No process has these numbers.
            Protocol::Push => Lane::new(!source.min(destination), !source.max(destination)),
            _ => Lane::new(source, destination),
        };
        FlowPlan {
            route,
            amount,
            latency_factor: latency_factor * self.crowding(parcel),
            lag,
            lane: self.figures.is_contended.then_some(lane),
        }
    }

    pub fn packing_time(&self, blocks: u32, Bytes(bytes): Bytes) -> Duration {
        // It is processor time for a message, so it is free where that is.
        if self.figures.node.overhead.max(self.figures.network.overhead) <= Duration::ZERO {
            return Duration::ZERO;
        }
        BLOCK_COPY * blocks.into() + self.copy_pace * bytes as f64
    }

    pub fn reduction_time(&self, Bytes(bytes): Bytes) -> Duration {
        Duration(bytes as f64 / self.figures.reduce_bandwidth.0)
    }
}
