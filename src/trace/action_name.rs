//! What each action is called, in results and in the native format.

use super::action::{Action, Direction, FileAccess, Marker, Mode, Operation, Request, WindowCall};

impl Action<'_> {
    /// The name of the MPI call, or of the activity, in lower case.
    pub fn name(&self) -> &'static str {
        match *self {
            Self::Marker(Marker::Init) => "init",
            Self::Marker(Marker::Finalize) => "finalize",
            Self::Marker(Marker::Bookkeeping) => "bookkeeping",
            Self::Marker(Marker::Skipped) => "skipped",
            Self::Compute(_) => "compute",
            Self::Sleep(_) => "sleep",
            Self::Transfer(transfer, request) => transfer.mode.name(request),
            Self::Wait(_) => "wait",
            Self::WaitAnonymous(_) => "waitall",
            Self::Operation(ref operation, request) => operation.name(request),
        }
    }
}

/// `immediate` without its `i` if the call blocks.
pub(super) fn blocking_or(immediate: &'static str, request: Request) -> &'static str {
    &immediate[usize::from(request == Request::Blocking)..]
}

impl Mode {
    pub(super) fn name(self, request: Request) -> &'static str {
        let immediate = match self {
            Self::Send => "isend",
            Self::SynchronousSend => "issend",
            Self::BufferedSend => "ibsend",
            Self::Receive | Self::PolledReceive => "irecv",
        };
        blocking_or(immediate, request)
    }
}

impl Operation {
    fn name(&self, request: Request) -> &'static str {
        match self {
            Self::Location(_) => "location",
            Self::Exchange { .. } => blocking_or("isendrecv", request),
            Self::Probe(_) => "probe",
            Self::Batch(_) => "startall",
            Self::Wait(requests) => ["waitall", "waitany", "waitsome"][requests.quorum as usize],
            Self::Test { requests, .. } if requests.named.len() == 1 => "test",
            Self::Test { requests, .. } => {
                ["testall", "testany", "testsome"][requests.quorum as usize]
            }
            Self::Collective(call) => blocking_or(call.kind.immediate_name(), request),
            Self::Window(_, call) => call.name(),
            Self::File(access) => blocking_or(access.immediate_name(), request),
        }
    }
}

impl FileAccess {
    pub(super) fn immediate_name(&self) -> &'static str {
        match (self.direction, self.communicator) {
            (Direction::Read, None) => "ifile_read",
            (Direction::Read, Some(_)) => "ifile_read_all",
            (Direction::Write, None) => "ifile_write",
            (Direction::Write, Some(_)) => "ifile_write_all",
        }
    }
}

impl WindowCall {
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Access(access, ..) => access.into(),
            Self::Flush(Some(_)) => "flush",
            Self::Flush(None) => "flush_all",
            Self::Fence => "fence",
            Self::Post(_) => "win_post",
            Self::Start(_) => "win_start",
            Self::Complete(_) => "win_complete",
            Self::Wait(_) => "win_wait",
            Self::Lock { target: Some(_), .. } => "lock",
            Self::Lock { target: None, .. } => "lock_all",
            Self::Unlock(Some(_)) => "unlock",
            Self::Unlock(None) => "unlock_all",
        }
    }
}
