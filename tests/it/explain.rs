//! `explain`, on cases worked by hand and on random traces.

use std::fmt::Write;
use std::path::Path;

use mpireplay::analysis::Roster;
use mpireplay::platform::Description;
use mpireplay::replay::{Activity, ActivityKind, Cause, Observer, Watchers};
use mpireplay::scenario::Settings;
use mpireplay::study;
use mpireplay::trace::{ReadOptions, Workload};
use mpireplay::units::Time;
use serde_json::{Value, json};

use crate::explain_support::{Case, MACHINE, assert_ms, assert_path, column};
use crate::platform_support::{cluster, document};
use crate::study_support::Ran;

/// Rank 0 computes for 10 ms and sends for 2 + 3 ms. Rank 1, ready after 4 ms, then computes for 7.
const RELAY: &str =
    "0 compute 1e7; 0 send 1 0 2984; 0 compute 1e6; 1 compute 4e6; 1 recv 0 0 2984; 1 compute 7e6";

#[test]
fn the_path_follows_a_message_from_rank_to_rank() {
    let result = Case::new(RELAY).json("explain", "");
    assert_ms(&result["makespan"], 22.0);
    assert_path(&result, &[("compute", 17.0), ("latency", 2.0), ("transfer", 3.0)]);
    let path = &result["critical_path"];
    assert_eq!(path["steps"], 3);
    assert_eq!(column(&path["ranks"], "name"), ["0", "1"]);
    assert_ms(&path["ranks"][0]["time"], 15.0);
    assert_eq!(column(&path["actions"], "name"), ["compute", "send"]);
    assert_eq!(column(&path["longest"], "at"), ["trace.txt:2", "trace.txt:7", "trace.txt:3"]);
    assert_eq!(
        (&path["longest"][2]["to"], &path["longest"][2]["bytes"]),
        (&json!("1"), &json!(2984))
    );
}

#[test]
fn a_late_receiver_is_on_the_path_and_its_sender_is_not() {
    let result =
        Case::new("0 compute 1e6; 0 ssend 1 0 984; 0 compute 5e6; 1 compute 9e6; 1 recv 0 0 984")
            .json("explain", "");
    assert_path(&result, &[("compute", 14.0), ("latency", 2.0), ("transfer", 1.0)]);
    assert_ms(&result["waits"]["late_receiver"], 8.0 / 2.0);
    assert_ms(&result["waits"]["late_sender"], 0.0);
}

#[test]
fn two_messages_into_one_host_contend_for_its_link() {
    let trace = "0 irecv 1 0 9984; 0 irecv 2 0 9984; 0 waitall; 1 send 0 0 9984; 2 send 0 0 9984";
    let result = Case::new(trace).json("explain", "");
    assert_path(&result, &[("latency", 2.0), ("transfer", 10.0), ("contention", 10.0)]);
    assert_eq!(result["critical_path"]["core_contention"], 0.0);
    let link = &result["links"][0];
    assert_eq!((&link["messages"], &link["bytes"]), (&json!(2), &json!(19_968)));
    assert!((link["utilisation"].as_f64().unwrap() - 19.968 / 22.0).abs() < 1e-9);
    assert_eq!(column(&result["links"], "messages"), [2, 1, 1]);
}

#[test]
fn two_ranks_on_one_core_contend_for_it() {
    let result = Case::new("0 compute 3e6; 1 compute 5e6").json("explain", "--ranks-per-node 2");
    assert_path(&result, &[("compute", 5.0), ("contention", 3.0)]);
    assert_ms(&result["critical_path"]["core_contention"], 3.0);
    assert!(
        column(&result["what_if"], "settings")
            .contains(&&json!({"node.bandwidth": "x2", "node.latency": "x0.5"}))
    );
}

#[test]
fn a_late_start_is_neither_sleep_nor_ranks_that_take_turns() {
    let case = Case::new("0 compute 1e6");
    case.desk.write("jobs.toml", "[[job]]\ntrace = 'trace.txt'\nstart = '9ms'\n");
    let json = case.desk.run("explain jobs.toml -p machine.toml --format json", 0).out;
    assert_path(&serde_json::from_str(&json).unwrap(), &[("start", 9.0), ("compute", 1.0)]);
    assert!(json.contains("90 % waiting for a job to start") && !json.contains("take turns"));
}

#[test]
fn overheads_and_sleeps_have_their_own_causes() {
    let case = Case::new("0 sleep 0.005; 0 send 1 0 984; 1 recv 0 0 984");
    let result = case.json("explain", "--cfg smpi/os:0:0.001:0 --cfg smpi/or:0:0.003:0");
    assert_path(&result, &[("sleep", 5.0), ("overhead", 4.0), ("latency", 2.0), ("transfer", 1.0)]);
    assert_ms(&result["waits"]["late_sender"], 6.0 / 2.0);
}

#[test]
fn source_locations_gather_the_time_of_all_their_calls() {
    let trace = "0 location a.c 1; 0 compute 2e6; 0 location b.c 9; 0 compute 3e6; 0 location a.c 1; 0 compute 2e6";
    let locations = &Case::new(trace).json("explain", "")["critical_path"]["locations"];
    assert_eq!(column(locations, "name"), ["a.c:1", "b.c:9"]);
    assert_ms(&locations[0]["time"], 4.0);
}

#[test]
fn efficiencies_and_late_senders_of_the_relay() {
    let result = Case::new(RELAY).json("explain", "");
    // Each rank computes for 11 ms, and an ideal network leaves 17 ms.
    let expected = [
        ("parallel", 0.5),
        ("load_balance", 1.0),
        ("serialisation", 11.0 / 17.0),
        ("transfer", 17.0 / 22.0),
    ];
    for (name, value) in expected {
        assert!((result["efficiency"][name].as_f64().unwrap() - value).abs() < 1e-9, "{name}");
    }
    assert_ms(&result["waits"]["late_sender"], 6.0 / 2.0);
}

#[test]
fn members_wait_for_the_last_one_or_in_a_broadcast_for_the_root() {
    let waits = |call: &str| {
        let trace = format!("0 compute 3e6; 0 {call}; 1 {call}; 2 compute 9e6; 2 {call}");
        Case::new(&trace).json("explain", "--no-tolerance")["waits"]["at_collective"].clone()
    };
    assert_ms(&waits("barrier"), (6.0 + 9.0) / 3.0);
    assert_ms(&waits("bcast 8 0"), 3.0 / 3.0);
}

#[test]
fn each_what_if_is_what_run_gives() {
    let case = Case::new(RELAY);
    let result = case.json("explain", "");
    let what_ifs = result["what_if"].as_array().unwrap();
    assert_eq!(what_ifs.len(), 6);
    for (what_if, expected) in what_ifs.iter().zip([13.5, 17.0, 20.5, 21.0, 22.0, 22.0]) {
        assert_ms(&what_if["makespan"], expected);
        let (key, value) = what_if["settings"].as_object().unwrap().iter().next().unwrap();
        let run = case.json("run", &format!("--set {key}={}", value.as_str().unwrap()));
        assert_eq!(what_if["makespan"], run["makespan"]);
    }
    assert!(
        result["findings"][1]
            .as_str()
            .unwrap()
            .starts_with("What helps most is twice the CPU speed: it saves 39 %")
    );
}

#[test]
fn tolerance_counts_the_slack_of_a_message_that_is_off_the_path() {
    // The message takes 2 + 3 ms and has 100 ms of slack, which a slowdown of 10 % makes 110.
    let case = Case::new("0 send 1 0 2984; 1 irecv 0 0 2984; 1 compute 1e8; 1 wait 0 1 0");
    let tolerance = &case.json("explain", "")["tolerance"];
    for (place, allowed) in [101.0, 105.0, 110.0].into_iter().enumerate() {
        let factor = |key: &str| tolerance[key][place]["factor"].as_f64().unwrap();
        for (found, exact) in [
            (factor("latency"), (allowed - 3.0) / 2.0),
            (1.0 / factor("bandwidth"), (allowed - 2.0) / 3.0),
        ] {
            assert!((0.97 * exact..=exact).contains(&found), "{found}, expected {exact}");
        }
        let run = case.json("run", &format!("--set bandwidth=x{}", factor("bandwidth")));
        assert_eq!(run["makespan"], tolerance["bandwidth"][place]["makespan"]);
    }
}

#[test]
fn a_run_without_messages_tolerates_any_network_and_an_empty_one_has_no_gaps_in_its_result() {
    for trace in ["0 compute 1e6", "0 init; 0 finalize"] {
        let mut result = Case::new(trace).json("explain", "");
        assert_eq!(column(&result["tolerance"]["latency"], "factor"), [&Value::Null; 3]);
        result["tolerance"] = Value::Null;
        serde_json::from_value::<study::Explanation>(result).unwrap();
    }
}

#[test]
fn table_and_csv_carry_the_same_figures_and_the_approximations() {
    let case = Case::new(&format!("{RELAY}; 0 send 1 5 8"));
    let table = case.stdout("explain", "");
    assert!(table.contains("The run takes 22.00 ms. Its critical path is 77 % computation, 14 % data transfer and 9.1 %"), "{table}");
    assert!(table.contains("Approximations") && table.contains("trace.txt:8"), "{table}");
    let csv = case.stdout("explain", "--format csv");
    assert!(
        csv.starts_with("section,name,measure,value\n")
            && csv.contains("\nwhat_if,speed=x2,seconds,0.0135"),
        "{csv}"
    );
}

#[test]
fn ranks_may_share_a_host_that_has_no_loopback() {
    let case = Case::new("0 send 1 0 984; 1 recv 0 0 984");
    let has_row_for_nodes = |more| {
        case.desk.write("one.xml", document(&cluster(1, more)));
        let result = case.desk.json("explain trace.txt -p one.xml", 0);
        column(&result["what_if"], "name").iter().any(|name| *name == "twice as fast within a node")
    };
    assert!(!has_row_for_nodes(""));
    assert!(has_row_for_nodes("loopback_bw='1GBps'"));
}

#[test]
fn a_fence_is_waited_at_as_a_collective_is() {
    // Rank 1 is at the fence 4 ms before rank 0.
    let case = Case::new("0 window 0; 1 window 0; 0 compute 4e6; 0 fence; 1 fence");
    assert_ms(&case.json("explain", "--no-tolerance")["waits"]["at_collective"], 2.0);
}

#[test]
fn ranks_are_said_to_take_turns_only_if_they_do() {
    let takes_turns =
        |trace, options| Case::new(trace).stdout("explain", options).contains("Ranks take turns");
    let (message, work) = ("0 send 1 0 984; 1 recv 0 0 984", "0 compute 1e6; 1 compute 1e6");
    let in_turn = format!("0 compute 1e8; {message}; 1 compute 1e8");
    let at_once = format!("{work}; {message}");
    assert!(takes_turns(&in_turn, ""));
    assert!(!takes_turns(&at_once, "--cfg smpi/os:0.1"));
    assert_eq!(Case::new(message).json("explain", "")["efficiency"]["serialisation"], 1.0);
}

#[test]
fn a_deadlock_keeps_its_exit_status() {
    Case::new("0 recv 1 0 8; 1 recv 0 0 8").run("explain", "", 3);
}

#[test]
fn a_deadlock_that_only_a_what_if_meets_names_the_setting() {
    // Rank 1 sends first, at 3 ms against 4. With faster cores rank 2 does, and is taken too early.
    let trace =
        "0 recv any 0 8; 0 recv 2 0 8; 1 sleep 0.003; 1 send 0 0 8; 2 compute 4e6; 2 send 0 0 8";
    let case = Case::new(trace);
    case.stdout("run", "");
    assert!(case.run("explain", "", 3).err.starts_with("error: with --set speed=x2: deadlock"));
}

#[test]
fn any_number_of_threads_gives_the_same_bytes() {
    let case = Case::new(&random_trace(&mut fastrand::Rng::with_seed(1), 30));
    let outputs = ["1", "5"].map(|threads| {
        let mut command = case.desk.command(&Case::line("explain", "--format json"));
        Ran::of(command.env("RAYON_NUM_THREADS", threads), 0).out
    });
    assert_eq!(outputs[0], outputs[1]);
}

/// Rounds that every rank takes in the same order, so that the trace cannot deadlock.
fn random_trace(rng: &mut fastrand::Rng, rounds: usize) -> String {
    let ranks = rng.u32(2..7);
    let mut trace = String::new();
    (0..ranks).for_each(|rank| writeln!(trace, "{rank} window 0").unwrap());
    for _ in 0..rounds {
        let (kind, shift, bytes) = (rng.u8(..10), rng.u32(1..ranks), 10u64.pow(rng.u32(..6)));
        for rank in 0..ranks {
            let (to, from) = ((rank + shift) % ranks, (rank + ranks - shift) % ranks);
            let work = format!("compute {}", rng.u32(..5_000_000));
            let lines = match kind {
                0 => format!("sleep {}", rng.f64() / 100.0),
                1 => format!("sendrecv {bytes} {to} {bytes} {from}"),
                2 => format!(
                    "irecv {from} 1 {bytes} req=0;{work};send {to} 1 {bytes};test req=0;wait req=0"
                ),
                3 => format!(
                    "isend {to} 2 {bytes} req=0;probe {from} 2;recv {from} 2 {bytes};wait req=0"
                ),
                4 => format!("allreduce {bytes} 1e5"),
                5 => format!("iallreduce {bytes} 1e6 req=0;{work};wait req=0"),
                6 => format!("get {to} {bytes};{work};fence"),
                7 => format!("lock 0 exclusive;put 0 {bytes};unlock 0"),
                8 => format!(
                    "irecv any 3 1e5 req=0;issend {to} 3 {bytes} req=1;waitany req=0,1;waitall;barrier"
                ),
                _ => work,
            };
            lines.split(';').for_each(|line| writeln!(trace, "{rank} {line}").unwrap());
        }
    }
    trace
}

/// Keeps every activity, and walks back from the end.
#[derive(Default)]
struct Naive {
    activities: Vec<Activity>,
    last: Cause,
}

impl Observer for Naive {
    fn activity(&mut self, activity: &Activity) -> Cause {
        self.activities.push(*activity);
        Cause(self.activities.len() as u64)
    }

    fn process_ended(&mut self, _process: u32, _time: Time, cause: Cause) {
        self.last = cause;
    }
}

#[test]
fn on_random_traces_the_parts_sum_to_the_makespan_and_pruning_changes_nothing() {
    for seed in 0..60 {
        let mut rng = fastrand::Rng::with_seed(seed);
        // The long ones are pruned several times.
        let trace = random_trace(&mut rng, if seed % 12 == 0 { 2500 } else { 25 });
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, format!("mpireplay-trace 1\n{trace}")).unwrap();
        let workload = Workload::read(&[file.path().into()], &ReadOptions::default()).unwrap();
        let mut settings =
            Settings::new(Description::parse(Path::new("machine.toml"), MACHINE.into()).unwrap());
        let variations = [
            ("ranks-per-node", "2"),
            ("network/model", "SMPI"),
            ("smpi/async-small-thresh", "2000"),
            ("smpi/or", "0:1e-4:0"),
            ("smpi/ois", "0:2e-4:1e-9"),
            ("smpi/init", "0.01"),
        ];
        variations
            .iter()
            .filter(|_| rng.bool())
            .for_each(|(key, value)| settings.set(key, value).unwrap());
        let (scenario, roster) = (settings.scenario(&workload).unwrap(), Roster::new(&workload));

        let mut naive = Naive::default();
        let watchers = Watchers { observer: Some(&mut naive), ..Watchers::default() };
        let makespan = study::simulate(&workload, &scenario, watchers).unwrap().makespan;
        let path = study::diagnose(&workload, &roster, &scenario, makespan).unwrap().critical_path;
        assert_eq!(path.breakdown.total(), makespan.elapsed(), "seed {seed}");
        assert!(path.breakdown.parts().iter().all(|(_, time)| time.0 >= 0.0), "seed {seed}");

        let activity = |cause: Cause| naive.activities.get((cause.0 as usize).checked_sub(1)?);
        let chain: Vec<_> =
            std::iter::successors(activity(naive.last), |step| activity(step.cause)).collect();
        assert_eq!(path.steps, chain.len() as u64, "seed {seed}");
        let time = |step: &&Activity| (step.end - step.start).0;
        let computing: f64 = chain
            .iter()
            .filter(|step| matches!(step.kind, ActivityKind::Compute(_)))
            .map(time)
            .sum();
        assert!(
            ((path.breakdown.compute + path.core_contention).0 - computing).abs() < 1e-9,
            "seed {seed}"
        );
        assert!(
            (path.longest[0].time.0 - chain.iter().map(time).fold(0.0, f64::max)).abs() < 1e-9,
            "seed {seed}"
        );
    }
}
