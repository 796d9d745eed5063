//! What every link of the platform carries in a replay.

use super::{Failure, simulate};
use crate::analysis::{LinkLoad, LinkUse};
use crate::platform::{LinkId, Platform};
use crate::replay::Watchers;
use crate::scenario::Scenario;
use crate::trace::Workload;
use crate::units::{Bandwidth, Bytes, Time};

/// The traffic of a replay, link by link.
#[derive(Debug)]
pub struct LinkTraffic<'a> {
    platform: &'a Platform,
    /// The links in use, in the platform's order.
    used: Vec<LinkLoad>,
    makespan: Time,
}

/// One link, which may have been idle.
#[derive(Debug, Clone, PartialEq)]
pub struct LinkRow {
    /// Its name.
    pub name: String,
    /// Before any profile.
    pub bandwidth: Bandwidth,
    /// The messages of which it carried some part.
    pub messages: u64,
    /// What it carried, without envelopes or acknowledgements.
    pub bytes: Bytes,
    /// The share of the makespan that those bytes take at its full bandwidth.
    pub load: f64,
}

impl<'a> LinkTraffic<'a> {
    /// Replays the workload.
    pub fn measure(workload: &Workload, scenario: &'a Scenario) -> Result<Self, Failure> {
        let mut links = LinkUse::new(scenario);
        let watchers = Watchers { observer: Some(&mut links), ..Watchers::default() };
        let makespan = simulate(workload, scenario, watchers)?.makespan;
        Ok(Self { platform: &scenario.platform, used: links.used(), makespan })
    }

    /// Every link, in the platform's order.
    pub fn rows(&self) -> impl Iterator<Item = LinkRow> {
        let mut used = self.used.iter().peekable();
        (0..self.platform.link_count() as u32).map(LinkId).map(move |id| {
            let traffic = used.next_if(|load| load.link == id);
            let busy = traffic.map_or(0.0, |load| load.busy.0);
            LinkRow {
                name: self.platform.link_name(id),
                bandwidth: self.platform.link(id).bandwidth,
                messages: traffic.map_or(0, |load| load.messages),
                bytes: traffic.map_or(Bytes(0), |load| load.bytes),
                load: if self.makespan.0 > 0.0 { busy / self.makespan.0 } else { 0.0 },
            }
        })
    }
}
