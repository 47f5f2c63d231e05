//! `--backend container`: the same command line, run again by the lab in the image.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, bail};
use churnlab_cluster::{Lease, Leased};
use churnlab_container::{Docker, Error, Job};
use churnlab_text::shell_word;
use churnlab_toolchain::{Codebase, KarpenterSource};

use super::options::{OWN_CONTAINER, own_container};
use super::tools::{codebase, karpenters_of};
use super::{LabOptions, Request, Session, preflight, run_id};
use crate::output;
use crate::status::{Status, refuse};

pub(crate) const DEFAULT_IMAGE: &str = concat!("churnlab:", env!("CARGO_PKG_VERSION"));
/// Set by `cargo xtask`.
const CHECKOUT: &str = "CHURNLAB_CHECKOUT";

/// The image cannot build a program, so the usual advice about the cache would mislead.
pub(super) fn advise(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref() {
        Some(churnlab_toolchain::Error::CacheNotWritable { what, .. })
            if own_container().is_some() =>
        {
            anyhow::anyhow!(
                "the image lacks {what}; build it again with that version in `--build-arg KARPENTER=\"...\"` or `--build-arg KUBERNETES=...`"
            )
        }
        _ => error,
    }
}

impl Session {
    /// Everything that the lab inside prints is passed on, its reports included.
    pub(crate) fn run_in_container(
        options: &LabOptions,
        request: &Request<'_>,
    ) -> anyhow::Result<Status> {
        if request.karpenter.iter().any(|source| matches!(source, KarpenterSource::Checkout(_))) {
            refuse!(
                "the container has no compiler, so --karpenter must name a release; build a checkout with --backend process or kind"
            );
        }
        if request.settings.provider.is_some() {
            refuse!("the container has no compiler, so --provider needs --backend process or kind");
        }
        preflight::check_request(request)?;
        let session = Self::listen(options)?;
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let status = runtime.block_on(session.delegate(request))?;
        Ok(Status::from_code(status))
    }

    async fn delegate(&self, request: &Request<'_>) -> anyhow::Result<u8> {
        let docker = Docker::connect().await?;
        let image = self.options.image.as_deref().unwrap_or(DEFAULT_IMAGE);
        let image_id = match (docker.find_image(image).await, std::env::var_os(CHECKOUT)) {
            (Err(Error::NoImage { .. }), Some(checkout)) if self.options.image.is_none() => {
                build_image(Path::new(&checkout), request)?;
                docker.find_image(image).await?
            }
            (found, _) => found?,
        };
        let folder = std::env::current_dir().context("cannot find the working folder")?;
        let Ok(args) = std::env::args_os().skip(1).map(|arg| arg.into_string()).collect() else {
            refuse!("the container back end takes only arguments that are valid UTF-8");
        };

        let lease = Lease::take(self.toolchain.root(), Leased::Container)?;
        let job = Job {
            image_id: &image_id,
            name: &lease.name,
            args,
            environment: environment(&lease.name),
            folder: &folder,
            inputs: self.inputs(request),
            results: &self.options.out,
            is_result: run_id::is_in_run_folder,
        };
        let outcome = docker.run(&job, &self.stop).await;
        // testcontainers does not remove a container that failed to start.
        if docker.remove(&lease.name).await.is_ok() {
            lease.release();
        }
        Ok(outcome?)
    }

    /// Shipped scenarios are not on the disk: the image has its own.
    fn inputs(&self, request: &Request<'_>) -> Vec<PathBuf> {
        let mut inputs = BTreeSet::new();
        for scenario in &request.scenarios {
            inputs.extend(scenario.files.iter().filter(|file| file.is_file()).cloned());
            if request.resume {
                inputs.extend(
                    children(&self.options.out.join(&scenario.identity.name))
                        .max()
                        .into_iter()
                        .flat_map(files_under),
                );
            }
        }
        inputs.into_iter().collect()
    }
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn files_under(path: PathBuf) -> Vec<PathBuf> {
    if path.is_dir() { children(&path).flat_map(files_under).collect() } else { vec![path] }
}

fn environment(name: &str) -> Vec<(&'static str, String)> {
    let mut environment =
        vec![(OWN_CONTAINER, name.to_owned()), ("COLUMNS", output::width().to_string())];
    environment.extend(console::colors_enabled().then(|| ("CLICOLOR_FORCE", "1".to_owned())));
    environment.extend(std::env::var("CHURNLAB_LOG").map(|filter| ("CHURNLAB_LOG", filter)));
    environment
}

fn build_image(checkout: &Path, request: &Request<'_>) -> anyhow::Result<()> {
    let mut releases = BTreeSet::new();
    for plan in request.scenarios.iter().flat_map(|scenario| &scenario.plans) {
        let sources = karpenters_of(plan, &request.karpenter)?.into_iter();
        releases.extend(sources.map(|source| (codebase(plan), source.to_string())));
    }
    let list = |name, wanted| {
        let of_it = releases.iter().filter(|(codebase, _)| *codebase == wanted);
        let of_it = Vec::from_iter(of_it.map(|(_, release)| release.as_str()));
        (!of_it.is_empty()).then(|| format!("{name}={}", of_it.join(" ")))
    };
    let lists = [list("KARPENTER", Codebase::Core), list("AWS", Codebase::Aws)];
    let mut args = vec!["build", "--tag", DEFAULT_IMAGE];
    args.extend(lists.iter().flatten().flat_map(|list| ["--build-arg", list]).chain(["."]));
    output::note(&format!(
        "Building the image, once: docker {}",
        Vec::from_iter(args.iter().copied().map(shell_word)).join(" ")
    ));
    let mut docker = Command::new("docker");
    docker
        .args(args)
        .current_dir(checkout)
        .env("DOCKER_BUILDKIT", "1")
        .stdin(Stdio::null())
        .stdout(std::io::stderr());
    let status = docker.status().context("cannot run `docker` to build the image")?;
    if !status.success() {
        bail!("`docker build` ended with {status}");
    }
    Ok(())
}
