//! Our TOML format: a machine of identical nodes, in the terms of a data sheet.

mod model;
mod schema;
mod topology;

use std::num::NonZeroU32;
use std::sync::Arc;

use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

pub use schema::KEYS;

use super::cluster::Blueprint;
use super::error::{PlatformError, PlatformProblem, bad_value, inconsistent};
use super::layout::{Layout, Source, within_limit};
use super::names::Numbering;
use super::resource::{HostSpec, LinkSpec};
use super::what_if::scale_factor;
use super::{MAX_HOSTS, Needs};
use crate::diagnostic::SourceLine;
use crate::model::{Change, keys};
use crate::units::Duration;
use schema::{Machine, Network};

/// The version of the format that this release reads.
const VERSION: u32 = 1;
const NODE_PREFIX: &str = "node-";

/// A [`Machine`] and the file that it came from.
#[derive(Debug, Clone)]
pub struct MachineFile {
    pub source: Arc<Source>,
    pub machine: Machine,
    /// What it says of the model.
    pub model_changes: Vec<Change>,
    /// The keys changed since, for which the file is not to blame.
    changed: Vec<String>,
    /// How far it grows at least, if it has no stated size.
    least_nodes: u64,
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
            least_nodes: 1,
        };
        if let Some(version) = file.machine.version.filter(|version| *version != VERSION) {
            let error = bad_value("version", &version.to_string(), "1, which this release reads");
            return Err(error.at(file.line_of("version")));
        }
        file.model_changes = file.read_changes()?;
        file.layout(&Needs::for_ranks(1))?;
        Ok(file)
    }

    /// Changes the field at `key`, one of [`KEYS`], by the same rules as the file's.
    pub fn set(&mut self, key: &str, text: &str) -> Result<(), PlatformError> {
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
                owner.is_some_and(|owner| owner != text) && !self.changed.contains(&key)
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

    pub fn layout(&self, needs: &Needs) -> Result<Layout, PlatformError> {
        let mut layout = Layout::new(self.source.clone());
        let built = self.blueprint(needs)?.build(&mut layout, None);
        built.map_err(|error| error.at(self.line_of("nodes").or(self.line_of("network"))))?;
        layout.ranks_per_node = Some(self.ranks_per_node().get());
        Ok(layout)
    }

    pub fn blueprint(&self, needs: &Needs) -> Result<Blueprint, PlatformError> {
        let Machine { node, network, .. } = &self.machine;
        let per_node = needs.ranks_per_node.unwrap_or(self.ranks_per_node().get() as usize);
        let grown = needs.ranks.div_ceil(per_node.max(1)) as u64;
        let wanted = self.stated_size().unwrap_or(grown.max(self.least_nodes));
        let nodes = within_limit("hosts", MAX_HOSTS, 0, wanted);
        let nodes = nodes.map_err(|error| error.at(self.line_of("nodes")))?;
        let network = match network {
            Some(network) => network,
            None if self.machine.nodes == Some(NonZeroU32::MIN) => &Network::switch(node),
            None => {
                let owner = format!("{}, unless it has `nodes = 1`,", self.source.path.display());
                let what = "a [network] with a bandwidth and a latency".to_owned();
                return Err(PlatformProblem::Missing { owner, what }.into());
            }
        };
        let shape = network.shape(nodes).map_err(|(key, message)| {
            inconsistent(message).at(self.line_of(key).or(self.line_of("nodes")))
        })?;
        let cable = LinkSpec::new(network.bandwidth, network.latency, None);
        Ok(Blueprint {
            name: "net".to_owned(),
            hosts: Numbering::counting(NODE_PREFIX.to_owned(), nodes),
            host: HostSpec::new(node.speed, node.cores.get(), None),
            shape,
            split: true,
            backbone: network.backplane.map(|bandwidth| cable.derive(bandwidth, Duration::ZERO)),
            cable,
            router: None,
            limiter: None,
            loopback: Some(LinkSpec::loopback(node.bandwidth, node.latency, None)),
        })
    }

    pub fn stated_size(&self) -> Option<u64> {
        let of_network = || self.machine.network.as_ref()?.stated_size();
        self.machine.nodes.map(|nodes| nodes.get().into()).or_else(of_network)
    }

    pub fn make_room_for(&mut self, host: &str) {
        let number = host.strip_prefix(NODE_PREFIX).and_then(|number| number.parse::<u32>().ok());
        self.least_nodes = self.least_nodes.max(number.map_or(0, |number| u64::from(number) + 1));
    }

    fn ranks_per_node(&self) -> NonZeroU32 {
        self.machine.node.ranks.unwrap_or(self.machine.node.cores)
    }

    /// The line that gives the dotted `key` its present value.
    fn line_of(&self, key: &str) -> Option<SourceLine> {
        if self.changed.iter().any(|changed| changed == key) {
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
