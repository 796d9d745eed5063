//! `mpireplay diff`.

use serde_json::json;

use crate::study_support::{Desk, assert_has, assert_near, points};

#[test]
fn runs_differ_in_total_by_kind_and_by_rank() {
    let desk = Desk::new();
    desk.run("run work.txt -o old.json", 0);
    desk.run("run work.txt --set speed=x0.5 -o new.json", 0);
    let diff = desk.json("diff old.json new.json", 0);
    assert_near(&diff["makespan"]["change"], 0.1);
    assert_near(&diff["makespan"]["relative"], 0.1 / 0.100_086);
    // Rank 0 computes 0.1 s longer, and rank 1 waits for it.
    assert_eq!(diff["kinds"][0]["name"], "compute");
    assert_near(&diff["kinds"][0]["change"], 0.05);
    assert_near(&diff["ranks"][0]["kinds"]["compute"], 0.1);
    assert_near(&diff["ranks"][1]["kinds"]["point_to_point"], 0.1);
    assert_eq!(diff["conditions"][0]["name"], "machine");

    let table = desk.run("diff old.json new.json", 0).out;
    assert_has(&table, &["100.1 ms to 200.1 ms: +100.0 ms, +99.91 %", "Changed: 2 of 2 ranks"]);
    assert_has(
        &desk.run("diff old.json new.json --format csv", 0).out,
        &["\nkind,compute,0.05,0.1,0.05,1.0\n"],
    );
    assert_has(&desk.run("diff old.json old.json", 0).out, &["100.1 ms, unchanged"]);
}

#[test]
fn a_rank_or_collective_that_one_run_lacks_is_shown() {
    let desk = Desk::new();
    desk.run("run work.txt -o old.json", 0);
    desk.run("run gather.txt -o new.json", 0);
    let diff = desk.json("diff old.json new.json", 0);
    assert_eq!((&diff["ranks"][2]["rank"], &diff["ranks"][2]["old"]), (&json!(2), &json!(null)));
    let gather = &diff["collectives"][0];
    assert_eq!(
        [&gather["name"], &gather["old"], &gather["relative"]],
        [&json!("allgather"), &json!(0.0), &json!(null)]
    );
}

#[test]
fn sweeps_differ_by_point_and_sum_over_the_points_they_share() {
    let desk = Desk::new();
    desk.run("sweep work.txt --vary speed=x1,x2,x3 -o old.json", 0);
    desk.run("sweep work.txt --vary speed=x4,x2,x1 --set bandwidth=x0.5 -o new.json", 0);
    let diff = desk.json("diff old.json new.json", 0);
    assert_near(&diff["makespan"]["change"], 2.0 * 80e-6);
    let statuses: Vec<_> =
        points(&diff).iter().map(|p| [&p["old_status"], &p["new_status"]]).collect();
    assert_eq!(statuses, [["absent", "ok"], ["ok", "ok"], ["ok", "ok"], ["ok", "absent"]]);
    assert_eq!(diff["conditions"], json!([{"name": "bandwidth", "old": null, "new": "x0.5"}]));
    let markdown = desk.run("diff old.json new.json --format markdown", 0).out;
    assert_has(
        &markdown,
        &["| speed=x2 | 50.09 ms | 50.17 ms | +80.00 us | +0.16 % |", "over 2 points"],
    );
}

#[test]
fn a_trace_that_changed_under_the_same_name_is_noticed() {
    let desk = Desk::new();
    desk.run("sweep work.txt --vary speed=x1 -o old.json", 0);
    desk.write("work.txt", desk.read("work.txt").replace("1e9", "2e9"));
    desk.run("sweep work.txt --vary speed=x1 -o new.json", 0);
    assert_eq!(
        desk.json("diff old.json new.json", 0)["conditions"][0]["name"],
        "input files or version"
    );
    assert_eq!(desk.json("diff old.json old.json", 0)["conditions"], json!([]));
}

#[test]
fn results_that_cannot_be_compared_are_refused() {
    let desk = Desk::new();
    desk.run("run work.txt -o run.json", 0);
    desk.run("sweep work.txt --vary speed=x1 -o a.json", 0);
    desk.run("sweep work.txt --vary latency=x1 -o b.json", 0);
    desk.refuses("diff run.json a.json", &["a.json is not a result of `run`"]);
    desk.refuses("diff a.json b.json", &["no point in common"]);
    desk.refuses("diff a.json a.json -o a.json", &["is an input"]);
}

#[test]
fn a_change_from_nothing_has_no_percentage() {
    let desk = Desk::new();
    desk.write("idle.txt", "0 init\n1 init\n");
    desk.run("run idle.txt -o old.json", 0);
    desk.run("run work.txt -o new.json", 0);
    assert_has(&desk.run("diff old.json new.json", 0).out, &["0 s to 100.1 ms: +100.1 ms\n"]);
}
