//! Traces as other tools and people leave them, which must give the right time or the right cause.

use crate::replay_support::{
    BIG, ON_ROUND, approximations, assert_finishes, desk_with, finishes, native, replayed,
};
use crate::study_support::assert_has;

#[test]
fn wait_keys_that_are_wrong_throughout_are_repaired_and_said_to_be() {
    for (send_key, receive_key, kind) in [
        ("1 2", "1 2", "shifted-keys"),
        ("1 0", "1 0", "swapped-keys"),
        ("0 1", "1 0", "swapped-keys"),
    ] {
        let lines = format!(
            "0 isend 1 7 99984 6; 0 wait {send_key} 7; 0 sleep 1;
             1 irecv 0 7 99984 6; 1 wait {receive_key} 7; 1 sleep 2"
        );
        assert_finishes(&lines, "", &[BIG + 1.0, BIG + 2.0]);
        assert_eq!(approximations(&replayed(&lines, "")), [kind]);
    }
    let stray = "0 isend 1 7 8 6; 0 wait 0 1 7; 0 wait 1 2 7; 1 recv 0 7 8 6";
    assert_eq!(approximations(&replayed(stray, "")), ["wait-without-request"]);
}

#[test]
fn a_later_wait_keeps_its_request_from_a_waitall_that_had_room_for_it() {
    let lines = "0 irecv 1 1 8 6; 0 irecv 1 2 99984 6; 0 waitall 2; 0 sleep 1; 0 wait 1 0 2;
                 1 send 0 1 0 6; 1 sleep 0.5; 1 send 0 2 99984 6";
    assert!(approximations(&replayed(lines, "")).is_empty());
    assert_finishes(lines, "", &[1.001_016, 0.5 + BIG]);
}

#[test]
fn a_trace_that_is_cut_off_on_every_rank_is_unfinished() {
    let result = desk_with("0 init; 0 compute 12.5; 1 init; 1 compute 40").json("check t.txt", 0);
    assert_eq!(approximations(&result), ["unfinished"]);
    assert_eq!(result["approximations"][0]["count"], 2);
    assert_eq!(result["approximations"][0]["at"], "t.txt:2");
}

#[test]
fn a_missing_rank_file_is_not_taken_from_another_recording() {
    let desk = desk_with("");
    desk.write("new/index", "rank-0\nrank-1\n");
    desk.write("rank-0", "0 sleep 9\n");
    desk.write("rank-1", "1 sleep 9\n");
    assert_eq!(finishes(&desk.json("run new/index", 0)), [9.0, 9.0]);
    desk.write("new/rank-1", "1 sleep 1\n");
    desk.refuses("run new/index", &["index:1", "new/rank-0 is missing", "another recording"]);
    desk.write("new/rank-0", "0 sleep 1\n");
    assert_eq!(finishes(&desk.json("run new/index", 0)), [1.0, 1.0]);
}

#[test]
fn no_job_of_a_list_is_taken_for_a_remark() {
    let desk = desk_with("0 sleep 1; 1 sleep 1");
    let list = |line: &str| format!("Two jobs that share a cluster\rfirst t.txt 2 0 0,1\r{line}\r");
    desk.write("jobs", list("big job t.txt 2 0.5 2,3"));
    let result = desk.json(&format!("run jobs {ON_ROUND}"), 0);
    assert_eq!((&result["jobs"][1]["name"], &result["makespan"]), (&"big job".into(), &1.5.into()));
    for line in ["t.txt 2 0.5 2,3", "big job t.txt 2 0.5 2, 3", "big job absent.txt 2 0.5 2,3"] {
        desk.write("jobs", list(line));
        desk.refuses("run jobs", &["jobs:3"]);
    }
}

#[test]
fn the_hosts_of_a_job_take_slurm_ranges() {
    let desk = desk_with("0 sleep 1; 1 sleep 1; 2 sleep 1");
    desk.write("jobs.toml", "[[job]]\ntrace = 't.txt'\nhosts = ['n[3-4]', 'n7']\n");
    let result = desk.json(&format!("run jobs.toml {ON_ROUND}"), 0);
    assert_eq!([0, 1, 2].map(|rank| &result["ranks"][rank]["host"]), ["n3", "n4", "n7"]);
    desk.write("jobs.toml", "[[job]]\ntrace = 't.txt'\nhosts = ['n[4-']\n");
    desk.refuses("run jobs.toml", &["jobs.toml:3"]);
}

#[test]
fn an_approximation_travels_through_every_conversion() {
    let desk = desk_with("0 send 1 0 2 -1; 1 recv 0 0 2 -1");
    desk.run("convert t.txt --derived-bytes 8 -o native.txt", 0);
    desk.run("convert native.txt --to tagged --split -o tagged", 0);
    desk.run("convert tagged -o again.txt", 0);
    for trace in ["native.txt", "tagged", "again.txt"] {
        let result = desk.json(&format!("run {trace}"), 0);
        assert_eq!(approximations(&result), ["derived-datatype"]);
        assert_eq!(result["approximations"][0]["count"], 1);
    }
    assert!(desk.read("tagged/rank-0.txt").contains("\n#mpireplay 0 approximation"));
}

#[test]
fn conversion_keeps_the_header_and_the_names_of_skipped_calls() {
    let desk =
        desk_with("mpireplay-trace 1 speed=2Gf recorded; 0 unmodelled MPI_Comm_spawn; 0 finalize");
    let converted = desk.run("convert t.txt --skip-unmodelled", 0).out;
    assert_has(&converted, &["1 ranks=1 speed=2e9 recorded\n", "MPI_Comm_spawn was skipped"]);
    desk.write("v.txt", converted);
    assert_has(&desk.run("run v.txt", 0).out, &["MPI_Comm_spawn was skipped"]);
}

#[test]
fn rubbish_is_accepted_where_mpi_ignores_it_and_nowhere_else() {
    for (root, other) in [
        ("gather 99984 99984 0 6 6", "gather 99984 -77 0 6 999"),
        ("gatherv 0 0 99984 0 6 6", "gatherv 99984 -5 -6 0 6 6"),
        ("scatter 99984 99984 0 6 6", "scatter -77 99984 0 6 6"),
    ] {
        assert_finishes(&format!("0 {root}; 1 {other}"), "", &[BIG, BIG]);
        desk_with(&format!("0 {other}; 1 {other}")).refuses("run t.txt", &["found `-", "t.txt:1"]);
    }
}

#[test]
fn a_short_line_is_told_its_fields_and_only_a_last_one_may_be_cut_off() {
    let error = desk_with("0 gather 10; 0 barrier").run("run t.txt", 2).err;
    assert!(
        error.contains("`gather` takes `SCOUNT RCOUNT") && !error.contains("cut off"),
        "{error}"
    );
    desk_with("0 barrier; 0 gather 10").refuses("run t.txt", &["`gather` takes", "cut off"]);
}

#[test]
fn unknown_actions_can_be_skipped_and_counted() {
    let lines = "0 omp_region 4; 0 compute 1e6; 0 omp_region 4";
    desk_with(lines).refuses("run t.txt", &["unknown action `omp_region`", "--skip-unmodelled"]);
    let result = replayed(lines, "--skip-unmodelled");
    assert_eq!((approximations(&result), finishes(&result)), (vec!["skipped"], vec![0.001]));
    assert_eq!(result["approximations"][0]["count"], 2);
}

#[test]
fn a_wrong_number_of_ranks_is_blamed_and_not_the_trace() {
    for lines in [
        "0 barrier; 1 barrier",
        "0 allgatherv 1 1 1; 1 allgatherv 1 1 1",
        "mpireplay-trace 1 ranks=2 recorded; 0 finalize; 1 finalize",
    ] {
        for ranks in [1, 512] {
            let command = format!("run t.txt -n {ranks}");
            desk_with(lines).refuses(&command, &[&format!("given as {ranks}"), "the trace has 2"]);
        }
    }
    desk_with("mpireplay-trace 1 ranks=2 recorded; 0 finalize")
        .refuses("run t.txt", &["incomplete"]);
    assert_finishes("0 sleep 1", "-n 2", &[1.0, 0.0]);
}

#[test]
fn titles_joined_files_and_old_line_ends_make_no_difference() {
    let desk = desk_with(&format!("Ring, 3 May; Run 2;; {}", native("0 sleep 1; 1 sleep 2")));
    desk.write("a", "\u{feff}mpireplay-trace 1\n0 sleep 1\n");
    desk.write("b", "\u{feff}mpireplay-trace 1\n1 sleep 2\n");
    desk.write("joined", desk.read("a") + &desk.read("b"));
    desk.write("tagged", "\u{feff}0 sleep 1\n\u{feff}1 sleep 2\n");
    desk.write("index", "a\r\u{feff}b\r");
    for trace in ["t.txt", "joined", "tagged", "index"] {
        assert_eq!(
            finishes(&desk.json(&format!("run {trace} {ON_ROUND}"), 0)),
            [1.0, 2.0],
            "{trace}"
        );
    }
    desk.write("t.txt", desk.read("t.txt") + "1 sleep x\n");
    desk.refuses("run t.txt", &["t.txt:7"]);
}
