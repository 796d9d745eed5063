//! Gates on `run` and `sweep`, and their JUnit.

use crate::study_support::{Desk, WORK, assert_has, assert_near, items, points};

#[test]
fn a_run_passes_up_to_its_limit_and_no_further() {
    let desk = Desk::new();
    let makespan = desk.json("run work.txt", 0)["makespan"].as_f64().unwrap();
    desk.run(&format!("run work.txt --max-makespan {makespan}"), 0);
    desk.run(&format!("run work.txt --max-makespan {}", makespan.next_down()), 1);
    let ran = desk.run("run work.txt --max-makespan 80ms --junit gates.xml", 1);
    let message = "100.1 ms is 20.09 ms (25.11 %) over the limit of 80.00 ms";
    assert_eq!(ran.err, format!("gate failed: {message}\n"));
    assert_has(&ran.out, &["Makespan"]);
    assert_has(&desk.read("gates.xml"), &["tests=\"1\" failures=\"1\" errors=\"0\"", message]);
}

#[test]
fn a_run_is_held_to_its_baseline() {
    let desk = Desk::new();
    desk.run("run work.txt -o base.json", 0);
    desk.run("run work.txt --baseline base.json --max-regression 0", 0);
    // 125.0815 ms over 100.0815 ms.
    let slower = "run work.txt --set speed=x0.8 --baseline base.json --max-regression";
    desk.run(&format!("{slower} 25%"), 0);
    assert_has(
        &desk.run(&format!("{slower} 24.9"), 1).err,
        &["25.00 ms (24.98 %) over the baseline"],
    );
    desk.refuses(&format!("{slower} 5 -o base.json"), &["is an input"]);
    desk.refuses(&format!("{slower} nan"), &["not a percentage"]);
    desk.refuses("run work.txt --baseline base.json", &["--max-regression"]);
}

#[test]
fn a_deadlock_is_never_green() {
    let desk = Desk::new();
    desk.run("run crossed.txt --max-makespan 1s --junit gates.xml", 0);
    assert_has(&desk.read("gates.xml"), &["failures=\"0\" errors=\"0\""]);
    desk.run(
        "run crossed.txt --cfg smpi/send-is-detached-thresh:0 --max-makespan 1s --junit gates.xml",
        3,
    );
    assert_has(&desk.read("gates.xml"), &["errors=\"1\"", "<error type=\"deadlock\""]);
}

#[test]
fn points_meet_their_baseline_by_settings_in_any_order() {
    let desk = Desk::new();
    desk.run("sweep work.txt --vary speed=x1,x10 --vary latency=x1,x2 -o base.json", 0);
    // 80 us more is 0.08 % at x1 and 0.79 % at x10.
    let line = "sweep work.txt --vary latency=x1 --vary speed=x10,x1 --set bandwidth=x0.5 \
                --baseline base.json --max-regression 0.5 --junit gates.xml";
    let told = "gate failed: latency=x1 speed=x10: 10.17 ms is 80.00 us (0.79 %) over the baseline \
                of 10.09 ms; 0.5 % is allowed\n\
                since the baseline: bandwidth was not set and is `x0.5`\n";
    assert_eq!(desk.run(line, 1).err, told);
    assert_has(&desk.read("gates.xml"), &["tests=\"2\" failures=\"1\""]);
    assert_near(&desk.json(line, 1)["points"][1]["verdicts"][0]["limit"], 0.100_086 * 1.005);
}

#[test]
fn the_baseline_of_a_run_stands_for_every_point() {
    let desk = Desk::new();
    desk.run("run work.txt -o base.json", 0);
    let result =
        desk.json("sweep work.txt --vary speed=x0.5,x2 --baseline base.json --max-regression 5", 1);
    let passed: Vec<_> =
        points(&result).iter().map(|point| &point["verdicts"][0]["passed"]).collect();
    assert_eq!(passed, [false, true]);
}

#[test]
fn a_baseline_that_cannot_judge_is_an_error() {
    let desk = Desk::new();
    let gate = "--baseline base.json --max-regression 5";
    desk.run("sweep work.txt --vary speed=x1 -o base.json", 0);
    desk.refuses(
        &format!("sweep work.txt --vary speed=x1,x2 {gate}"),
        &["no makespan for speed=x2"],
    );
    desk.refuses(&format!("run work.txt {gate}"), &["no makespan for a run"]);
    for (text, message) in [
        ("Makespan 1 s", "--format json"),
        ("{\"schema\": 2, \"makespan\": 1}", "newer"),
        ("{\n\"makespan\": \"1s\"}", "base.json:2"),
        ("{}", "no makespan"),
    ] {
        desk.write("base.json", text);
        desk.refuses(&format!("run work.txt {gate}"), &[message]);
    }
}

#[test]
fn a_study_file_has_gates_for_some_points_or_all() {
    let desk = Desk::new();
    let study = "trace = 'work.txt'\n[vary]\nspeed = 'x1..x3'\n\
                 [[gate]]\nwhere = { speed = ['x2', 'x3'] }\nmax-makespan = '40ms'\n\
                 [[gate]]\nbaseline = 'base.json'\nmax-regression = 1\n";
    desk.write("s.toml", study);
    desk.refuses("sweep s.toml", &["s.toml:7", "--no-gates -o base.json"]);
    desk.run("sweep s.toml --no-gates -o base.json", 0);
    let ran = desk.run("sweep s.toml", 1);
    assert_eq!(
        ran.err,
        "gate failed: speed=x2: 50.09 ms is 10.09 ms (25.22 %) over the limit of 40.00 ms\n"
    );

    for (from, to, message) in [
        ("'x3']", "'x4']", "speed=x4, which is not in the sweep"),
        ("{ speed", "{ sped", "sped=x2"),
        ("max-regression = 1", "", "`baseline` with `max-regression`"),
        ("max-makespan = '40ms'", "", "a gate takes"),
        ("max-makespan", "max_makespan", "unknown field"),
        ("40ms", "soon", "not a duration"),
    ] {
        desk.write("s.toml", study.replace(from, to));
        desk.refuses("sweep s.toml", &[message, "s.toml:"]);
    }
}

const GATE: &str = "--baseline base.json --max-regression 500";

#[test]
fn a_baseline_of_another_size_is_refused() {
    let desk = Desk::new();
    desk.write("jobs.toml", "[[job]]\ntrace = 'one.txt'\n[[job]]\nname = 'b'\ntrace = 'one.txt'\n");
    desk.write("one.txt", "0 compute 1\n");
    for command in ["run", "explain"] {
        desk.run(&format!("{command} work.txt -o base.json"), 0);
        desk.refuses(&format!("run gather.txt {GATE}"), &["of 2 ranks, but this trace has 3"]);
        desk.refuses(&format!("run jobs.toml {GATE}"), &["of 1 job, but this trace has 2"]);
    }
    let varied = desk.run(&format!("sweep --vary trace=work.txt,gather.txt {GATE}"), 0);
    assert_has(&varied.err, &["ranks was `2` and is `3`"]);

    desk.run("sweep work.txt --vary speed=x1 -o base.json", 0);
    desk.refuses(&format!("sweep gather.txt --vary speed=x1 {GATE}"), &["--no-gates -o base.json"]);
    desk.run("sweep gather.txt --vary speed=x1 -o new.json", 0);
    desk.refuses(&format!("merge new.json {GATE}"), &["of 2 ranks"]);
}

#[test]
fn every_other_change_is_stated_beside_the_verdict() {
    let desk = Desk::new();
    desk.write("copy.txt", WORK);
    desk.run("run work.txt --set latency=x2 -o base.json", 0);
    let line = format!("run copy.txt -p ethernet-10g --ranks-per-node 2 {GATE}");
    let changes = [
        "gate passed",
        "trace was `work.txt` and is `copy.txt`",
        "platform was `cluster` and is `ethernet-10g`",
        "nodes used was `2` and is `1`",
        "ranks-per-node was not set and is `2`",
        "latency was `x2` and is not set",
    ];
    assert_has(&desk.run(&line, 0).err, &changes);
    assert_eq!(desk.json(&line, 0)["verdicts"][0]["changes"][0]["old"], "work.txt");

    // A platform that is edited keeps its name.
    desk.write("p.toml", include_str!("../../platforms/cluster.toml"));
    desk.run("run work.txt -p p.toml -o base.json", 0);
    desk.write("p.toml", include_str!("../../platforms/ethernet-10g.toml"));
    assert_has(&desk.run(&format!("run work.txt -p p.toml {GATE}"), 0).err, &["machine was"]);
}

#[test]
fn no_gate_passes_on_an_unfinished_trace() {
    let desk = Desk::new();
    desk.write("cut.txt", WORK.replace("1 finalize\n", ""));
    desk.run("run work.txt -o base.json", 0);
    for gate in ["--max-makespan 1s", "--max-messages 9", GATE] {
        let ran = desk.run(&format!("run cut.txt {gate} --junit gates.xml"), 1);
        assert_has(&ran.err, &["gate failed", "unfinished"]);
        assert_has(&desk.read("gates.xml"), &["failures=\"1\""]);
    }
    let sweep = desk.json("sweep --vary trace=work.txt,cut.txt --max-makespan 1s", 1);
    let passed: Vec<_> = points(&sweep).iter().map(|it| &it["verdicts"][0]["passed"]).collect();
    assert_eq!(passed, [true, false]);

    desk.run("run cut.txt -o base.json", 0);
    desk.refuses(&format!("run work.txt {GATE}"), &["baseline base.json is of an unfinished run"]);
}

#[test]
fn messages_and_bytes_have_gates_of_their_own() {
    let desk = Desk::new();
    desk.run("run work.txt --max-messages 1 --max-bytes 999984 -o base.json", 0);
    assert_has(&desk.run("run work.txt --max-messages 0", 1).err, &["1 message is over"]);
    desk.run("run work.txt --max-bytes 999983", 1);

    // Computing that is recorded anew changes the time, but not the traffic.
    let gate = "--baseline base.json --max-traffic-regression";
    desk.write("work.txt", WORK.replace("1e9", "3e9"));
    desk.run(&format!("run work.txt {gate} 0"), 0);
    desk.write("work.txt", WORK.replace("999984", "1499976"));
    desk.run(&format!("run work.txt {gate} 50"), 0);
    assert_has(&desk.run(&format!("run work.txt {gate} 49"), 1).err, &["(50.00 %) over"]);

    let study = "trace = 'work.txt'\n[vary]\nspeed = 'x1'\n[[gate]]\nmax-messages = 1\n\
                 max-bytes = '1MB'\nbaseline = 'base.json'\nmax-traffic-regression = 0\n";
    desk.write("s.toml", study);
    let sweep = desk.json("sweep s.toml", 1);
    let verdicts = items(&points(&sweep)[0]["verdicts"]).iter();
    let verdicts: Vec<_> =
        verdicts.map(|it| format!("{} {}", it["measure"], it["passed"])).collect();
    assert_eq!(verdicts.join(", "), ["\"messages\" true, \"bytes\" false"; 2].join(", "));
}

#[test]
fn a_baseline_from_another_model_is_refused_with_the_way_to_renew_it() {
    let desk = Desk::new();
    desk.run("run work.txt --set mpi=mpich -o base.json", 0);
    desk.run(&format!("run work.txt --set mpi=mpich {GATE}"), 0);
    let told = ["model `mpich`, not `openmpi`", "run ... -o base.json", "--set mpi=mpich"];
    desk.refuses(&format!("run work.txt --set mpi=openmpi {GATE}"), &told);
    desk.refuses(&format!("sweep work.txt --vary mpi=mpich,openmpi {GATE}"), &told[..1]);
}

#[test]
fn no_gate_passes_on_a_trace_that_is_cut_off_on_every_rank() {
    let desk = Desk::new();
    desk.run("run work.txt -o base.json", 0);
    desk.write("work.txt", "0 init\n1 init\n0 compute 1e8\n");
    assert_has(&desk.run(&format!("run work.txt {GATE}"), 1).err, &["unfinished"]);
}
