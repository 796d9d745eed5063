//! Decides whether a message on an adaptive dragonfly goes the short way or round.
//!
//! A detour crosses two global cables where the minimal path crosses one. Taking it always would
//! halve what the network carries of even traffic, and never taking it leaves a group with only its
//! direct cables to another. So, like a router under UGAL, each message compares the queues on the
//! two. The queues here are estimates: every link works off what was sent to it at its full rate.

use super::{Platform, Route, RouteKey, Router, Sharing};
use crate::units::{Bytes, Time};

/// The choices of one replay. Messages must come in the order of their departure.
#[derive(Debug)]
pub struct Steering<'a> {
    router: Router<'a>,
    minimal: Route,
    detour: Route,
    queues: Queues<'a>,
}

#[derive(Debug)]
struct Queues<'a> {
    platform: &'a Platform,
    /// When each link will have carried all that was sent to it, in seconds.
    idle_at: Vec<f64>,
}

impl Platform {
    /// What steers the messages of one replay; none if every key stands as it is.
    pub fn steering(&self) -> Option<Steering<'_>> {
        self.layout.only_cluster()?.has_detours().then(|| Steering {
            router: self.router(),
            minimal: Route::default(),
            detour: Route::default(),
            queues: Queues { platform: self, idle_at: vec![0.0; self.link_count()] },
        })
    }
}

impl Steering<'_> {
    /// The key by which `bytes` that leave `now` should arrive first: `key`, or else its detour.
    pub fn steer(&mut self, key: RouteKey, bytes: Bytes, now: Time) -> RouteKey {
        if key.from.host == key.to.host {
            return key;
        }
        let round = RouteKey { path: key.path.detoured(), ..key };
        // A route that is at fault is reported when the message takes it.
        let (Ok(()), Ok(())) = (
            self.router.resolve(key, &mut self.minimal),
            self.router.resolve(round, &mut self.detour),
        ) else {
            return key;
        };
        let arrival = |route| self.queues.arrival(route, bytes, now);
        let (chosen, route) = match arrival(&self.detour) < arrival(&self.minimal) {
            true => (round, &self.detour),
            false => (key, &self.minimal),
        };
        self.queues.join(route, bytes, now);
        chosen
    }
}

impl Queues<'_> {
    /// When the message would arrive, behind what is on its most loaded link.
    fn arrival(&self, route: &Route, bytes: Bytes, now: Time) -> f64 {
        let (mut latency, mut sent) = (0.0, now.0);
        for (id, share) in route.loads() {
            let link = self.platform.link(id);
            let start = self.idle_at[id.0 as usize].max(now.0);
            latency += link.latency.0 * share;
            sent = sent.max(start + bytes.0 as f64 * share / link.bandwidth.0);
        }
        sent + latency
    }

    fn join(&mut self, route: &Route, bytes: Bytes, now: Time) {
        for (id, share) in route.loads() {
            let link = self.platform.link(id);
            if link.sharing == Sharing::Shared {
                let idle_at = &mut self.idle_at[id.0 as usize];
                *idle_at = idle_at.max(now.0) + bytes.0 as f64 * share / link.bandwidth.0;
            }
        }
    }
}
