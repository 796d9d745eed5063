//! Time and waiting by site, and who is blamed for a wait, on cases worked by hand.

use serde_json::Value;

use crate::explain_support::{Case, assert_ms, column};
use crate::study_support::assert_has;

/// The lines of each rank. `12: compute 1e6` is an action at line 12 of `a.c`.
fn case(ranks: &[String]) -> Case {
    let mut lines = Vec::new();
    for (rank, program) in ranks.iter().enumerate() {
        for action in program.split("; ").filter(|action| !action.is_empty()) {
            let (line, action) = action.split_once(": ").unwrap();
            lines.push(format!("{rank} location a.c {line}; {rank} {action}"));
        }
    }
    Case::new(&lines.join("; "))
}

/// On an ideal network, where all that a call takes is waiting.
fn explain(case: &Case) -> Value {
    case.json("explain", "--no-tolerance --set network=ideal")
}

fn site<'v>(result: &'v Value, name: &str) -> &'v Value {
    result["sites"].as_array().unwrap().iter().find(|site| site["site"] == name).unwrap()
}

/// The rank and the site that the waits at `name` are blamed on most.
fn blamed<'v>(result: &'v Value, name: &str) -> [&'v Value; 2] {
    let late = &site(result, name)["late"][0];
    [&late["rank"], &late["site"]]
}

/// Three steps of three ranks. At line 10, rank 2 computes for `heavy` ms and the others for 1.
fn uneven(heavy: u32) -> Case {
    let step = |ms| format!("10: compute {ms}e6; 20: compute 30e6; 30: barrier; ").repeat(3);
    case(&[step(1), step(1), step(heavy)])
}

#[test]
fn the_uneven_code_is_blamed_and_not_the_longest_or_the_last() {
    let (case, result) = (uneven(10), explain(&uneven(10)));
    assert_eq!(column(&result["sites"], "site"), ["a.c:20", "a.c:30", "a.c:10"]);
    let (work, barrier) = (site(&result, "a.c:10"), site(&result, "a.c:30"));
    assert_ms(&work["time"], 3.0 * (1.0 + 1.0 + 10.0) / 3.0);
    assert_ms(&work["critical_path"], 3.0 * 10.0);
    assert_ms(&barrier["waiting"], 3.0 * (9.0 + 9.0) / 3.0);
    assert_eq!(blamed(&result, "a.c:30"), ["2", "a.c:10"]);
    let finding = "The barrier at a.c:30 waits for 15 % of the run, most of all for rank 2";
    assert_has(&case.stdout("explain", "--set network=ideal"), &[finding, "Late ranks"]);
}

#[test]
fn two_imbalances_are_told_apart_without_any_collective() {
    let first = "10: compute 9e6; 11: ssend 1 0 8; 20: compute 1e6; 21: recv 1 0 8; ";
    let second = "10: compute 1e6; 12: recv 0 0 8; 20: compute 4e6; 22: ssend 0 0 8; ";
    let result = explain(&case(&[first.repeat(5), second.repeat(5)]));
    assert_eq!(blamed(&result, "a.c:12"), ["0", "a.c:10"]);
    assert_eq!(blamed(&result, "a.c:21"), ["1", "a.c:20"]);
    assert_ms(&site(&result, "a.c:21")["late"][0]["waiting"], 5.0 * 3.0 / 2.0);
}

#[test]
fn a_delay_that_is_passed_on_is_blamed_where_it_began() {
    let ranks = [
        "10: compute 20e6; 11: send 1 0 8",
        "20: recv 0 0 8; 21: compute 1e6; 22: send 2 0 8",
        "30: recv 1 0 8",
    ];
    let result = explain(&case(&ranks.map(String::from)));
    assert_eq!(blamed(&result, "a.c:30"), ["0", "a.c:10"]);
}

#[test]
fn a_wait_counts_only_the_requests_that_it_names() {
    // The first message takes until 12 ms. The second is sent at 5 ms, and is there by then.
    let ranks = [
        "1: irecv 1 0 9984 req=0; 2: irecv 2 0 8 req=1; 3: wait req=0; 4: wait req=1; \
         5: ibarrier req=0; 6: wait req=0",
        "7: send 0 0 9984; 8: ibarrier req=0; 9: wait req=0",
        "10: sleep 0.005; 11: send 0 0 8; 12: sleep 0.1; 8: ibarrier req=0; 9: wait req=0",
    ];
    let result = case(&ranks.map(String::from)).json("explain", "--no-tolerance");
    assert_eq!(result["waits"]["late_sender"], 0.0);
    assert_eq!(blamed(&result, "a.c:6"), ["2", "a.c:12"]);
}

#[test]
fn a_trace_without_sites_still_names_the_late_rank() {
    let result = explain(&Case::new("0 barrier; 1 sleep 0.004; 1 barrier"));
    let late = &result["late"][0];
    assert_eq!([&late["rank"], &late["action"]], ["1", "sleep"]);
    assert_ms(&late["waiting"], 2.0);
}

#[test]
fn diff_puts_the_site_that_grew_before_the_one_that_waits_for_it() {
    let (old, new) = (uneven(1), uneven(10));
    new.desk.write("old.json", old.stdout("run", "--format json"));
    new.stdout("run", "-o new.json");
    let sites = &new.desk.json("diff old.json new.json", 0)["sites"];
    assert_eq!(sites[0]["name"], "a.c:10");
    assert_ms(&sites[0]["compute"], 9.0);
    let table = new.desk.run("diff old.json new.json", 0).out;
    assert!(table.find("a.c:10").unwrap() < table.find("a.c:30").unwrap(), "{table}");
}

#[test]
fn actions_and_timelines_show_each_wait() {
    let ranks = ["1: recv 1 0 984", "7: sleep 0.25; 8: send 0 0 984"];
    let case = case(&ranks.map(String::from));
    case.stdout("run", "--actions a.csv --timeline t.json");
    assert_has(&case.desk.read("a.csv"), &[",984,1,0,0.25,1,a.c:1,\n", ",984,0,0,0.0,,a.c:8,\n"]);
    let wait = r#""location":"a.c:1","waiting_ns":250000000,"late_rank":1,"late_location":"a.c:7""#;
    assert_has(&case.desk.read("t.json"), &[wait]);
    case.stdout("run", "--timeline t.paje");
    assert_has(&case.desk.read("t.paje"), &[" recv \"a.c:1\" -\n", " A r0 0.250000000 1\n"]);
}

#[test]
fn phases_and_functions_come_from_a_recording() {
    let rank = |rank, work| {
        let lines = format!(
            "site 1 solve a.c 10; phase setup; sleep 0.002; phase step; compute {work} at=1; barrier at=1"
        );
        lines.split("; ").map(|line| format!("{rank} {line}; ")).collect::<String>()
    };
    let result = explain(&Case::new(&(rank(0, "1e6") + &rank(1, "9e6"))));
    assert_eq!(column(&result["phases"], "phase"), ["step", "setup"]);
    let step = &result["phases"][0];
    for (figure, ms) in [("time", 9.0), ("compute", 5.0), ("waiting", 4.0), ("critical_path", 9.0)]
    {
        assert_ms(&step[figure], ms);
        assert_ms(&site(&result, "a.c:10")[figure], ms);
    }
    assert_eq!([&step["late"][0]["rank"], &step["late"][0]["function"]], ["1", "solve"]);
}

#[test]
fn diff_follows_sites_to_other_lines_and_folders() {
    let recording = |file: &str, lines: &[(u32, &str)]| {
        let action = |(id, (line, work)): (usize, &(u32, &str))| {
            format!("0 site {id} solve {file} {line}; 0 compute {work} at={id}; ")
        };
        let trace: String = lines.iter().enumerate().map(action).collect();
        Case::new(&trace).stdout("run", "--format json")
    };
    let desk = Case::new("").desk;
    desk.write("old.json", recording("/one/a.c", &[(8, "5e6"), (20, "1e6")]));
    desk.write("moved.json", recording("/two/a.c", &[(11, "5e6"), (23, "3e6")]));
    desk.write("added.json", recording("/two/a.c", &[(8, "5e6"), (15, "2e6"), (20, "1e6")]));
    for (new, grown) in [("moved", "/two/a.c:23"), ("added", "/two/a.c:15")] {
        let sites = &desk.json(&format!("diff old.json {new}.json"), 0)["sites"];
        assert_eq!(sites[0]["name"], grown);
        assert_ms(&sites[0]["compute"], 2.0);
        assert_ms(&sites[1]["change"], 0.0);
    }
}
