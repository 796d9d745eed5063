//! Sends and receives that have yet to meet, with MPI's matching rules.
//!
//! Each (source, destination, context, tag) is a queue. A send meets the oldest receive that
//! fits it, and a receive never takes a message before an earlier one of the same sender that fits.

#[cfg(test)]
mod tests;
mod wildcards;

use wildcards::WildcardMailbox;

use super::ids::{MessageId, ProcessId};
use crate::queues::{QueueKey, Queues};
use crate::trace::ANY_TAG;

/// What a message is matched by. Its ends are processes, so jobs never mix.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Envelope {
    pub destination: ProcessId,
    /// A receive may have [`Self::ANY_SOURCE`].
    pub source: ProcessId,
    pub context: Context,
    pub tag: i32,
}

/// Neighbouring ranks tend to post alike, one after another.
const LANES: u32 = 32;

impl QueueKey for Envelope {
    #[inline(always)]
    fn folded(self) -> u64 {
        let channel = u64::from(self.context.0) << 32 | u64::from(self.tag as u32);
        let (source, destination) = (self.source.raw(), self.destination.raw());
        let ends = u64::from(destination / LANES) << 32 | u64::from(source ^ destination);
        ends.wrapping_add(channel.wrapping_mul(0xf135_7aea_2e62_a9c5))
    }

    #[inline(always)]
    fn lane(self) -> usize {
        (self.destination.raw() % LANES) as usize
    }
}

/// Keeps apart the messages of different communicators, and of the user and the library.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Context(u32);

impl Context {
    #[inline(always)]
    pub fn user(communicator: u32) -> Self {
        Self(communicator << 2)
    }

    pub fn collective(communicator: u32) -> Self {
        Self(communicator << 2 | 1)
    }

    pub fn window(window: u32) -> Self {
        Self(window << 2 | 2)
    }

    #[inline(always)]
    pub fn is_user(self) -> bool {
        self.0 & 3 == 0
    }
}

impl Envelope {
    pub const ANY_SOURCE: ProcessId = ProcessId::from_raw_unchecked(u32::MAX);

    /// That of a message which goes the other way.
    #[inline(always)]
    pub fn reversed(self) -> Self {
        Self { destination: self.source, source: self.destination, ..self }
    }

    /// The patterns of the receives that fit a send with this envelope, the exact one first.
    fn patterns(self) -> impl Iterator<Item = Self> {
        let tags = [self.tag, ANY_TAG].into_iter().take(if self.tag >= 0 { 2 } else { 1 });
        tags.flat_map(move |tag| {
            [Self { tag, ..self }, Self { tag, source: Self::ANY_SOURCE, ..self }]
        })
    }
}

/// Which half of a message a call is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Half {
    Receive,
    Send,
    /// A send that a wildcard prefers to those of other senders, since its data is on its way.
    EagerSend,
}

/// What the receives of a destination can look like.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    /// Each names its source and its tag.
    Exact,
    Wildcards,
}

/// A call that looks for its other half.
#[derive(Debug, Clone, Copy)]
pub(super) struct Post {
    pub envelope: Envelope,
    pub half: Half,
    pub scope: Scope,
}

/// What has become of a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Meeting {
    /// It has met the other half of this message.
    Met(MessageId),
    /// It waits, as this new message.
    Filed(MessageId),
}

impl Meeting {
    pub fn message(self) -> MessageId {
        let (Self::Met(id) | Self::Filed(id)) = self;
        id
    }
}

#[derive(Debug, Default)]
pub(super) struct Mailbox {
    sends: Queues<Envelope>,
    receives: Queues<Envelope>,
    wildcards: WildcardMailbox,
}

impl Mailbox {
    /// Meets the call's other half if that waits. If not, `create` makes a message to wait in turn.
    #[inline(always)]
    pub fn meet(&mut self, post: Post, create: impl FnOnce() -> MessageId) -> Meeting {
        if post.scope == Scope::Wildcards {
            let met = self.wildcards.take(post).map(Meeting::Met);
            return met.unwrap_or_else(|| Meeting::Filed(self.wildcards.file(post, create())));
        }
        let (same, other) = match post.half {
            Half::Receive => (&mut self.receives, &mut self.sends),
            Half::Send | Half::EagerSend => (&mut self.sends, &mut self.receives),
        };
        if let Some(message) = other.pop(post.envelope) {
            return Meeting::Met(message.into());
        }
        let message = create();
        same.push(post.envelope, message.raw());
        Meeting::Filed(message)
    }

    /// Whether a send that fits `pattern` is waiting.
    pub fn has_send(&self, pattern: Envelope, scope: Scope) -> bool {
        match scope {
            Scope::Exact => self.sends.oldest(pattern).is_some(),
            Scope::Wildcards => self.wildcards.oldest_send(pattern).is_some(),
        }
    }

    /// Every waiting call, in a fixed order.
    pub fn waiting(&self) -> Vec<(Envelope, Half, MessageId)> {
        let sends = self.sends.iter().chain(self.wildcards.waiting_sends());
        let receives = self.receives.iter().chain(self.wildcards.waiting_receives());
        let sends = sends.map(|(envelope, id)| (envelope, Half::Send, id.into()));
        let receives = receives.map(|(envelope, id)| (envelope, Half::Receive, id.into()));
        let mut waiting: Vec<_> = sends.chain(receives).collect();
        waiting.sort_unstable();
        waiting
    }
}
