//! Whether a scenario runs the AWS provider's own code, or the lab's model of it.

use churnlab_catalog::Vendor;
use churnlab_k8s::labels::POOL;
use churnlab_plan::Provider as Code;

use crate::dump::Dump;
use crate::provider::Provider;
use crate::{Error, Options, aws_classes};

/// The series of the oldest release of the AWS provider that the lab builds.
const OLDEST_SERIES: (u64, u64) = (1, 6);

pub(crate) enum Choice {
    /// The cluster is not on AWS, so there is only the lab's provider.
    Elsewhere,
    OwnCode,
    /// With the reason, as a clause.
    Model(String),
}

impl Choice {
    pub(crate) fn of(dump: &Dump, provider: Provider, options: &Options) -> Result<Self, Error> {
        if dump.wanted == Some(Code::Aws) {
            if provider.is_auto_mode || dump.all("EC2NodeClass").next().is_none() {
                return Err(Error::NotAws(
                    "a cluster of the AWS provider, with its `ec2nodeclasses` in the input; EKS Auto Mode is none",
                ));
            }
            return Ok(Self::OwnCode);
        }
        if provider.vendor != Some(Vendor::Aws) || provider.is_kwok {
            return Ok(Self::Elsewhere);
        }
        Ok(reason_for_the_model(dump, provider, options).map_or(Self::OwnCode, Self::Model))
    }

    pub(crate) fn note(&self) -> Option<String> {
        match self {
            Self::Elsewhere => None,
            Self::OwnCode => Some(
                "The AWS provider's own code runs, with an interruption queue, as the cluster is that provider's; `--provider lab` gives the lab's faster model".to_owned(),
            ),
            Self::Model(reason) => {
                Some(format!("The lab's model of the AWS provider runs in place of its own code, as {reason}"))
            }
        }
    }
}

fn reason_for_the_model(dump: &Dump, provider: Provider, options: &Options) -> Option<String> {
    let plain = [
        (dump.wanted.is_some(), "--provider asks for it"),
        (options.advertise.is_some(), "only the model can follow --advertise"),
        (provider.is_auto_mode, "the code of EKS Auto Mode is not public"),
        (dump.all("EC2NodeClass").next().is_none(), "the input holds no EC2NodeClass"),
    ];
    if let Some((_, reason)) = plain.into_iter().find(|(holds, _)| *holds) {
        return Some(reason.to_owned());
    }
    let tag = dump.controller.as_ref().and_then(|controller| controller.tag.as_ref());
    // The tag of a snapshot begins with 0, and says nothing of its age.
    if let Some(tag) = tag.filter(|tag| tag.major > 0 && (tag.major, tag.minor) < OLDEST_SERIES) {
        let (major, minor) = OLDEST_SERIES;
        return Some(format!(
            "the lab builds the provider from v{major}.{minor} on, and the cluster runs {tag}"
        ));
    }
    if let Some(name) = class_left_out(dump) {
        return Some(format!("the input lacks EC2NodeClass/{name}, whose pool has nodes"));
    }
    dump.all("EC2NodeClass").find_map(|class| {
        Some(format!("{} {}", class.id(), aws_classes::obstacle(&class.manifest)?))
    })
}

/// A class that a pool with nodes names. The provider keeps such a class from being deleted, so the input is not whole.
fn class_left_out(dump: &Dump) -> Option<&str> {
    let pools = dump.all("Node").filter_map(|node| dump.pools.get(node.label(POOL)?));
    let mut classes = pools.filter_map(|pool| pool.spec.template.spec.node_class());
    classes.find(|name| dump.get("EC2NodeClass", name).is_none())
}
