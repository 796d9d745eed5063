//! Waits, tests, and the other lines that refer to requests.

use super::Line;
use crate::trace::action::{Peer, Quorum};
use crate::trace::call::{Call, Key, Requests};
use crate::trace::error::TraceError;
use crate::trace::text::fields::{self, Field, expected};

impl Line<'_> {
    #[inline]
    pub(super) fn wait(&mut self) -> Result<Call, TraceError> {
        match self.one_request()? {
            Requests::Newest if self.parser.dialect.has_tags() => {
                Err(expected("`SRC DST TAG`", None))
            }
            request => Ok(Call::Wait(request)),
        }
    }

    /// That of a `wait` or `test`.
    #[inline]
    pub(super) fn one_request(&mut self) -> Result<Requests, TraceError> {
        if self.fields.rest().is_empty() || !self.parser.dialect.has_tags() {
            let ids = self.fields.request_ids()?;
            return Ok(ids.map_or(Requests::Newest, |ids| Requests::Ids(ids, Quorum::All)));
        }
        Ok(Requests::Oldest(Key {
            source: self.end_of_key("the request's source rank")?,
            destination: self.end_of_key("the request's destination rank")?,
            tag: fields::tag(self.fields.optional())?,
        }))
    }

    /// The ranks in a key are only compared, and may lie outside the job.
    #[inline]
    fn end_of_key(&mut self, what: &'static str) -> Result<Peer, TraceError> {
        match self.fields.optional() {
            Some(Field::Integer(..0)) => Ok(Peer::ANY),
            Some(Field::Integer(rank)) => Ok(Peer(rank.min(u32::MAX.into()) as u32)),
            Some(word) if word.is("any") || word.is("null") => Ok(Peer::ANY),
            other => Err(expected(what, other)),
        }
    }

    pub(super) fn wait_for_several(&mut self, quorum: Quorum) -> Result<Call, TraceError> {
        let ids = self.fields.request_ids()?;
        let count = match self.fields.rest() {
            [] => None,
            _ => Some(self.fields.count("a number of requests")?.min(u32::MAX.into()) as u32),
        };
        Ok(Call::Wait(match (quorum, count, ids) {
            (Quorum::All, Some(count), ids) => {
                Requests::Counted { count, ids: ids.unwrap_or_default() }
            }
            (_, _, Some(ids)) => Requests::Ids(ids, quorum),
            (_, Some(size), None) => Requests::OneOf(size),
            (Quorum::Some, None, None) => return Err(expected("`req=ID,ID,...`", None)),
            (_, None, None) => Requests::Pending(quorum),
        }))
    }

    pub(super) fn test_several(&mut self, quorum: Quorum) -> Result<Call, TraceError> {
        let ids = self.fields.request_ids()?;
        Ok(Call::Test(ids.map_or(Requests::Pending(quorum), |ids| Requests::Ids(ids, quorum))))
    }

    /// The `req=` list that a line must have.
    pub(super) fn ids(&mut self) -> Result<Vec<u32>, TraceError> {
        self.fields.request_ids()?.ok_or_else(|| expected("`req=ID`", self.fields.optional()))
    }
}
