//! What one rank does in each pattern.

use std::io;

use super::random::Circle;
use super::{Grid, Pattern, Recipe};
use crate::random::Key;
use crate::trace::{
    Buffer, Call, CallSink, CollectiveCall, CollectiveKind, Mode, Peer, Quorum, Request, Requests,
    Transfer,
};
use crate::units::{Bytes, Flops};

/// The independent uses of the seed.
const JITTER: u32 = 0;
const GRAPH: u32 = 1;
const SIZES: u32 = 2;

const MASTER: u32 = 0;
const TASK_TAG: i32 = 0;
const RESULT_TAG: i32 = 1;

/// A message that a rank receives in each step, and the one that it sends with the same tag.
struct Shift {
    from: u32,
    received: Bytes,
    to: u32,
    sent: Bytes,
}

struct Rank<'r, S> {
    recipe: &'r Recipe,
    rank: u32,
    jitter: Key,
    sink: &'r mut S,
}

/// Gives `sink` all that lies between a rank's `init` and its `finalize`.
pub(super) fn steps(recipe: &Recipe, rank: u32, sink: &mut impl CallSink) -> io::Result<()> {
    let &Recipe { ranks, bytes, seed, .. } = recipe;
    let mut writer = Rank { recipe, rank, jitter: Key(seed).child(JITTER).child(rank), sink };
    let even = |(from, to)| Shift { from, received: bytes, to, sent: bytes };
    match &recipe.pattern {
        Pattern::Halo(grid) => {
            let around = grid.axes(rank).map(|axis| axis.around());
            writer.exchange(around.flat_map(|(down, up)| [(down, up), (up, down)]).map(even))
        }
        Pattern::Ring => writer.exchange([even(((rank + ranks - 1) % ranks, (rank + 1) % ranks))]),
        &Pattern::Irregular { neighbours } => {
            writer.exchange((0..neighbours).map(|circle| random_shift(recipe, rank, circle)))
        }
        Pattern::Wavefront(grid) => writer.wavefront(grid),
        Pattern::MasterWorker if rank == MASTER => writer.master(),
        Pattern::MasterWorker => writer.worker(),
        Pattern::Transpose => writer.collective(CollectiveKind::Alltoall),
        Pattern::Allreduce => writer.collective(CollectiveKind::Allreduce),
    }
}

/// A rank's two edges on one of the random circles whose union is the graph.
fn random_shift(recipe: &Recipe, rank: u32, circle: u32) -> Shift {
    let key = |purpose| Key(recipe.seed).child(purpose).child(circle);
    let size = |sender| {
        Bytes((recipe.bytes.0 as f64 * (1.0 + key(SIZES).child(sender).deviation())).round() as u64)
    };
    let (from, to) = Circle::new(key(GRAPH), recipe.ranks).around(rank);
    Shift { from, received: size(from), to, sent: size(rank) }
}

impl<S: CallSink> Rank<'_, S> {
    fn compute(&mut self, step: u32) -> io::Result<()> {
        let factor = 1.0 + self.recipe.jitter * self.jitter.child(step).deviation();
        self.sink.push(&Call::Compute(Flops((self.recipe.flops.0 * factor).round())))
    }

    /// A blocking send or receive of the recipe's size.
    fn message(&mut self, mode: Mode, peer: Peer, tag: i32) -> io::Result<()> {
        let transfer = Transfer { mode, peer, tag, communicator: 0, bytes: self.recipe.bytes };
        self.sink.push(&Call::Message(transfer, Request::Blocking))
    }

    fn post(&mut self, mode: Mode, peer: u32, tag: i32, bytes: Bytes) -> io::Result<()> {
        let transfer = Transfer { mode, peer: Peer(peer), tag, communicator: 0, bytes };
        self.sink.push(&Call::Message(transfer, Request::Anonymous))
    }

    fn collective(&mut self, kind: CollectiveKind) -> io::Result<()> {
        let block = Buffer::block(self.recipe.bytes.0, 1);
        let call =
            CollectiveCall { sent: block.clone(), received: block, ..CollectiveCall::new(kind, 0) };
        let call = Call::Collective(Box::new(call), Request::Blocking);
        for step in 0..self.recipe.steps {
            self.compute(step)?;
            self.sink.push(&call)?;
        }
        Ok(())
    }

    fn exchange(&mut self, shifts: impl IntoIterator<Item = Shift>) -> io::Result<()> {
        let shifts: Vec<Shift> = shifts.into_iter().collect();
        for step in 0..self.recipe.steps {
            self.compute(step)?;
            for (tag, shift) in (0..).zip(&shifts) {
                self.post(Mode::Receive, shift.from, tag, shift.received)?;
            }
            for (tag, shift) in (0..).zip(&shifts) {
                self.post(Mode::Send, shift.to, tag, shift.sent)?;
            }
            self.sink.push(&Call::Wait(Requests::Pending(Quorum::All)))?;
        }
        Ok(())
    }

    fn wavefront(&mut self, grid: &Grid) -> io::Result<()> {
        let axes: Vec<_> = grid.axes(self.rank).map(|axis| (axis.before(), axis.after())).collect();
        for step in 0..self.recipe.steps {
            for from in axes.iter().filter_map(|(before, _)| *before) {
                self.message(Mode::Receive, Peer(from), 0)?;
            }
            self.compute(step)?;
            for to in axes.iter().filter_map(|(_, after)| *after) {
                self.message(Mode::Send, Peer(to), 0)?;
            }
        }
        Ok(())
    }

    fn master(&mut self) -> io::Result<()> {
        let &Recipe { ranks, steps, .. } = self.recipe;
        for _ in 0..steps {
            for worker in 1..ranks {
                self.message(Mode::Send, Peer(worker), TASK_TAG)?;
            }
            for _ in 1..ranks {
                self.message(Mode::Receive, Peer::ANY, RESULT_TAG)?;
            }
        }
        Ok(())
    }

    fn worker(&mut self) -> io::Result<()> {
        for step in 0..self.recipe.steps {
            self.message(Mode::Receive, Peer(MASTER), TASK_TAG)?;
            self.compute(step)?;
            self.message(Mode::Send, Peer(MASTER), RESULT_TAG)?;
        }
        Ok(())
    }
}
