//! `run --timeline`.

use serde_json::{Value, json};

use crate::explain_support::Case;

/// Rank 0 computes until 10 ms. Its message reaches rank 1 at 15 ms, which computes until 22 ms.
const RELAY: &str = "0 compute 1e7; 0 send 1 0 2984; 1 recv 0 0 2984; 1 compute 7e6; 2 sleep 0.02";

fn events(options: &str) -> Vec<Value> {
    let case = Case::new(RELAY);
    case.stdout("run", &format!("--timeline out.json {options}"));
    let file: Value = serde_json::from_str(&case.desk.read("out.json")).unwrap();
    file["traceEvents"].as_array().unwrap().clone()
}

/// `rank name start length`, in milliseconds, sorted.
fn slices(events: &[Value]) -> Vec<String> {
    let rank = |slice: &Value| {
        let thread = events
            .iter()
            .find(|event| event["name"] == "thread_name" && event["tid"] == slice["tid"]);
        thread.unwrap()["args"]["name"].as_str().unwrap().split(' ').nth(1).unwrap()
    };
    let slices =
        events.iter().filter(|event| event["ph"] == "X" && event["name"] != "exit").map(|slice| {
            let [start, length] = ["ts", "dur"].map(|key| slice[key].as_f64().unwrap() / 1e3);
            format!("{} {} {start} {length}", rank(slice), slice["name"].as_str().unwrap())
        });
    let mut slices: Vec<_> = slices.collect();
    slices.sort();
    slices
}

#[test]
fn perfetto_has_each_action_an_arrow_and_the_load_of_links() {
    let events = events("");
    let expected = [
        "0 compute 0 10",
        "0 departure 10 0",
        "0 send 10 0",
        "1 arrival 15 0",
        "1 compute 15 7",
        "1 recv 0 15",
        "2 sleep 0 20",
    ];
    assert_eq!(slices(&events), expected);
    let end = |flag: &str| &events.iter().find(|event| event[flag] == true).unwrap()["bind_id"];
    assert_eq!(end("flow_out"), end("flow_in"));
    let link = &events.iter().find(|event| event["ph"] == "C").unwrap()["name"];
    let loads = events.iter().filter(|event| event["name"] == *link);
    let loads: Vec<_> =
        loads.map(|event| json!([event["ts"], event["args"]["messages"]])).collect();
    assert_eq!(loads, [json!([0.0, 0]), json!([10_000.0, 1]), json!([15_000.0, 0])]);
}

#[test]
fn a_window_clips_actions_and_keeps_the_messages_that_leave_in_it() {
    let expected = [
        "0 compute 4 6",
        "0 departure 10 0",
        "0 send 10 0",
        "1 arrival 15 0",
        "1 recv 4 8",
        "2 sleep 4 8",
    ];
    assert_eq!(slices(&events("--timeline-from 4ms --timeline-to 12ms")), expected);
    assert_eq!(
        slices(&events("--timeline-from 11ms --timeline-to 12ms")),
        ["1 recv 11 1", "2 sleep 11 1"]
    );
}

#[test]
fn a_set_of_ranks_leaves_out_the_others_and_their_messages() {
    assert_eq!(
        slices(&events("--timeline-ranks 1-2")),
        ["1 compute 15 7", "1 recv 0 15", "2 sleep 0 20"]
    );
}

#[test]
fn paje_records_are_in_order_of_time_and_fit_their_definitions() {
    let case = Case::new(RELAY);
    case.stdout("run", "--timeline out.paje --timeline-ranks 0,1");
    let file = case.desk.read("out.paje");
    let field_counts: Vec<usize> =
        file.split("%EventDef").skip(1).map(|rest| rest.matches("\n% ").count()).collect();
    let timed: Vec<Vec<&str>> = file
        .lines()
        .filter(|line| !line.starts_with('%'))
        .map(|line| line.split(' ').collect())
        .collect();
    let timed: Vec<_> =
        timed.into_iter().filter(|words| words[0].parse::<usize>().unwrap() >= 5).collect();
    assert!(
        timed
            .iter()
            .all(|words| words.len() == 1 + field_counts[words[0].parse::<usize>().unwrap()])
    );
    assert!(timed.is_sorted_by_key(|words| words[1].parse::<f64>().unwrap()));
    let count = |kind: &str| timed.iter().filter(|words| words[0] == kind).count();
    assert_eq!((count("7"), count("8")), (6, 6));
    for record in [
        "7 0.015000000 A r1 compute - -\n",
        "9 0.010000000 M 0 m r0 1 2984\n",
        "10 0.015000000 M 0 m r1 1\n",
    ] {
        assert!(file.contains(record), "{record}");
    }
}

#[test]
fn a_message_that_nobody_waits_for_still_has_both_ends() {
    let case = Case::new("0 send 1 0 984; 1 compute 1e6");
    case.stdout("run", "--timeline out.paje --cfg smpi/async-small-thresh:2000");
    assert!(case.desk.read("out.paje").contains("10 0.001000000 M 0 m r1 1\n"));
}

#[test]
fn names_cannot_break_out_of_their_fields() {
    let case = Case::new(RELAY);
    case.desk.write("jobs.toml", "[[job]]\nname = \"a\\\"b\\n7\"\ntrace = \"trace.txt\"\n");
    for name in ["out.json", "out.paje"] {
        case.desk.run(&format!("run jobs.toml --timeline {name}"), 0);
    }
    let file: Value = serde_json::from_str(&case.desk.read("out.json")).unwrap();
    assert_eq!(file["traceEvents"][0]["args"]["name"], "a\"b\n7");
    assert!(case.desk.read("out.paje").contains("5 0 j0 J 0 \"a'b 7\"\n"));
}

#[test]
fn a_cut_that_makes_no_sense_is_refused_and_writes_nothing() {
    let case = Case::new(RELAY);
    for (options, message) in [
        ("out.svg", "ends in .json"),
        ("out.json --timeline-ranks 1-3", "rank 3, but the last is 2"),
        ("out.json --timeline-from 2ms --timeline-to 1ms", "must be later"),
        ("out.json --timeline-from 1s", "the run is over at 22.00 ms"),
    ] {
        assert!(
            case.run("run", &format!("--timeline {options}"), 2).err.contains(message),
            "{options}"
        );
    }
    assert!(!case.desk.path("out.json").exists());
}
