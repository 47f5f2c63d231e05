//! Gets the programs that a plan runs on.

use anyhow::Context;
use churnlab_cluster::ControlPlane;
use churnlab_runner::Tools;
use churnlab_scenario::{Build, Plan};
use churnlab_toolchain::{Karpenter, KarpenterSource, Tool, kubernetes_version};
use itertools::Itertools;

use super::Session;
use super::options::Backend;

/// It becomes part of a folder's name.
pub(super) fn label(karpenter: &Karpenter) -> String {
    karpenter
        .program
        .version
        .replace(|c: char| !c.is_ascii_alphanumeric() && !"._+-".contains(c), "-")
}

impl Session {
    /// All that these plans run on, side by side. `chosen` replaces their own Karpenter.
    pub(super) fn fetch_tools<'a>(
        &self,
        plans: impl Iterator<Item = &'a Plan>,
        chosen: &[KarpenterSource],
    ) -> anyhow::Result<()> {
        let mut karpenters = Vec::from_iter(chosen.iter().cloned().map(Tool::Karpenter));
        let mut others = Vec::new();
        for plan in plans {
            if chosen.is_empty() {
                karpenters.push(Tool::Karpenter(own_karpenter(plan)?));
            }
            if self.options.backend() == Backend::Kind {
                // A missing engine should not wait for a build.
                self.kind(plan)?;
            } else {
                let version = kubernetes_version(plan.kubernetes.version.as_deref())?;
                others.extend([Tool::Kubernetes(version), Tool::Etcd]);
            }
            others.push(Tool::Kwok);
        }
        // Karpenter is the likeliest to be refused.
        self.toolchain.prepare(&Vec::from_iter(karpenters.into_iter().chain(others).unique()))?;
        Ok(())
    }

    pub(super) fn tools(
        &self,
        plan: &Plan,
        karpenter: Option<&Karpenter>,
    ) -> anyhow::Result<Tools> {
        let (backend, kind) = match self.options.backend() {
            Backend::Process => ("process", None),
            Backend::Kind => ("kind", Some(self.kind(plan)?)),
            Backend::Container => ("container", None),
        };
        let karpenter = match (plan.cloud.provider.profile().build, karpenter) {
            (Build::LinkedCore, Some(karpenter)) => karpenter.clone(),
            (Build::LinkedCore, None) => self.toolchain.karpenter(&own_karpenter(plan)?)?,
        };
        karpenter
            .check(&plan.karpenter.feature_gates, &plan.karpenter.settings)
            .with_context(|| title(plan))?;
        let control_plane = match kind {
            Some(kind) => ControlPlane::Kind(kind),
            None => ControlPlane::Processes {
                kubernetes: self.toolchain.kubernetes(plan.kubernetes.version.as_deref())?,
                etcd: self.toolchain.etcd()?,
            },
        };
        Ok(Tools {
            backend,
            control_plane,
            kwok: self.toolchain.kwok()?,
            karpenter_label: label(&karpenter),
            karpenter,
        })
    }
}

fn own_karpenter(plan: &Plan) -> anyhow::Result<KarpenterSource> {
    KarpenterSource::release(&plan.karpenter.version).with_context(|| title(plan))
}

fn title(plan: &Plan) -> String {
    format!("{}/{}", plan.identity.name, plan.variant)
}
