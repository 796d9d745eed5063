//! Follows the epochs of one rank's one-sided communication.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::trace::action::WindowCall;
use crate::trace::error::{TraceError, TraceProblem};

/// The epochs that a rank has open, by window.
#[derive(Default)]
pub(super) struct Epochs {
    origins: FxHashMap<u32, Box<[u32]>>,
    targets: FxHashMap<u32, Box<[u32]>>,
    locks: FxHashSet<(u32, Option<u32>)>,
}

impl Epochs {
    /// Checks a call against the open epochs. One that closes an epoch gets that epoch's group.
    pub fn follow(&mut self, window: u32, call: &WindowCall) -> Result<WindowCall, TraceError> {
        let misuse = |message| Err(TraceProblem::Misuse(message).into());
        match call {
            WindowCall::Post(origins) if self.origins.insert(window, origins.clone()).is_some() => {
                misuse("the rank's last `win_post` on this window has had no `win_wait`")
            }
            WindowCall::Start(targets)
                if self.targets.insert(window, targets.clone()).is_some() =>
            {
                misuse("the rank's last `win_start` on this window has had no `win_complete`")
            }
            WindowCall::Complete(_) => match self.targets.remove(&window) {
                Some(targets) => Ok(WindowCall::Complete(targets)),
                None => misuse("`win_complete` follows no `win_start`"),
            },
            WindowCall::Wait(_) => match self.origins.remove(&window) {
                Some(origins) => Ok(WindowCall::Wait(origins)),
                None => misuse("`win_wait` follows no `win_post`"),
            },
            WindowCall::Lock { target, .. } if !self.locks.insert((window, *target)) => {
                misuse("the rank holds this lock already")
            }
            WindowCall::Unlock(target) if !self.locks.remove(&(window, *target)) => {
                misuse("the rank does not hold this lock")
            }
            _ => Ok(call.clone()),
        }
    }
}
