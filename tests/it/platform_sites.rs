//! A site's own files: Slurm's `topology.conf`, and hostfiles of real names.

use serde_json::json;

use crate::platform_networks::{desk_sending, set};
use crate::platform_support::*;
use crate::study_support::items;

const TWO_SPINES: &str = "# The hall.\n\
    SwitchName=leaf1 Nodes=cn[01-04] LinkSpeed=100\n\
    switchname=leaf2 nodes=cn[05-07],\\\ncn10 # one was moved\n\
    SwitchName=spine1 Switches=leaf[1-2]\n\
    SwitchName=spine2 Switches=leaf[1-2]\n";

#[test]
fn a_message_climbs_to_the_lowest_common_switch() {
    let uneven = "SwitchName=top Switches=mid,c\nSwitchName=mid Switches=a,b\n\
        SwitchName=a Nodes=a[1-2]\nSwitchName=b Nodes=b1\nSwitchName=c Nodes=c1\n\
        SwitchName=far Nodes=z1";
    let mut description = describe(uneven).unwrap();
    description.set("network.routing", "static").unwrap();
    let platform = build(&description, 1);
    let short = |from, to| way(&platform, from, to).replace("net_", "").replace("uplink_", "");
    assert_eq!(short("a1", "a2"), "link_a1_UP link_a2_DOWN");
    assert_eq!(short("b1", "a2"), "link_b1_UP b_0_UP a_1_DOWN link_a2_DOWN");
    assert_eq!(short("a1", "c1"), "link_a1_UP a_1_UP mid_0_UP c_0_DOWN link_c1_DOWN");
    assert_eq!(short("c1", "b1"), "link_c1_UP c_0_UP mid_2_DOWN b_0_DOWN link_b1_DOWN");
    assert_error(route(&platform, "a1", "z1"), None, "under a common switch");
}

#[test]
fn figures_come_from_what_ifs_and_the_tree_is_non_blocking_by_default() {
    let desk = desk_sending(8, (0..4).map(|rank| (rank, rank + 4)));
    let figures = set("mpi=simgrid node.ranks=1 bandwidth=1MBps latency=1ms");
    let printed = "SwitchName=l1 Level=0 LinkSpeed=1 Nodes=cn[01-04]\n\
        SwitchName=l2 Level=0 LinkSpeed=1 Nodes=cn[05-07,10]\n\
        SwitchName=s1 Level=1 LinkSpeed=1 Nodes=cn[01-07,10] Switches=l[1-2]\n";
    for text in [TWO_SPINES, &TWO_SPINES.replace('\n', "\r\n"), printed] {
        desk.write("topology.conf", text);
        for (more, time) in [
            ("", 0.104),
            ("network.taper=2", 0.204),
            ("network.taper=4 network.routing=adaptive", 0.404),
        ] {
            let result = desk.json(&format!("run t.txt -p topology.conf{figures}{}", set(more)), 0);
            assert!((result["makespan"].as_f64().unwrap() - time).abs() < 1e-9, "{more} {text}");
            assert_eq!(result["ranks"][7]["host"], "cn10");
        }
    }
    desk.write("topology.conf", TWO_SPINES);
    let hardware = &desk.json("platform topology.conf --set network.taper=2", 0)["hardware"];
    let counts = ["nodes", "switches", "cables", "bisection"].map(|key| hardware[key].clone());
    assert_eq!(counts, [json!(8), json!(4), json!(12), json!(5e10)]);
    for key in ["nodes=4", "network.radix=8", "network.topology=torus"] {
        desk.refuses(&format!("platform topology.conf --set {key}"), &["cannot be set"]);
    }
    desk.refuses("platform topology.conf --export", &["cannot express Slurm's topology"]);
}

#[test]
fn faults_in_a_topology_name_their_line() {
    for (more, line, words) in [
        ("SwitchName=b Switches=a,x", 2, "no switch called `x`"),
        ("SwitchName=a Nodes=m", 2, "`a` is declared twice"),
        ("SwitchName=b Nodes=m[2-1]", 2, "rising ranges"),
        ("SwitchName=b Nodes=m1, m2", 2, "rising ranges"),
        ("SwitchName=b Node=m", 2, "one each of SwitchName="),
        ("\nSwitchName=b", 3, "needs SwitchName=, and Nodes="),
        ("SwitchName=b Switches=a,c\nSwitchName=c Switches=b", 2, "form a loop"),
        ("SwitchName=b Switches=a\nSwitchName=c Switches=a,b", 3, "no tree"),
        ("SwitchName=b Switches=a Nodes=m", 2, "also has switches"),
        ("BlockName=b Nodes=m", 2, "block format"),
    ] {
        assert_error(describe(&format!("SwitchName=a Nodes=n1\n{more}")), Some(line), words);
    }
}

#[test]
fn a_platform_that_grows_takes_the_names_of_a_hostfile() {
    let desk = desk_sending(4, [(0, 3)]);
    for (text, expected) in [
        ("cn[009-010].hall slots=2", ["cn009.hall", "cn009.hall", "cn010.hall", "cn010.hall"]),
        ("node-[09-10]\nlogin\nnode-09", ["node-09", "node-10", "login", "node-09"]),
    ] {
        desk.write("hosts", text);
        let result = desk.json("run t.txt -p infiniband --hostfile hosts", 0);
        assert!(items(&result["ranks"]).iter().map(|rank| &rank["host"]).eq(&expected));
    }
    assert_eq!(desk.json("platform infiniband --hostfile hosts", 0)["hosts"], 3);
    desk.write("hosts", "cn1\ncn2 16\n");
    desk.refuses("run t.txt --hostfile hosts", &["no host called `cn2 16`", "hosts:2"]);
}
