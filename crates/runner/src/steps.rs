//! Carries out the timeline.

use std::collections::BTreeSet;
use std::time::Duration;

use churnlab_journal::{self as journal, Event};
use churnlab_k8s::karpenter::NodePool;
use churnlab_plan::{Action, Effect, Fault, Load, Manifest, Round, Selection, Step};

use crate::api::{every, named, parse};
use crate::lab::Lab;
use crate::{CANARY_PREFIX, Error};

const MOST_SCALINGS_TOLD: usize = 5;

impl Lab<'_> {
    pub(crate) async fn run_steps(&self, steps: &[Step]) -> Result<(), Error> {
        let are_alike = |one: &Step, next: &Step| {
            matches!(
                (&one.action, &next.action),
                (Action::Scale { .. }, Action::Scale { .. }) | (Action::Load(_), Action::Load(_))
            )
        };
        for alike in steps.chunk_by(are_alike) {
            // A replay scales many workloads at once, which would bury everything else in a report.
            if alike.len() > MOST_SCALINGS_TOLD {
                let others = alike[1..].iter().map(|step| &step.action);
                self.log
                    .record(Event::Step(journal::Step::of(&alike[0].action).with_others(others)));
            }
            for step in alike {
                if alike.len() <= MOST_SCALINGS_TOLD {
                    self.log.record(Event::Step(journal::Step::of(&step.action)));
                }
                self.run_step(step).await?;
            }
        }
        Ok(())
    }

    async fn run_step(&self, Step { action, origin }: &Step) -> Result<(), Error> {
        self.options.borrow_mut().follow(&action.facts());
        match action {
            Action::Apply(manifests) => self.apply_all(manifests).await?,
            Action::Wait(duration) => self.clock.sleep(*duration).await,
            Action::Expect(conditions) => self.expect(conditions, origin).await?,
            Action::Until { conditions, timeout } => {
                self.until(conditions, *timeout, origin).await?
            }
            Action::Always { conditions, period } => {
                self.throughout(true, conditions, *period, origin).await?
            }
            Action::Never { conditions, period } => {
                self.throughout(false, conditions, *period, origin).await?
            }
            Action::Settle { quiet, timeout } => self.settle(*quiet, *timeout, origin).await?,
            Action::SettleNodes { quiet, timeout, accepts_churn } => {
                self.settle_nodes(*quiet, *timeout, *accepts_churn, origin).await?
            }
            Action::Upgrade { version, down, .. } => self.upgrade(version, *down, origin).await?,
            Action::Scale { target, replicas } => {
                let selection = Selection {
                    namespace: target.namespace.clone(),
                    ..named(&target.kind, &target.name)
                };
                for found in self.api.select_some(&selection, origin).await? {
                    self.api.scale(&found, *replicas, origin).await?;
                }
            }
            Action::Load(Load { workload, metric, amount }) => self.log.record(Event::Load {
                workload: workload.to_string(),
                metric: metric.clone(),
                amount: *amount,
            }),
            Action::Patch { targets, patch } => {
                for found in self.api.select_some(targets, origin).await? {
                    self.api.patch(&found, patch, origin).await?;
                }
            }
            Action::Delete { targets, count } => {
                let found = self.api.select_some(targets, origin).await?;
                for found in found.iter().take(count.map_or(usize::MAX, |count| count as usize)) {
                    self.api.delete(found, origin).await?;
                }
            }
            Action::Repeat(rounds) => self.run_rounds(rounds, self.clock.now()).await?,
            Action::Phase(name) => self.log.record(Event::Phase { name: name.clone() }),
            Action::MeasureChurn => self.log.record(Event::MeasureChurn),
            Action::Restart { down, mid_launch, .. } => {
                self.restart(*down, *mid_launch, origin).await?
            }
            Action::Cloud(cloud) => {
                self.cloud.reconfigure(cloud);
                self.follow_terms(cloud);
            }
            Action::Fault(fault) if fault.effect == Effect::NodeClassNotReady => {
                self.fail_node_classes(fault).await?
            }
            Action::Fault(fault) => self.cloud.inject(fault)?,
            Action::Pin(pin) => self.pin(pin, origin).await?,
        }
        Ok(())
    }

    /// In the order given, except that what pods depend on comes before whatever makes pods.
    pub(crate) async fn apply_all(
        &self,
        manifests: impl IntoIterator<Item = &Manifest>,
    ) -> Result<(), Error> {
        const FIRST: [&str; 5] =
            ["Namespace", "PriorityClass", "RuntimeClass", "LimitRange", "ResourceQuota"];
        const STORAGE: [&str; 3] = ["CSIDriver", "StorageClass", "PersistentVolume"];
        let (storage, mut others): (Vec<_>, Vec<_>) =
            manifests.into_iter().partition(|it| STORAGE.contains(&it.kind()));
        for manifest in &storage {
            self.api.apply(manifest).await?;
        }
        if !storage.is_empty() {
            // The fake driver must know of them before it sees a claim.
            self.recorder.catch_up().await?;
        }
        others.sort_by_key(|manifest| {
            FIRST.iter().position(|kind| *kind == manifest.kind()).unwrap_or(FIRST.len())
        });
        for manifest in others {
            self.api.apply(manifest).await?;
        }
        Ok(())
    }

    async fn fail_node_classes(
        &self,
        Fault { scope, period, origin, is_optional, .. }: &Fault,
    ) -> Result<(), Error> {
        let mut pools = Vec::new();
        for found in self.api.select(&every("NodePool"), origin).await? {
            let is_in_scope =
                scope.pools.is_empty() || scope.pools.iter().any(|it| it == found.name());
            if is_in_scope && !found.name().starts_with(CANARY_PREFIX) {
                pools.push(parse::<NodePool>(&found.object)?);
            }
        }
        let classes =
            BTreeSet::from_iter(pools.iter().filter_map(|it| it.spec.template.spec.node_class()));
        if classes.is_empty() && !is_optional {
            return Err(Error::unusable(origin, "the fault matches no NodePool"));
        }
        for class in classes {
            self.cloud.fail_node_class(class, *period).await?;
        }
        Ok(())
    }

    /// The offsets count from `start`.
    pub(crate) async fn run_rounds(&self, rounds: &[Round], start: Duration) -> Result<(), Error> {
        for round in rounds {
            self.clock.sleep_until(start + round.offset).await;
            Box::pin(self.run_steps(&round.steps)).await?;
        }
        Ok(())
    }

    async fn restart(
        &self,
        down: Duration,
        mid_launch: Option<Duration>,
        origin: &str,
    ) -> Result<(), Error> {
        if let Some(timeout) = mid_launch {
            tokio::select! {
                _ = self.cloud.intercept_launch() => {}
                () = self.clock.sleep(timeout) => {
                    return Err(Error::NoLaunch { origin: origin.to_owned(), timeout });
                }
            }
        }
        self.cluster.kill_karpenter();
        self.clock.sleep(down).await;
        self.resume_karpenter().await
    }
}
