//! `reproduce.sh`: a plan as kubectl commands, for a cluster that runs Karpenter's own kwok provider.

use std::collections::BTreeMap;
use std::time::Duration;

use churnlab_documents::to_yaml;
use churnlab_k8s::karpenter::{DO_NOT_DISRUPT, NodePool, typed};
use churnlab_k8s::kinds::{Size, workload};
use churnlab_k8s::labels::POOL;
use churnlab_plan::{Action, FixedNode, Manifest, Plan, Selection, Step};
use churnlab_text::{one_line, shell_word};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::kwok;

const HEAD: &str = r#"#!/usr/bin/env bash
# It changes the cluster of the kubectl context that you name, so name one that you can throw away.
set -euo pipefail
if [ $# != 1 ] || [ -z "$1" ]; then
  echo "usage: $0 CONTEXT" >&2
  exit 2
fi
context=$1
kubectl() { command kubectl --context "$context" "$@"; }
"#;

/// Binds pods that have no node yet, as the scheduler would.
const PLACE: &str = r#"place() { # CLAIM NAMESPACE PREFIX COUNT
  local node pod
  node=$(kubectl get nodeclaim "$1" -o jsonpath='{.status.nodeName}')
  for _ in $(seq "$4"); do
    until pod=$(kubectl get pods -n "$2" --field-selector spec.nodeName= -o name | grep -E -m 1 "^pod/$3"); do sleep 1; done
    printf '{"apiVersion": "v1", "kind": "Binding", "metadata": {"name": "%s"}, "target": {"name": "%s"}}' "${pod#pod/}" "$node" |
      kubectl create -n "$2" -f -
  done
}
"#;

pub(crate) fn of(plan: &Plan) -> String {
    let brings_load =
        |it: &&Manifest| workload(it.kind()).is_some_and(|it| it.size != Size::OnePerNode);
    let (workloads, groundwork): (Vec<_>, Vec<_>) = plan.setup.iter().partition(brings_load);
    let namespaces = plan
        .manifests()
        .map(Manifest::namespace)
        .filter(|it| !["", "default", "kube-system"].contains(it))
        .unique();
    let namespaces = namespaces
        .map(|name| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}));
    let first = namespaces.chain(kwok::node_classes(plan)).chain(plan.nodes.iter().map(fixed_node));
    let mut script = format!("{HEAD}\n{}", apply(first.chain(objects(groundwork))));
    script +=
        &if plan.layout.is_empty() { apply(objects(workloads)) } else { lay_out(plan, workloads) };
    script.extend(plan.cloud.faults.iter().map(|fault| by_hand(&format!("fault {fault}"))));
    script + &steps(&plan.steps)
}

fn objects<'a>(manifests: impl IntoIterator<Item = &'a Manifest>) -> impl Iterator<Item = Value> {
    manifests.into_iter().map(|manifest| manifest.object.clone())
}

fn apply(objects: impl IntoIterator<Item = Value>) -> String {
    let (named, generated): (Vec<_>, Vec<_>) =
        objects.into_iter().partition(|it| it["metadata"]["name"].is_string());
    let command = |(verb, objects): (&str, Vec<Value>)| {
        let yaml = objects.iter().map(to_yaml).join("---\n");
        let mut end = "EOF".to_owned();
        while yaml.contains(&end) {
            end.push('F');
        }
        if yaml.is_empty() { yaml } else { format!("kubectl {verb} -f - <<'{end}'\n{yaml}{end}\n") }
    };
    [("apply", named), ("create", generated)].map(command).concat()
}

fn fixed_node(node: &FixedNode) -> Value {
    let mut labels = node.flavor.labels.clone();
    labels.extend(node.labels.clone());
    json!({
        "apiVersion": "v1", "kind": "Node",
        "metadata": {"name": node.name, "labels": labels, "annotations": {"kwok.x-k8s.io/node": "fake"}},
        "spec": {"taints": node.taints},
        "status": node.flavor.actual,
    })
}

fn lay_out(plan: &Plan, workloads: Vec<&Manifest>) -> String {
    let pools = plan.setup.iter().filter(|it| it.kind() == "NodePool");
    let pools = BTreeMap::from_iter(
        pools.filter_map(|it| Some((it.name(), typed::<NodePool>(&it.object).ok()?))),
    );
    let named = plan
        .layout
        .iter()
        .zip(1..)
        .map(|(node, number)| (node, format!("{}-layout-{number}", node.pool)))
        .collect_vec();
    let claims = named.iter().filter_map(|(node, name)| {
        let mut claim = node.claim(pools.get(node.pool.as_str())?, Duration::from_mins(5));
        claim["metadata"]["name"] = json!(name);
        claim["metadata"].as_object_mut()?.shift_remove("generateName");
        Some(claim)
    });
    let set_limit = |pool: &str, cpu: Value| {
        kubectl(&[
            "patch",
            "nodepool",
            pool,
            "--type=merge",
            "-p",
            &json!({"spec": {"limits": {"cpu": cpu}}}).to_string(),
        ])
    };
    let dynamic = || pools.iter().filter(|(_, pool)| !pool.is_static());

    let mut script = format!(
        "\n# The starting layout. Its nodes are protected, and the pools closed, until the pods are in place.\n{PLACE}"
    );
    script += &apply(claims);
    script += "kubectl wait nodeclaims --all --for=condition=Initialized --timeout=10m\n";
    script.extend(dynamic().map(|(name, _)| set_limit(name, json!(0))));
    script += "kubectl cordon --selector kubernetes.io/hostname\n";
    script += &apply(objects(workloads));
    for (node, claim) in &named {
        for (workload, count) in &node.pods {
            let ending = match workload.kind.as_str() {
                "Pod" => "$",
                "Deployment" => "-[^-]+-[^-]+$",
                _ => "-[^-]+$",
            };
            let words = [
                claim.as_str(),
                workload.namespace.as_deref().unwrap_or("default"),
                &(workload.name.clone() + ending),
                &count.to_string(),
            ];
            script += &format!("place {}\n", words.map(shell_word).join(" "));
        }
    }
    script += "kubectl uncordon --selector kubernetes.io/hostname\n";
    script
        .extend(dynamic().map(|(name, pool)| set_limit(name, json!(pool.spec.limits.get("cpu")))));
    script += &kubectl(&[
        "annotate",
        "nodeclaims,nodes",
        "--selector",
        POOL,
        &format!("{DO_NOT_DISRUPT}-"),
    ]);
    for (node, claim) in &named {
        script.extend(
            node.do_not_disrupt.then(|| {
                by_hand(&format!("annotate the Node of {claim} with {DO_NOT_DISRUPT}=true"))
            }),
        );
        script.extend(node.cordoned.then(|| by_hand(&format!("cordon the Node of {claim}"))));
    }
    script + "\n"
}

fn steps(all: &[Step]) -> String {
    all.iter().map(|step| self::step(&step.action)).collect()
}

fn step(action: &Action) -> String {
    let sleep = |time: &Duration| format!("sleep {}\n", time.as_secs_f64());
    match action {
        Action::Apply(manifests) => apply(objects(manifests)),
        Action::Wait(time) | Action::Settle { quiet: time, .. } => sleep(time),
        Action::Scale { target, replicas } => {
            let namespace = target.namespace.as_deref().unwrap_or("default");
            kubectl(&[
                "scale",
                "-n",
                namespace,
                &target.kind,
                &target.name,
                &format!("--replicas={replicas}"),
            ])
        }
        Action::Patch { targets, patch } => {
            let kind = if ["NodePool", "NodeClaim", "NodeOverlay", "KWOKNodeClass"]
                .contains(&targets.kind.as_str())
            {
                "merge"
            } else {
                "strategic"
            };
            on_each(targets, None, &["patch", "--type", kind, "-p", &patch.to_string()])
        }
        Action::Delete { targets, count } => on_each(targets, *count, &["delete", "--wait=false"]),
        Action::Always { period, .. } | Action::Never { period, .. } => {
            comment(&action.describe()) + &sleep(period)
        }
        Action::Repeat(rounds) => {
            let round = |it: &churnlab_plan::Round| {
                format!(
                    "until [ \"$SECONDS\" -ge $((began + {})) ]; do sleep 1; done\n{}",
                    it.offset.as_secs(),
                    steps(&it.steps)
                )
            };
            // A subshell keeps an outer repeat's start apart from this one's.
            format!("(\nbegan=$SECONDS\n{})\n", rounds.iter().map(round).join(""))
        }
        Action::Expect(_) | Action::Phase(_) | Action::MeasureChurn => comment(&action.describe()),
        Action::Until { .. }
        | Action::Restart { .. }
        | Action::Upgrade { .. }
        | Action::SettleNodes { .. }
        | Action::Load(_)
        | Action::Cloud(_)
        | Action::Fault(_)
        | Action::Pin(_) => by_hand(&action.describe()),
    }
}

/// Oldest first, as the lab takes them.
fn on_each(targets: &Selection, count: Option<u32>, verb: &[&str]) -> String {
    let namespace = targets.namespace.as_deref().unwrap_or("default");
    let selector = targets.labels.iter().map(|(key, value)| format!("{key}={value}")).join(",");
    let list = kubectl(&[
        "get",
        "-n",
        namespace,
        &targets.kind,
        "--selector",
        &selector,
        "--sort-by=.metadata.creationTimestamp",
        "-o",
        "name",
    ]);
    let pattern = format!(
        "/{}$",
        targets.name.as_deref().unwrap_or("*").replace('.', "[.]").replace('*', ".*")
    );
    let first = count.map(|count| format!(" | sed -n 1,{count}p")).unwrap_or_default();
    format!(
        "{} | grep -E {}{first} |\n  while read -r name; do {} \"$name\"; done\n",
        list.trim_end(),
        shell_word(&pattern),
        kubectl(&[&["-n", namespace], verb].concat()).trim_end()
    )
}

fn kubectl(words: &[&str]) -> String {
    format!("kubectl {}\n", words.iter().map(|word| shell_word(word)).join(" "))
}

fn comment(text: &str) -> String {
    format!("# {}\n", one_line(text))
}

fn by_hand(what: &str) -> String {
    format!(
        "read -r -p {} </dev/tty\n",
        shell_word(&format!("By hand, then Enter: {} ", one_line(what)))
    )
}
