//! The native format's calls, which name their requests by id.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::pending::{Pending, Posted};
use super::{Resolver, test};
use crate::trace::action::{Operation, Peer, Quorum, Request, RequestSet, Transfer};
use crate::trace::assemble::step::{NO_KEY, Origin, Post};
use crate::trace::caveat::CaveatKind;
use crate::trace::error::{TraceError, TraceProblem};
use crate::trace::store::{StoreWriter, Tag};

/// How many ids of requests that are gone are remembered one by one.
const REMEMBERED_IDS: usize = 1 << 14;

/// What a rank's ids stand for.
#[derive(Default)]
pub(super) struct Ids {
    /// (slot, action) of the last request with each id; none for a persistent one not yet started.
    requests: FxHashMap<u32, Option<(u32, u32)>>,
    /// A range around the ids that were dropped from `requests`, for programs that never reuse one.
    forgotten: Option<RangeInclusive<u32>>,
    persistent: FxHashMap<u32, (Transfer, Post)>,
}

impl Ids {
    #[inline]
    pub fn give(&mut self, id: u32, slot: u32, index: u32) {
        self.requests.insert(id, Some((slot, index)));
    }

    /// The slot of the request with this id, unless it has been taken.
    #[inline]
    fn slot(&self, id: u32, pending: &Pending) -> Result<Option<u32>, TraceError> {
        match self.requests.get(&id) {
            Some(&Some((slot, index))) => Ok(pending.holds(slot, index).then_some(slot)),
            Some(None) => Ok(None),
            None if self.forgotten.as_ref().is_some_and(|ids| ids.contains(&id)) => Ok(None),
            None => Err(TraceProblem::UnknownRequest("request", id).into()),
        }
    }

    pub fn tidy(&mut self, pending: &Pending) {
        if self.requests.len() < REMEMBERED_IDS + 2 * pending.len() {
            return;
        }
        self.requests.retain(|&id, request| {
            let is_pending = request.is_some_and(|(slot, index)| pending.holds(slot, index));
            if !is_pending {
                let (low, high) =
                    self.forgotten.take().map_or((id, id), RangeInclusive::into_inner);
                self.forgotten = Some(low.min(id)..=high.max(id));
            }
            is_pending
        });
    }
}

impl Resolver<'_> {
    /// Takes the requests with these ids that are still pending, and puts their slots in `named`.
    pub(super) fn take_ids(&mut self, ids: &[u32]) -> Result<(), TraceError> {
        self.named.clear();
        for id in ids {
            if let Some(slot) = self.ids.slot(*id, &self.pending)? {
                self.named.push(slot);
                self.pending.remove(slot);
            }
        }
        Ok(())
    }

    /// The same for a call that may or may not take them, so that they stay pending.
    fn look_at_ids(&mut self, ids: &[u32]) -> Result<(), TraceError> {
        self.named.clear();
        for id in ids {
            if let Some(slot) = self.ids.slot(*id, &self.pending)? {
                self.named.push(slot);
                self.pending[slot].is_tested = true;
            }
        }
        Ok(())
    }

    pub(super) fn wait_for_ids(
        &mut self,
        ids: &[u32],
        quorum: Quorum,
        out: &mut StoreWriter,
    ) -> Result<(), TraceError> {
        if quorum == Quorum::All { self.take_ids(ids) } else { self.look_at_ids(ids) }?;
        out.wait(&self.named, 0, quorum);
        Ok(())
    }

    pub(super) fn test_ids(
        &mut self,
        ids: &[u32],
        quorum: Quorum,
        out: &mut StoreWriter,
    ) -> Result<(), TraceError> {
        self.look_at_ids(ids)?;
        out.operation(test(
            RequestSet { named: self.named[..].into(), anonymous: 0, quorum },
            None,
        ));
        Ok(())
    }

    pub fn free(&mut self, ids: &[u32], out: &mut StoreWriter) -> Result<(), TraceError> {
        for id in ids {
            self.ids.persistent.remove(id);
            let Some(slot) = self.ids.slot(*id, &self.pending)? else { continue };
            match self.pending[slot] {
                Posted { is_tested: false, bytes: Some(_), place: Some(place), .. } => {
                    out.redirect(place, Request::Dropped);
                    self.pending.remove(slot);
                }
                _ => self.pending.abandon(slot),
            }
        }
        out.tag(Tag::Bookkeeping, 0);
        Ok(())
    }

    pub fn persistent(&mut self, transfer: Transfer, id: u32, out: &mut StoreWriter) {
        let post = Post {
            call: transfer.into(),
            id: Some(id),
            key: NO_KEY,
            origin: if transfer.mode.receives() { Origin::Receive } else { Origin::Send },
            bytes: Some(transfer.bytes),
        };
        self.ids.persistent.insert(id, (transfer, post));
        self.ids.requests.insert(id, None);
        out.tag(Tag::Bookkeeping, 0);
    }

    pub fn start(
        &mut self,
        index: u32,
        ids: &[u32],
        out: &mut StoreWriter,
    ) -> Result<(), TraceError> {
        let mut batch = Vec::new();
        for &id in ids {
            let unknown = TraceProblem::UnknownRequest("persistent request", id);
            let (transfer, post) = self.ids.persistent.get_mut(&id).ok_or(unknown)?;
            let transfer = *transfer;
            let slot = if ids.len() == 1 {
                self.pending.post(index, post, out)
            } else {
                let slot = self.pending.insert(index, post.origin, post.bytes, true);
                batch.push((transfer, slot));
                slot
            };
            self.ids.give(id, slot, index);
            if transfer.peer == Peer::ANY {
                self.raise(CaveatKind::AnySource, index);
            }
        }
        if ids.len() != 1 {
            out.operation(Operation::Batch(batch.into()));
        }
        Ok(())
    }
}
