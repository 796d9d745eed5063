//! The names of actions, in every dialect.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use strum::IntoEnumIterator;

use crate::trace::action::{Access, Direction, Mode, Quorum};
use crate::trace::collective_kind::CollectiveKind;

/// When a message or collective starts, and whether its call waits for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Start {
    Blocking,
    Immediate,
    Persistent,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Verb {
    Init,
    Finalize,
    CommSize,
    /// `comm_split` and `comm_dup`, which name no members.
    CommCreation,
    Compute,
    Sleep,
    Location,
    Message(Mode, Start),
    Exchange(Start),
    Probe,
    Wait,
    Test,
    WaitSeveral(Quorum),
    TestSeveral(Quorum),
    Start,
    StartAll,
    Free,
    Collective(CollectiveKind, Start),
    Declare(DeclareVerb),
    OneSided(WindowVerb),
    File(Direction, Sharing, Start),
    Unmodelled,
    /// A one-sided call that only SimGrid's recorder writes.
    PartialOneSided,
    /// A file access as SimGrid's recorder writes it, without its file or communicator.
    PartialFileAccess,
    /// An action of Batsim or AMPI.
    OtherSimulator,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Sharing {
    Independent,
    Collective,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::EnumIter)]
#[strum(serialize_all = "lowercase")]
pub(super) enum DeclareVerb {
    Comm,
    Intercomm,
    Window,
    Site,
    Phase,
    Threads,
    Measured,
    Approximation,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum WindowVerb {
    Access(Access),
    Flush,
    FlushAll,
    Fence,
    Post,
    Start,
    Complete,
    Wait,
    Lock,
    LockAll,
    Unlock,
    UnlockAll,
}

/// The names that no enum gives.
const NAMES: &[(&str, Verb)] = {
    use Direction::{Read, Write};
    use Mode::{BufferedSend, Receive, Send, SynchronousSend};
    use Sharing::{Collective, Independent};
    use Start::{Blocking, Immediate, Persistent};
    &[
        ("init", Verb::Init),
        ("finalize", Verb::Finalize),
        ("comm_size", Verb::CommSize),
        ("comm_split", Verb::CommCreation),
        ("comm_dup", Verb::CommCreation),
        ("compute", Verb::Compute),
        ("sleep", Verb::Sleep),
        ("location", Verb::Location),
        ("send", Verb::Message(Send, Blocking)),
        ("isend", Verb::Message(Send, Immediate)),
        ("send_init", Verb::Message(Send, Persistent)),
        ("ssend", Verb::Message(SynchronousSend, Blocking)),
        ("issend", Verb::Message(SynchronousSend, Immediate)),
        ("ssend_init", Verb::Message(SynchronousSend, Persistent)),
        ("bsend", Verb::Message(BufferedSend, Blocking)),
        ("ibsend", Verb::Message(BufferedSend, Immediate)),
        ("bsend_init", Verb::Message(BufferedSend, Persistent)),
        ("recv", Verb::Message(Receive, Blocking)),
        ("irecv", Verb::Message(Receive, Immediate)),
        ("recv_init", Verb::Message(Receive, Persistent)),
        ("sendrecv", Verb::Exchange(Blocking)),
        ("isendrecv", Verb::Exchange(Immediate)),
        ("probe", Verb::Probe),
        ("wait", Verb::Wait),
        ("test", Verb::Test),
        ("waitall", Verb::WaitSeveral(Quorum::All)),
        ("waitany", Verb::WaitSeveral(Quorum::Any)),
        ("waitsome", Verb::WaitSeveral(Quorum::Some)),
        ("testall", Verb::TestSeveral(Quorum::All)),
        ("testany", Verb::TestSeveral(Quorum::Any)),
        ("testsome", Verb::TestSeveral(Quorum::Some)),
        ("start", Verb::Start),
        ("startall", Verb::StartAll),
        ("free", Verb::Free),
        ("reducescatter", Verb::Collective(CollectiveKind::ReduceScatter, Blocking)),
        ("ireducescatter", Verb::Collective(CollectiveKind::ReduceScatter, Immediate)),
        ("flush", Verb::OneSided(WindowVerb::Flush)),
        ("flush_all", Verb::OneSided(WindowVerb::FlushAll)),
        ("fence", Verb::OneSided(WindowVerb::Fence)),
        ("win_post", Verb::OneSided(WindowVerb::Post)),
        ("win_start", Verb::OneSided(WindowVerb::Start)),
        ("win_complete", Verb::OneSided(WindowVerb::Complete)),
        ("win_wait", Verb::OneSided(WindowVerb::Wait)),
        ("lock", Verb::OneSided(WindowVerb::Lock)),
        ("lock_all", Verb::OneSided(WindowVerb::LockAll)),
        ("unlock", Verb::OneSided(WindowVerb::Unlock)),
        ("unlock_all", Verb::OneSided(WindowVerb::UnlockAll)),
        ("file_read", Verb::File(Read, Independent, Blocking)),
        ("ifile_read", Verb::File(Read, Independent, Immediate)),
        ("file_read_all", Verb::File(Read, Collective, Blocking)),
        ("ifile_read_all", Verb::File(Read, Collective, Immediate)),
        ("file_write", Verb::File(Write, Independent, Blocking)),
        ("ifile_write", Verb::File(Write, Independent, Immediate)),
        ("file_write_all", Verb::File(Write, Collective, Blocking)),
        ("ifile_write_all", Verb::File(Write, Collective, Immediate)),
        ("unmodelled", Verb::Unmodelled),
        ("rput", Verb::PartialOneSided),
        ("rget", Verb::PartialOneSided),
        ("raccumulate", Verb::PartialOneSided),
        ("rget_accumulate", Verb::PartialOneSided),
        ("io", Verb::PartialFileAccess),
        ("m_usage", Verb::OtherSimulator),
        ("migrate", Verb::OtherSimulator),
        ("iteration_in", Verb::OtherSimulator),
        ("iteration_out", Verb::OtherSimulator),
    ]
};

static BY_NAME: LazyLock<FxHashMap<&[u8], Verb>> =
    LazyLock::new(|| Verb::all().map(|(name, verb)| (name.as_bytes(), verb)).collect());

impl Verb {
    /// Every verb, with its name in lower case.
    pub fn all() -> impl Iterator<Item = (&'static str, Self)> {
        let collectives = CollectiveKind::ALL.into_iter().flat_map(|kind| {
            [
                (kind.name(), Self::Collective(kind, Start::Blocking)),
                (kind.immediate_name(), Self::Collective(kind, Start::Immediate)),
            ]
        });
        let accesses = Access::iter().map(|it| (it.into(), Self::OneSided(WindowVerb::Access(it))));
        let declarations = DeclareVerb::iter().map(|it| (it.into(), Self::Declare(it)));
        NAMES.iter().copied().chain(collectives).chain(accesses).chain(declarations)
    }

    /// The action called `name`, in any letter case.
    #[inline]
    pub fn from_name(name: &[u8]) -> Option<Self> {
        BY_NAME.get(name).copied().or_else(|| {
            let name = name.to_ascii_lowercase();
            let verb = BY_NAME.get(&name[..]).copied();
            verb.or(name.starts_with(b"win_").then_some(Self::PartialOneSided))
        })
    }

    /// Whether SimGrid's dialects lack it altogether.
    pub fn is_native(self) -> bool {
        match self {
            Self::Declare(verb) => verb != DeclareVerb::Approximation,
            Self::Message(_, Start::Persistent) | Self::Probe | Self::Free | Self::File(..) => true,
            _ => false,
        }
    }

    /// The fields that it takes, if it needs several.
    pub fn usage(self, has_tags: bool) -> Option<&'static str> {
        use CollectiveKind::*;
        Some(match self {
            Self::Message(Mode::Receive, _) if has_tags => "SRC TAG COUNT [TYPE]",
            Self::Message(Mode::Receive, _) => "SRC COUNT [TYPE]",
            Self::Message(..) if has_tags => "DST TAG COUNT [TYPE]",
            Self::Message(..) => "DST COUNT [TYPE]",
            Self::Exchange(_) => "SCOUNT DST RCOUNT SRC [STYPE RTYPE]",
            Self::Probe => "SRC TAG",
            Self::Wait | Self::Test => "SRC DST TAG",
            Self::Location => "FILE LINE",
            Self::OneSided(WindowVerb::Access(_)) => "TARGET BYTES",
            Self::Declare(DeclareVerb::Intercomm) => "ID RANKS REMOTE_RANKS",
            Self::Declare(DeclareVerb::Site) => "ID FUNCTION [FILE LINE]",
            Self::Declare(DeclareVerb::Approximation) => "KIND COUNT MESSAGE",
            Self::Collective(kind, _) => match kind {
                Barrier => return None,
                Bcast => "COUNT [ROOT [TYPE]]",
                Reduce => "COUNT FLOPS [ROOT [TYPE]]",
                Allreduce | Scan | Exscan | ReduceScatterBlock => "COUNT FLOPS [TYPE]",
                Gather | Scatter => "SCOUNT RCOUNT [ROOT [STYPE [RTYPE]]]",
                Allgather | Alltoall => "SCOUNT RCOUNT [STYPE [RTYPE]]",
                Gatherv => "SCOUNT RCOUNT... [ROOT [STYPE [RTYPE]]]",
                Scatterv => "SCOUNT... RCOUNT [ROOT [STYPE [RTYPE]]]",
                Allgatherv => "SCOUNT RCOUNT... [STYPE RTYPE]",
                Alltoallv => "STOTAL SCOUNT... RTOTAL RCOUNT... [STYPE [RTYPE]]",
                ReduceScatter => "RCOUNT... FLOPS [TYPE]",
            },
            _ => return None,
        })
    }
}
