//! `--backend kind`: what can be checked before any cluster is made.

use churnlab_cluster::{Engine, Kind, KindConfig, NODE_IMAGE, REAL_NODE};
use churnlab_plan::Plan;
use churnlab_toolchain::{DEFAULT_KUBERNETES, Version, kubernetes_version};

use super::Session;
use crate::output;
use crate::status::refuse;

/// An engine that answers, and has the node image.
pub(super) struct NodeImage {
    engine: Engine,
    name: String,
    kubernetes: String,
}

impl Session {
    pub(super) fn kind(&self, plan: &Plan) -> anyhow::Result<Kind> {
        let config = match &self.options.kind_config {
            Some(name) => KindConfig::named_by_user(name)?,
            None => {
                KindConfig::shipped(plan.kubernetes.kind_config.as_deref().unwrap_or("default"))?
            }
        };
        let wanted = kubernetes_version(plan.kubernetes.version.as_deref())?;
        let minor = |version: &Version| (version.major, version.minor);
        if self.options.node_image.is_none() && minor(&wanted) != minor(&DEFAULT_KUBERNETES) {
            refuse!(
                "{} asks for Kubernetes v{wanted}, but the pinned node image has v{DEFAULT_KUBERNETES}; name another with --node-image",
                plan.identity.name
            );
        }
        if plan.start.is_some() {
            refuse!(
                "{} sets `start`, but kind's control plane keeps the machine's date; use another back end, or leave the key out",
                plan.identity.name
            );
        }
        if !plan.kubernetes.default_spreads.is_empty() {
            refuse!(
                "{} sets `defaultSpreads`, but kind's scheduler is not the lab's to configure; use another back end",
                plan.identity.name
            );
        }
        if !self.options.allow_real_nodes
            && let Some(asking) =
                plan.manifests().find(|it| it.object.to_string().contains(REAL_NODE))
        {
            refuse!(
                "{} asks for a real node, where its image would run; if you trust it, add --allow-real-nodes",
                asking.origin
            );
        }
        let image = self.node_image()?;
        Ok(Kind {
            program: self.toolchain.kind()?,
            engine: image.engine,
            config,
            node_image: image.name.clone(),
            kubernetes: image.kubernetes.clone(),
            cache: self.toolchain.root().to_owned(),
            allows_real_nodes: self.options.allow_real_nodes,
        })
    }

    fn node_image(&self) -> anyhow::Result<&NodeImage> {
        if let Some(image) = self.node_image.get() {
            return Ok(image);
        }
        let engine = Engine::find()?;
        let name = self.options.node_image.clone().unwrap_or_else(|| NODE_IMAGE.to_owned());
        if !engine.has_image(&name) {
            output::note(&format!("Pulling {name}"));
            engine.pull(&name)?;
        }
        let kubernetes = engine.kubernetes_in(&name)?;
        Ok(self.node_image.get_or_init(|| NodeImage { engine, name, kubernetes }))
    }
}
