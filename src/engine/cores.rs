//! Computations. On a host with a core for each of its ranks and a steady speed, one is a plain
//! timer. Any other host is a link of `cores × speed` in a solver, where each is bound to one core.

use rustc_hash::FxHashMap;

use super::sharing::{Demand, Load, Solver};
use super::slab::NONE;
use super::{Alarm, Setup, Timers};
use crate::platform::Profile;
use crate::units::{Flops, Speed, Time};

/// Where a process computes.
#[derive(Debug, Clone, Copy)]
struct Seat {
    speed: Speed,
    /// Its host's number among the shared ones, or [`NONE`].
    shared: u32,
}

#[derive(Debug)]
struct SharedHost<'s> {
    speed: Speed,
    cores: f64,
    profile: Option<&'s Profile>,
    /// The profile's present value.
    factor: f64,
    /// Whether a timer is set for the profile's next change.
    watched: bool,
    /// With a profile: the computations under way, and the share of a core that each may use.
    running: Vec<(u32, f64)>,
}

pub(super) struct Cores<'s> {
    seats: Vec<Seat>,
    hosts: Vec<SharedHost<'s>>,
    solver: Solver,
    /// The host of each computation that a profile can change.
    profiled: FxHashMap<u32, u32>,
}

impl<'s> Cores<'s> {
    pub fn new(setup: &Setup<'s>) -> Self {
        let mut ranks = vec![0u32; setup.platform.host_count()];
        setup.hosts.iter().for_each(|host| ranks[host.0 as usize] += 1);
        let (mut hosts, mut solver, mut numbers) =
            (Vec::new(), Solver::default(), FxHashMap::default());
        let seat = |id: &crate::platform::HostId| {
            let host = setup.platform.host(*id);
            if !setup.computes_in_background
                && host.speed_profile.is_none()
                && ranks[id.0 as usize] <= host.cores
            {
                return Seat { speed: host.speed, shared: NONE };
            }
            let shared = *numbers.entry(*id).or_insert_with(|| {
                let (speed, cores) = (host.speed, f64::from(host.cores));
                hosts.push(SharedHost {
                    speed,
                    cores,
                    profile: host.speed_profile,
                    factor: 1.0,
                    watched: false,
                    running: Vec::new(),
                });
                solver.add_link(cores * speed.0)
            });
            Seat { speed: host.speed, shared }
        };
        let seats = setup.hosts.iter().map(seat).collect();
        Self { seats, hosts, solver, profiled: FxHashMap::default() }
    }

    /// How many are under way on shared hosts.
    pub fn computations(&self) -> usize {
        self.solver.flow_count()
    }

    /// Whether every computation is a plain timer.
    pub fn are_steady(&self) -> bool {
        self.hosts.is_empty()
    }

    #[inline(always)]
    pub fn speed(&self, process: u32) -> Speed {
        self.seats[process as usize].speed
    }

    #[inline(always)]
    pub fn is_shared(&self, process: u32) -> bool {
        self.seats[process as usize].shared != NONE
    }

    #[inline(never)]
    pub fn start_shared(
        &mut self,
        process: u32,
        flops: Flops,
        usage: f64,
        token: u32,
        now: Time,
        timers: &mut Timers,
    ) {
        let id = self.seats[process as usize].shared;
        let demand = self.hosts[id as usize].demand(usage);
        let flow = self.solver.create_alone(
            flops.0,
            demand,
            &[Load { link: id, coefficient: 1.0 }],
            token,
        );
        self.solver.activate(flow, now);
        let host = &mut self.hosts[id as usize];
        if host.profile.is_some() {
            host.running.push((flow, usage));
            self.profiled.insert(flow, id);
            if host.watched {
                return;
            }
            self.follow_profile(id, now, now, timers);
        }
    }

    /// Gives a host the speed that it has at `date`. An idle host is not followed any further.
    pub fn follow_profile(&mut self, id: u32, date: Time, now: Time, timers: &mut Timers) {
        let host = &mut self.hosts[id as usize];
        let Some(profile) = host.profile else { return };
        host.factor = profile.value_at(date).unwrap_or(1.0);
        self.solver.set_capacity(id, host.cores * host.speed.0 * host.factor, now);
        for &(flow, usage) in &host.running {
            self.solver.reshape(flow, host.demand(usage), now);
        }
        host.watched = !host.running.is_empty();
        if let Some(change) = profile.next_change(date).filter(|_| host.watched) {
            timers.set(change, Alarm::HostProfile(id));
        }
    }

    #[inline(always)]
    pub fn settle(&mut self, now: Time) -> Time {
        if self.hosts.is_empty() { Time::NEVER } else { self.settle_shared(now) }
    }

    #[inline(never)]
    fn settle_shared(&mut self, now: Time) -> Time {
        self.solver.settle(now)
    }

    #[inline(never)]
    pub fn finish_due(&mut self, now: Time, horizon: Time, wakes: &mut Vec<(Time, u32)>) {
        self.solver.finish_due(now, horizon, |flow, token, date| {
            wakes.push((date, token));
            if let Some(host) = self.profiled.remove(&flow) {
                self.hosts[host as usize].running.retain(|(other, _)| *other != flow);
            }
        });
    }
}

impl SharedHost<'_> {
    fn demand(&self, usage: f64) -> Demand {
        Demand {
            penalty: 1.0,
            bound: self.speed.0 * self.factor.min(if usage == 1.0 { f64::INFINITY } else { usage }),
        }
    }
}
