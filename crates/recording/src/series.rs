//! One workload's counts or load, and how a recording names that workload.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::sync::LazyLock;

use churnlab_documents::limits::RECORDED_SERIES;
use churnlab_documents::tree::At;
use churnlab_fields::stand_ins::{SCALED_OBJECT, stand_in_name};
use churnlab_k8s::autoscaler::{AUTOSCALER, USED_RESOURCES};
use churnlab_k8s::kinds::KINDS;
use itertools::Itertools;
use regex::Regex;

/// Labels that name a workload without saying of what kind, the surest first.
const NAME_LABELS: [&str; 5] =
    ["scaletargetref_name", "workload", "owner_name", "horizontalpodautoscaler", "name"];
const KIND_LABELS: [&str; 4] = ["scaletargetref_kind", "workload_type", "owner_kind", "kind"];
/// Where the scraper has a `namespace` of its own, Prometheus renames the object's.
const NAMESPACE_LABELS: [&str; 2] = ["exported_namespace", "namespace"];

const CLUSTER_LABELS: [&str; 3] = ["cluster", "cluster_name", "k8s_cluster_name"];

pub struct Series {
    pub subject: Subject,
    pub at: At,
    /// Milliseconds on the recording's clock, each with its value.
    pub samples: Vec<(i64, f64)>,
}

/// What the values of a series are.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Measure {
    Replicas,
    /// The load of this name.
    Metric(String),
    /// The load of the one metric that an autoscaler has.
    OfAutoscaler,
}

impl Measure {
    /// Reads the words of a heading, such as `CPU (cores)`.
    pub fn named(words: &str) -> Self {
        let first = words.split([' ', '(', ')', '[', ']']).find(|word| !word.is_empty());
        let first = first.unwrap_or_default();
        match first.to_lowercase().as_str() {
            "replicas" => Self::Replicas,
            "cpu" | "cores" => Self::Metric("cpu".to_owned()),
            "memory" => Self::Metric("memory".to_owned()),
            _ => Self::Metric(first.to_owned()),
        }
    }

    pub fn name(&self) -> &str {
        if let Self::Metric(name) = self { name } else { "" }
    }
}

/// As much as a recording says of a workload. The scenario's manifests settle the rest.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Subject {
    pub kind: Option<&'static str>,
    pub namespace: Option<String>,
    pub name: String,
    pub measure: Measure,
    pub cluster: Option<String>,
    /// Prometheus begins a new series whenever any label changes, so one workload may have several.
    pub is_labelled: bool,
}

impl Subject {
    /// Reads `Kind/namespace/name`, a shorter form of that, or a legend such as `{deployment="web", namespace="shop"}`.
    /// A name may be followed by its measure, as in `web:cpu` or `web (cpu)`.
    pub(crate) fn of_heading(heading: &str, usual: &Measure) -> Option<Self> {
        static LABEL: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(\w+)\s*=\s*"?([^",}]*)"#).expect("the pattern is valid")
        });
        if let Some((metric, labels)) = heading.to_lowercase().split_once('{') {
            let pairs = LABEL.captures_iter(labels).map(|it| it.extract().1.into());
            return Self::of_labels(
                &[("__name__", metric)].into_iter().chain(pairs).collect(),
                usual,
            );
        }
        let (path, suffix) = heading.split_once([':', '(', '[']).unwrap_or((heading, ""));
        let (written, namespace, last) = match path.split('/').map(str::trim).collect_vec()[..] {
            [name] => (None, None, name),
            [first, name] if kind_named(first).is_some() => (Some(first), None, name),
            [namespace, name] => (None, Some(namespace), name),
            [kind, namespace, name] => (Some(kind), Some(namespace), name),
            _ => return None,
        };
        let (name, suffix) = last.split_once(' ').unwrap_or((last, suffix));
        let kind = written.map_or(Some(None), |word| kind_named(word).map(Some))?;
        // No name in Kubernetes has a capital, though a spreadsheet's heading may.
        let (namespace, name) = (namespace.map(str::to_lowercase), name.to_lowercase());
        let is_keda = written.is_some_and(|word| word.eq_ignore_ascii_case(SCALED_OBJECT));
        let measure = match suffix.trim() {
            "" if is_keda => Measure::OfAutoscaler,
            "" => usual.clone(),
            words => Measure::named(words),
        };
        let name = if is_keda { stand_in_name(SCALED_OBJECT, &name).1 } else { name };
        Some(Self { kind, namespace, name, measure, cluster: None, is_labelled: false })
    }

    /// By the labels of kube-state-metrics, and of the usual recording rules.
    pub(crate) fn of_labels(labels: &BTreeMap<&str, &str>, usual: &Measure) -> Option<Self> {
        let first = |keys: &[&str]| keys.iter().find_map(|key| labels.get(key).copied());
        let mut of_kinds = labels.iter().filter(|(_, name)| !name.is_empty());
        let (kind, name) = of_kinds
            .find_map(|(key, name)| {
                Some((Some(scalable(key).filter(|it| *it != "NodePool")?), *name))
            })
            .or_else(|| Some((first(&KIND_LABELS).and_then(scalable), first(&NAME_LABELS)?)))?;
        let is_used = |resource: &&str| {
            first(&["resource"]) == Some(resource)
                || first(&["__name__"]).is_some_and(|name| name.contains(&format!("{resource}_")))
        };
        Some(Self {
            kind,
            namespace: first(&NAMESPACE_LABELS).map(str::to_owned),
            name: name.to_owned(),
            measure: USED_RESOURCES
                .into_iter()
                .find(is_used)
                .map_or_else(|| usual.clone(), Measure::named),
            cluster: first(&CLUSTER_LABELS).map(str::to_owned),
            is_labelled: true,
        })
    }

    pub(crate) fn with_measure(&self) -> String {
        match &self.measure {
            Measure::Replicas => self.to_string(),
            load @ (Measure::Metric(_) | Measure::OfAutoscaler) => {
                format!("{self}:{}", load.name())
            }
        }
    }
}

impl Display for Subject {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let parts = [self.kind, self.namespace.as_deref(), Some(&self.name)];
        f.write_str(&parts.iter().flatten().join("/"))
    }
}

/// The word may be in any case, and in the plural too.
fn scalable(word: &str) -> Option<&'static str> {
    let word = if word.eq_ignore_ascii_case("rollout") { "Deployment" } else { word };
    let mut kinds = KINDS.iter().filter(|kind| kind.is_scalable);
    let kind = kinds.find(|it| [it.name, it.plural].iter().any(|it| it.eq_ignore_ascii_case(word)));
    kind.map(|kind| kind.name)
}

/// A heading may name a workload by its autoscaler.
fn kind_named(word: &str) -> Option<&'static str> {
    let is_autoscaler = [AUTOSCALER, SCALED_OBJECT].iter().any(|it| it.eq_ignore_ascii_case(word));
    scalable(word).or(is_autoscaler.then_some(AUTOSCALER))
}

/// Each series takes far more memory than its text does.
pub(crate) fn check_count(series: usize, at: &At) -> churnlab_documents::Result<()> {
    if series > RECORDED_SERIES {
        let error = at.error(format!("over the limit of {RECORDED_SERIES} series"));
        return Err(error.without_excerpt().help("sum the query by workload"));
    }
    Ok(())
}
