//! Adds a cluster's links to the platform.

use super::blueprint::Blueprint;
use crate::platform::MAX_LINKS;
use crate::platform::error::{PlatformError, within_limit};
use crate::platform::link_table::LinkTable;
use crate::platform::names::{Naming, Numbering};
use crate::platform::resource::{Cables, LinkId, LinkSpec};
use crate::units::Duration;

pub struct Wiring<'a> {
    pub links: &'a mut LinkTable,
    pub blueprint: &'a Blueprint,
}

impl Wiring<'_> {
    pub fn per_host(&self, suffix: &str) -> Naming {
        self.blueprint.hosts.renamed(&format!("{}_link_", self.blueprint.name), suffix)
    }

    pub fn numbered(&self, kind: &str, count: u64) -> Result<Naming, PlatformError> {
        let count = within_limit("links", MAX_LINKS, 0, count)?;
        Ok(Naming::Many(Numbering::counting(format!("{}_{kind}_", self.blueprint.name), count)))
    }

    /// A cable for each terminal.
    pub fn terminal_cables(&mut self) -> Result<Cables, PlatformError> {
        let Blueprint { hosts, cable, split, equipment, .. } = self.blueprint;
        match equipment.adapters {
            1 => self.links.add_cables(self.per_host(""), cable.clone(), *split),
            adapters => self.cables("adapter", hosts.count() * u64::from(adapters), 1),
        }
    }

    /// `count` cables, each as wide as `width` ordinary ones.
    pub fn cables(&mut self, kind: &str, count: u64, width: u64) -> Result<Cables, PlatformError> {
        self.cables_like(kind, count, self.blueprint.cable.widened(width))
    }

    pub fn cables_like(
        &mut self,
        kind: &str,
        count: u64,
        spec: LinkSpec,
    ) -> Result<Cables, PlatformError> {
        self.links.add_cables(self.numbered(kind, count)?, spec, self.blueprint.split)
    }

    pub fn optional_links(
        &mut self,
        naming: Naming,
        spec: &Option<LinkSpec>,
    ) -> Result<Option<LinkId>, PlatformError> {
        spec.clone().map(|spec| self.links.add(naming, spec)).transpose()
    }

    pub fn limiters(&mut self, naming: Naming) -> Result<Limiters, PlatformError> {
        let Blueprint { cable, limiter, .. } = self.blueprint;
        let spec = limiter.map(|bandwidth| cable.derive(bandwidth, Duration::ZERO));
        self.optional_links(naming, &spec).map(Limiters)
    }
}

/// The links that cap all the traffic through each of some nodes, if the cluster has any.
#[derive(Debug, Clone, Copy)]
pub struct Limiters(pub Option<LinkId>);

impl Limiters {
    #[inline]
    pub fn of(self, node: u32) -> Option<LinkId> {
        self.0.map(|first| LinkId(first.0 + node))
    }
}
