//! Collective lines.

use super::Lowerer;
use super::size::{Element, room};
use crate::trace::CollectiveKind as Kind;
use crate::trace::action::{Collective, Operation};
use crate::trace::dialect::Dialect;
use crate::trace::error::{TraceError, TraceProblem};
use crate::trace::fields::{Field, Fields, expected};
use crate::trace::verb::Start;
use crate::trace::word::Word;

pub(in crate::trace) const SUB_COMMUNICATORS: &str = "the call may be on a sub-communicator, which SimGrid's traces do not name; \
                                 `mpireplay record` keeps communicators";

/// The fields of a collective line, before the rank's role picks among them.
#[derive(Default)]
struct Line {
    sent: Option<u64>,
    received: Option<u64>,
    sent_list: Vec<u64>,
    received_list: Vec<u64>,
    flops: f64,
    root: u32,
    sent_element: Element,
    received_element: Element,
}

impl Lowerer<'_> {
    pub(super) fn collective(
        &mut self,
        kind: Kind,
        start: Start,
        fields: &mut Fields<'_>,
    ) -> Result<Word, TraceError> {
        let communicator = self.rank.ids.communicator(fields)?;
        let line = self.collective_fields(kind, communicator, fields)?;
        let is_root = self.position(communicator, self.action.rank)? == line.root;
        let call = self.part(kind, communicator, line, is_root)?;
        self.out.contents.collectives = true;
        self.out.contents.background_flops |= start != Start::Blocking && call.flops().0 > 0.0;
        let request = self.request(start, fields)?;
        Ok(self.out.table.operation(Operation::Collective(Box::new(call)), request))
    }

    fn collective_fields(
        &self,
        kind: Kind,
        communicator: u32,
        fields: &mut Fields<'_>,
    ) -> Result<Line, TraceError> {
        const COUNT: &str = "a count from 0";
        const FLOPS: &str = "a number of flops from 0";
        let size = self.context.groups.communicators[communicator as usize].size();
        let default = self.default_element(fields)?;
        let mut line = Line::default();
        match kind {
            Kind::Barrier => return Ok(line),
            Kind::Bcast => line.sent = Some(fields.count(COUNT)?),
            Kind::Reduce | Kind::Allreduce | Kind::Scan | Kind::Exscan => {
                (line.sent, line.flops) = (Some(fields.count(COUNT)?), fields.amount(FLOPS)?);
            }
            Kind::Gather | Kind::Scatter | Kind::Allgather | Kind::Alltoall => {
                line.sent = fields.count_or_unknown(COUNT)?;
                if !self.omits_receive_count(kind, line.sent, fields) {
                    line.received = fields.count_or_unknown(COUNT)?;
                }
            }
            Kind::Gatherv | Kind::Allgatherv => {
                (line.sent, line.received_list) =
                    (fields.count_or_unknown(COUNT)?, list(fields, size, 0)?);
            }
            Kind::Scatterv => {
                (line.sent_list, line.received) =
                    (list(fields, size, 1)?, fields.count_or_unknown(COUNT)?)
            }
            Kind::Alltoallv => {
                fields.count_or_unknown("the total count to send")?;
                line.sent_list = list(fields, size, 1 + size as usize)?;
                fields.count_or_unknown("the total count to receive")?;
                line.received_list = list(fields, size, 0)?;
            }
            Kind::ReduceScatter | Kind::ReduceScatterBlock => {
                match self.block_count(fields, size) {
                    Some(count) => line.sent_list = vec![count; size as usize],
                    None => {
                        (line.sent_list, line.flops) =
                            (list(fields, size, 1)?, fields.amount(FLOPS)?)
                    }
                }
            }
        }
        if matches!(
            kind,
            Kind::Bcast
                | Kind::Reduce
                | Kind::Gather
                | Kind::Gatherv
                | Kind::Scatter
                | Kind::Scatterv
        ) && let Some(root) = fields.optional()
        {
            line.root =
                self.position(communicator, self.rank_in(Some(root), "the root's rank")?)?;
        }
        let trailing = fields.rest().len();
        // Displacements follow the datatypes, if there are any. They take no time.
        let displaced = kind == Kind::Allgatherv && trailing > 2;
        let untyped = displaced && trailing == size as usize;
        if untyped {
            fields.skip(trailing);
        }
        line.sent_element = self.element(fields, default)?;
        line.received_element = match kind {
            Kind::Bcast
            | Kind::Reduce
            | Kind::Allreduce
            | Kind::Scan
            | Kind::Exscan
            | Kind::ReduceScatter => line.sent_element,
            _ => self.element(fields, default)?,
        };
        if displaced && fields.rest().len() == size as usize {
            fields.skip(trailing);
        }
        if !fields.rest().is_empty()
            && (!line.sent_list.is_empty() || !line.received_list.is_empty())
        {
            return Err(
                TraceProblem::LongList(size).help("the files of the last ranks may be missing")
            );
        }
        Ok(line)
    }

    /// SimGrid's recorder leaves out a receive count of 0. `fields` is what follows the send count.
    fn omits_receive_count(&self, kind: Kind, sent: Option<u64>, fields: &Fields<'_>) -> bool {
        self.context.dialect == Dialect::Tagged
            && match (kind, fields.rest()) {
                (Kind::Gather | Kind::Scatter, [Field::Integer(root), _, _]) => {
                    (0..self.context.ranks.into()).contains(root)
                }
                (Kind::Allgather | Kind::Alltoall, [_, _]) => sent == Some(0),
                _ => false,
            }
    }

    /// SimGrid records `MPI_Reduce_scatter_block` as a zero for each element of the block.
    fn block_count(&self, fields: &mut Fields<'_>, size: u32) -> Option<u64> {
        let (_datatype, zeros) = fields.rest().split_last()?;
        let is_block = self.context.dialect == Dialect::Tagged
            && zeros.len() != size as usize + 1
            && zeros.iter().all(|field| *field == Field::Integer(0));
        is_block.then(|| {
            fields.skip(zeros.len());
            zeros.len() as u64
        })
    }

    /// The call as this rank takes part in it, without the fields that MPI ignores there.
    fn part(
        &mut self,
        kind: Kind,
        communicator: u32,
        line: Line,
        is_root: bool,
    ) -> Result<Collective, TraceError> {
        let Line { sent, received, sent_element, received_element, .. } = line;
        let stated = |count: Option<u64>| count.filter(|count| *count > 0);
        let receiving_side = match kind {
            Kind::Scatter => !is_root && stated(received).is_some(),
            Kind::Scatterv => !is_root,
            Kind::Allgatherv => true,
            // With MPI_IN_PLACE the sending side says nothing.
            Kind::Gather => {
                is_root && (stated(sent).is_none() || sent_element.is_none()) && received.is_some()
            }
            Kind::Allgather | Kind::Alltoall => sent.is_none(),
            _ => false,
        };
        let (mut count, mut element) =
            if receiving_side { (received, received_element) } else { (sent, sent_element) };
        let (mut counts, received_list) = match kind {
            Kind::Allgatherv => (line.received_list, Vec::new()),
            Kind::Gatherv | Kind::Scatterv if !is_root => (Vec::new(), Vec::new()),
            _ => (line.sent_list, line.received_list),
        };
        if kind == Kind::Gatherv && is_root {
            // The root's own block never travels.
            (count, element) = (Some(0), received_element.or(Some(1)));
        } else if kind == Kind::Allgatherv {
            count = Some(counts[self.position(communicator, self.action.rank)? as usize]);
        } else if count.is_none()
            && counts.is_empty()
            && !matches!(kind, Kind::Barrier | Kind::Scatterv)
        {
            return Err(expected("a count from 0", Some(Field::Integer(-1))));
        }
        let mut count = count.unwrap_or(0);
        let only_receives = kind == Kind::Scatterv && !is_root;
        let largest = counts.iter().copied().fold(count, u64::max);
        let mut element =
            self.known_element(largest, if only_receives { element.or(Some(1)) } else { element })?;
        if element == 0 {
            counts.fill(0);
            (count, element) = (0, 1);
        }
        let in_own_elements = |count: &u64| {
            room(Some(*count), received_element)
                .map_or(crate::trace::limits::BYTES, |room| room.0)
                .div_ceil(element)
        };
        let room = match kind {
            Kind::Bcast | Kind::Reduce | Kind::Allreduce | Kind::Scan | Kind::Exscan => {
                room(Some(count), Some(element))
            }

            _ => room(stated(received), received_element),
        };
        Ok(Collective {
            kind,
            communicator,
            root: line.root,
            count,
            element,
            counts: counts.into(),
            received: received_list.iter().map(in_own_elements).collect::<Vec<_>>().into(),
            room,
            in_place: false,
            flop_bits: line.flops.to_bits(),
        })
    }
}

/// One count a member, with at least `following` fields after them. MPI ignores some lists, which
/// may then hold -1.
fn list(fields: &mut Fields<'_>, size: u32, following: usize) -> Result<Vec<u64>, TraceError> {
    if fields.rest().len() < size as usize + following {
        return Err(TraceProblem::ShortList(size).help(SUB_COMMUNICATORS));
    }
    (0..size).map(|_| Ok(fields.count_or_unknown("a count from 0")?.unwrap_or(0))).collect()
}
