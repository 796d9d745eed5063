//! `--html`, on each command that has it.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::explain_support::Case;

/// Rank 0 computes until 10 ms. Its message reaches rank 1 at 15 ms, which computes until 20 ms.
const RELAY: &str = "0 compute 1e7; 0 send 1 0 2984; 1 recv 0 0 2984; 1 compute 5e6";

fn page(case: &Case, command: &str, options: &str) -> String {
    case.stdout(command, &format!("--html page.html {options}"));
    case.desk.read("page.html")
}

/// The JSON that a script draws.
fn data(page: &str, name: &str) -> Value {
    let attribute =
        page.split(&format!("data-{name}=\"")).nth(1).unwrap().split('"').next().unwrap();
    serde_json::from_str(&attribute.replace("&quot;", "\"")).unwrap()
}

#[test]
fn the_page_of_a_run_has_its_actions_its_path_and_its_traffic() {
    let page = page(&Case::new(RELAY), "run", "");
    assert!(page.contains("The run takes 20.00 ms.") && page.contains(">2 KiB</td>"));
    assert!(!page.contains("What if"));
    let (timeline, quarter) = (data(&page, "timeline"), 250_000_000);
    assert_eq!(timeline["names"], json!([["compute", 0], ["recv", 2]]));
    assert_eq!(timeline["spans"], json!([[0, 2 * quarter, 0], [0, 3 * quarter, 1, quarter, 0]]));
    assert_eq!(timeline["path"], json!([0, 2 * quarter, 0, 0, 0, quarter, 0, 1, 0, quarter, 1, 1]));
    assert_eq!(data(&page, "matrix")["bytes"], json!([[0, 2984], [0, 0]]));
}

#[test]
fn the_page_of_explain_adds_what_other_replays_show() {
    let page = page(&Case::new(RELAY), "explain", "");
    assert!(
        page.contains("speed=x2</td><td data-label=\"makespan\" class=\"number\">12.50 ms</td>")
    );
    assert!(page.contains("bandwidth down to"));
}

#[test]
fn many_ranks_share_lanes_that_show_their_average() {
    // Of each two ranks, one computes throughout and the other sleeps for the first half.
    let mut trace = String::new();
    (0..256).for_each(|pair| {
        write!(trace, "{} compute 2e6; {} sleep 0.001; ", 2 * pair, 2 * pair + 1).unwrap()
    });
    let timeline = data(&page(&Case::new(&trace), "run", ""), "timeline");
    assert_eq!(
        (&timeline["lanes"][0], &timeline["lanes"][255]),
        (&json!("0-1"), &json!("510-511"))
    );
    let shares = timeline["shares"][7].as_array().unwrap();
    assert_eq!(
        (&shares[..4], &shares[shares.len() - 4..]),
        (&[50, 50, 0, 0].map(Value::from)[..], &[50, 0, 0, 0].map(Value::from)[..])
    );
}

#[test]
fn a_long_run_is_sliced_and_its_path_sampled_to_stay_under_five_megabytes() {
    let round =
        "0 compute 1e6\n0 send 1 0 8\n0 recv 1 0 8\n1 recv 0 0 8\n1 compute 2e6\n1 send 0 0 8\n";
    let page = page(&Case::new(&round.repeat(72_000)), "run", "");
    let timeline = data(&page, "timeline");
    assert!(timeline["thinned"] == true && timeline["spans"].is_null());
    assert!((4 * 20_000..=4 * 40_000).contains(&timeline["path"].as_array().unwrap().len()));
    assert!(page.len() < 5_000_000);
}

#[test]
fn compare_ranks_its_bars_as_its_result_does() {
    let case =
        Case::new("0 allreduce 1e4 0; 1 allreduce 1e4 0; 2 allreduce 1e4 0; 3 allreduce 1e4 0");
    let (page, result) = (page(&case, "compare", ""), case.json("compare", ""));
    let place = |ranked: &Value| {
        page.find(&format!(
            "{}\">{}</",
            ranked["summary"].as_str().unwrap(),
            ranked["name"].as_str().unwrap()
        ))
        .unwrap()
    };
    let places: Vec<_> =
        result["collectives"][0]["algorithms"].as_array().unwrap().iter().map(place).collect();
    assert!(places.len() > 3 && places.is_sorted());
}

#[test]
fn sweep_has_a_curve_for_each_axis_and_a_heatmap_through_the_fastest_point() {
    let options = "--vary speed=x1,x3,x5 --vary latency=1ms,2ms --vary bandwidth=x3,x1";
    let page = page(&Case::new(RELAY), "sweep", options);
    assert_eq!((page.matches("<svg").count(), page.matches("class=\"heatmap\"").count()), (3, 3));
    // 15 ms of computing over the speed, two links' latency, and 1 ms of transfer.
    let heatmap = page
        .split("Makespan by speed and latency")
        .nth(1)
        .unwrap()
        .split("</section>")
        .next()
        .unwrap();
    let cells: Vec<_> =
        heatmap.split("%\">").skip(1).map(|cell| cell.split(" ms").next().unwrap()).collect();
    assert_eq!(cells, ["18.00", "20.00", "8.000", "10.00", "6.000", "8.000"]);
    assert!(heatmap.contains("With bandwidth=x3."));
}

#[test]
fn a_sweep_names_its_failed_points() {
    let case = Case::new("0 send 1 0 984; 0 recv 1 0 984; 1 send 0 0 984; 1 recv 0 0 984");
    case.run("sweep", "--vary smpi/send-is-detached-thresh=0,1000 --html page.html", 3);
    assert!(case.desk.read("page.html").contains("2 points: 1 has no result"));
}

#[test]
fn names_stay_text_and_approximations_are_shown() {
    let case =
        Case::new("0 location <x-tag>.c 1; 0 compute 1e6; 0 barrier; 1 barrier; 1 send 0 0 8");
    let job = "[[job]]\nname = '</script><x-tag a=\"'\ntrace = \"trace.txt\"\n";
    case.desk.write("jobs.toml", format!("{job}{}", job.replace("a=", "b=")));
    for command in ["run", "explain", "compare", "sweep --vary speed=x1,x2"] {
        case.desk.run(&format!("{command} jobs.toml --html page.html"), 0);
        let page = case.desk.read("page.html");
        assert!(!page.contains("<x-tag") && page.contains("<h2>Approximations</h2>"), "{command}");
        assert_eq!(page.contains("&lt;x-tag&gt;.c:1"), ["run", "explain"].contains(&command));
    }
}

#[test]
fn a_run_that_takes_no_time_has_a_page_without_nonsense() {
    for (command, options) in [
        ("run", ""),
        ("explain", ""),
        ("compare", ""),
        ("sweep", "--vary speed=x1,x2 --vary latency=x1,x2"),
    ] {
        let page = page(&Case::new("0 init; 0 finalize"), command, options);
        assert!(
            page.contains("0 s") && !page.contains("NaN") && !page.contains("inf"),
            "{command}"
        );
    }
}

#[test]
fn a_page_replaces_neither_an_input_nor_another_output() {
    let case = Case::new(RELAY);
    for command in ["run", "explain", "compare"] {
        assert!(case.run(command, "--html trace.txt", 2).err.contains("is an input"));
        assert!(case.run(command, "--html out -o out", 2).err.contains("two outputs"));
    }
}
