//! Finds the links between two hosts, across any nesting of zones.

use super::cluster::{Cluster, Shape};
use super::error::{PlatformError, PlatformProblem};
use super::layout::Layout;
use super::zone::{Graph, Hop, Paths, Point, Routing, Seat, Zone, ZoneId};
use super::{HostId, LinkId, Platform, Route, RouteKey};
use crate::units::Duration;

/// The part of a route that its zone cannot supply.
struct Gap {
    zone: ZoneId,
    from: Point,
    to: Point,
}

/// Works out routes on demand. It holds scratch space and a bounded cache, so each replay has one.
#[derive(Debug)]
pub struct Router<'a> {
    platform: &'a Platform,
    layout: &'a Layout,
    /// It spares most platforms the search through the zones.
    only_cluster: Option<&'a Cluster>,
    paths: Paths,
    /// A stack of the edges still to follow, shared by the zones being crossed.
    pending: Vec<u32>,
}

impl<'a> Router<'a> {
    pub(super) fn new(platform: &'a Platform) -> Self {
        let layout = &*platform.layout;
        let only_cluster = layout.only_cluster();
        Self { platform, layout, only_cluster, paths: Paths::default(), pending: Vec::new() }
    }

    /// Replaces `route` by the way that `key` names, if a message can take it.
    pub fn resolve(&mut self, key: RouteKey, route: &mut Route) -> Result<(), PlatformError> {
        let (src, dst) = (key.from.host, key.to.host);
        self.find(key, route).map_err(|gap| self.no_route(src, dst, Some(gap)))?;
        if route.links.is_empty() && route.distance == Duration::ZERO {
            return Err(self.no_route(src, dst, None));
        }
        route.distance = route.distance * self.platform.distance_factor;
        if self.platform.has_unusable_links {
            route.links.iter().try_for_each(|link| self.check_link(*link))?;
        }
        Ok(())
    }

    /// Replaces `route` by the way back of `key`, which cross-traffic loads; it may be empty.
    pub fn resolve_way_back(&mut self, key: RouteKey, route: &mut Route) {
        if self.find(key.reversed(), route).is_err() {
            route.clear();
        }
        route.distance = route.distance * self.platform.distance_factor;
        if self.platform.has_unusable_links {
            // A dead link is no way back either.
            if route.links.iter().any(|link| self.platform.links.get(link.0).defect().is_some()) {
                route.clear();
            }
        }
    }

    #[inline]
    fn find(&mut self, key: RouteKey, route: &mut Route) -> Result<(), Gap> {
        route.clear();
        let (from, to) = (Point::Host(key.from.host), Point::Host(key.to.host));
        if let Some(cluster) = self.only_cluster {
            let gap = || Gap { zone: self.layout.seat(from).zone, from, to };
            return cluster.route(key, route).ok_or_else(gap);
        }
        self.pending.clear();
        self.append(from, to, route)
    }

    fn append(&mut self, from: Point, to: Point, route: &mut Route) -> Result<(), Gap> {
        let layout = self.layout;
        let (own_from, own_to) = (layout.seat(from), layout.seat(to));
        let (a, b) = self.meet(own_from, own_to);
        let zone = layout.zone(a.zone);
        if let Some(hop) = zone.point_bypasses.get(&(from, to)) {
            route.links.extend_from_slice(&hop.links);
            return Ok(());
        }
        if let Some(hop) = self.zone_bypass(zone, own_from.zone, own_to.zone) {
            // Unlike on other routes, an end that is its own gateway adds its route to itself.
            self.append(from, hop.from, route)?;
            route.links.extend_from_slice(&hop.links);
            return self.append(hop.to, to, route);
        }
        let gap = Gap { zone: a.zone, from, to };
        match &zone.routing {
            Routing::Cluster(cluster) => cluster
                .route(RouteKey::between(HostId(a.member), HostId(b.member)), route)
                .ok_or(gap),
            Routing::Star(star) if (a, b) == (own_from, own_to) => {
                star.route(a.member, b.member, route).ok_or(gap)
            }
            Routing::Graph(graph) => self.follow(graph, a, b, gap, route),
            Routing::Star(_) | Routing::None => Err(gap),
        }
    }

    /// The members of the innermost common zone that hold the two seats.
    #[inline]
    fn meet(&self, mut a: Seat, mut b: Seat) -> (Seat, Seat) {
        while a.zone != b.zone {
            let (zone_a, zone_b) = (self.layout.zone(a.zone), self.layout.zone(b.zone));
            let (deeper, zone) =
                if zone_a.depth >= zone_b.depth { (&mut a, zone_a) } else { (&mut b, zone_b) };
            *deeper = zone.seat.expect("only the root has no seat, and it is the shallowest");
        }
        (a, b)
    }

    /// Of the bypasses of `zone` that apply, the one whose zones are nearest the two ends.
    fn zone_bypass(&self, zone: &'a Zone, from: ZoneId, to: ZoneId) -> Option<&'a Hop> {
        if zone.zone_bypasses.is_empty() {
            return None;
        }
        let around = |end| self.layout.ancestry(end).enumerate();
        around(from)
            .flat_map(|a| around(to).map(move |b| (a, b)))
            .filter_map(|((i, a), (j, b))| Some((i, j, zone.zone_bypasses.get(&(a, b))?)))
            .min_by_key(|&(i, j, _)| (i.max(j), i.min(j), i))
            .map(|(_, _, hop)| hop)
    }

    /// Chains the edges from `a` to `b`, and the ways between their gateways.
    fn follow(
        &mut self,
        graph: &Graph,
        a: Seat,
        b: Seat,
        ends: Gap,
        route: &mut Route,
    ) -> Result<(), Gap> {
        let floor = self.pending.len();
        if a == b {
            if self.paths.round_trip(a, graph, &mut self.pending).is_none() {
                route.links.extend(self.layout.default_loopback);
            }
        } else if self.paths.path(a.zone, graph, (a.member, b.member), &mut self.pending).is_none()
        {
            return Err(ends);
        }
        let mut reached = ends.from;
        for position in (floor..self.pending.len()).rev() {
            let hop = &graph.edge(self.pending[position]).hop;
            if reached != hop.from {
                self.append(reached, hop.from, route)?;
            }
            route.links.extend_from_slice(&hop.links);
            reached = hop.to;
        }
        self.pending.truncate(floor);
        if reached != ends.to {
            self.append(reached, ends.to, route)?;
        }
        Ok(())
    }

    fn check_link(&self, link: LinkId) -> Result<(), PlatformError> {
        let spec = self.platform.links.get(link.0);
        spec.defect().map_or(Ok(()), |cause| {
            let name = self.platform.link_name(link);
            Err(self.layout.blame(PlatformProblem::UnusableLink { name, cause }, spec.origin))
        })
    }

    /// Without a `gap`, the route exists but has nothing in it.
    #[cold]
    fn no_route(&self, src: HostId, dst: HostId, gap: Option<Gap>) -> PlatformError {
        let layout = self.layout;
        let zone = gap.as_ref().map_or(layout.seat(Point::Host(src)).zone, |gap| gap.zone);
        let zone = layout.zone(zone);
        let (cause, help) = match &gap {
            Some(gap) => {
                let (from, to) = (layout.point_name(gap.from), layout.point_name(gap.to));
                let cause = format!("the zone `{}` does not join `{from}` to `{to}`", zone.name);
                (cause, advice(&zone.routing))
            }
            None if src == dst => (
                "two ranks share this host, and it has no link to itself".to_owned(),
                "give a <cluster> `loopback_bw`, or a <host> a <route> to itself",
            ),
            None => ("no link lies between them".to_owned(), "give each host a <host_link>"),
        };
        let (from, to) = (self.platform.host_name(src), self.platform.host_name(dst));
        layout.blame(PlatformProblem::NoRoute { from, to, cause }, zone.origin).help(help)
    }
}

fn advice(routing: &Routing) -> &'static str {
    match routing {
        Routing::Graph(graph) if graph.search == super::zone::Search::Full => {
            "declare this route, or use routing=\"Floyd\" to chain the declared ones"
        }
        Routing::Graph(_) => "declare the missing <route> or <zoneRoute>",
        Routing::Star(_) => {
            "Cluster and Vivaldi zones do not join their sub-zones, and Vivaldi needs `coordinates`"
        }
        Routing::Cluster(cluster) if matches!(cluster.shape, Shape::Tree(_)) => {
            "list the switches of both hosts under a common switch"
        }
        Routing::Cluster(_) => "a dragonfly joins only as many groups as a chassis has switches",
        Routing::None => "put both hosts in one zone whose routing is not \"None\"",
    }
}
