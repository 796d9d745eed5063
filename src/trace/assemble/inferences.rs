//! What a trace leaves unsaid or says wrongly, as worked out from the whole of it.

use rustc_hash::FxHashMap;

use crate::trace::action::{ActionId, Peer};
use crate::trace::call::Key;
use crate::trace::caveat::CaveatKind;

#[derive(Debug, Default)]
pub(in crate::trace) struct Inferences {
    pub keys: KeyReading,
    pub sources: Sources,
    /// The tags of the halves of `sendRecv` calls, where they are not 0.
    pub tags: FxHashMap<ActionId, ExchangeTags>,
}

/// What an undecided source stands for: on a whole rank, or else on a rank for one tag.
pub(super) type Sources = FxHashMap<(u32, Option<i32>), Peer>;

#[derive(Debug, Clone, Copy, Default)]
pub(in crate::trace) struct ExchangeTags {
    pub send: i32,
    pub receive: i32,
}

/// How to take the two ranks that SimGrid's waits name.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::trace) enum KeyReading {
    #[default]
    AsWritten,
    /// Both are one too high.
    Shifted,
    /// The destination comes first.
    Swapped,
    /// Only some are swapped, so their order says nothing.
    Unordered,
}

impl KeyReading {
    /// The key that a wait means, and the caveat for taking it so.
    pub(super) fn of_wait(self, key: Key) -> (Key, Option<CaveatKind>) {
        let Key { source, destination, tag } = key;
        match self {
            Self::AsWritten => (key, None),
            Self::Shifted => (
                Key { source: less_one(source), destination: less_one(destination), tag },
                Some(CaveatKind::ShiftedKeys),
            ),
            Self::Swapped | Self::Unordered => (
                Key { source: destination, destination: source, tag },
                Some(CaveatKind::SwappedKeys),
            ),
        }
    }
}

/// The rank before `peer`. In a key, whatever is not a rank is [`Peer::ANY`].
pub(super) fn less_one(peer: Peer) -> Peer {
    peer.rank().and_then(|rank| rank.checked_sub(1)).map_or(Peer::ANY, Peer)
}
