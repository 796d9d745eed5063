//! Sharing in steps, as a user meets it.

use crate::replay_support::approximations;
use crate::study_support::{Desk, items};

const STEPS: &str = "sharing-in-steps";

/// A desk with `dense.txt`, in which each rank sends every other a message of another size.
fn desk_with_all_to_all(ranks: u64) -> Desk {
    let mut lines = String::from("mpireplay-trace 1\n");
    for rank in 0..ranks {
        let peers = || (0..ranks).filter(move |peer| *peer != rank);
        let size = |from, to| fastrand::Rng::with_seed(from * ranks + to).u64(1_000..200_000);
        lines.extend(peers().map(|from| format!("{rank} irecv {from} 0 {}\n", size(from, rank))));
        lines.extend(peers().map(|to| format!("{rank} isend {to} 0 {}\n", size(rank, to))));
        lines += &format!("{rank} waitall\n");
    }
    let desk = Desk::new();
    desk.write("dense.txt", lines);
    desk
}

#[test]
fn dense_traffic_is_shared_in_steps_unless_that_is_forbidden() {
    let desk = desk_with_all_to_all(128);
    let sweep = desk.json("sweep dense.txt --set mpi=simgrid --vary sharing=auto,exact", 0);
    let [stepped, exact] = [0, 1].map(|point| &items(&sweep["points"])[point]);
    assert_eq!(approximations(stepped), [STEPS]);
    assert!(!exact.to_string().contains(STEPS));
    let ratio = stepped["makespan"].as_f64().unwrap() / exact["makespan"].as_f64().unwrap();
    assert!((ratio - 1.0).abs() < 1e-3, "{ratio}");

    let run = desk.json("run dense.txt --set mpi=simgrid", 0);
    assert_eq!(approximations(&run), [STEPS]);
    assert_eq!(run["makespan"], stepped["makespan"]);
}

#[test]
fn a_small_all_to_all_stays_exact() {
    let run = desk_with_all_to_all(56).json("run dense.txt --set mpi=simgrid", 0);
    assert!(approximations(&run).is_empty());
}
