//! Our TOML format: a machine of identical nodes, in the terms of a data sheet.

mod host_names;
mod lowering;
mod model;
mod schema;
mod topology;

use std::sync::Arc;

use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

pub use schema::KEYS;

use super::cluster::Switches;
use super::error::{PlatformError, PlatformProblem, bad_value, inconsistent};
use super::needs::Needs;
use super::slurm;
use super::source::Source;
use super::what_if::scale_factor;
use crate::diagnostic::SourceLine;
use crate::model::{Change, keys};
use host_names::HostNames;
use schema::Machine;

/// The version of the format that this release reads.
const VERSION: u32 = 1;
/// What a platform from Slurm says of itself.
const SITE: &str = "Slurm's switches, with the figures of `infiniband` wherever --set gives none";

/// A [`Machine`] and the file that it came from.
#[derive(Debug, Clone)]
pub struct MachineFile {
    pub source: Arc<Source>,
    pub machine: Machine,
    /// What it says of the model.
    pub model_changes: Vec<Change>,
    /// The keys changed since, for which the file is not to blame.
    changed: Vec<String>,
    /// Whether its figures are a built-in platform's, and not its user's.
    pub is_nominal: bool,
    host_names: HostNames,
    /// A site's own, in place of a topology.
    switches: Option<Arc<Switches>>,
}

impl MachineFile {
    pub fn read(source: Source) -> Result<Self, PlatformError> {
        let machine = toml::from_str(&source.text).map_err(|error| {
            let message = error.message().replace(char::is_control, " ");
            let problem = PlatformProblem::Syntax { language: "TOML platform", message };
            PlatformError::from(problem).at(error.span().map(|span| source.line(span.start)))
        })?;
        let mut file = Self {
            source: Arc::new(source),
            machine,
            model_changes: Vec::new(),
            changed: Vec::new(),
            is_nominal: false,
            host_names: HostNames::Numbered(1),
            switches: None,
        };
        if let Some(version) = file.machine.version.filter(|version| *version != VERSION) {
            let error = bad_value("version", &version.to_string(), "1, which this release reads");
            return Err(error.at(file.line_of("version")));
        }
        file.model_changes = file.read_changes()?;
        file.layout(&Needs::for_ranks(1))?;
        Ok(file)
    }

    /// This machine's nodes and cables, under the switches of Slurm's `topology.conf`.
    pub fn at_site(mut self, source: Source) -> Result<Self, PlatformError> {
        let site = slurm::read(&source)?;
        self.source = Arc::new(source);
        self.host_names = HostNames::Own(site.hosts);
        self.switches = Some(site.switches);
        self.machine.description = Some(SITE.to_owned());
        self.machine.network.iter_mut().for_each(|network| network.radix = None);
        Ok(self)
    }

    /// Changes the field at `key`, one of [`KEYS`], by the same rules as the file's.
    pub fn set(&mut self, key: &str, text: &str) -> Result<(), PlatformError> {
        if key.starts_with("network.") && self.machine.network.is_none() {
            return Err(inconsistent(format!("{key}={text}: the platform has no network")));
        }
        let mut root = Table::try_from(&self.machine).map_err(|e| inconsistent(e.to_string()))?;
        let (table, field) = match key.split_once('.') {
            Some((section, field)) => {
                let section = root.entry(section).or_insert_with(|| Table::new().into());
                (section.as_table_mut().expect("sections are tables"), field)
            }
            None => (&mut root, key),
        };
        let value = match (scale_factor(key, text)?, table.get(field)) {
            (None, _) => keys::typed(text),
            (Some(factor), Some(Value::Float(old))) => Value::Float(old * factor),
            (Some(factor), Some(Value::Integer(old))) => match *old as f64 * factor {
                whole if whole.fract() == 0.0 => Value::Integer(whole as i64),
                fraction => Value::Float(fraction),
            },
            (Some(_), _) => return Err(inconsistent(format!("{key} has no number to scale"))),
        };
        if key == "network.topology" {
            // The file's parameters were for its own topology, and would be refused with another.
            let stale = |name: &str| {
                let key = format!("network.{name}");
                let owner = topology::owner_of(&key);
                owner.is_some_and(|owner| owner != text) && !self.has_changed(&key)
            };
            table.retain(|name, _| !stale(name));
        }
        table.insert(field.to_owned(), value);
        self.machine = root.try_into().map_err(|error: toml::de::Error| {
            inconsistent(format!("{key}={text}: {}", error.message()))
        })?;
        self.changed.push(key.to_owned());
        Ok(())
    }

    pub fn make_room_for(&mut self, host: &str) {
        self.host_names.make_room_for(host);
    }

    /// A machine that grows takes the names of a hostfile's hosts.
    pub fn adopt_names<'a>(&mut self, hosts: impl Iterator<Item = &'a str>) {
        if self.stated_size().is_none() {
            self.host_names.adopt(hosts);
        }
    }

    fn has_changed(&self, key: &str) -> bool {
        self.changed.iter().any(|changed| changed == key)
    }

    /// The line that gives the dotted `key` its present value.
    fn line_of(&self, key: &str) -> Option<SourceLine> {
        if self.has_changed(key) {
            return None;
        }
        let root = DeValue::Table(DeTable::parse(&self.source.text).ok()?.into_inner());
        let value = match key.split_once('.') {
            Some((section, field)) => root.get(section)?.get_ref().get(field)?,
            None => root.get(key)?,
        };
        Some(self.source.line(value.span().start))
    }
}
