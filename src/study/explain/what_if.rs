//! The changes that `explain` prices, each by a replay.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Diagnosis, ratio};
use crate::collective::Library;
use crate::model::Figure;
use crate::platform::RoutingPolicy;
use crate::replay::Outcome;
use crate::scenario::{Scenario, Settings};
use crate::study::Setup;
use crate::units::{Duration, Time};

/// A cause with a smaller share of the makespan is not worth a replay.
const WORTH_PRICING: f64 = 0.001;

const ADAPTIVE: (&str, &str) = ("network.routing", "adaptive");

pub(super) const FASTER_CORES: &str = "twice the CPU speed";
pub(super) const NO_CONTENTION: &str = "no contention for links";
pub(super) const IDEAL_NETWORK: &str = "an ideal network";

/// The run on a better machine.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WhatIf {
    /// The change, for people.
    pub name: String,
    /// The same, as `--set` takes it.
    pub settings: BTreeMap<String, String>,
    /// When the last rank ends.
    pub makespan: Time,
    /// The share of the makespan that it saves: 0.1 is 10 %.
    pub saving: f64,
}

impl WhatIf {
    /// `KEY=VALUE` for each setting.
    pub fn assignments(&self) -> String {
        let all: Vec<_> =
            self.settings.iter().map(|(key, value)| format!("{key}={value}")).collect();
        all.join(" ")
    }
}

/// A what-if that is yet to be replayed.
pub(super) struct Change {
    pub name: &'static str,
    pub settings: BTreeMap<String, String>,
}

impl Change {
    fn new(name: &'static str, settings: &[(&str, &str)]) -> Self {
        let settings = settings.iter().map(|&(key, value)| (key.to_owned(), value.to_owned()));
        Self { name, settings: settings.collect() }
    }

    /// Its result, against a run that ends at `makespan`.
    pub fn priced(self, outcome: &Outcome, makespan: Time) -> WhatIf {
        WhatIf {
            name: self.name.to_owned(),
            settings: self.settings,
            makespan: outcome.makespan,
            saving: 1.0 - ratio(outcome.makespan.elapsed(), makespan.elapsed()),
        }
    }

    /// Those that are asked of every run.
    pub fn usual(settings: &Settings, setup: &Setup) -> Vec<Self> {
        let mut changes = vec![
            Self::new(FASTER_CORES, &[("speed", "x2")]),
            Self::new("twice the bandwidth", &[("bandwidth", "x2")]),
            Self::new("half the latency", &[("latency", "x0.5")]),
        ];
        if setup.nodes < setup.ranks && settings.platform.has_loopback() {
            let faster = [("node.bandwidth", "x2"), ("node.latency", "x0.5")];
            changes.push(Self::new("twice as fast within a node", &faster));
        }
        changes.push(Self::new(NO_CONTENTION, &[("contention", "off")]));
        changes.push(Self::new(IDEAL_NETWORK, &[("network", "ideal")]));
        changes
    }

    /// The remedies for the causes that this run shows. The platform may not offer them all.
    pub fn remedies(
        diagnosis: &Diagnosis,
        settings: &Settings,
        scenario: &Scenario,
        setup: &Setup,
    ) -> Vec<Self> {
        let (path, figures) = (&diagnosis.critical_path, scenario.platform.figures());
        let parts = &path.breakdown;
        let shows = |time: Duration| time > parts.total() * WORTH_PRICING;
        let is_real = scenario.model.library != Library::SimGrid;
        let uses_network = setup.uses_network == Some(true);
        let doubled = |name, figure: Figure| Self::new(name, &[(figure.key(), "x2")]);
        let half_overhead =
            [(Figure::Overhead.key(), "x0.5"), (Figure::NodeOverhead.key(), "x0.5")];
        let faster_files =
            [("files.bandwidth", "x2"), ("files.node_bandwidth", "x2"), ("files.latency", "x0.5")];
        let nics = (2 * figures.nics).to_string();
        let remedies = [
            (shows(parts.memory), doubled("twice the memory bandwidth", Figure::MemoryBandwidth)),
            (
                shows(parts.overhead) && is_real && !scenario.model.overheads.are_set(),
                Self::new("half the processor time for messages", &half_overhead),
            ),
            (
                shows(parts.adapter),
                doubled("twice the adapter's message rate", Figure::MessageRate),
            ),
            (shows(parts.reduction), doubled("twice as fast reductions", Figure::ReduceBandwidth)),
            (
                shows(parts.progress + diagnosis.waits.for_progress),
                Self::new("progress outside MPI calls", &[("mpi.progress", "thread")]),
            ),
            (
                shows(parts.noise),
                Self::new("no system noise", &[(Figure::NoiseDuration.key(), "0")]),
            ),
            (shows(parts.files), Self::new("a file system twice as fast", &faster_files)),
            (
                uses_network && shows(parts.transfer + path.link_contention() + parts.adapter),
                Self::new("twice the adapters", &[("node.nics", &nics)]),
            ),
            (
                shows(path.link_contention())
                    && figures.routing != RoutingPolicy::Adaptive
                    && has_several_paths(settings, scenario),
                Self::new("adaptive routing", &[ADAPTIVE]),
            ),
        ];
        remedies.into_iter().filter_map(|(applies, remedy)| applies.then_some(remedy)).collect()
    }
}

/// A network with one way between two nodes stays static, whatever is asked of it.
fn has_several_paths(settings: &Settings, scenario: &Scenario) -> bool {
    let mut settings = settings.clone();
    let machine =
        settings.set(ADAPTIVE.0, ADAPTIVE.1).and_then(|()| settings.machine(scenario.hosts.len()));
    machine.is_ok_and(|machine| machine.platform.figures().routing == RoutingPolicy::Adaptive)
}
