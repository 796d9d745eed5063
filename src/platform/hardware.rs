//! What a network is made of: the counts that a buyer sets against time.

use std::cmp::Ordering;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Platform;
use super::cluster::{DragonflyShape, Equipment, Shape, Tier, TreeShape, product};
use super::resource::{Role, Sharing};
use crate::units::Bandwidth;

/// The parts of a platform that is one cluster.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Hardware {
    /// All its nodes, whether or not they have ranks.
    pub nodes: u64,
    /// Those of all the nodes.
    pub adapters: u64,
    /// A dragonfly's routers count, as does the router at each point of a torus.
    pub switches: u64,
    /// Between switches, and from adapters to switches. A cable carries both directions.
    pub cables: u64,
    /// The adapters of a leaf switch, or of a dragonfly's group, for each cable that leaves it. None
    /// for one switch, one group or a torus.
    pub taper: Option<Taper>,
    /// What one half of the nodes can send to the other, in bytes a second.
    pub bisection: Bandwidth,
    /// Of all the parts, if the platform gives prices.
    pub price: Option<f64>,
}

impl Hardware {
    /// The order of cost where prices are not known, from the dearest part down. Of two networks
    /// with as many parts, the slower is the cheaper.
    pub fn cmp_parts(&self, other: &Self) -> Ordering {
        let parts = |it: &Self| (it.nodes, it.switches, it.adapters, it.cables);
        parts(self).cmp(&parts(other)).then(self.bisection.0.total_cmp(&other.bisection.0))
    }
}

/// How many cables lead into a part of a network from below, for each that leaves it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Taper(pub f64);

/// `2:1`, to two decimals at most.
impl fmt::Display for Taper {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:1", (self.0 * 100.0).round() / 100.0)
    }
}

/// The network above the adapters.
#[derive(Default)]
struct Network {
    switches: u64,
    cables: u64,
    taper: Option<f64>,
    /// In cables.
    bisection: f64,
}

impl Platform {
    /// None unless the platform is one cluster: a file of links and routes does not say which of
    /// them are cables and switches.
    pub fn hardware(&self) -> Option<Hardware> {
        let cluster = self.layout.only_cluster()?;
        let Equipment { adapters, radix, prices, .. } = self.layout.equipment;
        let nodes = u64::from(cluster.hosts);
        let terminals = nodes * u64::from(adapters);
        let half = (nodes / 2 * u64::from(adapters)) as f64;
        let network = match &cluster.shape {
            _ if nodes == 1 => Network::default(),
            Shape::Flat => Network { switches: 1, cables: terminals, taper: None, bisection: half },
            Shape::Torus(sides) => torus(sides),
            Shape::FatTree(tiers) => fat_tree(tiers, radix, terminals, half),
            Shape::Dragonfly(shape) => dragonfly(*shape, terminals, half),
            Shape::Tree(shape) => tree(shape, adapters, half),
        };
        let Network { switches, cables, taper, bisection } = network;
        let mut links = self.links.iter().map(|(_, link)| link);
        let cable = links.find(|link| link.role == Role::Cable);
        let mut bisection = cable.map_or(Bandwidth::ZERO, |cable| cable.bandwidth * bisection);
        if let Some(backbone) = cluster.backbone().map(|link| self.link(link))
            && backbone.sharing == Sharing::Shared
        {
            bisection = bisection.min(backbone.bandwidth);
        }
        let taper = taper.map(Taper);
        let price = prices.map(|each| {
            let of_nodes = each.node * nodes as f64 + each.adapter * terminals as f64;
            of_nodes + each.switch * switches as f64 + each.cable * cables as f64
        });
        Some(Hardware { nodes, adapters: terminals, switches, cables, taper, bisection, price })
    }
}

/// A cut across the longest side meets each of its rings twice.
fn torus(sides: &[u32]) -> Network {
    let points = product(sides.iter().copied());
    let dimensions = sides.iter().filter(|side| **side > 1).count() as u64;
    let longest = u64::from(*sides.iter().max().unwrap_or(&1));
    let bisection = (2 * points / longest) as f64;
    Network { switches: points, cables: points * dimensions, taper: None, bisection }
}

/// Subtrees without a terminal are not bought. Where the `radix` is known, the switches above the
/// leaves are as few as have the ports, with several cables between two of them if need be.
fn fat_tree(tiers: &[Tier], radix: Option<u32>, terminals: u64, half: f64) -> Network {
    let mut network = Network { bisection: f64::INFINITY, ..Network::default() };
    let (mut subtrees, mut span, mut copies) = (terminals, 1.0, 1);
    for (level, tier) in tiers.iter().enumerate() {
        let out_of_subtree = copies * product([tier.parents, tier.parallel]);
        let down = subtrees * out_of_subtree;
        if subtrees > 1 {
            network.bisection = network.bisection.min(half / span * out_of_subtree as f64);
        }
        if level == 1 {
            network.taper = Some(span / out_of_subtree as f64);
        }
        subtrees = subtrees.div_ceil(tier.children.into());
        span *= f64::from(tier.children);
        copies *= u64::from(tier.parents);
        let places = subtrees * copies;
        let up =
            tiers.get(level + 1).map_or(0, |next| places * product([next.parents, next.parallel]));
        network.cables += down;
        network.switches += match radix {
            Some(radix) if level > 0 => (down + up).div_ceil(radix.into()),
            _ => places,
        };
    }
    network
}

fn dragonfly(shape: DragonflyShape, terminals: u64, half: f64) -> Network {
    let DragonflyShape { groups, chassis, switches, widths, .. } = shape;
    // How many cliques there are at each scale, and their size.
    let scales = [(1, groups), (groups * switches, chassis), (groups * chassis, switches)];
    let (mut cables, mut cut) = (terminals, None);
    for ((cliques, size), width) in scales.into_iter().zip(widths) {
        cables += product([cliques, size, size - 1, width]) / 2;
        if size > 1 {
            cut.get_or_insert(product([cliques, size / 2, size.div_ceil(2), width]) as f64);
        }
    }
    let per_group = product([chassis, switches, shape.terminals]) as f64;
    Network {
        switches: product([groups, chassis, switches]),
        cables,
        taper: (groups > 1).then(|| per_group / product([groups - 1, widths[0]]) as f64),
        bisection: cut.map_or(half, |cut| cut.min(half)),
    }
}

fn tree(shape: &TreeShape, adapters: u32, half: f64) -> Network {
    let switches = &shape.switches;
    let uplinks = switches.uplinks(adapters, shape.taper);
    let below = switches.hosts_below().into_iter().map(|hosts| hosts * u64::from(adapters));
    let joined = below.zip(&uplinks).filter(|(_, cables)| **cables > 0);
    let taper =
        joined.map(|(terminals, cables)| terminals as f64 / *cables as f64).reduce(f64::max);
    let is_whole = switches.stages.iter().filter(|stage| stage.parent.is_none()).count() == 1;
    Network {
        switches: switches.stages.iter().map(|stage| u64::from(stage.switches)).sum(),
        cables: switches.leaf_of.len() as u64 * u64::from(adapters) + uplinks.iter().sum::<u64>(),
        taper,
        bisection: if is_whole { half / taper.unwrap_or(1.0) } else { 0.0 },
    }
}
