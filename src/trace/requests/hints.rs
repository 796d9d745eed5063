//! What lowering tells about a rank's requests, and the keys that SimGrid's waits know them by.

use rustc_hash::FxHashSet;

use crate::trace::CollectiveKind;
use crate::trace::action::{Action, Operation, Peer, Quorum, Request};
use crate::trace::word::{ABSENT, Key, RequestCall, Table, Word};

/// Which kinds of call a rank makes, so that it pays only for those.
#[derive(Debug, Default)]
pub(in crate::trace) struct RequestHints {
    /// Whether it has any request, or any call on one.
    pub any: bool,
    /// Tags of SimGrid's `Start` receives, whose waits have a source that the receive lacks.
    pub sourceless_tags: FxHashSet<i32>,
    /// Whether it has any of SimGrid's `Start` lines.
    pub has_starts: bool,
    /// The sources that ordinary receives with those tags name, with the tag.
    named_sources: FxHashSet<(Peer, i32)>,
    pub(super) keyed: bool,
    pub(super) stacked: bool,
    /// Whether what a call takes may depend on later lines.
    pub(super) keyed_tests: bool,
    pub(super) partial_waits: bool,
    pub(super) polls_unnamed: bool,
    pub(super) id_lists: Vec<Vec<u32>>,
    /// The two ends in the waits for `isendRecv`, whose tag the call lacks.
    tagless_ends: FxHashSet<(Peer, Peer)>,
}

impl RequestHints {
    #[inline(always)]
    pub fn keyed(&mut self, test: bool, key: Key) -> Word {
        (self.any, self.keyed) = (true, true);
        self.keyed_tests |= test;
        Word::Keyed { test, key }
    }

    pub fn call(&mut self, call: RequestCall, count: u32, ids: Option<Vec<u32>>) -> Word {
        self.any = true;
        match call {
            RequestCall::WaitNewest | RequestCall::TestNewest => self.stacked = true,
            RequestCall::Wait(quorum) => {
                self.partial_waits |= count != ABSENT || (quorum != Quorum::All && ids.is_none())
            }
            RequestCall::Test(_) => self.polls_unnamed |= ids.is_none(),
            RequestCall::Start | RequestCall::Free => {}
        }
        let ids = ids.map_or(ABSENT, |ids| {
            self.id_lists.push(ids);
            self.id_lists.len() as u32 - 1
        });
        Word::RequestCall { call, count, ids }
    }

    pub fn exchange(&mut self, source: Peer, destination: Peer) {
        self.tagless_ends.insert((recorded_end(source), recorded_end(destination)));
    }

    /// A wait that names the source of an ordinary receive means that one, and not a `Start`.
    pub(super) fn note_sources(&mut self, words: &[Word], table: &Table) {
        for word in words.iter().take_while(|_| !self.sourceless_tags.is_empty()) {
            if let Action::Transfer(transfer, Request::Anonymous) = table.action(*word)
                && transfer.mode.receives()
                && transfer.peer.rank().is_some()
                && self.sourceless_tags.contains(&transfer.tag)
            {
                self.named_sources.insert((transfer.peer, transfer.tag));
            }
        }
    }

    /// The key of the request that `action` makes on `rank`.
    #[inline(always)]
    pub(super) fn key_of(&self, rank: u32, action: &Action<'_>) -> Key {
        let key = |source, destination, tag| Key { source, destination, tag };
        self.blur(
            rank,
            match action {
                Action::Transfer(transfer, _) => {
                    let peer = transfer.peer.rank().map_or(Peer::ANY, Peer);
                    match transfer.mode.receives() {
                        true => key(peer, Peer(rank), transfer.tag),
                        false => key(Peer(rank), peer, transfer.tag),
                    }
                }
                Action::Operation(
                    crate::trace::OperationRef(Operation::Exchange { send, receive }),
                    _,
                ) => key(recorded_end(receive.peer), recorded_end(send.peer), 0),
                Action::Operation(crate::trace::OperationRef(Operation::Collective(call)), _) => {
                    key(Peer::ANY, Peer::ANY, call.kind.wait_tag())
                }
                _ => key(Peer::ANY, Peer::ANY, 0),
            },
        )
    }

    /// `key` without the parts that only one of a request and its wait has.
    #[inline(always)]
    pub(super) fn blur(&self, rank: u32, key: Key) -> Key {
        if key.tag < 0
            && key.source == key.destination
            && CollectiveKind::ALL.iter().any(|kind| kind.wait_tag() == key.tag)
        {
            Key { source: Peer::ANY, destination: Peer::ANY, ..key }
        } else if !self.sourceless_tags.is_empty()
            && key.destination.0 == rank
            && self.sourceless_tags.contains(&key.tag)
            && !self.named_sources.contains(&(key.source, key.tag))
        {
            Key { source: Peer::ANY, ..key }
        } else if !self.tagless_ends.is_empty()
            && self.tagless_ends.contains(&(key.source, key.destination))
        {
            Key { tag: 0, ..key }
        } else {
            key
        }
    }
}

/// SimGrid writes each end of an `isendRecv` less one.
fn recorded_end(peer: Peer) -> Peer {
    peer.rank().and_then(|rank| rank.checked_sub(1)).map_or(Peer::ANY, Peer)
}
