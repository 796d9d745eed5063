//! The links of a platform, with their names.

use super::MAX_LINKS;
use super::error::{PlatformError, duplicate, within_limit};
use super::names::{Names, Naming};
use super::resource::{Cables, LinkId, LinkSpec};
use super::runs::Runs;

#[derive(Debug, Default)]
pub struct LinkTable {
    pub specs: Runs<LinkSpec>,
    pub names: Names,
}

impl LinkTable {
    /// Returns the id of the first.
    pub fn add(&mut self, naming: Naming, spec: LinkSpec) -> Result<LinkId, PlatformError> {
        let count = within_limit("links", MAX_LINKS, self.specs.len(), naming.count())?;
        self.names.add(naming).map_err(|name| duplicate("link", &name))?;
        Ok(LinkId(self.specs.push(count, spec)))
    }

    /// Adds a link for each direction if `split`, else one for both.
    pub fn add_cables(
        &mut self,
        naming: Naming,
        spec: LinkSpec,
        split: bool,
    ) -> Result<Cables, PlatformError> {
        if split {
            let up = self.add(naming.suffixed("_UP"), spec.clone())?;
            Ok(Cables::new(up, self.add(naming.suffixed("_DOWN"), spec)?))
        } else {
            self.add(naming, spec).map(|both| Cables::new(both, both))
        }
    }
}
