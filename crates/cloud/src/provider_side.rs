//! Where the provider's calls arrive, whichever provider it is.

use std::path::Path;
use std::sync::Arc;

use churnlab_k8s::karpenter::NodeClaim;
use churnlab_plan::{Build, CloudPlan, Fault, Plan};

use crate::author::CustomCloud;
use crate::aws::{Account, Aws};
use crate::kubelet::Fleet;
use crate::providers::{Endpoint, Memory};
use crate::{Error, instances};

pub(crate) enum ProviderSide {
    Socket(Arc<Endpoint>),
    Aws(Arc<Aws>),
    Custom(Arc<CustomCloud>),
}

/// What the provider has made in the cloud, beside the ledger's instances.
pub(crate) enum SavedProvider {
    Socket(Memory),
    Aws(Box<Account>),
    /// Only `whatif` saves a cluster, and it runs no author's provider.
    Custom,
}

impl ProviderSide {
    pub(crate) fn start(fleet: Arc<Fleet>, plan: &Plan, socket: &Path) -> Result<Self, Error> {
        match plan.cloud.provider.profile().build {
            Build::LinkedCore => Endpoint::start(fleet, plan, socket).map(Self::Socket),
            Build::AwsController => Aws::start(fleet, plan).map(Self::Aws),
            Build::AuthorsPackage => {
                CustomCloud::start(fleet, &plan.cloud, socket).map(Self::Custom)
            }
        }
    }

    pub(crate) fn save(&self) -> SavedProvider {
        match self {
            Self::Socket(endpoint) => SavedProvider::Socket(endpoint.save()),
            Self::Aws(aws) => SavedProvider::Aws(Box::new(aws.save())),
            Self::Custom(_) => SavedProvider::Custom,
        }
    }

    pub(crate) fn restore(&self, saved: &SavedProvider) {
        match (self, saved) {
            (Self::Socket(endpoint), SavedProvider::Socket(memory)) => endpoint.restore(memory),
            (Self::Aws(aws), SavedProvider::Aws(account)) => aws.restore(account),
            _ => {}
        }
    }

    pub(crate) fn environment(&self) -> Vec<(&'static str, String)> {
        match self {
            Self::Socket(_) => Vec::new(),
            Self::Aws(aws) => aws.environment(),
            Self::Custom(cloud) => cloud.environment(),
        }
    }

    pub(crate) fn begin(&self) {
        if let Self::Aws(aws) = self {
            aws.begin();
        }
    }

    pub(crate) fn see_claim(&self, claim: &NodeClaim) {
        match self {
            Self::Socket(_) => {}
            Self::Aws(aws) => aws.see_claim(claim),
            Self::Custom(cloud) => cloud.see_claim(claim),
        }
    }

    pub(crate) fn see_join(&self, id: &str) {
        match self {
            Self::Socket(endpoint) => endpoint.see_join(id),
            Self::Aws(aws) => aws.see_join(id),
            Self::Custom(_) => {}
        }
    }

    pub(crate) fn reconfigure(&self, plan: &CloudPlan) {
        match self {
            Self::Socket(endpoint) => endpoint.reconfigure(plan),
            Self::Aws(aws) => aws.reconfigure(plan),
            Self::Custom(cloud) => cloud.reconfigure(plan),
        }
    }

    pub(crate) fn inject(&self, fleet: &Arc<Fleet>, fault: &Fault) -> Result<(), Error> {
        match self {
            Self::Socket(endpoint) => {
                instances::inject(fleet, fault, |victim| endpoint.announce(victim))
            }
            Self::Aws(aws) if aws.change_account(fault)? => Ok(()),
            Self::Aws(aws) => {
                instances::inject(fleet, fault, |victim| aws.announce(victim, fault.period))
            }
            // Such a provider asks for its news.
            Self::Custom(_) => instances::inject(fleet, fault, |_| {}),
        }
    }
}
