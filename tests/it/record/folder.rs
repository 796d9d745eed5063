//! What becomes of the folder when a real run fails, is interrupted, or is still going on.

use std::fs;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use assert_cmd::cargo::cargo_bin_cmd;

use super::bench::*;

const TWO_RANKS: [&str; 2] = ["rank-0.txt", "rank-1.txt"];

/// Starts a recording whose program runs until the file `running` is removed.
fn start_lingering(bench: &Bench, flags: &str) -> Child {
    let mut recorder = bench.recorder(flags, 1, "./program linger");
    let mut child = recorder.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while !bench.path("running").exists() {
        assert_eq!(child.try_wait().unwrap(), None);
        sleep(Duration::from_millis(10));
    }
    child
}

fn assert_in_use(bench: &Bench) {
    let finish = bench.mpireplay("record -o t --finish").output().unwrap();
    for output in [finish, bench.record("--force", 1, "./program nothing")] {
        assert_eq!(output.status.code(), Some(2));
        assert!(stderr(&output).contains("t is in use"), "{output:?}");
    }
}

#[test]
#[ignore = "needs MPI"]
fn status_and_output_pass_through_and_a_recording_is_replaced_only_on_request() {
    for library in &both() {
        let bench = Bench::with(library, "behaviours.c", &[]);
        let output = bench.record("", 2, "./program exit");
        assert_eq!(output.status.code(), Some(7));
        assert!(output.stdout.starts_with(b"to standard output\n"), "{output:?}");
        assert!(stderr(&output).contains("to standard error"));

        let again = bench.record("", 1, "./program nothing");
        assert_eq!(again.status.code(), Some(2));
        assert!(stderr(&again).contains("t already holds a recording"));
        assert!(!bench.record("--force", 1, "./misspelt").status.success());
        assert_eq!(bench.replay()["ranks"].as_array().unwrap().len(), 2);
        assert!(bench.record("--force", 1, "./program nothing").status.success());
        assert_eq!(bench.replay()["ranks"].as_array().unwrap().len(), 1);
    }
}

#[test]
#[ignore = "needs MPI"]
fn a_crash_or_a_full_disk_leaves_an_incomplete_recording() {
    for library in &both() {
        for (behaviour, ranks) in [("crash", "ranks 0,1"), ("full", "rank 1")] {
            let bench = Bench::with(library, "behaviours.c", &[]);
            let output = bench.record("", 2, &format!("./program {behaviour}"));
            assert!(!output.status.success());
            let report = stderr(&output);
            assert!(report.contains(&format!("incomplete: {ranks} did not reach")), "{report}");
            bench.assert_refused("incomplete");
        }
    }
}

#[test]
#[ignore = "needs MPI"]
fn force_keeps_the_old_recording_until_the_new_one_is_whole() {
    let bench = Bench::with(&open_mpi(), "behaviours.c", &[]);
    bench.record_whole(2, "./program nothing");
    let good = bench.text(0);
    let aborted = bench.record("--force", 2, "./program abort");
    assert_eq!(aborted.status.code(), Some(5));
    assert!(stderr(&aborted).contains("the older recording is kept"), "{aborted:?}");
    assert_eq!((bench.text(0), bench.files()), (good.clone(), TWO_RANKS.map(String::from).into()));

    // A program may call MPI_Finalize on its way out of an error, so the user decides.
    assert_eq!(bench.record("--force", 1, "./program exit").status.code(), Some(7));
    assert_eq!(bench.text(0), good);
    assert!(bench.mpireplay("record -o t --finish").output().unwrap().status.success());
    assert_eq!(bench.files(), ["rank-0.txt"]);
}

#[test]
#[ignore = "needs MPI"]
fn a_recording_that_still_runs_is_locked() {
    let bench = Bench::with(&open_mpi(), "behaviours.c", &[]);
    let mut recorder = start_lingering(&bench, "");
    assert_in_use(&bench);
    fs::remove_file(bench.path("running")).unwrap();
    assert!(recorder.wait().unwrap().success());
    assert_eq!(bench.lines(0), ["barrier", "barrier", "finalize"]);
}

#[test]
#[ignore = "needs MPI"]
fn a_program_that_outlives_its_recorder_is_locked_too() {
    let bench = Bench::with(&open_mpi(), "behaviours.c", &[]);
    let mut recorder = start_lingering(&bench, "");
    recorder.kill().unwrap();
    recorder.wait().unwrap();
    assert_in_use(&bench);
    fs::remove_file(bench.path("running")).unwrap();
    let finish = || bench.mpireplay("record -o t --finish").output().unwrap();
    while stderr(&finish()).contains("in use") {
        sleep(Duration::from_millis(20));
    }
    assert_eq!(bench.lines(0), ["barrier", "barrier", "finalize"]);
}

#[test]
#[ignore = "needs MPI"]
fn an_interrupted_recording_leaves_nothing_behind() {
    let bench = Bench::with(&open_mpi(), "behaviours.c", &[]);
    bench.record_whole(2, "./program nothing");
    let mut recorder = start_lingering(&bench, "--force");
    let kill = format!("kill -TERM {}", recorder.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    assert_eq!(recorder.wait().unwrap().code(), Some(128 + 15));
    assert_eq!(bench.files(), TWO_RANKS);
}

#[test]
#[ignore = "needs MPI"]
fn every_repeat_reads_the_same_input() {
    let bench = Bench::with(&open_mpi(), "behaviours.c", &[]);
    let mut recorder = assert_cmd::Command::from(bench.recorder("--repeat 3", 1, "./program obey"));
    let output = recorder.write_stdin("2\n").output().unwrap();
    assert!(stderr(&output).contains("the median of 3 runs"), "{output:?}");
    assert_eq!(bench.lines(0)[1..3], ["send null 0 0"; 2]);
    assert!(approximations(&bench.replay()).is_empty());
}

#[test]
#[ignore = "needs MPI"]
fn the_compiler_of_another_library_is_noticed() {
    for (library, other) in [(open_mpi(), mpich()), (mpich(), open_mpi())] {
        let bench = Bench::with(&library, "behaviours.c", &[]);
        let output =
            bench.record(&format!("--mpicc {}", other.command("mpicc")), 1, "./program nothing");
        assert!(!output.status.success());
        assert!(stderr(&output).contains("built for another MPI library"), "{output:?}");
    }
}

#[test]
fn a_missing_compiler_is_named_and_nothing_runs() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = cargo_bin_cmd!("mpireplay");
    command.current_dir(&folder).env("XDG_CACHE_HOME", folder.path());
    let output =
        command.args("record -o t --mpicc ./none -- touch ran".split(' ')).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(stderr(&output).contains("cannot run `./none`"), "{output:?}");
    assert!(!folder.path().join("ran").exists() && !folder.path().join("t").exists());
}
