//! Every action as a row of CSV, written while the replay runs.

use std::io::{self, Write};

use super::csv::{io_error, text};
use crate::analysis::{Roster, WaitMeter};
use crate::replay::{ActionSpan, Match, Observer, Stall};
use crate::trace::{Action, Operation, Trace, Transfer, WindowCall};
use crate::units::{Bytes, Duration};

const COLUMNS: [&str; 13] = [
    "job",
    "rank",
    "index",
    "action",
    "start",
    "end",
    "bytes",
    "peer",
    "communicator",
    "waiting",
    "late_rank",
    "site",
    "phase",
];

/// An observer that writes a row as each action ends.
pub struct ActionLog<'a, W: Write> {
    roster: &'a Roster<'a>,
    waits: WaitMeter<'a>,
    rows: csv::Writer<W>,
    /// The first failure to write, after which nothing more is tried.
    status: csv::Result<()>,
}

impl<'a, W: Write> ActionLog<'a, W> {
    /// Writes the header.
    pub fn new(roster: &'a Roster<'a>, out: W) -> Self {
        let mut rows = csv::Writer::from_writer(out);
        let status = rows.write_record(COLUMNS);
        Self { roster, waits: WaitMeter::new(roster), rows, status }
    }

    /// Whether every row was written.
    pub fn finish(mut self) -> io::Result<()> {
        self.status.map_err(io_error)?;
        self.rows.flush()
    }
}

impl<W: Write> Observer for ActionLog<'_, W> {
    fn action_started(&mut self, span: &ActionSpan<'_>) {
        self.waits.action_started(span);
    }

    fn matched(&mut self, message: &Match) {
        self.waits.matched(message);
    }

    fn stalled(&mut self, stall: &Stall) {
        self.waits.stalled(stall);
    }

    fn action(&mut self, span: &ActionSpan<'_>) {
        let wait = self.waits.action(span);
        if self.status.is_err() {
            return;
        }
        let (roster, ActionSpan { process, action, label, start, end, .. }) = (self.roster, *span);
        let job = roster.job(process);
        let Data { bytes, peer, communicator } =
            span.call.map_or_else(Data::default, |call| Data::of(call, &job.trace));
        self.status = self.rows.serialize((
            (text(&job.name), roster.rank(process).1, action, label.name, start, end),
            (bytes, peer, communicator),
            wait.map_or(Duration::ZERO, |wait| wait.time),
            wait.and_then(|wait| wait.culprit).map(|culprit| roster.rank(culprit.process).1),
            roster.site_name(process, label.site).map(text),
            roster.phase(process, label.phase).map(text),
        ));
    }
}

/// What an action moves, and with whom, as far as its line says.
#[derive(Default)]
struct Data {
    bytes: Option<Bytes>,
    /// A rank of the job: the other end, the root or the target.
    peer: Option<u32>,
    communicator: Option<u32>,
}

impl Data {
    fn of(action: &Action<'_>, trace: &Trace) -> Self {
        if let Action::Transfer(transfer, _) = action {
            return Self::of_transfer(transfer);
        }
        match action.operation() {
            Some(Operation::Exchange { send: transfer, .. } | Operation::Probe(transfer)) => {
                Self::of_transfer(transfer)
            }
            Some(Operation::Batch(batch)) => {
                let sends = batch.iter().filter(|(transfer, _)| !transfer.mode.receives());
                Self { bytes: Some(sends.map(|(send, _)| send.bytes).sum()), ..Self::default() }
            }
            Some(Operation::Collective(call)) => {
                let members = trace.communicators()[call.communicator as usize].ranks();
                let listed = Bytes(call.counts.iter().sum::<u64>().saturating_mul(call.element));
                Self {
                    bytes: Some(if call.counts.is_empty() { call.bytes() } else { listed }),
                    peer: call.kind.has_root().then(|| members[call.root as usize]),
                    communicator: Some(call.communicator),
                }
            }
            Some(Operation::Window(window, call)) => {
                let (bytes, peer) = match call {
                    WindowCall::Access(_, target, bytes) => (Some(*bytes), target.rank()),
                    WindowCall::Flush(target)
                    | WindowCall::Unlock(target)
                    | WindowCall::Lock { target, .. } => (None, *target),
                    _ => (None, None),
                };
                Self { bytes, peer, communicator: Some(trace.windows()[*window as usize]) }
            }
            Some(Operation::File(access)) => {
                Self { bytes: Some(access.bytes), peer: None, communicator: access.communicator }
            }
            _ => Self::default(),
        }
    }

    fn of_transfer(transfer: &Transfer) -> Self {
        Self {
            bytes: Some(transfer.bytes).filter(|bytes| *bytes != Transfer::ANY_SIZE),
            peer: transfer.peer.rank(),
            communicator: Some(transfer.communicator),
        }
    }
}
