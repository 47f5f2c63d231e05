//! The rows of a list of jobs as Jobs.

use churnlab_documents::{Result, limits};
use churnlab_k8s::format_duration;
use churnlab_k8s::kinds::pod_path;
use churnlab_k8s::labels::OF_JOBS;
use churnlab_plan::{Action, Manifest, REPLAYED, RUNS_FOR, Step};
use churnlab_recording::RecordedJob;
use itertools::Itertools;
use serde_json::{Value, json};

use super::Rounds;
use crate::read::reader::Reader;

/// A finished Job stays this long, so that the cluster does not grow with the list.
const KEPT_SECONDS: u32 = 30;
/// What each Job counts as, against the limit on a scenario's size.
const VALUES_PER_JOB: usize = 20;
/// A Job's name is a label's value, and must leave room for its number.
const LONGEST_STEM: usize = 45;

pub(super) fn add(
    reader: &mut Reader<'_, '_>,
    jobs: &[RecordedJob],
    zero: i64,
    rounds: &mut Rounds,
) -> Result<()> {
    let factor = reader.load.factor;
    // A factor of 1.5 doubles every second row.
    let due = |rows: usize| (rows as f64 * factor).round() as usize;
    if let Some(last) = jobs.last().filter(|_| due(jobs.len()) > limits::REPLAYED_JOBS) {
        let (count, limit) = (due(jobs.len()), limits::REPLAYED_JOBS);
        return Err(last.at.error(format!("that makes {count} jobs, over the limit of {limit}")));
    }
    let mut models = std::collections::HashMap::new();
    for (index, job) in jobs.iter().enumerate() {
        if !models.contains_key(&job.template) {
            models.insert(&job.template, model(reader, job)?);
        }
        let mut manifests = Vec::new();
        for _ in due(index)..due(index + 1) {
            reader.library.spend(VALUES_PER_JOB, &job.at)?;
            reader.load.jobs += 1;
            let object = fill(models[&job.template].clone(), job, reader.load.jobs);
            manifests.push(Manifest { object, origin: job.at.origin() });
        }
        let step = (!manifests.is_empty())
            .then(|| Step { action: Action::Apply(manifests), origin: job.at.origin() });
        rounds.entry(job.time.abs_diff(zero)).or_default().extend(step);
    }
    Ok(())
}

/// A Job with the pod of the row's template, whose name is still the stem.
fn model(reader: &Reader<'_, '_>, job: &RecordedJob) -> Result<Value> {
    let plain = json!({
        "kind": "Pod",
        "metadata": {"name": "job", "namespace": "default"},
        "spec": {"containers": [{"name": "main", "image": "job"}]},
    });
    let template = job.template.as_ref().map_or(Ok(&plain), |name| template(reader, name, job))?;
    let kind = template["kind"].as_str().unwrap_or_default();
    let pod = pod_path(kind).and_then(|path| template.pointer(path)).unwrap_or(&plain);
    let mut labels = pod["metadata"]["labels"].as_object().cloned().unwrap_or_default();
    labels.retain(|key, _| !OF_JOBS.contains(&key.as_str()));
    let mut spec = pod["spec"].clone();
    if !spec["containers"][0].is_object() {
        return Err(job.at.error("this template has no container"));
    }
    spec["restartPolicy"] = "Never".into();
    let name = template["metadata"]["name"].as_str().unwrap_or_default();
    let stem: String = name.chars().take(LONGEST_STEM).collect();
    let metadata = json!({"labels": labels, "annotations": pod["metadata"]["annotations"]});
    let mut object = json!({
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": stem.trim_end_matches(['-', '.']), "namespace": template["metadata"]["namespace"]},
        "spec": {"ttlSecondsAfterFinished": KEPT_SECONDS, "template": {"metadata": metadata, "spec": spec}},
    });
    let own = template.pointer("/spec/jobTemplate/spec").unwrap_or(&template["spec"]);
    for key in ["backoffLimit", "activeDeadlineSeconds", "podFailurePolicy"] {
        if let Some(value) = own.get(key).filter(|_| kind != "Pod") {
            object["spec"][key] = value.clone();
        }
    }
    Ok(object)
}

/// `name` is `Kind/namespace/name`, or as much of that as tells one workload.
fn template<'a>(reader: &'a Reader<'_, '_>, name: &str, job: &RecordedJob) -> Result<&'a Value> {
    let all = &reader.load.workloads;
    let is_meant = |workload: &churnlab_plan::ObjectRef| {
        let (kind, namespace) = (&workload.kind, workload.namespace.as_deref().unwrap_or_default());
        let prefixes = [
            format!("{kind}/{namespace}/"),
            format!("{kind}/"),
            format!("{namespace}/"),
            String::new(),
        ];
        prefixes
            .iter()
            .any(|prefix| name.eq_ignore_ascii_case(&format!("{prefix}{}", workload.name)))
    };
    match all.iter().filter(|(workload, _)| is_meant(workload)).collect_vec()[..] {
        [(_, only)] => Ok(only),
        [] => Err(job
            .at
            .error(format!("the template `{name}` matches no workload of the scenario"))
            .suggest(name, all.keys().map(ToString::to_string))),
        ref several => Err(job
            .at
            .error(format!("`{name}` could be {}", several.iter().map(|(it, _)| it).join(" or ")))
            .help("write Kind/namespace/name")),
    }
}

/// The row's sizes are those of the first container.
fn fill(mut object: Value, job: &RecordedJob, number: usize) -> Value {
    let stem = object["metadata"]["name"].as_str().unwrap_or_default();
    object["metadata"]["name"] = format!("{stem}{REPLAYED}{number}").into();
    let pod = &mut object["spec"]["template"];
    pod["metadata"]["annotations"][RUNS_FOR] = format_duration(job.run).into();
    for (resource, size) in &job.requests {
        let resources = &mut pod["spec"]["containers"][0]["resources"];
        resources["requests"][resource] = size.to_string().into();
        // The template's limit may be below this request.
        if let Some(limit) = resources.get_mut("limits").and_then(|all| all.get_mut(resource)) {
            *limit = size.to_string().into();
        }
    }
    object
}
