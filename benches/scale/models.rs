//! What a message costs under the model of real MPI, beside SimGrid's model. The two choose other
//! algorithms for collectives, so whole runs do not compare.

use std::path::Path;

use anyhow::Result;

use crate::Replay;

const APPLICATIONS: [&str; 5] = ["bt-16", "cg-16", "hpcg-16", "lu-16", "lulesh-27"];

pub fn table(_scratch: &Path, _shrink: u32) -> Result<()> {
    println!("| A message of | Ranks a node | `mpi=simgrid` | `mpi=openmpi` | Ratio |");
    println!("| --- | ---: | ---: | ---: | ---: |");
    for name in APPLICATIONS {
        let trace = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("traces/{name}.txt.gz"));
        for ranks in [1, 4] {
            let cost = |mpi: &str| {
                let options = format!("--ranks-per-node {ranks} --set mpi={mpi}");
                Replay::median(&trace, &options).map(|replay| replay.microseconds_per_message())
            };
            let (simgrid, real) = (cost("simgrid")?, cost("openmpi")?);
            println!(
                "| {name} | {ranks} | {simgrid:.2} µs | {real:.2} µs | {:.2} |",
                real / simgrid
            );
        }
    }
    Ok(())
}
