//! What the user asked for, and how it becomes a scenario.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::hosts::{own_overheads, place, places_needed};
use super::options::{self, NETWORK_MODEL, PRECISION, SELECTOR, SPEEDUPS};
use super::{Model, Scenario, ScenarioError, ScenarioProblem};
use crate::collective::{DecisionTable, Selection};
use crate::diagnostic::excerpt;
use crate::platform::{ConfigEntry, Description, Hostfile, Needs, Placement};
use crate::trace::{CollectiveKind, Workload};

/// The keys of [`Settings::set`] that are neither the platform's nor a collective's.
const KEYS: [&str; 6] = ["platform", "hostfile", "map", "ranks-per-node", "selector", "table"];

/// A platform, a placement, options and what-ifs, not yet fitted to a workload.
#[derive(Debug, Clone)]
pub struct Settings {
    /// The machine, before any what-if.
    pub platform: Description,
    /// Where ranks go.
    pub placement: Placement,
    /// SimGrid options by canonical name. Of two with one name, the last holds.
    options: Vec<(String, String)>,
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
            options: Vec::new(),
            what_ifs: Vec::new(),
            typed: Vec::new(),
            table: None,
        }
    }

    /// Sets a SimGrid option, in any of its spellings.
    pub fn option(&mut self, name: &str, value: &str) -> Result<(), ScenarioError> {
        self.typed.push((name.trim().to_owned(), value.trim().to_owned()));
        self.add_option(name, value)
    }

    fn add_option(&mut self, name: &str, value: &str) -> Result<(), ScenarioError> {
        let name = options::canonical(name);
        options::apply(&name, value, &mut Model::default(), &mut Selection::default())?;
        self.options.push((name, value.to_owned()));
        Ok(())
    }

    /// Changes anything, by key: a figure of the platform such as `bandwidth`, a collective's
    /// algorithm, `selector`, `table`, `platform`, `hostfile`, `map`, `ranks-per-node`, or a SimGrid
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
            "selector" => self.add_option(SELECTOR, value)?,
            "table" => self.table = Some((value.into(), DecisionTable::load(Path::new(value))?)),
            _ if CollectiveKind::from_name(key).is_some() => {
                self.add_option(&format!("smpi/{key}"), value)?
            }
            _ if key.contains('/') => self.add_option(key, value)?,
            _ => self.what_ifs.push((key.to_owned(), value.to_owned())),
        }
        if !["platform", "hostfile", "map", "ranks-per-node"].contains(&key) {
            self.typed.push((key.to_owned(), value.to_owned()));
        }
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
        let speedups =
            self.options.iter().filter(|(name, _)| name == SPEEDUPS).map(|(_, path)| path.into());
        self.platform.files().into_iter().chain(hostfile).chain(table).chain(speedups).collect()
    }

    /// The platform with the what-ifs applied.
    pub fn adjusted_platform(&self) -> Result<Description, ScenarioError> {
        let mut platform = self.platform.clone();
        platform.make_room_for(self.placement.hostfile.iter().flat_map(Hostfile::names));
        for (key, value) in &self.what_ifs {
            platform.set(key, value).map_err(|error| {
                // The platform would suggest its own keys alone.
                let others = KEYS.into_iter().chain(CollectiveKind::ALL.map(CollectiveKind::name));
                let all = self.platform.keys().chain(others.clone());
                match crate::diagnostic::closest(key, all)
                    .filter(|name| others.clone().any(|other| other == *name))
                {
                    Some(name) => {
                        ScenarioError::from(ScenarioProblem::UnknownSetting(excerpt(key)))
                            .suggest(key, [name])
                    }
                    None => error.into(),
                }
            })?;
        }
        Ok(platform)
    }

    /// Checks the settings, builds the platform and places the workload on it.
    pub fn scenario(&self, workload: &Workload) -> Result<Scenario, ScenarioError> {
        let description = self.adjusted_platform()?;
        let mut warnings = Vec::new();
        let (model, selection) = self.model(self.entries(description.options(), &mut warnings))?;
        let places = places_needed(workload);
        let platform = description.build(&self.needs(places.max(workload.processes()), &model))?;
        if model.network.constant && platform.declares_links() {
            return Err(ScenarioProblem::ConstantWithLinks.into());
        }
        let hosts = place(&self.placement, workload, &platform, places)?;
        let mut host_overheads = FxHashMap::default();
        for &host in &hosts {
            platform.check_host(host)?;
            host_overheads
                .extend(own_overheads(&platform, host, &model.overheads)?.map(|own| (host, own)));
        }
        warnings.extend(platform.oversubscription(&hosts).map(|crowd| crowd.to_string()));
        Ok(Scenario {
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
            loopback_bandwidth: model.loopback_bandwidth,
            loopback_latency: model.loopback_latency,
        }
    }

    /// The options, in the order in which to apply them. The command line wins over the platform
    /// file, where the first setting of an option holds.
    pub(super) fn entries(
        &self,
        file: Vec<ConfigEntry>,
        warnings: &mut Vec<String>,
    ) -> Vec<ConfigEntry> {
        let mut entries: Vec<ConfigEntry> = Vec::new();
        for entry in file.into_iter().rev() {
            let name = options::canonical(&entry.name);
            if name != NETWORK_MODEL && name != PRECISION {
                entries.push(ConfigEntry { name, ..entry });
                continue;
            }
            let mut changed = Model::default();
            let is_default =
                options::apply(&name, &entry.value, &mut changed, &mut Selection::default())
                    .is_ok()
                    && changed == Model::default();
            if !is_default && self.options.iter().all(|(other, _)| *other != name) {
                let value = excerpt(&entry.value);
                warnings.push(format!(
                    "as under smpirun, a platform file cannot set {name}; pass --cfg {name}:{value}"
                ));
            }
        }
        if self.options.iter().any(|(name, _)| name == NETWORK_MODEL) {
            // Options without a line are a TOML platform's own network model, which this replaces.
            entries.retain(|entry| entry.line.is_some() || !entry.name.starts_with("network/"));
        }
        entries.extend(self.options.iter().cloned().map(|(name, value)| ConfigEntry {
            name,
            value,
            line: None,
        }));
        // A network model brings the defaults that the other options override.
        entries.sort_by_key(|entry| entry.name != NETWORK_MODEL);
        entries
    }

    pub(super) fn model(
        &self,
        entries: Vec<ConfigEntry>,
    ) -> Result<(Model, Selection), ScenarioError> {
        let (mut model, mut selection) = (Model::default(), Selection::default());
        for entry in entries {
            options::apply(&entry.name, &entry.value, &mut model, &mut selection)
                .map_err(|error| error.at(entry.line))?;
        }
        if model.eager_below > model.detached_below {
            return Err(ScenarioProblem::Thresholds(model.eager_below, model.detached_below).into());
        }
        if let Some((_, table)) = &self.table {
            selection.set_table(table.clone());
        }
        Ok((model, selection))
    }
}
