//! Lines that take no time, and say something about the rank or its later lines.

use super::Line;
use crate::trace::call::{Call, Declaration};
use crate::trace::caveat::Approximation;
use crate::trace::error::TraceError;
use crate::trace::site::{Position, Site};
use crate::trace::text::fields::{self, Field, expected};
use crate::trace::text::verb::DeclareVerb;
use crate::units::Duration;

impl Line<'_> {
    pub(super) fn declaration(&mut self, verb: DeclareVerb) -> Result<Declaration, TraceError> {
        let (fields, ranks) = (&mut self.fields, self.parser.ranks);
        Ok(match verb {
            DeclareVerb::Comm | DeclareVerb::Intercomm => Declaration::Communicator {
                id: fields::id(fields.optional())?,
                members: fields.rank_list(ranks)?,
                remote: (verb == DeclareVerb::Intercomm)
                    .then(|| fields.rank_list(ranks))
                    .transpose()?,
            },
            DeclareVerb::Window => Declaration::Window {
                id: fields::id(fields.optional())?,
                communicator: fields.communicator()?,
            },
            DeclareVerb::Site => {
                let id = fields::id(fields.optional())?;
                let function =
                    Some(fields.string("a function, or `\"\"`")?).filter(|it| !it.is_empty());
                let has_position = !fields.rest().is_empty();
                let position = if has_position { self.position()? } else { Position::Unknown };
                Declaration::Site(id, Site { function, position })
            }
            DeclareVerb::Phase if fields.rest().is_empty() => Declaration::Phase(None),
            DeclareVerb::Phase => Declaration::Phase(Some(fields.string("the name of a phase")?)),
            DeclareVerb::Threads => Declaration::Threads(
                fields.count("a number of threads")?.min(u32::MAX.into()) as u32,
            ),
            DeclareVerb::Measured => {
                Declaration::Measured(Duration(fields.amount("a number of seconds from 0")?))
            }
            DeclareVerb::Approximation => Declaration::Approximation(Approximation {
                kind: fields.string("the kind of approximation")?,
                count: fields.count("how many calls it concerns")?,
                message: fields.string("what was assumed, in quotes")?,
            }),
        })
    }

    pub(super) fn location(&mut self) -> Result<Call, TraceError> {
        Ok(Call::Location(Box::new(Site { function: None, position: self.position()? })))
    }

    /// `FILE LINE`, or `LIBRARY 0xOFFSET`.
    fn position(&mut self) -> Result<Position, TraceError> {
        let file = self.fields.string("a source file")?;
        let field = self.fields.optional();
        let position = match field {
            Some(Field::Integer(line)) => {
                u32::try_from(line).ok().map(|line| Position::Source { file, line })
            }
            Some(Field::Text([b'0', b'x' | b'X', digits @ ..])) => {
                let offset = u64::from_str_radix(&String::from_utf8_lossy(digits), 16).ok();
                offset.map(|offset| Position::Binary { library: file, offset })
            }
            _ => None,
        };
        position.ok_or_else(|| expected("a line number", field))
    }
}
