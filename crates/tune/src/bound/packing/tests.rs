use std::collections::HashMap;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::*;

fn made_up(seed: u64, most_of_a_kind: u64) -> (Vec<Pods>, Vec<Node>) {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let mut pods = |_| {
        let count = rng.random_range(most_of_a_kind / 3..=most_of_a_kind);
        let size = [rng.random_range(0.3..3.5), rng.random_range(0.3e9..7e9)];
        let most_per_node = if rng.random_bool(0.2) { 1 } else { count };
        Pods {
            size: size.into(),
            count: count as f64,
            most_per_node,
            group: rng.random_range(0..2),
        }
    };
    let pods = (0..3).map(&mut pods).collect();
    let node = |index: usize| {
        let cores = [4.0, 4.0, 2.0, 8.0, 4.0][index];
        let memory = cores * [2e9, 4e9][rng.random_range(0..2)];
        let stock = (index == 4).then(|| Stock { id: 0, count: rng.random_range(0..3).into() });
        let price = (cores * 0.03 + memory * 4e-12) * rng.random_range(0.8..1.2);
        Node {
            price: if stock.is_some() { 0.0 } else { price },
            room: vec![cores - 0.3, memory - 0.8e9],
            takes: vec![index == 0 || rng.random_bool(0.8), index == 0 || rng.random_bool(0.5)],
            stock,
        }
    };
    (pods, (0..5).map(node).collect())
}

type Left = (Vec<u64>, u64);

/// Tries every filling for the next node. Gives the cost, and the number of nodes.
fn optimum(
    left: Left,
    fillings: &[(&Node, Vec<u64>)],
    known: &mut HashMap<Left, (f64, usize)>,
) -> (f64, usize) {
    let Some(first) = left.0.iter().position(|count| *count > 0) else { return (0.0, 0) };
    if let Some(answer) = known.get(&left) {
        return *answer;
    }
    let mut best = (f64::INFINITY, 0);
    for (node, pods) in fillings.iter().filter(|(_, pods)| pods[first] > 0) {
        let Some(stock) = left.1.checked_sub(node.stock.is_some().into()) else { continue };
        let rest = left.0.iter().zip(pods).map(|(left, placed)| left.saturating_sub(*placed));
        let (cost, count) = optimum((rest.collect(), stock), fillings, known);
        if cost + node.price < best.0 {
            best = (cost + node.price, count + 1);
        }
    }
    known.insert(left, best);
    best
}

fn exact(pods: &[Pods], nodes: &[Node]) -> (f64, usize) {
    let mut fillings = Vec::new();
    for node in nodes {
        let most = |it: &Pods| if node.takes[it.group] { it.most_per_node.min(26) } else { 0 };
        let fits = |counts: &[u64]| {
            let used =
                |at| pods.iter().zip(counts).map(|(it, n)| it.size[at] * *n as f64).sum::<f64>();
            (0..2).all(|resource| used(resource) <= node.room[resource])
        };
        let is_full = |counts: &Vec<u64>| {
            (0..pods.len()).all(|kind| {
                let mut more = counts.clone();
                more[kind] += 1;
                more[kind] > most(&pods[kind]) || !fits(&more)
            })
        };
        let all = pods.iter().map(|it| 0..=most(it)).multi_cartesian_product();
        fillings.extend(all.filter(|it| fits(it) && is_full(it)).map(|it| (node, it)));
    }
    let counts = pods.iter().map(|it| it.count as u64).collect();
    optimum((counts, nodes[4].stock.unwrap().count as u64), &fillings, &mut HashMap::new())
}

#[test]
fn the_bound_is_never_above_the_optimum_and_within_a_tenth_of_it_from_a_dozen_nodes_on() {
    let mut large = 0;
    for (seed, most_of_a_kind) in (0..240).zip([3, 6, 18].into_iter().cycle()) {
        let (pods, nodes) = made_up(seed, most_of_a_kind);
        let (bound, (cost, count)) =
            (least_cost(&pods, &nodes).unwrap().cost, exact(&pods, &nodes));
        assert!(bound <= cost + 1e-6, "seed {seed}: {bound} is above {cost}");
        assert!(count < 12 || bound >= 0.9 * cost, "seed {seed}: {bound} is far from {cost}");
        large += usize::from(count >= 12);
    }
    assert!(large >= 30, "only {large} clusters had a dozen nodes");
}

#[test]
fn pods_that_no_node_holds_are_left_out_and_those_on_scarce_nodes_take_their_room() {
    let pods = |size, count: u64, group| Pods {
        size: vec![size],
        count: count as f64,
        most_per_node: count,
        group,
    };
    let nodes = [
        Node { price: 1.0, room: vec![4.0], takes: vec![true, false], stock: None },
        Node {
            price: 0.0,
            room: vec![4.0],
            takes: vec![true, true],
            stock: Some(Stock { id: 0, count: 1.0 }),
        },
    ];
    let cost = |all: &[Pods]| (least_cost(all, &nodes).unwrap().cost * 100.0).round() / 100.0;
    assert_eq!(cost(&[pods(3.0, 3, 0), pods(9.0, 5, 0)]), 2.0);
    assert_eq!(cost(&[pods(3.0, 3, 0), pods(3.0, 1, 1)]), 3.0);
    assert_eq!(cost(&[pods(3.0, 3, 0), pods(3.0, 50, 1)]), 2.0);
    assert_eq!(cost(&[]), 0.0);
}

#[test]
fn a_thousand_sizes_are_rounded_down_and_still_bound_closely() {
    let pods = |index| Pods {
        size: vec![0.1 + f64::from(index) / 1e3],
        count: 1.0,
        most_per_node: 1,
        group: 0,
    };
    let node = Node { price: 1.0, room: vec![16.0], takes: vec![true], stock: None };
    let cost = least_cost(&(0..1000).map(pods).collect_vec(), &[node]).unwrap().cost;
    assert!((cost - 599.5 / 16.0).abs() < 1e-3, "{cost}");
}
