//! What the user asked for, and how it becomes a scenario.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::hosts::{most_threads, place, places_needed};
use super::memory::room_for_messages;
use super::modelling::{Given, Modelling, nominal};
use super::{Scenario, ScenarioError, ScenarioProblem};
use crate::collective::{DecisionTable, Library};
use crate::diagnostic::{closest, excerpt};
use crate::model::simgrid::{self, Setting};
use crate::model::{Model, keys};
use crate::platform::{Conventions, Description, Hostfile, Needs, Placement};
use crate::trace::{CollectiveKind, Workload};

/// The keys of [`Settings::set`] that are not the platform's, the model's or a collective's.
const KEYS: [&str; 6] = ["platform", "hostfile", "map", "ranks-per-node", "selector", "table"];

/// A platform, a placement, options and what-ifs, not yet fitted to a workload.
#[derive(Debug, Clone)]
pub struct Settings {
    /// The machine, before any what-if.
    pub platform: Description,
    /// Where ranks go.
    pub placement: Placement,
    /// The changes to the model, in order.
    given: Vec<Given>,
    /// The changes to the platform, in order.
    what_ifs: Vec<(String, String)>,
    /// Every option and what-if, as typed.
    typed: Vec<(String, String)>,
    pub(super) table: Option<(PathBuf, DecisionTable)>,
}

impl Default for Settings {
    /// The default built-in platform, and nothing else.
    fn default() -> Self {
        Self::new(Description::default_builtin())
    }
}

impl Settings {
    /// A platform as it stands.
    pub fn new(platform: Description) -> Self {
        Self {
            platform,
            placement: Placement::default(),
            given: Vec::new(),
            what_ifs: Vec::new(),
            typed: Vec::new(),
            table: None,
        }
    }

    /// Sets a SimGrid option, in any of its spellings.
    pub fn option(&mut self, name: &str, value: &str) -> Result<(), ScenarioError> {
        self.given.push(Given::Option(Setting::new(name, value)?));
        self.typed.push((name.trim().to_owned(), value.trim().to_owned()));
        Ok(())
    }

    /// Changes anything, by key: a figure of the platform such as `bandwidth`, one of the model
    /// such as `mpi`, a collective's algorithm,
    /// `selector`, `table`, `platform`, `hostfile`, `map`, `ranks-per-node`, or a SimGrid
    /// option. Figures of the platform are checked by [`Self::scenario`], when it is known which
    /// platform they are for.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), ScenarioError> {
        let (key, value) = (key.trim(), value.trim());
        let bad_value = |expected: String| ScenarioProblem::BadValue {
            name: key.to_owned(),
            value: excerpt(value),
            expected,
        };
        match key {
            "platform" => self.platform = Description::load(Path::new(value))?,
            "hostfile" => self.placement.hostfile = Some(Hostfile::load(Path::new(value))?),
            "map" => {
                self.placement.mapping = Some(
                    value.parse().map_err(|_| bad_value("block, cyclic or random:SEED".into()))?,
                )
            }
            "ranks-per-node" => {
                let ranks = value.parse().ok().filter(|ranks| *ranks > 0);
                self.placement.ranks_per_node =
                    Some(ranks.ok_or_else(|| bad_value("a whole number from 1".into()))?);
            }
            _ => self.change(key, value)?,
        }
        Ok(())
    }

    /// Changes anything but the choice of platform and the placement.
    fn change(&mut self, key: &str, value: &str) -> Result<(), ScenarioError> {
        if key == "table" {
            self.table = Some((value.into(), DecisionTable::load(Path::new(value))?));
        } else if key == "selector" {
            self.given.push(Given::Option(Setting::selector(value)?));
        } else if let Some(kind) = CollectiveKind::from_name(key) {
            self.given.push(Given::Option(Setting::algorithm(kind, value)?));
        } else if key.contains('/') {
            self.given.push(Given::Option(Setting::new(key, value)?));
        } else if keys::is_in_their_tables(key) {
            self.given.push(Given::Key(keys::change(key, &keys::typed(value))?));
        } else {
            self.what_ifs.push((key.to_owned(), value.to_owned()));
        }
        self.typed.push((key.to_owned(), value.to_owned()));
        Ok(())
    }

    /// The placement, and then every option and what-if as typed.
    fn asked(&self) -> Vec<(String, String)> {
        let Placement { hostfile, mapping, ranks_per_node } = &self.placement;
        let placement = [
            ("hostfile", hostfile.as_ref().map(|hostfile| hostfile.path().display().to_string())),
            ("map", mapping.map(|mapping| mapping.to_string())),
            ("ranks-per-node", ranks_per_node.map(|ranks| ranks.to_string())),
        ];
        let given = placement.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
        given.chain(self.typed.iter().cloned()).collect()
    }

    /// Every file that these settings were read from.
    pub fn files(&self) -> Vec<PathBuf> {
        let hostfile = self.placement.hostfile.iter().map(|hostfile| hostfile.path().to_owned());
        let table = self.table.iter().map(|(path, _)| path.clone());
        let speedups = self.given.iter().filter_map(|given| given.setting()?.file());
        self.platform.files().into_iter().chain(hostfile).chain(table).chain(speedups).collect()
    }

    /// The platform with the what-ifs applied.
    pub fn adjusted_platform(&self) -> Result<Description, ScenarioError> {
        let mut platform = self.platform.clone();
        for (key, value) in &self.what_ifs {
            platform.set(key, value).map_err(|error| {
                // The platform would suggest its own keys alone.
                let others = KEYS.into_iter().chain(keys::all());
                let others = others.chain(CollectiveKind::ALL.map(CollectiveKind::name));
                let all = self.platform.keys().chain(others.clone());
                match closest(key, all).filter(|name| others.clone().any(|other| other == *name)) {
                    Some(name) => {
                        ScenarioError::from(ScenarioProblem::UnknownSetting(excerpt(key)))
                            .suggest(key, [name])
                    }
                    None => error.into(),
                }
            })?;
        }
        self.placement.hostfile.iter().for_each(|hostfile| platform.fit_hostfile(hostfile));
        Ok(platform)
    }

    /// Checks the settings, builds the platform and places the workload on it.
    pub fn scenario(&self, workload: &Workload) -> Result<Scenario, ScenarioError> {
        let description = self.adjusted_platform()?;
        let modelling = self.modelling(&description)?;
        modelling.check_algorithms(workload)?;
        let Modelling { model, mut selection, mut warnings, .. } = modelling;
        selection.set_room(room_for_messages());
        let places = places_needed(workload);
        let needs = self.needs(places.max(workload.processes()), &model);
        let platform =
            description.build(&Needs { cores_per_rank: most_threads(workload), ..needs })?;
        if model.network.constant && platform.declares_links() {
            return Err(ScenarioProblem::ConstantWithLinks.into());
        }
        let hosts = place(&self.placement, workload, &platform, places)?;
        let mut host_overheads = FxHashMap::default();
        for &host in &hosts {
            platform.check_host(host)?;
            let property = |name: &str| platform.host_property(host, name);
            let own =
                simgrid::host_overheads(property, || platform.host_name(host), &model.overheads)?;
            host_overheads.extend(own.map(|own| (host, own)));
        }
        warnings.extend(platform.oversubscription(&hosts).map(|crowd| crowd.to_string()));
        Ok(Scenario {
            nominal: nominal(&description, &platform, &hosts),
            platform: Arc::new(platform),
            platform_name: description.name().to_owned(),
            hosts,
            model,
            host_overheads,
            selection,
            asked: self.asked(),
            warnings,
        })
    }

    pub(super) fn needs(&self, ranks: usize, model: &Model) -> Needs {
        Needs {
            ranks,
            ranks_per_node: self.placement.ranks_per_node,
            cores_per_rank: 1,
            conventions: match model.library {
                Library::SimGrid => Conventions::SimGrid,
                _ => Conventions::Real,
            },
            loopback_bandwidth: model.loopback_bandwidth,
            loopback_latency: model.loopback_latency,
        }
    }

    pub(super) fn modelling(&self, description: &Description) -> Result<Modelling, ScenarioError> {
        let mut modelling = Modelling::new(description, &self.given)?;
        if let Some((_, table)) = &self.table {
            modelling.selection.set_table(table.clone());
        }
        Ok(modelling)
    }
}
