//! The InfiniBand model: flows that leave or reach the same host slow one another down, by factors
//! measured on real adapters.
//!
//! As in SimGrid, an event refreshes only the hosts that flows then connect to its source.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::InfinibandFactors;
use crate::platform::HostId;

#[derive(Debug, Default)]
struct Adapter {
    /// The destination and the slowdown of each flow that it sends.
    outgoing: BTreeMap<u32, (HostId, f64)>,
    /// How many flows it receives from each host.
    senders: BTreeMap<HostId, u32>,
    incoming: u32,
}

#[derive(Debug)]
pub(super) struct Conflicts {
    factors: InfinibandFactors,
    adapters: FxHashMap<HostId, Adapter>,
    /// For each flow, how many started before it, and its source.
    sources: FxHashMap<u32, (u64, HostId)>,
    starts: u64,
    /// Sources of new flows. Starts only join hosts up, so one refresh serves all those of an instant.
    started: Vec<HostId>,
    changes: BTreeMap<u32, f64>,
}

impl Conflicts {
    pub fn new(factors: InfinibandFactors) -> Self {
        Self {
            factors,
            adapters: FxHashMap::default(),
            sources: FxHashMap::default(),
            starts: 0,
            started: Vec::new(),
            changes: BTreeMap::new(),
        }
    }

    pub fn start(&mut self, flow: u32, from: HostId, to: HostId) {
        self.sources.insert(flow, (self.starts, from));
        self.starts += 1;
        self.adapters.entry(from).or_default().outgoing.insert(flow, (to, 1.0));
        let receiver = self.adapters.entry(to).or_default();
        *receiver.senders.entry(from).or_default() += 1;
        receiver.incoming += 1;
        self.started.push(from);
    }

    /// Flows that end together are taken in the order in which they started.
    pub fn end_all(&mut self, mut flows: Vec<u32>) {
        flows.sort_by_key(|flow| self.sources.get(flow).copied());
        flows.into_iter().for_each(|flow| self.end(flow));
    }

    fn end(&mut self, flow: u32) {
        self.changes.remove(&flow);
        let Some((_, from)) = self.sources.remove(&flow) else { return };
        let Some((to, _)) = self.adapters.entry(from).or_default().outgoing.remove(&flow) else {
            return;
        };
        let receiver = self.adapters.entry(to).or_default();
        receiver.incoming -= 1;
        let flows = receiver.senders.entry(from).or_default();
        *flows -= 1;
        if *flows == 0 {
            receiver.senders.remove(&from);
        }
        self.refresh(vec![from]);
    }

    /// The flows whose slowdown has changed since the last call, with the new value.
    pub fn take_changes(&mut self) -> BTreeMap<u32, f64> {
        let started = std::mem::take(&mut self.started);
        self.refresh(started);
        std::mem::take(&mut self.changes)
    }

    fn refresh(&mut self, mut hosts: Vec<HostId>) {
        let InfinibandFactors { receiving, sending, crowded } = self.factors;
        let (mut seen, mut changed) = (FxHashSet::default(), Vec::new());
        while let Some(host) = hosts.pop() {
            if !seen.insert(host) {
                continue;
            }
            let adapter = &self.adapters[&host];
            let is_crowded =
                adapter.outgoing.values().any(|(to, _)| self.adapters[to].incoming > 2);
            let out = match adapter.outgoing.len() {
                1 => 1.0,
                flows => flows as f64 * sending * if is_crowded { crowded } else { 1.0 },
            };
            for (&flow, &(to, old)) in &adapter.outgoing {
                let receiver = &self.adapters[&to];
                let into = match receiver.incoming {
                    1 => 1.0,
                    _ => {
                        f64::from(receiver.senders[&host])
                            * receiving
                            * receiver.senders.len() as f64
                    }
                };
                if out.max(into) != old {
                    changed.push((host, flow, to, out.max(into)));
                }
                hosts.push(to);
            }
            hosts.extend(adapter.senders.keys());
        }
        for (host, flow, to, slowdown) in changed {
            self.adapters.entry(host).or_default().outgoing.insert(flow, (to, slowdown));
            self.changes.insert(flow, slowdown);
        }
    }
}
