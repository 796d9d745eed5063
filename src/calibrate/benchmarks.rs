//! Finds the tables of OSU, Intel's benchmarks and NetPIPE in a job's log.

use std::path::Path;

use super::error::{CalibrationError, CalibrationProblem};
use crate::diagnostic::SourceLine;
use crate::input::read_text;
use crate::units::{Bytes, Duration};

pub(super) const HELP: &str = "give the output of osu_latency, Intel's PingPong or NetPIPE";
const OSU_LATENCY_ROW: &str = "a size in bytes and a time in microseconds";
const OSU_BANDWIDTH_ROW: &str = "a size in bytes and a bandwidth in MB/s";
const INTEL_ROW: &str = "a size in bytes, a number of repetitions and a time in microseconds";
const NETPIPE_ROW: &str = "a size in bytes, a throughput and a time";

/// What one message of a size takes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Measurement {
    pub size: Bytes,
    pub time: Duration,
}

/// What a benchmark measures.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Pattern {
    /// Half of a round trip.
    PingPong,
    /// The time between two messages of a steady stream.
    Stream,
}

/// One table of one benchmark.
#[derive(Debug, Clone)]
pub(super) struct Run {
    pub pattern: Pattern,
    /// Its first row.
    pub line: SourceLine,
    /// By rising size.
    pub rows: Vec<Measurement>,
}

/// The tables of one file.
#[derive(Debug, Default)]
pub(super) struct Log {
    pub runs: Vec<Run>,
    /// The titles of the benchmarks that are of no use here.
    pub others: Vec<SourceLine>,
}

/// What the last heading says of the rows that follow.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Layout {
    /// There has been none, and NetPIPE alone writes none.
    NetPipe,
    OsuLatency,
    OsuBandwidth,
    Intel,
    Other,
}

pub(super) fn read(path: &Path) -> Result<Log, CalibrationError> {
    let text = read_text(path).map_err(CalibrationProblem::Unreadable)?;
    let (mut log, mut layout, mut is_new_table) = (Log::default(), Layout::NetPipe, true);
    for (number, line) in (1..)
        .zip(text.split_terminator('\n').flat_map(|line| line.trim_end_matches('\r').split('\r')))
    {
        let (words, source) = (words(line), || SourceLine::new(path, number, line));
        if let Some(next) = heading(&words, layout) {
            log.others.extend((next == Layout::Other).then(source));
            (layout, is_new_table) = (next, true);
            continue;
        }
        let row = row(&words, layout)
            .map_err(|problem| CalibrationError::from(problem).at(source()).help(HELP))?;
        let Some((pattern, row)) = row else { continue };
        let follows = |run: &&mut Run| {
            run.pattern == pattern && run.rows.last().is_some_and(|last| last.size <= row.size)
        };
        match log.runs.last_mut().filter(|_| !is_new_table).filter(follows) {
            Some(run) => run.rows.push(row),
            None => log.runs.push(Run { pattern, line: source(), rows: vec![row] }),
        }
        is_new_table = false;
    }
    match (&log.runs[..], log.others.first()) {
        ([], Some(title)) => Err(CalibrationError::from(CalibrationProblem::OtherBenchmark)
            .at(title.clone())
            .help(HELP)),
        ([], None) => {
            Err(CalibrationError::from(CalibrationProblem::Empty(path.to_owned())).help(HELP))
        }
        _ => Ok(log),
    }
}

/// The words of a line, without the labels that launchers put before it, such as `srun -l`'s `0:`.
fn words(line: &str) -> Vec<&str> {
    let line = line.split_once("<stdout>:").map_or(line, |(_, rest)| rest);
    let is_label = |word: &&str| {
        let number = word.strip_suffix(':').or_else(|| word.strip_prefix('[')?.strip_suffix(']'));
        number.is_some_and(|number| number.parse::<u32>().is_ok())
    };
    let words: Vec<&str> = line.split_whitespace().skip_while(is_label).collect();
    // A table saved by a spreadsheet has a separator after each word but the last.
    let separator = if line.contains(';') { ';' } else { ',' };
    match words.split_last() {
        Some((_, others)) if others.iter().all(|word| word.ends_with(separator)) => {
            let cells = words.iter().flat_map(|word| word.split(separator));
            cells.map(|cell| cell.trim_matches('"')).filter(|cell| !cell.is_empty()).collect()
        }
        _ => words,
    }
}

/// The layout of the rows after this line, if it is a heading.
fn heading(words: &[&str], current: Layout) -> Option<Layout> {
    Some(match words {
        ["#", "OSU", library, "Latency", ..] if !library.contains('_') => Layout::OsuLatency,
        ["#", "OSU", library, "Bandwidth", ..] if !library.contains('_') => Layout::OsuBandwidth,
        ["#", "Benchmarking", "PingPong"] => Layout::Intel,
        ["#", "OSU" | "Benchmarking", ..] => Layout::Other,
        [size, repetitions, time, ..]
            if current == Layout::NetPipe
                && size.ends_with("bytes")
                && repetitions.ends_with("repetitions")
                && time.contains("usec") =>
        {
            Layout::Intel
        }
        _ => return None,
    })
}

/// Nothing for the messages that launchers mix into the output.
fn row(
    words: &[&str],
    layout: Layout,
) -> Result<Option<(Pattern, Measurement)>, CalibrationProblem> {
    use CalibrationProblem::BadRow;
    if let Some(row) = netpipe_screen(words) {
        return Ok(Some((Pattern::PingPong, row?)));
    }
    let is_figure = |word: &str| word.parse::<f64>().is_ok();
    let starts_as_figure = |word: &str| word.starts_with(|first: char| first.is_ascii_digit());
    let [size, second, rest @ ..] = words else { return Ok(None) };
    if !is_figure(size) || !(is_figure(second) || starts_as_figure(second)) {
        return Ok(None);
    }
    let measurement = match (layout, rest) {
        (Layout::Other, _) => return Ok(None),
        (Layout::OsuBandwidth, _) => {
            let time = size.parse::<f64>().ok().zip(second.parse::<f64>().ok());
            let row = time.and_then(|(bytes, megabytes)| measure(size, bytes / megabytes / 1e6));
            // A slow network's rate at the smallest sizes is printed as 0.
            let is_rounded_off = second.parse() == Ok(0.0);
            return if is_rounded_off {
                Ok(None)
            } else {
                Ok(Some((Pattern::Stream, row.ok_or(BadRow(OSU_BANDWIDTH_ROW))?)))
            };
        }
        (Layout::OsuLatency, _) => in_microseconds(size, second).ok_or(BadRow(OSU_LATENCY_ROW))?,
        (Layout::Intel, [time, ..]) => in_microseconds(size, time).ok_or(BadRow(INTEL_ROW))?,
        (Layout::Intel, []) => return Err(BadRow(INTEL_ROW)),
        (Layout::NetPipe, []) => return Err(CalibrationProblem::NoHeading),
        (Layout::NetPipe, [seconds]) => {
            let rounded = seconds.parse().ok().and_then(|seconds| measure(size, seconds));
            netpipe(rounded, second, MEBIBIT)?
        }
        (Layout::NetPipe, [_, _, time]) => netpipe(in_microseconds(size, time), second, 1e9)?,
        (Layout::NetPipe, _) => return Err(BadRow(NETPIPE_ROW)),
    };
    Ok(Some((Pattern::PingPong, measurement)))
}

/// The megabit of NetPIPE 3.
const MEBIBIT: f64 = 1_048_576.0;

/// A line that NetPIPE 3 or 5 prints while it runs.
fn netpipe_screen(words: &[&str]) -> Option<Result<Measurement, CalibrationProblem>> {
    let [size, size_unit, _, "times", "-->", rate, _, "in", time, time_unit, ..] = *words else {
        return None;
    };
    if size_unit == "bytes" {
        return Some(netpipe(in_microseconds(size, time), rate, MEBIBIT));
    }
    let size = format!("{size}{}", size_unit.replace('K', "k")).parse::<Bytes>().ok();
    let time = format!("{time}{}", time_unit.replace("secs", "s")).parse::<Duration>().ok();
    let row = size.zip(time).and_then(|(size, time)| measure(&size.0.to_string(), time.0));
    Some(row.ok_or(CalibrationProblem::BadRow(NETPIPE_ROW)))
}

/// NetPIPE rounds times to 10 ns, a tenth of a fast latency, so the time is taken from its
/// throughput, which is `rate` times `bits` a second, wherever that has more digits.
fn netpipe(
    rounded: Option<Measurement>,
    rate: &str,
    bits: f64,
) -> Result<Measurement, CalibrationProblem> {
    const ROUNDING: f64 = 1e-8;
    let parsed = rounded.zip(rate.parse::<f64>().ok());
    let (rounded, figure) = parsed.ok_or(CalibrationProblem::BadRow(NETPIPE_ROW))?;
    let last_digit =
        10f64.powi(-(rate.split_once('.').map_or(0, |(_, digits)| digits.len()) as i32));
    if rounded.size == Bytes(0) || figure < 50.0 * last_digit {
        return Ok(rounded);
    }
    // The tolerance admits a version whose megabit is 10^6 bits.
    let exact = Duration(rounded.size.0 as f64 * 8.0 / (figure * bits));
    match (exact - rounded.time).0.abs() {
        gap if gap <= ROUNDING / 2.0 => Ok(Measurement { time: exact, ..rounded }),
        gap if gap <= ROUNDING + 0.1 * rounded.time.0 => Ok(rounded),
        _ => Err(CalibrationProblem::Inconsistent),
    }
}

fn in_microseconds(size: &str, time: &str) -> Option<Measurement> {
    measure(size, time.parse::<f64>().ok()? * 1e-6)
}

fn measure(size: &str, seconds: f64) -> Option<Measurement> {
    let size = size.parse().ok().filter(|size| *size < 1 << 48)?;
    (1e-9..1e6)
        .contains(&seconds)
        .then_some(Measurement { size: Bytes(size), time: Duration(seconds) })
}
