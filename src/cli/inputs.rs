//! The arguments that name a trace, and those that say what to replay it on.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use mpireplay::platform::{Description, Hostfile, Mapping, Placement};
use mpireplay::scenario::{Scenario, Settings};
use mpireplay::study::sweep::Setting;
use mpireplay::trace::{Dialect, ReadOptions, TraceError, Workload, limits};
use mpireplay::units::{Bytes, Speed};

use super::messages::warn;
use super::progress;

#[derive(Debug, clap::Args)]
pub struct TraceArgs {
    /// A merged file, an index, a folder, rank files, a list of jobs, an OTF2 anchor or a DUMPI meta
    /// file; text may be gzip or zstd
    #[arg(required = true, value_name = "TRACE")]
    pub paths: Vec<PathBuf>,

    /// How to read the trace, if it cannot be told: named, classic, tagged or native
    #[arg(long, value_name = "NAME", help_heading = "Trace")]
    dialect: Option<Dialect>,

    /// The number of ranks, if the last ones have no lines
    #[arg(short = 'n', long, value_name = "N", help_heading = "Trace")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(limits::RANKS)))]
    ranks: Option<u32>,

    /// Bytes in an element of a derived datatype, which SimGrid does not record
    #[arg(long, value_name = "N", help_heading = "Trace")]
    derived_bytes: Option<Bytes>,

    /// Skip calls that are not modelled, instead of refusing the trace
    #[arg(long, help_heading = "Trace")]
    skip_unmodelled: bool,

    /// The flops that a second between calls counts for, in OTF2 and DUMPI [default: 10Gf]
    #[arg(long, value_name = "SPEED", value_parser = speed, help_heading = "Trace")]
    traced_speed: Option<Speed>,
}

/// A speed at which measured time can be turned into flops.
pub fn speed(text: &str) -> Result<Speed> {
    let speed: Speed = text.parse()?;
    ensure!(ReadOptions::TRACED_SPEEDS.contains(&speed), "expected a speed from 1Mf to 10Tf");
    Ok(speed)
}

impl TraceArgs {
    pub fn options(&self) -> ReadOptions {
        let Self { dialect, ranks, derived_bytes, skip_unmodelled, traced_speed, .. } = *self;
        ReadOptions { dialect, ranks, derived_bytes, skip_unmodelled, traced_speed }
    }

    pub fn read(&self) -> Result<Workload> {
        Ok(self.read_unchecked().map_err(|mut errors| errors.swap_remove(0))?.checked()?)
    }

    pub fn read_unchecked(&self) -> Result<Workload, Vec<TraceError>> {
        let progress = progress::spinner("reading the trace");
        Workload::read_with_progress(&self.paths, &self.options(), &|done, all| {
            progress.reach(done, all)
        })
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Machine and model")]
pub struct ScenarioArgs {
    /// SimGrid XML, a TOML platform or a built-in name [default: a cluster sized to the trace]
    #[arg(short, long, value_name = "FILE_OR_NAME")]
    pub platform: Option<PathBuf>,

    /// Hosts to put the ranks on, one a line
    #[arg(long, value_name = "FILE")]
    hostfile: Option<PathBuf>,

    /// The order in which ranks take their places: block, cyclic or random:SEED
    #[arg(long, value_name = "ORDER")]
    map: Option<Mapping>,

    /// How many ranks each host takes
    #[arg(long, value_name = "N")]
    ranks_per_node: Option<std::num::NonZeroUsize>,

    /// A SimGrid option, in its 3.x or 4.x spelling
    #[arg(long, value_name = "NAME:VALUE", value_parser = option)]
    cfg: Vec<(String, String)>,

    /// A what-if, such as bandwidth=100Gbps, latency=x0.5, speed=x2 or allreduce=rdb
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
}

pub fn option(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once([':', '=']).ok_or("expected NAME:VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}

impl ScenarioArgs {
    pub fn is_empty(&self) -> bool {
        let Self { platform, hostfile, map, ranks_per_node, cfg, set } = self;
        let places = hostfile.is_some() || map.is_some() || ranks_per_node.is_some();
        platform.is_none() && !places && cfg.is_empty() && set.is_empty()
    }

    /// Whether `--set` gives `key` a value.
    pub fn sets(&self, key: &str) -> bool {
        self.set.iter().any(|(given, _)| given.trim() == key)
    }

    /// The same as [`Self::settings`] applies, as text for a study.
    pub fn as_settings(&self) -> Result<Vec<Setting>> {
        let Self { platform, hostfile, map, ranks_per_node, cfg, set } = self;
        let mut all = Vec::new();
        for (key, path) in [("platform", platform), ("hostfile", hostfile)] {
            all.extend(path.as_deref().map(|path| Setting::file(key, path)).transpose()?);
        }
        all.extend(map.map(|map| Setting::new("map", &map.to_string())));
        all.extend(ranks_per_node.map(|ranks| Setting::new("ranks-per-node", &ranks.to_string())));
        all.extend(cfg.iter().map(|(name, value)| Setting::option(name, value)));
        all.extend(set.iter().map(|(key, value)| Setting::new(key, value)));
        Ok(all)
    }

    pub fn settings(&self) -> Result<Settings> {
        let platform = self.platform.as_deref().map(Description::load).transpose()?;
        let mut settings = platform.map_or_else(Settings::default, Settings::new);
        settings.placement = Placement {
            hostfile: self.hostfile.as_deref().map(Hostfile::load).transpose()?,
            mapping: self.map,
            ranks_per_node: self.ranks_per_node.map(usize::from),
        };
        for (name, value) in &self.cfg {
            settings.option(name, value).context("in --cfg")?;
        }
        for (key, value) in &self.set {
            settings.set(key, value).context("in --set")?;
        }
        Ok(settings)
    }
}

/// Everything that a simulating command reads.
pub struct Inputs {
    pub workload: Workload,
    pub settings: Settings,
    pub scenario: Scenario,
    /// Every file that was read, none of which an output may replace.
    pub files: Vec<PathBuf>,
}

impl Inputs {
    /// Reads the settings first, so that a typing error does not wait for a long trace.
    pub fn load(trace: &TraceArgs, scenario: &ScenarioArgs) -> Result<Self> {
        let settings = scenario.settings()?;
        settings.adjusted_platform()?;
        Self::fit(trace.read()?, settings)
    }

    /// Places the workload, and warns of what the user may not have meant.
    pub fn fit(workload: Workload, settings: Settings) -> Result<Self> {
        let scenario = settings.scenario(&workload)?;
        scenario.warnings.iter().for_each(warn);
        let files = workload.files().map(Path::to_owned).chain(settings.files()).collect();
        Ok(Self { workload, settings, scenario, files })
    }
}
