//! The requests that one rank has under way, by their handles.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::mem;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::call::{Handle, Request};
use super::outbox::Ticket;
use super::scopes::Scope;

/// Requests share a handle only when the library completed them at once. Past this many, the
/// oldest stands in for the one meant, which keeps the search short.
const SEARCHED: usize = 64;

/// The ids of a request in the trace: several for a neighbourhood collective, none once waited for.
pub(super) type RequestIds = SmallVec<[u32; 4]>;

pub(super) struct Pending {
    pub ids: RequestIds,
    pub beginning: Beginning,
    pub cancelling: bool,
    place: i64,
}

/// What the end of a request may change about the call that began it.
pub(super) enum Beginning {
    /// Nothing, or nothing any more.
    Settled,
    /// It may be cancelled, though that hardly ever succeeds.
    Send(Ticket),
    /// It may be cancelled.
    Receive(Ticket),
    /// It may be cancelled, and its status says what it matched.
    Wildcard { ticket: Ticket, scope: Rc<Scope>, room: u64 },
    /// All of it is yet to be revealed.
    Unknown(Ticket),
}

/// The requests with one handle, from the oldest.
struct Sharers {
    oldest: Pending,
    younger: VecDeque<Pending>,
}

impl Sharers {
    /// The position among the younger of the one stored where `request` is. Otherwise the oldest is
    /// meant: programs copy handles.
    fn position(&self, request: Request) -> Option<usize> {
        if self.oldest.place == request.place {
            return None;
        }
        self.younger.iter().take(SEARCHED).position(|pending| pending.place == request.place)
    }
}

#[derive(Default)]
pub(super) struct Requests(FxHashMap<Handle, Sharers>);

impl Requests {
    pub fn begin(&mut self, request: Request, ids: RequestIds, beginning: Beginning) {
        self.file(request, Pending { ids, beginning, cancelling: false, place: request.place });
    }

    pub fn rename(&mut self, from: Request, to: Request) {
        if let Some(pending) = self.remove(from) {
            self.file(to, Pending { place: to.place, ..pending });
        }
    }

    pub fn find(&mut self, request: Request) -> Option<&mut Pending> {
        let sharers = self.0.get_mut(&request.handle)?;
        match sharers.position(request) {
            Some(position) => sharers.younger.get_mut(position),
            None => Some(&mut sharers.oldest),
        }
    }

    pub fn remove(&mut self, request: Request) -> Option<Pending> {
        let Entry::Occupied(mut entry) = self.0.entry(request.handle) else { return None };
        let sharers = entry.get_mut();
        if let Some(position) = sharers.position(request) {
            return sharers.younger.remove(position);
        }
        Some(match sharers.younger.pop_front() {
            Some(next) => mem::replace(&mut sharers.oldest, next),
            None => entry.remove().oldest,
        })
    }

    /// Removes them all, in the order of their ids.
    pub fn remove_all(&mut self) -> Vec<Pending> {
        let sharers = self.0.drain().map(|(_, sharers)| sharers);
        let mut all: Vec<Pending> = sharers
            .flat_map(|sharers| sharers.younger.into_iter().chain([sharers.oldest]))
            .collect();
        all.sort_unstable_by_key(|pending| pending.ids.first().copied());
        all
    }

    fn file(&mut self, request: Request, pending: Pending) {
        match self.0.entry(request.handle) {
            Entry::Occupied(entry) => entry.into_mut().younger.push_back(pending),
            Entry::Vacant(entry) => {
                entry.insert(Sharers { oldest: pending, younger: VecDeque::new() });
            }
        }
    }
}
