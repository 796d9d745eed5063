//! Turns a send into a plan: its protocol, the processor time on each side, and its flows.
//!
//! Every message goes through here, whether of the user, a collective or a window, and nothing else
//! reads a threshold or an overhead. A plan comes in three parts, each worked out when it is needed,
//! so that a message that waits stays small.

mod real;
mod simgrid;

use index_vec::IndexVec;

pub(super) use simgrid::HostDiscovery;

use super::ids::ProcessId;
use crate::collective::Library;
use crate::engine::{FlowPlan, NodeLimits};
use crate::model::{Overheads, Progress};
use crate::platform::{Endpoint, RouteKey};
use crate::scenario::Scenario;
use crate::trace::Mode;
use crate::units::{Bytes, Duration};
use real::RealMpi;
use simgrid::SimGrid;

/// Who sends how much to whom.
#[derive(Debug, Clone, Copy)]
pub(super) struct Parcel {
    pub source: ProcessId,
    pub destination: ProcessId,
    pub bytes: Bytes,
}

impl Parcel {
    /// A parcel of `bytes` that goes the other way.
    pub fn reply(self, bytes: Bytes) -> Self {
        Self { source: self.destination, destination: self.source, bytes }
    }
}

/// When a message's data moves.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Protocol {
    /// As soon as the send is posted.
    Eager,
    /// As soon as both sides are posted, with no handshake, whatever the ranks are doing.
    Matched,
    /// The receiver's adapter reads it, once the receiver has seen the request inside MPI.
    Read,
    /// The receiver's own core copies it, and so only while it waits inside MPI.
    Copy,
    /// The receiver answers the request inside MPI, and the sender then writes it, inside MPI too.
    Push,
    /// As soon as the send is posted, but the sender waits to hear of the match.
    Acknowledged,
}

impl Protocol {
    /// Whether it is one for messages above a real library's eager limit.
    pub fn has_handshake(self) -> bool {
        matches!(self, Self::Read | Self::Copy | Self::Push)
    }
}

/// The sender's part of a plan.
#[derive(Debug, Clone, Copy)]
pub(super) struct SendPlan {
    pub protocol: Protocol,
    /// Whether the send is complete as soon as it is posted.
    pub is_detached: bool,
    /// The processor time after the post, while the message is on its way.
    pub overlapped: Duration,
}

/// The processor time that a receive takes.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct ReceiveCost {
    /// What a rank that is already waiting spends while the message is on its way.
    pub overlapped: Duration,
    /// What it spends after the arrival.
    pub added: Duration,
}

impl ReceiveCost {
    #[inline(always)]
    pub fn total(self) -> Duration {
        self.overlapped + self.added
    }
}

enum Kind {
    SimGrid(SimGrid),
    Real(Box<RealMpi>),
}

pub(super) struct Transport<'r> {
    kind: Kind,
    scenario: &'r Scenario,
    endpoints: IndexVec<ProcessId, Endpoint>,
    /// Whether any process has [`Overheads`], which come on top of either kind.
    has_overheads: bool,
}

impl<'r> Transport<'r> {
    pub fn new(scenario: &'r Scenario) -> Self {
        let (model, hosts) = (&scenario.model, &scenario.hosts);
        let mut ranks = vec![0u32; scenario.platform.host_count()];
        let places = hosts.iter().map(|host| {
            ranks[host.0 as usize] += 1;
            ranks[host.0 as usize] - 1
        });
        let places: Vec<u32> = places.collect();
        let endpoints = hosts
            .iter()
            .zip(places)
            .map(|(&host, place)| scenario.platform.endpoint(host, place, ranks[host.0 as usize]));
        Self {
            kind: match model.library {
                Library::SimGrid => Kind::SimGrid(SimGrid::new(model)),
                _ => Kind::Real(Box::new(RealMpi::new(scenario, &ranks))),
            },
            scenario,
            endpoints: endpoints.collect(),
            has_overheads: model.overheads.are_set() || !scenario.host_overheads.is_empty(),
        }
    }

    /// What the engine must share out among the flows of each node.
    pub fn node_limits(&self) -> NodeLimits {
        match &self.kind {
            Kind::SimGrid(_) => NodeLimits::default(),
            Kind::Real(real) => real.node_limits(),
        }
    }

    /// Whether handshakes and background collectives move only while their rank is inside MPI.
    pub fn needs_progress(&self) -> bool {
        matches!(self.kind, Kind::Real(_)) && self.scenario.model.progress == Progress::Calls
    }

    /// Whether a wildcard receive takes data that is on its way before older sends that wait.
    pub fn prefers_eager_data(&self) -> bool {
        matches!(self.kind, Kind::SimGrid(_))
    }

    #[inline(always)]
    pub fn route(&self, Parcel { source, destination, bytes }: Parcel) -> RouteKey {
        let (from, to) = (self.endpoints[source], self.endpoints[destination]);
        self.scenario.platform.route_key(from, to, (source.raw(), destination.raw()), bytes)
    }

    #[inline(always)]
    fn is_within_node(&self, parcel: Parcel) -> bool {
        self.endpoints[parcel.source].host == self.endpoints[parcel.destination].host
    }

    fn overheads(&self, process: ProcessId) -> &'r Overheads {
        let own = self.scenario.host_overheads.get(&self.endpoints[process].host);
        own.unwrap_or(&self.scenario.model.overheads)
    }

    /// Whether any send has a [`Self::cost_before`].
    #[inline(always)]
    pub fn has_costs_before(&self) -> bool {
        self.has_overheads
    }

    /// The processor time before a send is posted.
    #[inline(always)]
    pub fn cost_before(&self, parcel: Parcel, mode: Mode, is_blocking: bool) -> Duration {
        if !self.has_overheads {
            Duration::ZERO
        } else if !is_blocking {
            self.overheads(parcel.source).immediate_send.of(parcel.bytes)
        } else if self.send_plan(parcel, mode).is_detached {
            self.overheads(parcel.source).send.of(parcel.bytes)
        } else {
            Duration::ZERO
        }
    }

    #[inline(always)]
    pub fn send_plan(&self, parcel: Parcel, mode: Mode) -> SendPlan {
        match &self.kind {
            Kind::SimGrid(simgrid) => simgrid.send_plan(parcel.bytes, mode),
            Kind::Real(real) => real.send_plan(parcel.bytes, mode, self.is_within_node(parcel)),
        }
    }

    /// The flow of the message's data.
    #[inline(always)]
    pub fn flow_plan(&self, parcel: Parcel, protocol: Protocol) -> FlowPlan {
        match &self.kind {
            Kind::SimGrid(simgrid) => simgrid.flow_plan(self.route(parcel), parcel.bytes),
            Kind::Real(real) => real.flow_plan(self.route(parcel), parcel, protocol),
        }
    }

    /// What a request, an answer or a notice of this message takes, as a multiple of its route's latency.
    #[inline(always)]
    pub fn handshake_factor(&self, parcel: Parcel) -> f64 {
        match &self.kind {
            Kind::SimGrid(_) => 0.0,
            Kind::Real(real) => real.handshake_factor(parcel, self.is_within_node(parcel)),
        }
    }

    #[inline(always)]
    pub fn receive_cost(&self, parcel: Parcel, is_detached: bool) -> ReceiveCost {
        let overlapped = match &self.kind {
            Kind::SimGrid(_) => Duration::ZERO,
            Kind::Real(real) => real.overhead(self.is_within_node(parcel)),
        };
        let mut added = Duration::ZERO;
        if self.has_overheads && is_detached {
            added = self.overheads(parcel.destination).receive.of(parcel.bytes);
            // Each overhead is a sleep of its own, and so no shorter than the precision.
            if added > Duration::ZERO {
                added = added.max(self.scenario.model.precision);
            }
        }
        ReceiveCost { overlapped, added }
    }

    /// How long a core takes to gather `blocks` into one buffer of `bytes`, or to spread them out.
    pub fn packing_time(&self, blocks: u32, bytes: Bytes) -> Duration {
        match &self.kind {
            Kind::SimGrid(_) => Duration::ZERO,
            Kind::Real(real) => real.packing_time(blocks, bytes),
        }
    }

    /// How long a core takes to combine `bytes` with as many of its own.
    pub fn reduction_time(&self, bytes: Bytes) -> Duration {
        match &self.kind {
            Kind::SimGrid(_) => Duration::ZERO,
            Kind::Real(real) => real.reduction_time(bytes),
        }
    }
}
