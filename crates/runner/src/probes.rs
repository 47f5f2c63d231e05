//! Numbers read from the cluster itself: objects, Events, and Karpenter's log and metrics.

use std::collections::HashMap;

use churnlab_diagnosis::{Finding, diagnose, matching};
use churnlab_journal::MOST_COUNTED;
use churnlab_k8s::labels::Labels;
use churnlab_plan::{ObjectRef, Probe, Selection};

use crate::lab::Lab;
use crate::prometheus::{Declared, Samples};
use crate::{CANARY_PREFIX, Error, needs};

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
            Probe::Events { .. } => self.log.with_history(|history| {
                Probed::of(&history.matching_events(probe).unwrap_or_default(), |event| {
                    Some(event.object())
                })
            }),
            Probe::Finding { .. } => {
                let findings = self
                    .log
                    .with_history(|history| {
                        matching(probe, || diagnose(history).iter().map(Finding::from).collect())
                    })
                    .unwrap_or_default();
                Probed::of(&findings, |finding| finding.evidence.objects.first().cloned())
            }
            Probe::Log { pattern } => Probed::bare(self.log_counts.count(pattern, origin)? as f64),
            Probe::Prometheus { name, labels } => {
                let samples = self.samples(name, labels, origin).await?;
                if samples.is_empty() {
                    self.log
                        .notice(format!("Karpenter had no sample of {name}, which was read as 0."));
                }
                Probed::bare(samples.sum_with(labels))
            }
        })
    }

    /// Refuses the metrics that Karpenter does not declare. Each is checked again as it is read.
    pub(crate) async fn check_metrics(&self) -> Result<(), Error> {
        let mut checked = Vec::new();
        for (probe, origin) in needs::probes_with_origins(self.plan) {
            if let Probe::Prometheus { name, labels } = probe
                && !checked.contains(&probe)
            {
                self.samples(name, labels, &origin).await?;
                checked.push(probe);
            }
        }
        Ok(())
    }

    /// Refuses the `where` tests that name a field that their kind does not have.
    pub(crate) async fn check_paths(&self) -> Result<(), Error> {
        let mut schemas = HashMap::new();
        for (probe, origin) in needs::probes_with_origins(self.plan) {
            let Probe::Objects { selection: Selection { kind, .. }, fields } = probe else {
                continue;
            };
            for test in fields {
                if !schemas.contains_key(kind) {
                    schemas.insert(kind, self.api.schema(kind, &origin).await?);
                }
                let (document, schema) = &schemas[kind];
                test.check_against(document, schema).map_err(|error| {
                    Error::unusable(&origin, format!("in `{}` of a {kind}, {error}", test.path))
                })?;
            }
        }
        Ok(())
    }

    async fn samples(&self, name: &str, labels: &Labels, origin: &str) -> Result<Samples, Error> {
        let exposition = self.cluster.karpenter_metrics().await?;
        let samples = Samples::of(&exposition, name);
        if !samples.have_keys(labels) {
            let descriptions = self.cluster.karpenter_declarations().await?;
            let checked = Declared::parse(&descriptions).check(&exposition, name, labels);
            checked.map_err(|error| Error::unusable(origin, error.to_string()))?;
        }
        Ok(samples)
    }
}
