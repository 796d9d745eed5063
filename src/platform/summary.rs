//! A platform in a few words and figures.

use std::fmt::{self, Display};

use serde::Serialize;

use super::cluster::{DragonflyShape, RoutingPolicy, Shape};
use super::resource::Role;
use super::zone::{Routing, Search};
use super::{Hardware, HostId, Platform};
use crate::units::{self, Bandwidth, Bytes, Duration, Speed};

/// The least and the most of a figure, over hosts or links.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Span<T> {
    /// The least.
    pub min: T,
    /// The most.
    pub max: T,
}

/// The figures of some links.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct LinkFigures {
    /// Of one link.
    pub bandwidth: Span<Bandwidth>,
    /// Of one link.
    pub latency: Span<Duration>,
}

/// The main figures of a platform.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Figures {
    /// How many hosts.
    pub hosts: usize,
    /// The name of the first.
    pub first_host: String,
    /// The name of the last.
    pub last_host: String,
    /// Of a host.
    pub cores: Span<u32>,
    /// Of a core.
    pub speed: Span<Speed>,
    /// The links between two ranks of one host.
    pub loopbacks: Option<LinkFigures>,
    /// The link from each device to the switch inside its host.
    pub fabric: Option<LinkFigures>,
    /// The network adapters of a host.
    pub nics: u32,
    /// The size from which a message uses all of them.
    pub stripe: Option<Bytes>,
    /// In a few words; none for a lone host.
    pub topology: Option<String>,
    /// How switches choose among paths. With one switch it is static.
    pub routing: RoutingPolicy,
    /// The ordinary links of the network.
    pub cables: Option<LinkFigures>,
    /// The backbones, limiters, bundles and pools of cables in clusters.
    pub other_links: Option<LinkFigures>,
    /// What it is made of, if it is one cluster.
    pub hardware: Option<Hardware>,
}

impl Platform {
    /// One short line, such as `64 hosts x 1 core, 10 Gflop/s, switch, 10 Gb/s`.
    pub fn summary(&self) -> String {
        let figures = self.figures();
        let Figures { hosts, cores, speed, nics, routing, .. } = figures;
        let plural = units::plural(cores.max.into());
        let is_fat_tree = self.layout.equipment.radix.is_some();
        let taper = figures.hardware.and_then(|hardware| hardware.taper).filter(|_| is_fat_tree);
        let parts = [
            Some(format!("{} x {cores} core{plural}, {speed}", counted(hosts, "host"))),
            figures.fabric.map(|fabric| format!("{} fabric", fabric.bandwidth)),
            figures.topology,
            taper.filter(|taper| taper.0 != 1.0).map(|taper| format!("{taper} taper")),
            (routing != RoutingPolicy::Static).then(|| format!("{routing} routing")),
            figures.cables.map(|cables| match nics {
                1 => cables.bandwidth.to_string(),
                _ => format!("{nics} x {}", cables.bandwidth),
            }),
            figures.stripe.map(|size| format!("striped from {size}")),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    /// The main figures, with the what-ifs applied.
    pub fn figures(&self) -> Figures {
        const SOME: &str = "a platform has a host";
        let hosts = || self.hosts.iter().map(|(_, host)| host);
        let links = |wanted: fn(Role) -> bool| {
            let links = self.links.iter().map(|(_, link)| link).filter(|link| wanted(link.role));
            let bandwidth = Span::of(links.clone().map(|link| link.bandwidth))?;
            Some(LinkFigures { bandwidth, latency: Span::of(links.map(|link| link.latency))? })
        };
        let equipment = &self.layout.equipment;
        let networked = self.host_count() > 1;
        Figures {
            hosts: self.host_count(),
            first_host: self.host_name(HostId(0)),
            last_host: self.host_name(HostId(self.hosts.len() - 1)),
            cores: Span::of(hosts().map(|host| host.cores)).expect(SOME),
            speed: Span::of(hosts().map(|host| host.speed)).expect(SOME),
            loopbacks: links(|role| role == Role::Loopback),
            fabric: links(|role| role == Role::Fabric),
            nics: equipment.adapters,
            stripe: equipment.stripe_from,
            routing: equipment.routing,
            hardware: self.hardware(),
            topology: networked.then(|| self.topology()),
            cables: links(|role| role == Role::Cable).filter(|_| networked),
            other_links: links(|role| matches!(role, Role::Derived { .. })).filter(|_| networked),
        }
    }

    fn topology(&self) -> String {
        let zones = &self.layout.zones;
        let mut holds_zones = vec![false; zones.len()];
        zones
            .iter()
            .filter_map(|zone| zone.seat)
            .for_each(|s| holds_zones[s.zone.0 as usize] = true);
        let mut innermost = zones.iter().zip(holds_zones).filter(|(_, holds)| !holds);
        match (innermost.next().map(|(zone, _)| &zone.routing), innermost.count()) {
            (Some(Routing::Cluster(cluster)), 0) => describe(&cluster.shape),
            (Some(Routing::Graph(graph)), 0) if graph.search == Search::Full => {
                "listed routes".to_owned()
            }
            (Some(Routing::Graph(_)), 0) => "shortest paths".to_owned(),
            (Some(Routing::Star(star)), 0) if star.coordinates.is_some() => "Vivaldi".to_owned(),
            (Some(Routing::Star(_)), 0) => "switch".to_owned(),
            (_, 0) => "no network".to_owned(),
            (_, others) => counted(others + 1, "zone"),
        }
    }
}

fn describe(shape: &Shape) -> String {
    match shape {
        Shape::Flat => "switch".to_owned(),
        Shape::Torus(sides) => {
            format!("{} torus", sides.iter().map(u32::to_string).collect::<Vec<_>>().join("x"))
        }
        Shape::FatTree(tiers) => format!("{}-level fat tree", tiers.len()),
        Shape::Tree(tree) => format!("{}-level tree", tree.switches.levels()),
        Shape::Dragonfly(DragonflyShape { groups, .. }) => {
            format!("dragonfly of {}", counted(*groups as usize, "group"))
        }
    }
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", units::plural(count as u64))
}

impl Figures {
    /// `64 hosts, node-0 to node-63`.
    pub fn hosts_named(&self) -> String {
        match self.hosts {
            1 => format!("1 host, {}", self.first_host),
            count => format!("{count} hosts, {} to {}", self.first_host, self.last_host),
        }
    }
}

impl<T: Copy + PartialOrd> Span<T> {
    fn of(values: impl Iterator<Item = T>) -> Option<Self> {
        values.map(|value| Self { min: value, max: value }).reduce(|all, one| Self {
            min: if one.min < all.min { one.min } else { all.min },
            max: if one.max > all.max { one.max } else { all.max },
        })
    }
}

/// The one value, or `LEAST to MOST`.
impl<T: PartialEq + Display> Display for Span<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.min == self.max {
            true => write!(out, "{}", self.min),
            false => write!(out, "{} to {}", self.min, self.max),
        }
    }
}
