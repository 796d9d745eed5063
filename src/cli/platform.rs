//! `mpireplay platform`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use mpireplay::scenario::{Machine, Settings};
use mpireplay::study::{Catalogue, Overview, RouteResult};
use mpireplay::trace::limits;

use super::Status;
use super::destination::Output;
use super::inputs::ScenarioArgs;
use super::messages::warn;
use super::output::OutputArgs;

/// The size at which a platform that grows is shown.
const SHOWN_RANKS: u32 = 1024;

/// List the built-in platforms; or describe one platform, show a route or export it to SimGrid
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  mpireplay platform
  mpireplay platform cluster.xml
  mpireplay platform infiniband --route node-0 node-99
  mpireplay platform machine.toml -n 256 --export -o machine.xml --export-hostfile hosts.txt")]
pub struct Args {
    /// SimGrid XML, a TOML platform or a built-in name
    #[arg(value_name = "FILE_OR_NAME", conflicts_with = "platform")]
    file: Option<PathBuf>,

    /// The number of ranks to make room for
    #[arg(short = 'n', long, value_name = "N", help_heading = "Machine and model")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(limits::RANKS)))]
    ranks: Option<u32>,

    /// Show the links between two hosts
    #[arg(long, num_args = 2, value_names = ["FROM", "TO"], action = clap::ArgAction::Set)]
    #[arg(help_heading = "Route and export")]
    route: Vec<String>,

    /// Write the platform as SimGrid XML, with the what-ifs and options worked in
    #[arg(long, conflicts_with_all = ["route", "format"], help_heading = "Route and export")]
    export: bool,

    /// Also write the host of each rank, as a hostfile for smpirun
    #[arg(long, value_name = "FILE", requires = "ranks", help_heading = "Route and export")]
    export_hostfile: Option<PathBuf>,

    #[command(flatten)]
    scenario: ScenarioArgs,

    #[command(flatten)]
    output: OutputArgs,
}

impl Args {
    pub fn run(mut self) -> Result<ExitCode> {
        self.scenario.platform = self.file.take().or(self.scenario.platform.take());
        let mut settings = self.scenario.settings()?;
        let files = settings.files();
        Output::check(&[self.output.path(), self.export_hostfile.as_deref()], &files)?;
        if self.asks_for_the_list() {
            self.output.write(&Catalogue::of_builtins(), &files)?;
            return Ok(Status::Done.into());
        }
        settings.platform.make_room_for(self.route.iter().map(String::as_str));
        let ranks = self.ranks.unwrap_or(SHOWN_RANKS) as usize;
        let machine = settings.machine(ranks)?;
        machine.warnings().iter().for_each(warn);
        let hostfile = self.draft_hostfile(&settings, &machine, ranks)?;
        match &self.route[..] {
            [from, to] => {
                self.output.write(&RouteResult::new(&machine.platform, from, to)?, &files)?
            }
            _ if self.export => self.write_export(&machine, &files)?,
            _ => self.output.write(&Overview::new(&machine, ranks), &files)?,
        }
        hostfile.map_or(Ok(()), |hostfile| hostfile.finish(Ok(())))?;
        Ok(Status::Done.into())
    }

    /// Any question about a platform, with none named, is about the default one.
    fn asks_for_the_list(&self) -> bool {
        self.scenario.is_empty() && !self.export && self.route.is_empty() && self.ranks.is_none()
    }

    fn write_export(&self, machine: &Machine, inputs: &[PathBuf]) -> Result<()> {
        ensure!(
            self.ranks.is_some() || !machine.description.grows(),
            "{} grows to fit the trace; say how far with --ranks",
            machine.description.name()
        );
        let xml = machine.export()?;
        machine.export_warning().iter().for_each(warn);
        Output::open(self.output.path(), inputs)?.fill(|out| out.write_all(xml.as_bytes()))
    }

    fn draft_hostfile(
        &self,
        settings: &Settings,
        machine: &Machine,
        ranks: usize,
    ) -> Result<Option<Output>> {
        let Some(path) = &self.export_hostfile else { return Ok(None) };
        let mut out = Output::create(path, &settings.files())?;
        for host in settings.placement.assign(&machine.platform, ranks)? {
            writeln!(out, "{}", machine.platform.host_name(host))?;
        }
        Ok(Some(out))
    }
}
