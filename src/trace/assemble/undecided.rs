//! SimGrid records an `irecv` from any source and one from `MPI_PROC_NULL` alike, and so do other
//! tracers. Counting the messages sent to the rank tells them apart.

use rustc_hash::FxHashMap;

use super::inferences::Sources;
use crate::trace::action::{ANY_TAG, ActionId, Peer};
use crate::trace::error::{Fault, TraceProblem};
use crate::trace::whole::Trace;

/// Messages that no other receive of the rank can take, and the undecided receives.
#[derive(Debug, Clone, Copy, Default)]
struct Balance {
    spare: i64,
    undecided: i64,
    first_undecided: Option<ActionId>,
}

impl Balance {
    fn verdict(self) -> Option<Peer> {
        match self.spare {
            ..=0 => Some(Peer::NULL),
            spare if spare == self.undecided => Some(Peer::ANY),
            _ => None,
        }
    }
}

/// Decides for whole ranks, and counts again tag by tag where that does not settle it.
pub(super) fn decide(trace: &Trace) -> Result<Sources, Fault> {
    let mut sources = Sources::default();
    let mut is_open = vec![false; trace.ranks() as usize];
    for (rank, total) in balances(trace, |rank, _| Some(rank)) {
        match total.verdict() {
            _ if total.undecided == 0 => {}
            Some(peer) => _ = sources.insert((rank, None), peer),
            None => is_open[rank as usize] = true,
        }
    }
    let mut first_unsettled = None;
    if is_open.contains(&true) {
        let by_tag = balances(trace, |rank, tag| is_open[rank as usize].then_some((rank, tag)));
        for (&(rank, tag), balance) in &by_tag {
            let Some(first) = balance.first_undecided else { continue };
            match balance.verdict().filter(|_| !by_tag.contains_key(&(rank, ANY_TAG))) {
                Some(peer) => _ = sources.insert((rank, Some(tag)), peer),
                None => first_unsettled = Some(first.min(first_unsettled.unwrap_or(first))),
            }
        }
    }
    trace.check_storage()?;
    let help =
        "write -555 for any source and -666 for no process, or record with `mpireplay record`";
    first_unsettled.map_or(Ok(sources), |action| {
        Err(Fault::new(TraceProblem::UndecidedSource(action.rank).help(help), [action]))
    })
}

/// The balances of the groups that `group` makes of receivers and tags.
fn balances<K: Eq + std::hash::Hash>(
    trace: &Trace,
    group: impl Fn(u32, i32) -> Option<K>,
) -> FxHashMap<K, Balance> {
    let mut balances = FxHashMap::<K, Balance>::default();
    trace.for_each_transfer(|action, transfer| {
        let receives = transfer.mode.receives();
        let receiver = if receives { action.rank } else { transfer.peer.0 };
        if transfer.peer != Peer::NULL
            && let Some(group) = group(receiver, transfer.tag)
        {
            let balance = balances.entry(group).or_default();
            if transfer.peer == Peer::UNDECIDED {
                balance.undecided += 1;
                balance.first_undecided.get_or_insert(action);
            } else {
                balance.spare += if receives { -1 } else { 1 };
            }
        }
    });
    balances
}
