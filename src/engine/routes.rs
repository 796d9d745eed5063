//! What a flow needs to know of its route.

use super::lower;
use super::sharing::{Load, Solver};
use crate::model::NetworkModel;
use crate::platform::{LinkId, Platform, PlatformError, Route, RouteKey, Router, Sharing};

/// The share of a flow's rate that its acknowledgements take on the way back.
const CROSS_TRAFFIC: f64 = 0.05;

/// A link that some flow has used. Its number is the solver's too.
#[derive(Debug)]
pub(super) struct LinkState {
    /// `None` for a resource that is no link of the platform.
    pub id: Option<LinkId>,
    pub bandwidth: f64,
    pub latency: f64,
    pub is_fat_pipe: bool,
    pub has_profile: bool,
    /// Where it was last put in a list of loads, to spot it coming twice.
    place: u32,
}

/// The links in use, so that a large platform costs only what a run touches.
#[derive(Debug)]
pub(super) struct Links {
    /// For each of the platform's links, its number plus one; 0 if it is unused.
    numbers: Vec<u32>,
    pub states: Vec<LinkState>,
}

/// The figures of a route.
#[derive(Debug, Clone, Copy)]
pub(super) struct Path {
    pub latency: f64,
    /// The penalty of a flow that has any delay.
    pub penalty: f64,
    /// The rate at which the narrowest link of the way out lets the flow go.
    pub bandwidth: f64,
    /// How much of that one flow can use.
    pub share: f64,
    /// The most that the steady links allow even a lone flow, given cross-traffic and repeats.
    pub lone_rate: f64,
    /// Without a link, as between two hosts of a Vivaldi zone, a flow ends with its delay.
    pub has_links: bool,
    /// Whether a link has a profile. Such a link is among the loads even if it is a fat pipe.
    pub varies: bool,
}

impl Path {
    /// That of every flow under the constant model, whose delay is its latency factor.
    pub const ONE_SECOND: Self = Self {
        latency: 1.0,
        penalty: 1.0,
        bandwidth: 1.0,
        share: 1.0,
        lone_rate: 1.0,
        has_links: false,
        varies: false,
    };
}

pub(super) struct Routes<'s> {
    platform: &'s Platform,
    model: &'s NetworkModel,
    router: Router<'s>,
    route: Route,
    pub links: Links,
    /// Those of the path last asked for.
    pub loads: Vec<Load>,
}

impl<'s> Routes<'s> {
    pub fn new(platform: &'s Platform, model: &'s NetworkModel) -> Self {
        let links = Links { numbers: vec![0; platform.link_count()], states: Vec::new() };
        Self {
            platform,
            model,
            router: platform.router(),
            route: Route::default(),
            links,
            loads: Vec::new(),
        }
    }

    pub fn path(&mut self, key: RouteKey, solver: &mut Solver) -> Result<Path, PlatformError> {
        self.loads.clear();
        self.router.resolve(key, &mut self.route)?;
        let (mut latency, mut stiffness, mut bandwidth) =
            (self.route.distance.0, 0.0, f64::INFINITY);
        for (id, share) in self.route.loads() {
            let link = self.links.add_load(id, share, &mut self.loads, self.platform, solver);
            latency += link.latency * share;
            stiffness += self.model.weight * share / link.bandwidth;
            bandwidth = lower(bandwidth, link.bandwidth / share);
        }
        let has_links = !self.route.links.is_empty();
        if self.model.cross_traffic {
            self.router.resolve_way_back(key, &mut self.route);
            for (id, share) in self.route.loads() {
                self.links.add_load(
                    id,
                    CROSS_TRAFFIC * share,
                    &mut self.loads,
                    self.platform,
                    solver,
                );
            }
        }

        let (mut lone_rate, mut varies, mut has_pipes) = (f64::INFINITY, false, false);
        let states = &self.links.states[..];
        for load in &self.loads {
            let link = &states[load.link as usize];
            (varies, has_pipes) = (varies | link.has_profile, has_pipes | link.is_fat_pipe);
            if !link.has_profile {
                lone_rate = lower(lone_rate, link.bandwidth / load.coefficient);
            }
        }
        if has_pipes {
            // A steady fat pipe is no more than a bound on each flow.
            let is_steady_pipe = |link: &LinkState| link.is_fat_pipe && !link.has_profile;
            self.loads.retain(|load| !is_steady_pipe(&states[load.link as usize]));
        }
        // A flow with nothing to move still needs a finite bound.
        let bandwidth = if has_links { bandwidth } else { 1.0 };
        Ok(Path {
            latency,
            penalty: latency + stiffness,
            bandwidth,
            share: 1.0,
            lone_rate,
            has_links,
            varies,
        })
    }
}

impl Links {
    /// Adds a link to the loads, or adds to its coefficient if it is there.
    #[inline(always)]
    fn add_load(
        &mut self,
        id: LinkId,
        coefficient: f64,
        loads: &mut Vec<Load>,
        platform: &Platform,
        solver: &mut Solver,
    ) -> &LinkState {
        let link = match self.numbers[id.0 as usize] {
            0 => self.add(id, platform, solver),
            number => number - 1,
        };
        let state = &mut self.states[link as usize];
        match loads.get_mut(state.place as usize).filter(|load| load.link == link) {
            Some(load) if state.is_fat_pipe => load.coefficient = load.coefficient.max(coefficient),
            Some(load) => load.coefficient += coefficient,
            None => {
                state.place = loads.len() as u32;
                loads.push(Load { link, coefficient });
            }
        }
        state
    }

    /// Adds a shared resource that no route lists.
    pub fn add_unrouted(&mut self, bandwidth: f64, solver: &mut Solver) -> u32 {
        let (is_fat_pipe, has_profile) = (false, false);
        self.states.push(LinkState {
            id: None,
            bandwidth,
            latency: 0.0,
            is_fat_pipe,
            has_profile,
            place: 0,
        });
        solver.add_link(bandwidth)
    }

    fn add(&mut self, id: LinkId, platform: &Platform, solver: &mut Solver) -> u32 {
        let link = platform.link(id);
        self.states.push(LinkState {
            id: Some(id),
            bandwidth: link.bandwidth.0,
            latency: link.latency.0,
            is_fat_pipe: link.sharing == Sharing::FatPipe,
            has_profile: link.bandwidth_profile.is_some() || link.latency_profile.is_some(),
            place: 0,
        });
        self.numbers[id.0 as usize] = self.states.len() as u32;
        solver.add_link(link.bandwidth.0)
    }
}
