//! The algorithms that real libraries have: their names there, and our rows for them.
//!
//! Where a library departs from a row in a detail, such as what it does with a vector too short to
//! cut, its offer carries the code, and the row runs that way under that library.

mod listing;
mod mpich;
mod names;
mod open_mpi;

use std::sync::LazyLock;

use self::listing::Listing;
use super::catalog::algorithm::Body;
use super::choice::Choice;
use super::library::Library;
use super::script::Run;
use crate::trace::CollectiveKind;

/// An algorithm as one library has it.
#[derive(Debug, Clone, Copy)]
pub struct Offer {
    /// Its name in that library.
    pub name: &'static str,
    /// Its place in that library's list, from 1: in Open MPI, the number that rules files use.
    pub number: u8,
    /// Our name for it.
    pub choice: Choice,
    /// Whether the library lets the user choose its arity.
    pub takes_arity: bool,
    pub(super) run: Run,
}

type Offers = [Vec<Offer>; CollectiveKind::ALL.len()];

impl Offer {
    /// The algorithms that `library` has for `kind`, in its own order. SimGrid's are the catalog
    /// itself, and are not listed.
    #[inline]
    pub fn all(library: Library, kind: CollectiveKind) -> &'static [Self] {
        static OPEN_MPI: LazyLock<Offers> = LazyLock::new(|| resolve(open_mpi::version_5));
        static OPEN_MPI_4: LazyLock<Offers> = LazyLock::new(|| resolve(open_mpi::version_4));
        static MPICH: LazyLock<Offers> = LazyLock::new(|| resolve(mpich::listings));
        match library {
            Library::SimGrid => &[],
            Library::OpenMpi => &OPEN_MPI[kind as usize],
            Library::OpenMpi4 => &OPEN_MPI_4[kind as usize],
            Library::Mpich => &MPICH[kind as usize],
        }
    }

    /// How `library` has `choice`, if it does.
    pub fn of(library: Library, choice: Choice) -> Option<&'static Self> {
        let offers = Self::all(library, choice.kind()).iter();
        let mut alike = offers.filter(|offer| {
            offer.choice.shares_row_with(&choice)
                && (offer.takes_arity || offer.choice.arity() == choice.arity())
        });
        // Of two for one row, the second is the one that takes segments.
        if choice.segment() == 0 { alike.next() } else { alike.next_back() }
    }
}

fn resolve(listings: fn(CollectiveKind) -> &'static [Listing]) -> Offers {
    CollectiveKind::ALL.map(|kind| {
        let offer = |(number, listing): (u8, &Listing)| {
            let choice =
                Choice::in_catalog(kind, listing.ours).expect("listings use the catalog's names");
            let Body::Fixed(usual) = choice.algorithm().body else {
                unreachable!("a listing names one schedule");
            };
            let Listing { name, takes_arity, run, .. } = *listing;
            Offer { name, number, choice, takes_arity, run: run.unwrap_or(usual) }
        };
        (1..).zip(listings(kind)).map(offer).collect()
    })
}
