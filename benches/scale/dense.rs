//! The cost of a message in dense traffic at a small and a large size, and the error of sharing in
//! steps. Exact sharing would take hours at the large size, so it is run at the small one.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;

use crate::Replay;
use crate::support::generate;

#[derive(Clone, Copy)]
enum Traffic {
    EvenAllToAll,
    UnevenAllToAll,
    Halo,
}

const FAT_TREE: &str = "--platform infiniband --set network.taper=4 --map random:1";
const TORUS: &str = "--platform torus --map random:1";

/// The name, the traffic, the options of `run`, and the two numbers of ranks.
const CASES: [(&str, Traffic, &str, [u32; 2]); 4] = [
    ("Even all-to-all", Traffic::EvenAllToAll, "", [256, 1024]),
    ("Uneven all-to-all", Traffic::UnevenAllToAll, "", [256, 1024]),
    ("Random halo, tapered fat tree", Traffic::Halo, FAT_TREE, [2048, 16384]),
    ("Random halo, torus", Traffic::Halo, TORUS, [2048, 16384]),
];

pub fn table(scratch: &Path, shrink: u32) -> Result<()> {
    println!(
        "| Traffic | MPI | Ranks | A message | Growth | Peak memory | Exact, at the small size | Makespans differ by |"
    );
    println!("| --- | --- |{}", " ---: |".repeat(6));
    for (name, traffic, options, sizes) in CASES {
        let sizes = sizes.map(|ranks| ranks / shrink);
        let traces = sizes.map(|ranks| scratch.join(format!("{name}, {ranks}.txt")));
        traffic.write(sizes[0], &traces[0])?;
        traffic.write(sizes[1], &traces[1])?;
        for mpi in ["openmpi", "simgrid"] {
            let options = format!("{options} --set mpi={mpi}");
            let small = Replay::median(&traces[0], &options)?;
            let large = Replay::of(&traces[1], &options)?;
            let exact = Replay::of(&traces[0], &format!("{options} --set sharing=exact"))?;
            let [few, many] = [&small, &large].map(Replay::microseconds_per_message);
            println!(
                "| {name} | {mpi} | {}, {} | {few:.1}, {many:.1} µs | {:.1} | {} | {:.1} µs | {:.0e} |",
                sizes[0],
                sizes[1],
                many / few,
                large.run.peak,
                exact.microseconds_per_message(),
                (small.makespan / exact.makespan - 1.0).abs(),
            );
        }
    }
    Ok(())
}

impl Traffic {
    fn write(self, ranks: u32, trace: &Path) -> Result<()> {
        match self {
            Self::EvenAllToAll => generate(&format!("transpose -n {ranks} --steps 1"), trace),
            Self::UnevenAllToAll => write_uneven_all_to_all(ranks, trace),
            Self::Halo => generate(&format!("halo -n {ranks} --bytes 256KiB"), trace),
        }
    }
}

/// One `alltoallv` with blocks of 1 to 200 kB.
fn write_uneven_all_to_all(ranks: u32, trace: &Path) -> Result<()> {
    /// SimGrid's number for `MPI_BYTE`.
    const BYTE: u32 = 6;
    let block = |from: u32, to: u32| {
        fastrand::Rng::with_seed(u64::from(from * ranks + to)).u64(1_000..=200_000)
    };
    let mut out = BufWriter::new(File::create(trace)?);
    for rank in 0..ranks {
        write!(out, "{rank} alltoallv")?;
        let sent: Vec<u64> = (0..ranks).map(|to| block(rank, to)).collect();
        let received: Vec<u64> = (0..ranks).map(|from| block(from, rank)).collect();
        for blocks in [sent, received] {
            write!(out, " {}", blocks.iter().sum::<u64>())?;
            blocks.iter().try_for_each(|bytes| write!(out, " {bytes}"))?;
        }
        writeln!(out, " {BYTE} {BYTE}")?;
    }
    Ok(out.flush()?)
}
