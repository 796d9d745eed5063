//! Slurm's `topology.conf`, in its tree format, as written or as `scontrol show topology` prints it.
//!
//! The file says which nodes and switches lie below each switch. Switches with something below them
//! in common, such as the spines of a fat tree, are taken as one stage, which leaves a tree.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cluster::{MAX_DIMENSIONS, Stage, Switches};
use super::error::{PlatformError, PlatformProblem, bad_value, duplicate, inconsistent, unknown};
use super::source::Source;
use crate::hostlist;

/// The nodes of a site, in the order of its tree, and the switches above them.
#[derive(Debug, Clone)]
pub struct Site {
    pub hosts: Arc<[String]>,
    pub switches: Arc<Switches>,
}

/// Whether some line of `text` starts as those of a `topology.conf` do.
pub fn is_topology(text: &str) -> bool {
    let mut keys = text.split(['\n', '\r']).filter_map(|line| Some(line.split_once('=')?.0.trim()));
    keys.any(|key| ["SwitchName", "BlockName"].iter().any(|word| key.eq_ignore_ascii_case(word)))
}

pub fn read(source: &Source) -> Result<Site, PlatformError> {
    let mut file = File { source, switches: Vec::new(), names: Vec::new() };
    let (mut statement, mut start) = (String::new(), None);
    // The empty line at the end closes a statement that a last backslash has left open.
    for (offset, line) in source.lines().filter(|(_, line)| *line != "\n").chain([(0, "")]) {
        let content = line.split('#').next().unwrap_or("").trim_end();
        let first_line = *start.get_or_insert(offset);
        statement += content.strip_suffix('\\').unwrap_or(content);
        if !content.ends_with('\\') {
            file.declare(&statement, first_line)
                .map_err(|error| error.at(source.line(first_line)))?;
            (statement, start) = (String::new(), None);
        }
    }
    file.into_site()
}

/// One `SwitchName` statement. Its lists are ranges of [`File::names`].
struct Declaration {
    name: String,
    offset: usize,
    nodes: Range<usize>,
    switches: Range<usize>,
}

struct File<'a> {
    source: &'a Source,
    switches: Vec<Declaration>,
    /// All the lists, end to end, so that one limit bounds them.
    names: Vec<String>,
}

/// What can lie below a switch.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Child<'a> {
    Node(&'a str),
    Switch(usize),
}

impl File<'_> {
    fn declare(&mut self, statement: &str, offset: usize) -> Result<(), PlatformError> {
        let mut switch = Declaration { name: String::new(), offset, nodes: 0..0, switches: 0..0 };
        let pieces: Vec<&str> = statement.split('=').map(str::trim).collect();
        let joined = pieces.join("=");
        for word in joined.split_whitespace() {
            let (key, value) = word.split_once('=').unwrap_or(("", word));
            let value = value.trim_matches('"');
            match key.to_ascii_lowercase().as_str() {
                "switchname" if switch.name.is_empty() => switch.name = value.to_owned(),
                "nodes" if switch.nodes.is_empty() => switch.nodes = self.list(value)?,
                "switches" if switch.switches.is_empty() => switch.switches = self.list(value)?,
                // Slurm gives LinkSpeed no unit and makes no use of it, and Level follows from the rest.
                "linkspeed" | "level" => {}
                "blockname" | "blocksizes" => {
                    return Err(inconsistent("Slurm's block format names no switches")
                        .help("describe the network in the tree format, or as a TOML platform"));
                }
                _ => {
                    let expected = "one each of SwitchName=, Nodes=, Switches= and LinkSpeed=";
                    return Err(bad_value("topology", word, expected));
                }
            }
        }
        if joined.is_empty() {
            return Ok(());
        }
        if switch.name.is_empty() || switch.nodes.len() + switch.switches.len() == 0 {
            let (owner, what) = ("a switch".into(), "SwitchName=, and Nodes= or Switches=".into());
            return Err(PlatformProblem::Missing { owner, what }.into());
        }
        self.switches.push(switch);
        Ok(())
    }

    fn list(&mut self, text: &str) -> Result<Range<usize>, PlatformError> {
        let start = self.names.len();
        hostlist::expand(text, &mut self.names)?;
        Ok(start..self.names.len())
    }

    fn blame(&self, switch: usize, error: PlatformError) -> PlatformError {
        error.at(self.source.line(self.switches[switch].offset))
    }

    fn into_site(self) -> Result<Site, PlatformError> {
        let children = self.children()?;
        let mut tree = Tree::new(&self, &children);
        tree.merge(&self.levels(&children)?)?;
        for switch in 0..self.switches.len() {
            let stage = Child::Switch(switch);
            if tree.first_of_stage(switch) == switch && !tree.parents.contains_key(&stage) {
                tree.visit(switch);
            }
        }
        for (switch, declaration) in self.switches.iter().enumerate() {
            let mut nodes = self.names[declaration.nodes.clone()].iter();
            if let Some(node) = nodes.find(|node| !tree.parents.contains_key(&Child::Node(node))) {
                let message = format!("`{node}` is on a switch that also has switches below it");
                let help = "as in Slurm, give such nodes a leaf switch of their own";
                return Err(self.blame(switch, inconsistent(message).help(help)));
            }
        }
        let switches = Switches { stages: tree.stages, leaf_of: tree.leaf_of };
        Ok(Site { hosts: tree.hosts.into(), switches: Arc::new(switches) })
    }

    /// What lies straight below each switch. Where a switch lists both, as `scontrol` has it, its
    /// nodes are those of its switches.
    fn children(&self) -> Result<Vec<Vec<Child<'_>>>, PlatformError> {
        let mut numbers = FxHashMap::default();
        for (switch, Declaration { name, .. }) in self.switches.iter().enumerate() {
            if numbers.insert(name.as_str(), switch).is_some() {
                return Err(self.blame(switch, duplicate("switch", name)));
            }
        }
        let below = |(switch, declaration): (usize, &Declaration)| {
            if declaration.switches.is_empty() {
                let nodes = &self.names[declaration.nodes.clone()];
                return Ok(nodes.iter().map(|node| Child::Node(node)).collect());
            }
            let find = |name: &String| {
                let missing = || self.blame(switch, unknown("switch", name));
                numbers.get(name.as_str()).copied().map(Child::Switch).ok_or_else(missing)
            };
            self.names[declaration.switches.clone()].iter().map(find).collect()
        };
        self.switches.iter().enumerate().map(below).collect()
    }

    /// The switches of each level, from the leaves. A switch is one above its highest child.
    fn levels(&self, children: &[Vec<Child<'_>>]) -> Result<Vec<Vec<usize>>, PlatformError> {
        let mut placed = vec![false; children.len()];
        let mut levels: Vec<Vec<usize>> = Vec::new();
        while let Some(waiting) = placed.iter().position(|placed| !placed) {
            let is_ready = |child: &Child<'_>| match child {
                Child::Node(_) => true,
                Child::Switch(switch) => placed[*switch],
            };
            let ready = |switch: &usize| !placed[*switch] && children[*switch].iter().all(is_ready);
            let level: Vec<usize> = (0..children.len()).filter(ready).collect();
            if level.is_empty() || levels.len() == MAX_DIMENSIONS {
                let message = format!(
                    "the switches below `{}` form a loop, or more than {MAX_DIMENSIONS} levels",
                    self.switches[waiting].name
                );
                return Err(self.blame(waiting, inconsistent(message)));
            }
            level.iter().for_each(|switch| placed[*switch] = true);
            levels.push(level);
        }
        Ok(levels)
    }
}

/// Gathers switches into stages. A stage is known by its first switch in the file.
struct Tree<'a> {
    file: &'a File<'a>,
    children: &'a [Vec<Child<'a>>],
    /// For each switch, an earlier one of its stage, or else itself.
    earlier: Vec<usize>,
    /// The switches of each stage.
    members: Vec<Vec<usize>>,
    /// The first switch to list each node or stage.
    parents: FxHashMap<Child<'a>, usize>,
    visited: FxHashSet<Child<'a>>,
    stages: Vec<Stage>,
    hosts: Vec<String>,
    leaf_of: Vec<u32>,
}

impl<'a> Tree<'a> {
    fn new(file: &'a File<'a>, children: &'a [Vec<Child<'a>>]) -> Self {
        Self {
            file,
            children,
            earlier: (0..children.len()).collect(),
            members: vec![Vec::new(); children.len()],
            parents: FxHashMap::default(),
            visited: FxHashSet::default(),
            stages: Vec::new(),
            hosts: Vec::new(),
            leaf_of: Vec::new(),
        }
    }

    fn first_of_stage(&mut self, mut switch: usize) -> usize {
        while self.earlier[switch] != switch {
            self.earlier[switch] = self.earlier[self.earlier[switch]];
            switch = self.earlier[switch];
        }
        switch
    }

    /// The node, or the stage of the switch.
    fn staged(&mut self, child: Child<'a>) -> Child<'a> {
        match child {
            Child::Switch(switch) => Child::Switch(self.first_of_stage(switch)),
            node => node,
        }
    }

    /// Puts the switches that share a child into one stage, level by level.
    fn merge(&mut self, levels: &[Vec<usize>]) -> Result<(), PlatformError> {
        let children = self.children;
        for level in levels {
            for &switch in level {
                for &child in &children[switch] {
                    let child = self.staged(child);
                    let other = *self.parents.entry(child).or_insert(switch);
                    if level.binary_search(&other).is_err() {
                        let [name, other] = [switch, other].map(|at| &self.file.switches[at].name);
                        let message = format!(
                            "`{name}` and `{other}` list the same switch from different levels, \
                             so this is no tree"
                        );
                        return Err(self.file.blame(switch, inconsistent(message)));
                    }
                    let (one, other) = (self.first_of_stage(switch), self.first_of_stage(other));
                    self.earlier[one.max(other)] = one.min(other);
                }
            }
        }
        for switch in 0..children.len() {
            let stage = self.first_of_stage(switch);
            self.members[stage].push(switch);
        }
        Ok(())
    }

    /// Adds all that lies below a stage and then the stage, and returns its number.
    fn visit(&mut self, stage: usize) -> usize {
        let (members, children) = (std::mem::take(&mut self.members[stage]), self.children);
        let mut lower = Vec::new();
        for &child in members.iter().flat_map(|switch| &children[*switch]) {
            match self.staged(child) {
                seen if !self.visited.insert(seen) => {}
                Child::Node(name) => self.hosts.push(name.to_owned()),
                Child::Switch(below) => lower.push(self.visit(below)),
            }
        }
        let number = self.stages.len();
        self.leaf_of.resize(self.hosts.len(), number as u32);
        lower.into_iter().for_each(|below| self.stages[below].parent = Some(number as u32));
        let name = self.file.switches[stage].name.clone();
        self.stages.push(Stage { name, switches: members.len() as u32, parent: None });
        number
    }
}
