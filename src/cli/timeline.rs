//! `run --timeline`, and the options that cut it.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use mpireplay::analysis::Cut;
use mpireplay::report::paje::Paje;
use mpireplay::report::perfetto::Perfetto;
use mpireplay::report::stream::{LATEST, TimelineWriter};
use mpireplay::study::{RunResult, TimelinePlan};
use mpireplay::trace::Workload;
use mpireplay::units::{Duration, Time};

use super::destination::{Output, ending};
use super::inputs::Inputs;
use super::progress;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Timeline")]
pub struct TimelineArgs {
    /// Write every action and message: FILE.json for Perfetto, or FILE.paje
    #[arg(long, value_name = "FILE", value_parser = destination)]
    timeline: Option<(PathBuf, Format)>,

    /// Leave out what comes before this time, such as 1.5ms
    #[arg(long, value_name = "TIME", requires = "timeline")]
    timeline_from: Option<Duration>,

    /// Leave out what comes after this time
    #[arg(long, value_name = "TIME", requires = "timeline")]
    timeline_to: Option<Duration>,

    /// Show only these ranks, such as 0,8-15
    #[arg(long, value_name = "RANKS", requires = "timeline")]
    #[arg(value_delimiter = ',', value_parser = rank_range)]
    timeline_ranks: Vec<RangeInclusive<usize>>,
}

#[derive(Debug, Clone, Copy)]
enum Format {
    Perfetto,
    Paje,
}

fn destination(text: &str) -> Result<(PathBuf, Format), &'static str> {
    match ending(Path::new(text)).as_deref() {
        Some("json") => Ok((text.into(), Format::Perfetto)),
        Some("paje" | "trace") => Ok((text.into(), Format::Paje)),
        _ => Err("expected a name that ends in .json, for Perfetto, or in .paje"),
    }
}

fn rank_range(text: &str) -> Result<RangeInclusive<usize>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.trim().parse(), last.trim().parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
        _ => Err("expected a rank, or a range such as 8-15"),
    }
}

/// A timeline that has been asked for, and checked as far as it can be without a replay.
pub struct TimelineFile {
    path: PathBuf,
    format: Format,
    cut: Cut,
}

impl TimelineArgs {
    pub fn path(&self) -> Option<&Path> {
        self.timeline.as_ref().map(|(path, _)| path.as_path())
    }

    pub fn for_workload(&self, workload: &Workload) -> Result<Option<TimelineFile>> {
        let Some((path, format)) = &self.timeline else { return Ok(None) };
        let from = Time::ZERO + self.timeline_from.unwrap_or_default();
        let to = self.timeline_to.map_or(Time::NEVER, |to| Time::ZERO + to);
        ensure!(from < to, "--timeline-to ({to}) must be later than --timeline-from ({from})");
        let mut processes = vec![self.timeline_ranks.is_empty(); workload.processes()];
        for ranks in &self.timeline_ranks {
            match processes.get_mut(ranks.clone()) {
                Some(chosen) => chosen.fill(true),
                None => bail!(
                    "--timeline-ranks names rank {}, but the last is {}",
                    ranks.end(),
                    workload.processes() - 1
                ),
            }
        }
        let cut = Cut { window: from..=to, processes };
        Ok(Some(TimelineFile { path: path.clone(), format: *format, cut }))
    }
}

impl TimelineFile {
    /// Replays `run` again to write it.
    pub fn write(self, inputs: &Inputs, run: &RunResult) -> Result<()> {
        let makespan = run.makespan;
        let Inputs { workload, scenario, files, .. } = inputs;
        let from = *self.cut.window.start();
        ensure!(from <= makespan, "--timeline-from is {from}, but the run is over at {makespan}");
        ensure!(makespan <= LATEST, "a timeline cannot hold a run of more than {LATEST}");
        let progress = progress::bar(workload.actions(), "writing the timeline");
        let progress = &|actions| progress.bar.set_position(actions);
        let plan = TimelinePlan::new(workload, scenario, &self.cut, run.stopped.map(|_| makespan))?;
        let mut out = Output::create(&self.path, files)?;
        let written = match self.format {
            Format::Perfetto => tell(&plan, Perfetto::new(&plan.tracks(), &mut out), progress),
            Format::Paje => tell(&plan, Paje::new(&plan.tracks(), &mut out), progress),
        }?;
        out.finish(written)
    }
}

fn tell(
    plan: &TimelinePlan<'_>,
    mut writer: impl TimelineWriter,
    progress: &dyn Fn(u64),
) -> Result<std::io::Result<()>> {
    plan.tell(|time, event| writer.event(time, event), progress)?;
    Ok(writer.finish())
}
