//! Writes a platform as XML that SimGrid 3.32 and 4.1 both load.
//!
//! A TOML machine is one `<cluster>`. An XML file is copied element by element, in today's
//! spellings and with the what-ifs worked into its figures.

use std::str::FromStr;

use quick_xml::escape::escape;

use super::cluster::{Blueprint, DragonflyShape, RoutingPolicy, Shape, Tier};
use super::description::Format;
use super::error::{PlatformError, PlatformProblem};
use super::names::Naming;
use super::resource::{HostSpec, LinkSpec, Role};
use super::what_if::WhatIfs;
use super::xml::clusters::{backbone, cable, limiter, loopback};
use super::xml::document::{Document, Element};
use super::xml::ends_option;
use super::xml::members::{link_spec, speed};
use super::xml::profiles::SEARCH_PATH;
use super::{Conventions, Description, Needs, Platform};
use crate::units::Duration;

const PREAMBLE: &str = "<?xml version=\"1.0\"?>\n\
    <!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n\
    <platform version=\"4.1\">\n";

const SPEED_UNITS: [(&str, f64); 3] = [("f", 1.0), ("Mf", 1e6), ("Gf", 1e9)];
const BANDWIDTH_UNITS: [(&str, f64); 4] =
    [("Bps", 1.0), ("MBps", 1e6), ("GBps", 1e9), ("YBps", 1e24)];
const TIME_UNITS: [(&str, f64); 4] = [("s", 1.0), ("ms", 1e-3), ("us", 1e-6), ("ns", 1e-9)];

impl Description {
    /// SimGrid XML for the platform that [`Self::build`] gives under SimGrid's conventions, with
    /// `options` in its `<config>`.
    pub fn export(
        &self,
        needs: &Needs,
        options: &[(String, String)],
    ) -> Result<String, PlatformError> {
        if self.what_ifs.no_contention {
            return Err(PlatformProblem::NotExportable("contention=off").into());
        }
        let needs = &Needs { conventions: Conventions::SimGrid, ..*needs };
        let platform = &self.build(needs)?;
        let mut writer =
            Writer { text: PREAMBLE.into(), depth: 1, what_ifs: self.what_ifs, platform };
        let mut options = options.to_vec();
        if let Some(link) = platform.layout.default_loopback.map(|link| platform.link(link)) {
            for (name, figure, unchanged) in [
                ("network/loopback-bw", link.bandwidth.0, needs.loopback_bandwidth.0),
                ("network/loopback-lat", link.latency.0, needs.loopback_latency.0),
            ] {
                if figure != unchanged {
                    options.insert(0, (name.to_owned(), format!("{figure:e}")));
                }
            }
        }
        if options.iter().all(|(name, _)| name != SEARCH_PATH) {
            options.extend(self.profile_folder().map(|folder| (SEARCH_PATH.to_owned(), folder)));
        }
        writer.config(&options);
        match &self.format {
            Format::Toml(file) => writer.machine(&file.blueprint(needs)?)?,
            Format::Xml(contents) => {
                let mut document = Document::new(&contents.layout.source);
                let root = document.child(None)?;
                writer.copy_children(&mut document, &root.expect("the file was read before"))?;
            }
        }
        Ok(writer.text + "</platform>\n")
    }

    /// Where the export, which may be saved anywhere, finds the profiles; if an option can say it.
    fn profile_folder(&self) -> Option<String> {
        let Format::Xml(contents) = &self.format else { return None };
        let file = std::path::absolute(&contents.layout.source.path).ok()?;
        let folder = file.parent()?.to_str()?;
        (!contents.profile_files.is_empty() && !folder.contains(ends_option))
            .then(|| folder.to_owned())
    }
}

struct Tag<'a> {
    name: &'a str,
    attributes: Vec<(&'a str, String)>,
}

impl<'a> Tag<'a> {
    fn new<const N: usize>(name: &'a str, attributes: [(&'a str, &str); N]) -> Self {
        Self { name, attributes: attributes.map(|(key, value)| (key, value.to_owned())).into() }
    }

    fn set(&mut self, key: &'a str, value: String) {
        match self.attributes.iter_mut().find(|(name, _)| *name == key) {
            Some((_, old)) => *old = value,
            None => self.attributes.push((key, value)),
        }
    }
}

struct Writer<'a> {
    text: String,
    depth: usize,
    what_ifs: WhatIfs,
    platform: &'a Platform,
}

impl Writer<'_> {
    /// Writes `tag` around what `content` writes.
    fn element<R>(&mut self, tag: &Tag<'_>, content: impl FnOnce(&mut Self) -> R) -> R {
        let indent = "  ".repeat(self.depth);
        self.text += &format!("{indent}<{}", tag.name);
        for (key, value) in &tag.attributes {
            self.text += &format!(" {key}=\"{}\"", escape(value));
        }
        self.text += ">\n";
        let start = self.text.len();
        self.depth += 1;
        let result = content(self);
        self.depth -= 1;
        if self.text.len() == start {
            self.text.insert(start - ">\n".len(), '/');
        } else {
            self.text += &format!("{indent}</{}>\n", tag.name);
        }
        result
    }

    fn config(&mut self, options: &[(String, String)]) {
        if !options.is_empty() {
            self.element(&Tag::new("config", []), |writer| {
                for (name, value) in options {
                    writer.element(&Tag::new("prop", [("id", name), ("value", value)]), |_| ());
                }
            });
        }
    }

    /// SimGrid 4.1 needs a zone around a cluster.
    fn in_zone<R>(&mut self, cluster: &str, content: impl FnOnce(&mut Self) -> R) -> R {
        let name = format!("around-{cluster}");
        self.element(&Tag::new("zone", [("id", &name), ("routing", "Full")]), content)
    }

    fn machine(&mut self, blueprint: &Blueprint) -> Result<(), PlatformError> {
        let Blueprint { name, hosts, host, shape, equipment, .. } = blueprint;
        let refuse = |what| Err(PlatformProblem::NotExportable(what).into());
        let topology = topology(shape)?;
        let Naming::Many(hosts) = hosts else { return refuse("a cluster with a site's own names") };
        if equipment.adapters > 1 {
            return refuse("several adapters a node (node.nics)");
        } else if equipment.fabric.is_some() {
            return refuse("a fabric inside a node (node.fabric)");
        } else if equipment.routing != RoutingPolicy::Static {
            return refuse("any network.routing but static");
        }
        // SimGrid has no empty places, so the network is written with every host it has room for.
        let radical = format!("0-{}", shape.capacity().unwrap_or(hosts.count()) - 1);
        let (prefix, suffix) = (hosts.prefix.as_str(), hosts.suffix.as_str());
        let names =
            [("id", &name[..]), ("prefix", prefix), ("suffix", suffix), ("radical", &radical)];
        let mut tag = Tag::new("cluster", names);
        self.speed(&mut tag, host.clone());
        tag.set("core", host.cores.to_string());
        self.figures(&mut tag, ["bw", "lat"], Some(blueprint.cable.clone()));
        self.figures(&mut tag, ["bb_bw", "bb_lat"], blueprint.backbone.clone());
        self.figures(&mut tag, ["loopback_bw", "loopback_lat"], blueprint.loopback.clone());
        if let Some((topology, parameters)) = topology {
            tag.set("topology", topology.to_owned());
            tag.set("topo_parameters", parameters);
        }
        self.in_zone(name, |writer| writer.element(&tag, |_| ()));
        Ok(())
    }

    fn copy_children<'a>(
        &mut self,
        document: &mut Document<'a>,
        parent: &Element<'a>,
    ) -> Result<(), PlatformError> {
        while let Some(child) = document.child(Some(parent))? {
            let copied = match (parent.name, child.name) {
                (_, "config") => document.properties(&child).map(drop),
                ("platform", "cluster") => {
                    self.in_zone(child.required("id")?, |writer| writer.copy(document, &child))
                }
                _ => self.copy(document, &child),
            };
            copied.map_err(|error| document.blame(error, &child))?;
        }
        Ok(())
    }

    fn copy<'a>(
        &mut self,
        document: &mut Document<'a>,
        element: &Element<'a>,
    ) -> Result<(), PlatformError> {
        let mut tag = respell(element);
        self.work_in_what_ifs(&mut tag, element)?;
        self.element(&tag, |writer| match element.name {
            "trace" => document.text(element).map(|text| {
                let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
                lines.for_each(|line| writer.text += &format!("{}\n", escape(line)));
            }),
            _ => writer.copy_children(document, element),
        })
    }

    fn work_in_what_ifs(
        &self,
        tag: &mut Tag<'_>,
        element: &Element<'_>,
    ) -> Result<(), PlatformError> {
        if element.optional("speed").is_some() {
            self.speed(tag, HostSpec::new(speed(element)?, 1, None));
        }
        let changes_links = self.what_ifs.changes_links();
        let varies_link = element.filled("bandwidth_file").or(element.filled("latency_file"));
        let connects_link = tag
            .attributes
            .iter()
            .any(|(key, kind)| *key == "kind" && matches!(kind.as_str(), "BANDWIDTH" | "LATENCY"));
        if changes_links && (varies_link.is_some() || connects_link) {
            return Err(PlatformProblem::NotExportable("a what-if on a link with a profile").into());
        }
        if changes_links
            && element.optional("routing").is_some_and(|r| r.eq_ignore_ascii_case("vivaldi"))
        {
            return Err(PlatformProblem::NotExportable("a what-if on a Vivaldi network").into());
        }
        match element.name {
            "link" | "backbone" => {
                let (name, names) = (element.required("id")?, &self.platform.layout.links.names);
                let link = names.find(name).or_else(|| names.find(&format!("{name}_UP")));
                let role = link.map_or(Role::Cable, |link| self.platform.links.get(link).role);
                let spec = LinkSpec { role, ..link_spec(element)? };
                self.figures(tag, ["bandwidth", "latency"], Some(spec));
            }
            "cluster" | "cabinet" => {
                let cable = cable(element)?;
                self.figures(tag, ["bb_bw", "bb_lat"], backbone(element, &cable)?);
                self.figures(tag, ["loopback_bw", "loopback_lat"], loopback(element)?);
                let limiter = limiter(element)?.map(|limit| cable.derive(limit, Duration::ZERO));
                self.figures(tag, ["limiter_link"], limiter);
                self.figures(tag, ["bw", "lat"], Some(cable));
            }
            _ => {}
        }
        Ok(())
    }

    fn speed(&self, tag: &mut Tag<'_>, mut host: HostSpec) {
        self.what_ifs.adjust_host(&mut host);
        tag.set("speed", spell(host.speed, host.speed.0, &SPEED_UNITS));
    }

    /// Sets the attributes for a link's bandwidth and then its latency.
    fn figures<const N: usize>(
        &self,
        tag: &mut Tag<'_>,
        keys: [&'static str; N],
        link: Option<LinkSpec>,
    ) {
        let Some(mut link) = link else { return };
        self.what_ifs.adjust_link(&mut link);
        let values = [
            spell(link.bandwidth, link.bandwidth.0, &BANDWIDTH_UNITS),
            spell(link.latency, link.latency.0, &TIME_UNITS),
        ];
        keys.into_iter().zip(values).for_each(|(key, value)| tag.set(key, value));
    }
}

/// The element as version 4.1 has it.
fn respell<'a>(element: &Element<'a>) -> Tag<'a> {
    let mut tag = Tag::new(element.name, []);
    for (key, value) in &element.attributes {
        let value = match *key {
            "state" | "availability" | "pstate" => continue,
            "sharing_policy" | "bb_sharing_policy" | "direction" | "symmetrical" | "topology"
            | "kind" => match value.trim().to_uppercase().as_str() {
                "" => continue,
                "FULLDUPLEX" => "SPLITDUPLEX".to_owned(),
                "POWER" => "SPEED".to_owned(),
                current => current.to_owned(),
            },
            _ => value.to_string(),
        };
        tag.set(key, value);
    }
    if element.name == "route" && element.optional("src") == element.optional("dst") {
        tag.set("symmetrical", "NO".to_owned());
    }
    tag
}

/// The shortest way to write `quantity`, which is `base` in the first unit, that loses nothing.
fn spell<T: FromStr + PartialEq>(quantity: T, base: f64, units: &[(&str, f64)]) -> String {
    let rounded =
        units.iter().map(|(unit, size)| format!("{}{unit}", (base / size * 1e6).round() / 1e6));
    let exact = rounded.filter(|text| text.parse::<T>().is_ok_and(|read| read == quantity));
    exact.min_by_key(String::len).unwrap_or_else(|| format!("{base:e}{}", units[0].0))
}

/// A cluster's `topology` and `topo_parameters`, unless it is flat.
fn topology(shape: &Shape) -> Result<Option<(&'static str, String)>, PlatformError> {
    fn list(numbers: impl Iterator<Item = u32>) -> String {
        numbers.map(|number| number.to_string()).collect::<Vec<_>>().join(",")
    }
    Ok(Some(match shape {
        Shape::Flat => return Ok(None),
        Shape::Tree(_) => return Err(PlatformProblem::NotExportable("Slurm's topology").into()),
        Shape::Torus(sides) => ("TORUS", list(sides.iter().copied())),
        Shape::FatTree(tiers) => {
            let fields: [fn(&Tier) -> u32; 3] = [|t| t.children, |t| t.parents, |t| t.parallel];
            let lists = fields.map(|field| list(tiers.iter().map(field)));
            ("FAT_TREE", format!("{};{}", tiers.len(), lists.join(";")))
        }
        Shape::Dragonfly(shape) if shape.groups > shape.switches => {
            let what = "a dragonfly with more groups than a group has routers";
            return Err(PlatformProblem::NotExportable(what).into());
        }
        Shape::Dragonfly(DragonflyShape {
            groups, chassis, switches, terminals, widths, ..
        }) => {
            let [blue, black, green] = widths;
            (
                "DRAGONFLY",
                format!("{groups},{blue};{chassis},{black};{switches},{green};{terminals}"),
            )
        }
    }))
}
