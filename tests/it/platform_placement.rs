//! Hostfiles and mappings.

use mpireplay::platform::{Description, Hostfile, Needs, Placement, Platform, PlatformError};

use crate::platform_support::*;
use crate::study_support::{Desk, items};

fn hostfile(text: &str) -> Result<Hostfile, PlatformError> {
    Hostfile::parse("hosts".as_ref(), text.to_owned())
}

fn placement(hosts: &str, mapping: &str, ranks_per_node: Option<usize>) -> Placement {
    Placement { hostfile: hostfile(hosts).ok(), mapping: mapping.parse().ok(), ranks_per_node }
}

fn numbers(placement: &Placement, platform: &Platform, ranks: usize) -> Vec<u32> {
    placement.assign(platform, ranks).unwrap().iter().map(|host| host.0).collect()
}

#[test]
fn each_rule_places_ranks_as_documented() {
    let platform = xml(&cluster(12, "core='2'"));
    let slots = "# mine\r\n n3 : 2\r\n\r\nn1 slots=3 max_slots=8 # big\r\nn9:0\r\nn3";
    for (hosts, mapping, per_node, expected) in [
        ("", "", None, [0, 1, 10, 11, 2, 3, 4]),
        ("", "block", None, [0, 0, 1, 1, 2, 2, 3]),
        ("", "cyclic", None, [0, 1, 2, 3, 4, 5, 6]),
        ("", "", Some(3), [0, 0, 0, 1, 1, 1, 2]),
        ("", "cyclic", Some(3), [0, 1, 2, 0, 1, 2, 0]),
        (slots, "", None, [3, 3, 1, 1, 1, 3, 3]),
        (slots, "block", None, [3, 3, 3, 1, 1, 1, 3]),
        ("n5\nn6:3", "cyclic", None, [5, 6, 6, 6, 5, 6, 6]),
        (slots, "", Some(4), [3, 3, 3, 3, 1, 1, 1]),
    ] {
        let placed = numbers(&placement(hosts, mapping, per_node), &platform, 7);
        assert_eq!(placed, expected, "{hosts:?} {mapping} {per_node:?}");
    }
}

#[test]
fn toml_fills_nodes_and_the_default_has_one_rank_on_each() {
    let default = Description::default_builtin();
    assert_eq!(numbers(&Placement::default(), &build(&default, 12), 12), Vec::from_iter(0..12));
    let paired = default.build(&Needs { ranks_per_node: Some(2), ..Needs::for_ranks(5) }).unwrap();
    assert_eq!(paired.host_count(), 3);
    let ethernet = build(&Description::load("ethernet-10g".as_ref()).unwrap(), 18);
    assert_eq!(numbers(&Placement::default(), &ethernet, 18)[14..], [0, 0, 1, 1]);
}

#[test]
fn random_mapping_repeats_with_its_seed_and_respects_cores() {
    let platform = xml(&cluster(16, "core='2'"));
    let [first, again, other] = ["random:1", "random:1", "random:2"]
        .map(|mapping| placement("", mapping, None).assign(&platform, 24).unwrap());
    assert!(first == again && first != other);
    assert_eq!(platform.oversubscription(&first), None);
}

/// Stored baselines depend on these, which are the placements of version 0.1.0.
#[test]
fn a_seed_means_the_same_placement_in_every_release() {
    let platform = xml(&cluster(16, "core='2'"));
    for (mapping, expected) in [
        ("random:1", [13, 15, 12, 13, 4, 6, 4, 0, 12, 0, 15, 6]),
        ("random:18446744073709551615", [1, 1, 6, 9, 4, 15, 6, 9, 13, 15, 13, 4]),
    ] {
        assert_eq!(numbers(&placement("", mapping, None), &platform, 12), expected);
    }
}

#[test]
fn hostfiles_of_launchers_and_schedulers_are_read() {
    let platform = xml(&cluster(12, ""));
    for (text, expected) in [
        ("n1 cpu=2\nn2 count=1 port=2222\nn3 slots-max=2", [1, 1, 2, 3, 3]),
        ("// mine\nn1 slots=3 username=me // big\nn2", [1, 1, 1, 2, 1]),
        ("n4:3 binding=user:0,2,4\nn5:2 ifhn=n5-ib user=me", [4, 4, 4, 5, 5]),
        ("n[9-11,2],n0", [9, 10, 11, 2, 0]),
        ("n[1-2]:2\nn[3-4] slots=2", [1, 1, 2, 2, 3]),
    ] {
        let placement =
            Placement { hostfile: Some(hostfile(text).unwrap()), ..Placement::default() };
        assert_eq!(numbers(&placement, &platform, 5), expected, "{text}");
    }
    assert_error(hostfile("n0\nn[4-1]"), Some(2), "rising ranges");
    assert_error(hostfile("n[1-1000]:2000000"), Some(1), "too many hostfile entries");
}

#[test]
fn oversubscription_is_reported() {
    let platform = xml(&cluster(3, "core='2'"));
    let placed = placement("n0:2\nn1:5\nn2:3", "", None).assign(&platform, 10).unwrap();
    assert_eq!(
        platform.oversubscription(&placed).unwrap().to_string(),
        "5 ranks share the 2 cores of n1; 1 other host has more ranks than cores too"
    );
}

#[test]
fn faults_name_their_line() {
    assert_error(hostfile("n0\nn1:99999999999"), Some(2), "too many hostfile entries");
    assert_error(hostfile("n0\nn1:two"), Some(2), "not a number of slots");
    assert_error(hostfile("n0 cpus=2"), Some(1), "HOST slots=N");
    assert_error(hostfile("# none\n"), None, "holds no host");
    let platform = xml(&cluster(2, ""));
    assert_error(placement("n0\nzebra", "", None).assign(&platform, 1), Some(2), "`zebra`");
    assert_error(placement("", "", Some(2)).assign(&platform, 5), None, "do not fit on 2 nodes");
    assert_eq!(numbers(&placement("n1:1000000000", "", None), &platform, 2), [1, 1]);
}

#[test]
fn a_rank_gets_a_core_for_each_of_its_threads() {
    let desk = Desk::new();
    desk.write("t.txt", "mpireplay-trace 1\n0 threads 6\n1 threads 4\n2 compute 1\n3 compute 1\n");
    desk.write("c.xml", document(&cluster(4, "core='12'")));
    for (options, hosts, warning) in [
        ("-p ethernet-10g", "node-0 node-0 node-1 node-1", ""),
        ("-p cluster", "node-0 node-1 node-2 node-3", ""),
        ("-p c.xml --map block", "n0 n0 n1 n1", ""),
        (
            "-p ethernet-10g --ranks-per-node 3",
            "node-0 node-0 node-0 node-1",
            "18 threads share the 16",
        ),
    ] {
        let ran = desk.run(&format!("run t.txt {options} --format json"), 0);
        let result: serde_json::Value = serde_json::from_str(&ran.out).unwrap();
        assert!(items(&result["ranks"]).iter().map(|rank| &rank["host"]).eq(hosts.split(' ')));
        assert!(
            ran.err.contains(warning) && ran.err.is_empty() == warning.is_empty(),
            "{}",
            ran.err
        );
    }
}
