//! Turns the timed MPI calls of a rank into the calls of a trace.
//!
//! The recorder and the readers of other tracers' files all see MPI as a program does: handles that
//! the library reuses, ranks of a communicator, and statuses that tell only later what a receive
//! matched. A [`Translator`] takes that, and gives a [`CallSink`] what does not depend on the library
//! or on the traced machine's timing.

mod call;
mod ids;
mod operations;
mod outbox;
mod requests;
mod scopes;
mod translate;

use std::collections::BTreeMap;
use std::io;

pub use call::{
    Call, Collective, Completion, Envelope, Form, Handle, Message, Operation, Peer, Request, Root,
    Sharing, Synchronisation,
};
pub use translate::Translator;

use crate::trace::CallSink;
use crate::units::Speed;
use outbox::{Amendments, Outbox};

/// What is known of a rank when `MPI_Init` returns.
#[derive(Debug, Clone, Copy)]
pub struct Setup {
    pub rank: u32,
    /// The size of the job.
    pub ranks: u32,
    /// `MPI_COMM_WORLD`.
    pub world: Handle,
    /// `MPI_COMM_SELF`, which is declared when it is first used.
    pub own: Option<Handle>,
    /// The flops that a second of computation is written as.
    pub speed: Speed,
}

/// What could not be translated.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Translated {
    /// How often a call of each name was marked as not modelled.
    pub unmodelled: BTreeMap<String, u64>,
    /// Completions of requests that no call had begun.
    pub unknown_requests: u64,
    /// Requests of [`Call::BeginUnknown`] that were neither revealed nor cancelled.
    pub never_revealed: u64,
}

/// Why a call cannot have happened.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Impossible {
    #[error("it names rank {0}, which its communicator or window does not have")]
    NoSuchMember(u32),
    #[error("it names no one rank where MPI needs one")]
    NoTarget,
}

/// Translates one rank. `open` makes an empty sink, and `read` gives the translator all the rank's
/// calls. `failed` reports an error of the sink.
///
/// Both are called a second time in the rare case that the end of a request changes its beginning,
/// and comes too long after it.
pub fn translate<S: CallSink, E>(
    setup: Setup,
    mut open: impl FnMut() -> Result<S, E>,
    mut read: impl FnMut(&mut Translator<'_>) -> Result<(), E>,
    failed: impl Fn(io::Error) -> E,
) -> Result<(S, Translated), E> {
    let mut pass = |hindsight| {
        let mut sink = open()?;
        let mut translator = Translator::new(setup, Outbox::new(&mut sink, setup.speed, hindsight));
        read(&mut translator)?;
        let (translated, too_late) = translator.finish().map_err(&failed)?;
        Ok((sink, translated, too_late))
    };
    let (sink, translated, too_late) = pass(Amendments::default())?;
    if too_late.is_empty() {
        return Ok((sink, translated));
    }
    drop(sink);
    pass(too_late).map(|(sink, translated, _)| (sink, translated))
}
