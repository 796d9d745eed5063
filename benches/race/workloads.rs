//! What is raced, and the files that it takes.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::support::generate;

/// The files of a course.
pub const INDEX: &str = "index.txt";
pub const PLATFORM: &str = "platform.xml";
pub const HOSTFILE: &str = "hosts.txt";

/// A `<cluster>`, on which SimGrid's default network model runs.
#[derive(Clone, Copy)]
struct Machine {
    name: &'static str,
    /// Absent: as many as the ranks need.
    hosts: Option<usize>,
    cores: usize,
    links: &'static str,
    attributes: &'static str,
}

const FLAT: Machine =
    Machine { name: "flat", hosts: None, cores: 1, links: "bw='25Gbps' lat='1us'", attributes: "" };
const BACKBONE: Machine =
    Machine { name: "backbone", attributes: "bb_bw='200Gbps' bb_lat='500ns'", ..FLAT };
const MULTI_CORE: Machine = Machine {
    name: "multi-core",
    cores: 32,
    attributes: "loopback_bw='10GBps' loopback_lat='200ns'",
    ..FLAT
};
const FAT_TREE: Machine = Machine {
    name: "fat tree",
    hosts: Some(512),
    attributes: "topology='FAT_TREE' topo_parameters='2;16,32;1,8;1,1'",
    ..FLAT
};
const TORUS: Machine = Machine {
    name: "torus",
    hosts: Some(1024),
    attributes: "topology='TORUS' topo_parameters='16,8,8'",
    ..FLAT
};
const DRAGONFLY: Machine = Machine {
    name: "dragonfly",
    hosts: Some(256),
    attributes: "topology='DRAGONFLY' topo_parameters='4,2;4,1;4,1;4'",
    ..FLAT
};

/// The two machines of the applications.
const ETHERNET: Machine = Machine {
    name: "Ethernet",
    links: "bw='10Gbps' lat='5us'",
    attributes: "bb_bw='200Gbps' bb_lat='1us'",
    ..FLAT
};
const SMALL_FAT_TREE: Machine = Machine {
    name: "4-core fat tree",
    hosts: Some(16),
    cores: 4,
    attributes: "loopback_bw='80Gbps' loopback_lat='200ns' \
                 topology='FAT_TREE' topo_parameters='2;4,4;1,4;1,1'",
    ..FLAT
};

/// The arguments of `mpireplay generate`, the steps at length 1, the machine, and any options.
const GENERATED: [(&str, u32, Machine, &[&str]); 8] = [
    ("wavefront -n 400 --bytes 2KiB", 200, FLAT, &[]),
    ("ring -n 1000 --bytes 128KiB", 50, FLAT, &[]),
    ("master-worker -n 128 --bytes 1KiB", 200, FLAT, &[]),
    ("halo -n 512 --bytes 32KiB", 5, FAT_TREE, &[]),
    ("halo -n 512 --bytes 4KiB", 15, MULTI_CORE, &[]),
    ("transpose -n 64 --bytes 16KiB", 5, BACKBONE, &[]),
    ("irregular -n 256 --bytes 32KiB", 4, DRAGONFLY, &[]),
    ("allreduce -n 1024 --bytes 8", 5, TORUS, &["--cfg=smpi/allreduce:rdb"]),
];

#[derive(Clone)]
enum Source {
    /// By these arguments of `mpireplay generate`.
    Generated(String),
    Recorded(PathBuf),
}

/// A trace on a machine.
pub struct Workload {
    pub name: String,
    source: Source,
    machine: Machine,
    options: &'static [&'static str],
}

/// A workload's files in their folder, and the options for SimGrid that go with them.
pub struct Course {
    pub folder: PathBuf,
    pub ranks: usize,
    pub options: &'static [&'static str],
}

/// Every recording in traces/, on each of two machines.
pub fn recorded() -> Result<Vec<Workload>> {
    let files = Path::new(env!("CARGO_MANIFEST_DIR")).join("traces").read_dir()?;
    let mut files = files.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.sort();
    let mut workloads = Vec::new();
    for path in &files {
        let name = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".txt.gz"));
        let Some(name) = name else { continue };
        workloads.extend([ETHERNET, SMALL_FAT_TREE].map(|machine| Workload {
            name: format!("{name}, {}", machine.name),
            source: Source::Recorded(path.clone()),
            machine,
            options: &[],
        }));
    }
    Ok(workloads)
}

/// Every generated workload at every seed and length.
pub fn generated(seeds: &[u64], lengths: &[f64]) -> Vec<Workload> {
    let mut workloads = Vec::new();
    for (arguments, steps, machine, options) in GENERATED {
        let pattern = arguments.split(' ').next().unwrap_or(arguments);
        for length in lengths {
            let steps = (f64::from(steps) * length).round().max(1.0);
            workloads.extend(seeds.iter().map(|seed| Workload {
                name: format!("{pattern}, {}, {steps} steps, seed {seed}", machine.name),
                source: Source::Generated(format!("{arguments} --steps {steps} --seed {seed}")),
                machine,
                options,
            }));
        }
    }
    workloads
}

impl Workload {
    /// Writes the trace, the platform and the hostfile under `scratch`.
    pub fn lay_out(&self, scratch: &Path) -> Result<Course> {
        let folder = scratch.join("course");
        match &self.source {
            Source::Generated(arguments) => generate(&format!("{arguments} --split"), &folder),
            Source::Recorded(path) => split(path, &folder),
        }?;
        let ranks = fs::read_to_string(folder.join(INDEX))?.lines().count();
        fs::write(folder.join(PLATFORM), self.machine.xml(ranks))?;
        let hosts = (0..ranks).map(|rank| format!("node-{}\n", rank / self.machine.cores));
        fs::write(folder.join(HOSTFILE), hosts.collect::<String>())?;
        Ok(Course { folder, ranks, options: self.options })
    }
}

impl Machine {
    fn xml(self, ranks: usize) -> String {
        let Self { cores, links, attributes, .. } = self;
        let last = self.hosts.unwrap_or(ranks.div_ceil(cores)) - 1;
        format!(
            "<?xml version='1.0'?>\n\
             <!DOCTYPE platform SYSTEM 'https://simgrid.org/simgrid.dtd'>\n\
             <platform version='4.1'>\n\
             <cluster id='cluster' prefix='node-' suffix='' radical='0-{last}' core='{cores}'\n\
             speed='10Gf' {links} {attributes}/>\n\
             </platform>\n"
        )
    }
}

/// Deals the lines of a merged trace out to a file for each rank, and changes none of them.
fn split(trace: &Path, folder: &Path) -> Result<()> {
    fs::create_dir(folder)?;
    let (mut files, mut index) = (Vec::new(), String::new());
    for line in BufReader::new(mpireplay::input::open(trace)?).lines() {
        let line = line?;
        let Some(first) = line.split_whitespace().next().filter(|it| !it.starts_with('#')) else {
            continue;
        };
        let rank: usize = first.parse().with_context(|| format!("no rank in `{line}`"))?;
        while files.len() <= rank {
            let name = format!("rank-{}.txt", files.len());
            files.push(BufWriter::new(File::create(folder.join(&name))?));
            index += &(name + "\n");
        }
        writeln!(files[rank], "{line}")?;
    }
    files.iter_mut().try_for_each(Write::flush)?;
    Ok(fs::write(folder.join(INDEX), index)?)
}
