//! Follows the events of one rank through its regions, and keeps its time.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::communicators::{Unusable, View};
use super::encoding::UNDEFINED;
use super::events::{Event, Message, Scope, for_each_event};
use super::local::{Clock, LocalDefinitions};
use super::role::Role;
use super::survey::{Deliveries, Survey};
use super::{Archive, Writer};
use crate::calls::{self, Call, Completion, Handle};
use crate::import::error::Stop;
use crate::import::feed::Feed;
use crate::import::loss::Loss;
use crate::trace::CollectiveKind;

/// The state of one rank while its events are read.
pub(super) struct Rank<'a, 'f, 't> {
    pub archive: &'a Archive<'a>,
    pub survey: Option<&'a Survey>,
    pub local: &'a LocalDefinitions,
    pub feed: &'a mut Feed<'f, 't>,
    pub call: OpenCall,
    pub pending: Pending,
    /// The communicator of each window that the rank has made.
    pub windows: FxHashMap<u32, View<'a>>,
    clock: Clock<'a>,
    tick: u64,
    stage: Stage,
    /// By [`key`].
    frames: FxHashMap<u64, Frame>,
    views: FxHashMap<u32, View<'a>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Stage {
    Computing,
    /// In the MPI call with this [`key`]. Calls within it do not count.
    Calling {
        scope: u64,
        depth: u32,
    },
    MeasurementOff,
    Finalized,
}

#[derive(Debug, Clone, Copy)]
struct Frame {
    /// Nothing for a function of the program.
    role: Option<Role>,
    region: u32,
    /// Of the function, or of the place that makes the MPI call if the stack was unwound.
    site: Option<u32>,
}

/// The MPI call that the rank is in, and what is held back until it ends.
pub(super) struct OpenCall {
    pub role: Role,
    pub region: u32,
    pub has_events: bool,
    pub sent: Option<(Handle, calls::Message)>,
    pub received: Option<(Handle, calls::Message)>,
    pub completions: Vec<Completion>,
}

/// What has begun and not ended, beyond what the translator keeps track of.
#[derive(Default)]
pub(super) struct Pending {
    /// The offset at which each request began whose fields are still to come.
    pub offsets: FxHashMap<u64, u64>,
    /// EZTrace's requests, whose ids come again before they are complete.
    pub addresses: FxHashSet<u64>,
    /// Requests that the writer gave no id, oldest first: TAU's receives and EZTrace's collectives.
    pub nameless: VecDeque<(Option<CollectiveKind>, u64)>,
    /// Messages that a probe has taken, by their handle, and then by their request.
    pub probed: FxHashMap<u64, Message>,
    pub matched: FxHashMap<u64, Message>,
    pub deliveries: Option<Deliveries>,
    /// Windows with transfers since their last flush.
    pub unflushed: Vec<u32>,
    pub has_opaque_request: bool,
}

pub(super) fn read(
    archive: &Archive<'_>,
    survey: Option<&Survey>,
    feed: &mut Feed<'_, '_>,
) -> Result<(), Stop> {
    let location = archive.locations[feed.rank() as usize];
    let local = LocalDefinitions::read(archive.anchor, location)?;
    // A receive tells its communicator only when it is complete, so all are declared at the start.
    for (id, local) in archive.communicators.of_rank(feed.rank()) {
        feed.call(Call::Comm { handle: id.into(), local, remote: Vec::new() })?;
    }
    let mut rank = Rank {
        archive,
        survey,
        local: &local,
        feed,
        call: OpenCall {
            role: Role::Plain,
            region: UNDEFINED,
            has_events: false,
            sent: None,
            received: None,
            completions: Vec::new(),
        },
        pending: Pending::default(),
        windows: FxHashMap::default(),
        clock: local.clock(archive.definitions.ticks_per_second),
        tick: 0,
        stage: Stage::Computing,
        frames: FxHashMap::default(),
        views: FxHashMap::default(),
    };
    for_each_event(archive.anchor, location, |event, offset| rank.follow(event, offset))?;
    rank.end_call()
}

/// Regions and contexts are numbered apart.
fn key(scope: Scope) -> u64 {
    match scope {
        Scope::Region(region) => region.into(),
        Scope::Context(context) => 1 << 32 | u64::from(context),
    }
}

impl<'a> Rank<'a, '_, '_> {
    #[inline(always)]
    fn follow(&mut self, event: Event, offset: u64) -> Result<(), Stop> {
        self.feed.offset = offset;
        match (event, self.stage) {
            (Event::Time(tick), _) => self.tick = tick,
            (Event::Other, _) | (_, Stage::Finalized) => {}
            (Event::Enter(scope), _) => self.enter(scope)?,
            (Event::Leave(scope), _) => self.leave(scope)?,
            (Event::Mpi(event), Stage::Calling { .. }) => self.communicate(event)?,
            // The region of the call was filtered out, or the writer has none.
            (Event::Mpi(event), _) => {
                self.keep_time();
                self.feed.site = self.feed.stopwatch.site();
                self.communicate(event)?;
                self.end_call()?;
            }
            (Event::OneSided { window, event }, Stage::Calling { .. }) => {
                self.one_sided(self.local.windows.global(window), event)?;
            }
            (Event::OneSided { .. }, _) => {}
            (Event::BufferFlush(until), _) => {
                self.keep_time();
                self.feed.stopwatch.pass(self.clock.seconds(until));
            }
            (Event::MeasurementOff, _) => {
                self.keep_time();
                self.end_call()?;
                self.feed.lose(Loss::Untraced);
                self.stage = Stage::MeasurementOff;
            }
            (Event::MeasurementOn, Stage::MeasurementOff) => {
                self.keep_time();
                self.stage = Stage::Computing;
            }
            (Event::MeasurementOn, _) => {}
        }
        Ok(())
    }

    /// Accounts for the time up to the present event, and returns it.
    #[inline(always)]
    fn keep_time(&mut self) -> f64 {
        let now = self.clock.seconds(self.tick);
        match self.stage {
            Stage::Computing => self.feed.stopwatch.compute(now),
            Stage::MeasurementOff => self.feed.stopwatch.pass_unmeasured(now),
            _ => _ = self.feed.stopwatch.pass(now),
        }
        now
    }

    #[inline]
    fn enter(&mut self, entered: Scope) -> Result<(), Stop> {
        if let Stage::Calling { scope, depth } = &mut self.stage {
            *depth += u32::from(*scope == key(entered));
            return Ok(());
        }
        self.keep_time();
        let frame = match self.frames.get(&key(entered)) {
            Some(frame) => *frame,
            None => self.new_frame(entered)?,
        };
        self.stage = match frame.role {
            None => {
                self.feed.stopwatch.enter(key(entered), frame.site);
                self.stage
            }
            Some(Role::Finalize) => Stage::Finalized,
            Some(role) => {
                self.call.role = role;
                self.call.region = frame.region;
                self.feed.site = frame.site.or(self.feed.stopwatch.site());
                Stage::Calling { scope: key(entered), depth: 0 }
            }
        };
        Ok(())
    }

    #[inline]
    fn leave(&mut self, left: Scope) -> Result<(), Stop> {
        match &mut self.stage {
            Stage::Calling { scope, .. } if *scope != key(left) => {}
            Stage::Calling { depth: depth @ 1.., .. } => *depth -= 1,
            Stage::Calling { .. } => {
                let now = self.keep_time();
                if self.call.role == Role::Init {
                    self.feed.stopwatch.restart(now);
                }
                self.stage = Stage::Computing;
                self.end_call()?;
            }
            _ => {
                self.keep_time();
                self.feed.stopwatch.leave(key(left));
            }
        }
        Ok(())
    }

    #[cold]
    fn new_frame(&mut self, scope: Scope) -> Result<Frame, Stop> {
        let definitions = self.archive.definitions;
        let (region, context) = match scope {
            Scope::Region(region) => (self.local.regions.global(region), None),
            Scope::Context(context) => {
                let context = definitions.contexts.get(&self.local.contexts.global(context));
                (context.map_or(UNDEFINED, |context| context.region), context)
            }
        };
        let name = definitions.region_name(region);
        let role = Role::of(name.ok_or_else(|| self.feed.damaged("the region is not defined"))?);
        // A program may have an `mpi_exchange` of its own. Only Score-P tells such a one apart.
        let is_own = self.writer() == Writer::ScoreP && definitions.is_instrumented(region);
        let role = role.filter(|_| !is_own);
        let site = match role {
            None => definitions.site(region, UNDEFINED),
            Some(_) => context
                .and_then(|context| definitions.contexts.get(&context.parent))
                .and_then(|caller| definitions.site(caller.region, caller.source_line)),
        };
        let frame = Frame { role, region, site: site.map(|site| self.feed.declare_site(site)) };
        self.frames.insert(key(scope), frame);
        Ok(frame)
    }

    /// The communicator with this global id. Nothing is returned for an intercommunicator, once the
    /// call is marked as not modelled.
    #[inline]
    pub fn communicator(&mut self, id: u32) -> Result<Option<View<'a>>, Stop> {
        match self.views.get(&id) {
            Some(view) => Ok(Some(*view)),
            None => self.new_view(id),
        }
    }

    #[cold]
    fn new_view(&mut self, id: u32) -> Result<Option<View<'a>>, Stop> {
        let view = match self.archive.communicators.view(id, self.feed.rank()) {
            Ok(view) => view,
            Err(Unusable::Inter) => {
                let what = "enough to replay a call on an intercommunicator";
                return self.feed.lacks("intercommunicator", what).map(|()| None);
            }
            Err(Unusable::NotMember) => {
                return Err(self.feed.damaged("the rank is in no communicator with this id"));
            }
        };
        self.views.insert(id, view);
        Ok(Some(view))
    }

    pub fn writer(&self) -> Writer {
        self.archive.writer
    }
}
