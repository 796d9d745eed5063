//! What a row of the catalog holds.

use crate::collective::needs::Needs;
use crate::collective::script::Run;
use crate::collective::task::Task;

/// The arities that a comparison tries for a tree.
pub const USUAL_ARITIES: &[u32] = &[2, 3, 4, 8, 16];

/// Rules that pick another row for each call.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Selector {
    /// SimGrid's version of Open MPI's table.
    SimGridOmpi,
    OpenMpi,
    /// Open MPI without han.
    Tuned,
    Mpich,
}

#[derive(Debug, Clone, Copy)]
pub enum Body {
    Fixed(Run),
    /// One of several families, picked once a call.
    Picked(fn(&Task) -> Run),
    Selector(Selector),
}

/// One way to carry out one collective.
#[derive(Debug, Clone, Copy)]
pub struct Algorithm {
    /// Its name, then those that mean the same schedule. A final `_N` stands for any arity.
    pub names: &'static [&'static str],
    /// What it does, in one line.
    pub summary: &'static str,
    /// What it asks of a call, if anything.
    pub needs: Option<Needs>,
    /// The values of N that a comparison tries.
    pub arities: &'static [u32],
    /// Whether a name such as `pipeline@8KiB` gives it a size of segment.
    pub takes_segments: bool,
    /// Whether each rank posts a message for every other before it waits.
    pub is_at_once: bool,
    pub(in crate::collective) body: Body,
}

type Names = &'static [&'static str];

impl Algorithm {
    const fn new(names: Names, summary: &'static str, body: Body) -> Self {
        let (takes_segments, is_at_once) = (false, false);
        Self { names, summary, needs: None, arities: &[0], takes_segments, is_at_once, body }
    }

    pub(super) const fn needs(self, needs: Needs) -> Self {
        Self { needs: Some(needs), ..self }
    }

    pub(super) const fn arities(self, arities: &'static [u32]) -> Self {
        Self { arities, ..self }
    }

    pub(super) const fn takes_segments(self) -> Self {
        Self { takes_segments: true, ..self }
    }

    pub(super) const fn at_once(self) -> Self {
        Self { is_at_once: true, ..self }
    }
}

pub const fn row(names: Names, summary: &'static str, run: Run) -> Algorithm {
    Algorithm::new(names, summary, Body::Fixed(run))
}

pub const fn rule(names: Names, summary: &'static str, pick: fn(&Task) -> Run) -> Algorithm {
    Algorithm::new(names, summary, Body::Picked(pick))
}

const MPICH_SUMMARY: &str = "MPICH's choice, by ranks, hosts and size";
const OMPI_SUMMARY: &str = "Open MPI's choice, by ranks, hosts and size";

/// What `mpich` means under SimGrid.
pub const fn mpich_rule(pick: fn(&Task) -> Run) -> Algorithm {
    rule(&["mpich"], MPICH_SUMMARY, pick)
}

/// What `ompi` means under SimGrid.
pub const OMPI: Algorithm =
    Algorithm::new(&["ompi"], OMPI_SUMMARY, Body::Selector(Selector::SimGridOmpi));

pub const TUNED: Algorithm = Algorithm::new(
    &["tuned"],
    "Open MPI's choice without han, by ranks and size",
    Body::Selector(Selector::Tuned),
);

/// What `ompi` means under a real library.
pub static REAL_OPEN_MPI: Algorithm =
    Algorithm::new(&["ompi"], OMPI_SUMMARY, Body::Selector(Selector::OpenMpi));

/// What `mpich` means under a real library.
pub static REAL_MPICH: Algorithm =
    Algorithm::new(&["mpich"], MPICH_SUMMARY, Body::Selector(Selector::Mpich));
