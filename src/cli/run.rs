//! `mpireplay run`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::{PathBufValueParser, TypedValueParser};
use mpireplay::analysis::Roster;
use mpireplay::replay::{Observer, Watchers};
use mpireplay::report::actions::ActionLog;
use mpireplay::report::csv;
use mpireplay::study::{self, LinkTraffic, gate::Gates};
use mpireplay::units::{Duration, Time};

use super::destination::{Output, ending};
use super::gates::{self, GateArgs};
use super::html::HtmlArgs;
use super::inputs::{Inputs, ScenarioArgs, TraceArgs};
use super::output::{Format, OutputArgs};
use super::progress;
use super::timeline::TimelineArgs;

/// Replay a trace, and print the makespan and where the time went
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  mpireplay run trace.txt.gz
  mpireplay run trace/ -p cluster.xml --hostfile hosts.txt --format json
  mpireplay run trace/ -p infiniband --set latency=x2 --set allreduce=rdb")]
pub struct Args {
    #[command(flatten)]
    trace: TraceArgs,

    #[command(flatten)]
    scenario: ScenarioArgs,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    html: HtmlArgs,

    /// Stop at this simulated time, such as 1.5s; a run that is stopped passes no gate
    #[arg(long, value_name = "TIME", conflicts_with = "html")]
    until: Option<Duration>,

    /// Write every action as CSV: its times, data, waiting and site
    #[arg(long, value_name = "FILE", value_parser = PathBufValueParser::new().try_map(named_for_csv))]
    actions: Option<PathBuf>,

    /// Write the bytes and the load of every link, as CSV
    #[arg(long, value_name = "FILE", value_parser = PathBufValueParser::new().try_map(named_for_csv))]
    #[arg(conflicts_with = "until")]
    links: Option<PathBuf>,

    #[command(flatten)]
    gates: GateArgs,

    #[command(flatten)]
    timeline: TimelineArgs,
}

fn named_for_csv(path: PathBuf) -> Result<PathBuf, &'static str> {
    match ending(&path).as_deref() {
        Some("json" | "html" | "xml" | "md") => Err("this is written as CSV"),
        _ => Ok(path),
    }
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let mut inputs = Inputs::load(&self.trace, &self.scenario)?;
        let gates = Gates::load(self.gates.gates()?)?;
        inputs.files.extend(gates.files());
        let Inputs { workload, scenario, files, .. } = &inputs;
        gates.check_run(workload, scenario)?;
        let timeline = self.timeline.for_workload(workload)?;
        let actions = self.actions.as_deref();
        Output::check(
            &[
                self.output.path(),
                self.html.path(),
                self.gates.junit(),
                self.timeline.path(),
                actions,
                self.links.as_deref(),
            ],
            files,
        )?;

        let mut actions = actions.map(|path| Output::create(path, files)).transpose()?;
        let roster = actions.is_some().then(|| Roster::new(workload));
        let mut log =
            roster.as_ref().zip(actions.as_mut()).map(|(roster, out)| ActionLog::new(roster, out));
        let progress = progress::bar(workload.actions(), "replaying");
        let watchers = Watchers {
            observer: log.as_mut().map(|log| log as &mut dyn Observer),
            progress: Some(&|actions| progress.bar.set_position(actions)),
            until: self.until.map(|until| Time::ZERO + until),
            cancel: None,
        };
        // Only JSON holds the sites, for `diff` to compare.
        let mut result = match self.output.format() {
            Format::Json => study::run_by_site(workload, scenario, watchers),
            _ => study::run(workload, scenario, watchers),
        };
        drop(progress);
        let judged = gates.judge_run(&mut result)?;
        // Even of a run that failed, lest an earlier green file be left.
        let suite = self.trace.paths[0].to_string_lossy();
        self.gates.write_junit(&suite, std::slice::from_ref(&judged), files)?;
        let result = result?;

        if let Some((written, out)) = log.map(ActionLog::finish).zip(actions) {
            out.finish(written)?;
        }
        if let Some(path) = &self.links {
            let traffic = LinkTraffic::measure(workload, scenario)?;
            Output::create(path, files)?.fill(|out| csv::write(&traffic, out))?;
        }
        self.html.write_run(&inputs, &result)?;
        if let Some(timeline) = timeline {
            timeline.write(&inputs, &result)?;
        }
        self.output.warn_of(&result.approximations);
        self.output.write(&result, files)?;
        Ok(gates::announce_run(&judged).into())
    }
}
