//! `nodeclaims.csv`: a row per NodeClaim of every run.

use std::io;

use churnlab_journal::Header;
use churnlab_k8s::Resources;
use churnlab_results::Run;
use churnlab_text::one_line;

use crate::timeline::{Lane, timeline};

pub(crate) fn render(runs: &[(String, Run)]) -> io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let headings = fields(&Header::default(), &Lane::default());
    writer.write_record(headings.iter().map(|(heading, _)| heading))?;
    for (_, run) in runs {
        for lane in timeline(run).lanes {
            writer.write_record(fields(&run.header, &lane).iter().map(|(_, value)| value))?;
        }
    }
    writer.into_inner().map_err(csv::IntoInnerError::into_error)
}

fn fields(header: &Header, lane: &Lane) -> Vec<(String, String)> {
    let number = |value: Option<f64>| value.map(|value| value.to_string()).unwrap_or_default();
    let instance = lane.instance.clone().unwrap_or_default();
    let plain = [
        ("variant", inert(&header.variant)),
        ("karpenter", inert(&header.karpenter)),
        ("run", header.run.to_string()),
        ("nodeclaim", inert(&lane.claim)),
        ("pool", inert(&lane.pool)),
        ("flavor", inert(&instance.flavor)),
        ("zone", inert(&instance.zone)),
        ("capacity_type", inert(&instance.capacity_type)),
        ("node", inert(lane.node.as_deref().unwrap_or_default())),
        ("initial", instance.initial.to_string()),
        ("created", number(Some(lane.created))),
        ("launched", number(lane.launched)),
        ("joined", number(lane.joined)),
        ("used", number(lane.used)),
        ("removed", number(lane.removed)),
        ("removal_reason", lane.removal_reason.unwrap_or_default().to_owned()),
        ("wasted", lane.wasted.to_string()),
        ("price", number(lane.instance.as_ref().map(|instance| instance.price))),
        ("cost", number(Some(lane.cost))),
    ];
    let mut fields: Vec<_> = plain.map(|(heading, value)| (heading.to_owned(), value)).into();
    let figures: [(&str, &Resources); 5] = [
        ("requested", &lane.requests),
        ("claimed_capacity", &lane.claimed.capacity),
        ("claimed_allocatable", &lane.claimed.allocatable),
        ("actual_capacity", &instance.actual.capacity),
        ("actual_allocatable", &instance.actual.allocatable),
    ];
    for resource in ["cpu", "memory"] {
        fields.extend(figures.map(|(name, resources)| {
            (format!("{resource}_{name}"), number(resources.get(resource).map(|q| q.as_f64())))
        }));
    }
    let basis = [
        ("currency", inert(header.currency.as_deref().unwrap_or_default())),
        ("price_estimated", lane.estimated_price.to_string()),
        ("actual_estimated", lane.estimated_figures.to_string()),
    ];
    fields.extend(basis.map(|(heading, value)| (heading.to_owned(), value)));
    fields
}

/// A leading apostrophe keeps a spreadsheet from reading the text as a formula.
fn inert(text: &str) -> String {
    let text = one_line(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}
