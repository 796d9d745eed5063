//! Collective lines.

use super::Line;
use crate::trace::action::Peer;
use crate::trace::call::{Buffer, Call, CollectiveCall};
use crate::trace::collective_kind::CollectiveKind as Kind;
use crate::trace::error::{SUB_COMMUNICATORS, TraceError, TraceProblem};
use crate::trace::options::Dialect;
use crate::trace::text::fields::{Field, Fields, Keyword};
use crate::trace::text::verb::Start;
use crate::units::Flops;

const COUNT: &str = "a count from 0";

/// One side of the call. MPI ignores some sides on some ranks, and programs leave rubbish in them, so
/// a number that makes no sense is an error only once the rank's role is known.
#[derive(Default)]
struct Side {
    buffer: Buffer,
    rubbish: Option<TraceError>,
}

impl Side {
    /// What `read` makes of the next field; `None` if that is a whole number, but a wrong one.
    fn tolerate(
        &mut self,
        is_whole_number: bool,
        read: Result<Option<u64>, TraceError>,
    ) -> Result<Option<u64>, TraceError> {
        match read {
            Err(error) if is_whole_number => {
                self.rubbish.get_or_insert(error);
                Ok(None)
            }
            read => read,
        }
    }

    #[inline]
    fn next_count(&mut self, fields: &mut Fields<'_>) -> Result<Option<u64>, TraceError> {
        self.tolerate(starts_with_integer(fields), fields.count_or_unknown(COUNT))
    }

    fn count(&mut self, fields: &mut Fields<'_>) -> Result<(), TraceError> {
        self.buffer.count = self.next_count(fields)?;
        Ok(())
    }

    /// One count for each of `size` members, with at least `following` fields after them.
    fn list(
        &mut self,
        fields: &mut Fields<'_>,
        size: u32,
        following: usize,
    ) -> Result<(), TraceError> {
        if fields.rest().len() < size as usize + following {
            return Err(TraceProblem::ShortList(size).help(SUB_COMMUNICATORS));
        }
        self.buffer.counts.reserve_exact(size as usize);
        for _ in 0..size {
            let count = self.next_count(fields)?;
            self.buffer.counts.push(count.unwrap_or(0));
        }
        Ok(())
    }

    fn into_buffer(self, is_ignored: bool) -> Result<Buffer, TraceError> {
        self.rubbish.filter(|_| !is_ignored).map_or(Ok(self.buffer), Err)
    }
}

fn starts_with_integer(fields: &Fields<'_>) -> bool {
    matches!(fields.rest(), [Field::Integer(_), ..])
}

impl Line<'_> {
    pub(super) fn collective(&mut self, kind: Kind, start: Start) -> Result<Call, TraceError> {
        let mut call = CollectiveCall::new(kind, self.fields.communicator()?);
        call.in_place = self.fields.option(Keyword::InPlace).is_some();
        let (mut sent, mut received) = (Side::default(), Side::default());
        self.counts(&mut call, &mut sent, &mut received)?;
        if kind.has_root() {
            call.root = match self.fields.optional() {
                None => None,
                Some(word) if self.is_native() && word.is("null") => Some(Peer::NULL),
                root => Some(Peer(self.rank(root, "the root's rank")?)),
            };
        }
        self.datatypes(kind, &mut sent, &mut received)?;

        let root = call.root.or((call.communicator == 0).then_some(Peer(0)));
        let is_off_root = root.is_some_and(|root| root.0 != self.scope.rank());
        let ignores = |kinds: [Kind; 2]| is_off_root && kinds.contains(&kind);
        call.sent = sent.into_buffer(ignores([Kind::Scatter, Kind::Scatterv]))?;
        call.received = received.into_buffer(ignores([Kind::Gather, Kind::Gatherv]))?;
        Ok(Call::Collective(Box::new(call), self.request(start)?))
    }

    /// The fields before the root.
    fn counts(
        &mut self,
        call: &mut CollectiveCall,
        sent: &mut Side,
        received: &mut Side,
    ) -> Result<(), TraceError> {
        let mut sizes = || self.scope.group_sizes(call.communicator);
        match call.kind {
            Kind::Barrier => {}
            Kind::Bcast => sent.buffer.count = Some(self.fields.count(COUNT)?),
            Kind::Reduce
            | Kind::Allreduce
            | Kind::Scan
            | Kind::Exscan
            | Kind::ReduceScatterBlock => {
                sent.buffer.count = Some(self.fields.count(COUNT)?);
                call.flops = self.flops()?;
            }
            Kind::Gather | Kind::Scatter | Kind::Allgather | Kind::Alltoall => {
                sent.count(&mut self.fields)?;
                if !self.omits_receive_count(call.kind, sent.buffer.count) {
                    received.count(&mut self.fields)?;
                }
            }
            Kind::Gatherv | Kind::Allgatherv => {
                let size = sizes()?.peers;
                sent.count(&mut self.fields)?;
                received.list(&mut self.fields, size, 0)?;
            }
            Kind::Scatterv => {
                sent.list(&mut self.fields, sizes()?.peers, 1)?;
                received.count(&mut self.fields)?;
            }
            Kind::Alltoallv => {
                let size = sizes()?.peers;
                self.fields.count_or_unknown("the total count to send")?;
                sent.list(&mut self.fields, size, 1 + size as usize)?;
                self.fields.count_or_unknown("the total count to receive")?;
                received.list(&mut self.fields, size, 0)?;
            }
            Kind::ReduceScatter => {
                let size = sizes()?.own;
                if let Some(count) = self.block_count(size) {
                    sent.buffer.counts = vec![count; size as usize];
                } else {
                    sent.list(&mut self.fields, size, 1)?;
                    call.flops = self.flops()?;
                }
            }
        }
        Ok(())
    }

    fn flops(&mut self) -> Result<Flops, TraceError> {
        self.fields.amount("a number of flops from 0").map(Flops)
    }

    /// The fields after the root.
    fn datatypes(
        &mut self,
        kind: Kind,
        sent: &mut Side,
        received: &mut Side,
    ) -> Result<(), TraceError> {
        let stated = self.unit_option(Keyword::Unit)?;
        if kind == Kind::Barrier {
            return Ok(());
        }
        let size = sent.buffer.counts.len().max(received.buffer.counts.len());
        // Displacements follow the datatypes, if there are any. They take no time.
        let displaced = kind == Kind::Allgatherv && self.fields.rest().len() > 2;
        let skip_displacements = |fields: &mut Fields<'_>| {
            if displaced && fields.rest().len() == size {
                fields.skip(size);
            }
        };
        skip_displacements(&mut self.fields);
        sent.buffer.unit = sent.tolerate(starts_with_integer(&self.fields), self.unit(stated))?;
        received.buffer.unit = if kind.has_one_datatype() {
            sent.buffer.unit
        } else {
            let stated = self.unit_option(Keyword::ReceiveUnit)?.or(stated);
            received.tolerate(starts_with_integer(&self.fields), self.unit(stated))?
        };
        skip_displacements(&mut self.fields);
        if size > 0 && !self.fields.rest().is_empty() {
            let help = "the files of the last ranks may be missing";
            return Err(TraceProblem::LongList(size as u32).help(help));
        }
        Ok(())
    }

    /// SimGrid's recorder leaves out a receive count of 0. The fields left follow the send count.
    fn omits_receive_count(&self, kind: Kind, sent: Option<u64>) -> bool {
        self.parser.dialect == Dialect::Tagged
            && match (kind, self.fields.rest()) {
                (Kind::Gather | Kind::Scatter, [Field::Integer(root), _, _]) => {
                    (0..self.parser.ranks.into()).contains(root)
                }
                (Kind::Allgather | Kind::Alltoall, [_, _]) => sent == Some(0),
                _ => false,
            }
    }

    /// SimGrid records `MPI_Reduce_scatter_block` as a zero for each element of the block.
    fn block_count(&mut self, size: u32) -> Option<u64> {
        let (_datatype, zeros) = self.fields.rest().split_last()?;
        let count = zeros.len();
        let is_block = self.parser.dialect == Dialect::Tagged
            && count != size as usize + 1
            && zeros.iter().all(|field| *field == Field::Integer(0));
        is_block.then(|| {
            self.fields.skip(count);
            count as u64
        })
    }
}
