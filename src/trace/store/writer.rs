//! Writes the actions of one rank after another, and decides which calls get entries.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::Store;
use super::word::{self, Body, LARGEST_NUMBER, Tag, whole_flops};
use crate::trace::action::{Operation, Quorum, Request, RequestSet, Transfer};
use crate::trace::error::TraceError;
use crate::trace::site::SiteId;
use crate::trace::tape::{Tape, WORDS_IN_MEMORY};
use crate::units::{Duration, Flops};

/// The memory for entries.
const ENTRY_BYTES: usize = 4 << 20;
/// What each rank adds to that, and to the tape's room. A replay needs more for a rank anyway.
const BYTES_OF_A_RANK: usize = 512;

/// A call that may be written many times, and how it was written so far.
#[derive(Debug)]
pub(in crate::trace) struct Prepared {
    pub body: Body,
    form: Form,
}

#[derive(Debug, Clone, Copy)]
enum Form {
    Unwritten,
    /// It has come once, and got no entry.
    Spelled,
    /// It has come again, and still got none.
    AlwaysSpelled,
    Entry(u32),
}

impl Prepared {
    /// The one word that it is written as from now on, if one is enough.
    #[inline]
    pub fn word(&self, request: Request) -> Option<u32> {
        let (Form::Entry(entry), packed) = (self.form, word::pack_request(request)) else {
            return None;
        };
        match self.body {
            Body::Transfer(_) if word::fit_together(entry, packed) => {
                Some(word::entry(entry) | packed)
            }
            _ => (request == Request::Blocking).then(|| word::tagged(Tag::Blocking, entry)),
        }
    }

    /// Its word, if that has room for a request.
    #[inline]
    pub fn word_without_request(&self) -> Option<u32> {
        self.word(Request::Anonymous).map(|word| word - word::pack_request(Request::Anonymous))
    }
}

impl From<Transfer> for Prepared {
    fn from(transfer: Transfer) -> Self {
        Self { body: Body::Transfer(transfer), form: Form::Unwritten }
    }
}

impl From<Operation> for Prepared {
    fn from(operation: Operation) -> Self {
        Self { body: Body::Operation(Arc::new(operation)), form: Form::Unwritten }
    }
}

/// Where a call's request is written, and what else that word holds.
#[derive(Debug, Clone, Copy, Default)]
pub(in crate::trace) struct Place {
    position: u64,
    rest: u32,
}

/// How much of the memory for entries a call may use up.
#[derive(Clone, Copy)]
enum Claim {
    /// It may never come again, so it leaves half for those that do.
    Half,
    All,
    /// It must have one. There are only as many such operations as a rank has requests pending.
    Unlimited,
}

pub(in crate::trace) struct StoreWriter {
    tape: Tape,
    starts: Vec<u64>,
    entries: IndexSet<Body, FxBuildHasher>,
    entry_bytes: usize,
    entry_room: usize,
    site: Option<SiteId>,
    scratch: Vec<u8>,
}

impl StoreWriter {
    pub fn new(ranks: u32) -> Self {
        let ranks = ranks as usize;
        Self {
            tape: Tape::new(WORDS_IN_MEMORY + ranks * BYTES_OF_A_RANK / 4),
            starts: Vec::with_capacity(ranks),
            entries: IndexSet::default(),
            entry_bytes: 0,
            entry_room: ENTRY_BYTES + ranks * BYTES_OF_A_RANK,
            site: None,
            scratch: Vec::new(),
        }
    }

    /// Starts the next rank, or starts the last one anew.
    pub fn begin_rank(&mut self, rank: u32) {
        match self.starts.get(rank as usize) {
            Some(start) => self.tape.truncate(*start),
            None => self.starts.push(self.tape.len()),
        }
        self.site = None;
    }

    /// Call it every few thousand actions.
    pub fn make_room(&mut self) -> Result<(), TraceError> {
        self.tape.make_room()
    }

    pub fn finish(self) -> Store {
        Store { tape: self.tape, starts: self.starts, entries: self.entries.into_iter().collect() }
    }

    /// Gives the site of the next action.
    #[inline(always)]
    pub fn site(&mut self, site: Option<SiteId>) {
        if site != self.site {
            self.site = site;
            self.tag(Tag::Site, site.map_or(0, |site| site.raw() + 1));
        }
    }

    /// Writes a word that has no others after it.
    #[inline(always)]
    pub fn tag(&mut self, tag: Tag, number: u32) {
        self.tape.tail.push(word::tagged(tag, number));
    }

    /// Writes a word from [`whole_flops`] or [`Prepared::word`].
    #[inline(always)]
    pub fn word(&mut self, word: u32) {
        self.tape.tail.push(word);
    }

    /// Writes a word from [`Prepared::word_without_request`], with a request whose slot is small.
    #[inline(always)]
    pub fn word_with_request(&mut self, word: u32, request: Request) -> Place {
        self.request(word, word::pack_request(request))
    }

    pub fn compute(&mut self, flops: Flops) {
        match whole_flops(flops.0) {
            Some(whole) => self.word(whole),
            None => self.amount(Tag::Compute, flops.0),
        }
    }

    pub fn sleep(&mut self, duration: Duration) {
        self.amount(Tag::Sleep, duration.0);
    }

    fn amount(&mut self, tag: Tag, amount: f64) {
        self.tag(tag, 0);
        self.tape.tail.push_bytes(&amount.to_le_bytes());
    }

    /// Writes a wait for the requests in the slots of `named`, and for `anonymous` others.
    #[inline(always)]
    pub fn wait(&mut self, named: &[u32], anonymous: u32, quorum: Quorum) {
        match (named, anonymous) {
            ([], 0..=LARGEST_NUMBER) => self.tag(Tag::WaitAnonymous, anonymous),
            (&[slot @ 0..=LARGEST_NUMBER], 0) => self.tag(Tag::Wait, slot),
            _ => self.operation(Operation::Wait(RequestSet {
                named: named.into(),
                anonymous,
                quorum,
            })),
        }
    }

    /// Writes a blocking operation that was made for this one action.
    pub fn operation(&mut self, operation: Operation) {
        self.call(&mut operation.into(), Request::Blocking);
    }

    /// Writes a small blocking operation that [`Self::replace`] can change, and returns its position.
    pub fn replaceable(&mut self, operation: Operation) -> u64 {
        let position = self.tape.len();
        self.tag(Tag::End, 0);
        self.replace(position, operation);
        position
    }

    pub fn replace(&mut self, position: u64, operation: Operation) {
        let entry = self.entry(&Body::Operation(Arc::new(operation)), Claim::Unlimited);
        self.tape.set(position, word::tagged(Tag::Blocking, entry.unwrap_or_default()));
    }

    pub fn call(&mut self, call: &mut Prepared, request: Request) -> Place {
        call.form = match call.form {
            Form::Unwritten => {
                self.entry(&call.body, Claim::Half).map_or(Form::Spelled, Form::Entry)
            }
            Form::Spelled => {
                self.entry(&call.body, Claim::All).map_or(Form::AlwaysSpelled, Form::Entry)
            }
            settled => settled,
        };
        let packed = word::pack_request(request);
        match (call.word(request), call.form) {
            (Some(word), _) => self.request(word - packed, packed),
            (None, Form::Entry(entry)) => {
                self.tag(Tag::Entry, entry);
                self.request(0, packed)
            }
            _ => self.spell(&call.body, packed),
        }
    }

    /// Makes the call at `place` complete in another way, which has no slot.
    #[inline]
    pub fn redirect(&mut self, place: Place, request: Request) {
        debug_assert!(!matches!(request, Request::Named(_)));
        self.tape.set(place.position, place.rest | word::pack_request(request));
    }

    #[inline(always)]
    fn request(&mut self, rest: u32, request: u32) -> Place {
        let position = self.tape.len();
        self.tape.tail.push(rest | request);
        Place { position, rest }
    }

    fn spell(&mut self, body: &Body, request: u32) -> Place {
        self.scratch.clear();
        postcard::to_io(body, &mut self.scratch).expect("a call can be serialized to memory");
        self.tag(Tag::Spelled, self.scratch.len().div_ceil(4) as u32);
        let place = self.request(0, request);
        self.tape.tail.push_bytes(&self.scratch);
        // A few thousand long lists would be too much memory. A failure shows at the next check.
        _ = self.tape.make_room();
        place
    }

    /// The entry of `body`, if it has one or there is room for one.
    fn entry(&mut self, body: &Body, claim: Claim) -> Option<u32> {
        let room = match claim {
            Claim::Half => self.entry_room / 2,
            Claim::All => self.entry_room,
            Claim::Unlimited => usize::MAX,
        };
        let bytes = self.entry_bytes + body.footprint();
        if bytes > room {
            return self.entries.get_index_of(body).map(|entry| entry as u32);
        }
        let (entry, is_new) = self.entries.insert_full(body.clone());
        if is_new {
            self.entry_bytes = bytes;
        }
        Some(entry as u32)
    }
}
