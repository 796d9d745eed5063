//! From a machine's data sheet to the cluster that it stands for.

use std::num::NonZeroU32;

use super::MachineFile;
use super::schema::{Machine, Network, Price, Topology};
use super::topology::{Misfit, Terminals};
use crate::platform::MAX_HOSTS;
use crate::platform::cluster::{
    Blueprint, Equipment, Fabric, Gateways, Prices, RoutingPolicy, Shape,
};
use crate::platform::error::{PlatformError, PlatformProblem, inconsistent, within_limit};
use crate::platform::layout::Layout;
use crate::platform::needs::{Conventions, Needs};
use crate::platform::resource::{HostSpec, LinkSpec, Role};
use crate::units::Duration;

/// The most adapters, or devices on a fabric, in one node.
const MAX_PORTS: u32 = 1024;

impl MachineFile {
    pub fn layout(&self, needs: &Needs) -> Result<Layout, PlatformError> {
        let mut layout = Layout::new(self.source.clone());
        let built = layout.add_cluster(None, &self.blueprint(needs)?);
        built.map_err(|error| error.at(self.line_of("nodes").or(self.line_of("network"))))?;
        layout.ranks_per_node = Some(self.ranks_per_node(needs));
        Ok(layout)
    }

    pub fn blueprint(&self, needs: &Needs) -> Result<Blueprint, PlatformError> {
        let Machine { node, network, .. } = &self.machine;
        let network = match network {
            Some(network) => network,
            None if self.machine.nodes == Some(NonZeroU32::MIN) => &Network::switch(node),
            None => {
                let owner = format!("{}, unless it has `nodes = 1`,", self.source.path.display());
                let what = "a [network] with a bandwidth and a latency".to_owned();
                return Err(PlatformProblem::Missing { owner, what }.into());
            }
        };
        let blame = |(key, message): Misfit| {
            inconsistent(message).at(self.line_of(key).or(self.line_of("nodes")))
        };
        let mut equipment = self.equipment(network, needs).map_err(blame)?;
        let terminals = Terminals { nodes: self.nodes(needs)?, adapters: equipment.adapters };
        within_limit("adapters", MAX_HOSTS, 0, terminals.count())?;
        let mut shape = match &self.switches {
            None => network.shape(terminals),
            Some(_) if self.machine.nodes.is_some() => Err(super::topology::settled("nodes")),
            Some(switches) => network.tree(switches),
        }
        .map_err(blame)?;
        match &mut shape {
            // With one path there is nothing to choose, and flows between two nodes share one route.
            Shape::Flat => equipment.routing = RoutingPolicy::Static,
            Shape::FatTree(tiers) if tiers.len() == 1 => equipment.routing = RoutingPolicy::Static,
            Shape::Dragonfly(dragonfly)
                if needs.conventions == Conventions::SimGrid
                    && equipment.routing == RoutingPolicy::Static =>
            {
                dragonfly.gateways = Gateways::Shared;
            }
            _ => {}
        }
        let cable = LinkSpec::new(network.bandwidth, network.latency, None);
        Ok(Blueprint {
            name: "net".to_owned(),
            hosts: self.host_names.naming(terminals.nodes),
            host: HostSpec::new(node.speed, node.cores.get(), None),
            shape,
            split: true,
            backbone: network.backplane.map(|bandwidth| cable.derive(bandwidth, Duration::ZERO)),
            cable,
            router: None,
            limiter: None,
            loopback: Some(LinkSpec::loopback(node.bandwidth, node.latency, None)),
            equipment,
        })
    }

    pub fn stated_size(&self) -> Option<u64> {
        let of_site = self.switches.as_ref().map(|switches| switches.leaf_of.len() as u64);
        let of_network = || self.machine.network.as_ref()?.stated_size();
        of_site.or(self.machine.nodes.map(|nodes| nodes.get().into())).or_else(of_network)
    }

    fn nodes(&self, needs: &Needs) -> Result<u32, PlatformError> {
        let per_node = needs.ranks_per_node.unwrap_or(self.ranks_per_node(needs) as usize);
        let grown = self.host_names.count(needs.ranks.div_ceil(per_node.max(1)) as u64);
        let nodes = within_limit("hosts", MAX_HOSTS, 0, self.stated_size().unwrap_or(grown));
        nodes.map_err(|error| error.at(self.line_of("nodes")))
    }

    /// A file may fill a node with more ranks than cores, but not with ranks of several threads.
    fn ranks_per_node(&self, needs: &Needs) -> u32 {
        let node = &self.machine.node;
        let stated = node.ranks.unwrap_or(node.cores).get();
        match needs.cores_per_rank {
            0 | 1 => stated,
            threads => stated.min(node.cores.get() / threads).max(1),
        }
    }

    fn equipment(&self, network: &Network, needs: &Needs) -> Result<Equipment, Misfit> {
        let node = &self.machine.node;
        let adapters = node.nics.map_or(1, NonZeroU32::get);
        let devices = node.ranks.unwrap_or(node.cores).get();
        if adapters > MAX_PORTS {
            return Err(("node.nics", format!("node.nics is over {MAX_PORTS}")));
        } else if adapters > 1 && network.topology == Topology::Torus {
            let message = "a node of a torus is its own router, so node.nics must be 1";
            return Err(("node.nics", message.to_owned()));
        } else if node.fabric.is_some() && devices > MAX_PORTS {
            return Err(("node.fabric", format!("node.fabric joins at most {MAX_PORTS} devices")));
        }
        let fabric = node.fabric.map(|bandwidth| {
            // A message crosses two of these links.
            let link = LinkSpec::new(bandwidth, node.latency / 2.0, None);
            Fabric { devices, link: LinkSpec { role: Role::Fabric, ..link } }
        });
        let yields_to_simgrid = self.is_nominal && !self.has_changed("network.routing");
        let routing = match needs.conventions {
            Conventions::SimGrid if yields_to_simgrid => RoutingPolicy::Static,
            _ => network.routing,
        };
        Ok(Equipment {
            adapters,
            stripe_from: node
                .stripe
                .and_then(|stripe| stripe.least_size())
                .filter(|_| adapters > 1),
            fabric,
            routing,
            seed: network.seed,
            radix: (network.topology == Topology::FatTree).then(|| network.radix()),
            prices: self.machine.price.map(|Price { node, nic, switch, cable }| Prices {
                node,
                adapter: nic,
                switch,
                cable,
            }),
        })
    }
}
