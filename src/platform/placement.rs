//! Decides which host runs each rank.

use std::fmt;
use std::str::FromStr;

use rustc_hash::FxHashMap;

use super::error::{PlatformError, PlatformProblem, bad_value};
use super::{HostId, Hostfile, Platform};
use crate::random::Shuffler;
use crate::words::counted;

/// The order in which ranks take the nodes' slots.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mapping {
    /// Fill a node, then the next.
    Block,
    /// One rank to each node in turn.
    Cyclic,
    /// Fill nodes drawn at random with ranks drawn at random, from this seed.
    Random(u64),
}

impl FromStr for Mapping {
    type Err = PlatformError;

    fn from_str(text: &str) -> Result<Self, PlatformError> {
        let seed = text.strip_prefix("random:").and_then(|seed| seed.parse().ok());
        match (text, seed) {
            ("block", _) => Ok(Self::Block),
            ("cyclic", _) => Ok(Self::Cyclic),
            (_, Some(seed)) => Ok(Self::Random(seed)),
            _ => Err(bad_value("map", text, "block, cyclic or random:SEED")),
        }
    }
}

impl fmt::Display for Mapping {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Block => out.write_str("block"),
            Self::Cyclic => out.write_str("cyclic"),
            Self::Random(seed) => write!(out, "random:{seed}"),
        }
    }
}

/// How to place ranks. The default is SimGrid's rule on XML, and full nodes in order on TOML.
#[derive(Debug, Clone, Default)]
pub struct Placement {
    /// The hosts to use. Alone, it puts rank r on entry r, wrapping around.
    pub hostfile: Option<Hostfile>,
    /// The order in which the hosts' slots are taken.
    pub mapping: Option<Mapping>,
    /// The slots of every host, in place of the hostfile's or the platform's.
    pub ranks_per_node: Option<usize>,
}

/// Hosts in order, each with a number of slots above 0.
type Nodes = Vec<(HostId, usize)>;

impl Placement {
    /// The host of each of `ranks` ranks. When the slots run out, they are taken again.
    pub fn assign(&self, platform: &Platform, ranks: usize) -> Result<Vec<HostId>, PlatformError> {
        let own_slots = platform.layout.ranks_per_node;
        let mut nodes: Nodes = match (&self.hostfile, self.mapping, self.ranks_per_node) {
            (Some(hostfile), None, None) => return Ok(fill(&hostfile.resolve(platform)?, ranks)),
            (None, None, None) if own_slots.is_none() => {
                return Ok(fill(&first_by_name(platform, ranks), ranks));
            }
            (Some(hostfile), ..) => merge(hostfile.resolve(platform)?),
            (None, mapping, _) => {
                let any_host = matches!(mapping, Some(Mapping::Random(_)));
                let hosts = platform.host_count().min(if any_host { usize::MAX } else { ranks });
                let slots = |host| own_slots.unwrap_or_else(|| platform.room(host).max(1)) as usize;
                (0..hosts as u32).map(HostId).map(|host| (host, slots(host))).collect()
            }
        };
        let mut random = match self.mapping {
            Some(Mapping::Random(seed)) => Some(Shuffler::new(seed)),
            _ => None,
        };
        random.iter_mut().for_each(|random| random.shuffle(&mut nodes));
        if let Some(ranks_per_node) = self.ranks_per_node {
            if ranks_per_node == 0 || ranks.div_ceil(ranks_per_node) > nodes.len() {
                let nodes = nodes.len();
                return Err(PlatformProblem::TooFewNodes { ranks, ranks_per_node, nodes }.into());
            }
            nodes.truncate(ranks.div_ceil(ranks_per_node));
            nodes.iter_mut().for_each(|(_, slots)| *slots = ranks_per_node);
        }
        let mut hosts = match self.mapping {
            Some(Mapping::Cyclic) => deal(&nodes, ranks),
            _ => fill(&nodes, ranks),
        };
        random.iter_mut().for_each(|random| random.shuffle(&mut hosts));
        Ok(hosts)
    }
}

fn fill(nodes: &Nodes, ranks: usize) -> Vec<HostId> {
    let slots = nodes.iter().flat_map(|(host, slots)| std::iter::repeat_n(*host, *slots));
    slots.cycle().take(ranks).collect()
}

/// One rank to each node that has a slot left, round after round.
fn deal(nodes: &Nodes, ranks: usize) -> Vec<HostId> {
    let mut hosts = Vec::with_capacity(ranks);
    let mut open = Nodes::new();
    while hosts.len() < ranks {
        if open.is_empty() {
            open.clone_from(nodes);
        }
        open.retain_mut(|(host, slots)| {
            hosts.push(*host);
            *slots -= 1;
            *slots > 0
        });
    }
    hosts.truncate(ranks);
    hosts
}

/// Each host once, where it first appears, with all its slots.
fn merge(lines: impl IntoIterator<Item = (HostId, usize)>) -> Nodes {
    let mut nodes = Nodes::new();
    let mut positions = FxHashMap::default();
    for (host, slots) in lines {
        let position = *positions.entry(host).or_insert(nodes.len());
        match nodes.get_mut(position) {
            Some((_, total)) => *total += slots,
            None => nodes.push((host, slots)),
        }
    }
    nodes
}

/// The first `count` hosts by name, compared as bytes (`n10` before `n2`), with one slot each.
fn first_by_name(platform: &Platform, count: usize) -> Nodes {
    let mut text = String::new();
    let mut spell = |host: u32| {
        let start = text.len();
        platform.layout.host_names.write(host, &mut text);
        (start..text.len(), HostId(host))
    };
    let mut hosts: Vec<_> = (0..platform.host_count() as u32).map(&mut spell).collect();
    let name = |(span, _): &(std::ops::Range<usize>, HostId)| &text.as_bytes()[span.clone()];
    if count < hosts.len() {
        hosts.select_nth_unstable_by_key(count, name);
        hosts.truncate(count);
    }
    hosts.sort_by_key(name);
    hosts.into_iter().map(|(_, host)| (host, 1)).collect()
}

/// Hosts with more ranks than cores, whose computations slow one another.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Oversubscription {
    /// How many hosts have too many ranks.
    pub hosts: usize,
    /// The name of the first.
    pub example: String,
    /// Its ranks.
    pub ranks: usize,
    /// Those of each rank.
    pub threads: u32,
    /// Its cores.
    pub cores: u32,
}

impl Platform {
    /// How many ranks the cores of a host have room for.
    fn room(&self, host: HostId) -> u32 {
        self.host(host).cores / self.cores_per_rank
    }

    /// Whether `placed`, the host of each rank, puts more threads on some host than it has cores.
    pub fn oversubscription(&self, placed: &[HostId]) -> Option<Oversubscription> {
        let mut sorted = placed.to_vec();
        sorted.sort_unstable();
        let is_crowded = |together: &&[HostId]| together.len() > self.room(together[0]) as usize;
        let mut crowded = sorted.chunk_by(HostId::eq).filter(is_crowded);
        let first = crowded.next()?;
        Some(Oversubscription {
            hosts: 1 + crowded.count(),
            example: self.host_name(first[0]),
            ranks: first.len(),
            threads: self.cores_per_rank,
            cores: self.host(first[0]).cores,
        })
    }
}

impl fmt::Display for Oversubscription {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { hosts, example, ranks, threads, cores } = self;
        let cores = counted((*cores).into(), "core");
        let what = if *threads > 1 { "threads" } else { "ranks" };
        write!(out, "{} {what} share the {cores} of {example}", ranks * *threads as usize)?;
        match hosts - 1 {
            0 => Ok(()),
            1 => write!(out, "; 1 other host has more {what} than cores too"),
            others => write!(out, "; {others} other hosts have more {what} than cores too"),
        }
    }
}
