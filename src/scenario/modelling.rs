//! Gathers the changes to the model from the platform file and the command line.

use super::ScenarioError;
use crate::collective::{Library, Selection};
use crate::model::simgrid::{self, Setting};
use crate::model::{Change, Model, Nominal};
use crate::platform::{Description, HostId, Platform, Route, RouteKey};
use crate::trace::{Operation, Workload};

/// What the command line says of the model.
#[derive(Debug, Clone)]
pub(super) enum Given {
    /// By one of our own keys.
    Key(Change),
    /// By one of SimGrid's options.
    Option(Setting),
}

impl Given {
    pub fn setting(&self) -> Option<&Setting> {
        match self {
            Self::Key(_) => None,
            Self::Option(setting) => Some(setting),
        }
    }

    fn change(&self) -> &Change {
        match self {
            Self::Key(change) | Self::Option(Setting { change, .. }) => change,
        }
    }
}

/// A model, and what it was made from.
#[derive(Debug, Clone)]
pub(super) struct Modelling {
    pub model: Model,
    pub selection: Selection,
    /// In the order in which they apply.
    pub changes: Vec<Change>,
    /// SimGrid's options in force, each once.
    pub settings: Vec<Setting>,
    pub warnings: Vec<String>,
}

impl Modelling {
    pub fn new(description: &Description, given: &[Given]) -> Result<Self, ScenarioError> {
        let mut warnings = Vec::new();
        let typed: Vec<&Setting> = given.iter().filter_map(Given::setting).collect();
        let options = description.options();
        let options = options.iter().map(|entry| (&*entry.name, &*entry.value, entry.line.clone()));
        let mut settings = simgrid::file_settings(options, &typed, &mut warnings)?;

        let mut changes = description.model_changes().to_vec();
        changes.extend(settings.iter().map(|setting| setting.change.clone()));
        changes.extend(given.iter().map(|given| given.change().clone()));
        let (model, selection) = Model::new(changes.iter())?;

        for setting in typed {
            settings.retain(|earlier| earlier.name != setting.name);
            settings.push(setting.clone());
        }
        if model.library == Library::SimGrid {
            let unused = given.iter().filter_map(|given| given.change().key_of_real_mpi());
            warnings.extend(unused.map(|key| {
                format!("{key} changes nothing under SimGrid's model; add --set mpi=openmpi")
            }));
        }
        Ok(Self { model, selection, changes, settings, warnings })
    }

    /// Refuses a workload with collectives if the options name algorithms that are lacking.
    pub fn check_algorithms(&self, workload: &Workload) -> Result<(), ScenarioError> {
        let mut lacking = self.settings.iter().filter(|setting| setting.change == Change::Lacking);
        let has_collectives = || {
            let mut actions = workload
                .traces()
                .flat_map(|trace| (0..trace.ranks()).flat_map(|rank| trace.cursor(rank)));
            actions.any(|action| matches!(action.operation(), Some(Operation::Collective(_))))
        };
        match lacking.find_map(Setting::lack) {
            Some(error) if has_collectives() => Err(error.into()),
            _ => Ok(()),
        }
    }
}

/// The figures of the first of `hosts`, and of its way to the next one that differs from it.
pub(super) fn nominal(description: &Description, platform: &Platform, hosts: &[HostId]) -> Nominal {
    let first = hosts.first().copied().unwrap_or(HostId(0));
    let (mut router, mut route) = (platform.router(), Route::default());
    // A route that is missing is reported by the replay, if a message needs it.
    let mut figures = |to: HostId| {
        router.resolve(RouteKey::between(first, to), &mut route).ok()?;
        Some((platform.latency(&route), platform.bandwidth(&route)))
    };
    // The nearest neighbour by number, so that the placement's order does not change the software.
    let others = hosts.iter().copied().filter(|host| *host != first);
    let neighbour = others.min_by_key(|host| host.0.abs_diff(first.0));
    let (node_latency, node_bandwidth) = figures(first).unwrap_or_default();
    Nominal {
        latency: neighbour.and_then(figures).unwrap_or_default().0,
        node_latency,
        node_bandwidth: node_bandwidth.unwrap_or_default(),
        cores: platform.host(first).cores,
        is_ideal: description.is_ideal(),
        is_uncontended: description.is_uncontended(),
    }
}
