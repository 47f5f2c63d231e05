//! One workload's counts, and how a recording names that workload.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::sync::LazyLock;

use churnlab_catalog::cells;
use churnlab_documents::Result;
use churnlab_documents::tree::At;
use churnlab_k8s::kinds::KINDS;
use itertools::Itertools;
use regex::Regex;

/// What Grafana, Prometheus and spreadsheets write where nothing was measured.
const GAPS: [&str; 9] = ["", "-", "null", "nan", "undefined", "n/a", "#n/a", "na", "no data"];
/// Labels that name a workload without saying of what kind, the surest first.
const NAME_LABELS: [&str; 5] =
    ["scaletargetref_name", "workload", "owner_name", "horizontalpodautoscaler", "name"];
const KIND_LABELS: [&str; 4] = ["scaletargetref_kind", "workload_type", "owner_kind", "kind"];
/// Where the scraper has a `namespace` of its own, Prometheus renames the object's.
const NAMESPACE_LABELS: [&str; 2] = ["exported_namespace", "namespace"];

pub(crate) struct Series {
    pub(crate) subject: Subject,
    pub(crate) at: At,
    /// Milliseconds on the recording's clock, each with its count.
    pub(crate) samples: Vec<(i64, u32)>,
}

/// As much as a recording says of a workload. The scenario's manifests settle the rest.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Subject {
    pub(crate) kind: Option<&'static str>,
    pub(crate) namespace: Option<String>,
    pub(crate) name: String,
    /// Prometheus begins a new series whenever any label changes, so one workload may have several.
    pub(crate) is_labelled: bool,
}

impl Subject {
    /// `Kind/namespace/name`, a shorter form of that, or a legend such as `{deployment="web", namespace="shop"}`.
    pub(super) fn of_heading(heading: &str) -> Option<Self> {
        static LABEL: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(\w+)\s*=\s*"?([^",}]*)"#).expect("the pattern is valid")
        });
        if let Some((_, labels)) = heading.to_lowercase().split_once('{') {
            let pairs = LABEL.captures_iter(labels).map(|it| it.extract().1.into());
            return Self::of_labels(&pairs.collect());
        }
        let (kind, namespace, name) = match heading.split('/').map(str::trim).collect_vec()[..] {
            [name] => (None, None, name),
            [first, name] => (scalable(first), scalable(first).is_none().then_some(first), name),
            [kind, namespace, name] => (Some(scalable(kind)?), Some(namespace), name),
            _ => return None,
        };
        // No name in Kubernetes has a capital, though a spreadsheet's heading may.
        let namespace = namespace.map(str::to_lowercase);
        Some(Self { kind, namespace, name: name.to_lowercase(), is_labelled: false })
    }

    /// By the labels of kube-state-metrics, and of the usual recording rules.
    pub(super) fn of_labels(labels: &BTreeMap<&str, &str>) -> Option<Self> {
        let first = |keys: &[&str]| keys.iter().find_map(|key| labels.get(key).copied());
        let mut of_kinds = labels.iter().filter(|(_, name)| !name.is_empty());
        let (kind, name) = of_kinds
            .find_map(|(key, name)| {
                Some((Some(scalable(key).filter(|it| *it != "NodePool")?), *name))
            })
            .or_else(|| Some((first(&KIND_LABELS).and_then(scalable), first(&NAME_LABELS)?)))?;
        let namespace = first(&NAMESPACE_LABELS).map(str::to_owned);
        Some(Self { kind, namespace, name: name.to_owned(), is_labelled: true })
    }
}

impl Display for Subject {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let parts = [self.kind, self.namespace.as_deref(), Some(&self.name)];
        f.write_str(&parts.iter().flatten().join("/"))
    }
}

/// In any case, and in the plural too.
fn scalable(word: &str) -> Option<&'static str> {
    let mut kinds = KINDS.iter().filter(|kind| kind.is_scalable);
    let kind = kinds.find(|it| [it.name, it.plural].iter().any(|it| it.eq_ignore_ascii_case(word)));
    kind.map(|kind| kind.name)
}

pub(super) fn is_gap(cell: &str) -> bool {
    GAPS.iter().any(|gap| gap.eq_ignore_ascii_case(cell))
}

/// None for a gap. `has_decimals` settles whether the mark in `1.000` is for thousands.
pub(super) fn count(cell: &str, has_decimals: bool, at: impl Fn() -> At) -> Result<Option<u32>> {
    let whole = match cell.parse::<u32>() {
        Ok(whole) => f64::from(whole),
        Err(_) if is_gap(cell) => return Ok(None),
        Err(_) => {
            let number = cells::number(cell, has_decimals, &at())?;
            number.number().map_err(|_| at().error(format!("`{cell}` is not a replica count")))?
        }
    };
    if whole.fract() != 0.0 {
        let error = at().error(format!("`{cell}` is not a whole number of replicas"));
        return Err(error.help("if it is an average, put the query in ceil(...)"));
    }
    if whole > f64::from(i32::MAX) {
        return Err(at().error(format!("`{cell}` is more replicas than Kubernetes takes")));
    }
    Ok(Some(whole as u32))
}
