//! A cluster as a file describes it.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::switches::Switches;
use crate::platform::names::Naming;
use crate::platform::resource::{HostSpec, LinkSpec};
use crate::units::{Bandwidth, Bytes};

/// The most dimensions of a torus, or levels of a tree.
pub const MAX_DIMENSIONS: usize = 32;

#[derive(Debug, Clone)]
pub struct Blueprint {
    pub name: String,
    /// No more than the shape has room for.
    pub hosts: Naming,
    pub host: HostSpec,
    pub shape: Shape,
    pub cable: LinkSpec,
    /// Whether each direction of a cable has its own bandwidth.
    pub split: bool,
    /// Flat clusters only.
    pub backbone: Option<LinkSpec>,
    /// Flat clusters only.
    pub router: Option<String>,
    pub limiter: Option<Bandwidth>,
    pub loopback: Option<LinkSpec>,
    pub equipment: Equipment,
}

/// How switches choose among the paths to a destination.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RoutingPolicy {
    /// The destination decides.
    #[default]
    Static,
    /// A hash of the two ranks decides.
    Ecmp,
    /// A message is spread over the paths.
    Adaptive,
}

/// What a data sheet says of a cluster, and SimGrid's XML cannot.
#[derive(Debug, Clone)]
pub struct Equipment {
    /// Of each node. Each takes a port of a switch.
    pub adapters: u32,
    /// A message of this size or more uses all the adapters.
    pub stripe_from: Option<Bytes>,
    pub fabric: Option<Fabric>,
    pub routing: RoutingPolicy,
    /// Of the hash, under ECMP.
    pub seed: u64,
    /// The ports of a fat tree's switches, if they need not all be wired.
    pub radix: Option<u32>,
    pub prices: Option<Prices>,
}

impl Default for Equipment {
    fn default() -> Self {
        Self {
            adapters: 1,
            stripe_from: None,
            fabric: None,
            routing: RoutingPolicy::Static,
            seed: 0,
            radix: None,
            prices: None,
        }
    }
}

impl Equipment {
    /// How many things in a node a rank can be bound to: its devices, or else its adapters.
    pub fn ports(&self) -> u32 {
        self.fabric.as_ref().map_or(self.adapters, |fabric| fabric.devices)
    }
}

/// A non-blocking switch between the devices of a node.
#[derive(Debug, Clone)]
pub struct Fabric {
    pub devices: u32,
    /// From each device to the switch.
    pub link: LinkSpec,
}

/// What each part costs, in any one currency.
#[derive(Debug, Clone, Copy)]
pub struct Prices {
    pub node: f64,
    pub adapter: f64,
    pub switch: f64,
    pub cable: f64,
}

/// How a cluster is wired. Every number in it is at least 1.
///
/// What a network joins are *terminals*: the first host's adapters, then the second's, and so on.
#[derive(Debug, Clone, PartialEq)]
pub enum Shape {
    Flat,
    Torus(Vec<u32>),
    FatTree(Vec<Tier>),
    Dragonfly(DragonflyShape),
    Tree(TreeShape),
}

impl Shape {
    /// How many terminals it has room for, if that does not follow from its hosts.
    pub fn capacity(&self) -> Option<u64> {
        match self {
            Self::Flat | Self::Tree(_) => None,
            Self::Torus(sides) => Some(product(sides.iter().copied())),
            Self::FatTree(tiers) => Some(product(tiers.iter().map(|tier| tier.children))),
            Self::Dragonfly(shape) => {
                Some(product([shape.groups, shape.chassis, shape.switches, shape.terminals]))
            }
        }
    }
}

/// One level of a fat tree's switches, counted from the terminals.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Tier {
    /// The nodes below each switch.
    pub children: u32,
    /// The switches above each node of the level below.
    pub parents: u32,
    /// The cables between a node and each of its parents.
    pub parallel: u32,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct DragonflyShape {
    pub groups: u32,
    /// In each group.
    pub chassis: u32,
    /// In each chassis.
    pub switches: u32,
    /// On each switch.
    pub terminals: u32,
    /// How many cables join two groups, two chassis, and two switches.
    pub widths: [u32; 3],
    pub gateways: Gateways,
}

/// Which switches of a dragonfly's group hold its cables to the other groups.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gateways {
    /// As in SimGrid: switch n has all the cables to group n, which is out of reach if there is no
    /// such switch.
    OneForEachGroup,
    /// The same, but a switch serves several groups where there are more groups than switches.
    Shared,
    /// The cables are dealt out one to a switch, as on real machines. A group is one chassis.
    Spread,
}

/// A site's own tree of switches.
#[derive(Debug, Clone, PartialEq)]
pub struct TreeShape {
    pub switches: Arc<Switches>,
    /// A leaf switch's terminals for each of its cables upwards.
    pub taper: f64,
}

/// Saturates, so that absurd sizes meet a limit and not an overflow.
pub fn product(factors: impl IntoIterator<Item = u32>) -> u64 {
    factors.into_iter().fold(1, |product, factor| product.saturating_mul(factor.into()))
}
