//! The catalog of collective algorithms, as a result.

use schemars::JsonSchema;
use serde::Serialize;

use super::SCHEMA;
use crate::collective::{Algorithm, Choice, Library, Offer, algorithms};
use crate::trace::CollectiveKind;

/// The result of `algorithms`.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct AlgorithmList {
    /// The version of this format.
    pub schema: u32,
    /// The collectives asked for.
    pub collectives: Vec<ListedCollective>,
}

/// One collective's algorithms.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct ListedCollective {
    /// Which.
    pub collective: &'static str,
    /// SimGrid's default comes first.
    pub algorithms: Vec<ListedAlgorithm>,
}

/// One algorithm.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct ListedAlgorithm {
    /// What `--set` takes. A final `_N` stands for any arity.
    pub name: &'static str,
    /// Other names for the same schedule.
    pub aliases: &'static [&'static str],
    /// Its names in the libraries that have it.
    pub libraries: LibraryNames,
    /// Whether a name such as `pipeline@8KiB` gives it a size of segment.
    pub takes_segments: bool,
    /// What it does.
    pub summary: &'static str,
    /// What it asks of a call, if anything.
    pub needs: Option<String>,
}

/// What the real libraries call an algorithm. Each is absent if that library lacks it.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct LibraryNames {
    /// Its name in Open MPI.
    pub openmpi: Option<&'static str>,
    /// Its number in Open MPI's rules files and parameters.
    pub openmpi_number: Option<u8>,
    /// Its name in MPICH.
    pub mpich: Option<&'static str>,
}

impl LibraryNames {
    /// Open MPI's are those of `library`, if that is a version of it.
    pub(super) fn of(choice: Choice, library: Library) -> Self {
        let open_mpi = Offer::of(library.or_open_mpi(), choice);
        Self {
            openmpi: open_mpi.map(|offer| offer.name),
            openmpi_number: open_mpi.map(|offer| offer.number),
            mpich: Offer::of(Library::Mpich, choice).map(|offer| offer.name),
        }
    }

    /// Open MPI's number and name, as in `6 rabenseifner`.
    pub fn in_open_mpi(&self) -> Option<String> {
        Some(format!("{} {}", self.openmpi_number?, self.openmpi?))
    }
}

impl AlgorithmList {
    /// The algorithms of `kinds`.
    pub fn of(kinds: &[CollectiveKind]) -> Self {
        let collective = |kind: &CollectiveKind| ListedCollective {
            collective: kind.name(),
            algorithms: algorithms(*kind)
                .iter()
                .map(|row| ListedAlgorithm::of(*kind, row))
                .collect(),
        };
        Self { schema: SCHEMA, collectives: kinds.iter().map(collective).collect() }
    }
}

impl ListedAlgorithm {
    fn of(kind: CollectiveKind, row: &'static Algorithm) -> Self {
        let choice = Choice::all(kind).find(|choice| std::ptr::eq(choice.algorithm(), row));
        Self {
            name: row.names[0],
            aliases: &row.names[1..],
            libraries: LibraryNames::of(choice.expect("every row has a name"), Library::OpenMpi),
            takes_segments: row.takes_segments,
            summary: row.summary,
            needs: row.needs.map(|needs| needs.to_string()),
        }
    }
}
