//! Reads SimGrid's platform files, versions 3 to 4.1, in one pass.

pub mod clusters;
pub mod document;
pub mod members;
pub mod profiles;
mod routes;

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::ConfigEntry;
use super::error::{PlatformError, PlatformProblem, bad_value, duplicate};
use super::layout::Layout;
use super::names::Naming;
use super::resource::Cables;
use super::resource::LinkSpec;
use super::source::Source;
use super::zone::{Graph, Routing, Search, Star, ZoneId};
use document::{Document, Element};
use profiles::Profiles;
use routes::LinkUses;

/// The implicit link's name, as in SimGrid.
const DEFAULT_LOOPBACK: &str = "__loopback__";

/// All that a platform file says.
#[derive(Debug)]
pub struct Contents {
    pub layout: Arc<Layout>,
    pub options: Vec<ConfigEntry>,
    pub profile_files: Vec<PathBuf>,
}

pub fn read(source: Source) -> Result<Contents, PlatformError> {
    let source = Arc::new(source);
    let mut reader = Reader {
        document: Document::new(&source),
        layout: Layout::new(source.clone()),
        options: Vec::new(),
        zones: FxHashMap::default(),
        split_links: FxHashMap::default(),
        link_uses: LinkUses::default(),
        profiles: Profiles::default(),
        needs_loopback: false,
    };
    reader.file()?;
    reader.finish()
}

struct Reader<'a> {
    document: Document<'a>,
    layout: Layout,
    options: Vec<ConfigEntry>,
    zones: FxHashMap<String, ZoneId>,
    /// The split-duplex `<link>`s; others' halves are found by their names, which is slower.
    split_links: FxHashMap<String, Cables>,
    link_uses: LinkUses,
    profiles: Profiles,
    needs_loopback: bool,
}

impl<'a> Reader<'a> {
    fn file(&mut self) -> Result<(), PlatformError> {
        let mut seen = false;
        while let Some(element) = self.document.child(None)? {
            let read = match element.name {
                "platform" if !std::mem::replace(&mut seen, true) => self.platform(&element),
                other => {
                    let message = format!("<{other}> is outside the file's one <platform>");
                    Err(PlatformProblem::Syntax { language: "XML", message }.into())
                }
            };
            read.map_err(|error| self.document.blame(error, &element))?;
        }
        Ok(())
    }

    fn platform(&mut self, platform: &Element<'a>) -> Result<(), PlatformError> {
        let version = platform.required("version")?;
        if !version.trim().parse().is_ok_and(|version: f64| (3.0..=4.1).contains(&version)) {
            return Err(bad_value("version", version, "3, 4 or 4.1"));
        }
        // Several zones may stand at the top, with no route between them.
        let root = self.layout.add_zone(None, "platform", Routing::None, Some(platform.offset))?;
        self.children(platform, |reader, child| match child.name {
            "config" => reader.config(child),
            "zone" => reader.zone(child, root),
            "cluster" => reader.cluster(child, root),
            "trace" => reader.trace(child),
            "trace_connect" => reader.trace_connect(child),
            _ => Err(platform.refuses(child)),
        })
    }

    /// Reads each child with `read`, and blames it for what goes wrong.
    fn children(
        &mut self,
        parent: &Element<'a>,
        mut read: impl FnMut(&mut Self, &Element<'a>) -> Result<(), PlatformError>,
    ) -> Result<(), PlatformError> {
        while let Some(child) = self.document.child(Some(parent))? {
            read(self, &child).map_err(|error| self.document.blame(error, &child))?;
        }
        Ok(())
    }

    fn config(&mut self, config: &Element<'a>) -> Result<(), PlatformError> {
        for property in self.document.properties(config)? {
            let line = self.document.source.line(property.offset);
            let mut words = property.value.split(ends_option).filter(|word| !word.is_empty());
            let first = Ok((property.name.trim(), words.next().unwrap_or("")));
            let others = words.map(|word| word.split_once(':').ok_or(word));
            for pair in std::iter::once(first).chain(others) {
                let (name, value) = pair.map_err(|word| {
                    let error = bad_value(&property.name, word, "another NAME:VALUE");
                    error.at(line.clone()).help("a space or a comma ends an option's value")
                })?;
                let (name, value, line) = (name.to_owned(), value.to_owned(), Some(line.clone()));
                self.options.push(ConfigEntry { name, value, line });
            }
        }
        Ok(())
    }

    fn zone(&mut self, element: &Element<'a>, parent: ZoneId) -> Result<(), PlatformError> {
        type Make = fn() -> Routing;
        const ROUTINGS: [(&str, Make); 7] = [
            ("Full", || Routing::Graph(Graph::new(Search::Full))),
            ("Floyd", || Routing::Graph(Graph::new(Search::Floyd))),
            ("Dijkstra", || Routing::Graph(Graph::new(Search::Dijkstra))),
            ("DijkstraCache", || Routing::Graph(Graph::new(Search::Dijkstra))),
            ("Cluster", || Routing::Star(Star::default())),
            ("Vivaldi", || Routing::Star(Star::vivaldi())),
            ("None", || Routing::None),
        ];
        if element.required("routing")?.eq_ignore_ascii_case("wifi") {
            return Err(PlatformProblem::Unsupported("a Wifi zone".to_owned()).into());
        }
        let (name, routing) = (element.required("id")?, element.choice("routing", &ROUTINGS)?());
        let zone = self.layout.add_zone(Some(parent), name, routing, Some(element.offset))?;
        self.name_zone(zone)?;
        self.children(element, |reader, child| match child.name {
            "route" | "zoneRoute" => reader.route(child, zone),
            "bypassRoute" | "bypassZoneRoute" => reader.bypass(child, zone),
            "link" => reader.link(child),
            "host" => reader.host(child, zone),
            "router" => reader.router(child, zone),
            "peer" => reader.peer(child, zone),
            "host_link" => reader.host_link(child, zone),
            "backbone" => reader.backbone(child, zone),
            "cabinet" => reader.cabinet(child, zone),
            "zone" => reader.zone(child, zone),
            "cluster" => reader.cluster(child, zone),
            "trace" => reader.trace(child),
            "trace_connect" => reader.trace_connect(child),
            "prop" => reader.document.end(child),
            _ => Err(element.refuses(child)),
        })
    }

    fn name_zone(&mut self, zone: ZoneId) -> Result<(), PlatformError> {
        let name = &self.layout.zone(zone).name;
        self.zones.insert(name.clone(), zone).map_or(Ok(()), |_| Err(duplicate("zone", name)))
    }

    fn finish(self) -> Result<Contents, PlatformError> {
        let mut layout = self.layout;
        if layout.hosts.len() == 0 {
            let path = layout.source.path.clone();
            return Err(PlatformProblem::Empty { path, what: "host" }.into());
        }
        layout.check_names()?;
        self.link_uses.mark_loopbacks(&mut layout);
        if self.needs_loopback {
            // Its figures are options, known only when the platform is built.
            let spec = LinkSpec::loopback(Default::default(), Default::default(), None);
            let naming = Naming::One(DEFAULT_LOOPBACK.to_owned());
            layout.default_loopback = Some(layout.links.add(naming, spec)?);
        }
        let profile_files = self.profiles.into_files();
        Ok(Contents { layout: Arc::new(layout), options: self.options, profile_files })
    }
}

/// As on SimGrid's command line, a space or a comma starts another `name:value`.
pub fn ends_option(character: char) -> bool {
    character == ',' || character.is_whitespace()
}
