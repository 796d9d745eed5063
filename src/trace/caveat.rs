//! What the user should know about a trace that can be replayed all the same.

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::action::ActionId;

/// A kind of doubt about a trace.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum CaveatKind {
    /// Ranks with `init` and no `finalize`.
    Unfinished,
    /// Calls left out by `--skip-unmodelled`.
    Skipped,
    /// Sizes that rest on `--derived-bytes`.
    DerivedDatatype,
    /// `comm_split` or `comm_dup` lines, which do not say who the members are.
    LostCommunicator,
    /// Collectives between the two groups of an intercommunicator.
    Intercommunicator,
    /// A `waitall` for fewer requests than are pending.
    WaitallSubset,
    /// A `waitAny` among more requests than its array held.
    WaitanySubset,
    /// `testall`, `testany` or `testsome` without their requests.
    PolledRequests,
    /// Receives from any source.
    AnySource,
    /// Waits that name both ranks plus one.
    ShiftedKeys,
    /// Waits that name the destination before the source.
    SwappedKeys,
    /// Waits that could mean either of two requests of different sizes.
    SharedKey,
    /// Waits that name no pending request.
    WaitWithoutRequest,
    /// Receives and collectives that no wait completes.
    ReceiveNeverCompleted,
    /// Sends that no wait completes.
    SendNeverCompleted,
    /// Messages that nobody receives.
    NeverReceived,
    /// Lines with fields past the last known one.
    ExtraFields,
}

impl CaveatKind {
    /// A stable name for scripts, and what it means for the times.
    pub fn describe(self) -> (&'static str, &'static str) {
        (self.into(), self.meaning())
    }

    fn meaning(self) -> &'static str {
        match self {
            Self::Unfinished => {
                "a rank has init but no finalize; the program may have died, or the trace may be \
                 cut off"
            }
            Self::Skipped => "calls that are not modelled were skipped, and take no time",
            Self::DerivedDatatype => {
                "derived datatypes were all given the size set by --derived-bytes"
            }
            Self::LostCommunicator => {
                "the program made communicators whose members are not in the trace; every \
                 collective runs on all ranks"
            }
            Self::Intercommunicator => {
                "a collective on an intercommunicator runs as an ordinary one among the ranks that \
                 exchange data"
            }
            Self::WaitallSubset => {
                "a waitall covers only some pending requests and does not say which; it takes \
                 those that complete first"
            }
            Self::WaitanySubset => {
                "a waitAny covers only some pending requests and does not say which; it takes the \
                 first of them all"
            }
            Self::PolledRequests => {
                "testall, testany and testsome name no request; the last of a run waits for those \
                 that no later wait takes"
            }
            Self::AnySource => {
                "a receive from any source takes the first message of this replay, which may not \
                 be the recorded one"
            }
            Self::ShiftedKeys => {
                "the waits name both ranks plus one, as SimGrid 3.20 to 3.28 recorded them; they \
                 were shifted back to fit their requests"
            }
            Self::SwappedKeys => {
                "the waits have SRC and DST swapped, as simgrid_convert_TI_traces writes them; \
                 they were swapped back to fit their requests"
            }
            Self::SharedKey => {
                "a wait fits several pending requests of different sizes; it takes the oldest"
            }
            Self::WaitWithoutRequest => "a wait names no pending request and does nothing",
            Self::ReceiveNeverCompleted => {
                "no wait completes a receive or collective, so the rank waits for it only at its \
                 end; SimGrid does not record MPI_Waitsome"
            }
            Self::SendNeverCompleted => {
                "no wait completes a send, so the rank waits for it only at its end; SimGrid does \
                 not record MPI_Request_free"
            }
            Self::NeverReceived => {
                "a message is sent and never received; a receive may be missing from the trace"
            }
            Self::ExtraFields => "fields past the last known one were ignored",
        }
    }
}

/// The kinds of doubt that one line raises.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Doubts(u32);

impl Doubts {
    pub fn insert(&mut self, kind: CaveatKind) {
        self.0 |= 1 << kind as u32;
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = CaveatKind> {
        std::iter::from_fn(move || {
            let kind = CaveatKind::VARIANTS.get(self.0.trailing_zeros() as usize)?;
            self.0 &= self.0 - 1;
            Some(*kind)
        })
    }
}

/// Something that the maker of a trace had to assume. It is written into the trace, so that every
/// result repeats it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Approximation {
    /// A stable name for scripts.
    pub kind: String,
    /// What was assumed.
    pub message: String,
    /// How many calls it concerns.
    pub count: u64,
}

/// All doubts of one kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Caveat {
    /// Which.
    pub kind: CaveatKind,
    /// How many actions raise it.
    pub count: u64,
    /// The first of them on the lowest rank.
    pub first: ActionId,
}

/// Caveats, one a kind, in the order of the kinds.
#[derive(Debug, Clone, Default)]
pub(super) struct Caveats(pub Vec<Caveat>);

impl Caveats {
    pub fn raise(&mut self, kind: CaveatKind, first: ActionId) {
        self.add(Caveat { kind, count: 1, first });
    }

    pub fn add(&mut self, caveat: Caveat) {
        match self.0.binary_search_by_key(&caveat.kind, |known| known.kind) {
            Ok(position) => {
                let known = &mut self.0[position];
                known.count += caveat.count;
                known.first = known.first.min(caveat.first);
            }
            Err(position) => self.0.insert(position, caveat),
        }
    }
}
