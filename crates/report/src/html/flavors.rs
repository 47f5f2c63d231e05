//! For each flavor that was launched: what was requested, what Karpenter was told, and what was there.

use churnlab_journal::Instance;
use churnlab_journal::history::marked;
use churnlab_k8s::{Quantity, amount};
use churnlab_plan::Unit;
use itertools::Itertools;

use crate::table::with_unit;
use crate::timeline::Lane;

pub(super) struct FlavorRow {
    pub flavor: String,
    pub claims: usize,
    /// Memory, then CPU.
    pub gauges: Vec<Gauge>,
}

pub(super) struct Gauge {
    pub bars: Vec<GaugeBar>,
    /// Where the actual allocatable lies on the bars' scale.
    pub limit: String,
    pub warnings: Vec<String>,
}

pub(super) struct GaugeBar {
    pub name: &'static str,
    pub width: String,
    pub value: String,
}

pub(super) fn rows(lanes: &[Lane]) -> Vec<FlavorRow> {
    let launched = lanes.iter().filter(|lane| !lane.claimed.allocatable.is_empty());
    let launched: Vec<_> =
        launched.filter_map(|lane| Some((lane, lane.instance.as_ref()?))).collect();
    let row = |flavor: &String| {
        let own: Vec<_> =
            launched.iter().filter(|(_, instance)| instance.flavor == *flavor).collect();
        let gauges = [("memory", Unit::Bytes), ("cpu", Unit::Cores)].into_iter().filter_map(
            |(name, unit)| {
                let (lane, instance) =
                    own.iter().rev().max_by_key(|(lane, _)| amount(&lane.requests, name))?;
                Some(gauge(lane, instance, name, unit))
            },
        );
        FlavorRow { flavor: flavor.clone(), claims: own.len(), gauges: gauges.collect() }
    };
    launched.iter().map(|(_, instance)| &instance.flavor).unique().map(row).collect()
}

fn gauge(lane: &Lane, instance: &Instance, resource: &str, unit: Unit) -> Gauge {
    let figures = [&lane.requests, &lane.claimed.allocatable, &instance.actual.allocatable];
    let [requested, advertised, actual] = figures.map(|resources| amount(resources, resource));
    let scale = requested.max(advertised).max(actual).as_f64().max(f64::MIN_POSITIVE);
    let percent = |quantity: Quantity| format!("{:.1}%", 100.0 * quantity.as_f64() / scale);
    let shown = |quantity: Quantity| with_unit(unit.format(quantity.as_f64()), unit);

    let mut warnings = Vec::new();
    if requested > actual {
        warnings.push(format!("the plan exceeds the node by {}", shown(requested - actual)));
    }
    let claimed = amount(&lane.claimed.capacity, resource);
    if claimed < advertised {
        let truth = amount(&instance.actual.capacity, resource);
        warnings.push(format!(
            "the claim reports a capacity of {}, not {}",
            shown(claimed),
            shown(truth)
        ));
    }
    let bars = [("requested", requested), ("advertised", advertised), ("actual", actual)];
    let bars = bars.map(|(name, size)| GaugeBar {
        name,
        width: percent(size),
        value: marked(&shown(size), name == "actual" && lane.estimated_figures),
    });
    Gauge { bars: bars.into(), limit: percent(actual), warnings }
}
