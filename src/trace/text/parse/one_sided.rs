//! One-sided lines of the native format.

use super::Line;
use crate::trace::action::{Request, WindowCall};
use crate::trace::call::Call;
use crate::trace::error::TraceError;
use crate::trace::text::fields::{Keyword, expected};
use crate::trace::text::verb::{Start, WindowVerb};

impl Line<'_> {
    pub(super) fn one_sided(&mut self, verb: WindowVerb) -> Result<Call, TraceError> {
        let window = self.fields.id_option(Keyword::Window)?.unwrap_or(0);
        let call = match verb {
            WindowVerb::Access(access) => {
                let call = WindowCall::Access(access, self.destination()?, self.sent_bytes()?);
                return Ok(Call::OneSided(window, call, self.request(Start::Immediate)?));
            }
            WindowVerb::Flush => WindowCall::Flush(Some(self.destination()?.0)),
            WindowVerb::FlushAll => WindowCall::Flush(None),
            WindowVerb::Fence => WindowCall::Fence,
            WindowVerb::Post => WindowCall::Post(self.group()?),
            WindowVerb::Start => WindowCall::Start(self.group()?),
            WindowVerb::Complete => WindowCall::Complete(Box::default()),
            WindowVerb::Wait => WindowCall::Wait(Box::default()),
            WindowVerb::Lock => {
                let target = self.destination()?;
                let exclusive = match self.fields.optional() {
                    Some(kind) if kind.is("exclusive") => true,
                    Some(kind) if kind.is("shared") => false,
                    None if target.rank().is_none() => false,
                    other => return Err(expected("`shared` or `exclusive`", other)),
                };
                WindowCall::Lock { target: Some(target.0), exclusive }
            }
            WindowVerb::LockAll => WindowCall::Lock { target: None, exclusive: false },
            WindowVerb::Unlock => WindowCall::Unlock(Some(self.destination()?.0)),
            WindowVerb::UnlockAll => WindowCall::Unlock(None),
        };
        Ok(Call::OneSided(window, call, Request::Blocking))
    }

    fn group(&mut self) -> Result<Box<[u32]>, TraceError> {
        // A list that is longer than the job has shown a rank twice by then.
        let ranks = self.parser.ranks;
        Ok(self.fields.rank_list(ranks)?.iter().take(ranks as usize + 1).collect())
    }
}
