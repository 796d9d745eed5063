//! Attaches profiles to hosts and links, from `*_file` attributes and `<trace>` elements.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::Reader;
use super::document::Element;
use crate::diagnostic::SourceLine;
use crate::input::read_text;
use crate::platform::error::{PlatformError, bad_value, duplicate, unknown};
use crate::platform::profile::Parsed;
use crate::platform::resource::Cables;
use crate::platform::{HostId, Profile};

/// The option that names another folder of profiles.
pub const SEARCH_PATH: &str = "path";

/// The profiles read so far.
#[derive(Default)]
pub struct Profiles {
    files: BTreeMap<PathBuf, Parsed>,
    traces: FxHashMap<String, Parsed>,
}

impl Profiles {
    pub fn into_files(self) -> Vec<PathBuf> {
        self.files.into_keys().collect()
    }
}

#[derive(Clone, Copy)]
pub enum Target {
    Host(HostId),
    Link(Cables),
}

/// What a profile varies.
#[derive(Clone, Copy, PartialEq)]
enum Figure {
    Speed,
    Bandwidth,
    Latency,
    State,
}

impl<'a> Reader<'a> {
    pub(super) fn attach_profile_files(
        &mut self,
        element: &Element<'_>,
        target: Target,
    ) -> Result<(), PlatformError> {
        for (key, figure) in [
            ("speed_file", Figure::Speed),
            ("bandwidth_file", Figure::Bandwidth),
            ("latency_file", Figure::Latency),
            ("state_file", Figure::State),
        ] {
            if let Some(name) = element.filled(key) {
                let parsed = self.profile_file(name)?;
                self.attach(parsed, figure, target);
            }
        }
        Ok(())
    }

    pub(super) fn trace(&mut self, trace: &Element<'a>) -> Result<(), PlatformError> {
        let (name, text) = (trace.required("id")?, self.document.text(trace)?);
        let parsed = match trace.filled("file") {
            Some(file) => self.profile_file(file)?,
            None => {
                let given = trace.required("periodicity")?;
                let period = given.trim().parse().ok().filter(|period: &f64| period.is_finite());
                let period = period.ok_or_else(|| bad_value("periodicity", given, "a number"))?;
                let start = trace.content.unwrap_or(trace.offset);
                let locate = |offset| self.document.source.line(start + offset);
                Profile::parse(&text, (period > 0.0).then_some(period), locate)?
            }
        };
        let replaced = self.profiles.traces.insert(name.to_owned(), parsed);
        replaced.map_or(Ok(()), |_| Err(duplicate("trace", name)))
    }

    pub(super) fn trace_connect(&mut self, connect: &Element<'a>) -> Result<(), PlatformError> {
        let kinds = [
            ("HOST_AVAIL", (Figure::State, true)),
            ("SPEED", (Figure::Speed, true)),
            ("POWER", (Figure::Speed, true)),
            ("LINK_AVAIL", (Figure::State, false)),
            ("BANDWIDTH", (Figure::Bandwidth, false)),
            ("LATENCY", (Figure::Latency, false)),
        ];
        let (figure, of_host) = connect.choice("kind", &kinds)?;
        let (trace, name) = (connect.required("trace")?, connect.required("element")?);
        let parsed = self.profiles.traces.get(trace).ok_or_else(|| unknown("trace", trace))?;
        let hosts = &self.layout.host_names;
        let target = if of_host {
            Target::Host(HostId(hosts.find(name).ok_or_else(|| hosts.unknown("host", name))?))
        } else {
            let whole = self.whole_link(name).map(|link| Cables::new(link, link));
            Target::Link(whole.or_else(|error| self.split_link(name).ok_or(error))?)
        };
        self.attach(parsed.clone(), figure, target);
        self.document.end(connect)
    }

    /// Looks in the working directory, beside the platform file, then in the search path.
    fn profile_path(&self, name: &str) -> PathBuf {
        let beside = self.document.source.path.with_file_name("").join(name);
        let folders = self.options.iter().filter(|option| option.name == SEARCH_PATH);
        let further = folders.map(|folder| Path::new(&folder.value).join(name));
        let mut places = [name.into(), beside.clone()].into_iter().chain(further);
        places.find(|path| path.is_file()).unwrap_or(beside)
    }

    fn profile_file(&mut self, name: &str) -> Result<Parsed, PlatformError> {
        let path = self.profile_path(name);
        if let Some(parsed) = self.profiles.files.get(&path) {
            return Ok(parsed.clone());
        }
        let text = read_text(&path)?;
        let parsed = Profile::parse(&text, None, |at| SourceLine::at_offset(&path, &text, at))?;
        self.profiles.files.insert(path, parsed.clone());
        Ok(parsed)
    }

    /// What a replay cannot follow is only noted, since the replay may never use the target.
    fn attach(&mut self, parsed: Parsed, figure: Figure, target: Target) {
        let (profile, refusal) = match parsed {
            Parsed::Empty => return,
            Parsed::Stochastic => (None, Some("it has a stochastic profile")),
            Parsed::Events(states) if figure == Figure::State => {
                let fails = "its state profile turns it off, and failures are not simulated";
                (None, states.reaches_zero().then_some(fails))
            }
            Parsed::Events(profile) => (Some(profile), None),
        };
        match target {
            Target::Host(host) => {
                let spec = self.layout.hosts.isolate(host.0);
                spec.refusal = spec.refusal.or(refusal);
                if figure == Figure::Speed {
                    spec.speed_profile = profile;
                }
            }
            Target::Link(cable) => {
                for half in [cable.up(0), cable.down(0)] {
                    let spec = self.layout.links.specs.isolate(half.0);
                    spec.refusal = spec.refusal.or(refusal);
                    match figure {
                        Figure::Bandwidth => spec.bandwidth_profile = profile.clone(),
                        Figure::Latency => spec.latency_profile = profile.clone(),
                        Figure::Speed | Figure::State => {}
                    }
                }
            }
        }
    }
}
