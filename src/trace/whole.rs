//! A finished trace.

use std::sync::Arc;

use index_vec::{IndexSlice, IndexVec};

use super::action::{ActionId, Transfer};
use super::caveat::{Approximation, Caveat, Caveats};
use super::communicator::{Groups, Members};
use super::error::TraceError;
use super::options::Dialect;
use super::site::{PhaseId, Site, SiteId};
use super::source::Source;
use super::store::{Cursor, Store};
use crate::units::{Duration, Speed};

/// What the first line of a native trace says.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Header {
    /// The number of ranks; by default the highest one with a line, plus one.
    pub ranks: Option<u32>,
    /// The speed at which measured time was turned into flops.
    pub speed: Option<Speed>,
    /// Whether it is a recording, in which a rank without `finalize` was cut short.
    pub recorded: bool,
}

/// What kinds of call a trace has, so that only those traces pay for them.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Contents {
    pub undecided_sources: bool,
    pub exchanges: bool,
    pub plain_messages: bool,
    pub collectives: bool,
    pub world_collectives: bool,
    pub background_flops: bool,
    /// Something polls, takes a lock, or leaves a source or tag open.
    pub races: bool,
    /// How many waits and tests have a key that no pending request has.
    pub unmatched_keys: u64,
}

/// What every rank of one job does.
#[derive(Debug)]
pub struct Trace {
    pub(super) dialect: Dialect,
    pub(super) format: &'static str,
    pub(super) header: Header,
    pub(super) store: Store,
    pub(super) actions: u64,
    pub(super) groups: Groups,
    pub(super) contents: Contents,
    /// By rank, up to the last that has any.
    pub(super) wildcards: Vec<bool>,
    /// By rank, up to the last that has declared them.
    pub(super) threads: Vec<u32>,
    pub(super) sites: IndexVec<SiteId, Site>,
    pub(super) phases: IndexVec<PhaseId, String>,
    /// The names of the calls that were skipped.
    pub(super) skipped: Vec<String>,
    pub(super) measured: Option<Duration>,
    pub(super) caveats: Caveats,
    pub(super) approximations: Vec<Approximation>,
    pub(super) source: Source,
}

impl Trace {
    /// The dialect that it was written in; that of a built trace is the native one.
    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// The name of its dialect, or of the format that it was built from.
    pub fn format(&self) -> &'static str {
        self.format
    }

    /// The header that it has in the native format.
    pub fn header(&self) -> Header {
        Header { ranks: Some(self.ranks()), ..self.header }
    }

    /// How many ranks it has; at least 1.
    pub fn ranks(&self) -> u32 {
        self.store.ranks()
    }

    /// How many actions it has.
    pub fn actions(&self) -> u64 {
        self.actions
    }

    /// The actions of one rank.
    pub fn cursor(&self, rank: u32) -> Cursor<'_> {
        Cursor::new(&self.store, rank)
    }

    /// Fails if any cursor has ended early, because the trace's temporary file could not be read.
    pub fn check_storage(&self) -> Result<(), TraceError> {
        self.store.tape.check()
    }

    /// The places in the program that actions come from.
    pub fn sites(&self) -> &IndexSlice<SiteId, [Site]> {
        &self.sites
    }

    /// The names of the phases.
    pub fn phases(&self) -> &IndexSlice<PhaseId, [String]> {
        &self.phases
    }

    /// How many threads a rank computes with; at least 1.
    pub fn threads(&self, rank: u32) -> u32 {
        self.threads.get(rank as usize).copied().unwrap_or(1)
    }

    /// How long the traced run took, if the trace says so.
    pub fn measured(&self) -> Option<Duration> {
        self.measured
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
        self.contents.races
    }

    /// Whether a non-blocking reduction computes while its rank goes on.
    pub fn computes_in_background(&self) -> bool {
        self.contents.background_flops
    }

    /// The ways in which a replay may differ from the recorded program, as its actions show them.
    pub fn caveats(&self) -> &[Caveat] {
        &self.caveats.0
    }

    /// What the trace's maker had to assume, beyond its [`caveats`](Self::caveats).
    pub fn approximations(&self) -> &[Approximation] {
        &self.approximations
    }

    /// Its files, from which the line of any action can be had.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// Calls `visit` on every point-to-point send and receive, rank by rank.
    pub fn for_each_transfer(&self, mut visit: impl FnMut(ActionId, &Transfer)) {
        for rank in 0..self.ranks() {
            for (index, action) in (0..).zip(self.cursor(rank)) {
                action.for_each_transfer(|transfer| visit(ActionId { rank, index }, transfer));
            }
        }
    }
}
