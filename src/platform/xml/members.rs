//! Hosts, routers and links declared one by one.

use super::Reader;
use super::document::Element;
use super::profiles::Target;
use crate::platform::error::{
    PlatformError, PlatformProblem, bad_quantity, bad_value, duplicate, inconsistent,
};
use crate::platform::layout::Layout;
use crate::platform::names::Naming;
use crate::platform::resource::Cables;
use crate::platform::resource::{HostSpec, LinkSpec};
use crate::platform::zone::{Point, Routing, Seat, Star, ZoneId};
use crate::platform::{HostId, Sharing};
use crate::units::{Duration, Speed};

/// A `sharing_policy`.
#[derive(Clone, Copy, PartialEq)]
pub enum Policy {
    Whole(Sharing),
    Split,
}

impl Policy {
    pub fn of(element: &Element<'_>, key: &str, default: Self) -> Result<Self, PlatformError> {
        match element.filled(key) {
            None => Ok(default),
            Some("WIFI") => Err(PlatformProblem::Unsupported("a WIFI link".to_owned()).into()),
            Some(_) => element.choice(
                key,
                &[
                    ("SHARED", Self::Whole(Sharing::Shared)),
                    ("FATPIPE", Self::Whole(Sharing::FatPipe)),
                    ("SPLITDUPLEX", Self::Split),
                    ("FULLDUPLEX", Self::Split),
                ],
            ),
        }
    }
}

impl<'a> Reader<'a> {
    /// The figures and properties of a `<host>`, `<peer>`, `<cluster>` or `<cabinet>`.
    pub(super) fn host_spec(&mut self, element: &Element<'a>) -> Result<HostSpec, PlatformError> {
        check_always_on(element)?;
        let cores = element.count("core", 1)?;
        let mut spec = HostSpec::new(speed(element)?, cores, Some(element.offset));
        let properties = self.document.properties(element)?;
        if !properties.is_empty() {
            spec.properties = Some(properties.into_iter().map(|p| (p.name, p.value)).collect());
        }
        Ok(spec)
    }

    pub(super) fn host(&mut self, host: &Element<'a>, zone: ZoneId) -> Result<(), PlatformError> {
        self.add_host(host, zone).map(drop)
    }

    fn add_host(&mut self, element: &Element<'a>, zone: ZoneId) -> Result<Seat, PlatformError> {
        let naming = Naming::One(element.required("id")?.to_owned());
        let (id, spec) = (HostId(self.layout.hosts.len()), self.host_spec(element)?);
        let seat = self.layout.add_hosts(zone, naming, spec)?;
        self.attach_profile_files(element, Target::Host(id))?;
        self.locate(element, seat)?;
        self.needs_loopback |= matches!(self.layout.zone(zone).routing, Routing::Graph(_));
        Ok(seat)
    }

    pub(super) fn router(
        &mut self,
        router: &Element<'a>,
        zone: ZoneId,
    ) -> Result<(), PlatformError> {
        let seat = self.layout.add_router(zone, router.required("id")?)?;
        self.locate(router, seat)?;
        self.document.end(router)
    }

    /// Takes the coordinates of a member of a Vivaldi zone.
    fn locate(&mut self, element: &Element<'_>, seat: Seat) -> Result<(), PlatformError> {
        if let Routing::Star(star) = &mut self.layout.zone_mut(seat.zone).routing
            && let (Some(all), Some(text)) = (&mut star.coordinates, element.filled("coordinates"))
        {
            let number = |word: &str| word.parse().ok().filter(|number: &f64| number.abs() < 1e100);
            let numbers: Option<Vec<f64>> = text.split_whitespace().map(number).collect();
            let point = numbers.and_then(|numbers| numbers.try_into().ok());
            let error = || bad_value("coordinates", text, "three numbers of milliseconds");
            all.insert(seat.member, point.ok_or_else(error)?);
        }
        Ok(())
    }

    pub(super) fn peer(&mut self, peer: &Element<'a>, zone: ZoneId) -> Result<(), PlatformError> {
        let seat = self.add_host(peer, zone)?;
        let mut half = |key: &str, direction: &str| {
            let naming = Naming::One(format!("link_{}_{direction}", peer.required("id")?));
            let spec = LinkSpec::new(peer.quantity(key)?, Duration::ZERO, Some(peer.offset));
            self.layout.links.add(naming, spec)
        };
        let cables = Cables::new(half("bw_out", "UP")?, half("bw_in", "DOWN")?);
        star(&mut self.layout, zone, peer)?.attach(seat.member, 1, cables);
        Ok(())
    }

    pub(super) fn link(&mut self, link: &Element<'a>) -> Result<(), PlatformError> {
        check_always_on(link)?;
        let name = link.required("id")?;
        let policy = Policy::of(link, "sharing_policy", Policy::Whole(Sharing::Shared))?;
        let mut spec = link_spec(link)?;
        if let Policy::Whole(sharing) = policy {
            spec.sharing = sharing;
        }
        let split = policy == Policy::Split;
        let taken = split && self.layout.links.names.find(name).is_some();
        if taken || self.split_links.contains_key(name) {
            return Err(duplicate("link", name));
        }
        let cables = self.layout.links.add_cables(Naming::One(name.to_owned()), spec, split)?;
        if split {
            self.split_links.insert(name.to_owned(), cables);
        }
        self.attach_profile_files(link, Target::Link(cables))?;
        self.document.properties(link).map(drop)
    }

    pub(super) fn backbone(
        &mut self,
        link: &Element<'a>,
        zone: ZoneId,
    ) -> Result<(), PlatformError> {
        let naming = Naming::One(link.required("id")?.to_owned());
        let id = self.layout.links.add(naming, link_spec(link)?)?;
        if star(&mut self.layout, zone, link)?.backbone.replace(id).is_some() {
            return Err(inconsistent("a zone has one <backbone> at most"));
        }
        self.document.end(link)
    }

    pub(super) fn host_link(
        &mut self,
        element: &Element<'a>,
        zone: ZoneId,
    ) -> Result<(), PlatformError> {
        let name = element.required("id")?;
        let host: Point = self.point(name)?;
        let member = self.member(self.layout.seat(host), name, zone)?;
        let up = self.whole_link(element.required("up")?)?;
        let down = self.whole_link(element.required("down")?)?;
        self.link_uses.record(&[up, down], false);
        if !star(&mut self.layout, zone, element)?.attach(member, 1, Cables::new(up, down)) {
            return Err(duplicate("<host_link> of", name));
        }
        self.document.end(element)
    }
}

/// The star that `element` needs: a Vivaldi zone for a peer, else a Cluster zone.
pub fn star<'l>(
    layout: &'l mut Layout,
    zone: ZoneId,
    element: &Element<'_>,
) -> Result<&'l mut Star, PlatformError> {
    let vivaldi = element.name == "peer";
    match &mut layout.zone_mut(zone).routing {
        Routing::Star(star) if star.coordinates.is_some() == vivaldi => Ok(star),
        _ if vivaldi => Err(element.lacks("a zone with routing=\"Vivaldi\"")),
        _ => Err(element.lacks("a zone with routing=\"Cluster\"")),
    }
}

pub fn link_spec(link: &Element<'_>) -> Result<LinkSpec, PlatformError> {
    let latency = link.optional_quantity("latency")?;
    Ok(LinkSpec::new(link.quantity("bandwidth")?, latency, Some(link.offset)))
}

/// The entry of the `speed` list that `pstate` picks.
pub fn speed(element: &Element<'_>) -> Result<Speed, PlatformError> {
    let list = element.required("speed")?;
    let speeds: Result<Vec<Speed>, _> = list.split(',').map(str::parse).collect();
    let speeds = speeds.map_err(|error| bad_quantity("speed", error))?;
    let has_unit = |entry: &str| entry.trim_end().ends_with(char::is_alphabetic);
    if has_unit(list) && !list.split(',').all(has_unit) {
        let error = bad_value("speed", list, "a list with a unit on every entry or on none");
        return Err(error.help("a decimal point is `.`; a comma separates power states"));
    }
    let pstate = element.count("pstate", 0)?;
    let expected = || format!("below {}, the length of the `speed` list", speeds.len());
    let speed = speeds.get(pstate as usize).copied();
    speed.ok_or_else(|| bad_value("pstate", &pstate.to_string(), expected()))
}

/// Refuses the ways that version 3 had to turn something off or down.
fn check_always_on(element: &Element<'_>) -> Result<(), PlatformError> {
    let refused = if !element.choice("state", &[("ON", true), ("OFF", false)])? {
        "state=\"OFF\""
    } else if element.filled("availability").is_some_and(|share| share.parse() != Ok(1.0)) {
        "an `availability` other than 1"
    } else {
        return Ok(());
    };
    Err(PlatformProblem::Unsupported(refused.to_owned()).into())
}
