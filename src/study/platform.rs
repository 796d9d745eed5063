//! What `platform` reports: the built-in platforms, one platform, or one route.

use std::collections::BTreeMap;

use serde::Serialize;

use super::SCHEMA;
use crate::platform::{BUILTINS, Description, Figures, Platform, PlatformError, Route, Sharing};
use crate::scenario::Machine;
use crate::units::{Bandwidth, Bytes, Duration};

/// The built-in platforms.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Catalogue {
    /// The version of this format.
    pub schema: u32,
    /// The default comes first.
    pub platforms: Vec<CatalogueEntry>,
}

/// A built-in platform.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct CatalogueEntry {
    /// What `--platform` calls it.
    pub name: &'static str,
    /// What it stands for.
    pub description: String,
}

impl Catalogue {
    /// Every one.
    pub fn of_builtins() -> Self {
        let platforms = BUILTINS.iter().map(|builtin| {
            let description = Description::builtin(builtin).about().unwrap_or("").to_owned();
            CatalogueEntry { name: builtin.name, description }
        });
        Self { schema: SCHEMA, platforms: platforms.collect() }
    }
}

/// One platform. Figures are in seconds, bytes a second and flops a second.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Overview {
    /// The version of this format.
    pub schema: u32,
    /// Its file, or its built-in name.
    pub name: String,
    /// What it says of itself.
    pub description: Option<String>,
    /// The ranks that it grew to hold; none if its size is fixed.
    pub sized_for_ranks: Option<usize>,
    /// Its hosts and links.
    #[serde(flatten)]
    pub figures: Figures,
    /// The keys of the timing model that are in force on it, with their values for people.
    pub model: indexmap::IndexMap<&'static str, String>,
    /// The SimGrid options in force on it.
    pub options: BTreeMap<String, String>,
}

impl Overview {
    /// Of a `machine` that was built for `ranks`.
    pub fn new(machine: &Machine, ranks: usize) -> Self {
        let description = &machine.description;
        Self {
            schema: SCHEMA,
            name: description.name().to_owned(),
            description: description.about().map(str::to_owned),
            sized_for_ranks: description.grows().then_some(ranks),
            figures: machine.platform.figures(),
            model: machine.model().describe(&machine.nominal).into_iter().collect(),
            options: machine.options().collect(),
        }
    }
}

/// The way of a small message from one host's first adapter to another's, before
/// the network model's factors.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RouteResult {
    /// The version of this format.
    pub schema: u32,
    /// The source.
    pub from: String,
    /// The destination.
    pub to: String,
    /// The sum over the links by their shares, plus the distance in a Vivaldi zone.
    pub latency: Duration,
    /// What the message has alone on it; none without links.
    pub bandwidth: Option<Bandwidth>,
    /// In order.
    pub links: Vec<RouteLink>,
}

/// A link of a route.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RouteLink {
    /// Its name.
    pub name: String,
    /// Before any profile.
    pub bandwidth: Bandwidth,
    /// Before any profile.
    pub latency: Duration,
    /// Whether flows contend on it.
    pub sharing: Sharing,
    /// The bytes that it carries for each byte of the message.
    pub share: f64,
}

impl RouteResult {
    /// Between the hosts with these names.
    pub fn new(platform: &Platform, from: &str, to: &str) -> Result<Self, PlatformError> {
        let mut route = Route::default();
        let (sender, receiver) = (platform.find_host(from)?, platform.find_host(to)?);
        let key =
            platform.route_key(sender.into(), receiver.into(), (sender.0, receiver.0), Bytes(0));
        platform.router().resolve(key, &mut route)?;
        let links = route.loads().map(|(id, share)| {
            let (name, link) = (platform.link_name(id), platform.link(id));
            let (bandwidth, latency, sharing) = (link.bandwidth, link.latency, link.sharing);
            RouteLink { name, bandwidth, latency, sharing, share }
        });
        let links: Vec<RouteLink> = links.collect();
        Ok(Self {
            schema: SCHEMA,
            from: from.to_owned(),
            to: to.to_owned(),
            latency: platform.latency(&route),
            bandwidth: platform.bandwidth(&route),
            links,
        })
    }
}
