//! A user's choice of algorithm: a row of the catalog under one of its names, with its parameters.

use std::fmt;

use super::catalog::algorithm::{Algorithm, REAL_MPICH, REAL_OPEN_MPI};
use super::catalog::algorithms;
use super::library::Library;
use crate::trace::CollectiveKind;

/// In a name, this ending stands for any arity.
const ANY_ARITY: &str = "_N";

/// Three names stand for a row of the catalog only under SimGrid.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Meaning {
    Row,
    Default,
    OpenMpi,
    Mpich,
}

/// An algorithm under one of its names, with its arity and size of segment if it takes them.
#[derive(Debug, Clone, Copy)]
pub struct Choice {
    kind: CollectiveKind,
    algorithm: &'static Algorithm,
    name: &'static str,
    meaning: Meaning,
    arity: u32,
    segment: u32,
}

impl Choice {
    fn new(kind: CollectiveKind, algorithm: &'static Algorithm, name: &'static str) -> Self {
        let meaning = match name {
            "default" => Meaning::Default,
            "ompi" => Meaning::OpenMpi,
            "mpich" => Meaning::Mpich,
            _ => Meaning::Row,
        };
        Self { kind, algorithm, name, meaning, arity: 0, segment: 0 }
    }

    /// The row for `kind` that has `name`, which may end in an arity.
    pub(super) fn in_catalog(kind: CollectiveKind, name: &str) -> Option<Self> {
        Self::spellings(kind).find_map(|choice| match choice.stem() {
            None => (choice.name == name).then_some(choice),
            Some(stem) => {
                let arity = name.strip_prefix(stem)?.strip_prefix('_')?.parse().ok();
                Some(choice.with_arity(arity.filter(|arity| *arity > 0)?))
            }
        })
    }

    /// What `kind` uses when the user says nothing.
    #[inline]
    pub fn default_for(kind: CollectiveKind) -> Self {
        Self::new(kind, &algorithms(kind)[0], "default")
    }

    /// Every name of every algorithm for `kind`, those that take an arity at a few usual ones.
    pub fn all(kind: CollectiveKind) -> impl Iterator<Item = Self> {
        Self::spellings(kind).flat_map(|choice| {
            choice.algorithm.arities.iter().map(move |arity| choice.with_arity(*arity))
        })
    }

    /// Every name for `kind`, without parameters.
    pub fn spellings(kind: CollectiveKind) -> impl Iterator<Item = Self> {
        algorithms(kind).iter().flat_map(move |algorithm| {
            algorithm.names.iter().map(move |name| Self::new(kind, algorithm, name))
        })
    }

    /// What this name means under `library`. Under a real one, `ompi` and `mpich` are those
    /// libraries' own decisions, and `default` is that of `library`.
    #[inline]
    pub fn under(self, library: Library) -> Self {
        let algorithm = match (self.meaning, library) {
            (Meaning::Row, _) | (_, Library::SimGrid) => self.algorithm,
            (Meaning::Mpich, _) | (Meaning::Default, Library::Mpich) => &REAL_MPICH,
            (Meaning::OpenMpi | Meaning::Default, _) => &REAL_OPEN_MPI,
        };
        Self { algorithm, ..self }
    }

    /// The same algorithm with another value of N.
    pub fn with_arity(self, arity: u32) -> Self {
        Self { arity, ..self }
    }

    /// The same algorithm in segments of `bytes`, if it takes a size.
    pub fn with_segment(self, bytes: u32) -> Self {
        Self { segment: if self.algorithm.takes_segments { bytes } else { 0 }, ..self }
    }

    /// The same row for another collective that shares the rows of this one.
    pub(super) fn for_kind(self, kind: CollectiveKind) -> Self {
        Self { kind, ..self }
    }

    /// The name without its `_N`, if it has one.
    fn stem(&self) -> Option<&'static str> {
        self.name.strip_suffix(ANY_ARITY)
    }

    /// The collective that it is for.
    pub fn kind(&self) -> CollectiveKind {
        self.kind
    }

    /// Its row of the catalog.
    pub fn algorithm(&self) -> &'static Algorithm {
        self.algorithm
    }

    /// Its name as the catalog spells it, without parameters.
    pub fn spelling(&self) -> &'static str {
        self.name
    }

    /// Its N; 0 if it takes none.
    pub fn arity(&self) -> u32 {
        self.arity
    }

    /// The bytes of its segments; 0 if it was given none.
    pub fn segment(&self) -> u32 {
        self.segment
    }

    /// Whether it goes by the name `default`, which leaves non-blocking calls to the library.
    pub fn is_default(&self) -> bool {
        self.meaning == Meaning::Default
    }

    /// Whether its name is one of the three that leave the decision to a library.
    pub fn defers(&self) -> bool {
        self.meaning != Meaning::Row
    }

    /// Whether the two are one row of the catalog, whatever their names and parameters.
    pub fn shares_row_with(&self, other: &Self) -> bool {
        std::ptr::eq(self.algorithm, other.algorithm)
    }

    /// Whether the two give blocking calls the same schedule, whatever their names.
    pub fn is_alias_of(&self, other: &Self) -> bool {
        self.shares_row_with(other) && (self.arity, self.segment) == (other.arity, other.segment)
    }
}

impl PartialEq for Choice {
    fn eq(&self, other: &Self) -> bool {
        (self.kind, self.name, self.arity, self.segment)
            == (other.kind, other.name, other.arity, other.segment)
    }
}

/// The name that [`Choice::named`] takes.
impl fmt::Display for Choice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.stem() {
            Some(stem) => write!(out, "{stem}_{}", self.arity)?,
            None => out.write_str(self.name)?,
        }
        match self.segment {
            0 => Ok(()),
            bytes => write!(out, "@{}", exact_size(bytes.into())),
        }
    }
}

/// Text that reads back as exactly `bytes`, which is not 0.
pub(super) fn exact_size(bytes: u64) -> String {
    match bytes.trailing_zeros() {
        ..10 => bytes.to_string(),
        10..20 => format!("{}KiB", bytes >> 10),
        20..30 => format!("{}MiB", bytes >> 20),
        _ => format!("{}GiB", bytes >> 30),
    }
}
