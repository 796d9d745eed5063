//! `mpireplay sweep`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Once;

use anyhow::{Context, Result};
use mpireplay::study::StudyProblem;
use mpireplay::study::gate::Percent;
use mpireplay::study::sweep::{Journal, Plan, Point, Shard, Study, SweepResult, Variation};
use mpireplay::words::{counted, grouped};

use super::destination::Output;
use super::extrapolate::KnowledgeArgs;
use super::gates::{self, GateArgs};
use super::html::HtmlArgs;
use super::inputs::{ScenarioArgs, TraceArgs, assignment};
use super::messages::{say, warn};
use super::output::{Format, OutputArgs};
use super::progress;

/// Replay a grid of what-if points, from flags or from a study file
#[derive(Debug, clap::Args)]
#[command(mut_arg("paths", |paths| paths
    .required(false)
    .required_unless_present("vary")
    .help("A study file in TOML, or a trace as `run` takes it")))]
#[command(after_help = "\
Examples:
  mpireplay sweep trace/ --vary bandwidth=25Gbps..400Gbps:x2 --vary latency=1us,2us,5us
  mpireplay sweep --vary trace=old/,new/ --vary platform=ethernet-10g,infiniband -o grid.csv
  mpireplay sweep run-8/ run-27/ run-64/ --vary ranks=64,512,4096 --html scaling.html
  mpireplay sweep study.toml --shard 2/8 -o part-2.json

Finished points are saved as they end. If a sweep is killed, the same command resumes it.")]
pub struct Args {
    #[command(flatten)]
    trace: TraceArgs,

    /// An axis: `trace`, `ranks` or any key of --set, with values and ranges such as 1..8, 1us..5us:+2us or
    /// x1..x16:x2
    #[arg(long, value_name = "KEY=V1,V2,...", value_parser = assignment, help_heading = "Sweep")]
    vary: Vec<(String, String)>,

    /// Run only part I of N, counted from 1, and write JSON for `merge`
    #[arg(long, value_name = "I/N", help_heading = "Sweep")]
    #[arg(conflicts_with = "cheapest_within")]
    shard: Option<Shard>,

    /// How many points to replay at once, up to one a core [default: one a core]
    #[arg(short, long, value_name = "N", help_heading = "Sweep")]
    jobs: Option<NonZeroUsize>,

    /// Throw away the saved points of a sweep that was killed
    #[arg(long, help_heading = "Sweep")]
    restart: bool,

    /// Leave out the gates of the study file, as when writing its baseline
    #[arg(long, help_heading = "Gates")]
    no_gates: bool,

    #[command(flatten)]
    known: KnowledgeArgs,

    #[command(flatten)]
    scenario: ScenarioArgs,

    #[command(flatten)]
    reports: Reports,
}

/// Where the result of a sweep or a merge goes.
#[derive(Debug, clap::Args)]
pub struct Reports {
    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    html: HtmlArgs,

    /// Name the point with the least hardware among those at most this much slower than the fastest
    #[arg(long, value_name = "PERCENT", help_heading = "Sweep")]
    cheapest_within: Option<Percent>,

    #[command(flatten)]
    pub gates: GateArgs,
}

impl Reports {
    /// Makes sure that each file can be written.
    pub fn check(&self, inputs: &[PathBuf]) -> Result<()> {
        Output::check(&[self.output.path(), self.html.path(), self.gates.junit()], inputs)
    }

    pub fn write(&self, result: &mut SweepResult, inputs: &[PathBuf]) -> Result<()> {
        if let Some(within) = self.cheapest_within {
            result.choose_cheapest(within);
        }
        let result = &*result;
        let trace = result.fixed.get("trace");
        self.output.warn_of(&result.approximations);
        self.output.write(result, inputs)?;
        self.html.write(result, trace.unwrap_or("Several traces"), inputs)?;
        self.gates.write_junit(trace.unwrap_or("sweep"), &result.points, inputs)
    }
}

impl Args {
    pub fn run(mut self) -> Result<ExitCode> {
        if self.shard.is_some() {
            self.reports.output.default_to(Format::Json);
        }
        if let Some(jobs) = self.jobs {
            // A replay never waits, so threads beyond the cores would only take memory.
            let threads =
                std::thread::available_parallelism().map_or(jobs, |cores| cores.min(jobs));
            rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build_global()?;
        }
        let spinner = progress::spinner("reading the trace and checking the points");
        let plan = Plan::new(self.study()?, self.shard)?;
        drop(spinner);
        plan.new_warnings().iter().for_each(warn);
        self.reports.check(plan.files())?;
        let (journal, saved) = self.resume(&plan)?;

        let progress = progress::bar((plan.size() - saved.len()) as u64, "replaying");
        let complaint = Once::new();
        let mut result = plan.run(saved, &|point| {
            if let Some(Err(error)) = journal.as_ref().map(|journal| journal.save(point)) {
                complaint.call_once(|| progress.bar.suspend(|| warn(error)));
            }
            progress.bar.inc(1);
        })?;
        drop(progress);
        plan.new_warnings().iter().for_each(warn);

        self.reports.write(&mut result, plan.files())?;
        if let Some(Err(error)) = journal.map(Journal::remove) {
            warn(format_args!("cannot remove the saved points: {error}"));
        }
        Ok(gates::announce_sweep(&result).into())
    }

    fn study(&self) -> Result<Study> {
        let (mut study, trace) = Study::named_by(&self.trace.paths)?;
        if self.no_gates {
            study.gates.clear();
        }
        let varied = self.vary.iter().map(|(key, values)| Variation::parse(key, values));
        Ok(study.overridden_by(Study {
            file: None,
            trace,
            read: self.trace.options(),
            known: self.known.get(),
            fixed: self.scenario.as_settings()?,
            varied: varied.collect::<Result<_, _>>().context("in --vary")?,
            gates: self.reports.gates.gates()?,
        }))
    }

    /// The journal, beside the result or else in the working folder, and the points that it holds.
    fn resume(&self, plan: &Plan) -> Result<(Option<Journal>, Vec<Point>)> {
        let result = self.reports.output.path().filter(|path| !Output::is_stream(path));
        let path = match result {
            Some(result) => {
                let mut path = Output::target(result).into_os_string();
                path.push(".partial");
                path.into()
            }
            None => Journal::name_for(&format!(
                "{:?}",
                (&self.trace, &self.vary, &self.scenario, self.shard)
            )),
        };
        match Journal::open(&path, plan, self.restart) {
            Ok((journal, saved)) => {
                if !saved.is_empty() {
                    let (done, all) =
                        (grouped(saved.len() as u64), counted(plan.size() as u64, "point"));
                    say("resuming", format_args!("{done} of {all} are in {}", path.display()));
                }
                Ok((Some(journal), saved))
            }
            Err(error) => {
                match *error.problem {
                    StudyProblem::Unsaved { .. } => {}
                    // Sweeps that each write to their own stream have nothing to spoil.
                    StudyProblem::JournalInUse(_) if result.is_none() => {}
                    _ => return Err(error.into()),
                }
                warn(format_args!("{}; if this sweep is killed, it starts again", error.problem));
                Ok((None, Vec::new()))
            }
        }
    }
}
