//! Regular networks, whose routes are arithmetic on the hosts' positions.
//!
//! Static routing chooses among equal paths as SimGrid does, odd choices included, because they
//! shape the times.

mod blueprint;
mod cliques;
mod dragonfly;
mod fat_tree;
mod pooled_dragonfly;
mod switches;
mod torus;
mod tree;
mod wiring;

pub use blueprint::{
    Blueprint, DragonflyShape, Equipment, Fabric, Gateways, MAX_DIMENSIONS, Prices, RoutingPolicy,
    Shape, Tier, TreeShape, product,
};
pub use switches::{Stage, Switches};

use super::error::PlatformError;
use super::link_table::LinkTable;
use super::names::Naming;
use super::resource::{Cables, LinkId};
use super::route::Route;
use super::route_key::{Endpoint, PathChoice, RouteKey};
use dragonfly::Dragonfly;
use fat_tree::FatTree;
use pooled_dragonfly::PooledDragonfly;
use torus::Torus;
use tree::Tree;
use wiring::{Limiters, Wiring};

#[derive(Debug)]
enum Network {
    Flat { cables: Cables, backbone: Option<LinkId> },
    Torus(Torus),
    FatTree(FatTree),
    Dragonfly(Dragonfly),
    PooledDragonfly(PooledDragonfly),
    Tree(Tree),
}

/// A cluster's routing. Its members are its hosts, then a flat cluster's router.
#[derive(Debug)]
pub struct Cluster {
    pub shape: Shape,
    pub hosts: u32,
    adapters: u32,
    /// The devices of a host if it has a fabric, or else its adapters.
    ports: u32,
    limiters: Limiters,
    loopbacks: Option<LinkId>,
    /// A link for each device of each host.
    fabric: Option<Cables>,
    network: Network,
}

impl Cluster {
    /// Adds the links of `blueprint`. Earlier fat trees of the platform hold `fat_tree_hosts`.
    pub fn wire(
        blueprint: &Blueprint,
        links: &mut LinkTable,
        fat_tree_hosts: u32,
    ) -> Result<Self, PlatformError> {
        let Blueprint { name, hosts, shape, equipment, .. } = blueprint;
        let wiring = &mut Wiring { links, blueprint };
        let limiters = wiring.limiters(wiring.per_host("_limiter"))?;
        let loopbacks = wiring.optional_links(wiring.per_host("_loopback"), &blueprint.loopback)?;
        let fabric = equipment.fabric.as_ref().map(|Fabric { devices, link }| {
            wiring.cables_like("device", hosts.count() * u64::from(*devices), link.clone())
        });
        let network = match shape {
            Shape::Flat => {
                let naming = Naming::One(format!("{name}_backbone"));
                let backbone = wiring.optional_links(naming, &blueprint.backbone)?;
                Network::Flat { cables: wiring.terminal_cables()?, backbone }
            }
            Shape::Torus(sides) => Network::Torus(Torus::wire(sides, limiters, wiring)?),
            Shape::FatTree(tiers) => {
                Network::FatTree(FatTree::wire(tiers, fat_tree_hosts, wiring)?)
            }
            Shape::Dragonfly(shape) if equipment.routing == RoutingPolicy::Adaptive => {
                Network::PooledDragonfly(PooledDragonfly::wire(*shape, wiring)?)
            }
            Shape::Dragonfly(shape) => Network::Dragonfly(Dragonfly::wire(*shape, wiring)?),
            Shape::Tree(shape) => Network::Tree(Tree::wire(shape, wiring)?),
        };
        Ok(Self {
            shape: shape.clone(),
            hosts: hosts.count() as u32,
            adapters: equipment.adapters,
            ports: equipment.ports(),
            limiters,
            loopbacks,
            fabric: fabric.transpose()?,
            network,
        })
    }

    /// The link that all the traffic of a flat cluster crosses, if it has one.
    pub fn backbone(&self) -> Option<LinkId> {
        let Network::Flat { backbone, .. } = self.network else { return None };
        backbone
    }

    /// Whether a key and its detour can name different routes.
    pub fn has_detours(&self) -> bool {
        matches!(self.network, Network::PooledDragonfly(_))
    }

    /// Appends the links of `key`, whose hosts are numbered as members. None if they are not joined.
    #[inline]
    pub fn route(&self, key: RouteKey, route: &mut Route) -> Option<()> {
        let RouteKey { from, to, path } = key;
        if from.host == to.host && from.host.0 < self.hosts {
            if let Some(fabric) = self.fabric.filter(|_| from.port != to.port) {
                let device = |end: Endpoint| end.host.0 * self.ports + end.port;
                route.links.extend([fabric.up(device(from)), fabric.down(device(to))]);
                return Some(());
            }
            if let Some(first) = self.loopbacks {
                route.links.push(LinkId(first.0 + from.host.0));
                return Some(());
            }
        }
        let terminal = |end: Endpoint, adapter: u32| end.host.0 * self.adapters + adapter;
        if path.is_striped() {
            return (0..self.adapters).try_for_each(|adapter| {
                let (from, to) = (terminal(from, adapter), terminal(to, adapter));
                route.branch(1.0 / f64::from(self.adapters), |route| {
                    self.join(from, to, path.of_stripe(adapter), route)
                })
            });
        }
        let nearest = |end: Endpoint| match self.fabric {
            Some(_) => terminal(end, end.port * self.adapters / self.ports),
            None => terminal(end, end.port),
        };
        self.join(nearest(from), nearest(to), path, route)
    }

    /// Appends the links between two terminals. Only hosts of one adapter have limiters.
    fn join(&self, from: u32, to: u32, path: PathChoice, route: &mut Route) -> Option<()> {
        let links = &mut route.links;
        match &self.network {
            Network::Flat { cables, backbone } => {
                let terminals = self.hosts * self.adapters;
                let [from, to] = [from, to].map(|end| (end < terminals).then_some(end));
                route.extend_distinct([
                    from.and_then(|host| self.limiters.of(host)),
                    from.map(|terminal| cables.up(terminal)),
                    from.or(to).and(*backbone),
                    to.map(|terminal| cables.down(terminal)),
                    to.and_then(|host| self.limiters.of(host)),
                ]);
                return Some(());
            }
            Network::Torus(torus) => torus.route(from, to, path, route),
            Network::FatTree(tree) => {
                links.extend(self.limiters.of(from));
                tree.route(from, to, path, links);
            }
            Network::Dragonfly(dragonfly) => {
                links.extend(self.limiters.of(from));
                dragonfly.route(from, to, path, links)?;
            }
            Network::PooledDragonfly(dragonfly) => dragonfly.route(from, to, path, route),
            Network::Tree(tree) => tree.route(from, to, path, links)?,
        }
        route.links.extend(self.limiters.of(to));
        Some(())
    }
}
