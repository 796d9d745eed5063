//! What a TOML platform says of the model.

use super::MachineFile;
use crate::model::keys::{self, plain_text};
use crate::model::{Base, Change};
use crate::platform::error::{PlatformError, PlatformProblem};
use crate::platform::source::ConfigEntry;

impl MachineFile {
    /// The changes that its tables of the model make.
    pub(super) fn read_changes(&self) -> Result<Vec<Change>, PlatformError> {
        let machine = &self.machine;
        let mut changes = vec![Change::Base(Base::Plain)];
        for (section, table) in [
            ("model", &machine.model),
            ("mpi", &machine.mpi),
            ("noise", &machine.noise),
            ("files", &machine.files),
        ] {
            for (field, value) in table {
                let key = format!("{section}.{field}");
                let change = keys::change(&key, value);
                changes.push(change.map_err(|error| {
                    error
                        .map(|problem| PlatformProblem::Model(problem.into()))
                        .at(self.line_of(&key))
                })?);
            }
        }
        Ok(changes)
    }

    /// Its `[options]`.
    pub fn options(&self) -> Vec<ConfigEntry> {
        let entry = |(name, value): (&String, _)| ConfigEntry {
            name: name.clone(),
            value: plain_text(value),
            line: self.line_of(&format!("options.{name}")),
        };
        self.machine.options.iter().map(entry).collect()
    }
}
