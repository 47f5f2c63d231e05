//! A lower bound on what nodes cost that hold given pods.
//!
//! Give each pod any worth, and scale the worths until no node can hold more than its price. Their sum is then a lower bound.
//! A linear programme over fillings of nodes proposes the worths, so its own accuracy never makes the bound untrue.

use std::collections::BTreeMap;

use itertools::Itertools;
use microlp::{ComparisonOp, OptimizationDirection, Problem, SolveOptions};

/// The search for fillings ends once the bound is this near to the cost of those that it has.
const NEAR: f64 = 0.995;
const MOST_ROUNDS: usize = 40;
const FILLINGS_A_ROUND: usize = 20;
const MOST_BRANCHES: u64 = 100;
/// The worths swing from round to round, unless they stay this near to the best so far.
const STEADYING: f64 = 0.7;
/// Sizes are rounded down until there are no more kinds of pod than this.
const MOST_KINDS: usize = 80;
const GRAINS: [f64; 6] = [1.0, 1.03, 1.1, 1.25, 1.5, 2.0];
const TINY: f64 = 1e-7;
const ANY: (f64, f64) = (0.0, f64::INFINITY);

#[derive(Debug, Clone)]
pub(super) struct Pods {
    /// It has an amount for each resource, as a node's room has.
    pub(super) size: Vec<f64>,
    /// A mean over time may have a fraction.
    pub(super) count: f64,
    pub(super) most_per_node: u64,
    /// Pods of one group may run on the same nodes.
    pub(super) group: usize,
}

#[derive(Debug, Clone)]
pub(super) struct Node {
    pub(super) price: f64,
    pub(super) room: Vec<f64>,
    /// This says for each group whether it may run here.
    pub(super) takes: Vec<bool>,
    pub(super) stock: Option<Stock>,
}

/// No more than so many can be had of all the nodes that have this stock.
#[derive(Debug, Clone, Copy)]
pub(super) struct Stock {
    pub(super) id: usize,
    pub(super) count: f64,
}

pub(super) struct Packing {
    pub(super) cost: f64,
    /// The cheapest fillings that were found take so many of each node.
    pub(super) bought: Vec<f64>,
    /// This says of each kind of pod whether it was left out, as the nodes cannot hold it.
    pub(super) is_homeless: Vec<bool>,
}

#[derive(Clone, PartialEq)]
struct Filling {
    node: usize,
    pods: Vec<u64>,
}

/// The best use of the fillings so far.
struct Purchase {
    cost: f64,
    worths: Vec<f64>,
    /// By node: its price, and more if its stock runs out.
    prices: Vec<f64>,
    bought: Vec<f64>,
    leaves_pods_out: bool,
}

impl Node {
    fn copies(&self, pods: &Pods) -> u64 {
        let most = if self.takes[pods.group] { pods.most_per_node } else { 0 };
        copies(&pods.size, &self.room).min(most)
    }

    /// Whether nobody would buy the other, as this one can always be had.
    pub(super) fn outdoes(&self, other: &Self) -> bool {
        self.stock.is_none()
            && self.price <= other.price
            && self.room.iter().zip(&other.room).all(|(own, its)| own >= its)
            && self.takes.iter().zip(&other.takes).all(|(own, its)| own >= its)
    }
}

fn copies(size: &[f64], room: &[f64]) -> u64 {
    let each = size.iter().zip(room).filter(|(size, _)| **size > 0.0);
    each.map(|(size, room)| (room / size + TINY) as u64).min().unwrap_or(u64::MAX)
}

fn dot(one: impl IntoIterator<Item = f64>, other: &[f64]) -> f64 {
    one.into_iter().zip(other).map(|(a, b)| a * b).sum()
}

fn worth(pods: &[u64], worths: &[f64]) -> f64 {
    dot(pods.iter().map(|count| *count as f64), worths)
}

pub(super) fn least_cost(pods: &[Pods], nodes: &[Node]) -> Result<Packing, microlp::Error> {
    let is_held = |pods: &Pods, by_scarce: bool| {
        nodes.iter().any(|node| (by_scarce || node.stock.is_none()) && node.copies(pods) > 0)
    };
    let held = |by_scarce| {
        pods.iter().filter(|it| it.count > 0.0 && is_held(it, by_scarce)).cloned().collect_vec()
    };
    let (as_liquid, rates) = liquid(&held(false), nodes)?;
    let (mut cost, mut purchase) = in_whole_pods(&held(true), nodes, &rates)?;
    let is_stock_enough = !purchase.leaves_pods_out;
    if !is_stock_enough {
        (cost, purchase) = in_whole_pods(&held(false), nodes, &rates)?;
    }
    let is_homeless =
        pods.iter().map(|it| it.count > 0.0 && !is_held(it, is_stock_enough)).collect();
    Ok(Packing { cost: cost.max(as_liquid), bought: purchase.bought, is_homeless })
}

fn stocks(nodes: &[Node]) -> impl Iterator<Item = Stock> {
    nodes.iter().filter_map(|node| node.stock).unique_by(|stock| stock.id)
}

/// The cost if pods could be poured into nodes, and what a unit of each resource is then worth to each group.
fn liquid(pods: &[Pods], nodes: &[Node]) -> Result<(f64, Vec<Vec<f64>>), microlp::Error> {
    let Some(Node { room, takes, .. }) = nodes.first() else { return Ok((0.0, Vec::new())) };
    // Bytes and cores are far apart, which a solver takes badly.
    let largest = |resource: usize| nodes.iter().map(|it| it.room[resource]).fold(TINY, f64::max);
    let units = (0..room.len()).map(largest).collect_vec();
    let mut wanted = vec![vec![0.0; room.len()]; takes.len()];
    for Pods { size, count, group, .. } in pods {
        for ((total, size), unit) in wanted[*group].iter_mut().zip(size).zip(&units) {
            *total += count * size / unit;
        }
    }
    let mut problem = Problem::new(OptimizationDirection::Maximize);
    let mut rate = |total: &f64| (*total > 0.0).then(|| problem.add_var(*total, ANY));
    let rates = wanted.iter().map(|all| all.iter().map(&mut rate).collect_vec()).collect_vec();
    let premiums: BTreeMap<_, _> =
        stocks(nodes).map(|it| (it.id, problem.add_var(-it.count, ANY))).collect();
    for node in nodes {
        let own = units.iter().map(|_| problem.add_var(0.0, ANY)).collect_vec();
        let room = node.room.iter().zip(&units).map(|(room, unit)| room / unit);
        let mut full = own.iter().copied().zip(room).collect_vec();
        full.extend(node.stock.map(|stock| (premiums[&stock.id], -1.0)));
        problem.add_constraint(full, ComparisonOp::Le, node.price);
        for (of_group, _) in rates.iter().zip(&node.takes).filter(|(_, takes)| **takes) {
            for (rate, own) in of_group.iter().zip(&own).filter_map(|(it, own)| it.zip(Some(*own)))
            {
                problem.add_constraint([(rate, 1.0), (own, -1.0)], ComparisonOp::Le, 0.0);
            }
        }
    }
    let solution = solve(&problem)?;
    let per_unit = |all: &Vec<Option<_>>| {
        let value = |(rate, unit): (&Option<_>, &f64)| rate.map_or(0.0, |it| solution[it] / unit);
        all.iter().zip(&units).map(value).collect()
    };
    Ok((solution.objective(), rates.iter().map(per_unit).collect()))
}

fn solve(problem: &Problem) -> Result<microlp::Solution, microlp::Error> {
    Ok(problem.solve()?.into_solution().expect("only a limit interrupts the solver"))
}

/// Smaller pods, and a limit that several kinds share, can only be cheaper.
fn few_kinds(pods: &[Pods]) -> Vec<Pods> {
    let mut kinds = Vec::<Pods>::new();
    for grain in GRAINS {
        let rounded = |amount: &f64| match grain > 1.0 && *amount > 0.0 {
            true => grain.powf(amount.log(grain).floor()).min(*amount),
            false => *amount,
        };
        let key = |pods: &&Pods| {
            let is_held_apart = (pods.most_per_node as f64) < pods.count;
            let limit = is_held_apart.then(|| (pods.most_per_node, pods.count.ceil() as u64));
            (pods.group, limit, pods.size.iter().map(|it| rounded(it).to_bits()).collect_vec())
        };
        let joined = |mut all: Pods, more: Pods| {
            all.size.iter_mut().zip(more.size).for_each(|(own, its)| *own = own.min(its));
            let most_per_node = all.most_per_node.saturating_add(more.most_per_node);
            Pods { count: all.count + more.count, most_per_node, ..all }
        };
        let alike = pods.iter().sorted_by_cached_key(key).chunk_by(key);
        kinds = alike.into_iter().filter_map(|(_, all)| all.cloned().reduce(joined)).collect();
        if kinds.len() <= MOST_KINDS {
            break;
        }
    }
    kinds
}

fn in_whole_pods(
    pods: &[Pods],
    nodes: &[Node],
    rates: &[Vec<f64>],
) -> Result<(f64, Purchase), microlp::Error> {
    let pods = &few_kinds(pods)[..];
    let of_one_kind = |(kind, own): (usize, &Pods)| {
        let each = |node: &usize| nodes[*node].price / nodes[*node].copies(own) as f64;
        let fit = (0..nodes.len()).filter(|it| nodes[*it].copies(own) > 0);
        let node = fit
            .filter(|it| nodes[*it].stock.is_none())
            .min_by(|a, b| each(a).total_cmp(&each(b)))?;
        let mut filling = Filling { node, pods: vec![0; pods.len()] };
        filling.pods[kind] = nodes[node].copies(own);
        Some(filling)
    };
    let mut fillings = pods.iter().enumerate().filter_map(of_one_kind).collect_vec();
    let mut best = pods.iter().map(|it| dot(it.size.clone(), &rates[it.group])).collect_vec();
    let (mut bound, first) = appraise(pods, nodes, &best, false)?;
    fillings.extend(first);
    let mut purchase = buy(pods, nodes, &fillings)?;
    for _ in 0..MOST_ROUNDS {
        let known = fillings.len();
        for (steadying, is_exact) in [(STEADYING, false), (0.0, false), (0.0, true)] {
            if fillings.len() > known || bound >= purchase.cost * NEAR {
                break;
            }
            let between = |(old, new): (&f64, &f64)| steadying * old + (1.0 - steadying) * new;
            let worths = best.iter().zip(&purchase.worths).map(between).collect_vec();
            let (proven, found) = appraise(pods, nodes, &worths, is_exact)?;
            if proven > bound {
                (bound, best) = (proven, worths);
            }
            let gain = |it: &Filling| {
                worth(&it.pods, &purchase.worths) / (purchase.prices[it.node] + TINY)
            };
            let better = found.into_iter().filter(|it| gain(it) > 1.0 + TINY);
            let better = better.sorted_by(|a, b| gain(b).total_cmp(&gain(a)));
            fillings.extend(better.take(FILLINGS_A_ROUND));
        }
        if fillings.len() == known {
            return Ok((bound, purchase));
        }
        purchase = buy(pods, nodes, &fillings)?;
    }
    Ok((bound.max(appraise(pods, nodes, &best, true)?.0), purchase))
}

fn buy(pods: &[Pods], nodes: &[Node], fillings: &[Filling]) -> Result<Purchase, microlp::Error> {
    let mut problem = Problem::new(OptimizationDirection::Minimize);
    let uses = fillings.iter().map(|it| problem.add_var(nodes[it.node].price, ANY)).collect_vec();
    let used = || fillings.iter().zip(uses.iter().copied());
    // A pod may go without a node for a fine, so that there is an answer before there are fillings.
    let fine = 10.0 * nodes.iter().map(|node| node.price).fold(TINY, f64::max);
    let homeless = pods.iter().map(|_| problem.add_var(fine, ANY)).collect_vec();
    let mut cover = |(kind, pods): (usize, &Pods)| {
        let holding = used().filter(|(filling, _)| filling.pods[kind] > 0);
        let held = holding.map(|(filling, var)| (var, filling.pods[kind] as f64));
        let all = held.chain([(homeless[kind], 1.0)]).collect_vec();
        problem.add_constraint(all, ComparisonOp::Ge, pods.count)
    };
    let covers = pods.iter().enumerate().map(&mut cover).collect_vec();
    let limit = |Stock { id, count }| {
        let own = used().filter(|(it, _)| nodes[it.node].stock.is_some_and(|its| its.id == id));
        (
            id,
            problem.add_constraint(
                own.map(|(_, var)| (var, 1.0)).collect_vec(),
                ComparisonOp::Le,
                count,
            ),
        )
    };
    let limits: BTreeMap<_, _> = stocks(nodes).map(limit).collect();
    let solution = solve(&problem)?;
    let dual = |constraint| solution.dual(constraint).unwrap_or_default();
    let mut bought = vec![0.0; nodes.len()];
    used().for_each(|(filling, var)| bought[filling.node] += solution[var]);
    Ok(Purchase {
        cost: solution.objective(),
        worths: covers.into_iter().map(|cover| dual(cover).max(0.0)).collect(),
        prices: nodes
            .iter()
            .map(|it| it.price - it.stock.map_or(0.0, |it| dual(limits[&it.id])))
            .collect(),
        bought,
        leaves_pods_out: homeless.iter().any(|var| solution[*var] > TINY),
    })
}

/// The bound that these worths prove, and a good filling of each node.
fn appraise(
    pods: &[Pods],
    nodes: &[Node],
    worths: &[f64],
    is_exact: bool,
) -> Result<(f64, Vec<Filling>), microlp::Error> {
    let (mut fillings, mut most) = (Vec::new(), Vec::new());
    for (index, node) in nodes.iter().enumerate() {
        let (mut at_most, mut filling) = fill(pods, node, worths, false)?;
        if is_exact && at_most > node.price.max(worth(&filling, worths) / NEAR) {
            let (proven, other) = fill(pods, node, worths, true)?;
            at_most = at_most.min(proven);
            if worth(&other, worths) > worth(&filling, worths) {
                filling = other;
            }
        }
        fillings.push(Filling { node: index, pods: filling });
        most.push((node, at_most));
    }
    let plentiful = most.iter().filter(|(node, most)| node.stock.is_none() && *most > 0.0);
    let largest = plentiful.map(|(node, most)| node.price / most).reduce(f64::min).unwrap_or(1.0);
    let proven = |scale: f64| {
        let bargain = |Stock { id, count }| {
            let own = most.iter().filter(|(node, _)| node.stock.is_some_and(|its| its.id == id));
            count * own.map(|(node, most)| scale * most - node.price).fold(0.0, f64::max)
        };
        scale * dot(pods.iter().map(|it| it.count), worths)
            - stocks(nodes).map(bargain).sum::<f64>()
    };
    Ok((proven(largest).max(proven(largest.min(1.0))).max(0.0), fillings))
}

/// The most that one node's pods can be worth, and a filling that comes near to it.
fn fill(
    pods: &[Pods],
    node: &Node,
    worths: &[f64],
    is_exact: bool,
) -> Result<(f64, Vec<u64>), microlp::Error> {
    let mut problem = Problem::new(OptimizationDirection::Maximize);
    let fitting = pods.iter().enumerate().filter(|(_, pods)| node.copies(pods) > 0).collect_vec();
    let mut variable = |&(kind, pods): &(usize, &Pods)| match is_exact {
        true => problem.add_integer_var(worths[kind], (0.0, node.copies(pods) as f64)),
        false => problem.add_var(worths[kind], (0.0, node.copies(pods) as f64)),
    };
    let variables = fitting.iter().map(&mut variable).collect_vec();
    for (resource, room) in node.room.iter().enumerate().filter(|(_, room)| **room > 0.0) {
        let shares = fitting.iter().map(|(_, pods)| pods.size[resource] / room);
        let all = variables.iter().copied().zip(shares).collect_vec();
        problem.add_constraint(all, ComparisonOp::Le, 1.0 + TINY);
    }
    let mut options = SolveOptions::default();
    options.node_limit = Some(MOST_BRANCHES);
    let mut filling = vec![0; pods.len()];
    let Ok(solution) = problem.solve_with(options)?.into_solution() else {
        return Ok((f64::INFINITY, filling));
    };
    let proven = if is_exact { solution.stats().best_bound } else { Some(solution.objective()) };

    let mut room = node.room.clone();
    let mut add = |kind: usize, wanted: u64| {
        let Pods { size, most_per_node, .. } = &pods[kind];
        let more = wanted.min(most_per_node - filling[kind]).min(copies(size, &room));
        room.iter_mut().zip(size).for_each(|(room, size)| *room -= more as f64 * size);
        filling[kind] += more;
    };
    fitting.iter().zip(&variables).for_each(|(it, var)| add(it.0, (solution[*var] + TINY) as u64));
    let dearest_first = fitting.iter().sorted_by(|a, b| worths[b.0].total_cmp(&worths[a.0]));
    dearest_first.for_each(|(kind, _)| add(*kind, u64::MAX));
    Ok((proven.unwrap_or(f64::INFINITY), filling))
}

#[cfg(test)]
mod tests;
