//! Recovers the blocks of a collective from the two totals that OTF2 keeps for each rank.
//!
//! With `m` a block and `N` members, Score-P counts what moves between all pairs, such as `N m`, and
//! leaves out the rank's own share after `MPI_IN_PLACE` without saying so. EZTrace multiplies the
//! counts that were passed, whether or not MPI reads them.

use super::Writer;
use super::events;
use crate::calls::{Collective, Root};
use crate::import::loss::Loss;
use crate::trace::CollectiveKind as Kind;

/// The operation that marks the making of a communicator. Those above it make and free other things.
pub(super) const CREATE_HANDLE: u8 = 17;

/// What an event gives as sent and received, in bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Totals {
    pub sent: u64,
    pub received: u64,
}

impl Totals {
    pub fn of(call: &events::Collective) -> Self {
        Self { sent: call.sent, received: call.received }
    }
}

/// The collective that OTF2 gives this number.
pub(super) fn kind_of(operation: u8) -> Option<Kind> {
    use Kind::*;
    const KINDS: [Kind; 17] = [
        Barrier,
        Bcast,
        Gather,
        Gatherv,
        Scatter,
        Scatterv,
        Allgather,
        Allgatherv,
        Alltoall,
        Alltoallv,
        Alltoallv,
        Allreduce,
        Reduce,
        ReduceScatter,
        Scan,
        Exscan,
        ReduceScatterBlock,
    ];
    KINDS.get(usize::from(operation)).copied()
}

pub(super) fn may_need_all_members(operation: u8) -> bool {
    use Kind::*;
    matches!(
        kind_of(operation),
        Some(Gatherv | Scatterv | Allgatherv | Alltoallv | ReduceScatter | Scan)
    )
}

/// One rank's part in a collective, as the trace has it.
pub(super) struct Part {
    pub writer: Writer,
    pub kind: Kind,
    pub totals: Totals,
    pub members: u64,
    pub position: u32,
    pub root: u32,
    /// What had to be assumed.
    pub loss: Option<Loss>,
}

impl Part {
    /// `everyone` gives the totals of all members, and is called only if they are needed.
    pub fn recover<E>(
        &mut self,
        everyone: impl FnOnce() -> Result<Vec<Totals>, E>,
    ) -> Result<Collective, E> {
        let Totals { sent, received } = self.totals;
        let is_root = self.position == self.root;
        let (mut count, mut counts, mut room) = (0, Vec::new(), Vec::new());
        match self.kind {
            Kind::Barrier => {}
            Kind::Gatherv if !is_root => count = sent,
            Kind::Scatterv if !is_root => count = received,
            Kind::Gatherv => room = self.at_root(everyone()?.iter().map(|of| of.sent), received),
            Kind::Scatterv => counts = self.at_root(everyone()?.iter().map(|of| of.received), sent),
            Kind::Alltoallv => (counts, room) = self.spread(&everyone()?),
            Kind::ReduceScatter if self.writer == Writer::EzTrace => counts = self.evenly(sent),
            Kind::ReduceScatter => counts = self.scattered_blocks(&everyone()?),
            Kind::Allgatherv => counts = self.gathered_blocks(&everyone()?),
            Kind::Gather if self.writer == Writer::EzTrace && is_root => count = received,
            Kind::Scatter if self.writer == Writer::EzTrace && is_root => count = sent,
            Kind::Scatter | Kind::Allgather | Kind::Alltoall if self.writer == Writer::EzTrace => {
                count = received;
            }
            _ if self.writer == Writer::EzTrace => count = sent,
            Kind::Bcast => count = received,
            Kind::Gather | Kind::Reduce => count = self.own_or_share(sent, received),
            Kind::Scatter => count = self.own_or_share(received, sent),
            Kind::Exscan => count = self.per_other(sent.saturating_add(received)),
            Kind::Scan => count = self.scanned_block(everyone)?,
            Kind::Allreduce | Kind::Allgather | Kind::Alltoall | Kind::ReduceScatterBlock => {
                count = received / self.shares(&[received]);
            }
        }
        let unit = self.unit(count, &counts);
        counts.iter_mut().for_each(|bytes| *bytes /= unit);
        let own = |list: &[u64]| list.get(self.position as usize).copied();
        let count = own(&counts).or(own(&room)).unwrap_or(count / unit);
        Ok(Collective {
            kind: self.kind,
            root: Root::Rank(self.root),
            unit,
            count,
            incoming: count,
            counts,
            received: room,
            in_place: false,
        })
    }

    /// Datatypes are lost, but algorithms cut a reduction only between elements.
    fn unit(&self, count: u64, counts: &[u64]) -> u64 {
        let divides = |unit: &u64| counts.iter().chain([&count]).all(|bytes| bytes % unit == 0);
        [8, 4].into_iter().find(divides).filter(|_| self.kind.reduces()).unwrap_or(1)
    }

    fn per_other(&self, total: u64) -> u64 {
        total.checked_div(self.members - 1).unwrap_or(0)
    }

    /// A root that is in place has no block of its own, only those of the others.
    fn own_or_share(&self, own: u64, of_others: u64) -> u64 {
        if own > 0 { own } else { self.per_other(of_others) }
    }

    /// How many blocks each of `totals` holds: `N`, or `N - 1` if only that gives whole numbers, or
    /// only that gives whole elements of four bytes.
    fn shares(&mut self, totals: &[u64]) -> u64 {
        let fit = |shares: u64| {
            [1, 4]
                .map(|unit| totals.iter().all(|total| total.checked_rem(shares * unit) == Some(0)))
        };
        let (all, others) = (fit(self.members), fit(self.members - 1));
        if all == others && totals.iter().any(|total| *total > 0) {
            self.loss = Some(Loss::InPlace);
        }
        if others > all { self.members - 1 } else { self.members }
    }

    /// The root's own block is what the others leave of its total.
    fn at_root(&self, blocks: impl Iterator<Item = u64>, total: u64) -> Vec<u64> {
        let mut blocks: Vec<u64> = blocks.collect();
        blocks[self.root as usize] = 0;
        blocks[self.root as usize] = total.saturating_sub(sum(&blocks));
        blocks
    }

    fn evenly(&mut self, total: u64) -> Vec<u64> {
        self.loss = Some(Loss::Blocks);
        let unit = [8, 4].into_iter().find(|unit| total.is_multiple_of(*unit)).unwrap_or(1);
        let (each, spare) = (total / unit / self.members, total / unit % self.members);
        (0..self.members).map(|member| (each + u64::from(member < spare)) * unit).collect()
    }

    fn gathered_blocks(&mut self, everyone: &[Totals]) -> Vec<u64> {
        let sent: Vec<u64> = everyone.iter().map(|totals| totals.sent).collect();
        let whole = self.totals.received;
        let shares = match self.writer {
            // What a rank in place passed as its own count means nothing.
            Writer::EzTrace if sum(&sent) != whole => return self.evenly(whole),
            Writer::EzTrace => 1,
            _ if everyone.iter().any(|totals| totals.received != whole) => self.members - 1,
            _ if sent.iter().any(|total| *total != sent[0]) => self.members,
            _ => self.shares(&sent),
        };
        sent.iter().map(|total| total / shares).collect()
    }

    fn scattered_blocks(&self, everyone: &[Totals]) -> Vec<u64> {
        let received: Vec<u64> = everyone.iter().map(|totals| totals.received).collect();
        let in_place = sum(&received) != everyone[0].sent.saturating_mul(self.members);
        let block =
            |total: &u64| if in_place { self.per_other(*total) } else { total / self.members };
        received.iter().map(block).collect()
    }

    /// Member `i` has `(N - i) m` and `(i + 1) m`, and in place one `m` less of each. Only the member
    /// in the middle can mistake one for the other.
    fn scanned_block<E>(
        &self,
        everyone: impl FnOnce() -> Result<Vec<Totals>, E>,
    ) -> Result<u64, E> {
        let (position, Totals { sent, received }) = match self.totals {
            Totals { sent, received } if sent == received && self.members > 1 && sent > 0 => {
                (0, everyone()?[0])
            }
            totals => (u64::from(self.position), totals),
        };
        let both = sent.saturating_add(received);
        let block = both / (self.members + 1);
        let fits = block * (position + 1) == received && block * (self.members - position) == sent;
        Ok(if fits { block } else { self.per_other(both) })
    }

    /// Member `i` sends each `j` a part of its total that is in proportion to what `j` receives.
    /// Rounding the running sum keeps every sender's total exact. Returns what this rank sends to
    /// each member and what it receives from each.
    fn spread(&mut self, everyone: &[Totals]) -> (Vec<u64>, Vec<u64>) {
        self.loss = (self.members > 1).then_some(Loss::Matrix);
        let mut running = vec![0u64];
        for totals in everyone {
            running.push(running[running.len() - 1].saturating_add(totals.received));
        }
        let whole = u128::from(running[everyone.len()]).max(1);
        let between = |sent: u64, to: usize| {
            let up_to = |end: usize| u128::from(sent) * u128::from(running[end]) / whole;
            (up_to(to + 1) - up_to(to)) as u64
        };
        (
            (0..everyone.len()).map(|to| between(self.totals.sent, to)).collect(),
            everyone.iter().map(|from| between(from.sent, self.position as usize)).collect(),
        )
    }
}

fn sum(sizes: &[u64]) -> u64 {
    sizes.iter().copied().fold(0, u64::saturating_add)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each member's call, from the totals that Score-P would write.
    fn recover(kind: Kind, all: &[(u64, u64)]) -> Vec<Collective> {
        let all: Vec<_> = all.iter().map(|&(sent, received)| Totals { sent, received }).collect();
        let call = |(position, &totals)| {
            let (writer, members) = (Writer::ScoreP, all.len() as u64);
            let mut part = Part { writer, kind, totals, members, position, root: 0, loss: None };
            part.recover(|| Ok::<_, ()>(all.clone())).unwrap()
        };
        (0..).zip(&all).map(call).collect()
    }

    #[test]
    fn the_middle_rank_of_a_scan_agrees_with_the_others() {
        let bytes = |all| -> Vec<u64> {
            recover(Kind::Scan, all).iter().map(|call| call.count * call.unit).collect()
        };
        assert_eq!(bytes(&[(24, 8), (16, 16), (8, 24)]), [8, 8, 8]);
        assert_eq!(bytes(&[(32, 0), (16, 16), (0, 32)]), [16, 16, 16]);
    }

    #[test]
    fn an_alltoallv_keeps_what_each_rank_sends_and_both_ends_agree() {
        let calls = recover(Kind::Alltoallv, &[(10, 50), (0, 25), (90, 25)]);
        assert_eq!(calls[0].counts, [5, 2, 3]);
        assert_eq!(calls[2].counts, [45, 22, 23]);
        assert_eq!(calls[1].received, [2, 0, 22]);
    }
}
