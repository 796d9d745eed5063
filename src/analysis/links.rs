//! How much each link carries.

use rustc_hash::FxHashMap;

use crate::platform::{LinkId, Route, RouteKey, Router, Sharing};
use crate::replay::{FlowActivity, Observer};
use crate::scenario::Scenario;
use crate::units::{Bytes, Duration, Time};

/// Traffic is added up by route, so that a route is worked out once for many messages. Past
/// this many pairs it is passed on to the links.
const PENDING_PAIRS: usize = 1 << 14;

#[derive(Debug, Clone, Copy, Default)]
struct Traffic {
    messages: u64,
    bytes: Bytes,
}

impl Traffic {
    fn add(&mut self, other: Self) {
        self.messages += other.messages;
        self.bytes += other.bytes;
    }
}

/// What one link has carried.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LinkLoad {
    /// Which.
    pub link: LinkId,
    /// How many messages.
    pub messages: u64,
    /// Their bytes, without envelopes or acknowledgements.
    pub bytes: Bytes,
    /// How long those take at the link's full bandwidth.
    pub busy: Duration,
}

/// The observer that adds up the traffic of each link.
pub struct LinkUse<'a> {
    scenario: &'a Scenario,
    router: Router<'a>,
    pairs: FxHashMap<RouteKey, Traffic>,
    links: FxHashMap<LinkId, Traffic>,
}

impl<'a> LinkUse<'a> {
    /// Before a replay.
    pub fn new(scenario: &'a Scenario) -> Self {
        Self {
            scenario,
            router: scenario.platform.router(),
            pairs: FxHashMap::default(),
            links: FxHashMap::default(),
        }
    }

    /// Every link that has carried a message, in the platform's order.
    pub fn used(mut self) -> Vec<LinkLoad> {
        self.pass_on();
        let load = |(link, Traffic { messages, bytes })| {
            let busy = Duration(bytes.0 as f64 / self.scenario.platform.link(link).bandwidth.0);
            LinkLoad { link, messages, bytes, busy }
        };
        let mut loads: Vec<LinkLoad> = self.links.drain().map(load).collect();
        loads.sort_unstable_by_key(|load| load.link);
        loads
    }

    /// Those of them that messages have to share, from the busiest.
    pub fn finish(self) -> Vec<LinkLoad> {
        let platform = &self.scenario.platform;
        let mut loads = self.used();
        loads.retain(|load| platform.link(load.link).sharing == Sharing::Shared);
        loads.sort_by(|a, b| b.busy.0.total_cmp(&a.busy.0));
        loads
    }

    fn pass_on(&mut self) {
        let mut route = Route::default();
        for (key, traffic) in self.pairs.drain() {
            // A route that is missing has stopped the replay.
            if self.router.resolve(key, &mut route).is_ok() {
                for (link, share) in route.loads() {
                    let carried = self.links.entry(link).or_default();
                    carried.messages += traffic.messages;
                    carried.bytes += Bytes((traffic.bytes.0 as f64 * share).round() as u64);
                }
            }
        }
    }
}

impl Observer for LinkUse<'_> {
    #[inline]
    fn departure(&mut self, flow: &FlowActivity, _time: Time) {
        if self.scenario.model.network.constant {
            return;
        } else if self.pairs.len() >= PENDING_PAIRS {
            self.pass_on();
        }
        self.pairs.entry(flow.route).or_default().add(Traffic { messages: 1, bytes: flow.bytes });
    }
}
