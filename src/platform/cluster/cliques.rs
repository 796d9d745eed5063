//! Sets of switches with cables between every two of a set, of which a dragonfly is made.

use super::blueprint::product;
use super::wiring::Wiring;
use crate::platform::error::PlatformError;
use crate::platform::resource::{Cables, LinkId, LinkSpec};

#[derive(Debug)]
pub struct Cliques {
    cables: Cables,
    pairs: u32,
}

impl Cliques {
    /// `sets` sets of `size` members, with a link like `spec` between every two.
    pub fn wire(
        wiring: &mut Wiring<'_>,
        kind: &str,
        (sets, size): (u32, u32),
        spec: LinkSpec,
    ) -> Result<Self, PlatformError> {
        let pairs = product([size, size - 1]) / 2;
        let cables = wiring.cables_like(kind, pairs.saturating_mul(sets.into()), spec)?;
        Ok(Self { cables, pairs: pairs as u32 })
    }

    #[inline]
    pub fn link(&self, set: u32, from: u32, to: u32) -> LinkId {
        let (low, high) = (from.min(to), from.max(to));
        let cable = set * self.pairs + high * (high - 1) / 2 + low;
        if from < to { self.cables.up(cable) } else { self.cables.down(cable) }
    }
}
