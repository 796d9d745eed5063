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
    /// The titles of the benchmarks that are of no use here, and stray lines of figures.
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

/// Fewer rows than this, under no heading of their own, are other figures of the job's log.
const SHORTEST_TABLE: usize = 5;

/// What the line before was.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Before {
    Heading,
    Row,
    /// Other output of the job, or nothing.
    Text,
}

pub(super) fn read(path: &Path) -> Result<Log, CalibrationError> {
    let text = read_text(path).map_err(CalibrationProblem::Unreadable)?;
    let lines =
        || text.split_terminator('\n').flat_map(|line| line.trim_end_matches('\r').split('\r'));
    let (mut log, mut layout, mut before) = (Log::default(), Layout::NetPipe, Before::Text);
    // Each run, with whether it has a heading of its own.
    let (mut runs, mut has_heading, mut first_fault) = (Vec::<(Run, bool)>::new(), false, None);
    for (number, line) in (1..).zip(lines()) {
        let (words, source) = (words(line), || SourceLine::new(path, number, line));
        if let Some(next) = heading(&words, layout) {
            log.others.extend((next == Layout::Other).then(source));
            (layout, before, has_heading) = (next, Before::Heading, true);
            continue;
        }
        let (pattern, row) = match row(&words, layout) {
            Ok(Some(row)) => row,
            Ok(None) if words.first().is_some_and(|word| word.starts_with('#')) => continue,
            Ok(None) => {
                before = Before::Text;
                continue;
            }
            Err(problem) => {
                let error = CalibrationError::from(problem).at(source()).help(HELP);
                if before != Before::Text {
                    return Err(error);
                }
                log.others.push(source());
                first_fault.get_or_insert(error);
                continue;
            }
        };
        match runs.last_mut() {
            Some((run, _)) if !has_heading && run.rows[run.rows.len() - 1].size <= row.size => {
                run.rows.push(row)
            }
            _ => runs.push((Run { pattern, line: source(), rows: vec![row] }, has_heading)),
        }
        (before, has_heading) = (Before::Row, false);
    }
    if before == Before::Row && layout != Layout::Intel && is_cut_off(&text) {
        let line =
            SourceLine::new(path, lines().count() as u64, lines().last().unwrap_or_default());
        return Err(CalibrationError::from(CalibrationProblem::CutOff)
            .at(line)
            .help("remove this line"));
    }
    let is_alone = runs.len() == 1;
    for (run, has_heading) in runs {
        if has_heading || is_alone || run.rows.len() >= SHORTEST_TABLE {
            log.runs.push(run);
        } else {
            log.others.push(run.line);
        }
    }
    if !log.runs.is_empty() {
        return Ok(log);
    }
    Err(first_fault.unwrap_or_else(|| match log.others.first() {
        Some(title) => {
            CalibrationError::from(CalibrationProblem::OtherBenchmark).at(title.clone()).help(HELP)
        }
        None => CalibrationError::from(CalibrationProblem::Empty(path.to_owned())).help(HELP),
    }))
}

/// Whether the text ends in the middle of a number, which then has fewer decimals than the one above.
fn is_cut_off(text: &str) -> bool {
    let mut ends =
        text.lines().rev().map(|line| line.split_whitespace().last().map_or(0, decimals));
    !text.ends_with(char::is_whitespace) && ends.next() < ends.next()
}

fn decimals(number: &str) -> usize {
    number.split_once('.').map_or(0, |(_, digits)| digits.len())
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
    let last_digit = 10f64.powi(-(decimals(rate) as i32));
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
