//! The cache of routes, with what each means for the flows that take it.

use super::Network;
use crate::engine::gates::Adapter;
use crate::engine::routes::{Path, Routes};
use crate::engine::sharing::Demand;
use crate::engine::slab::NONE;
use crate::engine::{Timers, lower};
use crate::platform::{PlatformError, RouteKey};
use crate::units::Time;

/// The cache of routes is emptied when they have this many links in all. They are cheap to work out
/// again, and a larger cache would crowd the processor's own.
const CACHED_HOPS: usize = 60_000;
/// It may grow to this many once a route has come back after being dropped, as in a program's loop.
const CACHED_HOPS_OF_A_LOOP: usize = 1_000_000;

/// How full the cache of routes is, and may be.
#[derive(Debug, Default)]
pub(super) struct Room {
    hops: usize,
    /// One of the first routes that were dropped.
    dropped: Option<RouteKey>,
    is_enlarged: bool,
}

/// What every flow on a route has in common.
#[derive(Debug, Clone, Copy)]
pub(super) struct Way {
    /// The bundle that its flows share; [`NONE`] if each is tracked on its own.
    pub bundle: u32,
    pub adapter: Option<Adapter>,
    /// Whether its flows compete for nothing, as on a steady fat pipe, and so need no solver.
    pub is_private: bool,
    pub latency: f64,
    /// The seconds that a byte takes on the narrowest link; 0 if there is none.
    pub pace: f64,
    pub bound: f64,
}

impl Network<'_> {
    /// Works out a route that is not in the cache, and caches it if it is steady. A flow with no
    /// delay competes differently, and so shares no bundle.
    #[inline(never)]
    pub(super) fn find_way(
        &mut self,
        route: RouteKey,
        has_delay: bool,
        now: Time,
        timers: &mut Timers,
    ) -> Result<Way, PlatformError> {
        let mut path = self.path(route)?;
        if path.varies {
            self.catch_up(now, timers);
            path = self.path(route)?;
        }
        let leaves_node = route.from.host != route.to.host;
        let mut way = Way {
            bundle: NONE,
            adapter: leaves_node.then(|| self.gates.adapter(route.from)).flatten(),
            is_private: false,
            latency: path.latency,
            pace: if path.has_links { path.bandwidth.recip() } else { 0.0 },
            bound: self.bound(&path, 1.0),
        };
        if path.varies || self.conflicts.is_some() || !has_delay {
            return Ok(way);
        }
        let room = &mut self.room;
        room.is_enlarged |= room.dropped == Some(route);
        room.hops += self.routes.loads.len() + 1;
        if room.hops > if room.is_enlarged { CACHED_HOPS_OF_A_LOOP } else { CACHED_HOPS } {
            room.dropped = room.dropped.or_else(|| self.ways.keys().max().copied());
            room.hops = 0;
            self.ways.drain().for_each(|(_, way)| self.solver.close(way.bundle));
        }
        let penalty = if path.latency > 0.0 { path.penalty } else { 1.0 };
        way.bundle = self.solver.open(Demand { penalty, bound: way.bound }, &self.routes.loads);
        way.is_private = self.routes.loads.is_empty() && way.adapter.is_none();
        self.ways.insert(route, way);
        Ok(way)
    }

    /// The path of `route` under the nodes' limits. Its loads are left in `routes`.
    pub(super) fn path(&mut self, route: RouteKey) -> Result<Path, PlatformError> {
        if self.model.constant {
            self.routes.loads.clear();
            return Ok(Path::ONE_SECOND);
        }
        let mut path = self.routes.path(route, &mut self.solver)?;
        let is_within_node = route.from.host == route.to.host;
        path.share = self.limits.pair_share.filter(|_| !is_within_node).unwrap_or(1.0);
        // The devices of a node with a fabric have links of their own instead.
        if let Some(capacity) =
            self.limits.memory_bandwidth.filter(|_| is_within_node && !self.platform.has_fabric())
        {
            let Routes { links, loads, .. } = &mut self.routes;
            loads.push(self.resources.memory(route.from.host, capacity, links, &mut self.solver));
            path.lone_rate = lower(path.lone_rate, capacity.0);
        }
        Ok(path)
    }

    pub(super) fn bound(&self, path: &Path, slowdown: f64) -> f64 {
        let window = if self.model.window > 0.0 {
            self.model.window / (2.0 * path.latency)
        } else {
            f64::INFINITY
        };
        lower(lower(path.bandwidth * path.share, window) / slowdown, path.lone_rate)
    }
}
