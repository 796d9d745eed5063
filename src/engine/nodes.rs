//! What flows share besides the platform's links: the memory of a node, and the way to storage.

use rustc_hash::FxHashMap;

use super::routes::Links;
use super::sharing::{Load, Solver};
use crate::model::FileSystem;
use crate::platform::HostId;
use crate::units::{Bandwidth, Duration};

/// The limits that a node puts on its flows. By default there is none.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct NodeLimits {
    /// What all the flows within one node can move together.
    pub memory_bandwidth: Option<Bandwidth>,
    /// The least time between two flows that leave one adapter.
    pub adapter_gap: Option<Duration>,
    /// The share of its route's bandwidth that one flow between two nodes can use.
    pub pair_share: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Resource {
    Memory(HostId),
    /// A node's connection to the file system.
    Client(HostId),
    Storage,
}

/// Each of them is a link of the solver, from its first use on.
#[derive(Debug, Default)]
pub(super) struct Resources(FxHashMap<Resource, u32>);

impl Resources {
    fn load(
        &mut self,
        resource: Resource,
        capacity: Bandwidth,
        links: &mut Links,
        solver: &mut Solver,
    ) -> Load {
        let link =
            *self.0.entry(resource).or_insert_with(|| links.add_unrouted(capacity.0, solver));
        Load { link, coefficient: 1.0 }
    }

    pub fn memory(
        &mut self,
        host: HostId,
        capacity: Bandwidth,
        links: &mut Links,
        solver: &mut Solver,
    ) -> Load {
        self.load(Resource::Memory(host), capacity, links, solver)
    }

    pub fn storage(
        &mut self,
        host: HostId,
        system: &FileSystem,
        links: &mut Links,
        solver: &mut Solver,
    ) -> [Load; 2] {
        [(Resource::Client(host), system.node_bandwidth), (Resource::Storage, system.bandwidth)]
            .map(|(resource, capacity)| self.load(resource, capacity, links, solver))
    }
}
