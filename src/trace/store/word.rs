//! How an action is written on a tape. Nearly every one takes a single word:
//!
//! | Top bits | The rest |
//! | --- | --- |
//! | `0` | A computation of so many flops. |
//! | `10` | A message: 20 bits for its entry, and 10 for its request. |
//! | `11` | A [`Tag`] in 4 bits, and 26 bits for a number. Some tags have more words after them. |

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::trace::action::{Operation, Request, Transfer};

const ENTRY: u32 = 0b10 << 30;
const TAGGED: u32 = 0b11 << 30;
const REQUEST_BITS: u32 = 10;
const NUMBER_BITS: u32 = 26;

/// A request with a slot below this fits in the word of a message.
pub(in crate::trace) const SMALL_SLOTS: u32 = (1 << REQUEST_BITS) - 3;
/// The largest number that goes with a tag.
pub(super) const LARGEST_NUMBER: u32 = (1 << NUMBER_BITS) - 1;

/// A call without its request.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(in crate::trace) enum Body {
    Transfer(Transfer),
    Operation(Arc<Operation>),
}

impl Body {
    /// About how many bytes of memory it takes as an entry.
    pub(super) fn footprint(&self) -> usize {
        match self {
            Self::Transfer(_) => 2 * size_of::<Self>(),
            Self::Operation(operation) => 2 * size_of::<Self>() + operation.footprint(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub(in crate::trace) enum Tag {
    /// A wait for the request in the slot of this number.
    Wait,
    /// A wait for this number of anonymous requests.
    WaitAnonymous,
    /// No action: those that follow have the site of this number less one, or none for 0.
    Site,
    /// The entry of this number, blocking.
    Blocking,
    /// The entry of this number, with its request in the next word.
    Entry,
    /// A request in the next word, then a serialized [`Body`] of this number of words.
    Spelled,
    /// A computation, with its flops in the next two words.
    Compute,
    /// A sleep, with its seconds in the next two words.
    Sleep,
    Init,
    Finalize,
    Bookkeeping,
    /// A skipped call, with the number of its name.
    Skipped,
    /// The start of the phase of this number less one, or of none for 0.
    Phase,
    /// The end of the rank.
    End,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Word {
    Flops(u32),
    Entry(u32, Request),
    Tagged(Tag, u32),
}

impl Word {
    #[inline(always)]
    pub fn unpack(word: u32) -> Self {
        if word < ENTRY {
            Self::Flops(word)
        } else if word < TAGGED {
            let request = unpack_request(word % (1 << REQUEST_BITS));
            Self::Entry((word - ENTRY) >> REQUEST_BITS, request)
        } else {
            let tag = Tag::from_repr(((word - TAGGED) >> NUMBER_BITS) as u8);
            Self::Tagged(tag.unwrap_or(Tag::End), word & LARGEST_NUMBER)
        }
    }
}

/// The word of a computation, if one is enough.
#[inline(always)]
pub(in crate::trace) fn whole_flops(flops: f64) -> Option<u32> {
    let whole = flops as u32;
    (whole < ENTRY && f64::from(whole) == flops).then_some(whole)
}

/// Whether `word` is all of a computation, a message or a simple wait.
#[inline(always)]
pub(super) fn is_plain_action(word: u32) -> bool {
    word < tagged(Tag::Site, 0)
}

/// The word of a message's entry, to which a small packed request is added.
#[inline(always)]
pub(super) fn entry(number: u32) -> u32 {
    ENTRY | number << REQUEST_BITS
}

#[inline(always)]
pub(super) fn fit_together(entry: u32, packed_request: u32) -> bool {
    entry < 1 << (30 - REQUEST_BITS) && packed_request < 1 << REQUEST_BITS
}

#[inline(always)]
pub(super) fn tagged(tag: Tag, number: u32) -> u32 {
    debug_assert!(number <= LARGEST_NUMBER);
    TAGGED | (tag as u32) << NUMBER_BITS | number
}

#[inline(always)]
pub(super) fn pack_request(request: Request) -> u32 {
    match request {
        Request::Blocking => 0,
        Request::Anonymous => 1,
        Request::Dropped => 2,
        Request::Named(slot) => 3 + slot,
    }
}

#[inline(always)]
pub(super) fn unpack_request(packed: u32) -> Request {
    match packed {
        0 => Request::Blocking,
        1 => Request::Anonymous,
        2 => Request::Dropped,
        _ => Request::Named(packed - 3),
    }
}
