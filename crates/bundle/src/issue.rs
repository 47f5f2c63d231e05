//! `ISSUE.md`, in the order of Karpenter's bug form.

use churnlab_journal::KubernetesEvent;
use churnlab_plan::Plan;
use churnlab_report::markdown::{self, escape};
use churnlab_report::remarks;
use churnlab_results::{RunSummary, Summary, VariantSummary};
use churnlab_text::shell_word;
use itertools::Itertools;
use serde_json::Value;

use crate::secrets::Secrets;
use crate::{evidence, kwok, scrub};

/// GitHub takes 65,536 characters in an issue, so long lists and manifests are left to the attachments.
const MOST_SCRIPT_BYTES: usize = 25_000;
const MOST_TYPES_BYTES: usize = 10_000;
const MOST_ITEMS: usize = 20;

const VOLUMES: &str = "The manifests claim volumes, which churnlab makes as a CSI driver would. A plain kwok cluster \
    makes none, so run a provisioner there, or add a PersistentVolume for each claim, with a node affinity for its zone.";

/// Upstream's kwok provider has none of the code in question.
const ON_AWS: &str = "This run used the AWS provider's own controller, against a fake of AWS's API. To try it without churnlab, \
    apply the attached `manifests.yaml` to a cluster that runs this release of the provider, and take the steps above.";

pub(crate) struct Issue<'a> {
    pub summary: &'a Summary,
    pub variant: &'a VariantSummary,
    pub run: &'a RunSummary,
    pub plan: &'a Plan,
    pub script: &'a str,
    pub instance_types: &'a Value,
    pub events: Vec<&'a KubernetesEvent>,
    pub secrets: &'a Secrets,
}

/// As opposed to the label of a local checkout.
pub(crate) fn is_release(label: &str) -> bool {
    label
        .strip_prefix('v')
        .is_some_and(|number| number.split('.').all(|part| part.parse::<u32>().is_ok()))
}

impl Issue<'_> {
    pub(crate) fn render(&self) -> String {
        let parts = [
            ("**Observed Behavior**:", self.observed()),
            ("**Expected Behavior**:", self.expected()),
            ("**Reproduction Steps** (Please include YAML):", self.steps()),
            ("**Versions**:", self.versions()),
        ];
        let blocks = parts
            .into_iter()
            .flat_map(|(title, blocks)| [title.to_owned()].into_iter().chain(blocks));
        blocks.filter(|block| !block.is_empty()).join("\n\n") + "\n"
    }

    fn observed(&self) -> Vec<String> {
        let findings = self.run.findings.iter().map(|it| self.without_paths(&it.message));
        let reproduced = match self.variant.reproduced() {
            (_, 0 | 1) => String::new(),
            (present, runs) => format!(
                " The symptom showed in {present} of its {runs} runs, and these are from run {}.",
                self.run.run
            ),
        };
        vec![
            self.prose(&self.without_paths(&self.summary.description)),
            self.links(),
            self.list(findings.chain(remarks::outcomes(self.variant, Some(false)))),
            titled("These Events were recorded:", self.list(evidence::statements(&self.events).iter().map(|it| self.without_paths(it)))),
            self.prose(&format!(
                "The attached `nodeclaims.yaml`, `nodes.yaml`, `nodepools.yaml` (each object as it last was) and \
                 `karpenter.log` (debug level) are from the variant `{}`.{reproduced}",
                self.variant.label
            )),
            markdown::table(self.summary, |text| self.prose(text)),
self.list(remarks::estimates(&self.summary.variants)),
]
    }

    /// Only a plain web address becomes a link.
    fn links(&self) -> String {
        let is_plain = |link: &str| {
            link.starts_with("https://")
                && link.chars().all(|c| c.is_ascii_alphanumeric() || ":/.-_#?=&%~+".contains(c))
        };
        let shown = |link: &String| match scrub::hide_passwords(&self.secrets.hide(link)) {
            link if is_plain(&link) => format!("<{link}>"),
            text => escape(&text),
        };
        Some(self.summary.links.iter().map(shown).join(", "))
            .filter(|it| !it.is_empty())
            .map(|links| format!("See also {links}."))
            .unwrap_or_default()
    }

    fn table<const N: usize>(&self, head: [&str; N], rows: Vec<[String; N]>) -> String {
        let more = rows.len().saturating_sub(MOST_ITEMS);
        let lines = rows
            .iter()
            .take(MOST_ITEMS)
            .map(|row| format!("| {} |", row.iter().map(|cell| self.prose(cell)).join(" | ")))
            .join("\n");
        let rest = if more > 0 {
            format!("\n\nThe attached `scenario.yaml` has {more} more.")
        } else {
            String::new()
        };
        if lines.is_empty() {
            lines
        } else {
            format!("| {} |\n|{}\n{lines}{rest}", head.join(" | "), " --- |".repeat(N))
        }
    }

    fn expected(&self) -> Vec<String> {
        if self.variant.symptom.is_empty() {
            let checks = self.run.checks.iter().map(|check| check.expected.clone());
            return vec!["These hold:".to_owned(), self.list(checks)];
        }
        let healthy = self.summary.variants.iter().filter(|v| matches!(v.reproduced(), (0, 1..)));
        let healthy = self.list(healthy.map(|variant| match &variant.description {
            Some(description) => format!("`{}`: {description}", variant.label),
            None => format!("`{}`", variant.label),
        }));
        let symptom = self.variant.symptom.join(" and ");
        let controls = if healthy.is_empty() { "" } else { " These variants are free of it:" };
        vec![self.prose(&format!("The symptom, {symptom}, does not occur.{controls}")), healthy]
    }

    fn steps(&self) -> Vec<String> {
        let mut command = "churnlab scenario run scenario.yaml".to_owned();
        if !is_release(&self.variant.karpenter) {
            command += " --karpenter PATH_TO_CHECKOUT";
        }
        if self.run.backend == "kind" {
            command += " --backend kind";
        }
        let steps = self.plan.steps.iter().map(|step| step.action.describe());
        let mut setup = self
            .plan
            .setup
            .iter()
            .map(|manifest| format!("{}/{}", manifest.kind(), manifest.name()));
        let setup = Some(setup.join(", ")).filter(|names| !names.is_empty());
        let mut blocks = vec![
            "churnlab runs the real control plane, scheduler and Karpenter, with kwok for the kubelet and a simulated \
             cloud. The attached `scenario.yaml` needs no other file:"
                .to_owned(),
            fenced("sh", &command),
            self.prose(&format!("The variant `{}` does this:", self.variant.name)),
            self.list(setup.map(|names| format!("set up {names}")).into_iter().chain(steps)),
        ];
        if !self.run.modelled.is_empty() {
            blocks.extend([
                "Modelled, not real:".to_owned(),
                self.list(self.run.modelled.iter().map(|what| self.without_paths(what))),
            ]);
        }
        let is_used =
            |flavor: &str| self.run.metrics.get(&format!("flavor.{flavor}.launched")) > Some(0.0);
        blocks.extend([
            titled(
                "It starts with these nodes:",
                self.table(evidence::LAYOUT, evidence::layout(self.plan)),
            ),
            titled(
                "These flavors are on offer:",
                self.table(evidence::FLAVORS, evidence::flavors(self.plan, is_used)),
            ),
        ]);
        match self.plan.cloud.provider.profile().reads_ec2 {
            true => blocks.push(ON_AWS.to_owned()),
            false => blocks.extend(self.without_churnlab()),
        }
        blocks
    }

    fn without_churnlab(&self) -> [String; 6] {
        let differences = self.list(kwok::differences(self.plan));
        let ending =
            if differences.is_empty() { ", which matches this scenario." } else { ", and there:" };
        let how = format!(
            "Without churnlab, take an empty cluster that runs kwok, such as one from `kwokctl create cluster`. Start Karpenter's own kwok \
             provider from a checkout of this version, and then run `bash reproduce.sh CONTEXT` with its kubectl context. The provider fixes the overhead at 100m and 10Mi{ending}"
        );
        let karpenter = &self.plan.karpenter;
        let gates =
            karpenter.feature_gates.iter().map(|(gate, on)| format!("{gate}={on}")).join(",");
        let flags = karpenter.settings.iter().map(|(flag, value)| format!("--{flag}={value}"));
        let flags = flags.chain((!gates.is_empty()).then(|| format!("--feature-gates={gates}")));
        let start = format!(
            "kubectl apply --server-side -f pkg/apis/crds -f kwok/apis/crds\n\
             SYSTEM_NAMESPACE=kube-system go run ./kwok --disable-leader-election --log-level=debug --instance-types-file-path=instance-types.json{}",
            flags.map(|flag| format!(" {}", shell_word(&flag))).join("")
        );
        let types =
            self.instance_types.as_array().into_iter().flatten().map(Value::to_string).join(",\n");
        [
            how,
            differences,
            if kwok::needs_volumes(self.plan) { VOLUMES } else { "" }.to_owned(),
            fenced("sh", &start),
            folded("instance-types.json", "json", &format!("[\n{types}\n]"), MOST_TYPES_BYTES),
            folded("reproduce.sh", "sh", self.script, MOST_SCRIPT_BYTES),
        ]
    }

    fn versions(&self) -> Vec<String> {
        let (versions, karpenter) = (&self.run.versions, &self.plan.karpenter);
        let kubernetes = versions.get("kubernetes").map_or("unknown", String::as_str);
        let mut lines = vec![
            format!("Chart Version: none; Karpenter {} built from source", self.variant.karpenter),
            format!("Kubernetes Version: {kubernetes}"),
            format!(
                "Provider: {}",
                [&[self.variant.provider.to_string()][..], &self.variant.patches]
                    .concat()
                    .join(" + ")
            ),
        ];
        lines.extend(
            karpenter.feature_gates.iter().map(|(gate, on)| format!("Feature gate: {gate}={on}")),
        );
        lines.extend(
            karpenter.settings.iter().map(|(flag, value)| format!("Setting: {flag}={value}")),
        );
        let others = versions.iter().filter(|(name, _)| *name != "kubernetes");
        let others: Vec<_> = others.map(|(name, version)| format!("{name} {version}")).collect();
        lines.push(format!(
            "{}; {} back end, {} clock",
            others.join(", "),
            self.run.backend,
            self.run.clock.name()
        ));
        vec![self.list(lines)]
    }

    /// Secrets go first, since escaping would disguise them.
    fn prose(&self, text: &str) -> String {
        escape(&scrub::hide_passwords(&self.secrets.hide(text)))
    }

    /// For what the run said, which may name local files. The scenario's own words, such as `log(/launched/)`, stay whole.
    fn without_paths(&self, text: &str) -> String {
        scrub::text(&self.secrets.hide(text))
    }

    fn list(&self, items: impl IntoIterator<Item = String>) -> String {
        let mut items: Vec<_> =
            items.into_iter().map(|item| format!("- {}", self.prose(&item))).collect();
        if items.len() > MOST_ITEMS {
            let more = items.split_off(MOST_ITEMS).len();
            items.push(format!("- and {more} more"));
        }
        items.join("\n")
    }
}

fn titled(title: &str, block: String) -> String {
    if block.is_empty() { block } else { format!("{title}\n\n{block}") }
}

fn folded(file: &str, language: &str, text: &str, most_bytes: usize) -> String {
    if text.len() > most_bytes {
        return format!("`{file}` is attached.");
    }
    format!("<details><summary>{file}</summary>\n\n{}\n\n</details>", fenced(language, text))
}

/// The fence is longer than any run of backticks inside it.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}
