//! Gets the programs that a plan runs on.

use anyhow::Context;
use churnlab_cluster::ControlPlane;
use churnlab_runner::Tools;
use churnlab_scenario::{Build, Plan};
use churnlab_toolchain::{Karpenter, KarpenterSource};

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
    pub(super) fn tools(
        &self,
        plan: &Plan,
        karpenter: Option<&Karpenter>,
    ) -> anyhow::Result<Tools> {
        let whose = || format!("{}/{}", plan.identity.name, plan.variant);
        // First, since a missing engine should not wait for a build.
        let (backend, kind) = match self.options.backend() {
            Backend::Process => ("process", None),
            Backend::Kind => ("kind", Some(self.kind(plan)?)),
            Backend::Container => ("container", None),
        };
        let karpenter = match (plan.cloud.provider.profile().build, karpenter) {
            (Build::LinkedCore, Some(karpenter)) => karpenter.clone(),
            (Build::LinkedCore, None) => self.toolchain.karpenter(
                &KarpenterSource::release(&plan.karpenter.version).with_context(whose)?,
            )?,
        };
        karpenter
            .check(&plan.karpenter.feature_gates, &plan.karpenter.settings)
            .with_context(whose)?;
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
