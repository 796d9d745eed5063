//! SMPI's transport, quirks included.
//!
//! | Size | The flow starts | The send is complete |
//! | --- | --- | --- |
//! | below the first threshold | when the send is posted | at once |
//! | below the second | when both sides are posted | at once |
//! | any other | when both sides are posted | when the flow ends |
//!
//! There is no handshake, and nothing within a node is shared: the network model's factors stand
//! for all of that.

use rustc_hash::FxHashSet;

use super::{Protocol, SendPlan};
use crate::engine::FlowPlan;
use crate::model::{ENVELOPE_BYTES, Model, Piecewise, simgrid};
use crate::platform::RouteKey;
use crate::replay::ids::ProcessId;
use crate::trace::Mode;
use crate::units::{Bytes, Duration};

pub(super) struct SimGrid {
    eager_below: Bytes,
    detached_below: Bytes,
    /// On latency and on bandwidth, between nodes and then within one.
    factors: [Piecewise<(f64, f64)>; 2],
}

impl SimGrid {
    pub fn new(model: &Model) -> Self {
        let (eager_below, detached_below) = simgrid::thresholds(model);
        let factors =
            [model.network.factors.zipped(), model.network.factors_within_node().zipped()];
        Self { eager_below, detached_below, factors }
    }

    #[inline(always)]
    pub fn send_plan(&self, bytes: Bytes, mode: Mode) -> SendPlan {
        let is_detached =
            mode == Mode::BufferedSend || (mode == Mode::Send && bytes < self.detached_below);
        let is_eager = is_detached && bytes < self.eager_below;
        let protocol = if is_eager { Protocol::Eager } else { Protocol::Matched };
        SendPlan { protocol, is_detached, overlapped: Duration::ZERO }
    }

    #[inline(always)]
    pub fn flow_plan(&self, route: RouteKey, bytes: Bytes) -> FlowPlan {
        let size = bytes.0.saturating_add(ENVELOPE_BYTES);
        let factors = &self.factors[usize::from(route.from.host == route.to.host)];
        let (latency_factor, bandwidth_factor) = factors.at(size);
        let amount = size as f64 / bandwidth_factor;
        FlowPlan { route, amount, latency_factor, lag: 0.0, lane: None }
    }
}

/// SMPI's host-aware collectives spend messages on finding the hosts, in each rank's first such
/// call on a communicator. This is who has been through that.
#[derive(Debug, Default)]
pub(in crate::replay) struct HostDiscovery {
    /// By process, for the communicator of the whole job, which most calls are on.
    of_job: Vec<bool>,
    of_others: FxHashSet<(ProcessId, u32)>,
}

impl HostDiscovery {
    #[inline(always)]
    pub fn is_done(&self, process: ProcessId, communicator: u32) -> bool {
        match communicator {
            0 => self.of_job.get(process.index()).is_some_and(|done| *done),
            _ => !self.of_others.is_empty() && self.of_others.contains(&(process, communicator)),
        }
    }

    pub fn mark_done(&mut self, process: ProcessId, communicator: u32) {
        if communicator == 0 {
            self.of_job.resize(self.of_job.len().max(process.index() + 1), false);
            self.of_job[process.index()] = true;
        } else {
            self.of_others.insert((process, communicator));
        }
    }
}
