//! Turns a draft into a trace, one rank after another. Every format ends here.
//!
//! `walk` goes through a rank's lines. It has each distinct one decoded into a [`Call`], and `lower`
//! checks that and makes it a step. `emit` writes the steps as actions, while `requests` ties each
//! wait to its requests.
//!
//! Some things show only in a whole trace, such as what an undecided source stands for. They are
//! worked out from a first trace as [`Inferences`], and the draft is assembled again with them.

mod emit;
mod epochs;
mod facts;
mod inferences;
mod lower;
mod registry;
mod requests;
mod scope;
mod step;
mod undecided;
mod walk;

pub(super) use inferences::{ExchangeTags, Inferences, KeyReading};
pub(super) use scope::{GroupSizes, Scope};
pub(super) use step::{Decoded, Decoder};

use super::action::ActionId;
use super::draft::{Draft, Stretch};
use super::error::{Fault, TraceProblem};
use super::limits;
use super::options::{Dialect, ReadOptions};
use super::source::Source;
use super::whole::{Header, Trace};
use emit::{Emitter, Output};
use lower::Rules;
use requests::{Future, Habits, Survey};
use step::Stop;
use walk::{FaultFinder, Walker};

pub(super) struct Assembler<'a, D> {
    draft: &'a Draft,
    decoder: &'a D,
    dialect: Dialect,
    header: Header,
    options: &'a ReadOptions,
    pub inferences: Inferences,
}

impl<'a, D: Decoder> Assembler<'a, D> {
    pub fn new(
        draft: &'a Draft,
        decoder: &'a D,
        dialect: Dialect,
        header: Header,
        options: &'a ReadOptions,
    ) -> Self {
        Self { draft, decoder, dialect, header, options, inferences: Inferences::default() }
    }

    /// The trace, without its source, or else the first bad lines: at least one.
    pub fn run(&self) -> Result<Trace, Vec<Fault>> {
        let Self { draft, dialect, options, ref inferences, .. } = *self;
        let rules = Rules { ranks: draft.ranks, options, inferences };
        let mut job = Job {
            dialect,
            walker: Walker::new(draft, self.decoder, rules),
            output: Output::new(draft.ranks),
            faults: FaultFinder::default(),
        };
        let mut actions = 0;
        for (rank, stretches) in draft.ranks() {
            let lines: u64 = stretches.iter().map(|(_, stretch)| stretch.lines).sum();
            if lines > limits::ACTIONS.into() {
                return Err(vec![Fault::new(TraceProblem::TooManyActions, [])]);
            }
            actions += lines;
            job.rank(rank, stretches);
            draft
                .tape
                .check()
                .and(job.output.store.make_room())
                .map_err(|error| vec![error.into()])?;
            if job.faults.is_full() {
                break;
            } else if self.header.recorded && !job.walker.has_finalized() {
                return Err(vec![incomplete(rank, lines as u32)]);
            }
        }
        match job.faults.0.is_empty() {
            true => Ok(job.into_trace(self.header, actions)),
            false => Err(job.faults.0),
        }
    }

    /// Assembles the draft again if `trace` has receives from [`UNDECIDED`](super::Peer::UNDECIDED).
    pub fn decide_sources(&mut self, trace: Trace) -> Result<Trace, Vec<Fault>> {
        if !trace.contents.undecided_sources {
            return Ok(trace);
        }
        self.inferences.sources = undecided::decide(&trace).map_err(|fault| vec![fault])?;
        drop(trace);
        self.run()
    }
}

fn incomplete(rank: u32, lines: u32) -> Fault {
    let last = lines.checked_sub(1).map(|index| ActionId { rank, index });
    let help =
        "the program may have crashed or the disk filled up, or a file is missing; record it again";
    Fault::new(TraceProblem::Incomplete(rank).help(help), Vec::from_iter(last))
}

/// One assembly of one job, under way.
struct Job<'a, D> {
    dialect: Dialect,
    walker: Walker<'a, D>,
    output: Output,
    faults: FaultFinder,
}

impl<D: Decoder> Job<'_, D> {
    fn rank(&mut self, rank: u32, stretches: &[(u32, Stretch)]) {
        let Err(Stop::Fault(first)) = self.write_rank(rank, stretches) else { return };
        // Requests cannot be followed past a bad line, but other bad lines can still be found.
        let known = self.faults.0.len();
        _ = self.walker.walk(rank, stretches, &Habits::default(), &mut self.faults);
        if self.faults.0.len() == known {
            self.faults.0.push(*first);
        }
    }

    /// Most ranks can be written in one pass. The others show it on the way, and are surveyed first.
    fn write_rank(&mut self, rank: u32, stretches: &[(u32, Stretch)]) -> Result<(), Stop> {
        let reading = self.walker.rules().inferences.keys;
        let guess = Habits::guess(rank, self.dialect, self.walker.facts().waits, reading);
        match self.emit(rank, stretches, &guess, Future::default()) {
            Err(Stop::NeedsSurvey) => {}
            done => return done,
        }
        let mut survey = Survey::new(rank, reading);
        self.walker.walk(rank, stretches, &Habits::default(), &mut survey)?;
        if survey.begin_again() {
            self.walker.walk(rank, stretches, &Habits::default(), &mut survey)?;
        }
        let (habits, future) = survey.finish()?;
        self.emit(rank, stretches, &habits, future)
    }

    fn emit(
        &mut self,
        rank: u32,
        stretches: &[(u32, Stretch)],
        habits: &Habits,
        future: Future,
    ) -> Result<(), Stop> {
        let mut emitter = Emitter::new(&mut self.output, rank, self.dialect, habits, future);
        let lines = self.walker.walk(rank, stretches, habits, &mut emitter)?;
        Ok(emitter.finish(lines.checked_sub(1).filter(|_| self.walker.is_unfinished()))?)
    }

    fn into_trace(self, header: Header, actions: u64) -> Trace {
        let Self { dialect, walker, output, .. } = self;
        let (facts, registry) = walker.finish();
        let mut approximations = output.approximations.into_list();
        // A converted trace carries the caveats of its original, and may raise some of them again.
        approximations.retain(|carried| {
            output.caveats.0.iter().all(|raised| raised.kind.describe().0 != carried.kind)
        });
        Trace {
            dialect,
            format: dialect.into(),
            header,
            store: output.store.finish(),
            actions,
            groups: registry.groups,
            contents: super::whole::Contents {
                unmatched_keys: output.unmatched_keys,
                ..facts.contents
            },
            wildcards: facts.wildcards,
            threads: output.threads,
            sites: registry.sites.into_iter().collect(),
            phases: output.phases.into_iter().collect(),
            skipped: output.skipped.into_iter().collect(),
            measured: output.measured,
            caveats: output.caveats,
            approximations,
            source: Source::default(),
        }
    }
}
