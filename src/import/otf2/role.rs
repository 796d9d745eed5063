//! What the name of a region says about the MPI call that it stands for.

use crate::trace::{Access, CollectiveKind, Mode};

/// What an MPI call is for, as far as its events leave that open.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Init,
    Finalize,
    Send(Mode),
    BeginSend(Mode),
    BeginReceive,
    Exchange,
    /// `MPI_Start`, or `MPI_Startall`.
    Start,
    /// A wait or a test of any kind.
    Completion,
    Collective,
    BeginCollective(CollectiveKind),
    /// Makes a persistent request whose starts may leave no event.
    PrepareOpaque,
    Access(Access),
    Window(WindowRole),
    /// It moves data, and no event says how.
    Opaque,
    /// It does not communicate, or its events say all.
    Plain,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum WindowRole {
    Fence,
    Free,
    Post,
    Start,
    Complete,
    Wait,
    Flush,
}

impl Role {
    /// Nothing if the region is one of the program's own functions. EZTrace names the calls of
    /// Fortran `mpi_send_`, and TAU writes `MPI_Send()`.
    pub fn of(region: &str) -> Option<Self> {
        let name = region.get(..4)?.eq_ignore_ascii_case("mpi_").then(|| &region[4..])?;
        let name = name.trim_end_matches(['_', '(', ')', ' ']).to_ascii_lowercase();
        // MPI 4 has a twin of most calls for large counts.
        Some(Self::of_call(name.strip_suffix("_c").unwrap_or(&name)))
    }

    fn of_call(name: &str) -> Self {
        match name {
            "init" | "init_thread" => Self::Init,
            "finalize" => Self::Finalize,
            "ssend" => Self::Send(Mode::SynchronousSend),
            "bsend" => Self::Send(Mode::BufferedSend),
            "isend" | "irsend" => Self::BeginSend(Mode::Send),
            "issend" => Self::BeginSend(Mode::SynchronousSend),
            "ibsend" => Self::BeginSend(Mode::BufferedSend),
            "irecv" => Self::BeginReceive,
            "sendrecv" | "sendrecv_replace" | "isendrecv" | "isendrecv_replace" => Self::Exchange,
            "start" | "startall" => Self::Start,
            "wait" | "waitall" | "waitany" | "waitsome" => Self::Completion,
            "test" | "testall" | "testany" | "testsome" => Self::Completion,
            "psend_init" | "precv_init" => Self::PrepareOpaque,
            "put" | "rput" => Self::Access(Access::Put),
            "get" | "rget" => Self::Access(Access::Get),
            "accumulate" | "raccumulate" => Self::Access(Access::Accumulate),
            "get_accumulate" | "rget_accumulate" => Self::Access(Access::GetAccumulate),
            "fetch_and_op" => Self::Access(Access::FetchAndOp),
            "compare_and_swap" => Self::Access(Access::CompareAndSwap),
            "win_fence" => Self::Window(WindowRole::Fence),
            "win_free" => Self::Window(WindowRole::Free),
            "win_post" => Self::Window(WindowRole::Post),
            "win_start" => Self::Window(WindowRole::Start),
            "win_complete" => Self::Window(WindowRole::Complete),
            "win_wait" | "win_test" => Self::Window(WindowRole::Wait),
            _ if name.starts_with("win_flush") => Self::Window(WindowRole::Flush),
            _ => Self::of_family(name),
        }
    }

    fn of_family(name: &str) -> Self {
        const OPAQUE: [&str; 6] =
            ["neighbor_", "ineighbor_", "file_read", "file_write", "file_iread", "file_iwrite"];
        let collective = |name: &str| match name {
            "alltoallw" => Some(CollectiveKind::Alltoallv),
            _ => CollectiveKind::from_name(name),
        };
        if OPAQUE.iter().any(|family| name.starts_with(family)) {
            Self::Opaque
        } else if collective(name).is_some() {
            Self::Collective
        } else if let Some(kind) = name.strip_prefix('i').and_then(collective) {
            Self::BeginCollective(kind)
        } else if name.strip_suffix("_init").and_then(collective).is_some() {
            Self::PrepareOpaque
        } else {
            Self::Plain
        }
    }

    /// The mode of a send that this call makes. A persistent send has lost its own.
    pub fn send_mode(self) -> Mode {
        match self {
            Self::Send(mode) | Self::BeginSend(mode) => mode,
            _ => Mode::Send,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_writer_has_its_own_spelling() {
        for name in ["MPI_Issend", "mpi_issend_", "MPI_Issend()  ", "MPI_Issend_c"] {
            assert_eq!(Role::of(name), Some(Role::BeginSend(Mode::SynchronousSend)), "{name}");
        }
        assert_eq!(Role::of("MPI_Iscan"), Some(Role::BeginCollective(CollectiveKind::Scan)));
        assert_eq!(Role::of("MPI_Reduce_local"), Some(Role::Plain));
        assert_eq!(Role::of("mpié"), None);
        assert_eq!(Role::of("exchange_halo"), None);
    }
}
