//! TOML machines, built-in platforms, what-ifs and exports.

use mpireplay::platform::{BUILTINS, Description, HostId, Needs, Platform, Sharing};

use crate::platform_support::*;

/// `network` starts on line 8.
fn machine(top: &str, network: &str) -> String {
    format!(
        "{top}\n[node]\ncores = 4\nspeed = '2Gf'\n[network]\nbandwidth = '8Gbps'\nlatency = 1e-6\n{network}"
    )
}

fn changed(text: &str, settings: &[&str]) -> Description {
    let mut description = describe(text).unwrap();
    for (key, value) in settings.iter().map(|setting| setting.split_once('=').unwrap()) {
        description.set(key, value).unwrap();
    }
    description
}

#[test]
fn builtins_grow_to_a_million_ranks() {
    for builtin in BUILTINS {
        let platform = build(&Description::load(builtin.name.as_ref()).unwrap(), 1 << 20);
        let cores = platform.host_count() * platform.host(HostId(0)).cores as usize;
        assert_eq!(cores >= 1 << 20, builtin.name != "laptop", "{}", builtin.name);
        let last = platform.host_name(HostId(platform.host_count() as u32 - 1));
        assert!(!route(&platform, "node-0", &last).unwrap().links.is_empty());
    }
    let default = build(&Description::default_builtin(), 64);
    assert_eq!(default.summary(), "64 hosts x 64 cores, 10 Gflop/s, switch, 100 Gb/s");
    assert_error(Description::load("infinband".as_ref()), None, "did you mean `infiniband`?");
}

#[test]
fn fat_tree_follows_radix_and_taper() {
    // 8 ports at 3:1 are 6 nodes and 2 uplinks; 8 such leaves fit under one level of switches.
    let tree = describe(&machine("", "topology = 'fat-tree'\nradix = 8\ntaper = 3")).unwrap();
    let parameters = |nodes: usize| {
        let export = tree.export(&Needs::for_ranks(4 * nodes), &[]).unwrap();
        export.split("topo_parameters=\"").nth(1).unwrap().split('"').next().unwrap().to_owned()
    };
    assert_eq!(parameters(8), "1;8;1;1");
    assert_eq!(parameters(48), "2;6,8;1,2;1,1");
    assert_eq!(parameters(49), "3;6,4,3;1,2,4;1,1,1");
    assert_eq!(build(&tree, 4 * 49).host_count(), 49);
}

#[test]
fn torus_and_dragonfly_take_their_size_from_sides_or_trace() {
    let summary =
        |network, ranks| build(&describe(&machine("", network)).unwrap(), ranks).summary();
    assert!(summary("topology = 'torus'", 4 * 1000).contains("10x10x10 torus"));
    assert!(summary("topology = 'torus'", 4 * 30).contains("4x3x3 torus"));
    assert!(summary("topology = 'torus'\ndimensions = [2, 5]", 1).starts_with("10 hosts"));
    let dragonfly = "topology = 'dragonfly'\nrouters_per_group = 2\nnodes_per_router = 3";
    assert!(summary(dragonfly, 4 * 13).contains("dragonfly of 3 groups"));
    let platform = build(&describe(&machine("", dragonfly)).unwrap(), 4 * 13);
    assert_eq!(way(&platform, "node-3", "node-12").matches("net_").count(), 4);
}

#[test]
fn faults_name_their_line() {
    for (top, network, line, words) in [
        ("nodez = 4", "", 1, "unknown field `nodez`"),
        ("nodes = 0", "", 1, "nonzero"),
        ("nodes = 4000000000", "", 1, "too many hosts"),
        ("version = 2", "", 1, "which this release reads"),
        ("", "backplane = '1 Tb'", 8, "not a bandwidth"),
        ("", "radix = 8", 8, "is for a fat-tree"),
        ("", "taper = 0.5\ntopology = 'fat-tree'", 8, "must be from 1 to 63"),
        ("nodes = 33", "levels = 2\nradix = 8\ntopology = 'fat-tree'", 8, "room for 32 nodes"),
        ("", "[model]\nlatency_factors = [{ from = 1, factor = 0 }]", 9, "above 0"),
    ] {
        assert_error(describe(&machine(top, network)), Some(line), words);
    }
    assert_error(describe("[node]\nspeed = 1"), None, "needs a [network]");
}

#[test]
fn what_ifs_compose_and_keep_a_clusters_proportions() {
    let text = document(&cluster(2, "bb_bw='1GBps' bb_lat='20us' loopback_bw='5GBps'"));
    let settings = ["bandwidth=x7", "bandwidth=1MBps", "bandwidth=x2", "latency=1s", "speed=x3"];
    let platform = build(&changed(&text, &settings), 2);
    assert_eq!(figures(&platform, "n0", "n1"), [(2e6, 1.0), (2e7, 2.0), (2e6, 1.0)]);
    assert_eq!(figures(&platform, "n0", "n0"), [(5e9, 0.0)]);
    assert_eq!(platform.host(HostId(1)).speed.0, 3e9);
    let platform = build(&changed(&text, &["node.bandwidth=x2", "contention=off"]), 2);
    assert_eq!(figures(&platform, "n0", "n0"), [(1e10, 0.0)]);
    let links = route(&platform, "n0", "n1").unwrap().links;
    assert!(links.iter().all(|link| platform.link(*link).sharing == Sharing::FatPipe));
    let ideal = build(&changed(&text, &["network=ideal"]), 2);
    assert_eq!(figures(&ideal, "n0", "n1"), [(1e24, 0.0); 3]);
}

#[test]
fn any_toml_field_can_be_set_or_scaled() {
    let text = machine("nodes = 6", "topology = 'fat-tree'\nradix = 8");
    let settings =
        ["nodes=x2", "network.dimensions=4x3", "network.topology=torus", "node.speed=x2"];
    let summary = build(&changed(&text, &settings), 1).summary();
    assert_eq!(summary, "12 hosts x 4 cores, 4 Gflop/s, 4x3 torus, 8 Gb/s");

    let mut description = describe(&text).unwrap();
    assert_error(description.set("network.tapper", "2"), None, "did you mean `network.taper`?");
    assert_error(description.set("nodes", "x0.3"), None, "nodes=x0.3");
    assert_error(description.set("bandwidth", "x0"), None, "not above 0");
    assert_error(description.set("latency", "fast"), None, "not a duration");
    let mut xml = describe(&document(&cluster(2, ""))).unwrap();
    assert_error(xml.set("nodes", "4"), None, "only a TOML platform");
    assert_error(xml.set("node.latency", "1us"), None, "has none");
}

#[test]
fn export_reads_back_as_the_same_platform() {
    let legacy = "<platform version='3'><AS id='z' routing='Floyd'>
        <host id='a&lt;' power='1e9,3e9' pstate='1' state='ON'/><host id='b' power='2e9'/>
        <link id='l' bandwidth='1e8' sharing_policy='FULLDUPLEX'/><link id='m' bandwidth='7e9'/>
        <route src='a&lt;' dst='b'><link_ctn id='l' direction='UP'/></route>
        <route src='b' dst='b'><link_ctn id='m'/></route></AS></platform>";
    let all_of = |platform: &Platform, hosts: usize| -> Vec<_> {
        let hosts = || (0..hosts as u32).map(|h| (platform.host_name(HostId(h)), HostId(h)));
        let pairs = hosts().flat_map(|from| hosts().map(move |to| (from.clone(), to)));
        let describe = |((a, id), (b, _)): ((String, _), (String, _))| {
            (platform.host(id).speed, way(platform, &a, &b), figures(platform, &a, &b))
        };
        pairs.map(describe).collect()
    };
    for text in [
        legacy,
        &document(&cluster(3, "bb_bw='1GBps' limiter_link='150MBps'")),
        &machine("nodes = 5", "backplane = '3GBps'"),
        &machine("nodes = 11", "topology = 'fat-tree'\nradix = 4"),
        &machine("nodes = 11", "topology = 'torus'"),
        &machine(
            "nodes = 11",
            "topology = 'dragonfly'\nrouters_per_group = 3\nnodes_per_router = 2",
        ),
    ] {
        let description = changed(text, &["bandwidth=3GBps", "latency=x3", "speed=x0.7"]);
        let export = description.export(&Needs::for_ranks(1), &[]).unwrap();
        assert!(!export.contains("power") && !export.contains("FULLDUPLEX"), "{export}");
        let (original, copy) = (build(&description, 1), build(&describe(&export).unwrap(), 1));
        assert_eq!(all_of(&original, original.host_count()), all_of(&copy, original.host_count()));
    }
}
