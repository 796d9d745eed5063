//! Steps against the exact solver, on seeded networks.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::super::tests::{Spec, ends_in, in_groups, network};
use super::super::{Demand, Load, Method, Patience, Solver};
use crate::units::Time;

/// Turns to steps at the first repair that costs more than they would.
const HASTY: Patience = Patience { crowd: 64, excess: 0 };
/// Turns to steps at the first repair.
const RESTLESS: Patience = Patience { crowd: 1, excess: i64::MIN / 2 };

/// The hosts of a two-level tree in which eight hosts share an uplink as wide as two of theirs.
const HOSTS: u32 = 48;
const HOSTS_PER_SWITCH: u32 = 8;

fn tree_capacities() -> Vec<f64> {
    let uplinks = 2 * HOSTS / HOSTS_PER_SWITCH;
    (0..2 * HOSTS + uplinks).map(|link| if link < 2 * HOSTS { 1.0 } else { 2.0 }).collect()
}

fn flow_in_tree(from: u32, to: u32, start: f64, amount: f64) -> Spec {
    let mut links = vec![2 * from, 2 * to + 1];
    let (up, down) = (from / HOSTS_PER_SWITCH, to / HOSTS_PER_SWITCH);
    if up != down {
        links.extend([2 * (HOSTS + up), 2 * (HOSTS + down) + 1]);
    }
    Spec {
        start,
        amount,
        route: (from * HOSTS + to) as usize,
        demand: Demand { penalty: links.len() as f64, bound: 1.0 },
        loads: links.into_iter().map(|link| Load { link, coefficient: 1.0 }).collect(),
    }
}

/// An uneven all-to-all whose flows start at random within `spread`.
fn all_to_all(seed: u64, spread: f64) -> Vec<Spec> {
    let mut random = fastrand::Rng::with_seed(seed);
    let pairs = (0..HOSTS).flat_map(|from| (0..HOSTS).map(move |to| (from, to)));
    pairs.map(|(from, to)| flow_in_tree(from, to, spread * random.f64(), random.f64())).collect()
}

/// The error of the last end, and the mean error of all ends, both relative to the last end.
fn errors(specs: &[Spec]) -> (f64, f64) {
    let exact = ends_in(&mut Solver::default(), &tree_capacities(), specs);
    let mut solver = in_groups(Patience { excess: RESTLESS.excess, ..HASTY });
    let stepped = ends_in(&mut solver, &tree_capacities(), specs);
    assert!(solver.has_used_steps() && stepped != exact);
    let last = |ends: &[f64]| ends.iter().copied().fold(0.0, f64::max);
    let gaps: f64 = exact.iter().zip(&stepped).map(|(a, b)| (a - b).abs()).sum();
    ((last(&stepped) / last(&exact) - 1.0).abs(), gaps / specs.len() as f64 / last(&exact))
}

#[test]
fn an_uneven_all_to_all_ends_when_it_does_exactly() {
    for seed in 0..3 {
        let (last, mean) = errors(&all_to_all(seed, 0.0));
        assert!(last < 1e-3 && mean < 5e-3, "seed {seed}: {last}, {mean}");
    }
}

#[test]
fn newcomers_take_no_more_than_the_links_have() {
    for seed in 0..3 {
        let (last, mean) = errors(&all_to_all(seed, 50.0));
        assert!(last < 1e-3 && mean < 5e-3, "seed {seed}: {last}, {mean}");
    }
}

#[test]
fn steps_are_exact_on_one_link() {
    let flow = |number: u32| Spec {
        start: 0.0,
        amount: f64::from(number),
        route: number as usize,
        demand: Demand { penalty: 1.0, bound: 10.0 },
        loads: vec![Load { link: 0, coefficient: 1.0 }],
    };
    let specs: Vec<Spec> = (1..=100).map(flow).collect();
    let mut solver = in_groups(RESTLESS);
    let ends = ends_in(&mut solver, &[1.0], &specs);
    assert!(solver.has_used_steps());
    // When flow n ends, the smaller ones have passed whole, and each of the others has passed n.
    for (n, end) in (1..=100).zip(ends) {
        let volume = f64::from(n * (n - 1) / 2 + n * (101 - n));
        assert!((end / volume - 1.0).abs() < 1e-9, "flow {n} ends at {end}, not {volume}");
    }
}

#[test]
fn a_crowd_that_is_cheap_to_share_stays_exact() {
    let ring = (0..HOSTS * 100).map(|flow| {
        flow_in_tree(flow % HOSTS, (flow + 1) % HOSTS, 0.0, f64::from(1 + flow / HOSTS))
    });
    let mut solver = in_groups(HASTY);
    ends_in(&mut solver, &tree_capacities(), &ring.collect::<Vec<_>>());
    assert!(!solver.has_used_steps());
}

#[test]
fn a_change_of_capacity_applies_to_flows_in_steps() {
    let mut solver = in_groups(RESTLESS);
    let loads = [Load { link: solver.add_link(1.0), coefficient: 1.0 }];
    for token in 0..2 {
        let flow = solver.create_alone(4.0, Demand { penalty: 1.0, bound: 10.0 }, &loads, token);
        solver.activate(flow, Time::ZERO);
    }
    solver.settle(Time::ZERO);
    assert_eq!(solver.method, Method::Steps);
    // Of 8 in all, 7.75 are left when the link narrows.
    solver.set_capacity(0, 0.5, Time(0.25));
    let (mut now, mut ends) = (Time(0.25), Vec::new());
    while ends.is_empty() {
        now = solver.settle(now);
        solver.finish_due(now, Time(now.0 + 1e-9), |_, _, date| ends.push(date.0));
    }
    assert!(ends.len() == 2 && ends.iter().all(|end| (end - 15.75).abs() < 1e-9), "{ends:?}");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_flow_ends_and_none_beats_its_bound((capacities, specs) in network(60)) {
        let ends = ends_in(&mut in_groups(RESTLESS), &capacities, &specs);
        for (spec, end) in specs.iter().zip(ends) {
            prop_assert!(end >= (spec.start + spec.amount / spec.demand.bound) * (1.0 - 1e-9));
        }
    }
}
