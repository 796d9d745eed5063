//! `mpireplay sweep`: its points, its study files and its formats.

use serde_json::json;

use crate::study_support::{Desk, WORK, assert_has, assert_near, points};

const DETACHED: &str = "smpi/send-is-detached-thresh";

#[test]
fn points_have_the_times_worked_by_hand_with_the_last_axis_fastest() {
    let desk = Desk::new();
    let result =
        desk.json("sweep work.txt --vary speed=x1,x2 --vary bandwidth=50Gbps..100Gbps:x2", 0);
    let expected = [0.1 + 160e-6, 0.1 + 80e-6, 0.05 + 160e-6, 0.05 + 80e-6];
    assert_eq!(points(&result).len(), 4);
    for (point, time) in points(&result).iter().zip(expected) {
        assert_near(&point["makespan"], time + 6e-6);
    }
    assert_eq!(result["points"][2]["settings"], json!({"speed": "x2", "bandwidth": "50Gbps"}));
    assert_eq!(desk.leftovers(), [""; 0]);
}

#[test]
fn each_point_equals_run_exactly_on_every_kind_of_axis() {
    let desk = Desk::new();
    let fixed = "--set latency=x3 --cfg smpi/os:1e-6 --ranks-per-node 2";
    let axes = "--vary trace=work.txt,gather.txt --vary platform=torus,ethernet-10g \
                --vary map=block,cyclic --vary allgather=ring,bruck --vary network/model=CM02,SMPI";
    let result = desk.json(&format!("sweep {fixed} {axes}"), 0);
    assert_eq!(points(&result).len(), 32);
    for point in points(&result) {
        let settings = point["settings"].as_object().unwrap().iter();
        let flags = settings.map(|(key, value)| match (key.as_str(), value.as_str().unwrap()) {
            ("trace", trace) => trace.to_owned(),
            (key, value) => format!("--set {key}={value}"),
        });
        let run = desk.json(&format!("run {fixed} {}", flags.collect::<Vec<_>>().join(" ")), 0);
        assert_eq!(point["makespan"], run["makespan"]);
        assert_eq!(point["mean_time"], run["totals"]["mean_time"]);
    }
}

#[test]
fn bytes_do_not_depend_on_threads() {
    let desk = Desk::new();
    let axes =
        format!("--vary trace=crossed.txt,loose.txt --vary speed=x1..x9 --vary {DETACHED}=0,64KiB");
    let with = |jobs| desk.run(&format!("sweep {axes} --format json --jobs {jobs}"), 3);
    let (one, many) = (with(1), with(7));
    assert_eq!((one.out, one.err), (many.out, many.err));
}

#[test]
fn a_deadlock_stops_no_other_point_and_is_told_as_run_tells_it() {
    let desk = Desk::new();
    let line = format!("sweep crossed.txt --vary {DETACHED}=0,64KiB --vary speed=x1,x2");
    let result = desk.json(&line, 3);
    for (point, speed) in points(&result).iter().zip(["x1", "x2"]) {
        let alone = desk.run(&format!("run crossed.txt --cfg {DETACHED}:0 --set speed={speed}"), 3);
        assert_eq!(
            format!("error: {}\n", point["failure"]["message"].as_str().unwrap()),
            alone.err
        );
        assert_eq!(point["makespan"], json!(null));
    }
    assert!(points(&result)[2..].iter().all(|point| point["makespan"].is_f64()));
    assert_has(&desk.run(&format!("{line} --format md"), 3).out, &["```text\ndeadlock at"]);
    let told = desk.run(&line, 3);
    assert_has(&told.out, &["4 points: 2 have no result", "deadlock"]);
    assert_has(&told.err, &["speed=x1 and 1 more point: deadlock at", "crossed.txt:4"]);
}

#[test]
fn an_algorithm_that_cannot_run_is_status_2_even_beside_a_failed_gate() {
    let desk = Desk::new();
    let result = desk.json("sweep gather.txt --vary allgather=pair,ring --max-makespan 1ns", 2);
    assert_eq!(result["points"][0]["failure"]["kind"], "error");
    assert_eq!(result["points"][1]["verdicts"][0]["passed"], false);
}

#[test]
fn results_carry_the_approximations_once() {
    let desk = Desk::new();
    let result = desk.json("sweep loose.txt --vary speed=x1,x2", 0);
    assert_eq!(result["approximations"], desk.json("run loose.txt", 0)["approximations"]);
    assert_eq!(result["approximations"].as_array().unwrap().len(), 2);
    assert_has(
        &desk.run("sweep loose.txt --vary speed=x1 --format csv", 0).err,
        &["never received"],
    );
}

#[test]
fn a_bad_point_is_refused_before_any_runs() {
    let desk = Desk::new();
    for (flags, message) in [
        ("--vary bandwidth=1Gbps,fast", "at bandwidth=fast"),
        ("--vary bandwith=x1", "did you mean `bandwidth`"),
        ("--vary allreduce=rdb,nope", "nope"),
        ("--vary nodes=1 --hostfile hosts", "at nodes=1"),
        ("--vary speed=x1,x1", "takes the value `x1` twice"),
        ("--vary speed=x1,", "empty value"),
        ("--vary speed=x1 --vary speed=x2", "varied twice"),
        ("--vary platform=torus -p ideal", "both fixed and varied"),
        ("--vary trace=gather.txt", "both fixed and varied"),
        ("--vary speed=x1..x999 --vary latency=x1..x999", "over 200000 points"),
        ("", "nothing is varied"),
        ("--vary speed=x1 -o work.txt", "is an input"),
        ("--vary speed=x1 -o a.xml --junit ./a.xml", "two outputs"),
    ] {
        desk.write("hosts", "node-0\nnode-1\n");
        desk.refuses(&format!("sweep work.txt {flags}"), &[message]);
    }
    assert_eq!(desk.read("work.txt"), WORK);
    assert_eq!(desk.leftovers(), [""; 0]);
}

const STUDY: &str = r#"
trace = "../work.txt"
platform = "ethernet-10g"
hostfile = "hosts"

[cfg]
"smpi/os" = 1e-6

[set]
latency = "2us"

[vary]
speed = ["x1..x2", "x4"]
node.latency = "1us..2us:x2"
bandwidth = [1_000_000_000, 2e9]
"#;

fn desk_with_study(study: &str) -> Desk {
    let desk = Desk::new();
    desk.write("study/s.toml", study);
    desk.write("study/hosts", "node-0\nnode-1\n");
    desk
}

#[test]
fn a_study_file_equals_its_flags_and_finds_files_beside_itself() {
    let desk = desk_with_study(STUDY);
    let flags = "sweep work.txt -p ethernet-10g --hostfile study/hosts --cfg smpi/os:1e-6 \
                 --set latency=2us --vary speed=x1,x2,x4 --vary node.latency=1us,2us \
                 --vary bandwidth=1000000000,2e9 --format csv";
    assert_eq!(desk.run("sweep study/s.toml --format csv", 0).out, desk.run(flags, 0).out);
    desk.refuses("sweep study/s.toml -o study/s.toml", &["is an input"]);
}

#[test]
fn flags_win_over_a_study_file_key_by_key() {
    let desk = desk_with_study(STUDY);
    let flags = "--set speed=x8 --vary bandwidth=5Gbps --vary latency=1us -p torus";
    let result = desk.json(&format!("sweep study/s.toml gather.txt {flags}"), 0);
    let first =
        json!({"speed": "x8", "node.latency": "1us", "bandwidth": "5Gbps", "latency": "1us"});
    assert_eq!((points(&result).len(), &result["points"][0]["settings"]), (2, &first));
    let fixed =
        json!({"trace": "gather.txt", "hostfile": "hosts", "smpi/os": "1e-6", "platform": "torus"});
    assert_eq!(result["fixed"], fixed);
}

#[test]
fn a_fault_in_a_study_file_names_its_line() {
    for (from, to, line, message) in [
        ("[set]", "[sett]", 9, "unknown field `sett`"),
        ("\"2us\"", "\"2 parsecs\"", 10, "2 parsecs"),
        ("\"x4\"", "\"fast\"", 13, "at speed=fast"),
        ("node.latency", "node.latensy", 14, "did you mean"),
        (":x2", "", 14, "needs a step"),
        ("[1_000_000_000, 2e9]", "[]", 15, "empty value"),
        ("../work.txt", "work.txt", 2, "work.txt"),
        ("\"hosts\"", "hosts", 4, "quoted"),
    ] {
        let desk = desk_with_study(&STUDY.replace(from, to));
        desk.refuses("sweep study/s.toml", &[&format!("s.toml:{line}\n"), message]);
    }
    desk_with_study("version = 2\nnew = 1").refuses("sweep study/s.toml", &["newer mpireplay"]);
}

#[test]
fn a_list_of_jobs_is_a_trace_and_not_a_study() {
    let desk = Desk::new();
    desk.write(
        "jobs.toml",
        "[[job]]\ntrace = 'work.txt'\n[[job]]\ntrace = 'work.txt'\nstart = '1s'",
    );
    let result = desk.json("sweep jobs.toml --vary speed=x1", 0);
    assert_near(&result["points"][0]["makespan"], 1.1 + 86e-6);
}

#[test]
fn two_axes_make_a_grid_that_marks_failed_gates() {
    let desk = Desk::new();
    let line =
        "sweep work.txt --vary speed=x1,x2 --vary bandwidth=1Gbps,100Gbps --max-makespan 105ms";
    let grid = "  speed          1Gbps   100Gbps\n  x1     FAIL 108.0 ms  100.1 ms\n  x2          58.01 ms  50.09 ms\n";
    assert_has(&desk.run(line, 1).out, &[grid]);
    desk.run(&format!("{line} -o summary.md"), 1);
    let grid =
        "| speed | 1Gbps | 100Gbps |\n| :-- | --: | --: |\n| x1 | FAIL 108.0 ms | 100.1 ms |\n";
    assert_has(&desk.read("summary.md"), &[grid, "- speed=x1 bandwidth=1Gbps: 108.0 ms is 3.00"]);
}

#[test]
fn a_long_second_axis_goes_down_the_page() {
    let out = Desk::new()
        .run("sweep work.txt --vary bandwidth=1Gbps,100Gbps --vary speed=x1..x11", 0)
        .out;
    assert_has(&out, &["with bandwidth across", "  x2     58.01 ms  50.09 ms\n"]);
}

#[cfg(unix)]
#[test]
fn names_stay_text_in_every_format() {
    let (desk, name) = (Desk::new(), "=a|<b>&\"@c\u{1b}");
    desk.write(name, WORK);
    let line = format!("sweep --vary trace={name} --junit gates.xml");
    let csv = desk.run(&format!("{line} --format csv"), 0).out;
    let row = csv::Reader::from_reader(csv.as_bytes()).records().next().unwrap().unwrap();
    assert_eq!((&row[0], &row[8]), (format!("'{name}").as_str(), "ok"));
    assert_has(&desk.read("gates.xml"), &["name=\"trace==a|&lt;b&gt;&amp;&quot;@c\u{fffd}\""]);
    assert_has(&desk.run(&format!("{line} --format md"), 0).out, &["| `=a\\|<b>&\"@c\u{fffd}` |"]);
    assert!(!desk.run(&line, 0).out.contains('\u{1b}'));
}

#[test]
fn a_point_that_does_not_fit_stops_no_other() {
    let desk = Desk::new();
    desk.write("near", "node-0\nnode-1\n");
    desk.write("elsewhere", "node-0\nlogin 4\n");
    let result = desk.json("sweep work.txt --vary hostfile=elsewhere,near", 2);
    assert_has(points(&result)[0]["failure"]["message"].as_str().unwrap(), &["login"]);
    assert_eq!(points(&result)[1]["setup"]["nodes"], 2);
    desk.refuses("sweep work.txt --hostfile elsewhere --vary speed=x1,x2", &["login"]);
}
