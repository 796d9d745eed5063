//! The platform that some settings describe, apart from any trace.

use super::modelling::{Modelling, nominal};
use super::{ScenarioError, Settings};
use crate::collective::Library;
use crate::model::{Model, Nominal, simgrid};
use crate::platform::{Description, HostId, Needs, Platform, PlatformError, PlatformProblem};

/// A platform built for a number of ranks, and the model in force on it.
#[derive(Debug, Clone)]
pub struct Machine {
    /// With its what-ifs.
    pub description: Description,
    /// What it builds.
    pub platform: Platform,
    /// What the model's defaults go by on it.
    pub nominal: Nominal,
    modelling: Modelling,
    needs: Needs,
    has_table: bool,
}

impl Settings {
    /// Checks the settings, and builds the platform with room for `ranks`.
    pub fn machine(&self, ranks: usize) -> Result<Machine, ScenarioError> {
        let description = self.adjusted_platform()?;
        let modelling = self.modelling(&description)?;
        let needs = self.needs(ranks, &modelling.model);
        let platform = description.build(&needs)?;
        let hosts: Vec<HostId> = (0..platform.host_count().min(2) as u32).map(HostId).collect();
        let nominal = match hosts[..] {
            [] => Nominal::default(),
            _ => nominal(&description, &platform, &hosts),
        };
        let has_table = self.table.is_some();
        Ok(Machine { description, platform, nominal, modelling, needs, has_table })
    }
}

impl Machine {
    /// The timing model.
    pub fn model(&self) -> &Model {
        &self.modelling.model
    }

    /// Each SimGrid option of the command line or the platform once, in today's spelling.
    pub fn options(&self) -> impl Iterator<Item = (String, String)> {
        self.modelling.settings.iter().map(|setting| (setting.name.clone(), setting.value.clone()))
    }

    /// What the user may not have meant.
    pub fn warnings(&self) -> &[String] {
        &self.modelling.warnings
    }

    /// SimGrid XML, with the options in its `<config>`.
    pub fn export(&self) -> Result<String, PlatformError> {
        let refuse = |what| PlatformError::from(PlatformProblem::NotExportable(what));
        if self.has_table {
            return Err(refuse("a decision table"));
        } else if matches!(self.model().noise(), Ok(Some(_))) {
            return Err(refuse("system noise"));
        }
        let Modelling { settings, changes, .. } = &self.modelling;
        let options = simgrid::exported_options(settings, changes.iter()).map_err(refuse)?;
        self.description.export(&self.needs, &options)
    }

    /// What the export leaves behind, if anything.
    pub fn export_warning(&self) -> Option<String> {
        let library = self.model().library;
        (library != Library::SimGrid).then(|| {
            format!("XML cannot say mpi={library}: the export gives the times of --set mpi=simgrid")
        })
    }
}
