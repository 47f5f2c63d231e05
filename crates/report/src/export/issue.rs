//! `ISSUE.md`, in the order of Karpenter's bug form.

use churnlab_journal::{RunSummary, Summary, VariantSummary};
use churnlab_scenario::Plan;
use itertools::Itertools;

use super::secrets::Secrets;
use super::{kwok, scrub};
use crate::markdown::{self, escape};
use crate::remarks;

/// GitHub takes 65,536 characters in an issue, so long lists and manifests are left to the attachments.
const MOST_YAML_BYTES: usize = 30_000;
const MOST_ITEMS: usize = 20;

const VOLUMES: &str = "The manifests claim volumes, which churnlab makes as a CSI driver would. A plain kwok cluster \
    makes none, so run a provisioner there, or add a PersistentVolume for each claim, with a node affinity for its zone.";

pub(super) struct Issue<'a> {
    pub summary: &'a Summary,
    pub variant: &'a VariantSummary,
    pub run: &'a RunSummary,
    pub plan: &'a Plan,
    pub manifests: &'a str,
    pub secrets: &'a Secrets,
}

/// As opposed to the label of a local checkout.
pub(super) fn is_release(label: &str) -> bool {
    label
        .strip_prefix('v')
        .is_some_and(|number| number.split('.').all(|part| part.parse::<u32>().is_ok()))
}

impl Issue<'_> {
    pub(super) fn render(&self) -> String {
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
            self.list(findings.chain(remarks::outcomes(self.variant, Some(false)))),
            self.prose(&format!(
                "The attached `nodeclaims.yaml`, `nodes.yaml`, `nodepools.yaml` (each object as it last was) and \
                 `karpenter.log` (debug level) are from the variant `{}`.{reproduced}",
                self.variant.label
            )),
            markdown::table(self.summary, |text| self.prose(text)),
self.list(remarks::estimates(&self.summary.variants)),
]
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
        if self.plan.cloud.provider.profile().runs_without_the_lab {
            blocks.extend(self.without_churnlab());
        }
        blocks.push(match self.manifests.len() {
            0..MOST_YAML_BYTES => format!(
                "<details><summary>manifests.yaml</summary>\n\n{}\n\n</details>",
                fenced("yaml", self.manifests)
            ),
            _ => "The manifests are attached as `manifests.yaml`.".to_owned(),
        });
        blocks
    }

    fn without_churnlab(&self) -> [String; 3] {
        let differences = self.list(kwok::differences(self.plan));
        let ending = if differences.is_empty() {
            ", which matches this scenario."
        } else {
            ", so that there:"
        };
        let how = format!(
            "With the kwok provider alone, give it the attached `instance-types.json` through \
             `--instance-types-file-path`, and apply `manifests.yaml`. It fixes the overhead at 100m and 10Mi{ending}"
        );
        [how, differences, if kwok::needs_volumes(self.plan) { VOLUMES } else { "" }.to_owned()]
    }

    fn versions(&self) -> Vec<String> {
        let (versions, karpenter) = (&self.run.versions, &self.plan.karpenter);
        let kubernetes = versions.get("kubernetes").map_or("unknown", String::as_str);
        let mut lines = vec![
            format!("Chart Version: none; Karpenter {} built from source", self.variant.karpenter),
            format!("Kubernetes Version: {kubernetes}"),
            format!(
                "Provider: {}",
                [&[self.variant.provider.clone()][..], &self.variant.patches].concat().join(" + ")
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
            self.run.clock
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

/// The fence is longer than any run of backticks inside it.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}
