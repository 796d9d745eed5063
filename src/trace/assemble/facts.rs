//! Notes which kinds of call a trace has, as its lines are lowered.

use super::requests::WaitStyles;
use super::step::Step;
use crate::trace::action::{Mode, Operation, Peer, Request, Transfer, WindowCall};
use crate::trace::store::Body;
use crate::trace::whole::Contents;

/// What the lines so far contain. A line's repeats add nothing to it.
#[derive(Debug, Default)]
pub(super) struct Facts {
    pub contents: Contents,
    pub waits: WaitStyles,
    /// By rank, up to the last that has any.
    pub wildcards: Vec<bool>,
}

impl Facts {
    #[inline]
    pub fn note(&mut self, rank: u32, step: &Step) {
        self.waits.note(step);
        match step {
            Step::Call(call, request) => self.note_call(rank, &call.body, *request),
            Step::Post(post) => self.note_call(rank, &post.call.body, Request::Anonymous),
            Step::Persistent(transfer, _) => self.note_transfer(rank, transfer),
            Step::Test(_) | Step::Epoch(_, WindowCall::Lock { .. }) => self.contents.races = true,
            _ => {}
        }
    }

    fn note_call(&mut self, rank: u32, body: &Body, request: Request) {
        let operation = match body {
            Body::Transfer(transfer) => {
                self.contents.plain_messages = true;
                return self.note_transfer(rank, transfer);
            }
            Body::Operation(operation) => &**operation,
        };
        match operation {
            Operation::Exchange { receive, .. } => {
                self.contents.exchanges = true;
                self.note_transfer(rank, receive);
            }
            Operation::Probe(pattern) => self.note_transfer(rank, pattern),
            Operation::Collective(call) => {
                self.contents.collectives = true;
                self.contents.world_collectives |= call.communicator == 0;
                self.contents.background_flops |=
                    request != Request::Blocking && call.flops().0 > 0.0;
            }
            _ => {}
        }
    }

    fn note_transfer(&mut self, rank: u32, transfer: &Transfer) {
        self.contents.undecided_sources |= transfer.peer == Peer::UNDECIDED;
        self.contents.races |= transfer.mode == Mode::PolledReceive || transfer.is_wildcard();
        if transfer.is_wildcard() {
            self.wildcards.resize(self.wildcards.len().max(rank as usize + 1), false);
            self.wildcards[rank as usize] = true;
        }
    }
}
