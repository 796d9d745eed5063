//! Adapters, devices and routing, with times worked by hand.

use std::collections::HashMap;

use mpireplay::platform::{Conventions, Description, HostId, LinkId, Needs, Route};
use mpireplay::units::Bytes;

use crate::platform_support::*;
use crate::study_support::{Desk, assert_has, points};

/// Nothing but bandwidth takes time: a message has a cable to itself for 0.1 s.
pub const MACHINE: &str = "[node]\nspeed = '1Gf'\n[network]\nbandwidth = '1MBps'\nlatency = 0\n\
                           [mpi]\nlibrary = 'simgrid'\n";

/// A desk with `m.toml`, and with `t.txt`, in which each pair exchanges a message at once.
pub fn desk_sending(ranks: u32, pairs: impl IntoIterator<Item = (u32, u32)>) -> Desk {
    let mut trace = String::from("mpireplay-trace 1\n");
    for (from, to) in pairs {
        trace += &format!("{from} isend {to} 0 99984\n{to} irecv {from} 0 99984\n");
    }
    trace.extend((0..ranks).map(|rank| format!("{rank} waitall\n")));
    let desk = Desk::new();
    desk.write("m.toml", MACHINE);
    desk.write("t.txt", trace);
    desk
}

/// `a=1 b=2` as `--set` options.
pub fn set(settings: &str) -> String {
    settings.split_whitespace().map(|setting| format!(" --set {setting}")).collect()
}

#[track_caller]
pub fn assert_times(desk: &Desk, common: &str, expected: &[(&str, f64)]) {
    for (settings, time) in expected {
        let result = desk.json(&format!("run t.txt -p m.toml{}{}", set(common), set(settings)), 0);
        let found = result["makespan"].as_f64().unwrap();
        assert!((found - time).abs() < 1e-8, "{settings}: {found} is not {time}");
    }
}

fn machine(settings: &str) -> Description {
    let mut description = describe(MACHINE).unwrap();
    for (key, value) in settings.split_whitespace().filter_map(|setting| setting.split_once('=')) {
        description.set(key, value).unwrap();
    }
    description
}

const FAT_TREE: &str = "network.topology=fat-tree network.radix=8";
/// A balanced dragonfly of 72 nodes: a group has 8 nodes and 8 global cables.
const DRAGONFLY: &str = "network.topology=dragonfly network.groups=9 network.routers_per_group=4 \
                         network.nodes_per_router=2";

#[test]
fn ranks_take_the_adapters_in_blocks() {
    let desk = desk_sending(8, (0..4).map(|rank| (rank, rank + 4)));
    let times = [("", 0.4), ("node.nics=2", 0.2), ("node.nics=3", 0.2), ("node.nics=4", 0.1)];
    for topology in ["", FAT_TREE, "network.topology=dragonfly"] {
        assert_times(&desk, &format!("node.cores=4 {topology}"), &times);
    }
    // Ranks 0 and 1 share the first of two adapters.
    assert_times(&desk_sending(8, [(0, 4), (1, 6)]), "node.cores=4", &[("node.nics=2", 0.2)]);
}

#[test]
fn a_large_message_is_striped_and_pays_its_latency_once() {
    let times = [
        ("", 0.102),
        ("node.stripe=64KiB", 0.027),
        ("node.stripe=99984", 0.027),
        ("node.stripe=99985", 0.102),
        ("node.stripe=0 node.stripe=off", 0.102),
    ];
    assert_times(&desk_sending(2, [(0, 1)]), "node.nics=4 latency=1ms", &times);
}

#[test]
fn each_device_has_its_own_link_to_the_fabric_and_its_nearest_adapter() {
    let node = "node.cores=4 node.fabric=10MBps node.latency=1ms node.nics=2";
    assert_times(&desk_sending(8, [(0, 1), (2, 3), (1, 0)]), node, &[("", 0.011)]);
    assert_times(&desk_sending(8, [(1, 0), (2, 0), (3, 0)]), node, &[("", 0.031)]);
    assert_times(&desk_sending(8, [(0, 4), (2, 6)]), node, &[("", 0.1)]);
    assert_times(&desk_sending(8, [(0, 4), (1, 6)]), node, &[("", 0.2)]);
}

#[test]
fn adaptive_routing_takes_any_permutation_through_a_full_fat_tree_at_the_link_rate() {
    // The four nodes of a leaf send to nodes of one place on their leaves, and so by one uplink.
    let transposed = desk_sending(32, (0..32).map(|rank| (rank, rank % 8 * 4 + rank / 8)));
    assert_times(&transposed, FAT_TREE, &[("", 0.4), ("network.routing=adaptive", 0.1)]);
    let three_levels = desk_sending(128, (0..128).map(|rank| (rank, (rank * 37 + 64) % 128)));
    assert_times(&three_levels, FAT_TREE, &[("network.routing=adaptive", 0.1)]);
    // Six nodes share two uplinks.
    let across = desk_sending(12, (0..12).map(|rank| (rank, (rank + 6) % 12)));
    assert_times(&across, FAT_TREE, &[("network.routing=adaptive network.taper=3", 0.3)]);
}

/// Of the 256 ways to throw four flows at four uplinks, the fullest gets one in 24, two in 180, three
/// in 48 and all in 4: 2.125 on average.
#[test]
fn ecmp_collides_as_balls_in_bins_do() {
    let platform = build(&machine(&format!("{FAT_TREE} network.routing=ecmp")), 32);
    let (mut router, mut route, mut fullest) = (platform.router(), Route::default(), 0);
    for trial in 0..4000 {
        let mut flows = HashMap::<LinkId, u32>::new();
        for node in 0..4 {
            let (from, to) = (HostId(node).into(), HostId(node + 4).into());
            let key = platform.route_key(from, to, (trial * 4 + node, trial), Bytes(1));
            router.resolve(key, &mut route).unwrap();
            *flows.entry(route.links[1]).or_default() += 1;
        }
        fullest += flows.into_values().max().unwrap();
    }
    assert!((f64::from(fullest) / 4000.0 - 2.125).abs() < 0.04, "{fullest}");

    let desk = desk_sending(12, (0..4).map(|rank| (rank, rank + 4)));
    let line = format!("sweep t.txt -p m.toml{} --vary network.seed=1..30", set(FAT_TREE));
    let result = desk.json(&format!("{line} --set network.routing=ecmp"), 0);
    let tenths = points(&result).iter().map(|point| point["makespan"].as_f64().unwrap() * 10.0);
    let tenths: Vec<u32> = tenths.map(|tenths| tenths.round() as u32).collect();
    assert!(
        tenths.contains(&2) && tenths.contains(&3) && tenths.iter().all(|n| (1..=4).contains(n))
    );
}

#[test]
fn a_torus_spreads_a_message_over_its_minimal_paths() {
    let torus = "network.topology=torus network.dimensions=4x4 latency=1ms";
    // Two hops, by either dimension first, or either way round.
    for goal in [5, 2] {
        let times =
            [("", 0.102), ("network.routing=ecmp", 0.102), ("network.routing=adaptive", 0.052)];
        assert_times(&desk_sending(16, [(0, goal)]), torus, &times);
    }
    assert_times(&desk_sending(16, [(0, 1)]), torus, &[("network.routing=adaptive", 0.101)]);
}

/// Minimal routing leaves a group's 8 nodes one cable. With detours, one message of each group goes
/// directly and 7 cross two cables: 15 crossings for the 8 cables that a group has.
#[test]
fn detours_give_traffic_to_the_next_group_about_half_the_link_rate() {
    let desk = desk_sending(72, (0..72).map(|rank| (rank, (rank + 8) % 72)));
    let times = [("", 0.8), ("network.routing=ecmp", 0.8), ("network.routing=adaptive", 0.1875)];
    assert_times(&desk, DRAGONFLY, &times);
}

#[test]
fn even_traffic_takes_no_detour_and_a_lone_group_has_all_its_cables() {
    let adaptive = format!("{DRAGONFLY} network.routing=adaptive");
    // Node n of each group sends to the group n + 1 further on, so each cable has one message.
    let even = desk_sending(72, (0..72).map(|rank| (rank, (rank + 8 * (rank % 8 + 1)) % 72)));
    assert_times(&even, &adaptive, &[("", 0.1)]);
    let lone = desk_sending(72, (0..8).map(|rank| (rank, rank + 8)));
    assert_times(
        &lone,
        &adaptive,
        &[("network.local_cables=2", 0.1), ("network.routing=static", 0.8)],
    );
    // Within a group, the second of two messages between two routers goes by way of a third.
    let local = desk_sending(72, [(0, 2), (1, 3)]);
    assert_times(&local, &adaptive, &[("", 0.1), ("network.routing=static", 0.2)]);
    // Alone, a message goes directly: two cables to nodes, a global one, and 3/4 of a hop twice.
    assert_times(&desk_sending(72, [(0, 8)]), &adaptive, &[("latency=1ms", 0.1045)]);
}

#[test]
fn the_cables_between_two_groups_leave_from_different_routers() {
    let description = machine(&format!("{DRAGONFLY} network.groups=2 network.global_cables=4"));
    let real = build(&description, 1);
    // Cable n joins the routers n of the two groups, and the destination picks it.
    assert_eq!(way(&real, "node-0", "node-8"), "net_link_0_UP net_global_0_UP net_link_8_DOWN");
    assert_eq!(way(&real, "node-6", "node-15"), "net_link_6_UP net_global_3_UP net_link_15_DOWN");
    let needs = Needs { conventions: Conventions::SimGrid, ..Needs::for_ranks(1) };
    let bundled = figures(&description.build(&needs).unwrap(), "node-2", "node-8");
    assert_eq!(bundled, [(1e6, 0.0), (4e6, 0.0), (1e6, 0.0)]);
}

#[test]
fn built_in_platforms_route_as_their_hardware_does_except_under_simgrid() {
    let desk = Desk::new();
    for (platform, settings, routing) in [
        ("infiniband", "mpi=openmpi", "adaptive"),
        ("dragonfly", "mpi=openmpi", "adaptive"),
        ("torus", "mpi=openmpi", "static"),
        ("ethernet-100g", "mpi=openmpi network.topology=fat-tree", "ecmp"),
        ("infiniband", "mpi=simgrid", "static"),
        ("dragonfly", "mpi=simgrid network.routing=adaptive", "adaptive"),
    ] {
        let overview = desk.json(&format!("platform {platform} -n 65536{}", set(settings)), 0);
        assert_eq!(overview["routing"], routing, "{platform} {settings}");
    }
}

#[test]
fn results_name_the_equipment_and_the_export_refuses_it() {
    let desk = desk_sending(32, [(0, 31)]);
    let all = set(&format!(
        "{FAT_TREE} network.routing=ecmp network.taper=3 node.nics=2 node.stripe=1MB"
    ));
    for command in ["run", "explain"] {
        let shown = desk.run(&format!("{command} t.txt -p m.toml{all}"), 0).out;
        assert_has(&shown, &["3:1 taper, ecmp routing, 2 x 8 Mb/s, striped from 1 MB"]);
    }
    for (setting, word) in [
        ("node.nics=2", "node.nics"),
        ("node.fabric=1GBps", "node.fabric"),
        ("network.routing=ecmp", "network.routing"),
        ("network.routing=adaptive", "network.routing"),
    ] {
        let line = format!("platform infiniband -n 4096 --export --set {setting}");
        desk.refuses(&line, &["cannot express", word]);
    }
    desk.refuses("platform torus --set node.nics=2", &["its own router"]);
    desk.refuses("platform torus --set network.routing=best", &["`static`, `ecmp`, `adaptive`"]);
}
