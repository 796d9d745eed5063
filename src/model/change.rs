//! One typed change to the model, whatever file or flag it came from.

use rustc_hash::FxHashMap;

use super::{
    Adjustment, Base, Figure, InfinibandFactors, Model, ModelError, NetworkModel, Overhead,
    Piecewise, Progress, Sharing, Wire,
};
use crate::collective::{Library, Selection};
use crate::trace::CollectiveKind;
use crate::units::{Bandwidth, Bytes, Duration};

/// Each variant sets the figure of that name in [`Model`], or in a part of it.
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs)]
pub enum Change {
    Library(Library),
    Wire(Wire),
    Progress(Progress),
    Figure(Figure, Adjustment),
    NoiseSeed(u64),
    Sharing(Sharing),

    Base(Base),
    /// Replaces the base, wherever either was given.
    NetworkModel(NetworkModel),
    LatencyFactors(Piecewise<f64>),
    BandwidthFactors(Piecewise<f64>),
    NodeLatencyFactors(Piecewise<f64>),
    NodeBandwidthFactors(Piecewise<f64>),
    Weight(f64),
    Window(f64),
    CrossTraffic(bool),
    Infiniband(InfinibandFactors),
    LoopbackBandwidth(Bandwidth),
    LoopbackLatency(Duration),
    Precision(Duration),

    EagerBelow(Bytes),
    DetachedBelow(Bytes),
    SendOverhead(Overhead),
    ImmediateSendOverhead(Overhead),
    ReceiveOverhead(Overhead),
    ErrorsAreFatal(bool),
    TestCost(Duration),
    ProbeCost(Duration),
    ProbeUsage(f64),
    PollsGrow(bool),
    Startup(Duration),
    FinalBarrier(bool),
    Computes(bool),
    Speedups(FxHashMap<String, f64>),

    /// Names the algorithm of one collective.
    Algorithm(CollectiveKind, String),
    /// Names the rules that choose among the algorithms of every collective.
    Selector(String),
    /// Choices of algorithms that mpireplay lacks. Only a trace with a collective misses them.
    Lacking,
    /// An option that changes no time.
    Nothing,
}

impl Change {
    pub(super) fn apply(
        &self,
        model: &mut Model,
        selection: &mut Selection,
    ) -> Result<(), ModelError> {
        let network = &mut model.network;
        match self.clone() {
            // The first three have chosen the defaults that the model starts from.
            Self::Library(_) | Self::Base(_) | Self::NetworkModel(_) => {}
            Self::Lacking | Self::Nothing => {}
            Self::Progress(progress) => model.progress = progress,
            Self::Wire(wire) => model.wire = wire,
            Self::Figure(figure, adjustment) => model.figures.adjust(figure, adjustment),
            Self::NoiseSeed(seed) => model.noise_seed = seed,
            Self::Sharing(sharing) => model.sharing = sharing,

            Self::LatencyFactors(table) => network.factors.latency = Some(table),
            Self::BandwidthFactors(table) => network.factors.bandwidth = Some(table),
            Self::NodeLatencyFactors(table) => network.node_factors.latency = Some(table),
            Self::NodeBandwidthFactors(table) => network.node_factors.bandwidth = Some(table),
            Self::Weight(bytes) => network.weight = bytes,
            Self::Window(bytes) => network.window = bytes,
            Self::CrossTraffic(is_on) => network.cross_traffic = is_on,
            Self::Infiniband(factors) => network.infiniband = network.infiniband.and(Some(factors)),
            Self::LoopbackBandwidth(bandwidth) => model.loopback_bandwidth = bandwidth,
            Self::LoopbackLatency(latency) => model.loopback_latency = latency,
            Self::Precision(precision) => model.precision = precision,

            Self::EagerBelow(size) => model.thresholds.eager_below = Some(size),
            Self::DetachedBelow(size) => model.thresholds.detached_below = Some(size),
            Self::SendOverhead(overhead) => model.overheads.send = overhead,
            Self::ImmediateSendOverhead(overhead) => model.overheads.immediate_send = overhead,
            Self::ReceiveOverhead(overhead) => model.overheads.receive = overhead,
            Self::ErrorsAreFatal(is_on) => model.errors_are_fatal = is_on,
            Self::TestCost(cost) => model.polling.test = cost,
            Self::ProbeCost(cost) => model.polling.probe = cost,
            Self::ProbeUsage(share) => model.polling.usage = share,
            Self::PollsGrow(is_on) => model.polling.grows = is_on,
            Self::Startup(delay) => model.startup = delay,
            Self::FinalBarrier(is_on) => model.final_barrier = is_on,
            Self::Computes(is_on) => model.computes = is_on,
            Self::Speedups(speedups) => model.speedups = speedups,

            Self::Algorithm(kind, name) => selection.set(kind, &name)?,
            Self::Selector(name) => selection.set_selector(&name)?,
        }
        Ok(())
    }

    /// The key of this change, if it is one that SimGrid's model has no use for.
    pub fn key_of_real_mpi(&self) -> Option<&'static str> {
        match self {
            Self::Progress(_) => Some(super::keys::PROGRESS),
            Self::Wire(_) => Some(super::keys::TRANSPORT),
            Self::Figure(figure, _) => Some(figure.key()).filter(|key| key.starts_with("mpi.")),
            _ => None,
        }
    }
}
