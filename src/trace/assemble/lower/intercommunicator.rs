//! A collective between the two groups of an intercommunicator, as an ordinary one.
//!
//! | Call | Becomes |
//! | --- | --- |
//! | With a root | The same call among the root and the other group. |
//! | `barrier`, `allreduce` | The same call among both groups. |
//! | `reduce_scatter`, `reduce_scatter_block` | An `allreduce` of the whole vector among both groups. |
//! | `allgather`, `alltoall` and their `v` forms | An `alltoallv` that sends nothing within a group. |
//!
//! Each is one action, so the non-blocking forms need nothing more.

use super::collective::whole;
use super::{Lowerer, id_of, not_member};
use crate::trace::action::{Mode, Peer, Request, Transfer};
use crate::trace::assemble::scope::{Scope, TwoGroups};
use crate::trace::assemble::step::{Origin, Post, Step};
use crate::trace::call::{Buffer, CollectiveCall, Key};
use crate::trace::caveat::CaveatKind;
use crate::trace::collective_kind::CollectiveKind as Kind;
use crate::trace::error::{TraceError, TraceProblem, expected};
use crate::trace::limits;
use crate::units::Bytes;

impl Lowerer<'_, '_> {
    /// The ordinary call, with the number of its communicator; `None` if the rank takes no part.
    pub(super) fn between_groups(
        &mut self,
        mut call: CollectiveCall,
        groups: TwoGroups,
    ) -> Result<Option<CollectiveCall>, TraceError> {
        self.doubts.insert(CaveatKind::Intercommunicator);
        let own = self.view.list(groups.own).size() as usize;
        match call.kind {
            kind if kind.has_root() => return self.rooted(call, groups),
            Kind::Barrier | Kind::Allreduce => {}
            Kind::ReduceScatter | Kind::ReduceScatterBlock => {
                let blocks = counts_of(&call.sent, call.kind == Kind::ReduceScatter, own)?;
                call.kind = Kind::Allreduce;
                call.sent.count = Some(blocks.into_iter().fold(0, u64::saturating_add));
            }
            Kind::Scan | Kind::Exscan => {
                return Err(TraceProblem::Misuse("MPI has no scan on an intercommunicator").into());
            }
            kind => {
                let sends_list = kind == Kind::Alltoallv;
                let receives_list = matches!(kind, Kind::Alltoallv | Kind::Allgatherv);
                call.received.count = call.received.count.filter(|count| *count > 0);
                call.received.count.get_or_insert(limits::BYTES);
                call.kind = Kind::Alltoallv;
                call.sent = self.across(&call.sent, sends_list, groups)?;
                call.received = self.across(&call.received, receives_list, groups)?;
            }
        }
        Ok(Some(call))
    }

    fn rooted(
        &mut self,
        mut call: CollectiveCall,
        groups: TwoGroups,
    ) -> Result<Option<CollectiveCall>, TraceError> {
        let root = call.root.ok_or_else(|| expected("the root's rank, or `null`", None))?;
        let is_root = root.0 == self.view.rank();
        let others = if is_root {
            groups.remote
        } else if self.view.list(groups.remote).position(root.0).is_some() {
            groups.own
        } else if root == Peer::NULL || self.view.list(groups.own).position(root.0).is_some() {
            return Ok(None);
        } else {
            return Err(not_member(root.0));
        };
        call.communicator = self.view.rooted(call.communicator, root.0, others)?;
        // The root is the first member there, and has no block of its own.
        call.sent.counts.insert(0, 0);
        call.received.counts.insert(0, 0);
        if is_root && call.kind == Kind::Gather {
            call.sent.count = None;
        }
        Ok(Some(call))
    }

    /// One side of a call as a list over both groups, in which the rank's own group has zeros.
    fn across(
        &self,
        side: &Buffer,
        is_list: bool,
        groups: TwoGroups,
    ) -> Result<Buffer, TraceError> {
        let remote = counts_of(side, is_list, self.view.list(groups.remote).size() as usize)?;
        let own = vec![0; self.view.list(groups.own).size() as usize];
        let counts = if groups.own < groups.remote { [own, remote] } else { [remote, own] };
        Ok(Buffer { count: None, counts: counts.concat(), unit: side.unit })
    }

    /// The step of a rank that makes a call and takes no part in it. Its request is complete at once.
    pub(super) fn stand_by(&self, request: Request, key: Key) -> Step {
        let Some(id) = id_of(request) else { return Step::Ignored };
        let nothing = Transfer {
            mode: Mode::Send,
            peer: Peer::NULL,
            tag: 0,
            communicator: 0,
            bytes: Bytes(0),
        };
        Step::Post(Post { call: nothing.into(), id, key, origin: Origin::Other, bytes: None })
    }
}

/// One count for each of `size` members: the buffer's list, or its one count for all.
fn counts_of(side: &Buffer, is_list: bool, size: usize) -> Result<Vec<u64>, TraceError> {
    match side.count {
        _ if is_list => whole(&side.counts, size).map(<[u64]>::to_vec),
        Some(count) => Ok(vec![count; size]),
        None => Err(expected("a count from 0", Some("-1"))),
    }
}
