//! The text of a line to its call. This is where the dialects end.

mod collective;
mod datatype;
mod declaration;
mod message;
mod one_sided;
mod request;

use rustc_hash::FxHashMap;

use super::dialect;
use super::fields::{Field, Fields, Keyword, expected};
use super::verb::{Sharing, Start, Verb};
use crate::diagnostic::excerpt;
use crate::trace::action::{ActionId, Direction, FileAccess, Request};
use crate::trace::assemble::{Decoded, Decoder, Scope};
use crate::trace::call::Call;
use crate::trace::caveat::{CaveatKind, Doubts};
use crate::trace::error::{Fault, TraceError, TraceProblem};
use crate::trace::options::{Dialect, ReadOptions};
use crate::units::{Duration, Flops};

const NEEDS_HEADER: &str =
    "it is part of the native format, whose files start with the line `mpireplay-trace 1`";
const RECORD_AGAIN: &str = "record the program with `mpireplay record`, which keeps them";
const SKIP: &str = "pass --skip-unmodelled to replay the rest; the times will then be too short";
const CUT_OFF: &str = "this is the rank's last line, so its file may be cut off";

/// What is known of the whole trace.
pub(super) struct Parser<'p> {
    pub dialect: Dialect,
    /// The action that proved the dialect, if the user did not name it.
    pub proof: Option<ActionId>,
    pub options: &'p ReadOptions,
    pub ranks: u32,
    /// The ranks of a trace that has names for them.
    pub names: Option<&'p FxHashMap<Box<[u8]>, u32>>,
}

/// One line, while it is parsed.
struct Line<'l> {
    parser: &'l Parser<'l>,
    scope: &'l mut dyn Scope,
    name: &'l [u8],
    fields: Fields<'l>,
    doubts: Doubts,
}

impl Decoder for Parser<'_> {
    fn decode(&self, text: &[u8], scope: &mut dyn Scope) -> Result<Decoded, TraceError> {
        let (name, rest) = Fields::split_name(text);
        let Some(verb) = Verb::from_name(name) else { return self.unknown(name).map(Decoded::new) };
        let fields = Fields::new(rest);
        let mut line = Line { parser: self, scope, name, fields, doubts: Doubts::default() };
        line.decode(verb).map_err(|error| self.with_usage(error, name, verb))
    }

    fn blame(&self, mut fault: Fault, is_last_of_rank: bool) -> Fault {
        let error = &mut fault.error;
        match *error.problem {
            TraceProblem::MixedDialects => _ = fault.actions.splice(..0, self.proof),
            TraceProblem::Expected { found: None, .. } if is_last_of_rank => {
                let usage = error.help.take().map(|usage| usage + "; ");
                error.help = Some(usage.unwrap_or_default() + CUT_OFF);
            }
            _ => {}
        }
        fault
    }
}

impl Parser<'_> {
    #[cold]
    fn unknown(&self, name: &[u8]) -> Result<Call, TraceError> {
        let Some(initial) = name.first() else {
            return Err(expected("an action after the rank", None));
        };
        let name = Field::Text(name).text();
        let mut error = TraceError::from(TraceProblem::UnknownAction(excerpt(&name)));
        if initial.is_ascii_alphabetic() {
            if self.options.skip_unmodelled {
                return Ok(Call::Unmodelled(name));
            }
            error = error.help(SKIP);
        }
        Err(error.suggest(&name, Verb::all().map(|(name, _)| name)))
    }

    /// Tells of a line that is too short which fields it takes.
    #[cold]
    fn with_usage(&self, error: TraceError, name: &[u8], verb: Verb) -> TraceError {
        match (&*error.problem, verb.usage(self.dialect.has_tags())) {
            (TraceProblem::Expected { found: None, .. }, Some(usage)) => {
                error.help(format!("`{}` takes `{usage}`", Field::Text(name).text()))
            }
            _ => error,
        }
    }
}

impl Line<'_> {
    fn is_native(&self) -> bool {
        self.parser.dialect == Dialect::Native
    }

    #[inline]
    fn decode(&mut self, verb: Verb) -> Result<Decoded, TraceError> {
        self.check_dialect(verb)?;
        let site = self.fields.id_option(Keyword::Site)?;
        // Any argument of `init` makes the double the default datatype.
        let default_unit = if verb == Verb::Init && !self.fields.rest().is_empty() { 8 } else { 1 };
        let call = self.call(verb)?;
        if let Some(option) = self.fields.unused_option() {
            return Err(TraceProblem::UnusedOption(option).into());
        }
        match self.fields.optional() {
            None => {}
            Some(extra) if self.is_native() => {
                return Err(expected("the end of the line", Some(extra)));
            }
            Some(_) => self.doubts.insert(CaveatKind::ExtraFields),
        }
        Ok(Decoded { call, site, doubts: self.doubts, default_unit, is_start: verb == Verb::Start })
    }

    #[inline]
    fn check_dialect(&self, verb: Verb) -> Result<(), TraceError> {
        let Parser { dialect, proof, .. } = *self.parser;
        if self.is_native() {
            Ok(())
        } else if let Some(option) = self.fields.unused_option() {
            Err(TraceProblem::UnusedOption(option).help(NEEDS_HEADER))
        } else if verb.is_native() {
            Err(TraceProblem::ForeignAction(Field::Text(self.name).text(), dialect)
                .help(NEEDS_HEADER))
        } else if proof.is_some()
            && dialect::proof(verb, &self.fields).is_some_and(|it| it != dialect)
        {
            Err(TraceProblem::MixedDialects.help(
                "a tagged message is `send DST TAG COUNT [TYPE]` and a classic one \
                 `send DST COUNT [TYPE]`; if the second line is the last of its file, the file may \
                 be cut off",
            ))
        } else {
            Ok(())
        }
    }

    #[inline]
    fn call(&mut self, verb: Verb) -> Result<Call, TraceError> {
        let native = self.is_native();
        match verb {
            Verb::Init => Ok(self.whatever_follows(Call::Init)),
            Verb::Finalize => Ok(self.whatever_follows(Call::Finalize)),
            Verb::CommSize => Ok(self.whatever_follows(Call::Ignored)),
            Verb::CommCreation => {
                self.doubts.insert(CaveatKind::LostCommunicator);
                Ok(self.whatever_follows(Call::Ignored))
            }
            Verb::Compute => {
                Ok(Call::Compute(Flops(self.fields.amount("a number of flops from 0")?)))
            }
            Verb::Sleep => {
                Ok(Call::Sleep(Duration(self.fields.amount("a number of seconds from 0")?)))
            }
            Verb::Location => self.location(),
            Verb::Message(mode, start) => self.message(mode, start),
            Verb::Exchange(start) => self.exchange(start),
            Verb::Probe => self.probe(),
            Verb::Wait => self.wait(),
            Verb::Test => self.one_request().map(Call::Test),
            Verb::WaitSeveral(quorum) => self.wait_for_several(quorum),
            Verb::TestSeveral(quorum) => self.test_several(quorum),
            Verb::Start | Verb::StartAll if native => self.ids().map(Call::Start),
            Verb::Start => self.recorded_start(),
            Verb::StartAll => Err(TraceProblem::Unreplayable(
                "SimGrid records `Startall` without its peers, tags and sizes",
            )
            .help(RECORD_AGAIN)),
            Verb::Free => self.ids().map(Call::Free),
            Verb::Collective(kind, start) => self.collective(kind, start),
            Verb::Declare(verb) => self.declaration(verb).map(Call::from),
            Verb::OneSided(verb) if native => self.one_sided(verb),
            Verb::PartialOneSided if native => {
                self.parser.unknown(self.name).map(|call| self.whatever_follows(call))
            }
            Verb::OneSided(_) | Verb::PartialOneSided => Err(TraceProblem::Unreplayable(
                "SimGrid does not record one-sided communication in full: windows, groups and \
                 locks are missing",
            )
            .help(RECORD_AGAIN)),
            Verb::File(direction, sharing, start) => self.file(direction, sharing, start),
            Verb::Unmodelled => {
                let name = self.fields.string("a name").unwrap_or_else(|_| "unnamed".to_owned());
                Ok(self.whatever_follows(Call::Unmodelled(name)))
            }
            Verb::PartialFileAccess => {
                self.skipped("file access is not modelled in SimGrid's traces")
            }
            Verb::OtherSimulator => {
                self.skipped("this action of Batsim or AMPI has no meaning in an MPI replay")
            }
        }
    }

    /// A call whose fields do not matter.
    fn whatever_follows(&mut self, call: Call) -> Call {
        self.fields.skip(usize::MAX);
        call
    }

    /// A call that is refused for this reason, unless the user has such calls skipped.
    fn skipped(&mut self, reason: &'static str) -> Result<Call, TraceError> {
        match self.parser.options.skip_unmodelled {
            true => Ok(self.whatever_follows(Call::Unmodelled(Field::Text(self.name).text()))),
            false => Err(TraceProblem::Unreplayable(reason).help(SKIP)),
        }
    }

    /// How a call that starts this way is completed.
    #[inline]
    fn request(&mut self, start: Start) -> Result<Request, TraceError> {
        if start == Start::Blocking {
            return Ok(Request::Blocking);
        }
        Ok(self.fields.id_option(Keyword::Request)?.map_or(Request::Anonymous, Request::Named))
    }

    fn file(
        &mut self,
        direction: Direction,
        sharing: Sharing,
        start: Start,
    ) -> Result<Call, TraceError> {
        let communicator = match sharing {
            Sharing::Independent => None,
            Sharing::Collective => Some(self.fields.communicator()?),
        };
        let access = FileAccess { direction, bytes: self.sent_bytes()?, communicator };
        Ok(Call::File(access, self.request(start)?))
    }
}
