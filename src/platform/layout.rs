//! The one form to which every platform file lowers: hosts, links and a tree of zones.

use std::sync::Arc;

use super::cluster::{Blueprint, Cluster, Equipment, Shape};
use super::error::{PlatformError, PlatformProblem, duplicate, over_limit, within_limit};
use super::link_table::LinkTable;
use super::names::{Names, Naming};
use super::resource::{HostId, HostSpec, LinkId, Origin};
use super::runs::Runs;
use super::source::Source;
use super::zone::{Point, Routing, Seat, Zone, ZoneId};
use super::{MAX_HOSTS, MAX_ZONE_DEPTH};

#[derive(Debug, Default)]
pub struct Layout {
    pub source: Arc<Source>,
    pub hosts: Runs<HostSpec>,
    pub links: LinkTable,
    pub host_names: Names,
    pub router_names: Names,
    pub zones: Vec<Zone>,
    /// The seat of each run's first host; the others follow it.
    host_seats: Runs<Seat>,
    router_seats: Vec<Seat>,
    /// For the hosts that have no route of their own to themselves.
    pub default_loopback: Option<LinkId>,
    /// How many hosts the fat trees so far hold; it shifts the next tree's choice of cables.
    fat_tree_hosts: u32,
    /// That of the last cluster. Only a platform that is one cluster has any but the default.
    pub equipment: Equipment,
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

    /// Adds a cluster, as a zone of its own.
    pub fn add_cluster(
        &mut self,
        parent: Option<ZoneId>,
        blueprint: &Blueprint,
    ) -> Result<ZoneId, PlatformError> {
        let Blueprint { name, host, shape, .. } = blueprint;
        within_limit("hosts", MAX_HOSTS, 0, shape.capacity().unwrap_or(0))?;
        let zone = self.add_zone(parent, name, Routing::None, host.origin)?;
        self.add_hosts(zone, blueprint.hosts.clone(), host.clone())?;
        let cluster = Cluster::wire(blueprint, &mut self.links, self.fat_tree_hosts)?;
        match (shape, &blueprint.router) {
            (Shape::Flat, Some(router)) => _ = self.add_router(zone, router)?,
            (Shape::FatTree(_), _) => self.fat_tree_hosts += self.zone(zone).members,
            _ => {}
        }
        self.equipment = blueprint.equipment.clone();
        self.zone_mut(zone).routing = Routing::Cluster(Box::new(cluster));
        Ok(zone)
    }

    /// The cluster that holds every host, if there is one and nothing overrides its routes.
    pub fn only_cluster(&self) -> Option<&Cluster> {
        let bypasses = |zone: &Zone| zone.point_bypasses.len() + zone.zone_bypasses.len();
        let Routing::Cluster(cluster) = &self.zone(self.seat(Point::Host(HostId(0))).zone).routing
        else {
            return None;
        };
        let is_all = cluster.hosts == self.hosts.len();
        (is_all && self.zones.iter().map(bypasses).all(|count| count == 0)).then_some(cluster)
    }

    /// Refuses a name that two declarations spell in different ways.
    pub fn check_names(&self) -> Result<(), PlatformError> {
        let routers =
            (0..self.router_seats.len() as u32).map(|index| self.router_names.name(index));
        let mut also_hosts = routers.filter(|name| self.host_names.find(name).is_some());
        match (also_hosts.next().or(self.host_names.ambiguous()), self.links.names.ambiguous()) {
            (Some(name), _) => {
                let origin = self.host_names.find(&name).and_then(|id| self.hosts.get(id).origin);
                Err(self.blame(PlatformProblem::Duplicate { kind: "host", name }, origin))
            }
            (_, Some(name)) => {
                let origin =
                    self.links.names.find(&name).and_then(|id| self.links.specs.get(id).origin);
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
