//! `run`: its results, its failures, several jobs, and where it does not follow SimGrid's faults.

use crate::replay_support::{
    BIG, EMPTY, ON_ROUND, approximations, assert_finishes, desk_with, finishes, replayed,
};
use crate::study_support::{assert_has, assert_near};

const PAIR: &str = "0 compute 2e8; 0 send 1 0 99984 6; 1 compute 1e8; 1 recv 0 0 99984 6";

#[test]
fn time_is_split_by_what_the_rank_was_doing() {
    let result = replayed(&format!("{PAIR}; 0 sleep 1; 0 reduce 0 5e8; 1 reduce 0 0"), "");
    let rank = &result["ranks"][1];
    assert_near(&rank["compute"], 0.1);
    assert_near(&rank["point_to_point"], 0.1 + BIG);
    let totals = &result["totals"];
    assert_near(&totals["mean_time"]["sleep"], 0.5);
    assert_near(&totals["mean_collective_time"]["reduce"], EMPTY / 2.0);
    assert_near(&totals["load_imbalance"], 0.7 / 0.4 - 1.0);
    assert_eq!((&totals["messages"], &totals["bytes"]), (&2.into(), &99_984.into()));
}

#[test]
fn csv_has_every_rank_and_every_action() {
    let desk = desk_with("0 compute 5e8; 0 sleep 0.25; 1 init");
    let ran = desk.run(&format!("run t.txt {ON_ROUND} --format csv --actions actions.csv"), 0);
    assert_has(
        &ran.out,
        &["job,rank,host,finish,compute,sleep,", "t.txt,0,n0,0.75,0.5,0.25,", "t.txt,1,n1,0.0,"],
    );
    let rows = "job,rank,index,action,start,end,bytes,peer,communicator,waiting,late_rank,site,phase\n\
                t.txt,1,0,init,0.0,0.0,,,,0.0,,,\nt.txt,0,0,compute,0.0,0.5,,,,0.0,,,\n\
                t.txt,0,1,sleep,0.5,0.75,,,,0.0,,,\n";
    assert_eq!(desk.read("actions.csv"), rows);
}

#[test]
fn a_failed_run_leaves_every_file_as_it_was() {
    let desk = desk_with("0 recv 0 0 8 6");
    desk.write("result.json", "earlier");
    assert_eq!(desk.run("run t.txt -o result.json --actions actions.csv", 3).out, "");
    assert_eq!(desk.read("result.json"), "earlier");
    assert!(!desk.path("actions.csv").exists() && desk.leftovers().is_empty());
    desk.refuses("run work.txt -o work.txt", &["is an input"]);
}

#[test]
fn a_deadlock_says_who_waits_for_whom() {
    let desk = desk_with("0 recv 1 0 8 6; 1 compute 1e6; 1 location lu.c 40; 1 send 2 0 1e6 6; 1 send 0 0 8 6; 1 recv 2 0 1e6 6;
                          2 isend 1 0 1e6 6; 2 wait 2 1 0; 2 recv 1 0 1e6 6; 3 sleep 0");
    let expected = "error: deadlock at 1.000 ms: 3 of 4 ranks can never go on
  rank 1 waits in `send 2 0 1e6 6` (t.txt:4), called at lu.c:40, for rank 2
  rank 2 waits in `wait 2 1 0` (t.txt:8) for rank 1, to complete `isend 1 0 1e6 6` (t.txt:7)
  rank 0 waits in `recv 1 0 8 6` (t.txt:1) for rank 1\n";
    assert_eq!(desk.run(&format!("run t.txt {ON_ROUND}"), 3).err, expected);
}

#[test]
fn polling_for_a_message_that_never_comes_is_a_deadlock() {
    let ran = desk_with("0 recv 1 0 -1 6; 1 recv 0 0 -1 6; 2 sleep 1").run("run t.txt", 3);
    assert_has(&ran.err, &["2 of 3 ranks", "that no message matches"]);
}

#[test]
fn a_receive_that_is_too_small_is_an_error_unless_the_user_says_otherwise() {
    let lines = "0 send 1 0 99984 6; 1 recv 0 0 8 6";
    desk_with(lines)
        .refuses("run t.txt", &["sends 99984 bytes", "room for 8", "t.txt:1", "t.txt:2"]);
    assert_finishes(lines, "--cfg smpi/errors-are-fatal:no", &[BIG, BIG]);
}

#[test]
fn options_are_checked() {
    let desk = desk_with(PAIR);
    desk.refuses(
        "run t.txt --cfg smpi/async-smal-thresh:1",
        &["did you mean `smpi/async-small-thresh`?"],
    );
    desk.refuses("run t.txt --cfg smpi/os:fast", &["`fast` is no value for smpi/os"]);
    desk.refuses("run t.txt --cfg maxmin/concurrency-limit:100", &["not modelled"]);
    desk.refuses("run t.txt --cfg smpi/async-small-thresh:1e6", &["is above"]);
    desk.refuses("run t.txt --set alreduce=rdb", &["did you mean `allreduce`?"]);
    assert_finishes(
        PAIR,
        "--cfg contexts/factory=thread --cfg network/optim:Full --cfg smpi/bw_factor:0:0.5",
        &[0.401; 2],
    );
}

#[test]
fn speedups_apply_between_their_two_locations() {
    let desk = desk_with(
        "0 location a.c 1; 0 compute 1e9; 0 location a.c 2; 0 compute 1e9; 0 sleep 1; 0 location a.c 3; 0 compute 1e9",
    );
    desk.write("fast.csv", "span,ratio\n\"a.c:1:a.c:2\",4\n");
    assert_eq!(
        finishes(
            &desk
                .json(&format!("run t.txt {ON_ROUND} --cfg smpi/comp-adjustment-file:fast.csv"), 0)
        ),
        [2.5]
    );
}

#[test]
fn the_start_and_the_final_barrier_count_in_the_makespan() {
    let result =
        replayed("0 init; 1 sleep 1", "--cfg smpi/init:2 --cfg smpi/finalization-barrier:yes");
    assert_eq!(finishes(&result), [2.0, 3.0]);
    assert_near(&result["makespan"], 3.0 + 2.0 * EMPTY);
}

#[test]
fn links_are_never_overbooked() {
    // SimGrid gives this with network/optim:Full, and 0.035181934259 without.
    let desk = desk_with("3 send 2 0 4e6 6; 0 sleep 0.001; 0 isend 1 0 1e6 6; 0 isend 2 0 1e6 6; 0 waitall; 1 recv 0 0 1e6 6;
                          2 irecv 3 0 4e6 6; 2 irecv 0 0 1e6 6; 2 waitall");
    assert_near(
        &desk.json("run t.txt -p round.xml --set bandwidth=125MBps --set latency=50us", 0)["makespan"],
        0.043_686_429_876,
    );
}

#[test]
fn each_rank_has_its_own_count_of_failed_tests() {
    let polls = |rank: u32| {
        format!(
            "{rank} irecv 2 0 0 6; {rank} test 2 {rank} 0; {rank} test 2 {rank} 0; {rank} send 2 1 0 6; {rank} wait 2 {rank} 0"
        )
    };
    let lines = format!(
        "{}; {}; 2 recv 0 1 0 6; 2 recv 1 1 0 6; 2 send 0 0 0 6; 2 send 1 0 0 6",
        polls(0),
        polls(1)
    );
    assert!((finishes(&replayed(&lines, ""))[2] - 3e-4 - 2.0 * EMPTY).abs() < 1e-12);
}

#[test]
fn a_wait_finds_a_receive_from_any_source() {
    assert_finishes(
        "0 irecv -555 0 0 6; 0 wait -555 0 0; 1 sleep 1; 1 send 0 0 0 6",
        "",
        &[1.0 + EMPTY, 1.0],
    );
}

#[test]
fn a_rank_ends_by_waiting_for_all_its_requests() {
    let result = replayed(
        "0 isend 1 0 99984 6; 0 isend 1 0 99984 6; 0 send 1 1 0 6; 1 recv 0 0 99984 6; 1 recv 0 0 99984 6",
        "",
    );
    assert_near(&result["makespan"], 2.0 * BIG);
    assert_eq!(approximations(&result), ["send-never-completed", "never-received"]);
}

#[test]
fn polling_loops_with_one_key_each_end_in_their_last_test() {
    let round = "0 irecv 1 0 0 6; 0 test 1 0 0; 0 test 1 0 0; 0 sleep 1";
    let found = finishes(&replayed(
        &format!("{round}; {round}; 1 sleep 5; 1 send 0 0 0 6; 1 sleep 5; 1 send 0 0 0 6"),
        "",
    ));
    assert!((found[0] - 11.0 - EMPTY).abs() < 1e-9, "{found:?}");
}

#[test]
fn a_change_of_bandwidth_leaves_a_delay_alone() {
    let desk = desk_with("0 send 1 0 99984 6; 1 recv 0 0 99984 6");
    desk.write("half.txt", "0.5 5e5\n");
    desk.write("p.xml", "<platform version='4.1'><zone id='z' routing='Full'><host id='a' speed='1f'/><host id='b' speed='1f'/>\
                         <link id='l' bandwidth='1MBps' latency='1s' bandwidth_file='half.txt'/>\
                         <route src='a' dst='b'><link_ctn id='l'/></route></zone></platform>");
    assert_near(&desk.json("run t.txt -p p.xml --cfg network/model:raw", 0)["makespan"], 1.2);
}

#[test]
fn infiniband_flows_from_one_host_slow_each_other() {
    // Each is held to 1 MB/s / (2 x 0.925), which is more than its half of the cable; with a factor
    // of 2 it is held to a quarter.
    let lines = "0 isend 1 0 99984 6; 0 isend 2 0 99984 6; 0 waitall; 1 recv 0 0 99984 6; 2 recv 0 0 99984 6";
    let options = "--cfg network/model:IB --cfg smpi/bw-factor:1 --cfg smpi/lat-factor:1";
    assert_finishes(lines, options, &[0.201; 3]);
    assert_finishes(lines, &format!("{options} --cfg smpi/IB-penalty-factors:1;2;1"), &[0.401; 3]);
}

#[test]
fn jobs_on_separate_links_keep_their_solo_times() {
    let desk = desk_with(PAIR);
    desk.write("jobs.txt", "a t.txt 2 0\nb t.txt 2 1e9\n");
    let result = desk.json(&format!("run jobs.txt {ON_ROUND}"), 0);
    for (job, makespan) in [(0, 0.2 + BIG), (1, 1.2 + BIG)] {
        assert_near(&result["jobs"][job]["makespan"], makespan);
        assert_near(&result["jobs"][job]["slowdown"], 1.0);
    }
    assert_eq!(
        (&result["ranks"][2]["rank"], &result["ranks"][2]["host"]),
        (&0.into(), &"n2".into())
    );
}

#[test]
fn jobs_on_a_shared_link_slow_each_other() {
    // The first has n1's cable to itself for 50 ms, and shares it for 100; so does the second, in turn.
    let desk = desk_with("0 send 1 0 99984 6; 1 recv 0 0 99984 6");
    desk.write("placed.txt", "Two jobs that meet\na t.txt 2 0 0,1\nb t.txt 2 0.05 2,1\n");
    desk.write("jobs.toml", "[[job]]\ntrace = 't.txt'\n\n[[job]]\nname = 'b'\ntrace = 't.txt'\nstart = '50ms'\nhosts = ['n2', 'n1']\n");
    for list in ["placed.txt", "jobs.toml"] {
        let result = desk.json(&format!("run {list} {ON_ROUND}"), 0);
        assert_near(&result["makespan"], 0.201);
        for job in result["jobs"].as_array().unwrap() {
            assert_near(&job["makespan"], 0.151);
            assert_near(&job["alone"], BIG);
            assert_near(&job["slowdown"], 0.151 / BIG);
        }
    }
    desk.write("jobs.toml", "[[job]]\ntrace = 't.txt'\nbegin = 3\n");
    desk.refuses("run jobs.toml", &["unknown field `begin`", "jobs.toml:3"]);
}

#[test]
fn one_of_a_kind_is_counted_in_the_singular() {
    let desk = crate::study_support::Desk::new();
    desk.write("alone.txt", "0 recv 0 0 8\n");
    assert!(desk.run("run alone.txt", 3).err.contains("1 of 1 rank can never go on"));
}

#[test]
fn a_run_that_is_stopped_says_how_far_it_got_and_is_good_for_no_gate() {
    let desk = desk_with("0 sleep 1; 0 sleep 1; 0 sleep 1; 0 sleep 1");
    let stopped = desk.json("run t.txt --until 2.5s --timeline t.json", 0);
    assert_eq!(stopped["stopped"], serde_json::json!({"actions": 2, "share": 0.5}));
    assert_eq!(stopped["approximations"][0]["kind"], "stopped");
    assert_has(&desk.read("t.json"), &["\"ts\":2000000.000,\"dur\":500000.000"]);
    let ran = desk.run("run t.txt --until 2.5s --max-makespan 10s", 1);
    assert_has(&ran.out, &["Stopped", "at 2.500 s, after 50.0 % of the actions"]);
    assert!(!ran.out.contains("Makespan"));

    desk.run("run t.txt --until 2.5s -o base.json", 0);
    desk.refuses("run t.txt --baseline base.json --max-regression 500", &["unfinished run"]);
    assert_eq!(desk.json("run t.txt --until 4s", 0), desk.json("run t.txt", 0));
}

#[test]
fn a_deadlock_is_data_too() {
    let desk = desk_with("0 sleep 1; 0 recv 1 0 8 6; 1 recv 0 0 8 6");
    let stuck = serde_json::json!([
        {"job": 0, "rank": 0, "action": 1, "peer": 1, "at": "t.txt:2"},
        {"job": 0, "rank": 1, "action": 0, "peer": 0, "at": "t.txt:3"},
    ]);
    let result = desk.json("check t.txt", 3);
    assert_eq!(result["faults"].as_array().unwrap().last().unwrap()["stuck"], stuck);
}
