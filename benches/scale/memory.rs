//! Peak memory as a trace gets ten times as long, in each layout.

use std::path::Path;

use anyhow::Result;

use crate::Replay;
use crate::support::generate;

/// A step of this ring has four actions a rank, so these steps make 10 million actions.
const RING: &str = "ring -n 1024";
const STEPS: u32 = 2450;

pub fn table(scratch: &Path, shrink: u32) -> Result<()> {
    println!("| A ring of 1,024 ranks | Actions | CPU time | Peak memory |");
    println!("| --- | ---: | ---: | ---: |");
    for (layout, name, option) in [
        ("One file", "ring.txt", ""),
        ("One gzip file", "ring.txt.gz", ""),
        ("A file a rank", "ring", " --split"),
    ] {
        for steps in [STEPS / shrink, STEPS / shrink * 10] {
            let folder = tempfile::tempdir_in(scratch)?;
            let trace = folder.path().join(name);
            generate(&format!("{RING} --steps {steps}{option}"), &trace)?;
            let Replay { run, actions, .. } = Replay::of(&trace, "")?;
            let (millions, seconds) = (actions as f64 / 1e6, run.cpu.as_secs_f64());
            println!("| {layout} | {millions:.1} million | {seconds:.2} s | {} |", run.peak);
        }
    }
    Ok(())
}
