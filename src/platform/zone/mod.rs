//! Zones: each routes between its own members, which are hosts, routers or other zones.

mod graph;
mod landmarks;
mod search;
mod shortest;
mod star;

use rustc_hash::FxHashMap;

pub use graph::{Graph, Hop, Search};
pub use shortest::Paths;
pub use star::Star;

use super::HostId;
use super::cluster::Cluster;
use super::resource::Origin;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ZoneId(pub u32);

/// An end of a route.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Point {
    Host(HostId),
    Router(u32),
}

/// A place in a zone. Members are numbered in the order of their declaration.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Seat {
    pub zone: ZoneId,
    pub member: u32,
}

#[derive(Debug)]
pub enum Routing {
    /// No member can reach another.
    None,
    Graph(Graph),
    Star(Star),
    Cluster(Box<Cluster>),
}

#[derive(Debug)]
pub struct Zone {
    pub name: String,
    /// Its place in the zone around it; the root has none.
    pub seat: Option<Seat>,
    pub depth: u32,
    pub members: u32,
    pub routing: Routing,
    /// Routes that override the routing between two points.
    pub point_bypasses: FxHashMap<(Point, Point), Hop>,
    /// Routes that override it between everything in two zones.
    pub zone_bypasses: FxHashMap<(ZoneId, ZoneId), Hop>,
    pub origin: Origin,
}

impl Zone {
    pub fn new(
        name: &str,
        seat: Option<Seat>,
        depth: u32,
        routing: Routing,
        origin: Origin,
    ) -> Self {
        Self {
            name: name.to_owned(),
            seat,
            depth,
            members: 0,
            routing,
            point_bypasses: FxHashMap::default(),
            zone_bypasses: FxHashMap::default(),
            origin,
        }
    }
}
