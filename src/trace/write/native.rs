//! Writes the native format.

use std::io::{self, Write};

use super::fields::{
    Amount, Named, Size, Tag, collective_fields, location_fields, option, rank_list,
};
use crate::trace::Trace;
use crate::trace::action::{
    Action, Marker, Operation, Quorum, Request, RequestSet, Transfer, WindowCall,
};
use crate::trace::scan::HEADER;
use crate::units::Bytes;

/// Writes a trace in the native format, whole or a few ranks to a file.
pub struct NativeWriter<'t> {
    trace: &'t Trace,
    /// The `comm` and `window` lines, without their rank.
    declarations: Vec<String>,
    /// Which of them each rank makes. They pair up in order, so it makes them all at its start.
    declared: Vec<Vec<u32>>,
}

impl<'t> NativeWriter<'t> {
    /// Works out what each rank must declare.
    pub fn new(trace: &'t Trace) -> Self {
        let communicators = trace.communicators();
        let comm_lines =
            communicators.iter().enumerate().skip(1).map(|(id, members)| {
                (format!("comm {id} {}", rank_list(members.ranks())), members)
            });
        let window_lines = trace.windows().iter().enumerate().map(|(window, id)| {
            (format!("window {window}{}", option("comm", *id)), &communicators[*id as usize])
        });
        let (mut declarations, mut declared) =
            (Vec::new(), vec![Vec::new(); trace.ranks() as usize]);
        for (line, members) in comm_lines.chain(window_lines) {
            members
                .ranks()
                .iter()
                .for_each(|rank| declared[*rank as usize].push(declarations.len() as u32));
            declarations.push(line);
        }
        Self { trace, declarations, declared }
    }

    /// Writes the header and the lines of these ranks.
    pub fn write(&self, ranks: std::ops::Range<u32>, out: &mut impl Write) -> io::Result<()> {
        let trace = self.trace;
        writeln!(out, "{HEADER} 1 ranks={}", trace.ranks())?;
        for caveat in trace.caveats() {
            writeln!(out, "# In the original, {}.", caveat.kind.describe().1)?;
        }
        for rank in ranks {
            for line in &self.declared[rank as usize] {
                writeln!(out, "{rank} {}", self.declarations[*line as usize])?;
            }
            let mut writer = Native { trace, rank, out };
            trace.program(rank).actions().try_for_each(|action| writer.action(action))?;
        }
        Ok(())
    }
}

struct Native<'w, W> {
    trace: &'w Trace,
    rank: u32,
    out: &'w mut W,
}

/// An id that no slot has, for a request that is freed at once.
const SCRATCH_ID: u32 = u32::MAX;

impl<W: Write> Native<'_, W> {
    fn action(&mut self, action: Action<'_>) -> io::Result<()> {
        let (rank, name) = (self.rank, action.name());
        match action {
            Action::Marker(Marker::Init | Marker::Finalize) => writeln!(self.out, "{rank} {name}"),
            Action::Marker(Marker::Bookkeeping) => Ok(()),
            Action::Marker(Marker::Skipped) => writeln!(self.out, "{rank} unmodelled"),
            Action::Compute(flops) => writeln!(self.out, "{rank} compute {}", Amount(flops.0)),
            Action::Sleep(duration) => writeln!(self.out, "{rank} sleep {}", Amount(duration.0)),
            Action::Wait(slot) => writeln!(self.out, "{rank} wait req={slot}"),
            Action::WaitAnonymous(count) => writeln!(self.out, "{rank} waitall {count}"),
            Action::Transfer(transfer, request) => self.transfer(transfer, request),
            Action::Operation(operation, request) => self.operation(name, &operation, request),
        }
    }

    fn transfer(&mut self, transfer: Transfer, request: Request) -> io::Result<()> {
        let name = Action::Transfer(transfer, request).name();
        write!(
            self.out,
            "{} {name} {} {} {}",
            self.rank,
            Named(transfer.peer),
            Tag(&transfer),
            Size(&transfer)
        )?;
        self.end(transfer.communicator, request)
    }

    /// Ends the line of a call with its communicator and request.
    fn end(&mut self, communicator: u32, request: Request) -> io::Result<()> {
        write!(self.out, "{}", option("comm", communicator))?;
        match request {
            Request::Blocking | Request::Anonymous => writeln!(self.out),
            Request::Named(slot) => writeln!(self.out, " req={slot}"),
            Request::Dropped => {
                writeln!(self.out, " req={SCRATCH_ID}\n{} free req={SCRATCH_ID}", self.rank)
            }
        }
    }

    fn requests(&mut self, verb: &str, requests: &RequestSet) -> io::Result<()> {
        write!(
            self.out,
            "{} {verb}{}",
            self.rank,
            ["all", "any", "some"][requests.quorum as usize]
        )?;
        if verb == "wait"
            && (requests.anonymous > 0 || requests.named.is_empty())
            && requests.quorum == Quorum::All
        {
            write!(self.out, " {}", requests.anonymous)?;
        }
        for (position, slot) in requests.named.iter().enumerate() {
            write!(self.out, "{}{slot}", if position == 0 { " req=" } else { "," })?;
        }
        writeln!(self.out)
    }

    fn operation(&mut self, name: &str, operation: &Operation, request: Request) -> io::Result<()> {
        let rank = self.rank;
        match operation {
            Operation::WideTransfer(transfer) => self.transfer(*transfer, request),
            Operation::Location(location) => {
                writeln!(self.out, "{rank} location {}", location_fields(location))
            }
            Operation::Exchange { send, receive } => {
                write!(
                    self.out,
                    "{rank} {name} {} {} {} {}",
                    Size(send),
                    Named(send.peer),
                    Size(receive),
                    Named(receive.peer)
                )?;
                write!(self.out, " stag={} rtag={}", Tag(send), Tag(receive))?;
                self.end(send.communicator, request)
            }
            Operation::Probe(pattern) => {
                write!(self.out, "{rank} probe {} {}", Named(pattern.peer), Tag(pattern))?;
                self.end(pattern.communicator, request)
            }
            Operation::Batch(batch) => batch
                .iter()
                .try_for_each(|(transfer, slot)| self.transfer(*transfer, Request::Named(*slot))),
            Operation::File(_) => Err(io::ErrorKind::Unsupported.into()),
            Operation::Wait(requests) => self.requests("wait", requests),
            Operation::Test { requests, .. }
                if requests.named.is_empty() && requests.anonymous == 0 =>
            {
                Ok(())
            }
            Operation::Test { requests, then_wait: None } => self.requests("test", requests),
            Operation::Test { requests, then_wait: Some(last) } => {
                self.requests("test", requests)?;
                self.requests("wait", last)
            }
            Operation::Collective(call) => {
                write!(self.out, "{rank} {name}{}", collective_fields(self.trace, call, 0))?;
                if call.element != 1 {
                    write!(self.out, " unit={}", call.element)?;
                }
                self.end(call.communicator, request)
            }
            Operation::Window(window, call) => {
                write!(self.out, "{rank} {name}")?;
                match call {
                    WindowCall::Access(_, target, Bytes(bytes)) => {
                        write!(self.out, " {} {bytes}", Named(*target))?
                    }
                    WindowCall::Flush(Some(target)) | WindowCall::Unlock(Some(target)) => {
                        write!(self.out, " {target}")?
                    }
                    WindowCall::Lock { target: Some(target), exclusive } => {
                        write!(
                            self.out,
                            " {target} {}",
                            if *exclusive { "exclusive" } else { "shared" }
                        )?;
                    }
                    WindowCall::Post(ranks) | WindowCall::Start(ranks) => {
                        write!(self.out, " {}", rank_list(ranks))?
                    }
                    _ => {}
                }
                write!(self.out, "{}", option("win", *window))?;
                self.end(0, if request == Request::Dropped { Request::Anonymous } else { request })
            }
        }
    }
}
