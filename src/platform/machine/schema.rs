//! The keys of a TOML platform. Users store these files: a key, once released, keeps its meaning.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::str::FromStr;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use toml::{Table, Value};

use crate::model::keys::plain_text;
use crate::platform::cluster::RoutingPolicy;
use crate::units::{Bandwidth, Bytes, Duration, FIGURES, Speed, UnitError};

/// The fields that a what-if can change.
pub const KEYS: [&str; 28] = [
    "nodes",
    "node.cores",
    "node.ranks",
    "node.speed",
    "node.bandwidth",
    "node.latency",
    "node.nics",
    "node.stripe",
    "node.fabric",
    "network.routing",
    "network.seed",
    "network.topology",
    "network.bandwidth",
    "network.latency",
    "network.backplane",
    "network.radix",
    "network.levels",
    "network.taper",
    "network.dimensions",
    "network.groups",
    "network.routers_per_group",
    "network.nodes_per_router",
    "network.local_cables",
    "network.global_cables",
    "price.node",
    "price.nic",
    "price.switch",
    "price.cable",
];

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Machine {
    pub version: Option<u32>,
    pub description: Option<String>,
    /// Absent: as many as the trace needs.
    pub nodes: Option<NonZeroU32>,
    pub node: Node,
    pub network: Option<Network>,
    pub price: Option<Price>,
    /// The keys of these tables belong to the model, which reads them.
    #[serde(default)]
    pub model: Table,
    #[serde(default)]
    pub mpi: Table,
    #[serde(default)]
    pub noise: Table,
    #[serde(default)]
    pub files: Table,
    /// SimGrid options, by name.
    #[serde(default)]
    pub options: BTreeMap<String, Value>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Node {
    #[serde(default = "one")]
    pub cores: NonZeroU32,
    /// How many ranks fill a node. Absent: one for each core.
    pub ranks: Option<NonZeroU32>,
    #[serde(deserialize_with = "positive")]
    pub speed: Speed,
    #[serde(default = "memory_bandwidth", deserialize_with = "positive")]
    pub bandwidth: Bandwidth,
    #[serde(default, deserialize_with = "quantity")]
    pub latency: Duration,
    /// How many network adapters. Absent: one.
    pub nics: Option<NonZeroU32>,
    pub stripe: Option<Stripe>,
    /// Each way between a device and the switch inside its node. Absent: the node has no devices.
    #[serde(default, deserialize_with = "some_positive")]
    pub fabric: Option<Bandwidth>,
}

/// Which messages are split over all the adapters of a node.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "String")]
pub enum Stripe {
    Off,
    From(Bytes),
}

impl Stripe {
    pub fn least_size(self) -> Option<Bytes> {
        match self {
            Self::Off => None,
            Self::From(size) => Some(size),
        }
    }
}

impl TryFrom<Value> for Stripe {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match plain_text(&value).as_str() {
            "off" => Ok(Self::Off),
            size => size.parse().map(Self::From).or(Err("expected `off`, or a size such as 64KiB")),
        }
    }
}

impl From<Stripe> for String {
    fn from(stripe: Stripe) -> Self {
        stripe.least_size().map_or("off".to_owned(), |size| size.0.to_string())
    }
}

/// What one of each part costs, in any one currency.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Price {
    #[serde(deserialize_with = "price")]
    pub node: f64,
    #[serde(deserialize_with = "price")]
    pub nic: f64,
    #[serde(deserialize_with = "price")]
    pub switch: f64,
    #[serde(deserialize_with = "price")]
    pub cable: f64,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Network {
    #[serde(default)]
    pub topology: Topology,
    #[serde(default)]
    pub routing: RoutingPolicy,
    /// Of the hash that picks each flow's path under ECMP.
    #[serde(default)]
    pub seed: u64,
    #[serde(deserialize_with = "positive")]
    pub bandwidth: Bandwidth,
    #[serde(deserialize_with = "quantity")]
    pub latency: Duration,
    #[serde(default, deserialize_with = "some_positive")]
    pub backplane: Option<Bandwidth>,
    pub radix: Option<NonZeroU32>,
    pub levels: Option<NonZeroU32>,
    pub taper: Option<f64>,
    #[serde(default, deserialize_with = "dimensions")]
    pub dimensions: Option<Dimensions>,
    pub groups: Option<NonZeroU32>,
    pub routers_per_group: Option<NonZeroU32>,
    pub nodes_per_router: Option<NonZeroU32>,
    pub local_cables: Option<NonZeroU32>,
    pub global_cables: Option<NonZeroU32>,
}

impl Network {
    /// The network of a lone node, which no message crosses.
    pub fn switch(node: &Node) -> Self {
        Self { bandwidth: node.bandwidth, latency: node.latency, ..Self::default() }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Topology {
    #[default]
    Switch,
    FatTree,
    Torus,
    Dragonfly,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Dimensions {
    /// How many; the sides grow to fit.
    Count(NonZeroU32),
    Sides(Vec<NonZeroU32>),
}

fn one() -> NonZeroU32 {
    NonZeroU32::MIN
}

fn memory_bandwidth() -> Bandwidth {
    Bandwidth(1e10)
}

/// A string with a unit, or a number in the base unit.
fn quantity<'de, D: Deserializer<'de>, T>(deserializer: D) -> Result<T, D::Error>
where
    T: FromStr<Err = UnitError>,
{
    plain_text(&Value::deserialize(deserializer)?).parse().map_err(D::Error::custom)
}

fn positive<'de, D: Deserializer<'de>, T>(deserializer: D) -> Result<T, D::Error>
where
    T: FromStr<Err = UnitError> + Default + PartialOrd,
{
    let value = Some(quantity(deserializer)?).filter(|value| *value > T::default());
    value.ok_or_else(|| D::Error::custom("expected a value above 0"))
}

fn some_positive<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Bandwidth>, D::Error> {
    positive(input).map(Some)
}

fn price<'de, D: Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    let price =
        Some(f64::deserialize(input)?).filter(|price| (0.0..=*FIGURES.end()).contains(price));
    price.ok_or_else(|| D::Error::custom("expected a price from 0 to 1e30"))
}

/// `3`, `[8, 8, 4]`, or `"8x8x4"`, which suits a list of what-ifs better.
fn dimensions<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Dimensions>, D::Error> {
    let parsed = match Value::deserialize(input)? {
        Value::String(text) => {
            let sides: Result<_, _> = text.split('x').map(|side| side.trim().parse()).collect();
            sides.ok().map(Dimensions::Sides)
        }
        other => other.try_into().ok(),
    };
    let expected = "expected a number of dimensions, or sides such as [8, 8, 4] or \"8x8x4\"";
    parsed.map(Some).ok_or_else(|| D::Error::custom(expected))
}
