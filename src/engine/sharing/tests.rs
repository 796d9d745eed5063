//! The exact methods against a naive twin that solves everything anew at each event.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Demand, Load, Method, Patience, Solver};
use crate::units::Time;

#[derive(Debug, Clone)]
pub(super) struct Spec {
    pub start: f64,
    pub amount: f64,
    /// Flows with the same number have the same demand and loads.
    pub route: usize,
    pub demand: Demand,
    pub loads: Vec<Load>,
}

/// Progressive filling, straight from the definition.
fn naive_rates(capacities: &[f64], flows: &[&Spec]) -> Vec<f64> {
    let mut rates: Vec<Option<f64>> = vec![None; flows.len()];
    while rates.contains(&None) {
        let (mut room, mut weight) = (capacities.to_vec(), vec![0.0; capacities.len()]);
        for (flow, rate) in flows.iter().zip(&rates) {
            for load in &flow.loads {
                match rate {
                    Some(rate) => room[load.link as usize] -= load.coefficient * rate,
                    None => weight[load.link as usize] += load.coefficient / flow.demand.penalty,
                }
            }
        }
        let limit = |flow: &Spec| {
            let links =
                flow.loads.iter().map(|load| room[load.link as usize] / weight[load.link as usize]);
            links.fold(flow.demand.bound * flow.demand.penalty, f64::min)
        };
        let rising = flows.iter().zip(&rates).filter(|(_, rate)| rate.is_none());
        let level = rising.map(|(flow, _)| limit(flow)).fold(f64::INFINITY, f64::min);
        for (flow, rate) in flows.iter().zip(&mut rates) {
            if rate.is_none() && limit(flow) <= level {
                *rate = Some(level / flow.demand.penalty);
            }
        }
    }
    rates.into_iter().flatten().collect()
}

fn naive_ends(capacities: &[f64], specs: &[Spec]) -> Vec<f64> {
    let mut left: Vec<f64> = specs.iter().map(|spec| spec.amount).collect();
    let mut ends = vec![f64::NAN; specs.len()];
    let mut now = 0.0;
    while ends.iter().any(|end| end.is_nan()) {
        let active: Vec<usize> =
            (0..specs.len()).filter(|i| specs[*i].start <= now && ends[*i].is_nan()).collect();
        let rates = naive_rates(capacities, &active.iter().map(|i| &specs[*i]).collect::<Vec<_>>());
        let dates: Vec<f64> =
            active.iter().zip(&rates).map(|(i, rate)| now + left[*i] / rate).collect();
        let starts = specs.iter().map(|spec| spec.start).filter(|start| *start > now);
        let next = starts.chain(dates.iter().copied()).fold(f64::INFINITY, f64::min);
        for ((i, rate), date) in active.into_iter().zip(rates).zip(dates) {
            left[i] -= rate * (next - now);
            if date <= next {
                ends[i] = next;
            }
        }
        now = next;
    }
    ends
}

fn fast_ends(capacities: &[f64], specs: &[Spec]) -> Vec<f64> {
    ends_in(&mut Solver::default(), capacities, specs)
}

/// A solver that never turns to the method for few flows.
pub(super) fn in_groups(patience: Patience) -> Solver {
    Solver { method: Method::Groups, varies: true, ..Solver::with_patience(patience) }
}

pub(super) fn ends_in(solver: &mut Solver, capacities: &[f64], specs: &[Spec]) -> Vec<f64> {
    capacities.iter().for_each(|capacity| _ = solver.add_link(*capacity));
    let mut waiting: Vec<usize> = (0..specs.len()).collect();
    waiting.sort_by(|a, b| specs[*b].start.total_cmp(&specs[*a].start));
    let mut ends = vec![f64::NAN; specs.len()];
    let (mut now, mut bundles) = (Time::ZERO, std::collections::HashMap::new());
    loop {
        let next =
            solver.settle(now).min(waiting.last().map_or(Time::NEVER, |i| Time(specs[*i].start)));
        if next == Time::NEVER {
            assert_eq!(
                (solver.flow_count(), solver.groups.in_use(), solver.rosters.in_use()),
                (0, 0, 0)
            );
            return ends;
        }
        now = now.max(next);
        solver.finish_due(now, Time(now.0.next_up()), |_, token, _| ends[token as usize] = now.0);
        while let Some(i) = waiting.pop_if(|i| specs[*i].start <= now.0) {
            let Spec { route, demand, ref loads, amount, .. } = specs[i];
            let bundle = *bundles.entry(route).or_insert_with(|| solver.open(demand, loads));
            let flow = solver.create(bundle, amount, i as u32);
            solver.activate(flow, now);
        }
    }
}

/// A value from a short list, which makes ties, or from a range.
fn tied_or_spread(ties: &'static [f64], range: std::ops::Range<f64>) -> impl Strategy<Value = f64> {
    prop_oneof![3 => prop::sample::select(ties), 1 => range]
}

pub(super) fn network(most_flows: usize) -> impl Strategy<Value = (Vec<f64>, Vec<Spec>)> {
    prop::collection::vec(tied_or_spread(&[1.0, 1.0, 4.0], 0.3..9.0), 1..12).prop_flat_map(
        move |capacities| {
            let loads = prop::collection::btree_map(
                0..capacities.len() as u32,
                prop::sample::select(&[1.0, 1.0, 0.05, 1.05]),
                0..6,
            );
            let route =
                (tied_or_spread(&[1.0], 0.01..3.0), tied_or_spread(&[1.0, 0.25], 0.05..4.0), loads);
            let flow = (
                tied_or_spread(&[0.0, 0.0, 1.0, 5.0], 0.0..20.0),
                tied_or_spread(&[1.0, 2.0], 0.01..5.0),
                0..1000usize,
            );
            let specs =
                (prop::collection::vec(route, 1..40), prop::collection::vec(flow, 1..most_flows))
                    .prop_map(|(routes, flows)| {
                        let spec = |(start, amount, pick): (f64, f64, usize)| {
                            let route = pick % routes.len();
                            let (penalty, bound, ref loads) = routes[route];
                            let loads = loads
                                .iter()
                                .map(|(&link, &coefficient)| Load { link, coefficient })
                                .collect();
                            Spec { start, amount, route, demand: Demand { penalty, bound }, loads }
                        };
                        flows.into_iter().map(spec).collect()
                    });
            (Just(capacities), specs)
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn both_methods_agree_with_progressive_filling((capacities, specs) in network(60)) {
        let naive = naive_ends(&capacities, &specs);
        assert_close(&fast_ends(&capacities, &specs), &naive);
        assert_close(&ends_in(&mut in_groups(Patience::ENDLESS), &capacities, &specs), &naive);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn flows_pass_from_few_to_groups_and_back((capacities, mut specs) in network(200)) {
        // The same again, long after the network has fallen idle.
        let later: Vec<Spec> = specs.iter().map(|spec| Spec { start: spec.start + 1e4, ..spec.clone() }).collect();
        specs.extend(later);
        let in_groups = ends_in(&mut in_groups(Patience::ENDLESS), &capacities, &specs);
        assert_close(&fast_ends(&capacities, &specs), &in_groups);
    }
}

fn assert_close(ends: &[f64], expected: &[f64]) {
    for (end, expected) in ends.iter().zip(expected) {
        assert!((end - expected).abs() <= 1e-8 * expected, "{end} against {expected}");
    }
}

#[test]
fn more_contended_links_than_the_few_can_seat_are_shared_all_the_same() {
    let flow = |route: usize, amount: f64| Spec {
        start: 0.0,
        route,
        amount,
        demand: Demand { penalty: 1.0, bound: 1.0 },
        loads: (0..40)
            .map(|hop| Load { link: 40 * route as u32 + hop, coefficient: 1.0 })
            .collect(),
    };
    // Two flows on each route have half of it until the smaller one ends.
    let specs = [flow(0, 1.0), flow(0, 2.0), flow(1, 3.0), flow(1, 4.0)];
    assert_eq!(fast_ends(&[1.0; 80], &specs), [2.0, 3.0, 6.0, 7.0]);
}

#[test]
fn a_bounded_flow_leaves_its_share_to_the_others() {
    let flow = |amount, bound: f64| Spec {
        start: 0.0,
        route: bound as usize,
        amount,
        demand: Demand { penalty: 1.0, bound },
        loads: vec![Load { link: 0, coefficient: 1.0 }],
    };
    // Rates 1, 4.5 and 4.5 until time 2; then 1 and 9 until time 3; then 1.
    let specs = [flow(5.0, 1.0), flow(9.0, 10.0), flow(18.0, 10.0)];
    assert_eq!(fast_ends(&[10.0], &specs), [5.0, 2.0, 3.0]);
    assert_eq!(naive_ends(&[10.0], &specs), [5.0, 2.0, 3.0]);
}
