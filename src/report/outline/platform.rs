//! Platforms and routes at a glance.

use super::hardware::price;
use super::{Cell, Medium, Outline, Report, Section, Table, TableOf};
use crate::platform::{Hardware, LinkFigures, Sharing};
use crate::study::{Catalogue, Overview, RouteResult};
use crate::words::{counted, grouped};

impl Report for Catalogue {
    fn outline(&self, _: Medium) -> Outline {
        let table = pairs(self.platforms.iter().map(|entry| (entry.name, &*entry.description)));
        let note = "All but `laptop` grow to fit the trace. Each stands for a class of machine.";
        Outline::new("Platforms", Vec::new())
            .with(Section::new("Built-in platforms").table(table))
            .with(Section::new("").paragraph(note))
    }
}

impl Report for Overview {
    fn outline(&self, _: Medium) -> Outline {
        let figures = &self.figures;
        let links = |links: Option<LinkFigures>| {
            links.map(|LinkFigures { bandwidth, latency }| format!("{bandwidth}, {latency}"))
        };
        let growth = self.sized_for_ranks.map_or_else(String::new, |ranks| {
            format!(" (grows; shown for {})", counted(ranks as u64, "rank"))
        });
        let rows = [
            ("size", Some(figures.hosts_named() + &growth)),
            ("cores a host", Some(figures.cores.to_string())),
            ("speed of a core", Some(figures.speed.to_string())),
            ("within a host", links(figures.loopbacks)),
            ("each device's link", links(figures.fabric)),
            ("adapters a host", (figures.nics > 1).then(|| figures.nics.to_string())),
            ("messages striped from", figures.stripe.map(|size| size.to_string())),
            ("topology", figures.topology.clone()),
            ("routing", figures.topology.as_ref().map(|_| figures.routing.to_string())),
            ("each link", links(figures.cables)),
            ("backbones, pools, limiters", links(figures.other_links)),
        ];
        let rows = rows.iter().filter_map(|(label, value)| Some((*label, value.as_deref()?)));
        let hardware = figures.hardware.filter(|hardware| hardware.nodes > 1).map(parts);
        let parts = hardware
            .iter()
            .flatten()
            .filter_map(|(label, value)| Some((*label, value.as_deref()?)));
        let about = self.description.as_ref().map_or_else(String::new, |text| format!(": {text}"));
        let options = self.options.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        Outline::new("Platform", Vec::new())
            .with(Section::new(format!("{}{about}", self.name)).table(pairs(rows)))
            .with(Section::new("Hardware").table(pairs(parts)))
            .with(
                Section::new("Model")
                    .table(pairs(self.model.iter().map(|(key, value)| (*key, value.as_str())))),
            )
            .with(Section::new("Options").table(pairs(options)))
    }
}

fn parts(hardware: Hardware) -> [(&'static str, Option<String>); 6] {
    [
        ("adapters", Some(grouped(hardware.adapters))),
        ("switches", Some(grouped(hardware.switches))),
        ("cables", Some(grouped(hardware.cables))),
        ("taper", hardware.taper.map(|taper| taper.to_string())),
        ("bisection bandwidth", Some(hardware.bisection.to_string())),
        ("price", price(hardware)),
    ]
}

impl Report for RouteResult {
    fn outline(&self, _: Medium) -> Outline {
        let bandwidth = self.bandwidth.map_or_else(String::new, |least| format!(", {least}"));
        let links = counted(self.links.len() as u64, "link");
        let total = format!("{} to {}: {links}, {}{bandwidth}", self.from, self.to, self.latency);
        let table = Table::of(&self.links)
            .text("", |link| &link.name)
            .figure("", |link| link.latency)
            .figure("", |link| link.bandwidth)
            .figure("", |link| {
                Cell::optional((link.share != 1.0).then(|| format!("x{:.3}", link.share)))
            })
            .text("", |link| if link.sharing == Sharing::FatPipe { "not shared" } else { "" });
        Outline::new("Route", Vec::new()).with(Section::new("").paragraph(total).table(table))
    }
}

fn pairs<'t>(rows: impl Iterator<Item = (&'t str, &'t str)>) -> TableOf<(&'t str, &'t str)> {
    Table::of(rows).text("", |(name, _)| name).text("", |(_, value)| value)
}
