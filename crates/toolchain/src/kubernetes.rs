//! The control plane and kubectl, from conda-forge or from source.
//!
//! The official downloads are no use here: they are static, so fast-forward cannot reach them.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use semver::Version;

use crate::cache::{Cache, Key};
use crate::error::{Error, IoContext};
use crate::go::{self, Go, Module, Target};
use crate::go_mod::{GoMod, Replacement};
use crate::job::{self, Job};
use crate::{Program, Progress};

pub const DEFAULT_KUBERNETES: Version = Version::new(1, 34, 3);

/// The patch that each minor version stands for, with its module's checksum.
const PINS: [(Version, &str); 7] = [
    (Version::new(1, 30, 3), "h1:A0qoXI1YQNzrQZiff33y5zWxYHFT/HeZRK98/sRDJI0="),
    (Version::new(1, 31, 4), "h1:VQDX52gTQnq8C/jCo48AQuDsWbWMh9XXxhQRDYjgakw="),
    (Version::new(1, 32, 2), "h1:mShetlA102UpjRVSGzB+5vjJwy8oPy8FMWrkTH5f37o="),
    (Version::new(1, 33, 4), "h1:T1d5FLUYm3/KyUeV7YJhKTR980zHCHb7K2xhCSo3lE8="),
    (DEFAULT_KUBERNETES, "h1:0TfljWbhEF5DBks+WFMSrvKfxBLo4vnZuqORjLMiyT4="),
    (Version::new(1, 35, 4), "h1:o/8dBC/pHVpYoGV4OAIytAlNPZbdYVTXJHoYvXC4qzM="),
    (Version::new(1, 36, 1), "h1:Mt7NKigaZ2KmOmCLhX81lGlH9JU5wjXnYhXnxAun9XA="),
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Kubernetes {
    pub api_server: Program,
    pub controller_manager: Program,
    pub scheduler: Program,
    /// Such as `v1.34.3`.
    pub version: String,
}

/// The release that `1.33` or `v1.34.3` stands for, or the default one. Nothing is fetched.
pub fn kubernetes_version(text: Option<&str>) -> Result<Version, Error> {
    let Some(text) = text else { return Ok(DEFAULT_KUBERNETES) };
    let number = text.strip_prefix('v').unwrap_or(text);
    let pins = PINS.map(|(version, _)| version);
    let minor = |version: &Version| format!("{}.{}", version.major, version.minor);
    let exact = Version::parse(number)
        .ok()
        .filter(|version| version.major == 1 && version.minor >= pins[0].minor);
    exact.or_else(|| pins.iter().find(|pin| minor(pin) == number).cloned()).ok_or_else(|| {
        Error::UnknownKubernetes {
            text: text.to_owned(),
            minors: pins.each_ref().map(minor).join(", "),
        }
    })
}

pub(crate) fn control_plane(cache: &Cache, version: &Version) -> Result<Kubernetes, Error> {
    let [api_server, controller_manager, scheduler] = SERVER.get(cache, version)?;
    Ok(Kubernetes { api_server, controller_manager, scheduler, version: format!("v{version}") })
}

pub(crate) fn kubectl(cache: &Cache) -> Result<Program, Error> {
    CLIENT.get(cache, &DEFAULT_KUBERNETES).map(|[kubectl]| kubectl)
}

/// Every key under which this build of the lab might keep a part of that release.
pub(crate) fn keys(version: &Version) -> impl Iterator<Item = Key> {
    [Origin::Conda, Origin::Go]
        .into_iter()
        .flat_map(|origin| [SERVER.key(version, origin), CLIENT.key(version, origin)])
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Origin {
    Conda,
    Go,
}

impl Origin {
    fn forced() -> Result<Option<Self>, Error> {
        match std::env::var_os("CHURNLAB_KUBERNETES_SOURCE")
            .unwrap_or_default()
            .to_string_lossy()
            .as_ref()
        {
            "" => Ok(None),
            "conda" => Ok(Some(Self::Conda)),
            "go" => Ok(Some(Self::Go)),
            value => Err(Error::UnknownKubernetesSource { value: value.to_owned() }),
        }
    }
}

/// Programs that are fetched together.
struct Bundle<const N: usize> {
    tool: &'static str,
    programs: [&'static str; N],
    conda_package: &'static str,
    go_package: &'static str,
    /// The source of `go_package` if it is ours: one binary, whose first argument names the program.
    dispatcher: Option<&'static str>,
    go_estimate: Duration,
}

const SERVER: Bundle<3> = Bundle {
    tool: "kubernetes",
    programs: ["kube-apiserver", "kube-controller-manager", "kube-scheduler"],
    conda_package: "kubernetes-server",
    go_package: ".",
    dispatcher: Some(include_str!("../go/kubernetes/main.go")),
    go_estimate: Duration::from_mins(7),
};

const CLIENT: Bundle<1> = Bundle {
    tool: "kubectl",
    programs: ["kubectl"],
    conda_package: "kubernetes-client",
    go_package: "k8s.io/kubernetes/cmd/kubectl",
    dispatcher: None,
    go_estimate: Duration::from_mins(2),
};

impl<const N: usize> Bundle<N> {
    fn key(&self, version: &Version, origin: Origin) -> Key {
        let recipe = match origin {
            Origin::Conda => self.conda_package.to_owned(),
            Origin::Go => go::recipe([self.dispatcher.unwrap_or(self.go_package).as_bytes()]),
        };
        Key { tool: self.tool, version: format!("v{version}"), recipe }
    }

    fn get(&self, cache: &Cache, version: &Version) -> Result<[Program; N], Error> {
        let (origin, folder) = match Origin::forced()? {
            Some(origin) => (origin, self.ensure(cache, version, origin)?),
            None => self.ensure_either(cache, version)?,
        };
        Ok(self.programs.map(|name| {
            let (file, args) = match (origin, self.dispatcher) {
                (Origin::Go, Some(_)) => (self.tool, vec![name.to_owned()]),
                _ => (name, Vec::new()),
            };
            Program { path: folder.join(file), args, version: format!("v{version}") }
        }))
    }

    /// Prefers what is cached, then conda-forge, which has only some versions and platforms.
    fn ensure_either(&self, cache: &Cache, version: &Version) -> Result<(Origin, PathBuf), Error> {
        for origin in [Origin::Conda, Origin::Go] {
            if let Some(folder) = cache.find(&self.key(version, origin)) {
                return Ok((origin, folder));
            }
        }
        if conda_client().is_some() {
            match self.ensure(cache, version, Origin::Conda) {
                Err(Error::Unavailable { what, reason, .. }) => {
                    cache.report(Progress::FallingBack { what, reason })
                }
                result => return Ok((Origin::Conda, result?)),
            }
        }
        Ok((Origin::Go, self.ensure(cache, version, Origin::Go)?))
    }

    fn ensure(&self, cache: &Cache, version: &Version, origin: Origin) -> Result<PathBuf, Error> {
        let key = self.key(version, origin);
        match origin {
            Origin::Conda => {
                cache.ensure(&key, Duration::from_secs(30), |job| self.install(job, version))
            }
            Origin::Go => cache.ensure(&key, self.go_estimate, |job| self.build(job, version)),
        }
    }

    fn install(&self, job: &Job, version: &Version) -> Result<(), Error> {
        let client = conda_client().ok_or(Error::CondaMissing)?;
        let prefix = job.work().join("environment");
        let package = format!("{}=={version}", self.conda_package);
        let command = duct::cmd!(
            client,
            "create",
            "--yes",
            "--no-deps",
            "--override-channels",
            "--channel=conda-forge",
            "--prefix",
            &prefix,
            &package
        );
        // The environment is thrown away, so it does not belong in the user's list of them.
        if !job
            .run(&command.env("CONDA_REGISTER_ENVS", "false").env("MAMBA_REGISTER_ENVS", "false"))?
            .success
        {
            return Err(job.unavailable(format!("conda-forge did not provide {package}")));
        }
        for name in self.programs {
            // Copied, as the installed file is a hard link into the client's own cache.
            let installed = prefix.join("bin").join(name);
            fs::copy(&installed, job.output().join(name)).cannot("copy", &installed)?;
        }
        Ok(())
    }

    fn build(&self, job: &Job, version: &Version) -> Result<(), Error> {
        let go = Go::find(job)?;
        let tag = format!("v{version}");
        let sum = PINS.iter().find(|(pin, _)| pin == version).map(|(_, sum)| *sum);
        let source = go.download(Module { path: "k8s.io/kubernetes", version: &tag, sum })?;
        if let Some(main) = self.dispatcher {
            job::write(&job.work().join("main.go"), main)?;
        }
        let target = Target {
            name: self.tool,
            package: self.go_package,
            tag: None,
            variables: version_variables(version),
            replacements: published_staging_modules(&source, version)?,
        };
        go.build(&source, &tag, &target).map(drop)
    }
}

fn conda_client() -> Option<PathBuf> {
    ["micromamba", "mamba", "conda"].into_iter().find_map(job::find_on_path)
}

/// Kubernetes replaces its staging modules with folders that its module omits. They are published as v0.x.y.
fn published_staging_modules(source: &Path, version: &Version) -> Result<Vec<Replacement>, Error> {
    let published = Version { major: 0, ..version.clone() };
    let mut replacements = GoMod::read(source)?.replacements;
    for replacement in replacements.iter_mut().filter(|replacement| replacement.folder().is_some())
    {
        replacement.new = format!("{} v{published}", replacement.old);
    }
    Ok(replacements)
}

/// Without these, the programs report v0.0.0-master.
fn version_variables(version: &Version) -> Vec<String> {
    let values = [
        format!("gitVersion=v{version}"),
        format!("gitMajor={}", version.major),
        format!("gitMinor={}", version.minor),
    ];
    ["k8s.io/component-base/version", "k8s.io/client-go/pkg/version"]
        .iter()
        .flat_map(|package| values.iter().map(move |value| format!("{package}.{value}")))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_minor_version_stands_for_its_pinned_patch() {
        for (text, expected) in [
            (None, "1.34.3"),
            (Some("1.30"), "1.30.3"),
            (Some("v1.33"), "1.33.4"),
            (Some("v1.34.0"), "1.34.0"),
        ] {
            assert_eq!(kubernetes_version(text).unwrap().to_string(), expected);
        }
        for text in ["", "1", "1.3", "1.99", "1.29.4", "2.34.0", "latest", "1.34.3/.."] {
            assert!(
                matches!(kubernetes_version(Some(text)), Err(Error::UnknownKubernetes { .. })),
                "{text}"
            );
        }
    }
}
