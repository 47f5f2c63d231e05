//! Writes what each pod uses, and the value of each external metric, as a metrics server would measure them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::convert::Infallible;

use churnlab_k8s::autoscaler::{USED_RESOURCES, shares};
use churnlab_plan::ObjectRef;
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};

use crate::Error;
use crate::api::{Found, LAB, every, own};
use crate::consumer::WINDOW;
use crate::lab::Lab;
use crate::metrics_api::{EXTERNAL, PODS, external_value};

/// An autoscaler trusts a new pod's sample only if it was taken a whole window after the pod became Ready.
const SAMPLES_TO_TRUST: u8 = 2;
const WRITES_AT_ONCE: usize = 8;

/// An object without its time, and how many samples there have been since its pod became Ready.
type Sample = (Value, u8);

fn key_of(object: &Value) -> ObjectRef {
    own(json!({"kind": object["kind"], "metadata": object["metadata"]})).reference()
}

impl Lab<'_> {
    /// Writes only what has changed, so a steady load costs no request.
    pub(super) async fn scrape_for_ever(&self) -> Result<Infallible, Error> {
        let mut metrics = BTreeMap::<_, BTreeSet<_>>::new();
        for (workload, autoscaler) in self.plan.autoscalers() {
            metrics.entry(workload).or_default().extend(autoscaler.metrics().map(str::to_owned));
        }
        // A saved cluster has brought some along.
        let mut written = BTreeMap::<ObjectRef, (Sample, Found)>::new();
        for api in [PODS, EXTERNAL] {
            let found = self.api.select(&every(api.kind), LAB).await?;
            written
                .extend(found.into_iter().map(|it| (key_of(&it.object), (Sample::default(), it))));
        }
        let mut ages = HashMap::new();
        loop {
            let next = self.clock.now() + WINDOW;
            let samples = self.measure(&metrics, &mut ages);
            for (_, (_, found)) in
                written.extract_if(.., |key, _| !samples.contains_key(key)).collect::<Vec<_>>()
            {
                self.api.delete(&found, LAB).await?;
            }
            let is_new = |(key, sample): &(ObjectRef, Sample)| {
                written.get(key).is_none_or(|(old, _)| old != sample)
            };
            let writes = samples.into_iter().filter(is_new).map(async |(key, sample)| {
                let mut object = sample.0.clone();
                object["timestamp"] = format!("{:.0}", self.clock.timestamp()).into();
                Ok::<_, Error>((key, (sample, self.api.apply(&own(object)).await?)))
            });
            let done: Vec<_> =
                stream::iter(writes).buffer_unordered(WRITES_AT_ONCE).try_collect().await?;
            written.extend(done);
            self.clock.pause_polling_until(next).await;
        }
    }

    /// `ages` counts the samples of each Ready pod, by its uid.
    fn measure(
        &self,
        metrics: &BTreeMap<ObjectRef, BTreeSet<String>>,
        ages: &mut HashMap<String, u8>,
    ) -> BTreeMap<ObjectRef, Sample> {
        let (seen, earlier) = (self.recorder.seen(), std::mem::take(ages));
        let mut by_workload = BTreeMap::<_, Vec<_>>::new();
        for (uid, pod) in
            seen.consumers.iter().filter(|(_, pod)| metrics.contains_key(&pod.workload))
        {
            by_workload.entry(&pod.workload).or_default().push((uid, pod));
        }
        let mut samples = Vec::new();
        for (workload, names) in metrics {
            let load = |metric: &str| {
                self.log.with_history(|history| {
                    Some(history.load(&workload.to_string(), metric).last()?.1)
                })
            };
            for metric in names.iter().filter(|name| !USED_RESOURCES.contains(&name.as_str())) {
                samples.extend(
                    load(metric).map(|amount| (external_value(workload, metric, amount), 0)),
                );
            }
            let pods = by_workload.remove(workload).unwrap_or_default();
            let uses = [0, 1].map(|index| {
                let demand = load(USED_RESOURCES[index])
                    .filter(|_| names.contains(USED_RESOURCES[index]))?;
                let limits =
                    pods.iter().map(|(_, pod)| if pod.is_ready { pod.limits[index] } else { 0.0 });
                Some(shares(demand, &limits.collect::<Vec<_>>()))
            });
            for (place, (uid, pod)) in pods.iter().enumerate().filter(|_| uses != [None, None]) {
                let age = if pod.is_ready {
                    earlier.get(*uid).map_or(1, |age| SAMPLES_TO_TRUST.min(age + 1))
                } else {
                    0
                };
                ages.insert((*uid).clone(), age);
                samples
                    .push((pod.sample(uses.each_ref().map(|all| Some(all.as_ref()?[place]))), age));
            }
        }
        samples.into_iter().map(|sample| (key_of(&sample.0), sample)).collect()
    }
}
