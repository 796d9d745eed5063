//! Makes one trace of several runs of a program, with the median of each stretch of time.
//!
//! A first reading of each run keeps a hash of each rank's calls, and puts the stretches between
//! them in a file. If all runs made the same calls, one of them is read again, and its stretches are
//! replaced. So memory does not grow with the length of a run.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use xxhash_rust::xxh3::Xxh3;

use super::convert::{BLOCK_BYTES, Converter};
use super::error::{RecordError, unwritable};
use super::run::{Log, Run};
use crate::trace::{Call, CallSink, Declaration, NativeLines};
use crate::units::{Duration, Flops, Speed};

/// What several runs have in common.
pub(super) struct Comparison<'r> {
    /// The run whose time outside MPI is the median.
    pub median: &'r Run,
    /// The lowest rank whose calls are not the same in all runs.
    pub differing_rank: Option<u32>,
    runs: &'r [Run],
}

struct Digest {
    calls: u128,
    seconds: f64,
}

impl<'r> Comparison<'r> {
    /// The runs must be whole.
    pub fn of(runs: &'r [Run], converter: &Converter, speed: Speed) -> Result<Self, RecordError> {
        if let [only] = runs {
            return Ok(Self { median: only, differing_rank: None, runs });
        }
        let mut digests = Vec::new();
        for run in runs {
            let ranks: Vec<_> =
                run.logs.par_iter().map(|log| digest(log, converter, speed)).collect();
            digests.push(ranks.into_iter().collect::<Result<Vec<_>, _>>()?);
        }
        let seconds = |run: usize| digests[run].iter().map(|rank| rank.seconds).sum::<f64>();
        let mut order: Vec<usize> = (0..runs.len()).collect();
        order.sort_by(|one, other| seconds(*one).total_cmp(&seconds(*other)));

        let calls = |run: &[Digest], rank: u32| run.get(rank as usize).map(|digest| digest.calls);
        let differs =
            |rank: &u32| digests.iter().any(|run| calls(run, *rank) != calls(&digests[0], *rank));
        let ranks = runs.iter().map(|run| run.ranks).max().unwrap_or(0);
        let median = &runs[order[(runs.len() - 1) / 2]];
        Ok(Self { median, differing_rank: (0..ranks).find(differs), runs })
    }

    /// A sink that gives `sink` the calls of `rank` in the median run, with the stretches to keep.
    pub fn retimed<S>(&self, rank: u32, sink: S) -> io::Result<Retimed<S>> {
        let open = |run: &Run| File::open(stretches_file(&run.logs[rank as usize]));
        let are_alike = self.runs.len() > 1 && self.differing_rank.is_none();
        let runs = if are_alike { self.runs } else { &[] };
        let runs =
            runs.iter().map(|run| open(run).map(BufReader::new)).collect::<Result<_, _>>()?;
        Ok(Retimed { sink, runs, stretches: Vec::new() })
    }
}

fn stretches_file(log: &Log) -> PathBuf {
    log.path.with_file_name(format!("stretches-{}", log.rank))
}

fn digest(log: &Log, converter: &Converter, speed: Speed) -> Result<Digest, RecordError> {
    let path = stretches_file(log);
    let (mut digester, _) = converter.convert(log, &[], &path, || Digester::new(log, &path))?;
    digester.stretches.flush().map_err(unwritable(&path))?;
    let Stretch { flops, sleep } = digester.total;
    let calls = digester.calls.into_inner().digest128();
    Ok(Digest { calls, seconds: flops / speed.0 + sleep })
}

/// The time before a call.
#[derive(Clone, Copy, Default)]
struct Stretch {
    flops: f64,
    sleep: f64,
}

impl Stretch {
    fn write(self, file: &mut impl Write) -> io::Result<()> {
        [self.flops, self.sleep].iter().try_for_each(|part| file.write_all(&part.to_le_bytes()))
    }

    fn read(file: &mut impl Read) -> io::Result<Self> {
        let mut part = || {
            let mut bytes = [0; 8];
            file.read_exact(&mut bytes).map(|()| f64::from_le_bytes(bytes))
        };
        Ok(Self { flops: part()?, sleep: part()? })
    }
}

/// Whether it is a fact about the run, which has no place among its calls.
fn stands_aside(call: &Call) -> bool {
    use Declaration::{Approximation, Measured, Site, Threads};
    let Call::Declare(declaration) = call else { return false };
    matches!(**declaration, Site(..) | Threads(_) | Measured(_) | Approximation(_))
}

/// Hashes a rank's calls, and writes the stretch before each.
struct Digester {
    calls: NativeLines<Xxh3>,
    stretches: BufWriter<File>,
    current: Stretch,
    total: Stretch,
}

impl Digester {
    fn new(log: &Log, path: &Path) -> io::Result<Self> {
        Ok(Self {
            calls: NativeLines::new(Xxh3::new(), log.rank, log.opening.ranks),
            stretches: BufWriter::with_capacity(BLOCK_BYTES, File::create(path)?),
            current: Stretch::default(),
            total: Stretch::default(),
        })
    }
}

impl CallSink for Digester {
    fn put(&mut self, call: &Call, _site: Option<u32>) -> io::Result<()> {
        match call {
            Call::Compute(flops) => self.current.flops += flops.0,
            Call::Sleep(time) => self.current.sleep += time.0,
            _ if stands_aside(call) => {}
            _ => {
                let stretch = std::mem::take(&mut self.current);
                self.total.flops += stretch.flops;
                self.total.sleep += stretch.sleep;
                stretch.write(&mut self.stretches)?;
                // A loop of polls may end at one site in one run, and at another in the next.
                self.calls.push(call)?;
            }
        }
        Ok(())
    }
}

/// Replaces the stretches between calls with the medians of some runs, if it has any.
pub(super) struct Retimed<S> {
    pub sink: S,
    runs: Vec<BufReader<File>>,
    stretches: Vec<Stretch>,
}

impl<S: CallSink> CallSink for Retimed<S> {
    fn put(&mut self, call: &Call, site: Option<u32>) -> io::Result<()> {
        if self.runs.is_empty() || stands_aside(call) {
            return self.sink.put(call, site);
        }
        if matches!(call, Call::Compute(_) | Call::Sleep(_)) {
            return Ok(());
        }
        self.stretches.clear();
        for run in &mut self.runs {
            self.stretches.push(Stretch::read(run)?);
        }
        let flops = median(&mut self.stretches, |stretch| stretch.flops).round();
        if flops > 0.0 {
            self.sink.put(&Call::Compute(Flops(flops)), site)?;
        }
        let nanoseconds = (median(&mut self.stretches, |stretch| stretch.sleep) * 1e9).round();
        if nanoseconds > 0.0 {
            self.sink.put(&Call::Sleep(Duration(nanoseconds / 1e9)), site)?;
        }
        self.sink.put(call, site)
    }
}

fn median(stretches: &mut [Stretch], part: fn(&Stretch) -> f64) -> f64 {
    stretches.sort_unstable_by(|one, other| part(one).total_cmp(&part(other)));
    let count = stretches.len();
    part(&stretches[(count - 1) / 2]).midpoint(part(&stretches[count / 2]))
}
