//! The communicators or the windows of one rank, by their handles.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Impossible;
use super::call::{Handle, Peer};
use super::ids::Ids;
use crate::trace;

/// A communicator or a window.
pub(super) struct Scope {
    pub id: u32,
    pub peers: Peers,
}

/// The ranks that a call may name.
#[derive(Clone)]
pub(super) enum Peers {
    /// All of the job's, of which there are this many.
    Job(u32),
    /// The rank in the job of each.
    Listed(Rc<[u32]>),
}

impl Scope {
    /// `peer` as a rank of the job.
    pub fn in_job(&self, peer: Peer) -> Result<trace::Peer, Impossible> {
        let rank = match peer {
            Peer::Rank(rank) => rank,
            Peer::Any => return Ok(trace::Peer::ANY),
            Peer::Null => return Ok(trace::Peer::NULL),
            Peer::AnyOrNull => return Ok(trace::Peer::UNDECIDED),
        };
        let in_job = match &self.peers {
            Peers::Job(ranks) => (rank < *ranks).then_some(rank),
            Peers::Listed(peers) => peers.get(rank as usize).copied(),
        };
        in_job.map(trace::Peer).ok_or(Impossible::NoSuchMember(rank))
    }
}

#[derive(Default)]
pub(super) struct Scopes {
    by_handle: FxHashMap<Handle, Rc<Scope>>,
    ids: Ids,
}

impl Scopes {
    pub fn declare(&mut self, handle: Handle, peers: Peers) -> Rc<Scope> {
        let scope = Rc::new(Scope { id: self.ids.take(), peers });
        self.by_handle.insert(handle, scope.clone());
        scope
    }

    pub fn get(&self, handle: Handle) -> Option<Rc<Scope>> {
        self.by_handle.get(&handle).cloned()
    }

    /// The id stays taken if a request or a file may still write it.
    pub fn free(&mut self, handle: Handle) {
        if let Some(scope) = self.by_handle.remove(&handle).and_then(Rc::into_inner) {
            self.ids.release(scope.id);
        }
    }
}
