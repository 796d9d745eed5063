//! Hosts, links and the routes between them.
//!
//! SimGrid's XML, our TOML and Slurm's topology all lower to one layout, in which a cluster of any size is a few
//! runs of identical hosts and links. Nothing is stored for each host or pair of hosts: names and
//! routes are worked out when asked for. A [`Description`] is read once; each what-if then builds
//! its own [`Platform`], which shares the layout and owns only the adjusted figures.

mod binding;
mod builtin;
mod cluster;
mod description;
mod error;
mod export;
mod hardware;
mod hostfile;
mod layout;
mod link_table;
mod machine;
mod names;
mod needs;
mod placement;
mod profile;
mod resource;
mod route;
mod route_key;
mod router;
mod runs;
mod slurm;
mod source;
mod steering;
mod summary;
mod what_if;
mod xml;
mod zone;

use std::sync::Arc;

pub use builtin::{BUILTINS, Builtin};
pub use cluster::RoutingPolicy;
pub use description::Description;
pub use error::{PlatformError, PlatformProblem};
pub use hardware::{Hardware, Taper};
pub use hostfile::Hostfile;
pub use needs::{Conventions, Needs};
pub use placement::{Mapping, Oversubscription, Placement};
pub use profile::Profile;
pub use resource::{Host, HostId, Link, LinkId, Sharing};
pub use route::Route;
pub use route_key::{Endpoint, PathChoice, RouteKey};
pub use router::Router;
pub use source::ConfigEntry;
pub use steering::Steering;
pub use summary::{Figures, LinkFigures, Span};

use crate::units::{Bandwidth, Duration};
use layout::Layout;
use resource::{HostSpec, LinkSpec};
use runs::Runs;

/// The most hosts on a platform.
pub const MAX_HOSTS: u32 = 1 << 24;
/// The most links on a platform, counting each direction of a cable.
pub const MAX_LINKS: u32 = 1 << 27;
/// The most zones inside one another.
pub const MAX_ZONE_DEPTH: u32 = 64;

/// A platform ready for replays. It never changes, so threads can share it.
#[derive(Debug, Clone)]
pub struct Platform {
    layout: Arc<Layout>,
    hosts: Runs<HostSpec>,
    links: Runs<LinkSpec>,
    /// What the what-ifs make of a Vivaldi distance.
    distance_factor: f64,
    /// Whether routes need checking, which almost none do.
    has_unusable_links: bool,
    /// How many cores placement gives each rank.
    cores_per_rank: u32,
}

impl Platform {
    /// Hosts are numbered from 0 up to this, in the order of the file.
    pub fn host_count(&self) -> usize {
        self.hosts.len() as usize
    }

    /// Links are numbered from 0 up to this.
    pub fn link_count(&self) -> usize {
        self.links.len() as usize
    }

    /// Whether the file declares any link. The implicit loopback is not one.
    pub fn declares_links(&self) -> bool {
        self.link_count() > usize::from(self.layout.default_loopback.is_some())
    }

    /// Whether the bandwidth or the latency of any link changes over time.
    pub fn has_link_profiles(&self) -> bool {
        let mut links = self.links.iter().map(|(_, link)| link);
        links.any(|link| link.bandwidth_profile.is_some() || link.latency_profile.is_some())
    }

    /// The figures of a host.
    #[inline]
    pub fn host(&self, id: HostId) -> Host<'_> {
        self.hosts.get(id.0).view()
    }

    /// The name that a hostfile uses for it.
    pub fn host_name(&self, id: HostId) -> String {
        self.layout.host_names.name(id.0)
    }

    /// The host called `name`, or an error that suggests a similar name.
    pub fn find_host(&self, name: &str) -> Result<HostId, PlatformError> {
        let names = &self.layout.host_names;
        names.find(name).map(HostId).ok_or_else(|| names.unknown("host", name))
    }

    /// The value of a `<prop>` of the host, or of its cluster.
    pub fn host_property(&self, id: HostId, name: &str) -> Option<&str> {
        let properties = self.hosts.get(id.0).properties.as_deref()?;
        properties.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// The figures of a link.
    #[inline]
    pub fn link(&self, id: LinkId) -> Link<'_> {
        self.links.get(id.0).view()
    }

    /// The link's name. The halves of a split-duplex link end in `_UP` and `_DOWN`.
    pub fn link_name(&self, id: LinkId) -> String {
        self.layout.links.names.name(id.0)
    }

    /// Refuses a host that cannot run a rank. Such a host is harmless while it has none.
    pub fn check_host(&self, id: HostId) -> Result<(), PlatformError> {
        let spec = self.hosts.get(id.0);
        spec.defect().map_or(Ok(()), |cause| {
            let problem = PlatformProblem::UnusableHost { name: self.host_name(id), cause };
            Err(self.layout.blame(problem, spec.origin))
        })
    }

    /// The latency of a route, before any profile. Of a spread message, the mean over its paths.
    pub fn latency(&self, route: &Route) -> Duration {
        route.distance + route.loads().map(|(id, share)| self.link(id).latency * share).sum()
    }

    /// The rate of a message that has a route to itself, before any profile; none without links.
    pub fn bandwidth(&self, route: &Route) -> Option<Bandwidth> {
        route.loads().map(|(id, share)| self.link(id).bandwidth / share).reduce(Bandwidth::min)
    }

    /// A route finder for one replay.
    pub fn router(&self) -> Router<'_> {
        Router::new(self)
    }
}
