//! `mpireplay compare`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use mpireplay::collective::Target;
use mpireplay::study::{Advance, CompareOptions, Comparison, Export, Trials};
use mpireplay::trace::CollectiveKind;
use strum::VariantNames;

use super::destination::Output;
use super::html::{self, HtmlArgs};
use super::inputs::{Inputs, ScenarioArgs, TraceArgs};
use super::output::{Format, OutputArgs};
use super::{Status, algorithms, progress};

/// Rank the collective algorithms on a trace, or tune a decision table for it
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  mpireplay compare trace.txt.gz -p cluster.xml
  mpireplay compare trace.txt.gz --collective allreduce --algorithm rdb,lr,ompi
  mpireplay compare trace.txt.gz --tune -o tuned.toml
  mpireplay compare trace.txt.gz --tune --for openmpi -o rules.txt")]
pub struct Args {
    #[command(flatten)]
    trace: TraceArgs,

    /// Only these collectives [default: all that the trace calls]
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = algorithms::collective)]
    #[arg(help_heading = "Comparison")]
    collective: Vec<CollectiveKind>,

    /// Only these algorithms, for each collective that has them [default: all]
    #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = "Comparison")]
    algorithm: Vec<String>,

    /// Replay every algorithm to its end, even one that can no longer win or place
    #[arg(long, help_heading = "Comparison")]
    exhaustive: bool,

    /// Find the best algorithm for each band of sizes, and print a table for --set table=FILE
    #[arg(long, help_heading = "Comparison")]
    tune: bool,

    /// Tune with this library's algorithms, write its file to --output, and print mpirun's flags
    #[arg(long = "for", value_name = "LIBRARY", requires = "tune", help_heading = "Comparison")]
    #[arg(value_parser = PossibleValuesParser::new(Target::VARIANTS).try_map(|name| name.parse::<Target>()))]
    target: Option<Target>,

    #[command(flatten)]
    scenario: ScenarioArgs,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    html: HtmlArgs,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let inputs = self.inputs()?;
        Output::check(&[self.output.path(), self.html.path()], &inputs.files)?;
        let options = CompareOptions {
            collectives: self.collective.clone(),
            algorithms: self.algorithm.clone(),
            exhaustive: self.exhaustive,
            tune: self.tune,
            target: self.target,
            // The ranks may start in other folders than this one.
            file: self.output.path().map(std::path::absolute).transpose()?,
        };
        let comparison = {
            let progress = progress::bar(0, "replaying");
            let bar = &progress.bar;
            let advance = |advance| match advance {
                Advance::Planned(replays) => bar.inc_length(replays),
                Advance::Replayed => bar.inc(1),
            };
            Trials::new(&inputs.workload, &inputs.scenario, &options, &advance)?.compare()?
        };
        self.html.write(&comparison, &html::subject(&inputs.workload), &inputs.files)?;
        match comparison.tuning.as_ref().and_then(|tuning| tuning.export.as_ref()) {
            Some(export) => self.write_export(&comparison, export, &inputs)?,
            None => {
                self.output.warn_of(&comparison.approximations);
                self.output.write(&comparison, &inputs.files)?;
            }
        }
        Ok(Status::Done.into())
    }

    /// A table for a library is tuned under that library, unless the user has named a model.
    fn inputs(&self) -> Result<Inputs> {
        let Some(target) = self.target.filter(|_| !self.scenario.sets("mpi")) else {
            return Inputs::load(&self.trace, &self.scenario);
        };
        let mut settings = self.scenario.settings()?;
        let workload = self.trace.read()?;
        if !target.includes(settings.scenario(&workload)?.selection.library()) {
            settings.set("mpi", &target.to_string())?;
        }
        Inputs::fit(workload, settings)
    }

    /// The output is the library's file, and the report goes where that leaves room for it.
    fn write_export(
        &self,
        comparison: &Comparison,
        export: &Export,
        inputs: &Inputs,
    ) -> Result<()> {
        let (path, format) = (self.output.path(), self.output.typed_format());
        if path.is_none() && format != Format::Table {
            self.output.warn_of(&comparison.approximations);
            return format.write(comparison, Output::stdout());
        }
        Output::open(path, &inputs.files)?.fill(|out| out.write_all(export.text.as_bytes()))?;
        format.write(comparison, if path.is_some() { Output::stdout() } else { Output::stderr() })
    }
}
