//! Reads Karpenter's metrics, and tells one that has no sample yet from one that can never have any.

use std::collections::BTreeMap;

use churnlab_k8s::labels::Labels;
use churnlab_plan::suggestion;
use churnlab_text::nearest;
use prometheus_parse::{Scrape, Value};

/// The series of a histogram or a summary, beside that of its own name.
const SUFFIXES: [&str; 3] = ["_bucket", "_count", "_sum"];

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Undeclared {
    #[error("this Karpenter declares no metric `{name}`{}", nearest.iter().map(|name| format!("; did you mean `{name}`?")).collect::<String>())]
    Metric { name: String, nearest: Option<String> },
    #[error("the metric `{name}` has no label `{key}`; {}", suggestion(key, keys))]
    Label { name: String, key: String, keys: Vec<String> },
    #[error(
        "`{0}` is a histogram, and has no sample of that name; did you mean `{0}_count` or `{0}_sum`?"
    )]
    Histogram(String),
}

/// Holds the labels and the value of each sample of one metric.
pub(crate) struct Samples(Vec<(prometheus_parse::Labels, f64)>);

impl Samples {
    pub(crate) fn of(exposition: &str, name: &str) -> Self {
        // Without the lines that give types, each bucket and quantile stays a sample of its own.
        let lines = exposition.lines().filter(|line| line.starts_with(name));
        let scrape = Scrape::parse(lines.map(|line| Ok(line.to_owned())));
        let samples = scrape.into_iter().flat_map(|scrape| scrape.samples);
        let own = samples.filter(|sample| sample.metric == name).filter_map(|sample| {
            let Value::Untyped(value) = sample.value else { return None };
            // A quantile of no observations is NaN.
            value.is_finite().then_some((sample.labels, value))
        });
        Self(own.collect())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether they prove that the metric exists, and has these labels.
    pub(crate) fn have_keys(&self, wanted: &Labels) -> bool {
        self.0.iter().any(|(labels, _)| wanted.keys().all(|key| labels.contains_key(key)))
    }

    pub(crate) fn sum_with(&self, wanted: &Labels) -> f64 {
        let matching = self.0.iter().filter(|(labels, _)| {
            wanted.iter().all(|(key, value)| labels.get(key) == Some(value.as_str()))
        });
        matching.fold(0.0, |sum, (_, value)| sum + value)
    }
}

/// The keys of each metric's labels, by its name.
pub(crate) struct Declared<'a>(BTreeMap<&'a str, Vec<&'a str>>);

impl<'a> Declared<'a> {
    /// Each line is a `Desc` of Prometheus's Go client, as that prints it.
    pub(crate) fn parse(descriptions: &'a str) -> Self {
        let description = |line: &'a str| {
            let (name, rest) = line.strip_prefix("Desc{fqName: \"")?.split_once('"')?;
            let (constant, variable) =
                rest.rsplit_once("constLabels: {")?.1.split_once("}, variableLabels: {")?;
            let constant = constant.split(',').filter_map(|pair| Some(pair.split_once('=')?.0));
            let variable = variable.trim_end_matches('}').split(',');
            let variable = variable.map(|key| key.trim_start_matches("c(").trim_end_matches(')'));
            Some((name, constant.chain(variable).filter(|key| !key.is_empty()).collect()))
        };
        Self(descriptions.lines().filter_map(description).collect())
    }

    /// Only the `exposition` says of what type a metric is, and only once that has a sample.
    pub(crate) fn check(
        &self,
        exposition: &str,
        name: &str,
        labels: &Labels,
    ) -> Result<(), Undeclared> {
        let type_of = |family: &str| {
            let heading = format!("# TYPE {family} ");
            exposition.lines().find_map(|line| line.strip_prefix(&heading))
        };
        let of_series = |suffix: &str| {
            let family = name.strip_suffix(suffix)?;
            let may_have_it = match type_of(family) {
                Some(known) => known == "histogram" || known == "summary" && suffix != "_bucket",
                None => !family.ends_with("_total"),
            };
            let keys = self.0.get(family).filter(|_| may_have_it)?.iter().copied();
            Some(keys.chain((suffix == "_bucket").then_some("le")).collect())
        };
        let mut keys: Vec<_> = match self.0.get(name) {
            Some(_) if type_of(name) == Some("histogram") => {
                return Err(Undeclared::Histogram(name.to_owned()));
            }
            Some(keys) => keys.clone(),
            None => SUFFIXES.into_iter().find_map(of_series).ok_or_else(|| Undeclared::Metric {
                name: name.to_owned(),
                nearest: nearest(name, self.0.keys().copied()).map(str::to_owned),
            })?,
        };
        let may_be_a_summary =
            !name.ends_with("_total") && type_of(name).is_none_or(|known| known == "summary");
        let lacks = |key: &&String| {
            !(keys.contains(&key.as_str()) || (may_be_a_summary && *key == "quantile"))
        };
        let Some(key) = labels.keys().find(lacks) else { return Ok(()) };
        keys.sort_unstable();
        let keys = keys.into_iter().map(str::to_owned).collect();
        Err(Undeclared::Label { name: name.to_owned(), key: key.clone(), keys })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EXPOSITION: &str = r#"# HELP claims Claims made.
# TYPE claims counter
claims{pool="a",reason="no room"} 2
claims{pool="ab",reason="drift"} 3
claims{pool="c"} NaN
claims_seconds 40
# TYPE waits histogram
waits_bucket{why="a, \"b\"",le="0.5"} 4
waits_bucket{why="a, \"b\"",le="+Inf"} 1e+06
synced 1
"#;
    const DECLARED: &str = r#"Desc{fqName: "claims", help: "Has {braces}.", constLabels: {}, variableLabels: {pool,c(reason)}}
Desc{fqName: "drains_total", help: "", constLabels: {build="1"}, variableLabels: {pool}}
Desc{fqName: "waits", help: "", constLabels: {}, variableLabels: {}}
"#;

    fn labels(pairs: &[(&str, &str)]) -> Labels {
        pairs.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect()
    }

    #[test]
    fn samples_are_summed_by_exact_name_and_labels() {
        let sum = |name, pairs: &[_]| Samples::of(EXPOSITION, name).sum_with(&labels(pairs));
        assert_eq!(sum("claims", &[]), 5.0);
        assert_eq!(sum("claims", &[("pool", "a")]), 2.0);
        assert_eq!(sum("claims", &[("pool", "a"), ("reason", "drift")]), 0.0);
        assert_eq!(sum("synced", &[]), 1.0);
        assert_eq!(sum("waits_bucket", &[("le", "0.5"), ("why", "a, \"b\"")]), 4.0);
        assert_eq!(sum("waits_bucket", &[("le", "+Inf")]), 1e6);
    }

    #[test]
    fn a_metric_without_a_sample_is_told_from_one_that_was_never_declared() {
        for (name, key, refusal) in [
            ("drains_total", "pool", None),
            ("drains_total", "build", None),
            ("claims", "reason", None),
            ("waits_bucket", "le", None),
            ("drains", "pool", Some("did you mean `drains_total`?")),
            ("drains_total", "pol", Some("did you mean `pool`?")),
            ("drains_total", "reason", Some("the choices are build, pool")),
            ("claims_count", "pool", Some("declares no metric")),
            ("waits_count", "le", Some("has no label `le`")),
            ("waits", "le", Some("is a histogram")),
        ] {
            let checked = Declared::parse(DECLARED).check(EXPOSITION, name, &labels(&[(key, "x")]));
            match (checked.map_err(|error| error.to_string()), refusal) {
                (Ok(()), None) => {}
                (Err(said), Some(words)) if said.contains(words) => {}
                (checked, _) => panic!("{name} with {key}: {checked:?}"),
            }
        }
    }
}
