//! What a network is made of, and the cheapest one that will do.

use serde_json::{Value, json};

use crate::platform_networks::{desk_sending, set};
use crate::platform_support::{cluster, document};
use crate::study_support::{assert_has, points};

#[test]
fn parts_are_counted_as_a_buyer_would() {
    let desk = desk_sending(1, []);
    let tree = "network.topology=fat-tree network.radix=8";
    let dragonfly =
        "network.topology=dragonfly network.routers_per_group=4 network.nodes_per_router=2";
    // Switches, cables, taper, and the bisection in cables.
    for (settings, switches, cables, taper, bisection) in [
        ("nodes=10 node.nics=2".to_owned(), 1, 20, Value::Null, 10.0),
        ("nodes=10 network.backplane=2MBps".to_owned(), 1, 10, Value::Null, 2.0),
        // The textbook's tree of k-port switches: k³/4 nodes, 5k²/4 switches, three cables a node.
        (format!("{tree} nodes=128"), 80, 384, json!(1.0), 64.0),
        (format!("{tree} nodes=128 network.routing=adaptive"), 80, 384, json!(1.0), 64.0),
        // Six leaves with four uplinks each fill three spines; four with two each fill one.
        (format!("{tree} nodes=24"), 9, 48, json!(1.0), 12.0),
        (format!("{tree} nodes=24 network.taper=3"), 5, 32, json!(3.0), 4.0),
        (format!("{tree} nodes=12 node.nics=2"), 9, 48, json!(1.0), 12.0),
        // 72 cables to nodes, 9 x 6 inside groups and 36 between them, of which 4 x 5 cross a cut.
        (format!("{dragonfly} network.groups=9"), 36, 162, json!(1.0), 20.0),
        ("network.topology=torus network.dimensions=8x4".to_owned(), 32, 64, Value::Null, 8.0),
    ] {
        let hardware = &desk.json(&format!("platform m.toml{}", set(&settings)), 0)["hardware"];
        let found = ["switches", "cables", "taper", "bisection"].map(|key| hardware[key].clone());
        assert_eq!(
            found,
            [json!(switches), json!(cables), taper, json!(bisection * 1e6)],
            "{settings}"
        );
    }
    let shown =
        desk.run(&format!("platform m.toml{} --set nodes=24 --set network.taper=3", set(tree)), 0);
    assert_has(&shown.out, &["switches", "3:1", "32 Mb/s"]);
}

#[test]
fn a_sweep_names_the_cheapest_point_that_is_fast_enough() {
    // Two flows leave the first leaf, which has 4, 2 or 1 uplinks: 0.1 s, 0.1 s and 0.2 s.
    let desk = desk_sending(24, [(0, 22), (1, 23)]);
    let tree = set("network.topology=fat-tree network.radix=8 network.routing=adaptive");
    let sweep = format!("sweep t.txt -p m.toml{tree} --vary network.taper=1,3,7");
    let cheapest = |more: &str| desk.json(&format!("{sweep} {more}"), 0)["cheapest"].clone();
    assert_eq!(cheapest(""), Value::Null);
    assert_eq!(
        cheapest("--cheapest-within 5%"),
        json!({"within": 5.0, "index": 1, "by_price": false})
    );
    assert_eq!(cheapest("--cheapest-within 101")["index"], 2);
    assert_has(
        &desk.run(&format!("{sweep} --cheapest-within 5"), 0).out,
        &["Cheapest", "5 switches"],
    );
    let rows = desk.run(&format!("{sweep} --format csv"), 0).out;
    assert_has(&rows, &["switches,cables,taper,bisection", ",24,5,32,3,4000000,"]);

    desk.run(&format!("{sweep} -o all.json"), 0);
    assert_eq!(desk.json("merge all.json --cheapest-within 5", 0)["cheapest"]["index"], 1);
}

#[test]
fn prices_decide_where_every_point_has_them() {
    let desk = desk_sending(2, [(0, 1)]);
    let prices = set("price.node=100 price.nic=10 price.cable=1");
    let axes = "--vary node.nics=1,2 --vary price.switch=500,300";
    let result = desk.json(&format!("sweep t.txt -p m.toml{prices} {axes} --cheapest-within 0"), 0);
    let prices = points(&result).iter().map(|point| point["setup"]["hardware"]["price"].as_f64());
    assert!(prices.eq([722.0, 522.0, 744.0, 544.0].map(Some)));
    assert_eq!(result["cheapest"], json!({"within": 0.0, "index": 1, "by_price": true}));
    desk.refuses("platform m.toml --set price.node=-1", &["a price from 0"]);
}

#[test]
fn no_point_is_called_cheapest_beside_one_whose_parts_are_unknown() {
    let desk = desk_sending(2, [(0, 1)]);
    let other = cluster(1, "").replace("'c'", "'d'").replace("'n'", "'o'");
    desk.write(
        "two.xml",
        document(&format!("<zone id='z' routing='Full'>{}{other}</zone>", cluster(2, ""))),
    );
    let line = "sweep t.txt --vary platform=m.toml,two.xml --cheapest-within 1e6";
    assert_eq!(desk.json(line, 0)["cheapest"]["index"], Value::Null);
    assert_has(&desk.run(line, 0).out, &["cannot be counted"]);
}

#[test]
fn every_link_is_written_with_its_share_of_the_bytes() {
    // Half of the message takes each of two adapters, for all but the envelope's part of the run.
    let desk = desk_sending(2, [(0, 1)]);
    desk.run(&format!("run t.txt -p m.toml{} --links l.csv", set("node.nics=2 node.stripe=0")), 0);
    let text = desk.read("l.csv");
    let rows: Vec<Vec<&str>> = text.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!(rows[0], ["link", "bandwidth", "messages", "bytes", "load"]);
    // Two loopbacks, and each direction of four cables.
    assert_eq!(rows.len(), 1 + 10);
    let used: Vec<_> = rows[1..].iter().filter(|row| row[3] != "0").collect();
    let names = ["0_UP", "1_UP", "2_DOWN", "3_DOWN"].map(|end| format!("net_adapter_{end}"));
    assert!(used.iter().map(|row| row[0]).eq(&names));
    for row in used {
        assert_eq!(row[1..4], ["1000000.0", "1", "49992"]);
        assert!((row[4].parse::<f64>().unwrap() - 0.99984).abs() < 1e-9);
    }
}
