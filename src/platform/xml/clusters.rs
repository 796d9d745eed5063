//! `<cluster>` and `<cabinet>`: many hosts in one element.

use std::ops::Range;

use super::Reader;
use super::document::Element;
use super::members::{Policy, star};
use crate::platform::cluster::{
    Blueprint, DragonflyShape, Equipment, Gateways, MAX_DIMENSIONS, Shape, Tier,
};
use crate::platform::error::{PlatformError, PlatformProblem, bad_value, inconsistent};
use crate::platform::names::{Naming, Numbering};
use crate::platform::resource::LinkSpec;
use crate::platform::zone::ZoneId;
use crate::platform::{MAX_HOSTS, Sharing};
use crate::units::{Bandwidth, Duration};
use crate::words::counted;

impl<'a> Reader<'a> {
    pub(super) fn cluster(
        &mut self,
        element: &Element<'a>,
        parent: ZoneId,
    ) -> Result<(), PlatformError> {
        if element.filled("speed_file").or(element.filled("state_file")).is_some() {
            return Err(PlatformProblem::Unsupported("a cluster-wide profile".to_owned()).into());
        }
        let (name, shape, cable) = (element.required("id")?, shape(element)?, cable(element)?);
        let mut hosts = numbering(element)?;
        if let Some(needed) = shape.capacity().filter(|needed| *needed <= MAX_HOSTS.into()) {
            let given = hosts.count();
            if given < needed {
                let needed = counted(needed, "host");
                let message = format!("the topology has {needed}, but `radical` has {given}");
                return Err(inconsistent(message));
            }
            hosts.truncate(needed as u32);
        }
        let router = match element.filled("router_id") {
            Some(router) => router.to_owned(),
            None => format!("{}{name}_router{}", hosts.prefix, hosts.suffix),
        };
        let blueprint = Blueprint {
            name: name.to_owned(),
            // As in SimGrid, FATPIPE here means SHARED.
            split: Policy::of(element, "sharing_policy", Policy::Split)? == Policy::Split,
            backbone: backbone(element, &cable)?,
            loopback: loopback(element)?,
            limiter: limiter(element)?,
            router: Some(router),
            host: self.host_spec(element)?,
            hosts: Naming::Many(hosts),
            equipment: Equipment::default(),
            shape,
            cable,
        };
        let zone = self.layout.add_cluster(Some(parent), &blueprint)?;
        self.name_zone(zone)
    }

    pub(super) fn cabinet(
        &mut self,
        element: &Element<'a>,
        zone: ZoneId,
    ) -> Result<(), PlatformError> {
        let (hosts, spec) = (numbering(element)?, self.host_spec(element)?);
        let links = hosts.renamed(format!("link_{}", hosts.prefix), hosts.suffix.clone());
        let count = hosts.count();
        let first = self.layout.add_hosts(zone, Naming::Many(hosts), spec)?;
        let cables = self.layout.links.add_cables(Naming::Many(links), cable(element)?, true)?;
        star(&mut self.layout, zone, element)?.attach(first.member, count as u32, cables);
        Ok(())
    }
}

pub fn cable(element: &Element<'_>) -> Result<LinkSpec, PlatformError> {
    Ok(LinkSpec::new(element.quantity("bw")?, element.quantity("lat")?, Some(element.offset)))
}

/// The figures of a link that exists if either is positive.
fn figures(
    element: &Element<'_>,
    bandwidth: &str,
    latency: &str,
) -> Result<Option<(Bandwidth, Duration)>, PlatformError> {
    let figures = (element.optional_quantity(bandwidth)?, element.optional_quantity(latency)?);
    Ok((figures != Default::default()).then_some(figures))
}

pub fn backbone(
    element: &Element<'_>,
    cable: &LinkSpec,
) -> Result<Option<LinkSpec>, PlatformError> {
    let policies = [("SHARED", Sharing::Shared), ("FATPIPE", Sharing::FatPipe)];
    let sharing = element.choice("bb_sharing_policy", &policies)?;
    Ok(figures(element, "bb_bw", "bb_lat")?.map(|(bandwidth, latency)| LinkSpec {
        sharing,
        refusal: (bandwidth.0 == 0.0).then_some("the cluster has `bb_lat` but no `bb_bw`"),
        ..cable.derive(bandwidth, latency)
    }))
}

pub fn limiter(element: &Element<'_>) -> Result<Option<Bandwidth>, PlatformError> {
    Ok(Some(element.optional_quantity("limiter_link")?).filter(|limit| *limit > Bandwidth::ZERO))
}

pub fn loopback(element: &Element<'_>) -> Result<Option<LinkSpec>, PlatformError> {
    let refusal = "the cluster has `loopback_lat` but no `loopback_bw`";
    Ok(figures(element, "loopback_bw", "loopback_lat")?.map(|(bandwidth, latency)| LinkSpec {
        refusal: (bandwidth.0 == 0.0).then_some(refusal),
        ..LinkSpec::loopback(bandwidth, latency, Some(element.offset))
    }))
}

fn numbering(element: &Element<'_>) -> Result<Numbering, PlatformError> {
    let radical = element.required("radical")?;
    let numbers: Option<Vec<_>> = radical.split(',').map(range).collect();
    let numbers = numbers.ok_or_else(|| {
        let error = bad_value("radical", radical, "a list of numbers and ranges, such as 0-15,20");
        match radical.chars().find(|character| !character.is_ascii()) {
            Some(odd) => error.help(format!("`{odd}` is U+{:04X}; use a plain `-`", odd as u32)),
            None => error,
        }
    })?;
    let (prefix, suffix) = (element.required("prefix")?, element.required("suffix")?);
    Ok(Numbering { prefix: prefix.to_owned(), suffix: suffix.to_owned(), numbers })
}

/// `N` or `FIRST-LAST`.
fn range(text: &str) -> Option<Range<u32>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    Some(first.trim().parse().ok()?..last.trim().parse::<u32>().ok()?.checked_add(1)?)
}

fn shape(element: &Element<'_>) -> Result<Shape, PlatformError> {
    type Parse = fn(&[Vec<u32>]) -> Option<Shape>;
    const TOPOLOGIES: [(&str, Option<(Parse, &str)>); 4] = [
        ("FLAT", None),
        ("TORUS", Some((torus, "the sides of a torus, such as 4,4,2"))),
        ("FAT_TREE", Some((fat_tree, "levels;children;parents;cables, such as 2;4,4;1,2;1,1"))),
        (
            "DRAGONFLY",
            Some((dragonfly, "groups,n;chassis,n;switches,n;hosts, such as 3,4;2,2;4,1;2")),
        ),
    ];
    let Some((parse, expected)) = element.choice("topology", &TOPOLOGIES)? else {
        return Ok(Shape::Flat);
    };
    let text = element.required("topo_parameters")?;
    let number = |word: &str| word.trim().parse().ok().filter(|number: &u32| *number > 0);
    let lists: Option<Vec<Vec<u32>>> =
        text.split(';').map(|list| list.split(',').map(number).collect()).collect();
    let shape = lists.and_then(|lists| parse(&lists));
    shape.ok_or_else(|| bad_value("topo_parameters", text, expected))
}

fn torus(lists: &[Vec<u32>]) -> Option<Shape> {
    let [sides] = lists else { return None };
    (sides.len() <= MAX_DIMENSIONS).then(|| Shape::Torus(sides.clone()))
}

fn fat_tree(lists: &[Vec<u32>]) -> Option<Shape> {
    let [levels, children, parents, parallel] = lists else { return None };
    let count = children.len();
    let tier =
        |l: usize| Tier { children: children[l], parents: parents[l], parallel: parallel[l] };
    let agree = levels[..] == [count as u32] && parents.len() == count && parallel.len() == count;
    (agree && count <= MAX_DIMENSIONS).then(|| Shape::FatTree((0..count).map(tier).collect()))
}

fn dragonfly(lists: &[Vec<u32>]) -> Option<Shape> {
    let lists: Vec<&[u32]> = lists.iter().map(Vec::as_slice).collect();
    let [&[groups, blue], &[chassis, black], &[switches, green], &[hosts]] = lists[..] else {
        return None;
    };
    let widths = [blue, black, green];
    let shape = DragonflyShape {
        groups,
        chassis,
        switches,
        terminals: hosts,
        widths,
        gateways: Gateways::OneForEachGroup,
    };
    Some(Shape::Dragonfly(shape))
}
