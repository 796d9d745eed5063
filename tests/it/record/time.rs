//! What the time between two calls is written as. The programs work by the CPU clock, and the bounds
//! only tell one kind of time from another, so a busy machine does not move these.

use serde_json::Value;

use super::bench::*;

fn seconds(result: &Value, rank: usize, what: &str) -> f64 {
    result["ranks"][rank][what].as_f64().unwrap()
}

/// The sum of a rank's `sleep` lines.
fn slept(bench: &Bench, rank: u32) -> f64 {
    let text = bench.text(rank);
    let sleeps = text.lines().filter_map(|line| line.split_once(" sleep ")?.1.split(' ').next());
    sleeps.map(|seconds| seconds.parse::<f64>().unwrap()).sum()
}

#[track_caller]
fn assert_within(seconds: f64, least: f64, most: f64) {
    assert!((least..=most).contains(&seconds), "{seconds} s is not from {least} to {most}");
}

#[test]
#[ignore = "needs MPI"]
fn work_is_computation_blocked_time_is_sleep_and_polling_is_neither() {
    for library in &both() {
        let bench = Bench::with(library, "timing.c", &["-O2"]);
        for (how, worked) in
            [("spin", 0.0), ("nap", 0.0), ("yield", 0.0), ("memory", 0.0), ("overlap", 0.05)]
        {
            bench.record_whole(2, &format!("./program {how}"));
            let result = bench.replay();
            assert_within(seconds(&result, 0, "compute"), 0.095, 0.13);
            assert_within(slept(&bench, 0), 0.19, 0.3);
            // Rank 1 polls for 0.3 s.
            assert_within(seconds(&result, 1, "compute"), worked * 0.95, worked + 0.04);
            assert_within(slept(&bench, 1), 0.0, 0.04);
            // A loop that yields on a busy machine may poll too rarely to be worth a mention.
            if how == "nap" {
                assert_eq!(approximations(&result), ["polling"], "{library:?}");
            }
        }
    }
}

#[test]
#[ignore = "needs MPI"]
fn work_of_a_fraction_of_a_microsecond_between_polls_is_kept() {
    let bench = Bench::with(&open_mpi(), "timing.c", &["-O2"]);
    let output = bench.record_whole(1, "./program fine 400");
    let alone: f64 = String::from_utf8_lossy(&output.stdout).trim().parse().unwrap();
    // The program does the same work twice: once alone, and once between polls.
    assert_within(seconds(&bench.replay(), 0, "compute") / alone, 1.6, 2.6);
}

#[test]
#[ignore = "needs MPI"]
fn threads_count_as_the_busiest_of_them_however_few_the_cores() {
    let bench = Bench::with(&open_mpi(), "timing.c", &["-O2", "-fopenmp"]);
    bench.record_whole(2, "./program threads");
    assert!(bench.lines(0).contains(&"threads 4".to_owned()), "{:?}", bench.lines(0));
    // The calling thread works for 0.04 s, the busiest for 0.1 s, and all four for 0.22 s.
    assert_within(seconds(&bench.replay(), 0, "compute"), 0.09, 0.16);
    assert_within(slept(&bench, 0), 0.1, 0.3);
}
