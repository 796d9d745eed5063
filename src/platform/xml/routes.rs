//! Routes and bypasses, and the names that they refer to.

use super::Reader;
use super::document::Element;
use crate::platform::LinkId;
use crate::platform::error::{PlatformError, PlatformProblem, duplicate, inconsistent, unknown};
use crate::platform::layout::Layout;
use crate::platform::resource::Cables;
use crate::platform::resource::Role;
use crate::platform::zone::{Hop, Point, Routing, Seat, ZoneId};

/// Tells the links that only join a host to itself, which network what-ifs leave alone.
#[derive(Default)]
pub struct LinkUses {
    to_self: Vec<LinkId>,
    elsewhere: rustc_hash::FxHashSet<LinkId>,
}

impl LinkUses {
    pub fn record(&mut self, links: &[LinkId], to_self: bool) {
        if to_self { self.to_self.extend(links) } else { self.elsewhere.extend(links) }
    }

    pub fn mark_loopbacks(&self, layout: &mut Layout) {
        for link in self.to_self.iter().filter(|link| !self.elsewhere.contains(link)) {
            layout.links.specs.isolate(link.0).role = Role::Loopback;
        }
    }
}

impl<'a> Reader<'a> {
    pub(super) fn route(&mut self, route: &Element<'a>, zone: ZoneId) -> Result<(), PlatformError> {
        let end = |key: &str, gateway: &str| {
            let name = route.required(key)?;
            let (seat, point) = if route.name == "route" {
                self.point(name).map(|point| (Some(self.layout.seat(point)), point))?
            } else {
                let child = self.named_zone(name)?;
                (self.layout.zone(child).seat, self.gateway(route.required(gateway)?, child)?)
            };
            let seat = seat.ok_or_else(|| self.outside(name, zone))?;
            Ok::<_, PlatformError>((self.member(seat, name, zone)?, point))
        };
        let ((tail, from), (head, to)) = (end("src", "gw_src")?, end("dst", "gw_dst")?);
        let symmetrical = route.choice("symmetrical", &[("YES", true), ("NO", false)])?;
        let [links, back] = self.links(route, tail == head)?;
        let (fresh, fresh_back) = match &mut self.layout.zone_mut(zone).routing {
            Routing::Graph(graph) => (
                graph.add(tail, head, Hop { from, to, links }),
                !symmetrical
                    || tail == head
                    || graph.add(head, tail, Hop { from: to, to: from, links: back }),
            ),
            Routing::Star(star) if tail == head => {
                (star.self_routes.insert(tail, links).is_none(), true)
            }
            _ => return Err(route.lacks("a zone whose routing is Full, Floyd or Dijkstra")),
        };
        match (fresh, fresh_back) {
            (true, true) => Ok(()),
            (false, _) => Err(declared_twice(route, "src", "dst")),
            (_, false) => Err(declared_twice(route, "dst", "src")),
        }
    }

    pub(super) fn bypass(
        &mut self,
        route: &Element<'a>,
        zone: ZoneId,
    ) -> Result<(), PlatformError> {
        let (src, dst) = (route.required("src")?, route.required("dst")?);
        let replaced = if route.name == "bypassRoute" {
            let (from, to) = (self.gateway(src, zone)?, self.gateway(dst, zone)?);
            let [links, _] = self.links(route, from == to)?;
            self.layout.zone_mut(zone).point_bypasses.insert((from, to), Hop { from, to, links })
        } else {
            let end = |name: &str, gateway: &str| {
                let end = self.named_zone(name)?;
                if !self.layout.ancestry(end).skip(1).any(|around| around == zone) {
                    return Err(self.outside(name, zone));
                }
                Ok((end, self.gateway(route.required(gateway)?, end)?))
            };
            let ((a, from), (b, to)) = (end(src, "gw_src")?, end(dst, "gw_dst")?);
            let [links, _] = self.links(route, false)?;
            self.layout.zone_mut(zone).zone_bypasses.insert((a, b), Hop { from, to, links })
        };
        replaced.map_or(Ok(()), |_| Err(declared_twice(route, "src", "dst")))
    }

    /// The links of a route, and those of the way back.
    fn links(
        &mut self,
        route: &Element<'a>,
        to_self: bool,
    ) -> Result<[Box<[LinkId]>; 2], PlatformError> {
        let (mut there, mut back) = (Vec::new(), Vec::new());
        self.children(route, |reader, child| {
            if child.name != "link_ctn" {
                return Err(route.refuses(child));
            }
            let [forward, backward] = reader.link_in_route(child)?;
            reader.link_uses.record(&[forward, backward], to_self);
            there.push(forward);
            back.push(backward);
            reader.document.end(child)
        })?;
        if there.is_empty() {
            return Err(route.lacks("a <link_ctn>"));
        }
        back.reverse();
        Ok([there.into(), back.into()])
    }

    /// The link that a `<link_ctn>` names, and the one that the way back takes.
    fn link_in_route(&self, element: &Element<'_>) -> Result<[LinkId; 2], PlatformError> {
        let name = element.required("id")?;
        let directions = [("NONE", None), ("UP", Some(true)), ("DOWN", Some(false))];
        let Some(upwards) = element.choice("direction", &directions)? else {
            return self.whole_link(name).map(|link| [link; 2]);
        };
        let Some(cable) = self.split_link(name) else {
            self.whole_link(name)?;
            return Err(inconsistent(format!("`{name}` has no directions: it is not SPLITDUPLEX")));
        };
        let (up, down) = (cable.up(0), cable.down(0));
        Ok(if upwards { [up, down] } else { [down, up] })
    }

    /// A link that is not split, or one half named outright.
    pub(super) fn whole_link(&self, name: &str) -> Result<LinkId, PlatformError> {
        let names = &self.layout.links.names;
        names.find(name).map(LinkId).ok_or_else(|| match self.split_link(name) {
            Some(_) => inconsistent(format!("`{name}` is SPLITDUPLEX, so it needs a direction"))
                .help(format!("add direction=\"UP\" or \"DOWN\", or name a half: `{name}_UP`")),
            None => names.unknown("link", name),
        })
    }

    pub(super) fn split_link(&self, name: &str) -> Option<Cables> {
        let half = |suffix| self.layout.links.names.find(&format!("{name}{suffix}")).map(LinkId);
        let of_cluster = || Some(Cables::new(half("_UP")?, half("_DOWN")?));
        self.split_links.get(name).copied().or_else(of_cluster)
    }

    pub(super) fn point(&self, name: &str) -> Result<Point, PlatformError> {
        self.layout.find_point(name).ok_or_else(|| {
            let error = self.layout.host_names.unknown("host or router", name);
            match self.zones.contains_key(name) {
                true => error.help("that is a zone: zones are joined by a <zoneRoute>"),
                false => error,
            }
        })
    }

    fn named_zone(&self, name: &str) -> Result<ZoneId, PlatformError> {
        let known = self.layout.zones.iter().skip(1).map(|zone| zone.name.as_str());
        self.zones.get(name).copied().ok_or_else(|| unknown("zone", name).suggest(name, known))
    }

    /// A point that is inside `zone`, at any depth.
    fn gateway(&self, name: &str, zone: ZoneId) -> Result<Point, PlatformError> {
        let point = self.point(name)?;
        let inside = self.layout.ancestry(self.layout.seat(point).zone).any(|own| own == zone);
        inside.then_some(point).ok_or_else(|| self.outside(name, zone))
    }

    /// The number of `seat`, which must be directly in `zone`.
    pub(super) fn member(
        &self,
        seat: Seat,
        name: &str,
        zone: ZoneId,
    ) -> Result<u32, PlatformError> {
        (seat.zone == zone).then_some(seat.member).ok_or_else(|| {
            let own = &self.layout.zone(seat.zone).name;
            self.outside(name, zone).help(format!("it is a member of `{own}`"))
        })
    }

    fn outside(&self, name: &str, zone: ZoneId) -> PlatformError {
        let zone = self.layout.zone(zone).name.clone();
        PlatformProblem::OutsideZone { name: name.to_owned(), zone }.into()
    }
}

fn declared_twice(route: &Element<'_>, from: &str, to: &str) -> PlatformError {
    let [from, to] = [from, to].map(|key| route.optional(key).unwrap_or(""));
    duplicate("route", &format!("{from} -> {to}"))
        .help("a route also declares its way back, unless it has symmetrical=\"NO\"")
}
