//! SimGrid's options, by name: what each changes, and which ones change no time.

use std::path::{Path, PathBuf};

use super::networks;
use super::values::{boolean, factors, infiniband, number, overhead, read_speedups, seconds};
use crate::collective::Selection;
use crate::diagnostic::{SourceLine, closest, excerpt};
use crate::model::error::bad_value;
use crate::model::{Change, Model, ModelError, ModelProblem, Overheads};
use crate::trace::CollectiveKind;
use crate::units::Bandwidth;

pub(super) const NETWORK_MODEL: &str = "network/model";
pub(super) const PRECISION: &str = "precision/timing";
/// The one option whose value is a file.
pub const SPEEDUPS: &str = "smpi/comp-adjustment-file";
/// The option that turns `compute` lines off.
pub const COMPUTES: &str = "smpi/simulate-computation";
const SELECTOR: &str = "smpi/coll-selector";

const SECONDS: &str = "0, or seconds from 1e-30 to 1e30";
const BYTES: &str = "a number of bytes from 0";
const BOOLEAN: &str = "yes or no";
const FACTORS: &str = "a factor from 1e-30 to 1e30, or `SIZE:FACTOR;SIZE:FACTOR;...`";
const OVERHEAD: &str = "seconds from 0 to 1e30, or `SIZE:SECONDS:SECONDS_A_BYTE;...`";

/// Gives `None` if the text will not do.
type Reader = fn(&str) -> Option<Change>;

/// Name, what the value must be, and what it changes.
const OPTIONS: &[(&str, &str, Reader)] = &[
    (NETWORK_MODEL, networks::NAMES, |text| networks::named(text).map(Change::NetworkModel)),
    ("network/latency-factor", FACTORS, |text| factors(text, |_| true).map(Change::LatencyFactors)),
    ("network/bandwidth-factor", FACTORS, |text| {
        factors(text, |factor| *factor > 0.0).map(Change::BandwidthFactors)
    }),
    ("network/weight-S", BYTES, |text| number(text).map(Change::Weight)),
    // StarPU's platforms switch the window off with -1.
    ("network/TCP-gamma", BYTES, |text| {
        number(if text == "-1" { "0" } else { text }).map(Change::Window)
    }),
    ("network/crosstraffic", BOOLEAN, |text| boolean(text).map(Change::CrossTraffic)),
    ("network/loopback-bw", "bytes a second, above 0", |text| {
        text.parse().ok().filter(|rate| *rate > Bandwidth::ZERO).map(Change::LoopbackBandwidth)
    }),
    ("network/loopback-lat", SECONDS, |text| seconds(text).map(Change::LoopbackLatency)),
    ("smpi/IB-penalty-factors", "three numbers above 0, as in `0.965;0.925;1.35`", |text| {
        infiniband(text).map(Change::Infiniband)
    }),
    ("smpi/async-small-thresh", BYTES, |text| text.parse().ok().map(Change::EagerBelow)),
    ("smpi/send-is-detached-thresh", BYTES, |text| text.parse().ok().map(Change::DetachedBelow)),
    ("smpi/os", OVERHEAD, |text| overhead(text).map(Change::SendOverhead)),
    ("smpi/ois", OVERHEAD, |text| overhead(text).map(Change::ImmediateSendOverhead)),
    ("smpi/or", OVERHEAD, |text| overhead(text).map(Change::ReceiveOverhead)),
    ("smpi/errors-are-fatal", BOOLEAN, |text| boolean(text).map(Change::ErrorsAreFatal)),
    ("smpi/test", SECONDS, |text| seconds(text).map(Change::TestCost)),
    ("smpi/iprobe", SECONDS, |text| seconds(text).map(Change::ProbeCost)),
    ("smpi/iprobe-cpu-usage", "a share of a core, from 0", |text| {
        number(text).map(Change::ProbeUsage)
    }),
    ("smpi/grow-injected-times", BOOLEAN, |text| boolean(text).map(Change::PollsGrow)),
    ("smpi/init", SECONDS, |text| seconds(text).map(Change::Startup)),
    ("smpi/barrier-finalization", BOOLEAN, |text| boolean(text).map(Change::FinalBarrier)),
    (COMPUTES, BOOLEAN, |text| boolean(text).map(Change::Computes)),
    (PRECISION, SECONDS, |text| seconds(text).map(Change::Precision)),
];

/// Earlier spellings.
const RENAMED: [(&str, &str); 6] = [
    ("smpi/lat-factor", "network/latency-factor"),
    ("smpi/bw-factor", "network/bandwidth-factor"),
    ("smpi/finalization-barrier", "smpi/barrier-finalization"),
    ("surf/precision", PRECISION),
    ("smpi/async-small-thres", "smpi/async-small-thresh"),
    ("smpi/send-is-detached-thres", "smpi/send-is-detached-thresh"),
];

/// Options that tune SimGrid itself, or only matter to a compiled program. A `*` ends a prefix.
const WITHOUT_EFFECT: &[&str] = &[
    "contexts/*",
    "cpu/maxmin-selective-update",
    "cpu/optim",
    "debug/*",
    "disk/*",
    "exception/cutpath",
    "maxmin/precision",
    "network/coordinates",
    "network/maxmin-selective-update",
    "network/optim",
    "path",
    "plugin*",
    "precision/work-amount",
    "smpi/auto-shared-malloc-thresh",
    "smpi/cpu-threshold",
    "smpi/display-*",
    "smpi/host-speed",
    "smpi/keep-temps",
    "smpi/list-leaks",
    "smpi/papi-events",
    "smpi/pedantic",
    "smpi/privatiz*",
    "smpi/running-power",
    "smpi/shared-malloc*",
    "smpi/tmpdir",
    "smpi/trace-call-*",
    "smpi/use-shared-malloc",
    "smpi/wtime",
    "storage/*",
    "tracing*",
    "verbose-exit",
];

/// Options whose other values are models that mpireplay does not have.
const FIXED: [(&str, &[&str]); 9] = [
    ("cpu/model", &["Cas01"]),
    ("cpu/solver", &["maxmin"]),
    ("host/model", &["default", "compound"]),
    ("host/solver", &["fairbottleneck"]),
    ("maxmin/concurrency-limit", &["-1"]),
    ("network/sender-gap", &["0", "0.0"]),
    ("network/solver", &["maxmin"]),
    ("smpi/barrier-collectives", &["no", "0", "off", "false"]),
    ("workstation/model", &["default", "compound"]),
];

/// The selectors that SimGrid has and mpireplay has not.
const LACKING_SELECTORS: [&str; 3] = ["automatic", "impi", "mvapich2"];

/// An option with its value, checked.
#[derive(Debug, Clone, PartialEq)]
pub struct Setting {
    /// In today's spelling.
    pub name: String,
    /// As written.
    pub value: String,
    /// What it does.
    pub change: Change,
    /// The line that sets it, if a file does.
    pub line: Option<SourceLine>,
}

impl Setting {
    /// The option `name`, in any of its spellings.
    pub fn new(name: &str, value: &str) -> Result<Self, ModelError> {
        let (name, value) = (canonical(name), value.trim().to_owned());
        Ok(Self { change: change(&name, &value)?, name, value, line: None })
    }

    /// The option that names the selector.
    pub fn selector(name: &str) -> Result<Self, ModelError> {
        Self::new(SELECTOR, name)
    }

    /// The option that names the algorithm of a collective.
    pub fn algorithm(kind: CollectiveKind, name: &str) -> Result<Self, ModelError> {
        Self::new(&format!("smpi/{kind}"), name)
    }

    /// The file that it reads, if any.
    pub fn file(&self) -> Option<PathBuf> {
        (self.name == SPEEDUPS && !self.value.is_empty()).then(|| self.value.as_str().into())
    }

    /// If this names algorithms that mpireplay lacks, the error for a trace that needs them.
    pub fn lack(&self) -> Option<ModelError> {
        let error = collective_change(&self.name, &self.value)?.err()?;
        Some(error.at(self.line.clone()))
    }
}

/// The settings of a platform file, given as (name, value, line), that hold beside `command_line`.
/// As under `smpirun`, the first of two with one name holds, and a file cannot set the network
/// model or the precision.
pub fn file_settings<'f>(
    options: impl IntoIterator<Item = (&'f str, &'f str, Option<SourceLine>)>,
    command_line: &[&Setting],
    warnings: &mut Vec<String>,
) -> Result<Vec<Setting>, ModelError> {
    let mut settings: Vec<Setting> = Vec::new();
    for (name, value, line) in options {
        let (name, value) = (canonical(name), value.trim().to_owned());
        if settings.iter().chain(command_line.iter().copied()).any(|other| other.name == name) {
            continue;
        }
        let change = change(&name, &value);
        if name == NETWORK_MODEL || name == PRECISION {
            let default = Model::default();
            let defaults =
                [Change::NetworkModel(default.network), Change::Precision(default.precision)];
            if !change.is_ok_and(|change| defaults.contains(&change)) {
                let value = excerpt(&value);
                warnings.push(format!(
                    "as under smpirun, a platform file cannot set {name}; pass --cfg {name}:{value}"
                ));
            }
            continue;
        }
        let change = match change {
            Ok(change) => change,
            // The file may have been written for other traces, which had collectives.
            Err(error) if matches!(*error.problem, ModelProblem::Collective(_)) => Change::Lacking,
            Err(error) => return Err(error.at(line)),
        };
        settings.push(Setting { name, value, change, line });
    }
    Ok(settings)
}

/// The overheads of a host whose properties replace some of the `common` ones.
pub fn host_overheads<'p>(
    property: impl Fn(&str) -> Option<&'p str>,
    host_name: impl Fn() -> String,
    common: &Overheads,
) -> Result<Option<Overheads>, ModelError> {
    let read = |name: &str| {
        let refuse = |text| bad_value(&format!("{name} of host {}", host_name()), text, OVERHEAD);
        property(name).map(|text| overhead(text).ok_or_else(|| refuse(text))).transpose()
    };
    Ok(match (read("smpi/os")?, read("smpi/ois")?, read("smpi/or")?) {
        (None, None, None) => None,
        (send, immediate_send, receive) => Some(Overheads {
            send: send.unwrap_or_else(|| common.send.clone()),
            immediate_send: immediate_send.unwrap_or_else(|| common.immediate_send.clone()),
            receive: receive.unwrap_or_else(|| common.receive.clone()),
        }),
    })
}

/// Today's spelling of an option's name. Old files have `_` for `-`.
fn canonical(name: &str) -> String {
    let name = name.trim().replace('_', "-");
    let current = OPTIONS.iter().map(|(known, ..)| (*known, *known));
    current
        .chain(RENAMED)
        .find(|(known, _)| known.eq_ignore_ascii_case(&name))
        .map_or(name, |(_, current)| current.to_owned())
}

/// What the option of that canonical `name` changes.
fn change(name: &str, value: &str) -> Result<Change, ModelError> {
    let is_named = |pattern: &&str| {
        pattern.strip_suffix('*').map_or(*pattern == name, |prefix| name.starts_with(prefix))
    };
    if let Some((_, expected, read)) = OPTIONS.iter().find(|(known, ..)| *known == name) {
        read(value).ok_or_else(|| bad_value(name, value, *expected))
    } else if name == SELECTOR && LACKING_SELECTORS.contains(&value) {
        Ok(Change::Lacking)
    } else if let Some(change) = collective_change(name, value) {
        change
    } else if name == SPEEDUPS && value.is_empty() {
        Ok(Change::Speedups(Default::default()))
    } else if name == SPEEDUPS {
        read_speedups(Path::new(value)).map(Change::Speedups)
    } else if let Some((_, values)) = FIXED.iter().find(|(known, _)| *known == name) {
        let expected = format!("`{}`, as the others are not modelled", values[0]);
        values
            .contains(&value)
            .then_some(Change::Nothing)
            .ok_or_else(|| bad_value(name, value, expected))
    } else if WITHOUT_EFFECT.iter().any(is_named) {
        Ok(Change::Nothing)
    } else {
        Err(unknown(name))
    }
}

/// `None` if the option is about something else than collectives.
fn collective_change(name: &str, value: &str) -> Option<Result<Change, ModelError>> {
    let change = match name {
        SELECTOR => Change::Selector(value.to_owned()),
        _ => {
            let kind = CollectiveKind::from_name(&name.strip_prefix("smpi/")?.replace('-', "_"))?;
            Change::Algorithm(kind, value.to_owned())
        }
    };
    Some(change.apply(&mut Model::default(), &mut Selection::default()).map(|()| change))
}

fn unknown(name: &str) -> ModelError {
    let collectives = CollectiveKind::ALL.map(|kind| format!("smpi/{kind}"));
    let known = || {
        let named = OPTIONS
            .iter()
            .map(|(name, ..)| *name)
            .chain(RENAMED.map(|(old, _)| old))
            .chain([SELECTOR, SPEEDUPS]);
        named
            .chain(collectives.iter().map(String::as_str))
            .chain(WITHOUT_EFFECT.iter().copied().filter(|name| !name.ends_with('*')))
    };
    let error = ModelError::from(ModelProblem::UnknownOption(excerpt(name)));
    match closest(name, known())
        .or_else(|| known().find(|known| known.ends_with(&format!("/{name}"))))
    {
        Some(known) => error.help(format!("did you mean `{known}`?")),
        None => error,
    }
}
