//! The pass that writes a rank's actions.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::epochs::Epochs;
use super::registry::number_of;
use super::requests::{Future, Habits, Resolver};
use super::step::{Lowered, Repeats, Shortcut, Step, Stop, Visitor};
use crate::trace::action::{ActionId, Operation, Request};
use crate::trace::call::Declaration;
use crate::trace::caveat::{Approximation, CaveatKind, Caveats};
use crate::trace::draft::{DraftReader, Repeat};
use crate::trace::error::{Fault, TraceError};
use crate::trace::options::Dialect;
use crate::trace::site::SiteId;
use crate::trace::store::{StoreWriter, Tag};
use crate::units::Duration;

/// What the ranks so far have come to.
pub(super) struct Output {
    pub store: StoreWriter,
    pub caveats: Caveats,
    pub approximations: Approximations,
    pub unmatched_keys: u64,
    pub phases: IndexSet<String, FxBuildHasher>,
    pub skipped: IndexSet<String, FxBuildHasher>,
    pub threads: Vec<u32>,
    pub measured: Option<Duration>,
}

impl Output {
    pub fn new(ranks: u32) -> Self {
        Self {
            store: StoreWriter::new(ranks),
            caveats: Caveats::default(),
            approximations: Approximations::default(),
            unmatched_keys: 0,
            phases: IndexSet::default(),
            skipped: IndexSet::default(),
            threads: Vec::new(),
            measured: None,
        }
    }
}

/// The count of each kind and message, in order of appearance.
#[derive(Default)]
pub(super) struct Approximations(IndexMap<(String, String), u64, FxBuildHasher>);

impl Approximations {
    fn add(&mut self, Approximation { kind, message, count }: Approximation) {
        let total = self.0.entry((kind, message)).or_default();
        *total = total.saturating_add(count);
    }

    pub fn into_list(self) -> Vec<Approximation> {
        let whole = |((kind, message), count)| Approximation { kind, message, count };
        self.0.into_iter().map(whole).collect()
    }
}

/// Whatever is counted stays here until the rank is finished, since the pass may be given up.
pub(super) struct Emitter<'e> {
    output: &'e mut Output,
    rank: u32,
    requests: Resolver<'e>,
    epochs: Epochs,
    approximations: Approximations,
}

impl<'e> Emitter<'e> {
    pub fn new(
        output: &'e mut Output,
        rank: u32,
        dialect: Dialect,
        habits: &'e Habits,
        future: Future,
    ) -> Self {
        output.store.begin_rank(rank);
        Self {
            output,
            rank,
            requests: Resolver::new(rank, dialect, habits, future),
            epochs: Epochs::default(),
            approximations: Approximations::default(),
        }
    }

    /// Ends the rank. `cut_off_at` is its last action, if it lacks its `finalize`.
    pub fn finish(mut self, cut_off_at: Option<u32>) -> Result<(), TraceError> {
        let Self { output, ref mut requests, .. } = self;
        requests.finish(&mut output.store)?;
        cut_off_at.inspect(|last| requests.raise(CaveatKind::Unfinished, *last));
        output.store.tag(Tag::End, 0);
        output.unmatched_keys += requests.unmatched_keys;
        requests.caveats.0.iter().for_each(|caveat| output.caveats.add(*caveat));
        self.approximations.into_list().into_iter().for_each(|one| output.approximations.add(one));
        Ok(())
    }

    fn step(&mut self, index: u32, step: &mut Step) -> Result<(), Stop> {
        let Self { output, requests, .. } = self;
        let store = &mut output.store;
        match step {
            Step::Call(call, request) => _ = store.call(call, *request),
            Step::Post(post) => return requests.post(index, post, store),
            Step::WaitOldest(key) => return requests.wait_oldest(index, *key, store),
            Step::Wait(which) => return requests.wait(index, which, store),
            Step::Test(which) => return requests.test(index, which, store),
            Step::Persistent(transfer, id) => requests.persistent(*transfer, *id, store),
            Step::Start(ids) => requests.start(index, ids, store)?,
            Step::Free(ids) => requests.free(ids, store)?,
            Step::Epoch(window, call) => {
                store.operation(Operation::Window(*window, self.epochs.follow(*window, call)?))
            }
            Step::Compute(flops) => store.compute(*flops),
            Step::Sleep(duration) => store.sleep(*duration),
            Step::Init { .. } => store.tag(Tag::Init, 0),
            Step::Finalize => store.tag(Tag::Finalize, 0),
            Step::Declare(declaration) => self.declare(declaration)?,
            Step::Location(_, call) => _ = store.call(call, Request::Blocking),
            Step::Skipped(name) => store.tag(Tag::Skipped, number_of(&mut output.skipped, name)?),
            Step::Ignored => store.tag(Tag::Bookkeeping, 0),
        }
        Ok(())
    }

    fn declare(&mut self, declaration: &Declaration) -> Result<(), TraceError> {
        let Output { store, phases, threads, measured, .. } = &mut *self.output;
        match declaration {
            Declaration::Phase(name) => {
                let phase = name.as_ref().map(|name| number_of(phases, name)).transpose()?;
                store.tag(Tag::Phase, phase.map_or(0, |phase| phase + 1));
                return Ok(());
            }
            Declaration::Threads(count) => {
                threads.resize(self.rank as usize + 1, 1);
                threads[self.rank as usize] = *count;
            }
            Declaration::Measured(time) => *measured = Some(measured.unwrap_or(*time).max(*time)),
            Declaration::Approximation(one) => self.approximations.add(one.clone()),
            // The walker has taken these in.
            Declaration::Communicator { .. }
            | Declaration::Window { .. }
            | Declaration::Site(..) => {}
        }
        store.tag(Tag::Bookkeeping, 0);
        Ok(())
    }

    #[cold]
    fn blame(&self, index: u32, mut stop: Stop) -> Stop {
        if let Stop::Fault(fault) = &mut stop {
            let Fault { actions, .. } = &mut **fault;
            actions.push(ActionId { rank: self.rank, index });
        }
        stop
    }
}

impl Visitor for Emitter<'_> {
    #[inline(always)]
    fn whole_flops(&mut self, flops: u32, site: Option<SiteId>) {
        self.output.store.site(site);
        self.output.store.word(flops);
    }

    fn line(&mut self, index: u32, line: &mut Lowered, site: Option<SiteId>) -> Result<(), Stop> {
        line.doubts.iter().for_each(|kind| self.requests.raise(kind, index));
        self.output.store.site(site);
        self.requests.close_lanes_for(&line.step);
        self.step(index, &mut line.step).map_err(|stop| self.blame(index, stop))
    }

    fn shortcut(&mut self, line: &Lowered) -> Shortcut {
        let shortcut = match &line.step {
            _ if !line.doubts.is_empty() => None,
            Step::Call(call, request) => call.word(*request).map(Shortcut::Word),
            step => self.requests.shortcut(step),
        };
        shortcut.unwrap_or_default()
    }

    /// This loop writes nearly every action of a trace.
    #[inline(never)]
    fn repeats(&mut self, reader: &mut DraftReader<'_>, repeats: Repeats<'_>) -> u32 {
        let (store, requests) = (&mut self.output.store, &mut self.requests);
        let mut index = repeats.index;
        reader.take_repeats(
            #[inline(always)]
            |repeat| {
                match repeat {
                    Repeat::WholeFlops(flops, id) => {
                        let Ok(site) = id.map(|id| repeats.state.site(id)).transpose() else {
                            return false;
                        };
                        store.site(site);
                        store.word(flops);
                    }
                    Repeat::Known(number) => {
                        let (shortcut, site) = repeats.shortcuts[number];
                        store.site(site);
                        if !requests.take_shortcut(index, shortcut, store) {
                            return false;
                        }
                    }
                }
                index += 1;
                true
            },
        );
        index - repeats.index
    }

    fn make_room(&mut self) -> Result<(), TraceError> {
        self.requests.tidy();
        self.output.store.make_room()
    }
}
