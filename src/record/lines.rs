//! Spells a rank's actions in the native trace format.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};

use super::event::{ANY_TAG, Envelope, Message, Operation, Peer};
use super::ids::Ids;
use super::scopes::Scope;
use crate::trace::CollectiveKind;
use crate::units::Speed;

/// The text of one rank, written a line at a time.
pub(super) struct Lines {
    /// What has not been taken away yet.
    pub text: String,
    /// How often each `unmodelled` mark was written.
    pub marks: BTreeMap<String, u64>,
    pub actions: u64,
    rank: String,
    flops_per_nanosecond: f64,
    unwritten_nanoseconds: u64,
    request_ids: Ids,
}

impl Lines {
    pub fn new(rank: u32, speed: Speed) -> Self {
        Self {
            text: String::new(),
            marks: BTreeMap::new(),
            actions: 0,
            rank: format!("{rank} "),
            flops_per_nanosecond: speed.0 / 1e9,
            unwritten_nanoseconds: 0,
            request_ids: Ids::default(),
        }
    }

    /// Written before the next action, so that calls which leave no line do not split it.
    pub fn compute(&mut self, nanoseconds: u64) {
        self.unwritten_nanoseconds = self.unwritten_nanoseconds.saturating_add(nanoseconds);
    }

    pub fn action(&mut self, action: fmt::Arguments<'_>) {
        let nanoseconds = std::mem::take(&mut self.unwritten_nanoseconds);
        let flops = (nanoseconds as f64 * self.flops_per_nanosecond).round() as u64;
        if flops > 0 {
            self.line(format_args!("compute {flops}"));
        }
        self.line(action);
    }

    fn line(&mut self, action: fmt::Arguments<'_>) {
        self.actions += 1;
        self.text.push_str(&self.rank);
        self.text.write_fmt(action).expect("a String takes any text");
        self.text.push('\n');
    }

    pub fn unmodelled(&mut self, what: &str) {
        self.action(format_args!("unmodelled {what}"));
        *self.marks.entry(what.to_owned()).or_default() += 1;
    }

    pub fn wait(&mut self, ids: &[u32]) {
        match ids {
            [] => {}
            [id] => self.action(format_args!("wait req={id}")),
            _ => self.action(format_args!("waitall req={}", Joined(ids, ","))),
        }
        ids.iter().for_each(|id| self.request_ids.release(*id));
    }

    pub fn free(&mut self, ids: &[u32]) {
        for id in ids {
            self.action(format_args!("free req={id}"));
            self.request_ids.release(*id);
        }
    }

    /// Writes the operation, and returns the ids of the requests that it leaves pending. Nothing
    /// is returned if it does not fit its communicator or window.
    pub fn operation(
        &mut self,
        operation: &Operation,
        scope: &Scope,
        blocking: bool,
    ) -> Option<Vec<u32>> {
        let comm = Key("comm", scope.id);
        let spell = |message: &Message| Some((in_job(scope, message.envelope)?, message.bytes));
        let i = if blocking { "" } else { "i" };
        let mut write = |action: fmt::Arguments<'_>| {
            if blocking {
                self.action(action);
                return Vec::new();
            }
            let id = self.request_ids.take();
            self.action(format_args!("{action} req={id}"));
            vec![id]
        };
        Some(match operation {
            Operation::Send { verb, message } => {
                let (to, bytes) = spell(message)?;
                write(format_args!("{i}{verb} {to} {bytes}{comm}"))
            }
            Operation::Receive(message) => {
                let (from, bytes) = spell(message)?;
                write(format_args!("{i}recv {from} {bytes}{comm}"))
            }
            Operation::Exchange { sent, received } => {
                let ((to, sent), (from, room)) = (spell(sent)?, spell(received)?);
                let (stag, rtag) = (Tag(to.tag), Tag(from.tag));
                let (to, from) = (to.peer, from.peer);
                write(format_args!(
                    "{i}sendrecv {sent} {to} {room} {from} stag={stag} rtag={rtag}{comm}"
                ))
            }
            Operation::Collective { kind, root, unit, sizes } => {
                write(format_args!("{i}{}{comm}", collective(*kind, *root, *unit, sizes, scope)?))
            }
            Operation::Transfer { verb, target, bytes } => {
                let (target, window) = (scope.in_job(*target)?, Key("win", scope.id));
                write(format_args!("{verb} {target} {bytes}{window}"))
            }
            Operation::Neighbours { received, sent } => {
                let real = |message: &&Message| message.envelope.peer != Peer::Null;
                let send = |&message| Operation::Send { verb: "send", message };
                let receives = received.iter().filter(real).copied().map(Operation::Receive);
                let mut ids = Vec::new();
                for part in receives.chain(sent.iter().filter(real).map(send)) {
                    ids.extend(self.operation(&part, scope, false)?);
                }
                if blocking {
                    self.wait(&std::mem::take(&mut ids));
                }
                ids
            }
        })
    }
}

/// The envelope with its peer as a rank of the job.
pub(super) fn in_job(scope: &Scope, envelope: Envelope) -> Option<Envelope> {
    let peer = scope.in_job(envelope.peer)?;
    Some(Envelope { peer, tag: if peer == Peer::Null { 0 } else { envelope.tag } })
}

fn collective(
    kind: CollectiveKind,
    root: u32,
    unit: u64,
    sizes: &[u64],
    scope: &Scope,
) -> Option<String> {
    use CollectiveKind::*;
    let root = scope.in_job(Peer::Rank(root))?;
    let (sizes, unit) = match unit {
        0 => (&vec![0; sizes.len()][..], 1),
        _ => (sizes, unit),
    };
    let all = Joined(sizes, " ");
    Some(match kind {
        Barrier => kind.to_string(),
        Bcast | Gatherv | Scatterv => format!("{kind} {all} {root}"),
        Gather | Scatter => format!("{kind} {all} {all} {root}"),
        Allgather | Alltoall => format!("{kind} {all} {all}"),
        Allgatherv => format!("{kind} {all}"),
        Alltoallv => {
            let (sent, received) = sizes.split_at(sizes.len() / 2);
            let total = |sizes: &[u64]| sizes.iter().copied().fold(0, u64::saturating_add);
            let (out, into) = (Joined(sent, " "), Joined(received, " "));
            format!("{kind} {} {out} {} {into}", total(sent), total(received))
        }
        Reduce => format!("{kind} {all} 0 {root} unit={unit}"),
        Allreduce | Scan | Exscan => format!("{kind} {all} 0 unit={unit}"),
        ReduceScatter | ReduceScatterBlock => format!("reducescatter {all} 0 unit={unit}"),
    })
}

/// ` KEY=ID`, or nothing for the default id.
pub(super) struct Key(pub &'static str, pub u32);

impl Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.1 == 0 { Ok(()) } else { write!(out, " {}={}", self.0, self.1) }
    }
}

/// A `RANKS` list, with runs as ranges: `0,4-7,16-30:2`.
pub(super) struct RankList<'a>(pub &'a [u32]);

impl Display for RankList<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rest = self.0;
        while let [first, others @ ..] = rest {
            let stride = others.first().map_or(0, |second| second.saturating_sub(*first));
            let in_step =
                |pair: &&[u32]| stride > 0 && pair[1].checked_sub(pair[0]) == Some(stride);
            let steps = Some(rest.windows(2).take_while(in_step).count()).filter(|n| *n >= 2);
            match (steps.map(|steps| rest[steps]), stride) {
                (None, _) => write!(out, "{first}")?,
                (Some(last), 1) => write!(out, "{first}-{last}")?,
                (Some(last), _) => write!(out, "{first}-{last}:{stride}")?,
            }
            rest = &others[steps.unwrap_or(0)..];
            out.write_str(if rest.is_empty() { "" } else { "," })?;
        }
        Ok(())
    }
}

struct Joined<'a, T>(&'a [T], &'static str);

impl<T: Display> Display for Joined<'_, T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(index, item)| {
            out.write_str(if index == 0 { "" } else { self.1 })?;
            item.fmt(out)
        })
    }
}

struct Tag(i32);

impl Display for Tag {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == ANY_TAG { out.write_str("any") } else { self.0.fmt(out) }
    }
}

impl Display for Peer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rank(rank) => rank.fmt(out),
            Self::Any => out.write_str("any"),
            Self::Null => out.write_str("null"),
        }
    }
}

impl Display for Envelope {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.peer, Tag(self.tag))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_of_ranks_become_ranges() {
        let spell = |ranks: &[u32]| RankList(ranks).to_string();
        assert_eq!(spell(&[0, 4, 5, 6, 7, 16, 18, 20]), "0,4-7,16-20:2");
        assert_eq!(spell(&[3, 2, 1, 0]), "3,2,1,0");
        assert_eq!(spell(&[0, 2]), "0,2");
        assert_eq!(spell(&[]), "");
    }
}
