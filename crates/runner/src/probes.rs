//! Numbers read from the cluster itself: objects, Events, and Karpenter's log and metrics.

use churnlab_journal::MOST_COUNTED;
use churnlab_scenario::{Labels, ObjectRef, Probe};

use crate::CANARY_PREFIX;
use crate::Error;
use crate::lab::Lab;

/// A probe's value, and the first of the objects that it counted.
pub(crate) struct Probed {
    pub(crate) value: f64,
    pub(crate) objects: Vec<String>,
}

impl Probed {
    fn of<T>(all: &[T], object: impl Fn(&T) -> Option<String>) -> Self {
        Self {
            value: all.len() as f64,
            objects: all.iter().filter_map(object).take(MOST_COUNTED).collect(),
        }
    }

    fn bare(value: f64) -> Self {
        Self { value, objects: Vec::new() }
    }
}

impl Lab<'_> {
    pub(crate) async fn probe(&self, probe: &Probe, origin: &str) -> Result<Probed, Error> {
        Ok(match probe {
            Probe::Objects { selection, fields } => {
                let mut found = self.api.select(selection, origin).await?;
                found.retain(|it| {
                    !it.name().starts_with(CANARY_PREFIX)
                        && fields.iter().all(|test| test.passes(&it.object))
                });
                Probed::of(&found, |it| {
                    let namespace = it.object["metadata"]["namespace"].as_str().map(str::to_owned);
                    Some(
                        ObjectRef {
                            kind: selection.kind.clone(),
                            namespace,
                            name: it.name().to_owned(),
                        }
                        .to_string(),
                    )
                })
            }
            Probe::Events { .. } => self.log.with_tally(|tally| {
                Probed::of(&tally.matching_events(probe).unwrap_or_default(), |event| {
                    Some(event.object())
                })
            }),
            Probe::Finding { .. } => {
                let findings =
                    self.log.with_tally(|tally| tally.findings(probe)).unwrap_or_default();
                Probed::of(&findings, |finding| finding.evidence.objects.first().cloned())
            }
            Probe::Log { pattern } => Probed::bare(self.log_counts.count(pattern, origin)? as f64),
            Probe::Prometheus { name, labels } => {
                let samples = samples(&self.cluster.karpenter_metrics().await?, name);
                if samples.is_empty() {
                    self.log
                        .notice(format!("Karpenter had no sample of {name}, which was read as 0."));
                }
                Probed::bare(sum_with_labels(&samples, labels))
            }
        })
    }
}

/// Each sample of one metric: its labels as `,key="value",`, and its value.
fn samples(exposition: &str, name: &str) -> Vec<(String, f64)> {
    let sample = |line: &str| {
        let (labels, value) = line.strip_prefix(name)?.rsplit_once(' ')?;
        let labels =
            if labels.is_empty() { labels } else { labels.strip_prefix('{')?.strip_suffix('}')? };
        // A quantile of no observations is NaN.
        let value = value.parse().ok().filter(|it: &f64| it.is_finite())?;
        Some((format!(",{labels},"), value))
    };
    exposition.lines().filter_map(sample).collect()
}

fn sum_with_labels(samples: &[(String, f64)], wanted: &Labels) -> f64 {
    let escape = |value: &str| value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    let wanted: Vec<_> =
        wanted.iter().map(|(key, value)| format!(",{key}=\"{}\",", escape(value))).collect();
    let matching =
        samples.iter().filter(|(labels, _)| wanted.iter().all(|label| labels.contains(label)));
    matching.fold(0.0, |sum, (_, value)| sum + value)
}

#[cfg(test)]
mod tests {
    use super::*;

    const EXPOSITION: &str = r#"# HELP claims Claims made.
claims{pool="a",reason="no room"} 2
claims{pool="ab",reason="drift"} 3
claims{pool="c"} NaN
claims_seconds 40
synced 1
"#;

    #[test]
    fn samples_are_summed_by_exact_name_and_labels() {
        let sum = |name, labels: &[(&str, &str)]| {
            let labels =
                labels.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
            sum_with_labels(&samples(EXPOSITION, name), &labels)
        };
        assert_eq!(sum("claims", &[]), 5.0);
        assert_eq!(sum("claims", &[("pool", "a")]), 2.0);
        assert_eq!(sum("claims", &[("pool", "a"), ("reason", "drift")]), 0.0);
        assert_eq!(sum("synced", &[]), 1.0);
    }
}
