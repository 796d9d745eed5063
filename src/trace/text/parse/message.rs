//! Point-to-point lines.

use super::Line;
use crate::trace::action::{Mode, Peer, Request, Transfer};
use crate::trace::call::Call;
use crate::trace::error::{TraceError, no_such_rank};
use crate::trace::options::Dialect;
use crate::trace::size::room;
use crate::trace::text::fields::{self, Field, Keyword, expected};
use crate::trace::text::verb::Start;

/// What SimGrid's recorder writes for a peer that is no rank.
const UNDEFINED: i64 = -333;
const ANY_SOURCE: i64 = -555;
const NO_PROCESS: i64 = -666;

impl Line<'_> {
    /// A rank of the job, by number or by name.
    #[inline]
    pub(super) fn rank(
        &self,
        field: Option<Field<'_>>,
        what: &'static str,
    ) -> Result<u32, TraceError> {
        let ranks = self.parser.ranks;
        match (field, self.parser.names) {
            (Some(Field::Integer(rank)), _) if (0..ranks.into()).contains(&rank) => Ok(rank as u32),
            (Some(Field::Integer(rank)), _) => Err(no_such_rank(rank, ranks)),
            (Some(field @ Field::Text(name)), Some(names)) => {
                names.get(name).copied().ok_or_else(|| no_such_rank(field.text(), ranks))
            }
            _ => Err(expected(what, field)),
        }
    }

    #[inline]
    pub(super) fn destination(&mut self) -> Result<Peer, TraceError> {
        match self.fields.optional() {
            Some(Field::Integer(UNDEFINED | NO_PROCESS)) => Ok(Peer::NULL),
            Some(word) if self.is_native() && word.is("null") => Ok(Peer::NULL),
            field => self.rank(field, "the destination rank").map(Peer),
        }
    }

    /// `undefined` is what -333 means on this line.
    #[inline]
    fn source(&mut self, undefined: Peer) -> Result<Peer, TraceError> {
        match self.fields.optional() {
            Some(Field::Integer(UNDEFINED)) => Ok(undefined),
            Some(Field::Integer(ANY_SOURCE)) => Ok(Peer::ANY),
            Some(Field::Integer(NO_PROCESS)) => Ok(Peer::NULL),
            Some(word) if self.is_native() && word.is("any") => Ok(Peer::ANY),
            Some(word) if self.is_native() && word.is("null") => Ok(Peer::NULL),
            field => self.rank(field, "the source rank").map(Peer),
        }
    }

    #[inline]
    pub(super) fn message(&mut self, mut mode: Mode, start: Start) -> Result<Call, TraceError> {
        let dialect = self.parser.dialect;
        let communicator = self.fields.communicator()?;
        let peer = match (mode, start) {
            (Mode::Receive, Start::Immediate) => self.source(Peer::UNDECIDED)?,
            (Mode::Receive, _) => self.source(Peer::ANY)?,
            _ => self.destination()?,
        };
        let tag = if dialect.has_tags() { fields::tag(self.fields.optional())? } else { 0 };
        let bytes = if mode != Mode::Receive {
            self.sent_bytes()?
        } else if dialect == Dialect::Named && self.fields.rest().is_empty() {
            Transfer::ANY_SIZE
        } else {
            let stated = self.unit_option(Keyword::Unit)?;
            let count = self.fields.count_or_unknown("a count from 0, or -1")?;
            if count.is_none() && start != Start::Persistent {
                mode = Mode::PolledReceive;
            }
            room(count, self.unit(stated)?).unwrap_or(Transfer::ANY_SIZE)
        };
        let transfer = Transfer { mode, peer, tag, communicator, bytes };
        match (start, self.request(start)?) {
            (Start::Persistent, Request::Named(id)) => Ok(Call::Persistent(transfer, id)),
            (Start::Persistent, _) => Err(expected("`req=ID`", self.fields.optional())),
            (Start::Immediate, _) if dialect == Dialect::Named && !mode.receives() => {
                Ok(Call::Message(transfer, Request::Dropped))
            }
            (_, request) => Ok(Call::Message(transfer, request)),
        }
    }

    pub(super) fn exchange(&mut self, start: Start) -> Result<Call, TraceError> {
        let communicator = self.fields.communicator()?;
        let sent = self.fields.count("the count to send, from 0")?;
        let mut destination = self.destination()?;
        let received = self.fields.count_or_unknown("the count to receive, from 0")?;
        let mut source = self.source(Peer::ANY)?;
        // SimGrid skips a `sendRecv` with oneself.
        if !self.is_native()
            && start == Start::Blocking
            && [source.0, destination.0] == [self.scope.rank(); 2]
        {
            source = Peer::NULL;
            destination = Peer::NULL;
        }
        let stated = self.unit_option(Keyword::Unit)?;
        let (sent_unit, received_unit) = (self.unit(stated)?, self.unit(stated)?);
        let send = Transfer {
            mode: Mode::Send,
            peer: destination,
            tag: self.tag_option(Keyword::SendTag)?,
            communicator,
            bytes: self.bytes(sent, sent_unit)?,
        };
        let receive = Transfer {
            mode: Mode::Receive,
            peer: source,
            tag: self.tag_option(Keyword::ReceiveTag)?,
            communicator,
            bytes: room(received, received_unit).unwrap_or(Transfer::ANY_SIZE),
        };
        Ok(Call::Exchange { send, receive, request: self.request(start)? })
    }

    fn tag_option(&mut self, keyword: Keyword) -> Result<i32, TraceError> {
        self.fields.option(keyword).map_or(Ok(0), |tag| fields::tag(Some(tag)))
    }

    pub(super) fn probe(&mut self) -> Result<Call, TraceError> {
        Ok(Call::Probe(Transfer {
            mode: Mode::Receive,
            communicator: self.fields.communicator()?,
            peer: self.source(Peer::ANY)?,
            tag: fields::tag(self.fields.optional())?,
            bytes: Transfer::ANY_SIZE,
        }))
    }

    /// SimGrid's `Start DST TAG BYTES TYPE`. A receive has its own rank as `DST`, and no source.
    pub(super) fn recorded_start(&mut self) -> Result<Call, TraceError> {
        let (mode, peer) = match self.destination()? {
            Peer(own) if own == self.scope.rank() => (Mode::Receive, Peer::ANY),
            other => (Mode::Send, other),
        };
        let tag = fields::tag(self.fields.optional())?;
        let count = self.fields.count("a number of bytes")?;
        self.fields.skip(1);
        let transfer =
            Transfer { mode, peer, tag, communicator: 0, bytes: self.bytes(count, Some(1))? };
        Ok(Call::Message(transfer, Request::Anonymous))
    }
}
