//! The fields that both written dialects have.

use std::fmt::{self, Display, Write};

use crate::trace::action::{ANY_TAG, Collective, Mode, Peer, Transfer};
use crate::trace::{CollectiveKind as Kind, Trace, limits};

/// Flops or seconds, in the fewest digits that read back the same.
pub(super) struct Amount(pub f64);

impl Display for Amount {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            whole if whole == whole as u32 as f64 => (whole as u32).fmt(out),
            plain @ 1e-3..1e12 => plain.fmt(out),
            other => write!(out, "{other:e}"),
        }
    }
}

/// A peer, with the native format's words for the special ones.
pub(super) struct Named(pub Peer);

impl Display for Named {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Peer::ANY => out.write_str("any"),
            Peer::NULL => out.write_str("null"),
            Peer(rank) => rank.fmt(out),
        }
    }
}

pub(super) struct Tag<'t>(pub &'t Transfer);

impl Display for Tag<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.tag == ANY_TAG { out.write_str("any") } else { self.0.tag.fmt(out) }
    }
}

/// The bytes of a send, or the room of a receive.
pub(super) struct Size<'t>(pub &'t Transfer);

impl Display for Size<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.mode {
            Mode::PolledReceive => out.write_str("-1"),
            _ => self.0.bytes.0.min(limits::BYTES).fmt(out),
        }
    }
}

/// ` key=id`, or nothing for the default id 0.
pub(super) fn option(key: &str, id: u32) -> String {
    if id == 0 { String::new() } else { format!(" {key}={id}") }
}

pub(super) fn location_fields(location: &str) -> String {
    location.rsplit_once(':').map(|(file, line)| format!("{file} {line}")).unwrap_or_default()
}

/// `0,4-7,16-30:2`.
pub(super) fn rank_list(mut ranks: &[u32]) -> String {
    let mut parts = Vec::new();
    while let Some(&first) = ranks.first() {
        let stride = ranks.get(1).map_or(0, |second| second.saturating_sub(first));
        let in_step =
            ranks.windows(2).take_while(|pair| stride > 0 && pair[0] + stride == pair[1]).count();
        let length = if in_step >= 2 { in_step + 1 } else { 1 };
        parts.push(match (length, stride) {
            (1, _) => first.to_string(),
            (_, 1) => format!("{first}-{}", ranks[length - 1]),
            _ => format!("{first}-{}:{stride}", ranks[length - 1]),
        });
        ranks = &ranks[length..];
    }
    parts.join(",")
}

/// The fields of a collective up to its datatypes, each after a space, with counts in elements.
/// A rank that stated no room gets room for `largest_block`.
pub(super) fn collective_fields(trace: &Trace, call: &Collective, largest_block: u64) -> String {
    let members = &trace.communicators()[call.communicator as usize];
    let (count, root, flops) =
        (call.count, members.ranks()[call.root as usize], Amount(call.flops().0));
    let room = call.room.map_or(largest_block, |room| room.0.div_ceil(call.element));
    let list = |counts: &[u64]| {
        let mut text = String::new();
        for member in 0..members.size() as usize {
            let _ = write!(text, " {}", counts.get(member).unwrap_or(&0));
        }
        text
    };
    let total = |counts: &[u64]| {
        counts.iter().fold(0, |sum: u64, count| sum.saturating_add(*count)).min(limits::BYTES)
    };
    match call.kind {
        Kind::Barrier => String::new(),
        Kind::Bcast => format!(" {count} {root}"),
        Kind::Reduce => format!(" {count} {flops} {root}"),
        Kind::Allreduce | Kind::Scan | Kind::Exscan => format!(" {count} {flops}"),
        Kind::Gather | Kind::Scatter => format!(" {count} {room} {root}"),
        Kind::Allgather | Kind::Alltoall => format!(" {count} {room}"),
        Kind::Gatherv => format!(" {count}{} {root}", list(&call.received)),
        Kind::Scatterv => format!("{} {room} {root}", list(&call.counts)),
        Kind::Allgatherv => format!(" {count}{}", list(&call.counts)),
        Kind::Alltoallv => format!(
            " {}{} {}{}",
            total(&call.counts),
            list(&call.counts),
            total(&call.received),
            list(&call.received)
        ),
        Kind::ReduceScatter | Kind::ReduceScatterBlock => format!("{} {flops}", list(&call.counts)),
    }
}
