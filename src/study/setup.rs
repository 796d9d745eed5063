//! What made a result. Every result carries it, and gates, `diff` and the reports read it.

use std::fmt;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Labels;
use crate::platform::Hardware;
use crate::replay::Outcome;
use crate::scenario::Scenario;
use crate::trace::{CaveatKind, Workload};
use crate::words::counted;

/// The model of every result that names none.
const FIRST_MODEL: &str = "simgrid";

/// What was replayed, where and how. A null is something that version 0.1 did not store, or that a
/// replay which failed did not find.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Setup {
    /// The trace, or the list of jobs.
    pub trace: String,
    /// How many jobs it has.
    pub jobs: Option<usize>,
    /// How many ranks they have together.
    pub ranks: Option<usize>,
    /// Whether the trace is cut off, or its replay was stopped. If so, no gate passes.
    pub unfinished: bool,
    /// The platform's file, or its built-in name.
    pub platform: String,
    /// Its size and speeds with the what-ifs applied, in a line.
    pub machine: Option<String>,
    /// Its switches, cables and so on, if it is one cluster.
    pub hardware: Option<Hardware>,
    /// The model of MPI, as `--set mpi=` names it; empty at a point whose settings were refused.
    pub mpi: String,
    /// How many nodes hold a rank.
    pub nodes: Option<usize>,
    /// Whether any message goes from one node to another.
    pub uses_network: Option<bool>,
    /// The placement, the what-ifs and the options, as typed.
    pub settings: Option<Labels>,
}

/// That of a stored result which says nothing of what made it.
impl Default for Setup {
    fn default() -> Self {
        Self {
            trace: String::new(),
            jobs: None,
            ranks: None,
            unfinished: false,
            platform: String::new(),
            machine: None,
            hardware: None,
            mpi: FIRST_MODEL.to_owned(),
            nodes: None,
            uses_network: None,
            settings: None,
        }
    }
}

impl Setup {
    /// That of a replay that is yet to run.
    pub fn planned(workload: &Workload, scenario: &Scenario) -> Self {
        let mut caveats = workload.traces().flat_map(|trace| trace.caveats());
        Self {
            trace: workload
                .list
                .as_ref()
                .map_or_else(|| workload.jobs[0].name.clone(), |list| list.display().to_string()),
            jobs: Some(workload.jobs.len()),
            ranks: Some(workload.processes()),
            unfinished: caveats.any(|caveat| caveat.kind == CaveatKind::Unfinished),
            platform: scenario.platform_name.clone(),
            machine: Some(scenario.platform.summary()),
            hardware: scenario.platform.hardware(),
            mpi: scenario.model.library.to_string(),
            nodes: Some(scenario.hosts.iter().collect::<FxHashSet<_>>().len()),
            uses_network: None,
            settings: Some(Labels::joined(scenario.asked.iter().map(|(key, value)| (key, value)))),
        }
    }

    /// That of a replay that has ended in `outcome`.
    pub fn of(workload: &Workload, scenario: &Scenario, outcome: &Outcome) -> Self {
        let mut setup = Self::planned(workload, scenario);
        setup.unfinished |= outcome.stopped;
        // A replay that was stopped may not have come to its first message.
        setup.uses_network = Some(outcome.uses_network).filter(|uses| *uses || !outcome.stopped);
        setup
    }

    /// `8 ranks on 1 node; no message crosses the network`.
    pub fn placement(&self) -> Option<String> {
        let ranks = counted(self.ranks? as u64, "rank");
        let nodes = counted(self.nodes? as u64, "node");
        Some(match self.uses_network {
            Some(false) => format!("{ranks} on {nodes}; no message crosses the network"),
            _ => format!("{ranks} on {nodes}"),
        })
    }

    /// What has changed since `old`, as far as both say.
    pub fn changes_since(&self, old: &Self) -> Vec<Condition> {
        let [old_facts, new_facts] = [old, self].map(Self::facts);
        let mut changes: Vec<Condition> = std::iter::zip(old_facts, new_facts)
            .filter(|((_, old), (_, new))| old.is_some() && new.is_some() && old != new)
            .map(|((name, old), (_, new))| Condition { name: name.to_owned(), old, new })
            .collect();
        if let Some((old, new)) = old.settings.as_ref().zip(self.settings.as_ref()) {
            // The model has been compared already, whichever way it was chosen.
            changes.extend(Condition::between(old, new).into_iter().filter(|it| it.name != "mpi"));
        }
        changes
    }

    fn facts(&self) -> [(&'static str, Option<String>); 7] {
        let name = |name: &String| Some(name.clone()).filter(|name| !name.is_empty());
        let number = |number: Option<usize>| number.map(|number| number.to_string());
        [
            ("trace", name(&self.trace)),
            ("jobs", number(self.jobs)),
            ("ranks", number(self.ranks)),
            ("platform", name(&self.platform)),
            ("machine", self.machine.clone()),
            ("mpi", name(&self.mpi)),
            ("nodes used", number(self.nodes)),
        ]
    }
}

/// Something other than a time that differs between two results.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Condition {
    /// What.
    pub name: String,
    /// Before; null if it was not set.
    pub old: Option<String>,
    /// After; null if it is not set.
    pub new: Option<String>,
}

impl Condition {
    /// The keys whose values differ: those of `new` in their order, then those that only `old` has.
    pub(super) fn between(old: &Labels, new: &Labels) -> Vec<Self> {
        let mut values = IndexMap::<&String, (Option<&String>, Option<&String>)>::new();
        for (key, value) in &new.0 {
            values.entry(key).or_default().1 = Some(value);
        }
        for (key, value) in &old.0 {
            values.entry(key).or_default().0 = Some(value);
        }
        values
            .into_iter()
            .filter(|(_, (old, new))| old != new)
            .map(|(name, (old, new))| Self {
                name: name.clone(),
                old: old.cloned(),
                new: new.cloned(),
            })
            .collect()
    }
}

/// ``platform was `cluster` and is `infiniband` ``.
impl fmt::Display for Condition {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [old, new] = [&self.old, &self.new]
            .map(|value| value.as_ref().map_or("not set".to_owned(), |value| format!("`{value}`")));
        write!(out, "{} was {old} and is {new}", self.name)
    }
}
