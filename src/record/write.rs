//! Writes the trace of one run, or of the median of several.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use rayon::prelude::*;

use super::Interruption;
use super::convert::{BLOCK_BYTES, Converter};
use super::error::{RecordError, unwritable};
use super::folder::trace_file;
use super::repeat::Comparison;
use super::run::Run;
use crate::trace::{Approximation, Call, CallSink, Header, NativeLines};
use crate::units::{Duration, Speed};

/// What a recording holds. Its figures are sums over all ranks.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Recording {
    /// The size of the job.
    pub ranks: u32,
    /// How many runs of the program it was made from.
    pub runs: u32,
    /// The lines written, without declarations.
    pub actions: u64,
    /// The CPU time written as computation.
    pub computation: Duration,
    /// The time blocked outside MPI, written as sleep.
    pub sleep: Duration,
    /// What had to be assumed about the whole job. The trace holds these too.
    pub approximations: Vec<Approximation>,
    /// How often each `unmodelled` mark was written.
    pub unmodelled: BTreeMap<String, u64>,
    /// Why it is incomplete, if a rank was not recorded to its end.
    pub gaps: Option<String>,
}

/// Writes a file for each rank into `folder`. If there are several runs, all must be whole.
pub(super) fn write_trace(
    runs: &[Run],
    folder: &Path,
    speed: Speed,
    interruption: &Interruption,
) -> Result<Recording, RecordError> {
    let converter = Converter::new(speed, interruption);
    let comparison = Comparison::of(runs, &converter, speed)?;
    let run = comparison.median;
    let mut recording = Recording {
        ranks: run.ranks,
        runs: runs.len() as u32,
        approximations: approximations(&comparison),
        gaps: run.gaps(),
        ..Recording::default()
    };
    let written = run.logs.par_iter().map(|log| {
        let path = trace_file(folder, log.rank);
        let open = || comparison.retimed(log.rank, RankFile::create(&path, run, log.rank, speed)?);
        let approximations = if log.rank == 0 { &recording.approximations[..] } else { &[] };
        let (retimed, translated) = converter.convert(log, approximations, &path, open)?;
        Ok((retimed.sink.finish().map_err(unwritable(&path))?, translated))
    });
    // Collecting them all first makes the error that of the lowest rank, at any number of threads.
    for rank in written.collect::<Vec<Result<_, RecordError>>>() {
        let (tally, translated) = rank?;
        recording.actions += tally.actions;
        recording.computation += Duration(tally.flops / speed.0);
        recording.sleep += tally.sleep;
        for (name, count) in translated.unmodelled {
            *recording.unmodelled.entry(name).or_default() += count;
        }
    }
    Ok(recording)
}

fn approximations(comparison: &Comparison) -> Vec<Approximation> {
    let once = |kind: &str, message| Approximation { kind: kind.to_owned(), message, count: 1 };
    let polling = comparison.median.left_out().map(|time| {
        once("polling", format!("{time} between polls, over all ranks, was left out as waiting"))
    });
    let differing = comparison.differing_rank.map(|rank| {
        let message = "did not make the same calls in every run, so the median run is kept whole";
        once("runs-differ", format!("rank {rank} {message}"))
    });
    polling.into_iter().chain(differing).collect()
}

#[derive(Default)]
struct Tally {
    actions: u64,
    flops: f64,
    sleep: Duration,
}

struct RankFile {
    lines: NativeLines<BufWriter<File>>,
    tally: Tally,
}

impl RankFile {
    fn create(path: &Path, run: &Run, rank: u32, speed: Speed) -> io::Result<Self> {
        let mut file = BufWriter::with_capacity(BLOCK_BYTES, File::create(path)?);
        Header { ranks: Some(run.ranks), speed: Some(speed), recorded: true }.write(&mut file)?;
        Ok(Self { lines: NativeLines::new(file, rank, run.ranks), tally: Tally::default() })
    }

    fn finish(self) -> io::Result<Tally> {
        self.lines.into_inner().flush().map(|()| self.tally)
    }
}

impl CallSink for RankFile {
    fn put(&mut self, call: &Call, site: Option<u32>) -> io::Result<()> {
        match call {
            Call::Compute(flops) => self.tally.flops += flops.0,
            Call::Sleep(time) => self.tally.sleep += *time,
            _ => {}
        }
        self.tally.actions += u64::from(!matches!(call, Call::Declare(_)));
        self.lines.put(call, site)
    }
}
