//! A run, reduced to what a page can show: lanes of a timeline, a traffic matrix, message sizes.

use super::Roster;
use crate::replay::{ActionSpan, FlowActivity, Observer};
use crate::trace::{Action, Operation, WindowCall};
use crate::units::{Bytes, Time};

/// With more ranks than this, neighbours share a lane.
const LANES: u32 = 256;
/// The same for a row of the matrix.
const MATRIX_SIDE: u32 = 128;
/// With more actions that take time, only their shares of each slice of time are kept.
const SPANS: usize = 280_000;
/// Slices in all lanes together, and in one.
const CELLS: usize = 230_000;
const SLICES: usize = 16_384;

/// What an action's time goes to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Occupation {
    /// `compute` lines.
    Compute,
    /// `sleep` lines.
    Sleep,
    /// Messages, waits, tests and one-sided calls.
    PointToPoint,
    /// Blocking collectives.
    Collective,
}

impl Occupation {
    /// Whether it is the program's own time, and not MPI's.
    pub fn is_work(self) -> bool {
        matches!(self, Self::Compute | Self::Sleep)
    }

    /// That of an action; the wait after the last one is for messages.
    pub fn of(action: Option<&Action<'_>>) -> Self {
        match action {
            Some(Action::Compute(_)) => Self::Compute,
            Some(Action::Sleep(_)) => Self::Sleep,
            Some(Action::Operation(operation, _))
                if matches!(
                    **operation,
                    Operation::Collective(_) | Operation::Window(_, WindowCall::Fence)
                ) =>
            {
                Self::Collective
            }
            _ => Self::PointToPoint,
        }
    }
}

/// An action that takes time.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Span {
    /// What it is called.
    pub name: &'static str,
    /// What its time goes to.
    pub occupation: Occupation,
    /// When it begins.
    pub start: Time,
    /// When it is over.
    pub end: Time,
}

/// What the ranks do over time.
#[derive(Debug, Clone, PartialEq)]
pub enum Lanes {
    /// For each rank, every action that takes time.
    Actions(Vec<Vec<Span>>),
    /// For each lane and each equal slice of the run, the share of each [`Occupation`].
    Shares(Vec<Vec<[f64; 4]>>),
}

/// The messages whose size has a given number of binary digits.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct SizeClass {
    /// How many there are.
    pub messages: u64,
    /// Their bytes.
    pub bytes: Bytes,
}

/// The observer that draws a run, in a size that does not depend on the run's.
pub struct Picture<'a> {
    roster: &'a Roster<'a>,
    makespan: Time,
    /// How many processes share a lane.
    pub lane_ranks: u32,
    /// Empty once there are too many.
    spans: Vec<Vec<Span>>,
    span_count: usize,
    /// By how much each share changes from one slice to the next, so that a long action costs no
    /// more than a short one.
    changes: Vec<Vec<[f64; 4]>>,
    slices: usize,
    /// How many processes share a row or a column of the matrix.
    pub matrix_ranks: u32,
    /// Bytes, by sender and then by receiver.
    pub matrix: Vec<Vec<Bytes>>,
    /// From 0 digits, the empty messages.
    pub sizes: [SizeClass; 65],
}

impl<'a> Picture<'a> {
    /// For a replay that is known to end at `makespan`.
    pub fn new(roster: &'a Roster<'a>, makespan: Time) -> Self {
        let processes = roster.processes();
        let (lane_ranks, matrix_ranks) =
            (processes.div_ceil(LANES), processes.div_ceil(MATRIX_SIDE));
        let [lanes, side] =
            [lane_ranks, matrix_ranks].map(|ranks| processes.div_ceil(ranks) as usize);
        let slices = SLICES.min(CELLS / lanes);
        Self {
            roster,
            makespan,
            lane_ranks,
            spans: vec![Vec::new(); if lane_ranks == 1 { lanes } else { 0 }],
            span_count: 0,
            changes: vec![vec![[0.0; 4]; slices + 2]; lanes],
            slices,
            matrix_ranks,
            matrix: vec![vec![Bytes(0); side]; side],
            sizes: [SizeClass::default(); 65],
        }
    }

    /// The timeline, once the replay is over.
    pub fn lanes(&self) -> Lanes {
        if !self.spans.is_empty() {
            return Lanes::Actions(self.spans.clone());
        }
        let lane = |(number, changes): (u32, &Vec<[f64; 4]>)| {
            let ranks = self.lane_ranks.min(self.roster.processes() - number * self.lane_ranks);
            let shares = changes[..self.slices].iter().scan([0.0; 4], |sums, change| {
                *sums = std::array::from_fn(|part| sums[part] + change[part]);
                Some(sums.map(|sum| sum / f64::from(ranks)))
            });
            shares.collect()
        };
        Lanes::Shares((0..).zip(&self.changes).map(lane).collect())
    }
}

impl Observer for Picture<'_> {
    fn action(&mut self, span: &ActionSpan) {
        if span.end == span.start {
            return;
        }
        let occupation = Occupation::of(span.call);
        self.span_count += 1;
        if self.span_count > SPANS {
            self.spans.clear();
        } else if let Some(lane) = self.spans.get_mut(span.process as usize) {
            lane.push(Span { name: span.label.name, occupation, start: span.start, end: span.end });
        }
        let part = occupation as usize;
        let changes = &mut self.changes[(span.process / self.lane_ranks) as usize];
        for (time, sign) in [(span.start, 1.0), (span.end, -1.0)] {
            let position = (time.0 / self.makespan.0).min(1.0) * self.slices as f64;
            let slice = position as u32;
            let past = position - f64::from(slice);
            changes[slice as usize][part] += sign * (1.0 - past);
            changes[slice as usize + 1][part] += sign * past;
        }
    }

    fn departure(&mut self, flow: &FlowActivity, _time: Time) {
        let [row, column] =
            [flow.source, flow.destination].map(|process| (process / self.matrix_ranks) as usize);
        self.matrix[row][column] += flow.bytes;
        let class = &mut self.sizes[(u64::BITS - flow.bytes.0.leading_zeros()) as usize];
        class.messages += 1;
        class.bytes += flow.bytes;
    }
}
