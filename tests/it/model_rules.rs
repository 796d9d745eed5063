//! MPI's rules of matching, and how options, files and keys combine into one model.

use std::sync::atomic::AtomicBool;

use mpireplay::replay::{ReplayError, Watchers, replay};
use mpireplay::scenario::Settings;
use mpireplay::trace::{ReadOptions, Workload};

use crate::replay_support::{BIG, EMPTY, ON_ROUND, assert_finishes, desk_with, native};
use crate::study_support::assert_near;

#[test]
fn a_wildcard_never_takes_a_senders_later_message_first() {
    let lines =
        "0 isend 1 1 99984; 0 send 1 2 0; 0 waitall; 1 sleep 1; 1 recv 0 any 99984; 1 recv 0 any 0";
    let end = 1.0 + BIG;
    assert_finishes(&native(lines), "--cfg smpi/async-small-thresh:8192", &[end, end]);
}

#[test]
fn a_sendrecv_to_oneself_keeps_its_tags_and_moves_its_data() {
    let lines = "0 isend 0 5 0; 0 sendrecv 0 0 0 0 stag=6 rtag=5; 0 recv 0 6 0; 0 waitall";
    assert_finishes(&native(lines), "", &[2.0 * EMPTY]);
    let desk = desk_with(&native("0 sendrecv 1e9 0 1e9 0"));
    let result = desk.json("run t.txt --set mpi=simgrid", 0);
    assert_near(&result["makespan"], 0.3e-6 + (1e9 + 16.0) / 1e10);
}

#[test]
fn factors_given_as_a_what_if_hold_under_any_network_model() {
    let desk = desk_with(&native("0 send 1 0 984; 1 recv 0 0 984"));
    let machine = "[node]\nspeed = 1\n[network]\nbandwidth = '1MBps'\nlatency = '1ms'\n";
    desk.write("m.toml", machine);
    desk.write("o.toml", format!("{machine}[options]\n'network/latency-factor' = 2\n"));
    for platform in ["m.toml", "o.toml"] {
        let options = "--cfg network/model:CM02 --set model.latency_factors=[{from=0,factor=10}]";
        assert_near(
            &desk.json(&format!("run t.txt -p {platform} {options}"), 0)["makespan"],
            0.021,
        );
    }
}

#[test]
fn an_overhead_may_be_as_small_as_a_regression_left_it() {
    let lines = native("0 send 1 0 984; 1 recv 0 0 984");
    assert_finishes(&lines, "--cfg smpi/or:0:0.5:3e-40", &[0.0, 0.502]);
}

#[test]
fn a_selector_that_is_lacking_stops_only_a_trace_that_needs_it() {
    let desk = desk_with(&native("0 send 1 0 0; 1 recv 0 0 0"));
    let config = "<config><prop id='smpi/coll-selector' value='mvapich2'/></config><cluster";
    desk.write("round.xml", desk.read("round.xml").replace("<cluster", config));
    desk.write("barrier.txt", "0 barrier\n1 barrier\n");
    assert_near(&desk.json(&format!("run t.txt {ON_ROUND}"), 0)["makespan"], EMPTY);
    desk.refuses(&format!("run barrier.txt {ON_ROUND}"), &["mvapich2", "round.xml:1"]);
    desk.run(&format!("run barrier.txt {ON_ROUND} --cfg smpi/coll-selector:default"), 0);
}

#[test]
fn a_replay_can_be_cancelled() {
    let desk = desk_with("0 sleep 1");
    let workload = Workload::read(&[desk.path("t.txt")], &ReadOptions::default()).unwrap();
    let scenario = Settings::default().scenario(&workload).unwrap();
    let watchers = Watchers { cancel: Some(&AtomicBool::new(true)), ..Watchers::default() };
    assert!(matches!(replay(&workload, &scenario, watchers), Err(ReplayError::Cancelled)));
}
