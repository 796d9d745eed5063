//! The links that a message crosses, and how much of it each carries.

use std::iter::repeat;

use super::resource::LinkId;
use crate::units::Duration;

/// The way from one endpoint to another.
///
/// A message that is spread over several paths is still one route, whose links each carry a share
/// of it. Its latency is the mean over the paths: the sum of each link's latency times its share.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Route {
    /// From source to destination. A link that is crossed twice is listed twice.
    pub links: Vec<LinkId>,
    /// The latency of Vivaldi zones, on top of the links'.
    pub distance: Duration,
    /// Those of the first links. The rest, which on most routes is all of them, have a share of 1.
    shares: Vec<f64>,
}

impl Route {
    /// Each link, with the bytes that it carries for each byte of the message. A pool of cables that
    /// is crossed twice has a share of 2.
    #[inline]
    pub fn loads(&self) -> impl Iterator<Item = (LinkId, f64)> {
        self.links.iter().copied().zip(self.shares.iter().copied().chain(repeat(1.0)))
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.links.clear();
        self.shares.clear();
        self.distance = Duration::ZERO;
    }

    /// Appends a link that carries `share` of the message.
    #[inline]
    pub(super) fn push_share(&mut self, link: LinkId, share: f64) {
        self.shares.resize(self.links.len(), 1.0);
        self.links.push(link);
        self.shares.push(share);
    }

    /// Appends the links that `path` adds, as carrying only `share` of the message.
    #[inline]
    pub(super) fn branch<R>(&mut self, share: f64, path: impl FnOnce(&mut Self) -> R) -> R {
        let start = self.links.len();
        let result = path(self);
        self.shares.resize(self.links.len(), 1.0);
        self.shares[start..].iter_mut().for_each(|whole| *whole *= share);
        result
    }

    /// Appends the links that exist, each once.
    #[inline]
    pub(super) fn extend_distinct<const N: usize>(&mut self, links: [Option<LinkId>; N]) {
        let start = self.links.len();
        for link in links.into_iter().flatten() {
            if !self.links[start..].contains(&link) {
                self.links.push(link);
            }
        }
    }
}
