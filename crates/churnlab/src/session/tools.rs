//! Gets the programs that a plan runs on.

use std::collections::BTreeMap;

use anyhow::Context;
use churnlab_cluster::ControlPlane;
use churnlab_plan::{Build, Plan, Provider};
use churnlab_runner::Tools;
use churnlab_scenario::USUAL_AWS_PROVIDER;
use churnlab_toolchain::{
    Codebase, Karpenter, KarpenterSource, Tool, Version, kubernetes_version, nearest_release,
};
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
        let (mut karpenters, mut others) = (Vec::new(), Vec::new());
        for plan in plans {
            let sources = karpenters_of(plan, chosen)?.into_iter();
            karpenters.extend(sources.map(|source| Tool::karpenter(codebase(plan), source)));
            if self.options.backend() == Backend::Kind {
                // A missing engine should not wait for a build.
                self.kind(plan)?;
            } else {
                let version = kubernetes_version(plan.kubernetes.version.as_deref())?;
                others.extend([Tool::Kubernetes(version), Tool::Etcd]);
            }
            others.push(Tool::Kwok);
        }
        karpenters.sort_by_key(Tool::name);
        // Karpenter is the likeliest to be refused.
        self.toolchain.prepare(&Vec::from_iter(karpenters.into_iter().chain(others).unique()))?;
        Ok(())
    }

    /// Gets the Karpenter that the plan starts with, or the one that the command line chose in its place.
    pub(crate) fn karpenter(&self, plan: &Plan, chosen: Option<&str>) -> anyhow::Result<Karpenter> {
        let source = match chosen {
            Some(text) => chosen_karpenter(text, [plan])?,
            None => release(plan, &plan.karpenter.version)?,
        };
        Ok(self.toolchain.karpenter(codebase(plan), &source)?)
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
        let karpenter = match karpenter {
            Some(karpenter) => karpenter.clone(),
            None => self.karpenter(plan, None)?,
        };
        let upgrade = |name: &str| {
            Ok((name.to_owned(), self.toolchain.karpenter(codebase(plan), &release(plan, name)?)?))
        };
        let upgrades = plan.upgrades().map(upgrade).collect::<anyhow::Result<BTreeMap<_, _>>>()?;
        for running in plan.karpenters() {
            let is_own = running.version == plan.karpenter.version;
            let builds =
                is_own.then_some(&karpenter).into_iter().chain(upgrades.get(&running.version));
            for build in builds {
                build
                    .check(&running.feature_gates, &running.settings)
                    .with_context(|| title(plan))?;
            }
        }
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
            upgrades,
        })
    }
}

/// Whose releases the plan's `karpenter.version`, and `--karpenter`, name.
pub(crate) fn codebase(plan: &Plan) -> Codebase {
    codebase_of(plan.cloud.provider)
}

fn codebase_of(provider: Provider) -> Codebase {
    match provider.profile().build {
        Build::LinkedCore | Build::AuthorsPackage => Codebase::Core,
        Build::AwsController => Codebase::Aws,
    }
}

/// The release that an import runs for an image's tag.
pub(crate) fn release_for_tag(provider: Provider, tag: &Version) -> Version {
    if codebase_of(provider) == Codebase::Core {
        return nearest_release(Codebase::Core, tag);
    }
    // For a patch release that the lab lacks, the one that is in the archive is as good a guess as any, and needs no build.
    let usual = USUAL_AWS_PROVIDER.trim_start_matches('v').parse::<Version>().ok();
    let stands_in = |usual: &Version| {
        (usual.major, usual.minor) == (tag.major, tag.minor)
            && !Codebase::Aws.releases().contains(tag)
    };
    usual.filter(stands_in).unwrap_or_else(|| nearest_release(Codebase::Aws, tag))
}

/// Reads a `--karpenter`. `latest` and `v1.14` mean a release of the core, unless all of the plans run another codebase.
pub(super) fn chosen_karpenter<'a>(
    text: &str,
    plans: impl IntoIterator<Item = &'a Plan>,
) -> Result<KarpenterSource, churnlab_toolchain::Error> {
    let shared = plans.into_iter().map(codebase).all_equal_value();
    KarpenterSource::parse(shared.unwrap_or(Codebase::Core), text)
}

/// Those that the command line chose, or else the plan's own, and those that its steps start.
pub(super) fn karpenters_of(
    plan: &Plan,
    chosen: &[KarpenterSource],
) -> anyhow::Result<Vec<KarpenterSource>> {
    let named = releases_named(plan, chosen.is_empty()).map(|version| release(plan, version));
    chosen.iter().cloned().map(Ok).chain(named).collect()
}

/// An author's provider needs no other Karpenter, whatever release the plan names.
pub(super) fn releases_named(plan: &Plan, on_own_karpenter: bool) -> impl Iterator<Item = &str> {
    let needs_own = on_own_karpenter && !plan.cloud.provider.profile().is_custom();
    needs_own.then_some(plan.karpenter.version.as_str()).into_iter().chain(plan.upgrades())
}

fn release(plan: &Plan, version: &str) -> anyhow::Result<KarpenterSource> {
    KarpenterSource::release(codebase(plan), version).with_context(|| title(plan))
}

fn title(plan: &Plan) -> String {
    format!("{}/{}", plan.identity.name, plan.variant)
}
