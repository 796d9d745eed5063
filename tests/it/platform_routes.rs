//! Routes, worked by hand or by the textbook algorithms.

use mpireplay::platform::{HostId, Route, RouteKey, Sharing};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::platform_support::*;

#[test]
fn flat_cluster_goes_up_across_and_down() {
    let platform = xml(&cluster(4, "bb_bw='1GBps' limiter_link='150MBps'"));
    assert_eq!(
        way(&platform, "n1", "n3"),
        "c_link_1_limiter c_link_1_UP c_backbone c_link_3_DOWN c_link_3_limiter"
    );
    assert_eq!(way(&platform, "n1", "n1"), "c_link_1_limiter c_link_1_UP c_backbone c_link_1_DOWN");
    let platform = xml(&cluster(4, "sharing_policy='FATPIPE' loopback_bw='1GBps'"));
    assert_eq!(way(&platform, "n2", "n2"), "c_link_2_loopback");
    let cable = route(&platform, "n0", "n1").unwrap().links[0];
    assert_eq!(platform.link(cable).sharing, Sharing::Shared);
}

#[test]
fn torus_goes_up_at_half_way_unless_the_target_is_zero() {
    let platform = xml(&cluster(12, "topology='TORUS' topo_parameters='4,3'"));
    assert_eq!(way(&platform, "n0", "n2"), "c_dimension1_from_0_UP c_dimension1_from_1_UP");
    assert_eq!(way(&platform, "n2", "n0"), "c_dimension1_from_1_DOWN c_dimension1_from_0_DOWN");
    assert_eq!(way(&platform, "n3", "n8"), "c_dimension1_from_3_UP c_dimension2_from_8_DOWN");
    assert_error(route(&platform, "n1", "n1"), Some(2), "no link to itself");
}

#[test]
fn fat_tree_climbs_by_destination() {
    // Two leaves of two hosts under two roots. Leaf l reaches root r by cable 2l + r.
    let platform = xml(&cluster(4, "topology='FAT_TREE' topo_parameters='2;2,2;1,2;1,1'"));
    assert_eq!(way(&platform, "n0", "n1"), "c_level1_cable_0_UP c_level1_cable_1_DOWN");
    assert_eq!(
        way(&platform, "n0", "n3"),
        "c_level1_cable_0_UP c_level2_cable_1_UP c_level2_cable_3_DOWN c_level1_cable_3_DOWN"
    );
    assert_eq!(
        way(&platform, "n3", "n0"),
        "c_level1_cable_3_UP c_level2_cable_2_UP c_level2_cable_0_DOWN c_level1_cable_0_DOWN"
    );
}

#[test]
fn dragonfly_takes_bundles_and_refuses_groups_without_a_gateway() {
    let platform = xml(&cluster(12, "topology='DRAGONFLY' topo_parameters='3,4;2,3;2,2;1'"));
    let widths = |from, to| -> Vec<f64> {
        figures(&platform, from, to).iter().map(|(bandwidth, _)| bandwidth / 1e8).collect()
    };
    assert_eq!(widths("n2", "n3"), [1.0, 2.0, 3.0, 1.0]);
    assert_eq!(widths("n2", "n1"), [1.0, 2.0, 1.0]);
    assert_eq!(widths("n2", "n4"), [1.0, 2.0, 3.0, 4.0, 1.0]);
    assert_error(route(&platform, "n0", "n8"), Some(2), "dragonfly");
}

#[test]
fn routes_cross_zones_through_gateways() {
    let platform = xml("<zone id='world' routing='Full'>
        <cluster id='a' prefix='a' suffix='' radical='1-2' speed='1f' bw='1Bps' lat='0'/>
        <zone id='b' routing='Floyd'>
          <host id='b1' speed='1f'/><router id='door'/><link id='hall' bandwidth='1Bps'/>
          <route src='b1' dst='door'><link_ctn id='hall'/></route>
        </zone>
        <link id='wan' bandwidth='1Bps' sharing_policy='SPLITDUPLEX'/>
        <link id='tunnel' bandwidth='1Bps'/>
        <zoneRoute src='a' dst='b' gw_src='aa_router' gw_dst='door'>
          <link_ctn id='wan' direction='UP'/></zoneRoute>
        <bypassRoute src='a2' dst='b1'><link_ctn id='tunnel'/></bypassRoute>
      </zone>");
    assert_eq!(way(&platform, "a1", "b1"), "a_link_1_UP wan_UP hall");
    assert_eq!(way(&platform, "a2", "b1"), "tunnel");
    assert_eq!(way(&platform, "b1", "a2"), "hall wan_DOWN a_link_2_DOWN");
    assert_eq!(figures(&platform, "b1", "b1"), [(1e10, 0.0)]);
}

#[test]
fn one_way_route_has_an_empty_way_back() {
    let platform = xml("<zone id='z' routing='Full'>
        <host id='a' speed='1f'/><host id='b' speed='1f'/><link id='l' bandwidth='1Bps'/>
        <route src='a' dst='b' symmetrical='NO'><link_ctn id='l'/></route></zone>");
    let mut back = route(&platform, "a", "b").unwrap();
    platform.router().resolve_way_back(RouteKey::between(HostId(0), HostId(1)), &mut back);
    assert_eq!(back, Route::default());
    assert_error(route(&platform, "b", "a"), Some(2), "no route from `b` to `a`");
}

#[test]
fn vivaldi_adds_distance_and_heights() {
    let platform = xml("<zone id='z' routing='Vivaldi'>
        <peer id='a' speed='1f' bw_in='1Bps' bw_out='2Bps' coordinates='0 0 1'/>
        <peer id='b' speed='1f' bw_in='3Bps' bw_out='4Bps' coordinates='3 4 -2'/></zone>");
    assert_eq!(route(&platform, "a", "b").unwrap().distance.0, 8e-3);
    assert_eq!(figures(&platform, "a", "b"), [(2.0, 0.0), (3.0, 0.0)]);
}

const HOSTS: usize = 9;
const FAR: usize = 1000;

/// Tail, head and number of links.
type Edge = (usize, usize, usize);
/// For each source, each member's predecessor.
type Predecessors = [[Option<usize>; HOSTS]; HOSTS];

fn floyd_warshall(edges: &[Edge]) -> ([[usize; HOSTS]; HOSTS], Predecessors) {
    let (mut cost, mut before) = ([[FAR; HOSTS]; HOSTS], Predecessors::default());
    for &(tail, head, links) in edges {
        (cost[tail][head], before[tail][head]) = (links, Some(tail));
    }
    for k in 0..HOSTS {
        for (a, b) in pairs() {
            if cost[a][k] + cost[k][b] < cost[a][b] {
                (cost[a][b], before[a][b]) = (cost[a][k] + cost[k][b], before[k][b]);
            }
        }
    }
    (cost, before)
}

/// The predecessor on a cheapest path that is nearest the source, then first in the file.
fn dijkstra(edges: &[Edge]) -> Predecessors {
    let (cost, mut before) = (floyd_warshall(edges).0, Predecessors::default());
    let appearance = |host| edges.iter().flat_map(|e| [e.0, e.1]).position(|end| end == host);
    for (a, b) in pairs() {
        let from_a = |host| if host == a { 0 } else { cost[a][host] };
        let ways_in = edges.iter().filter(|e| e.1 == b && from_a(e.0) + e.2 == cost[a][b]);
        let best = ways_in.map(|e| e.0).min_by_key(|tail| (from_a(*tail), appearance(*tail)));
        before[a][b] = if a == b { Some(a) } else { best };
    }
    before
}

fn pairs() -> impl Iterator<Item = (usize, usize)> {
    (0..HOSTS).flat_map(|a| (0..HOSTS).map(move |b| (a, b)))
}

fn check_against(routing: &str, edges: &[Edge], before: Predecessors) {
    let mut body = format!("<zone id='z' routing='{routing}'>");
    body.extend((0..HOSTS).map(|host| format!("<host id='{host}' speed='1f'/>")));
    for (tail, head, links) in edges {
        let links = format!("<link_ctn id='{tail}-{head}'/>").repeat(*links);
        body += &format!("<link id='{tail}-{head}' bandwidth='1Bps'/>");
        body += &format!("<route src='{tail}' dst='{head}' symmetrical='NO'>{links}</route>");
    }
    let platform = xml(&(body + "</zone>"));
    let links = |tail, head| edges.iter().find(|e| (e.0, e.1) == (tail, head)).map(|e| e.2);
    // A fresh router searches for one goal; one that has worked for a while follows whole trees.
    let (mut seasoned, mut found) = (platform.router(), Route::default());
    for (a, b) in pairs().chain(pairs()) {
        let (from, to) = (a.to_string(), b.to_string());
        let key = RouteKey::between(HostId(a as u32), HostId(b as u32));
        let again = seasoned.resolve(key, &mut found).map(|()| found.clone());
        assert_eq!(again.ok(), route(&platform, &from, &to).ok());
        if a == b && links(a, a).is_none() {
            assert_eq!(way(&platform, &from, &to), "__loopback__");
        } else if before[a][b].is_none() {
            assert!(route(&platform, &from, &to).is_err());
        } else {
            let (mut expected, mut head) = (Vec::new(), b);
            while expected.is_empty() || head != a {
                let tail = before[a][head].unwrap();
                expected.extend(vec![format!("{tail}-{head}"); links(tail, head).unwrap()]);
                head = tail;
            }
            expected.reverse();
            assert_eq!(way(&platform, &from, &to), expected.join(" "));
        }
    }
}

/// Mostly single links, so that ties are many; routes to self are long enough to be beaten.
fn graphs() -> impl Strategy<Value = Vec<Edge>> {
    prop::collection::btree_map((0..HOSTS, 0..HOSTS), 0..5usize, 1..32)
        .prop_map(|edges| {
            let links = |to_self, draw: usize| if to_self { 1 + draw } else { 1 + draw / 4 };
            edges.into_iter().map(|((a, b), draw)| (a, b, links(a == b, draw))).collect::<Vec<_>>()
        })
        .prop_shuffle()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(150) })]

    #[test]
    fn floyd_zone_breaks_ties_as_floyd_warshall_does(edges in graphs()) {
        check_against("Floyd", &edges, floyd_warshall(&edges).1);
    }

    #[test]
    fn dijkstra_zone_prefers_the_nearest_then_the_first_predecessor(edges in graphs()) {
        check_against("Dijkstra", &edges, dijkstra(&edges));
    }
}
