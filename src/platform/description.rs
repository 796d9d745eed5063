//! A platform as its file describes it, with the what-ifs asked for so far.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::builtin::{self, BUILTINS, Builtin};
use super::error::{PlatformError, PlatformProblem, inconsistent, unknown};
use super::machine::{self, MachineFile};
use super::needs::Needs;
use super::resource::Role;
use super::source::{ConfigEntry, Source};
use super::what_if::{self, WhatIfs};
use super::{Hostfile, Platform, slurm, xml};
use crate::input::read_text;
use crate::model::Change;

#[derive(Debug, Clone)]
pub(super) enum Format {
    Xml(Arc<xml::Contents>),
    Toml(Box<MachineFile>),
}

/// A platform file, read once and cheap to clone.
#[derive(Debug, Clone)]
pub struct Description {
    name: String,
    is_builtin: bool,
    pub(super) format: Format,
    pub(super) what_ifs: WhatIfs,
}

impl Description {
    /// Reads SimGrid's XML, our TOML or Slurm's `topology.conf` or, if there is no such file, a built-in platform.
    pub fn load(file_or_builtin_name: &Path) -> Result<Self, PlatformError> {
        let path = file_or_builtin_name;
        let name = path.to_string_lossy();
        let is_file = path.metadata().is_ok_and(|metadata| !metadata.is_dir());
        match BUILTINS.iter().find(|builtin| builtin.name == name) {
            Some(builtin) if !is_file => Ok(Self::builtin(builtin)),
            _ if !path.exists() && path.extension().is_none() => {
                let names = BUILTINS.map(|builtin| builtin.name);
                let error = PlatformError::from(PlatformProblem::NotFound(path.to_owned()));
                let listed = error.help(format!("the built-in ones are {}", names.join(", ")));
                Err(listed.suggest(&name, names))
            }
            _ => Self::parse(path, read_text(path)?),
        }
    }

    /// Reads the text of a platform file. `path` names it, and locates its profiles.
    pub fn parse(path: &Path, text: String) -> Result<Self, PlatformError> {
        let source = Source { path: path.to_owned(), text };
        let named_xml = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("xml"));
        let format = match source.text.trim_start().chars().next() {
            None => {
                return Err(PlatformProblem::Empty { path: source.path, what: "platform" }.into());
            }
            Some(first) if first == '<' || named_xml => Format::Xml(Arc::new(xml::read(source)?)),
            Some(_) if slurm::is_topology(&source.text) => {
                Format::Toml(Box::new(builtin::AT_SITES.machine().at_site(source)?))
            }
            Some(_) => Format::Toml(Box::new(MachineFile::read(source)?)),
        };
        let name = path.display().to_string();
        Ok(Self { name, is_builtin: false, format, what_ifs: WhatIfs::default() })
    }

    /// One of the [`BUILTINS`].
    pub fn builtin(builtin: &Builtin) -> Self {
        let (name, format) = (builtin.name.to_owned(), Format::Toml(Box::new(builtin.machine())));
        Self { name, is_builtin: true, format, what_ifs: WhatIfs::default() }
    }

    /// The platform used when none is named.
    pub fn default_builtin() -> Self {
        Self::builtin(&builtin::DEFAULT)
    }

    /// The path as typed, or the built-in name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What a TOML platform says of itself.
    pub fn about(&self) -> Option<&str> {
        match &self.format {
            Format::Xml(_) => None,
            Format::Toml(file) => file.machine.description.as_deref(),
        }
    }

    /// Every file that was read, profiles included.
    pub fn files(&self) -> Vec<PathBuf> {
        let (source, profiles) = match &self.format {
            _ if self.is_builtin => return Vec::new(),
            Format::Xml(contents) => (&contents.layout.source, &contents.profile_files[..]),
            Format::Toml(file) => (&file.source, &[][..]),
        };
        std::iter::once(&source.path).chain(profiles).cloned().collect()
    }

    /// The SimGrid options that it sets. Of two with one name, the first holds.
    pub fn options(&self) -> Vec<ConfigEntry> {
        match &self.format {
            Format::Xml(contents) => contents.options.clone(),
            Format::Toml(file) => file.options(),
        }
    }

    /// What it says of the model by our own keys.
    pub fn model_changes(&self) -> &[Change] {
        match &self.format {
            Format::Xml(_) => &[],
            Format::Toml(file) => &file.model_changes,
        }
    }

    /// Whether a what-if has made messages take no time.
    pub fn is_ideal(&self) -> bool {
        self.what_ifs.ideal_network
    }

    /// Whether a what-if has given each message every link to itself.
    pub fn is_uncontended(&self) -> bool {
        self.what_ifs.no_contention
    }

    /// The keys that [`Self::set`] takes on this platform.
    pub fn keys(&self) -> impl Iterator<Item = &'static str> + use<> {
        let is_toml = matches!(self.format, Format::Toml(_));
        let fields = machine::KEYS.into_iter();
        what_if::KEYS
            .into_iter()
            .chain(fields.filter(move |key| is_toml && !what_if::KEYS.contains(key)))
    }

    /// Whether messages within a host have a link of their own. In a `<cluster>` without one, they
    /// cross the host's cable.
    pub fn has_loopback(&self) -> bool {
        let Format::Xml(contents) = &self.format else { return true };
        contents.layout.links.specs.iter().any(|(_, link)| link.role == Role::Loopback)
    }

    /// Applies a what-if: `key` takes a new value, or `xN` scales its present one.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), PlatformError> {
        let (key, value) = (key.trim(), value.trim());
        let is_field = machine::KEYS.contains(&key);
        if let (Format::Toml(file), true) = (&mut self.format, is_field) {
            return file.set(key, value);
        }
        if matches!(key, "node.bandwidth" | "node.latency") && !self.has_loopback() {
            let error =
                inconsistent(format!("{key} changes loopback links, and {} has none", self.name));
            return Err(error.help("give its <cluster> a `loopback_bw`"));
        }
        if self.what_ifs.set(key, value)? {
            return Ok(());
        }
        let keys = self.keys().collect::<Vec<_>>().join(", ");
        let error = unknown("platform setting", key);
        Err(match is_field {
            true => error.help(format!("only a TOML platform has it; XML takes {keys}")),
            false => error.help(format!("this platform takes {keys}")).suggest(key, self.keys()),
        })
    }

    /// Whether its size comes from the [`Needs`].
    pub fn grows(&self) -> bool {
        matches!(&self.format, Format::Toml(file) if file.stated_size().is_none())
    }

    /// Makes a platform that [`Self::grows`] reach the hosts with these names, whatever the needs.
    pub fn make_room_for<'a>(&mut self, hosts: impl IntoIterator<Item = &'a str>) {
        if let Format::Toml(file) = &mut self.format {
            hosts.into_iter().for_each(|host| file.make_room_for(host));
        }
    }

    /// Makes a platform that [`Self::grows`] fit a hostfile. If that has a site's own names, its
    /// hosts are the platform's nodes, in the order in which it first names them.
    pub fn fit_hostfile(&mut self, hostfile: &Hostfile) {
        if let Format::Toml(file) = &mut self.format {
            file.adopt_names(hostfile.names());
        }
    }

    /// The platform, sized to `needs` and with its what-ifs applied.
    pub fn build(&self, needs: &Needs) -> Result<Platform, PlatformError> {
        let layout = match &self.format {
            Format::Xml(contents) => contents.layout.clone(),
            Format::Toml(file) => Arc::new(file.layout(needs)?),
        };
        let (mut hosts, mut links) = (layout.hosts.clone(), layout.links.specs.clone());
        if let Some(loopback) = layout.default_loopback {
            let spec = links.isolate(loopback.0);
            (spec.bandwidth, spec.latency) = (needs.loopback_bandwidth, needs.loopback_latency);
        }
        hosts.values_mut().iter_mut().for_each(|host| self.what_ifs.adjust_host(host));
        links.values_mut().iter_mut().for_each(|link| self.what_ifs.adjust_link(link));
        let has_unusable_links = links.iter().any(|(_, link)| link.defect().is_some());
        let distance_factor = self.what_ifs.distance_factor();
        let cores_per_rank = needs.cores_per_rank.max(1);
        Ok(Platform { layout, hosts, links, distance_factor, has_unusable_links, cores_per_rank })
    }
}
