//! `mpireplay smpirun`.

mod log;
mod spelling;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail};
use mpireplay::diagnostic::excerpt;
use mpireplay::model::simgrid;
use mpireplay::platform::{Description, Hostfile};
use mpireplay::replay::{Observer, Outcome, Watchers};
use mpireplay::report::simgrid_log::{ActionLines, Stopwatch, Topic};
use mpireplay::scenario::Settings;
use mpireplay::study::{self, Approximation, Setup};
use mpireplay::trace::{ReadOptions, Workload, limits};
use mpireplay::units::Duration;
use mpireplay::words::counted;

pub use spelling::arguments;

use super::Status;
use super::inputs::{self, Inputs};
use super::messages::warn;
use log::Log;

/// The programs of SimGrid that do nothing but replay.
const REPLAYERS: [&str; 2] = ["smpi_replay", "smpireplaymain"];
/// The plugins of SimGrid that change no time, and what each reports.
const PASSIVE_PLUGINS: [(&str, &str); 5] = [
    ("host_energy", "energy"),
    ("link_energy", "energy"),
    ("link_energy_wifi", "energy"),
    ("host_load", "load"),
    ("link_load", "load"),
];
const NO_EFFECT: &str = "Accepted, as they change nothing in a replay";

/// Take the flags of SimGrid's `smpirun -replay`, and print its lines
///
/// Every option can be written with one dash, as in -np. A link to this program that is named
/// smpirun runs this command.
#[derive(Debug, clap::Args)]
#[command(
    version,
    args_override_self = true,
    after_help = "\
Examples:
  mpireplay smpirun -np 64 -platform cluster.xml -hostfile hosts.txt -replay index.txt
  mpireplay smpirun -platform cluster.xml -replay index.txt --log=smpi_replay.thresh:verbose"
)]
pub struct Args {
    /// SimGrid's own replayer, smpi_replay, which is not run
    #[arg(value_name = "PROGRAM", value_parser = replayer)]
    _program: Option<PathBuf>,

    /// The trace: an index, or anything else that `run` takes as one job
    #[arg(long, value_name = "TRACE")]
    replay: PathBuf,

    /// The number of ranks [default: those of the trace]
    #[arg(short, long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(limits::RANKS)))]
    np: Option<u32>,

    /// SimGrid XML, a TOML platform or a built-in name
    #[arg(long, value_name = "FILE_OR_NAME", help_heading = "Machine and model")]
    platform: PathBuf,

    /// Hosts to put the ranks on, one a line
    #[arg(long, visible_alias = "machinefile", value_name = "FILE")]
    #[arg(help_heading = "Machine and model")]
    hostfile: Option<PathBuf>,

    /// SimGrid options, separated by spaces or commas
    #[arg(long, value_name = "NAME:VALUE", help_heading = "Machine and model")]
    cfg: Vec<String>,

    /// Log settings, such as smpi_replay.thresh:verbose for a line an action, or root.fmt:%m%n
    #[arg(long, value_name = "SETTING", help_heading = "Output")]
    log: Vec<String>,

    /// Print the host of each rank
    #[arg(long, help_heading = "Output")]
    map: bool,

    /// Print the simulated time from 0, and how long the replay took
    #[arg(long, help_heading = "Output")]
    analyze: bool,

    /// There are no globals to privatize
    #[arg(long = "no-privatize", help_heading = NO_EFFECT)]
    _no_privatize: bool,

    /// There is no command line to echo
    #[arg(long = "quiet", help_heading = NO_EFFECT)]
    _quiet: bool,

    /// There is no process in the background
    #[arg(long = "foreground", help_heading = NO_EFFECT)]
    _foreground: bool,

    /// There are no temporary files
    #[arg(long = "keep-temps", help_heading = NO_EFFECT)]
    _keep_temps: bool,

    /// There are no temporary files
    #[arg(long = "tmpdir", value_name = "FOLDER", num_args = 0..=1, help_heading = NO_EFFECT)]
    _tmpdir: Option<Option<PathBuf>>,
}

fn replayer(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    match path.file_name() {
        Some(name) if REPLAYERS.iter().any(|known| name == *known) => Ok(path),
        _ => Err("mpireplay runs no programs; make a trace with `mpireplay record`, and give it \
                  to -replay"),
    }
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let (settings, displays_timing) = self.settings()?;
        let log_settings = log::settings(&self.log)?;
        let workload = self.workload()?;
        if workload.list.is_some() {
            bail!("{} is a list of jobs; use `mpireplay run`", self.replay.display());
        }
        let inputs = Inputs::fit(workload, settings)?;
        let wanted = [
            (Topic::Map, self.map),
            (Topic::Action, true),
            (Topic::SimulationTime, true),
            (Topic::Timing, displays_timing),
        ];
        let topics = wanted.into_iter().filter_map(|(topic, wanted)| wanted.then_some(topic));
        let mut log = Log::open(&log_settings, topics, &inputs.files)?;
        let replayed = replay(&inputs, &mut log);
        // The lines up to a deadlock are those most worth reading.
        log.finish()?;
        replayed.map(|()| Status::Done.into())
    }

    fn workload(&self) -> Result<Workload> {
        let read = |ranks| {
            let options = ReadOptions { ranks, ..ReadOptions::default() };
            Workload::read(std::slice::from_ref(&self.replay), &options)
        };
        read(self.np).map_err(|error| {
            // A wrong -np shows as any of many faults. It is to blame if the trace is sound without.
            let can_be_read_again = self.replay.is_file() || self.replay.is_dir();
            let own_ranks = |np| Some((np, read(None).ok()?.processes() as u64));
            match self.np.filter(|_| can_be_read_again).and_then(own_ranks) {
                Some((np, ranks)) => anyhow!(
                    "-np is {np}, but {} has {}\n  = help: give -np {ranks}, or leave it out",
                    self.replay.display(),
                    counted(ranks, "rank")
                ),
                None => error.into(),
            }
        })
    }

    /// The settings, and whether the timing lines are asked for.
    fn settings(&self) -> Result<(Settings, bool)> {
        let mut settings = Settings::new(Description::load(&self.platform)?);
        settings.set("mpi", "simgrid")?;
        settings.placement.hostfile = self.hostfile.as_deref().map(Hostfile::load).transpose()?;
        let mut displays_timing = self.analyze;
        let options = self.cfg.iter().flat_map(|options| options.split([' ', '\t', '\n', ',']));
        for option in options.filter(|option| !option.is_empty()) {
            let (name, value) = inputs::option(option)
                .map_err(|expected| anyhow!("in --cfg: {expected}, not `{}`", excerpt(option)))?;
            let is_on = simgrid::boolean(&value) == Some(true);
            // `run` passes over these, as they change no time. Here a script expects their output.
            match name.replace('_', "-").as_str() {
                "smpi/display-timing" => displays_timing = is_on,
                "tracing" if is_on => {
                    bail!("--cfg=tracing is not supported\n  = help: {}", spelling::TRACING)
                }
                "plugin" => match PASSIVE_PLUGINS.iter().find(|(plugin, _)| *plugin == value) {
                    Some((plugin, figure)) => warn(format_args!(
                        "--cfg=plugin:{plugin} changes no time, and no {figure} is reported"
                    )),
                    None => bail!(
                        "--cfg=plugin:{} is not supported: mpireplay has no plugins",
                        excerpt(&value)
                    ),
                },
                _ => settings.option(&name, &value).context("in --cfg")?,
            }
        }
        Ok((settings, displays_timing))
    }
}

fn replay(Inputs { workload, scenario, .. }: &Inputs, log: &mut Log) -> Result<()> {
    let started = Instant::now();
    let simulate = |observer: Option<&mut dyn Observer>| -> Result<Outcome> {
        let observer = observer.map(|observer| observer as _);
        Ok(study::simulate(workload, scenario, Watchers { observer, ..Watchers::default() })?)
    };
    log.write(Topic::Map, |channel, out| channel.write_map(out, scenario));

    let mut stopwatch = Stopwatch::new(&workload.jobs[0].trace);
    let outcome = match log.destination(Topic::Action) {
        Some((channel, destination)) => {
            let mut lines =
                ActionLines::new(&mut stopwatch, scenario, channel, &mut destination.out)?;
            let outcome = simulate(Some(&mut lines));
            let written = lines.finish();
            destination.note(written);
            outcome
        }
        None if stopwatch.must_observe(scenario) => simulate(Some(&mut stopwatch)),
        None => simulate(None),
    }?;

    // Before the result, which scripts find on the last line.
    log.flush();
    Approximation::all(workload, Some(&outcome)).iter().for_each(warn);
    let setup = Setup::of(workload, scenario, &outcome);
    let has_messages = outcome.processes.iter().any(|process| process.messages > 0);
    if has_messages && setup.uses_network == Some(false) {
        setup.placement().into_iter().for_each(warn);
    }
    let (end, took) = (outcome.makespan, Duration(started.elapsed().as_secs_f64()));
    log.write(Topic::SimulationTime, |channel, out| {
        channel.write_simulation_time(out, scenario, end, stopwatch.last_rank(&outcome))
    });
    log.write(Topic::Timing, |channel, out| channel.write_timing(out, end, took));
    Ok(())
}
