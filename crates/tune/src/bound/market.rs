//! The nodes that could serve a demand, as the packing wants them.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_catalog::Flavor;
use churnlab_explore::predict::Model;
use churnlab_k8s::{Resources, amount};
use churnlab_placement::{Host, Offer, Workload};
use churnlab_plan::{Plan, StartingNode};
use itertools::Itertools;

use super::Regard;
use super::packing::{Node, Stock};
use crate::demand::Demand;

pub(super) struct Market {
    /// These are the resources that any pod requests.
    pub(super) resources: Vec<String>,
    /// This has the group of each workload of the demand.
    pub(super) groups: Vec<usize>,
    /// This has the number of zones in which each group can get nodes.
    pub(super) zones: Vec<u64>,
    pub(super) nodes: Vec<Node>,
    /// This has the pool and the flavor of each node that is for sale.
    pub(super) names: Vec<Option<(String, String)>>,
    /// This much is paid for nodes that stay, whatever they hold.
    pub(super) sunk: f64,
}

/// Pods that ask the same of a node's labels and taints are one group. Gives each pod's group, and a pod of each.
pub(crate) fn groups<'a>(
    pods: impl Iterator<Item = &'a Workload>,
) -> (Vec<usize>, Vec<&'a Workload>) {
    let mut firsts = Vec::<&Workload>::new();
    let mut group_of = |pod: &'a Workload| {
        let is_alike =
            |it: &&Workload| it.terms == pod.terms && it.pod.tolerations == pod.pod.tolerations;
        firsts.iter().position(is_alike).unwrap_or_else(|| {
            firsts.push(pod);
            firsts.len() - 1
        })
    };
    (pods.map(&mut group_of).collect(), firsts)
}

impl Market {
    pub(super) fn new(
        start: &Plan,
        model: &Model<'_>,
        demand: &Demand,
        held: Vec<&StartingNode>,
        regard: Regard,
    ) -> Self {
        let pods = demand.all.iter().map(|wanted| &wanted.pod);
        let resources =
            pods.clone().flat_map(|pod| pod.requests.keys()).unique().cloned().collect_vec();
        let (groups, firsts) = groups(pods);
        let room = |flavor: &Flavor, left: &Resources| {
            let bare = |name| amount(&flavor.actual.capacity, name).max(amount(left, name));
            let of =
                |name| if regard == Regard::Requests { bare(name) } else { amount(left, name) };
            resources.iter().map(|name| of(name).as_f64().max(0.0)).collect_vec()
        };
        let (fee, mut sunk) = (start.cloud.billing.node_fee, 0.0);
        let (mut for_sale, mut zones) = (Vec::new(), vec![BTreeSet::new(); firsts.len()]);
        let mut stocks = Vec::new();
        for pool in model.pools().filter(|pool| pool.not_ready.is_none()) {
            let offers = pool.machines().flat_map(|machine| machine.offers()).collect_vec();
            // A static pool pays for its nodes, and at least at its lowest price.
            let lowest = offers.iter().map(|offer| offer.offering.price + fee).reduce(f64::min);
            let paid =
                pool.spec.replicas.zip(lowest).filter(|_| regard == Regard::ProtectionsAndSpreads);
            let own = held.iter().filter(|node| node.pool == pool.name).count() as u64;
            sunk += paid.map_or(0.0, |(count, price)| count.saturating_sub(own) as f64 * price);
            for Offer { machine, offering, .. } in offers {
                let takes = firsts
                    .iter()
                    .map(|pod| pool.suits(pod, machine.flavor, offering))
                    .collect_vec();
                for (zones, _) in zones.iter_mut().zip(&takes).filter(|(_, takes)| **takes) {
                    zones.insert(&offering.zone);
                }
                // Pools share a reservation, and the offerings of a static pool share its size.
                let reserved = offering.count.map(|count| {
                    ((machine.name(), Some((&offering.zone, &offering.labels))), count.into())
                });
                let stock = pool.spec.replicas.map(|count| ((pool.name, None), count)).or(reserved);
                stocks.extend(stock.filter(|stock| !stocks.contains(stock)));
                let id = stocks.iter().position(|known| Some(*known) == stock);
                let node = Node {
                    price: offering.price + fee - paid.map_or(0.0, |(_, price)| price),
                    room: room(machine.flavor, &pool.most_room(machine, offering)),
                    takes,
                    stock: id.map(|id| Stock { id, count: stocks[id].1 as f64 }),
                };
                for_sale.push((node, Some((pool.name.to_owned(), machine.name().to_owned()))));
            }
        }
        for_sale.sort_by(|(a, _), (b, _)| a.price.total_cmp(&b.price));
        let mut all = Vec::<(Node, _)>::new();
        for (node, name) in for_sale {
            if node.takes.contains(&true) && !all.iter().any(|(other, _)| other.outdoes(&node)) {
                all.push((node, name));
            }
        }

        let mut standing = BTreeMap::<_, Node>::new();
        let mut stand = |host: Host<'_>, flavor: &Flavor| {
            let takes = firsts.iter().map(|pod| host.suits(pod)).collect_vec();
            let stock = Some(Stock { id: stocks.len() + standing.len(), count: 0.0 });
            let node = Node { price: 0.0, room: room(flavor, &host.free), takes, stock };
            let key = (node.room.iter().map(|it| it.to_bits()).collect_vec(), node.takes.clone());
            standing
                .entry(key)
                .or_insert(node)
                .stock
                .iter_mut()
                .for_each(|stock| stock.count += 1.0);
        };
        start.nodes.iter().for_each(|node| stand(model.fixed_host(node), &node.flavor));
        for (host, flavor, offering) in held.iter().filter_map(|node| model.starting_host(node)) {
            sunk += offering.price + fee;
            stand(host, flavor);
        }
        let (nodes, names) =
            all.into_iter().chain(standing.into_values().map(|it| (it, None))).unzip();
        let zones = zones.iter().map(|zones| zones.len() as u64).collect();
        Self { resources, groups, zones, nodes, names, sunk }
    }
}
