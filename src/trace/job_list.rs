//! Lists of jobs: SimGrid's two kinds, and TOML.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;

use super::error::{TraceError, TraceProblem};
use super::limits;
use super::text::layout;
use crate::diagnostic::SourceLine;
use crate::units::{Duration, Flops};
use crate::{hostlist, input};

/// The hosts of a job. Ranks go round a list that is shorter than the job.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum JobHosts {
    /// The next places of the placement, after those of the jobs before it.
    Next,
    /// These places of the placement, counted from 0.
    Places(Vec<u32>),
    /// The hosts of these names.
    Named(Vec<String>),
}

/// A job whose trace has yet to be read.
pub(super) struct Entry {
    pub name: String,
    pub trace: PathBuf,
    pub ranks: Option<u32>,
    pub start: Duration,
    pub prelude: Flops,
    pub hosts: JobHosts,
}

/// The jobs that `paths` list; none if they are a trace.
pub(super) fn entries(paths: &[PathBuf]) -> Result<Vec<Entry>, TraceError> {
    match paths {
        [path] if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml")) => {
            toml_jobs(path)
        }
        [path] if path.is_file() && !layout::is_trace(path)? => listed_jobs(path),
        _ => Ok(Vec::new()),
    }
}

fn problem(message: impl Into<String>) -> TraceError {
    TraceProblem::JobList(message.into()).into()
}

/// `JOB INDEX RANKS DELAY` or `JOB INDEX RANKS START H0,H1,...` a line; none if this is an index.
fn listed_jobs(path: &Path) -> Result<Vec<Entry>, TraceError> {
    let text = input::read_text(path)?;
    let mut entries = Vec::new();
    let mut remark = None;
    for (number, line) in (1..).zip(input::lines(&text)) {
        let words: Vec<&str> = line.split('#').next().unwrap_or("").split_whitespace().collect();
        let place = || SourceLine::new(path, number, line);
        let is_file = |word: &str| layout::resolve(path, word).is_some_and(|file| file != path);
        // A job's name may have spaces, so its other fields are found from the end of the line.
        let numbers = words.iter().skip(2).rev().take_while(|word| is_numeric(word)).count();
        match words.split_at(words.len() - numbers) {
            ([], _) => {}
            ([name @ .., index], [ranks, time, hosts @ ..])
                if hosts.len() <= 1 && (name.len() == 1 || is_file(index)) =>
            {
                let entry =
                    listed_job(path, [&name.join(" "), index, ranks, time], hosts.first().copied());
                entries.push(entry.map_err(|error| error.at(place()))?);
            }
            _ if numbers >= 3 || may_be_job(&words, is_file) => {
                let shapes =
                    "expected `JOB INDEX RANKS DELAY` or `JOB INDEX RANKS START H0,H1,...`";
                return Err(problem(shapes).at(place()));
            }
            _ => remark = remark.or_else(|| Some(place())),
        }
    }
    // Only the lists with hosts have remarks. Elsewhere such a line is a job that would be lost.
    if remark.is_some() && entries.iter().any(|entry| entry.hosts == JobHosts::Next) {
        return Err(problem("expected `JOB INDEX RANKS DELAY`").at(remark));
    }
    Ok(entries)
}

/// Whether a word is a number, or a list of them.
fn is_numeric(word: &str) -> bool {
    word.split(',').all(|part| part.is_empty() || part.parse::<f64>().is_ok_and(f64::is_finite))
}

/// Whether a line has enough of a job that taking it for a remark might lose one.
fn may_be_job(words: &[&str], is_file: impl Fn(&str) -> bool) -> bool {
    match *words {
        [_, _, ranks, _] | [_, _, ranks, _, _] if ranks.parse::<u64>().is_ok() => true,
        [_, index, _, ..] if is_file(index) => true,
        _ => words.windows(2).any(|pair| is_numeric(pair[1]) && is_file(pair[0])),
    }
}

fn listed_job(
    list: &Path,
    [name, index, ranks, time]: [&str; 4],
    hosts: Option<&str>,
) -> Result<Entry, TraceError> {
    let trace =
        layout::resolve(list, index).ok_or_else(|| problem("the job's trace does not exist"))?;
    let ranks: u64 = ranks.parse().map_err(|_| problem("expected the job's number of ranks"))?;
    let ranks = u32::try_from(ranks).ok().filter(|ranks| *ranks <= limits::RANKS);
    let ranks = ranks.ok_or(TraceProblem::TooManyRanks)?;
    let time = time.parse().ok().filter(|time| (0.0..=limits::AMOUNT).contains(time));
    let time: f64 =
        time.ok_or_else(|| problem("expected a number from 0 as the job's delay or start"))?;
    let (start, prelude, hosts) = match hosts {
        None => (Duration::ZERO, Flops(time), JobHosts::Next),
        Some(hosts) => {
            let place = |host: &str| host.parse().ok().filter(|place| *place < limits::RANKS);
            let places: Option<Vec<u32>> = hosts.split(',').map(place).collect();
            let places = places.filter(|places| places.len() == ranks as usize);
            let places = places
                .ok_or_else(|| problem("expected one host number a rank, with commas between"))?;
            (Duration(time), Flops::ZERO, JobHosts::Places(places))
        }
    };
    Ok(Entry { name: name.to_owned(), trace, ranks: Some(ranks), start, prelude, hosts })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct JobsFile {
    job: Vec<JobTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct JobTable {
    name: Option<String>,
    trace: String,
    start: Option<Spanned<toml::Value>>,
    #[serde(default)]
    hosts: Vec<Spanned<String>>,
}

fn toml_jobs(path: &Path) -> Result<Vec<Entry>, TraceError> {
    let text = input::read_text(path)?;
    let line = |offset: usize| SourceLine::at_offset(path, &text, offset);
    let file: JobsFile = toml::from_str(&text)
        .map_err(|error| problem(error.message()).at(error.span().map(|span| line(span.start))))?;
    if file.job.is_empty() {
        return Err(TraceProblem::Empty(path.to_owned()).into());
    }
    let entry = |job: JobTable| {
        let start = job.start.map_or(Ok(Duration::ZERO), |start| {
            let written =
                start.get_ref().as_str().map_or_else(|| start.get_ref().to_string(), str::to_owned);
            written
                .parse::<Duration>()
                .map_err(|error| problem(error.to_string()).at(line(start.span().start)))
        })?;
        let mut hosts = Vec::new();
        for names in &job.hosts {
            hostlist::expand(names.get_ref(), &mut hosts)
                .map_err(|error| problem(error.to_string()).at(line(names.span().start)))?;
        }
        Ok(Entry {
            trace: path.parent().unwrap_or(Path::new("")).join(&job.trace),
            name: job.name.unwrap_or(job.trace),
            ranks: None,
            start,
            prelude: Flops::ZERO,
            hosts: if hosts.is_empty() { JobHosts::Next } else { JobHosts::Named(hosts) },
        })
    };
    file.job.into_iter().map(entry).collect()
}
