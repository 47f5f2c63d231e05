//! Gets several tools at once.

use std::panic::resume_unwind;
use std::thread;

use semver::Version;

use crate::cache::Cache;
use crate::{Codebase, Error, KarpenterSource, Program, karpenter, kubernetes, stock};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Tool {
    Karpenter(KarpenterSource),
    Kubernetes(Version),
    Etcd,
    Kwok,
    Kwokctl,
    Kind,
    Kubectl,
    AwsProvider(KarpenterSource),
}

impl Tool {
    pub fn karpenter(codebase: Codebase, source: KarpenterSource) -> Self {
        match codebase {
            Codebase::Core => Self::Karpenter(source),
            Codebase::Aws => Self::AwsProvider(source),
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Karpenter(_) => Codebase::Core.tool(),
            Self::AwsProvider(_) => Codebase::Aws.tool(),
            Self::Kubernetes(_) => "kubernetes",
            Self::Etcd => stock::ETCD.name,
            Self::Kwok => stock::KWOK.name,
            Self::Kwokctl => stock::KWOKCTL.name,
            Self::Kind => stock::KIND.name,
            Self::Kubectl => "kubectl",
        }
    }

    fn get(&self, cache: &Cache) -> Result<Program, Error> {
        match self {
            Self::Karpenter(source) => Ok(karpenter::get(cache, Codebase::Core, source)?.program),
            Self::AwsProvider(source) => Ok(karpenter::get(cache, Codebase::Aws, source)?.program),
            Self::Kubernetes(version) => Ok(kubernetes::control_plane(cache, version)?.api_server),
            Self::Etcd => stock::ETCD.get(cache),
            Self::Kwok => stock::KWOK.get(cache),
            Self::Kwokctl => stock::KWOKCTL.get(cache),
            Self::Kind => stock::KIND.get(cache),
            Self::Kubectl => kubernetes::kubectl(cache),
        }
    }
}

pub(crate) fn prepare(cache: &Cache, tools: &[Tool]) -> Result<Vec<Program>, Error> {
    let cache = &cache.branch();
    thread::scope(|scope| {
        // Releases of one tool take turns, so that each finds the packages that the last one compiled.
        let lanes = tools.chunk_by(|a, b| a.name() == b.name());
        let get_all = |lane: &[Tool]| lane.iter().map(|tool| tool.get(cache)).collect();
        let builds = Vec::from_iter(lanes.map(|lane| scope.spawn(move || get_all(lane))));
        let outcomes =
            builds.into_iter().map(|it| it.join().unwrap_or_else(|it| resume_unwind(it)));
        // A refusal should not wait for the builds after it.
        let programs: Result<Vec<Vec<_>>, _> = outcomes.collect();
        Ok(programs.inspect_err(|_: &Error| cache.cancel())?.concat())
    })
}
