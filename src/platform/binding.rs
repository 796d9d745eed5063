//! Binds ranks to their node's ports, and messages to their paths.

use super::{Endpoint, HostId, PathChoice, Platform, RouteKey, RoutingPolicy};
use crate::random::Key;
use crate::units::Bytes;

impl Platform {
    /// The endpoint of the rank that comes at `place`, from 0, among the `ranks` of `host`. Ranks
    /// take the ports in equal blocks, as launchers bind them to the nearest adapter.
    pub fn endpoint(&self, host: HostId, place: u32, ranks: u32) -> Endpoint {
        let ports = u64::from(self.layout.equipment.ports());
        Endpoint { host, port: (u64::from(place) * ports / u64::from(ranks.max(1))) as u32 }
    }

    /// Whether messages within a node go from device to device over a fabric, and not through the
    /// node's memory.
    pub fn has_fabric(&self) -> bool {
        self.layout.equipment.fabric.is_some()
    }

    /// The key of a message of `bytes`. A `flow` is the sending and the receiving rank.
    #[inline(always)]
    pub fn route_key(
        &self,
        from: Endpoint,
        to: Endpoint,
        flow: (u32, u32),
        bytes: Bytes,
    ) -> RouteKey {
        let equipment = &self.layout.equipment;
        let mut path = PathChoice::default();
        if from.host == to.host {
            return RouteKey { from, to, path };
        }
        if equipment.routing == RoutingPolicy::Ecmp {
            path = PathChoice::hashed(Key(equipment.seed).child(flow.0).child(flow.1));
        }
        if equipment.stripe_from.is_some_and(|least| bytes >= least) {
            path = path.striped();
        }
        RouteKey { from, to, path }
    }
}
