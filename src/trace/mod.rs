//! Traces: what each rank does, in order. Nothing here knows of platforms or time.
//!
//! Every trace is made in the same two steps.
//!
//! 1. Its lines go into a `draft`, by rank: from files through `text`, or as [`Call`]s through a
//!    [`TraceBuilder`].
//! 2. `assemble` turns each distinct line into an [`Action`], ties waits to their requests, and
//!    writes the result to a `store`, which a [`Cursor`] reads.
//!
//! Both are kept on a `tape`, which moves to disk when it is long. `check` finds the faults that need
//! no replay, and [`Trace::calls`] turns a trace into calls again, for the writers.

mod action;
mod action_name;
mod assemble;
mod build;
mod call;
mod caveat;
mod check;
mod collective_kind;
mod communicator;
mod draft;
mod error;
mod job_list;
pub mod limits;
mod options;
mod playback;
mod profile;
mod rank_list;
mod site;
mod size;
mod source;
mod store;
mod tape;
mod text;
mod whole;
mod workload;

pub use action::{
    ANY_TAG, Access, Action, ActionId, Collective, Counts, Direction, FileAccess, Marker, Mode,
    Operation, OperationRef, Peer, Quorum, Request, RequestSet, Transfer, WindowCall,
};
pub use build::{RankBuilder, TraceBuilder};
pub use call::{Buffer, Call, CallSink, CollectiveCall, Declaration, Key, Requests};
pub use caveat::{Approximation, Caveat, CaveatKind};
pub use check::{collective_faults, message_faults};
pub use collective_kind::CollectiveKind;
pub use communicator::Members;
pub use error::{Fault, TraceError, TraceProblem};
pub use job_list::JobHosts;
pub use options::{Dialect, ReadOptions};
pub use profile::{Profile, SizeBand};
pub use rank_list::RankList;
pub use site::{PhaseId, Position, Site, SiteId};
pub use source::Source;
pub use store::Cursor;
pub(crate) use text::read as read_text;
pub use text::{NativeLines, NativeWriter, TaggedLines, WriteError, write_tagged};
pub use whole::{Header, Trace};
pub use workload::{Job, Workload};
