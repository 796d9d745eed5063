//! Trace files, read into compact per-rank actions. Nothing here knows of platforms or time.
//!
//! Reading goes through these steps, which `read` strings together:
//!
//! 1. `layout` finds the files. `chunks`, `scan` and `gather` turn their lines into 16-byte words.
//! 2. `dialect` settles what the words mean, and `lower` rewrites them as [`Action`]s, in place.
//! 3. `requests` ties each wait to its requests. `undecided` and `exchange_tags` work out what
//!    SimGrid's recorder left unsaid.
//! 4. `check` finds the faults that need no replay.

mod action;
mod caveat;
mod check;
mod chunks;
mod collective_kind;
mod common_line;
mod communicator;
mod cursor;
mod dialect;
mod error;
mod exchange_tags;
mod fields;
mod gather;
mod job_list;
mod layout;
mod lower;
mod profile;
mod read;
mod requests;
mod scan;
mod site;
mod source;
mod undecided;
mod verb;
mod word;
mod workload;
mod write;

use std::path::PathBuf;
use std::sync::Arc;

pub use action::{
    ANY_TAG, Access, Action, ActionId, Collective, Counts, Direction, FileAccess, Marker, Mode,
    Operation, Peer, Quorum, Request, RequestSet, Transfer, WindowCall,
};
pub use caveat::{Caveat, CaveatKind};
pub use check::{collective_faults, message_faults};
pub use collective_kind::CollectiveKind;
pub use communicator::Members;
pub use cursor::{Cursor, EntryId, OperationRef};
pub use dialect::Dialect;
pub use error::{Fault, TraceError, TraceProblem};
pub use profile::{Profile, SizeBand};
pub use site::{PhaseId, Position, Site, SiteId};
pub use source::Source;
pub use workload::{Job, JobHosts, Workload};
pub use write::{NativeWriter, WriteError, write_tagged};

use crate::units::Bytes;
use word::{Table, Word};

/// Input past these is refused before anything is allocated for it.
pub mod limits {
    /// Ranks in a trace, and in all the jobs of a workload.
    pub const RANKS: u32 = 1 << 22;
    /// Actions of one rank.
    pub const ACTIONS: u32 = 4_000_000_000;
    /// Bytes in a line.
    pub const LINE_BYTES: usize = 64_000_000;
    /// Bytes in a message.
    pub const BYTES: u64 = 1_000_000_000_000_000;
    /// Flops or seconds in one action.
    pub const AMOUNT: f64 = 1e30;
}

/// What the user can say about a trace that its files do not.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct ReadOptions {
    /// The dialect; by default it is worked out.
    pub dialect: Option<Dialect>,
    /// The number of ranks; by default the highest one with a line, plus one.
    pub ranks: Option<u32>,
    /// The size of an element of any derived datatype; by default such a trace is refused.
    pub derived_bytes: Option<Bytes>,
    /// Whether to skip calls that are not modelled, instead of refusing the trace.
    pub skip_unmodelled: bool,
}

/// What every rank of one job does.
#[derive(Debug)]
pub struct Trace {
    dialect: Dialect,
    programs: Vec<Vec<Word>>,
    /// One for each run of `run_length` ranks.
    tables: Vec<Table>,
    run_length: usize,
    groups: communicator::Groups,
    contents: lower::Contents,
    /// Which ranks have wildcards; empty if none has.
    wildcards: Vec<bool>,
    caveats: caveat::Caveats,
    locations: indexmap::IndexSet<Box<str>>,
    sites: Vec<Site>,
    source: Source,
}

/// The actions of one rank.
#[derive(Debug, Clone, Copy)]
pub struct Program<'t> {
    words: &'t [Word],
    table: &'t Table,
}

impl<'t> Program<'t> {
    /// The action at `index`; `None` past the last.
    #[inline(always)]
    pub fn action(&self, index: u32) -> Option<Action<'t>> {
        Some(self.table.action(*self.words.get(index as usize)?))
    }

    /// The place in the program's source of the action at `index`, if the line before gives it.
    pub fn location_of(&self, index: u32) -> Option<&'t str> {
        match self.action(index.checked_sub(1)?)? {
            Action::Operation(OperationRef(Operation::Location(location)), _) => Some(location),
            _ => None,
        }
    }

    /// Every action, in order.
    pub fn actions(self) -> impl ExactSizeIterator<Item = Action<'t>> {
        self.words.iter().map(|word| self.table.action(*word))
    }
}

impl Trace {
    /// Reads a merged file, an index, a folder or several files. A trace whose ranks disagree on a
    /// collective is refused.
    pub fn read(paths: &[PathBuf], options: &ReadOptions) -> Result<Self, TraceError> {
        let trace = read::read(paths, options).map_err(|mut errors| errors.swap_remove(0))?;
        trace.check_collectives().map(|()| trace)
    }

    fn check_collectives(&self) -> Result<(), TraceError> {
        collective_faults(self)
            .into_iter()
            .next()
            .map_or(Ok(()), |fault| Err(self.source.show(fault)))
    }

    /// The dialect that it was written in.
    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// How many ranks it has; at least 1.
    pub fn ranks(&self) -> u32 {
        self.programs.len() as u32
    }

    /// How many actions it has.
    pub fn actions(&self) -> u64 {
        self.programs.iter().map(|words| words.len() as u64).sum()
    }

    /// The actions of one rank.
    pub fn cursor(&self, rank: u32) -> Cursor<'_> {
        Cursor::new(self, rank)
    }

    /// Every [`EntryId`] is below this number.
    pub fn entries(&self) -> usize {
        0
    }

    /// The places in the program that actions come from, by [`SiteId`].
    pub fn sites(&self) -> &index_vec::IndexSlice<SiteId, [Site]> {
        index_vec::IndexSlice::new(&self.sites)
    }

    /// The names of the phases, by [`PhaseId`].
    pub fn phases(&self) -> &index_vec::IndexSlice<PhaseId, [String]> {
        index_vec::IndexSlice::new(&[])
    }

    /// How many threads a rank computes with; at least 1.
    pub fn threads(&self, _rank: u32) -> u32 {
        1
    }

    /// What one rank does.
    pub fn program(&self, rank: u32) -> Program<'_> {
        Program {
            words: &self.programs[rank as usize],
            table: &self.tables[rank as usize / self.run_length],
        }
    }

    /// The members of each communicator. Number 0 is the whole job.
    pub fn communicators(&self) -> &[Arc<Members>] {
        &self.groups.communicators
    }

    /// The communicator of each window.
    pub fn windows(&self) -> &[u32] {
        &self.groups.windows
    }

    /// Whether the rank has a receive or probe that leaves its source or tag open.
    pub fn has_wildcards(&self, rank: u32) -> bool {
        self.wildcards.get(rank as usize).is_some_and(|has| *has)
    }

    /// Whether the times can depend on which of two ranks acts first at one instant.
    pub fn has_races(&self) -> bool {
        self.contents.races || self.contents.wildcards
    }

    /// Whether a non-blocking reduction computes while its rank goes on.
    pub fn computes_in_background(&self) -> bool {
        self.contents.background_flops
    }

    /// The ways in which a replay may differ from the recorded program.
    pub fn caveats(&self) -> &[Caveat] {
        &self.caveats.0
    }

    /// Its files, from which the line of any action can be had.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// Calls `visit` on every point-to-point send and receive, rank by rank.
    pub fn for_each_transfer(&self, mut visit: impl FnMut(ActionId, &Transfer)) {
        for rank in 0..self.ranks() {
            for (index, action) in (0..).zip(self.program(rank).actions()) {
                action.for_each_transfer(|transfer| visit(ActionId { rank, index }, transfer));
            }
        }
    }

    fn words_mut(&mut self, rank: u32) -> (&mut [Word], &mut Table) {
        (&mut self.programs[rank as usize], &mut self.tables[rank as usize / self.run_length])
    }
}
