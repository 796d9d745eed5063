//! Hostfiles, as SimGrid, MPICH and Open MPI write them, with Slurm's ranges.

use std::path::Path;
use std::sync::Arc;

use super::error::{PlatformError, PlatformProblem, bad_value, over_limit};
use super::source::Source;
use super::{HostId, Platform};
use crate::hostlist;
use crate::input::read_text;

/// The most entries in a hostfile, counting each slot.
const MAX_ENTRIES: u32 = 1 << 30;

/// A host that a line names: where the line is in the text, and how many entries the host gets.
#[derive(Debug, Clone, Copy)]
struct Mention {
    offset: usize,
    slots: u32,
}

/// A list of host names, in which a name may come several times.
#[derive(Debug, Clone)]
pub struct Hostfile {
    source: Arc<Source>,
    names: Arc<[String]>,
    /// One for each name.
    mentions: Arc<[Mention]>,
    entries: u32,
}

impl Hostfile {
    /// Reads lines of `HOSTS`, `HOSTS:N` or `HOSTS slots=N`; `#` and `//` start a comment.
    pub fn load(path: &Path) -> Result<Self, PlatformError> {
        Self::parse(path, read_text(path)?)
    }

    /// Reads the text of a hostfile, which `path` names in errors.
    pub fn parse(path: &Path, text: String) -> Result<Self, PlatformError> {
        let source = Source { path: path.to_owned(), text };
        let (mut names, mut mentions, mut entries) = (Vec::new(), Vec::new(), 0u32);
        for (offset, line) in source.lines() {
            let blame = |error: PlatformError| error.at(source.line(offset));
            let content = without_comment(line).trim();
            let (hosts, slots) = hosts_and_slots(content).map_err(blame)?;
            if content.is_empty() || slots <= 0 {
                continue;
            }
            hostlist::expand(hosts, &mut names).map_err(|error| blame(error.into()))?;
            let added = slots.saturating_mul((names.len() - mentions.len()) as i64);
            if added > i64::from(MAX_ENTRIES - entries) {
                return Err(blame(over_limit("hostfile entries", MAX_ENTRIES)));
            }
            entries += added as u32;
            mentions.resize(names.len(), Mention { offset, slots: slots as u32 });
        }
        if entries == 0 {
            return Err(PlatformProblem::Empty { path: source.path, what: "host" }.into());
        }
        let (names, mentions) = (names.into(), mentions.into());
        Ok(Self { source: Arc::new(source), names, mentions, entries })
    }

    /// The file, as the user named it.
    pub fn path(&self) -> &Path {
        &self.source.path
    }

    /// The number of entries, counting each slot; never 0.
    pub fn entries(&self) -> usize {
        self.entries as usize
    }

    /// The names on each line, with ranges spelled out.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    /// Each name's host and slots.
    pub(super) fn resolve(
        &self,
        platform: &Platform,
    ) -> Result<Vec<(HostId, usize)>, PlatformError> {
        let resolve = |(name, mention): (&str, &Mention)| match platform.find_host(name) {
            Ok(host) => Ok((host, mention.slots as usize)),
            Err(mut error) => {
                error.help.get_or_insert_with(|| {
                    format!("the platform has {}", platform.figures().hosts_named())
                });
                Err(error.at(self.source.line(mention.offset)))
            }
        };
        self.names().zip(self.mentions.iter()).map(resolve).collect()
    }
}

/// A `#` or `//` inside a word is part of a name.
fn without_comment(line: &str) -> &str {
    let starts_word = |at: &usize| !line[..*at].ends_with(|before: char| !before.is_whitespace());
    let marks = line.match_indices('#').chain(line.match_indices("//")).map(|(at, _)| at);
    marks.filter(starts_word).min().map_or(line, |at| &line[..at])
}

/// What a `KEY=VALUE` after the hosts says.
enum Keyword {
    Slots,
    /// It gives the slots where nothing else does.
    MostSlots,
    /// How to log in, or which core a rank is bound to: neither changes a replay.
    Launch,
}

impl Keyword {
    fn named(key: &str) -> Option<Self> {
        let key = key.to_ascii_lowercase().replace('-', "_");
        let counts = |word: &str| matches!(word, "slots" | "cpu" | "count");
        match key.as_str() {
            word if counts(word) => Some(Self::Slots),
            word if word.strip_prefix("max_").or(word.strip_suffix("_max")).is_some_and(counts) => {
                Some(Self::MostSlots)
            }
            "port" | "user" | "username" | "user_name" | "ifhn" | "binding" => Some(Self::Launch),
            _ => None,
        }
    }
}

/// The hosts are a prefix of `content`. A name may hold spaces.
fn hosts_and_slots(content: &str) -> Result<(&str, i64), PlatformError> {
    let count = |text: &str| {
        text.trim().parse().map_err(|_| bad_value("hostfile", text, "a number of slots"))
    };
    let (mut hosts, mut slots, mut most) = (content, None, None);
    while let Some((before, value)) = hosts.rsplit_once('=') {
        let (rest, key) = before.trim_end().rsplit_once(char::is_whitespace).unwrap_or_default();
        match Keyword::named(key) {
            Some(Keyword::Slots) => slots = Some(count(value)?),
            Some(Keyword::MostSlots) => most = Some(count(value)?),
            Some(Keyword::Launch) => {}
            None => return Err(bad_value("hostfile", content, "HOST, HOST:N or HOST slots=N")),
        }
        hosts = rest;
    }
    match (slots.or(most), hosts.rsplit_once(':')) {
        (None, Some((hosts, slots))) => Ok((hosts.trim_end(), count(slots)?)),
        (slots, _) => Ok((hosts.trim_end(), slots.unwrap_or(1))),
    }
}
