//! How cost grows with the job: `cargo bench --bench scale`, with any options after `--`.
//!
//! Each figure is that of a whole `mpireplay run`, with the defaults but for what the row names.

mod dense;
mod memory;
mod models;
#[path = "../support/mod.rs"]
mod support;

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use support::{MPIREPLAY, Run, is_chosen};

/// Measure memory on long traces, the cost of dense traffic, and the cost of the MPI models
#[derive(Debug, Parser)]
#[command(bin_name = "cargo bench --bench scale --")]
struct Options {
    /// Print only these tables: memory, dense, models
    filters: Vec<String>,

    /// Divide the ranks and the lengths by this, for a quick look
    #[arg(long, value_name = "N", default_value = "1")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=64))]
    shrink: u32,

    /// Cargo passes this to every benchmark
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

/// Prints a table, given a folder for its files and the value of `--shrink`.
type Table = fn(&Path, u32) -> Result<()>;

fn main() -> Result<()> {
    let options = Options::parse();
    let mut tables: Vec<(&str, Table)> =
        vec![("memory", memory::table), ("dense", dense::table), ("models", models::table)];
    tables.retain(|(name, _)| is_chosen(name, &options.filters));
    ensure!(!tables.is_empty(), "no table has such a name");
    for (name, table) in tables {
        // The system's temporary folder may be in memory.
        let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        table(scratch.path(), options.shrink).context(name)?;
        println!();
    }
    Ok(())
}

/// One `mpireplay run`, and what it reports.
struct Replay {
    run: Run,
    makespan: f64,
    actions: u64,
    messages: u64,
}

impl Replay {
    /// The options are separated by spaces.
    fn of(trace: &Path, options: &str) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let result = folder.path().join("result.json");
        let mut command = Command::new(MPIREPLAY);
        command.arg("run").arg(trace).args(options.split_whitespace());
        command.args(["--format", "json", "-o"]).arg(&result);
        let run = Run::of(&mut command)?;
        let result: serde_json::Value = serde_json::from_slice(&std::fs::read(result)?)?;
        Ok(Self {
            makespan: result["makespan"]
                .as_f64()
                .with_context(|| format!("no makespan:\n{}", run.log))?,
            actions: result["totals"]["actions"].as_u64().context("no count of actions")?,
            messages: result["totals"]["messages"].as_u64().context("no count of messages")?,
            run,
        })
    }

    /// The one of middling CPU time among three.
    fn median(trace: &Path, options: &str) -> Result<Self> {
        let replay = Self::of(trace, options)?;
        let runs = vec![replay.run, Self::of(trace, options)?.run, Self::of(trace, options)?.run];
        Ok(Self { run: Run::median(runs), ..replay })
    }

    fn microseconds_per_message(&self) -> f64 {
        self.run.cpu.as_secs_f64() * 1e6 / self.messages as f64
    }
}
