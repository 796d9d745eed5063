//! Reads the actions of one rank, in order.

use super::Store;
use super::word::{Body, Tag, Word, is_plain_action, unpack_request};
use crate::trace::action::{Action, Marker, OperationRef, Request};
use crate::trace::error::TraceError;
use crate::trace::site::{PhaseId, SiteId};
use crate::trace::tape::{BLOCK_WORDS, Reader, WORDS_IN_MEMORY};
use crate::units::{Duration, Flops};

/// Smaller blocks than this would cost more in system calls than they save in memory.
const SMALLEST_BLOCK_WORDS: usize = 64;

/// The actions of one rank. Its methods tell about the action that it returned last.
#[derive(Debug, Clone)]
pub struct Cursor<'t> {
    store: &'t Store,
    reader: Reader<'t>,
    skipped: u32,
    index: u32,
    /// Each of these is its id plus one, or 0 for none.
    site: u32,
    phase: u32,
}

impl<'t> Cursor<'t> {
    pub(in crate::trace) fn new(store: &'t Store, rank: u32) -> Self {
        // A replay has a cursor for every rank, and their blocks together must stay small.
        let block_words =
            (WORDS_IN_MEMORY / store.starts.len()).clamp(SMALLEST_BLOCK_WORDS, BLOCK_WORDS);
        Self {
            store,
            reader: Reader::new(&store.tape, store.starts[rank as usize], block_words),
            skipped: 0,
            index: u32::MAX,
            site: 0,
            phase: 0,
        }
    }

    /// The `index` of its [`ActionId`](crate::trace::ActionId); `u32::MAX` before the first action.
    #[inline]
    pub fn index(&self) -> u32 {
        self.index
    }

    /// Where the program made the call, if the trace says so.
    #[inline]
    pub fn site(&self) -> Option<SiteId> {
        self.site.checked_sub(1).map(SiteId::from_raw)
    }

    /// The phase that the rank is in, if it is in one.
    #[inline]
    pub fn phase(&self) -> Option<PhaseId> {
        self.phase.checked_sub(1).map(PhaseId::from_raw)
    }

    /// Why the actions ended early, if they did: the trace's temporary file could not be read.
    pub fn failure(&self) -> Option<TraceError> {
        self.store.tape.check().err()
    }

    /// The next action that may be an operation. It passes over the others faster than `next` does.
    #[inline]
    pub(in crate::trace) fn next_operation(&mut self) -> Option<Action<'t>> {
        let is_plain = |word: &&[u8; 4]| is_plain_action(u32::from_le_bytes(**word));
        let skipped = self.reader.ahead(usize::MAX).iter().take_while(is_plain).count();
        self.reader.skip(skipped);
        self.index = self.index.wrapping_add(skipped as u32);
        self.next()
    }

    /// The number of its name, if it is a skipped call.
    pub(in crate::trace) fn skipped(&self) -> usize {
        self.skipped as usize
    }

    #[inline(always)]
    fn call(&self, entry: u32, request: Request) -> Action<'t> {
        match &self.store.entries[entry as usize] {
            Body::Transfer(transfer) => Action::Transfer(*transfer, request),
            Body::Operation(operation) => Action::Operation(OperationRef::kept(operation), request),
        }
    }

    fn request(&mut self) -> Option<Request> {
        self.reader.word().map(unpack_request)
    }

    fn amount(&mut self) -> Option<f64> {
        self.reader.eight_bytes().map(f64::from_le_bytes)
    }

    #[inline(never)]
    fn rare(&mut self, tag: Tag, number: u32) -> Option<Action<'t>> {
        Some(match tag {
            Tag::Wait => Action::Wait(number),
            Tag::WaitAnonymous => Action::WaitAnonymous(number),
            Tag::Blocking => self.call(number, Request::Blocking),
            Tag::Entry => self.request().map(|request| self.call(number, request))?,
            Tag::Spelled => {
                let request = self.request()?;
                let body = postcard::from_bytes(self.reader.bytes(4 * number as usize)?);
                match body.expect("the tape holds what was written on it") {
                    Body::Transfer(transfer) => Action::Transfer(transfer, request),
                    Body::Operation(operation) => Action::Operation(operation.into(), request),
                }
            }
            Tag::Compute => Action::Compute(Flops(self.amount()?)),
            Tag::Sleep => Action::Sleep(Duration(self.amount()?)),
            Tag::Init => Action::Marker(Marker::Init),
            Tag::Finalize => Action::Marker(Marker::Finalize),
            Tag::Bookkeeping => Action::Marker(Marker::Bookkeeping),
            Tag::Skipped => {
                self.skipped = number;
                Action::Marker(Marker::Skipped)
            }
            Tag::Phase => {
                self.phase = number;
                Action::Marker(Marker::Bookkeeping)
            }
            Tag::Site | Tag::End => {
                self.reader.step_back();
                self.site = 0;
                return None;
            }
        })
    }
}

impl<'t> Iterator for Cursor<'t> {
    type Item = Action<'t>;

    #[inline(always)]
    fn next(&mut self) -> Option<Action<'t>> {
        let action = loop {
            break match Word::unpack(self.reader.word()?) {
                Word::Flops(flops) => Action::Compute(Flops(flops.into())),
                Word::Entry(entry, request) => self.call(entry, request),
                Word::Tagged(Tag::Wait, slot) => Action::Wait(slot),
                Word::Tagged(Tag::Site, site) => {
                    self.site = site;
                    continue;
                }
                Word::Tagged(tag, number) => self.rare(tag, number)?,
            };
        };
        self.index = self.index.wrapping_add(1);
        Some(action)
    }
}
