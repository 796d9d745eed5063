//! Decision tables in the forms that real libraries read, and the flags that make them do so.

mod mpich_selection;

use serde::Serialize;

use super::choice::Choice;
use super::library::Library;
use super::offer::Offer;
use super::table::{DecisionTable, TableFormat};
use crate::trace::CollectiveKind;

/// A library that a table can be given to.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    schemars::JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Target {
    /// Open MPI, from 4.1 on.
    OpenMpi,
    /// MPICH, from 4.0 on.
    Mpich,
}

impl Target {
    /// Its newest version.
    pub fn library(self) -> Library {
        match self {
            Self::OpenMpi => Library::OpenMpi,
            Self::Mpich => Library::Mpich,
        }
    }

    /// Whether `library` is a version of it.
    pub fn includes(self, library: Library) -> bool {
        library == self.library() || (self, library) == (Self::OpenMpi, Library::OpenMpi4)
    }

    /// The format of a table that replays as its export will run.
    pub fn format(self) -> TableFormat {
        match self {
            Self::OpenMpi => TableFormat::OpenMpiRules,
            Self::Mpich => TableFormat::Toml,
        }
    }

    /// Whether a table can give `choice` to any call. Open MPI 4.1 stands for all its versions.
    pub fn can_run(self, choice: Choice) -> bool {
        let oldest = if self == Self::OpenMpi { Library::OpenMpi4 } else { Library::Mpich };
        let takes_rules =
            !matches!(choice.kind(), CollectiveKind::Gatherv | CollectiveKind::Scatterv);
        let is_general = !choice.defers() && choice.algorithm().needs.is_none();
        takes_rules && is_general && Offer::of(oldest, choice).is_some()
    }

    /// The file for `table`, which is in its [format](Self::format) and names only algorithms that
    /// it [can run](Self::can_run).
    pub fn file(self, table: &DecisionTable) -> String {
        match self {
            Self::OpenMpi => table.to_string(),
            Self::Mpich => format!("{:#}\n", mpich_selection::of(table)),
        }
    }

    /// The arguments of `mpirun` that make the file for `table`, at `path`, take effect.
    pub fn flags(self, table: &DecisionTable, path: &str) -> Vec<String> {
        let (option, settings) = match self {
            Self::OpenMpi => ("--mca", open_mpi_settings(table, path)),
            Self::Mpich => ("-genv", mpich_selection::settings(table, path)),
        };
        let words = |(name, value)| [option.to_owned(), name, value];
        settings.into_iter().flat_map(words).collect()
    }
}

fn open_mpi_settings(table: &DecisionTable, path: &str) -> Vec<(String, String)> {
    let rules =
        [("coll_tuned_use_dynamic_rules", "1"), ("coll_tuned_dynamic_rules_filename", path)];
    let settings = rules.into_iter().chain(table.displaces_han().then_some(("coll", "^han")));
    settings.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}
