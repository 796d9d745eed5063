//! Real applications are recorded, and replay with no flag.

use std::path::Path;
use std::{env, fs};

use super::bench::*;

const PYTHON: &str = "/usr/bin/python3";

#[test]
#[ignore = "needs MPI and LAMMPS"]
fn lammps() {
    let bench = Bench::with(&open_mpi(), "melt.lammps", &[]);
    let output = bench.record("--repeat 2", 4, "lmp -in melt.lammps -var steps 20");
    assert!(output.status.success(), "{output:?}");
    let result = bench.replay();
    assert_nothing_else_assumed(&result);
    // At each step, each rank sends positions to at least four sides and takes forces back.
    assert!(result["totals"]["messages"].as_u64().unwrap() > 20 * 4 * 8);
    assert!(bench.text(0).contains("LAMMPS_NS::CommBrick::forward_comm"));
}

#[test]
#[ignore = "needs MPI and HPCC"]
fn hpcc() {
    let bench = Bench::new(&open_mpi());
    // One value a line: a matrix of order 200 in blocks of 50 on a 2 x 2 grid, one variant of HPL.
    let input = "- - - 8 1 200 1 50 0 1 2 2 16 1 2 1 4 1 2 1 1 1 1 1 1 2 64 0 0 1 8 - 0 0 0 0 ";
    fs::write(bench.path("hpccinf.txt"), input.replace(' ', "\n")).unwrap();
    bench.record_whole(4, "hpcc");
    let report = fs::read_to_string(bench.path("hpccoutf.txt")).unwrap();
    assert!(report.contains("Success=1"));
    assert_nothing_else_assumed(&bench.replay());
}

#[test]
#[ignore = "needs MPI and h5py"]
fn h5py() {
    let bench = Bench::with(&open_mpi(), "dataset.py", &[]);
    bench.record_whole(2, &format!("{PYTHON} dataset.py"));
    assert!(
        bench.lines(1).contains(&"file_write_all 80000 comm=2".to_owned()),
        "{:?}",
        bench.lines(1)
    );
    assert_nothing_else_assumed(&bench.replay());
}

#[test]
#[ignore = "needs MPI and Meep"]
fn meep() {
    let bench = Bench::with(&open_mpi(), "waveguide.py", &[]);
    bench.record_whole(2, &format!("{PYTHON} waveguide.py"));
    assert!(bench.lines(0).iter().any(|line| line.starts_with("file_write")));
    assert_nothing_else_assumed(&bench.replay());
}

#[test]
#[ignore = "needs MPI and mpi4py"]
fn mpi4py_futures() {
    let bench = Bench::with(&open_mpi(), "pool.py", &[]);
    let output = bench.record_whole(3, &format!("{PYTHON} -m mpi4py.futures pool.py"));
    assert_eq!(output.stdout, b"506\n");
    let result = bench.replay();
    assert_nothing_else_assumed(&result);
    // Each task is a message, and so is its result.
    assert!(result["totals"]["messages"].as_u64().unwrap() >= 2 * 12);
}

#[test]
#[ignore = "needs MPI"]
fn the_example_gate_fails_a_program_that_sends_more() {
    let bench = Bench::new(&open_mpi());
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples");
    let heat = fs::read_to_string(examples.join("heat.c")).unwrap().replace("= 200", "= 20");
    fs::write(bench.path("heat.c"), &heat).unwrap();
    fs::write(bench.path("chatty.c"), heat.replace("STEPS_A_CHECK = 10", "STEPS_A_CHECK = 1"))
        .unwrap();
    let binaries = Path::new(env!("CARGO_BIN_EXE_mpireplay")).parent().unwrap();
    let gate = |after: &str| {
        let mut script = bench.command(examples.join("record-and-gate.sh").to_str().unwrap());
        script.env("PATH", format!("{}:{}", binaries.display(), env::var("PATH").unwrap()));
        script.env("MPIRUN", format!("mpirun.openmpi {}", bench.library.options));
        // The gate on time is opened wide, since a test cannot count on a quiet machine.
        script.env("MPICC", "mpicc.openmpi").env("MAX_REGRESSION", "10000");
        script.args(["heat.c", after]).output().unwrap()
    };
    let (same, chatty) = (gate("heat.c"), gate("chatty.c"));
    assert_eq!(same.status.code(), Some(0), "{same:?}");
    assert_eq!(chatty.status.code(), Some(1), "{chatty:?}");
}
