//! What SimGrid's lines need to see of a replay: each action, and each rank's `init`.

use std::fmt::Write as _;
use std::io::{self, Write};

use super::{Channel, LogError, LogProblem};
use crate::replay::{ActionSpan, Cause, Observer, Outcome};
use crate::scenario::Scenario;
use crate::trace::{Action, Marker, Trace};
use crate::units::{Duration, Time};

const INIT: Action<'static> = Action::Marker(Marker::Init);

/// Times the replay of one trace as SimGrid does: from the last `init` of the rank that ends last.
pub struct Stopwatch<'t> {
    trace: &'t Trace,
    inits: Vec<Time>,
    last: Option<u32>,
}

impl<'t> Stopwatch<'t> {
    /// Before the replay.
    pub fn new(trace: &'t Trace) -> Self {
        Self { trace, inits: vec![Time::ZERO; trace.ranks() as usize], last: None }
    }

    /// Whether an `init` can come after time 0. If none can, the replay is faster left unobserved.
    pub fn must_observe(&self, scenario: &Scenario) -> bool {
        let starts_late = |rank| self.trace.cursor(rank).skip(1).any(|it| it == INIT);
        scenario.model.startup > Duration::ZERO || (0..self.trace.ranks()).any(starts_late)
    }

    /// The rank that ends last, and the time of its `init`.
    pub fn last_rank(&self, outcome: &Outcome) -> (u32, Time) {
        let by_end = || {
            let ends = (0..).zip(&outcome.processes).map(|(rank, process)| (rank, process.end.0));
            ends.max_by(|(_, a), (_, b)| a.total_cmp(b)).map_or(0, |(rank, _)| rank)
        };
        let rank = self.last.unwrap_or_else(by_end);
        (rank, self.inits[rank as usize])
    }
}

impl Observer for Stopwatch<'_> {
    fn action(&mut self, span: &ActionSpan) {
        if span.call == Some(&INIT) {
            self.inits[span.process as usize] = span.end;
        }
    }

    fn process_ended(&mut self, process: u32, _time: Time, _cause: Cause) {
        self.last = Some(process);
    }
}

/// The lines of one rank, without the rank and with single spaces.
#[derive(Default)]
struct Script {
    host: String,
    text: String,
    /// Where the line of the next action to end begins.
    position: usize,
}

/// An observer that writes a line as each action ends, and keeps a stopwatch informed.
pub struct ActionLines<'a, 't, W> {
    stopwatch: &'a mut Stopwatch<'t>,
    channel: &'a Channel,
    out: W,
    scripts: Vec<Script>,
    message: String,
    /// The first failure to write, after which nothing more is tried.
    status: io::Result<()>,
}

impl<'a, 't, W: Write> ActionLines<'a, 't, W> {
    /// Reads the text of every action of the stopwatch's trace.
    pub fn new(
        stopwatch: &'a mut Stopwatch<'t>,
        scenario: &Scenario,
        channel: &'a Channel,
        out: W,
    ) -> Result<Self, LogError> {
        let hosts = scenario.hosts.iter().map(|host| scenario.platform.host_name(*host));
        let mut scripts: Vec<_> = hosts.map(|host| Script { host, ..Script::default() }).collect();
        let mut found = 0;
        stopwatch.trace.source().for_each_action(|action, _, _, line| {
            let Some(Script { text, .. }) = scripts.get_mut(action.rank as usize) else {
                return false;
            };
            for field in String::from_utf8_lossy(line).split_ascii_whitespace() {
                text.push(' ');
                text.push_str(field);
            }
            text.push('\n');
            found += 1;
            true
        });
        if found != stopwatch.trace.actions() {
            return Err(LogError::from(LogProblem::Unreadable).help("save the trace to a file"));
        }
        Ok(Self { stopwatch, channel, out, scripts, message: String::new(), status: Ok(()) })
    }

    /// Whether every line was written.
    pub fn finish(self) -> io::Result<()> {
        self.status
    }
}

impl<W: Write> Observer for ActionLines<'_, '_, W> {
    fn action(&mut self, span: &ActionSpan) {
        self.stopwatch.action(span);
        let Script { host, text, position } = &mut self.scripts[span.process as usize];
        let Some((line, _)) = text[*position..].split_once('\n') else { return };
        *position += line.len() + 1;
        let is_logged = !matches!(span.call, Some(Action::Marker(Marker::Init | Marker::Finalize)));
        if is_logged && self.status.is_ok() {
            self.message.clear();
            let _ = write!(self.message, "{}{line} {:.6}", span.process, (span.end - span.start).0);
            let rank = Some((span.process, host.as_str()));
            self.status = self.channel.write(&mut self.out, span.end, rank, &self.message);
        }
    }

    fn process_ended(&mut self, process: u32, time: Time, cause: Cause) {
        self.stopwatch.process_ended(process, time, cause);
    }
}
