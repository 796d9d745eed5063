//! A replay as events in order of time, cut to a window and a set of ranks.
//!
//! Nothing is kept but each rank's action at hand and the messages under way.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::{Occupation, Roster, Wait, WaitMeter};
use crate::platform::{LinkId, Route, RouteKey, Router};
use crate::replay::{
    ActionSpan, Activity, ActivityKind, Cause, FlowActivity, Match, Observer, Stall,
};
use crate::scenario::Scenario;
use crate::trace::{Action, Marker, Operation};
use crate::units::{Duration, Time};

/// How many links a timeline can follow: one for each bit of a [`LinkSet`].
pub const FOLLOWED_LINKS: usize = LinkSet::BITS as usize;
const CACHED_PAIRS: usize = 1 << 14;

type LinkSet = u16;

/// The part of a run that a timeline shows.
#[derive(Debug, Clone, PartialEq)]
pub struct Cut {
    /// Actions are clipped to it. A message is shown if it leaves within it.
    pub window: RangeInclusive<Time>,
    /// For each process, whether it is shown. A message is shown if both of its ends are.
    pub processes: Vec<bool>,
}

/// An action, as a timeline shows it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Call<'a> {
    /// Whose it is.
    pub process: u32,
    /// Its place among that process's actions.
    pub index: u32,
    /// What it is called.
    pub name: &'static str,
    /// What its time goes to.
    pub occupation: Occupation,
    /// Where in the program it comes from.
    pub site: Option<&'a str>,
    /// The phase of the program that it belongs to.
    pub phase: Option<&'a str>,
    /// Its wait for another rank, which is known when it is left.
    pub wait: Option<CallWait<'a>>,
    /// When it begins, or else the window does.
    pub start: Time,
}

/// The part of a [`Call`] that went to waiting for another rank.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CallWait<'a> {
    /// How long it was, before any clipping.
    pub time: Duration,
    /// The rank where the delay began.
    pub late_rank: Option<u32>,
    /// The site where it did.
    pub late_site: Option<&'a str>,
}

/// What happens next on a timeline.
#[derive(Debug, Clone, Copy)]
pub enum Event<'e> {
    /// A process begins an action.
    Enter(&'e Call<'e>),
    /// It is through with it.
    Leave(&'e Call<'e>),
    /// A message leaves. No other has its number.
    Depart(u64, &'e FlowActivity),
    /// It arrives.
    Arrive(u64, &'e FlowActivity),
    /// So many messages are now on their way across a link.
    Load {
        /// Its place among the followed links.
        link: usize,
        /// How many, of all ranks.
        messages: u32,
    },
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Stage {
    Before,
    Within,
    After,
}

#[derive(Debug, Clone, Copy, Default)]
struct UnderWay {
    /// Its number, if it is shown.
    shown: Option<(u64, FlowActivity)>,
    links: LinkSet,
}

/// The observer that passes each [`Event`] to `emit`, with its time.
pub struct Timeline<'a, F> {
    roster: &'a Roster<'a>,
    waits: WaitMeter<'a>,
    cut: &'a Cut,
    emit: F,
    stage: Stage,
    calls: Vec<Option<Call<'a>>>,
    flows: Vec<UnderWay>,
    shown_flows: u64,
    links: &'a [LinkId],
    loads: [u32; FOLLOWED_LINKS],
    router: Router<'a>,
    route: Route,
    crossings: FxHashMap<RouteKey, LinkSet>,
}

impl<'a, F: FnMut(Time, Event<'_>)> Timeline<'a, F> {
    /// Follows the load of `links`, which are at most [`FOLLOWED_LINKS`].
    pub fn new(
        roster: &'a Roster<'a>,
        scenario: &'a Scenario,
        cut: &'a Cut,
        links: &'a [LinkId],
        emit: F,
    ) -> Self {
        Self {
            roster,
            waits: WaitMeter::new(roster),
            cut,
            emit,
            stage: Stage::Before,
            calls: vec![None; cut.processes.len()],
            flows: Vec::new(),
            shown_flows: 0,
            links,
            loads: [0; FOLLOWED_LINKS],
            router: scenario.platform.router(),
            route: Route::default(),
            crossings: FxHashMap::default(),
        }
    }

    /// Ends what is still under way: messages that no rank waited for and, if the replay was
    /// stopped, actions.
    pub fn finish(mut self, makespan: Time) {
        (0..self.roster.processes()).for_each(|process| self.step(process, None, makespan));
        for (number, flow) in self.flows.iter().filter_map(|flow| flow.shown.as_ref()) {
            (self.emit)(makespan, Event::Arrive(*number, flow));
        }
    }

    /// Opens or closes the window if the clock has passed its edge. Returns whether it is open.
    fn advance(&mut self, now: Time) -> bool {
        let (from, to) = (*self.cut.window.start(), *self.cut.window.end());
        if self.stage == Stage::Before && now >= from {
            self.stage = Stage::Within;
            for call in self.calls.iter_mut().flatten() {
                call.start = from;
                (self.emit)(from, Event::Enter(call));
            }
            for (link, &messages) in self.loads[..self.links.len()].iter().enumerate() {
                (self.emit)(from, Event::Load { link, messages });
            }
        }
        if self.stage == Stage::Within && now > to {
            self.stage = Stage::After;
            self.calls.iter().flatten().for_each(|call| (self.emit)(to, Event::Leave(call)));
        }
        self.stage == Stage::Within
    }

    /// A process is through with its action, and goes on to `next`, if any.
    fn step(&mut self, process: u32, next: Option<&ActionSpan<'_>>, now: Time) {
        let is_open = self.advance(now);
        if !self.cut.processes[process as usize] {
            return;
        }
        let next = next.and_then(|span| self.call(span));
        let last = std::mem::replace(&mut self.calls[process as usize], next);
        if is_open {
            last.iter().for_each(|call| (self.emit)(now, Event::Leave(call)));
            next.iter().for_each(|call| (self.emit)(now, Event::Enter(call)));
        }
    }

    /// None for the lines that only declare something.
    fn call(&self, span: &ActionSpan<'_>) -> Option<Call<'a>> {
        let ActionSpan { process, action: index, call, label, start, .. } = *span;
        let declares = call.is_some_and(|action| {
            *action == Action::Marker(Marker::Bookkeeping)
                || matches!(action.operation(), Some(Operation::Location(_)))
        });
        (!declares).then_some(Call {
            process,
            index,
            name: label.name,
            occupation: Occupation::of(call),
            site: self.roster.site_name(process, label.site),
            phase: self.roster.phase(process, label.phase),
            wait: None,
            start,
        })
    }

    /// The followed links that a flow crosses.
    fn crossed_by(&mut self, flow: &FlowActivity) -> LinkSet {
        if self.crossings.len() >= CACHED_PAIRS {
            self.crossings.clear();
        }
        *self.crossings.entry(flow.route).or_insert_with(|| {
            let is_routed =
                !self.links.is_empty() && self.router.resolve(flow.route, &mut self.route).is_ok();
            let crossed = (0..)
                .zip(self.links)
                .filter(|(_, link)| is_routed && self.route.links.contains(link));
            crossed.fold(0, |set, (place, _): (u32, _)| set | 1 << place)
        })
    }

    fn change_loads(&mut self, mut links: LinkSet, change: i32, now: Time) {
        while links != 0 {
            let link = links.trailing_zeros() as usize;
            links &= links - 1;
            self.loads[link] = self.loads[link].saturating_add_signed(change);
            if self.stage == Stage::Within {
                (self.emit)(now, Event::Load { link, messages: self.loads[link] });
            }
        }
    }
}

impl<F: FnMut(Time, Event<'_>)> Observer for Timeline<'_, F> {
    fn action_started(&mut self, span: &ActionSpan<'_>) {
        self.waits.action_started(span);
        self.step(span.process, Some(span), span.start);
    }

    fn matched(&mut self, message: &Match) {
        self.waits.matched(message);
    }

    fn stalled(&mut self, stall: &Stall) {
        self.waits.stalled(stall);
    }

    fn action(&mut self, span: &ActionSpan<'_>) {
        let (roster, wait) = (self.roster, self.waits.action(span));
        if let Some(call) = &mut self.calls[span.process as usize] {
            call.wait = wait.map(|Wait { time, culprit, .. }| CallWait {
                time,
                late_rank: culprit.map(|culprit| roster.rank(culprit.process).1),
                late_site: culprit
                    .and_then(|culprit| roster.site_name(culprit.process, culprit.code.site)),
            });
        }
    }

    fn process_ended(&mut self, process: u32, time: Time, _cause: Cause) {
        self.step(process, None, time);
    }

    fn departure(&mut self, flow: &FlowActivity, time: Time) {
        let is_shown = |process: u32| self.cut.processes[process as usize];
        let is_shown = is_shown(flow.source) && is_shown(flow.destination);
        let shown = (self.advance(time) && is_shown).then(|| {
            self.shown_flows += 1;
            (self.emit)(time, Event::Depart(self.shown_flows, flow));
            (self.shown_flows, *flow)
        });
        let (links, number) = (self.crossed_by(flow), flow.number as usize);
        self.flows.resize(self.flows.len().max(number + 1), UnderWay::default());
        self.flows[number] = UnderWay { shown, links };
        self.change_loads(links, 1, time);
    }

    fn activity(&mut self, activity: &Activity) -> Cause {
        if let ActivityKind::Flow(flow) = &activity.kind {
            self.advance(activity.end);
            let UnderWay { shown, links } = std::mem::take(&mut self.flows[flow.number as usize]);
            shown
                .into_iter()
                .for_each(|(number, _)| (self.emit)(activity.end, Event::Arrive(number, flow)));
            self.change_loads(links, -1, activity.end);
        }
        Cause::START
    }
}
