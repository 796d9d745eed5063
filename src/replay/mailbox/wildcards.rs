//! Matching at a destination that has wildcards. A waiting send is in the queue of every pattern
//! that fits it, so nothing is ever scanned.

use std::collections::BTreeMap;

use index_vec::IndexVec;

use super::{Envelope, Half, Post};
use crate::engine::slab::Slab;
use crate::queues::Queues;
use crate::replay::ids::MessageId;

/// A send in the queue of one pattern. Once the send is taken through another, it is stale.
#[derive(Debug, Clone, Copy)]
struct Listing {
    message: MessageId,
    order: u64,
}

#[derive(Debug, Clone, Copy, Default)]
struct Filed {
    /// How many calls were filed before it.
    order: u64,
    /// Its envelope, while it is a waiting send.
    send: Option<Envelope>,
}

/// The calls that wait at destinations which have wildcards.
#[derive(Debug, Default)]
pub(super) struct WildcardMailbox {
    receives: Queues<Envelope>,
    /// The listings of each pattern.
    sends: Queues<Envelope>,
    listings: Slab<Listing>,
    /// The eager sends, by pattern and order.
    eager: BTreeMap<(Envelope, u64), MessageId>,
    filed: IndexVec<MessageId, Filed>,
    count: u64,
}

impl WildcardMailbox {
    #[inline(never)]
    pub fn take(&mut self, Post { envelope, half, .. }: Post) -> Option<MessageId> {
        if half == Half::Receive {
            return self.take_send(envelope);
        }
        let oldest =
            |pattern| Some((self.filed[self.receives.oldest(pattern)? as usize].order, pattern));
        let (_, pattern) = envelope.patterns().filter_map(oldest).min()?;
        self.receives.pop(pattern).map(MessageId::from)
    }

    fn take_send(&mut self, pattern: Envelope) -> Option<MessageId> {
        // An eager send goes first, unless it would overtake one of its sender's that also fits.
        let leads = |message: &MessageId| {
            let from_its_sender = |own: Envelope| Envelope { source: own.source, ..pattern };
            let first =
                self.filed[*message].send.and_then(|own| self.oldest_send(from_its_sender(own)));
            first == Some(*message)
        };
        let mut eager =
            self.eager.range((pattern, 0)..(pattern, u64::MAX)).map(|(_, message)| *message);
        let message = eager.find(leads).or_else(|| self.oldest_send(pattern))?;
        let order = self.filed[message].order;
        for pattern in self.filed[message].send.take()?.patterns() {
            self.eager.remove(&(pattern, order));
            // No queue is left with a stale listing at its front.
            while let Some(listing) = self.sends.oldest(pattern).filter(|id| self.is_stale(*id)) {
                self.sends.pop(pattern);
                self.listings.release(listing);
            }
        }
        Some(message)
    }

    fn is_stale(&self, listing: u32) -> bool {
        let Listing { message, order } = self.listings[listing];
        let filed = self.filed[message];
        filed.send.is_none() || filed.order != order
    }

    pub fn oldest_send(&self, pattern: Envelope) -> Option<MessageId> {
        self.sends.oldest(pattern).map(|listing| self.listings[listing].message)
    }

    #[inline(never)]
    pub fn file(&mut self, Post { envelope, half, .. }: Post, message: MessageId) -> MessageId {
        self.count += 1;
        let order = self.count;
        self.filed.resize(self.filed.len().max(message.index() + 1), Filed::default());
        self.filed[message] = Filed { order, send: (half != Half::Receive).then_some(envelope) };
        if half == Half::Receive {
            self.receives.push(envelope, message.raw());
            return message;
        }
        for pattern in envelope.patterns() {
            self.sends.push(pattern, self.listings.insert(Listing { message, order }));
            if half == Half::EagerSend {
                self.eager.insert((pattern, order), message);
            }
        }
        message
    }

    pub fn waiting_sends(&self) -> impl Iterator<Item = (Envelope, u32)> {
        (0..).zip(&self.filed).filter_map(|(id, filed)| Some((filed.send?, id)))
    }

    pub fn waiting_receives(&self) -> impl Iterator<Item = (Envelope, u32)> {
        self.receives.iter()
    }
}
