//! The switches of a site, as a tree.

/// Some switches that stand side by side above the same hosts, and act as one.
#[derive(Debug, Clone, PartialEq)]
pub struct Stage {
    /// That of its first switch.
    pub name: String,
    pub switches: u32,
    /// A later stage. The top of a tree has none.
    pub parent: Option<u32>,
}

/// One tree of stages or several. Every stage comes before its parent.
#[derive(Debug, Clone, PartialEq)]
pub struct Switches {
    pub stages: Vec<Stage>,
    /// The stage that each host is plugged into. The hosts below any stage are consecutive.
    pub leaf_of: Vec<u32>,
}

impl Switches {
    /// For each stage, how many hosts lie below it.
    pub fn hosts_below(&self) -> Vec<u64> {
        let mut hosts = vec![0; self.stages.len()];
        self.leaf_of.iter().for_each(|leaf| hosts[*leaf as usize] += 1);
        self.add_upwards(hosts)
    }

    /// For each stage, its cables to its parent. Only leaves have a taper: higher stages have as
    /// many cables up as down.
    pub fn uplinks(&self, adapters: u32, taper: f64) -> Vec<u64> {
        let mut terminals = vec![0; self.stages.len()];
        self.leaf_of.iter().for_each(|leaf| terminals[*leaf as usize] += u64::from(adapters));
        let of_leaves = terminals.iter().map(|count| (*count as f64 / taper - 1e-9).ceil() as u64);
        let cables = self.add_upwards(of_leaves.collect());
        let if_joined = |(stage, cables): (&Stage, u64)| stage.parent.map_or(0, |_| cables.max(1));
        self.stages.iter().zip(cables).map(if_joined).collect()
    }

    /// Adds each stage's count to those of all the stages above it.
    fn add_upwards(&self, mut counts: Vec<u64>) -> Vec<u64> {
        for (index, stage) in self.stages.iter().enumerate() {
            if let Some(parent) = stage.parent {
                counts[parent as usize] += counts[index];
            }
        }
        counts
    }

    /// The most switches between a host and the top.
    pub fn levels(&self) -> usize {
        let above = |stage: &u32| self.stages[*stage as usize].parent;
        let depth = |leaf: &[u32]| std::iter::successors(Some(leaf[0]), above).count();
        self.leaf_of.chunk_by(u32::eq).map(depth).max().unwrap_or(0)
    }
}
