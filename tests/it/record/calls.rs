//! What each call of a real program is written as.
//!
//! In `tests/programs`, a comment `=> RANKS LINE` is the next line of those ranks' traces.

use std::fs;

use super::bench::*;

/// Checks the trace against the program's comments, and returns the replay's messages and bytes.
fn record_and_replay(library: &Library, name: &str, flags: &[&str], ranks: u32) -> (u64, u64) {
    let bench = Bench::with(library, name, flags);
    bench.record_whole(ranks, "./program");
    let text = fs::read_to_string(source(name)).unwrap();
    for rank in 0..ranks {
        let comments = text.lines().filter_map(|line| line.split_once(" => ")?.1.split_once(' '));
        let own = comments.filter(|(ranks, _)| ranks.split(',').any(|own| own == rank.to_string()));
        let expected: Vec<&str> = own.map(|(_, line)| line).chain(["finalize"]).collect();
        assert_eq!(bench.lines(rank), expected, "rank {rank} under {library:?}");
    }
    let result = bench.json("run t --set mpi=simgrid");
    assert_nothing_else_assumed(&result);
    let total = |key: &str| result["totals"][key].as_u64().unwrap();
    (total("messages"), total("bytes"))
}

#[test]
#[ignore = "needs MPI"]
fn messages_in_every_mode() {
    // Three blocking sends, four others, three exchanges, and two empty messages for the barrier.
    let sent = (3 + 4 + 3 + 2, (800_000 + 240 + 28) + (8 + 16 + 24 + 32) + (4 + 8 + 20));
    for library in &every_library() {
        assert_eq!(record_and_replay(library, "messages.c", &[], 2), sent);
    }
}

#[test]
#[ignore = "needs MPI"]
fn waits_tests_probes_cancellation_and_persistent_requests() {
    let sent = (6 + 4 + 3, 4 * (21 + 10 + 12));
    for library in &every_library() {
        assert_eq!(record_and_replay(library, "requests.c", &[], 2), sent);
    }
}

#[test]
#[ignore = "needs MPI"]
fn collectives() {
    // The lines give each call's sizes. The messages that follow from them are the algorithms'.
    for library in &every_library() {
        record_and_replay(library, "collectives.c", &[], 3);
    }
}

#[test]
#[ignore = "needs MPI"]
fn communicators_and_topologies() {
    // Two broadcasts to one rank, a message, a reduction from three, and the neighbours' messages.
    let bytes = 2 * 12 + 40 + 3 * 4 + 4 * 8 + 100;
    for library in &every_library() {
        assert_eq!(record_and_replay(library, "communicators.c", &[], 4).1, bytes);
    }
}

#[test]
#[ignore = "needs MPI"]
fn one_sided_calls() {
    // What is fetched and changed travels both ways.
    let bytes = 80 + 160 + 24 + 2 * 8 + 32 + 2 * 40 + 48;
    for library in &every_library() {
        assert_eq!(record_and_replay(library, "windows.c", &[], 2).1, bytes);
    }
}

#[test]
#[ignore = "needs MPI"]
fn collectives_on_an_intercommunicator() {
    for library in &every_library() {
        record_and_replay(library, "intercommunicator.c", &[], 3);
    }
}

#[test]
#[ignore = "needs MPI"]
fn files() {
    for library in &every_library() {
        record_and_replay(library, "files.c", &[], 2);
    }
}

/// Open MPI 5 has them, though it says that it is MPI 3.1.
#[test]
#[ignore = "needs MPI"]
fn the_calls_of_mpi_4() {
    for library in &[mpich()].into_iter().chain(open_mpi_5()).chain(mpich_5()).collect::<Vec<_>>() {
        assert_eq!(record_and_replay(library, "mpi4.c", &[], 2), (2 + 2, 2 * 12 + 2 * 20));
    }
    for library in [mpich()].iter().chain(&mpich_5()) {
        assert_eq!(record_and_replay(library, "large_counts.c", &[], 2), (2, 4 + 8));
    }
}

#[test]
#[ignore = "needs MPI"]
fn the_waits_of_mpi_4_1_are_no_computation() {
    let Some(library) = mpich_5() else { return };
    record_and_replay(&library, "mpi41.c", &[], 2);
    let bench = Bench::with(&library, "mpi41.c", &[]);
    bench.record_whole(2, "./program");
    let computed = bench.replay()["ranks"][1]["compute"].as_f64().unwrap();
    assert!(computed < 0.01, "rank 1 computes for {computed} s");
}

#[test]
#[ignore = "needs MPI"]
fn every_fortran_binding() {
    for library in &both() {
        for binding in ["-DBINDING=77", "-DBINDING=90", "-DBINDING=2008"] {
            let sent = record_and_replay(library, "fortran.F90", &[binding], 2);
            assert_eq!(sent, (2 + 2 + 2, 2 * 48 + 2 * 16));
        }
    }
}

#[test]
#[ignore = "needs MPI"]
fn what_is_not_modelled_is_marked_and_reported() {
    for library in &both() {
        let bench = Bench::with(library, "behaviours.c", &["-pthread"]);
        let report = stderr(&bench.record_whole(2, "./program threads"));
        assert!(report.contains("warning: threads is not modelled (2 marks)"), "{report}");
        assert!(bench.lines(0).contains(&"unmodelled threads".to_owned()));
        bench.assert_refused("--skip-unmodelled");
    }
}
