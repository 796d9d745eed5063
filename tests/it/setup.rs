//! What every result says of how it was made.

use serde_json::json;

use crate::study_support::{Desk, assert_has, points};

#[test]
fn every_result_says_how_many_nodes_are_used() {
    let desk = Desk::new();
    for (per_node, nodes, uses_network) in [(3, 1, false), (2, 2, true)] {
        for command in ["run", "explain", "compare", "sweep --vary speed=x1"] {
            let line = format!("{command} gather.txt --ranks-per-node {per_node}");
            let result = desk.json(&line, 0);
            let setup = &result.get("points").map_or(&result, |points| &points[0])["setup"];
            assert_eq!(
                [&setup["nodes"], &setup["uses_network"]],
                [&json!(nodes), &json!(uses_network)]
            );
            assert_has(&desk.run(&format!("{line} --format csv"), 0).out, &["nodes_used"]);
        }
    }
}

#[test]
fn smpirun_warns_when_no_message_crosses_the_network() {
    let desk = Desk::new();
    desk.write("hosts", "node-0\n");
    let log = desk.run("smpirun -platform laptop -hostfile hosts -replay work.txt", 0).err;
    assert_has(&log, &["2 ranks on 1 node; no message crosses the network"]);
}

#[test]
fn a_run_and_a_point_with_the_same_settings_have_the_same_setup() {
    let desk = Desk::new();
    let flags = "work.txt -p infiniband --map cyclic --cfg smpi/os:0:1e-6:0 --set latency=2us";
    let run = desk.json(&format!("run {flags} --set latency=x2 --set allreduce=rdb"), 0);
    let sweep = desk.json(&format!("sweep {flags} --vary latency=x2 --vary allreduce=rdb"), 0);
    assert_eq!(run["setup"], points(&sweep)[0]["setup"]);
    let settings =
        json!({"map": "cyclic", "smpi/os": "0:1e-6:0", "latency": "2us x2", "allreduce": "rdb"});
    assert_eq!(run["setup"]["settings"], settings);
}

#[test]
fn a_sweep_of_a_network_that_is_not_used_names_no_fastest_point() {
    let line = "sweep gather.txt -p infiniband --vary bandwidth=200Gbps,400Gbps";
    let told = ["3 ranks on 1 node; no message crosses the network", "none: every point takes"];
    assert_has(&Desk::new().run(line, 0).out, &told);
}
