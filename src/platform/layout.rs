//! The one form to which every platform file lowers: hosts, links and a tree of zones.

use std::sync::Arc;

use super::error::{PlatformError, PlatformProblem, duplicate, over_limit};
use super::names::{Names, Naming};
use super::resource::{HostId, HostSpec, LinkId, LinkSpec, Origin};
use super::runs::Runs;
pub use super::source::Source;
use super::zone::{Point, Routing, Seat, Zone, ZoneId};
use super::{MAX_HOSTS, MAX_LINKS, MAX_ZONE_DEPTH};

/// The first ids of some cables. Both are the same if the directions share one link.
#[derive(Debug, Clone, Copy)]
pub struct Cables {
    up: LinkId,
    down: LinkId,
}

impl Cables {
    pub fn new(up: LinkId, down: LinkId) -> Self {
        Self { up, down }
    }

    #[inline]
    pub fn up(self, index: u32) -> LinkId {
        LinkId(self.up.0 + index)
    }

    #[inline]
    pub fn down(self, index: u32) -> LinkId {
        LinkId(self.down.0 + index)
    }
}

#[derive(Debug, Default)]
pub struct Layout {
    pub source: Arc<Source>,
    pub hosts: Runs<HostSpec>,
    pub links: Runs<LinkSpec>,
    pub host_names: Names,
    pub link_names: Names,
    pub router_names: Names,
    pub zones: Vec<Zone>,
    /// The seat of each run's first host; the others follow it.
    host_seats: Runs<Seat>,
    router_seats: Vec<Seat>,
    /// For the hosts that have no route of their own to themselves.
    pub default_loopback: Option<LinkId>,
    /// How many hosts the fat trees so far hold; it shifts the next tree's choice of cables.
    pub fat_tree_hosts: u32,
    /// How many ranks fill a node; none where SimGrid's placement is the default.
    pub ranks_per_node: Option<u32>,
}

impl Layout {
    pub fn new(source: Arc<Source>) -> Self {
        Self { source, ..Self::default() }
    }

    pub fn blame(&self, problem: PlatformProblem, origin: Origin) -> PlatformError {
        PlatformError::from(problem).at(origin.map(|offset| self.source.line(offset)))
    }

    #[inline]
    pub fn zone(&self, id: ZoneId) -> &Zone {
        &self.zones[id.0 as usize]
    }

    pub fn zone_mut(&mut self, id: ZoneId) -> &mut Zone {
        &mut self.zones[id.0 as usize]
    }

    #[inline]
    pub fn seat(&self, point: Point) -> Seat {
        match point {
            Point::Host(host) => {
                let (first, offset) = self.host_seats.locate(host.0);
                Seat { zone: first.zone, member: first.member + offset }
            }
            Point::Router(router) => self.router_seats[router as usize],
        }
    }

    /// `zone`, then each zone around it.
    pub fn ancestry(&self, zone: ZoneId) -> impl Iterator<Item = ZoneId> + Clone {
        std::iter::successors(Some(zone), |zone| Some(self.zone(*zone).seat?.zone))
    }

    pub fn point_name(&self, point: Point) -> String {
        match point {
            Point::Host(host) => self.host_names.name(host.0),
            Point::Router(router) => self.router_names.name(router),
        }
    }

    pub fn find_point(&self, name: &str) -> Option<Point> {
        let host = self.host_names.find(name).map(|host| Point::Host(HostId(host)));
        host.or_else(|| self.router_names.find(name).map(Point::Router))
    }

    /// Adds a zone inside `parent`; the root has none.
    pub fn add_zone(
        &mut self,
        parent: Option<ZoneId>,
        name: &str,
        routing: Routing,
        origin: Origin,
    ) -> Result<ZoneId, PlatformError> {
        let depth = parent.map_or(0, |parent| self.zone(parent).depth + 1);
        if depth > MAX_ZONE_DEPTH {
            return Err(over_limit("zones inside one another", MAX_ZONE_DEPTH));
        }
        let seat = parent.map(|parent| self.take_seats(parent, 1));
        self.zones.push(Zone::new(name, seat, depth, routing, origin));
        Ok(ZoneId(self.zones.len() as u32 - 1))
    }

    /// Returns the seat of the first.
    pub fn add_hosts(
        &mut self,
        zone: ZoneId,
        naming: Naming,
        spec: HostSpec,
    ) -> Result<Seat, PlatformError> {
        let count = within_limit("hosts", MAX_HOSTS, self.hosts.len(), naming.count())?;
        self.host_names.add(naming).map_err(|name| duplicate("host", &name))?;
        let seat = self.take_seats(zone, count);
        self.hosts.push(count, spec);
        self.host_seats.push(count, seat);
        Ok(seat)
    }

    pub fn add_router(&mut self, zone: ZoneId, name: &str) -> Result<Seat, PlatformError> {
        let added = self.router_names.add(Naming::One(name.to_owned()));
        added.map_err(|name| duplicate("router", &name))?;
        let seat = self.take_seats(zone, 1);
        self.router_seats.push(seat);
        Ok(seat)
    }

    /// Returns the id of the first.
    pub fn add_links(&mut self, naming: Naming, spec: LinkSpec) -> Result<LinkId, PlatformError> {
        let count = within_limit("links", MAX_LINKS, self.links.len(), naming.count())?;
        self.link_names.add(naming).map_err(|name| duplicate("link", &name))?;
        Ok(LinkId(self.links.push(count, spec)))
    }

    /// Adds a link for each direction if `split`, else one for both.
    pub fn add_cables(
        &mut self,
        naming: Naming,
        spec: LinkSpec,
        split: bool,
    ) -> Result<Cables, PlatformError> {
        if split {
            let up = self.add_links(naming.suffixed("_UP"), spec.clone())?;
            Ok(Cables::new(up, self.add_links(naming.suffixed("_DOWN"), spec)?))
        } else {
            self.add_links(naming, spec).map(|both| Cables::new(both, both))
        }
    }

    /// Refuses a name that two declarations spell in different ways.
    pub fn check_names(&self) -> Result<(), PlatformError> {
        let routers =
            (0..self.router_seats.len() as u32).map(|index| self.router_names.name(index));
        let mut also_hosts = routers.filter(|name| self.host_names.find(name).is_some());
        match (also_hosts.next().or(self.host_names.ambiguous()), self.link_names.ambiguous()) {
            (Some(name), _) => {
                let origin = self.host_names.find(&name).and_then(|id| self.hosts.get(id).origin);
                Err(self.blame(PlatformProblem::Duplicate { kind: "host", name }, origin))
            }
            (_, Some(name)) => {
                let origin = self.link_names.find(&name).and_then(|id| self.links.get(id).origin);
                Err(self.blame(PlatformProblem::Duplicate { kind: "link", name }, origin))
            }
            (None, None) => Ok(()),
        }
    }

    fn take_seats(&mut self, zone: ZoneId, count: u32) -> Seat {
        let members = &mut self.zone_mut(zone).members;
        *members += count;
        Seat { zone, member: *members - count }
    }
}

/// `more`, if it fits beside `present`.
pub fn within_limit(
    what: &'static str,
    limit: u32,
    present: u32,
    more: u64,
) -> Result<u32, PlatformError> {
    match more.saturating_add(present.into()) <= limit.into() {
        true => Ok(more as u32),
        false => Err(over_limit(what, limit)),
    }
}
