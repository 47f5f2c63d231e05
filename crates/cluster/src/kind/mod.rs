//! A control plane in containers, made by kind.

mod config;
mod engine;
mod fence;
mod seal;

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use churnlab_clock::Clock;
use churnlab_toolchain::{ProcessGroup, Program};

pub use config::KindConfig;
pub use fence::{REAL_NODE, came_with_the_cluster, keep_off_real_nodes};

use crate::engine::PROVIDER_VARIABLE;
use crate::wait::LIMIT;
use crate::workdir::WorkDir;
use crate::{Engine, Error, KindError, Lease, Leased, Needs, client};
use engine::output_within;

/// Published with the pinned release of kind, for the lab's default Kubernetes.
pub const NODE_IMAGE: &str = "docker.io/kindest/node:v1.34.3@sha256:08497ee19eace7b4b5348db5c6a1591d7752b164530a36f855cb0f2bdcbadd48";

/// Above kubeadm's own limits, whose messages say more.
const CREATE_LIMIT: Duration = Duration::from_mins(15);
const PAUSE: Duration = Duration::from_millis(100);

#[derive(Debug, Clone)]
pub struct Kind {
    pub program: Program,
    pub engine: Engine,
    pub config: KindConfig,
    pub node_image: String,
    /// The version in that image.
    pub kubernetes: String,
    /// Where the cluster's [`Lease`] goes.
    pub cache: PathBuf,
    /// Whether a scenario's containers may really run, on kind's own nodes.
    pub allows_real_nodes: bool,
}

/// Deletes the cluster when dropped.
pub(crate) struct KindCluster {
    program: Program,
    engine: Engine,
    lease: Lease,
    /// Of `kind create` and the engine's commands, which must add no node after the deletion, or after a crash.
    creating: Option<ProcessGroup>,
}

impl Kind {
    pub(crate) async fn start(
        &self,
        dir: &WorkDir,
        needs: &Needs,
        log: &Path,
        clock: &Clock,
    ) -> Result<(KindCluster, kube::Client), Error> {
        let lease = Lease::take(&self.cache, Leased::KindCluster(self.engine))?;
        let mut cluster = KindCluster {
            program: self.program.clone(),
            engine: self.engine,
            lease,
            creating: None,
        };

        dir.write("kind.yaml", &self.config.text(&needs.admission))?;
        match self.create(&mut cluster, dir, log, clock).await {
            // On Podman, the first clusters race to make the network that all share. The losers have made nothing yet.
            Err(Error::Kind(KindError::Create { reason, .. }))
                if reason.contains("failed to ensure podman network") =>
            {
                self.create(&mut cluster, dir, log, clock).await?;
            }
            outcome => outcome?,
        }

        let failed = |reason| KindError::Create { reason, log: log.to_owned() };
        let kubeconfig = fs::read_to_string(dir.kubeconfig())
            .map_err(|error| failed(format!("no kubeconfig: {error}")))?;
        let client = client::connect(&kubeconfig, clock).await?;
        fence::raise(&client, clock).await?;
        if !self.allows_real_nodes {
            seal::seal(&client, &cluster.lease.name, clock).await?;
        }
        Ok((cluster, client))
    }

    async fn create(
        &self,
        cluster: &mut KindCluster,
        dir: &WorkDir,
        log: &Path,
        clock: &Clock,
    ) -> Result<(), Error> {
        let open_log = || {
            File::options()
                .create(true)
                .append(true)
                .open(log)
                .map_err(|source| Error::Write { path: log.to_owned(), source })
        };
        let cannot_run = |source| KindError::Run { program: self.program.path.clone(), source };
        let group = cluster.creating.insert(ProcessGroup::start().map_err(cannot_run)?);
        let config = dir.path().join("kind.yaml");
        let args = [
            "create".into(),
            "cluster".into(),
            "--config".into(),
            config.into(),
            format!("--image={}", self.node_image).into(),
        ];
        let create = command(&self.program, args, self.engine, &cluster.lease, dir, group);
        let create = create.stdin_null().stdout_file(open_log()?).stderr_file(open_log()?);
        let child = create.unchecked().start().map_err(cannot_run)?;

        let failed = |reason| KindError::Create { reason, log: log.to_owned() };
        let deadline = Instant::now() + CREATE_LIMIT;
        let status = loop {
            match child.try_wait().map_err(cannot_run)? {
                Some(output) => break output.status,
                None if Instant::now() < deadline => clock.sleep(PAUSE).await,
                None => {
                    return Err(failed(format!("it took over {} s", CREATE_LIMIT.as_secs())).into());
                }
            }
        };
        if !status.success() {
            return Err(failed(complaint(&fs::read(log).unwrap_or_default())).into());
        }

        Ok(())
    }
}

impl Drop for KindCluster {
    fn drop(&mut self) {
        self.creating = None;
        match delete_kind_cluster(&self.program, self.engine, &self.lease) {
            Ok(()) => self.lease.release(),
            Err(error) => tracing::warn!("{error}; run `churnlab clean` to try again"),
        }
    }
}

/// Succeeds if the cluster is already gone.
pub fn delete_kind_cluster(kind: &Program, engine: Engine, lease: &Lease) -> Result<(), Error> {
    // kind edits a kubeconfig as it deletes, and would choose the user's.
    let scratch = WorkDir::create()?;
    let cannot_run = |source| KindError::Run { program: kind.path.clone(), source };
    let group = ProcessGroup::start().map_err(cannot_run)?;
    let delete =
        command(kind, ["delete", "cluster"].map(Into::into), engine, lease, &scratch, &group);
    let output = output_within(LIMIT, &delete).map_err(cannot_run)?;
    if output.status.success() {
        Ok(())
    } else {
        Err(KindError::Delete { name: lease.name.clone(), reason: complaint(&output.stderr) }
            .into())
    }
}

/// Unlike the cluster's components, kind keeps the user's environment, which says how to reach the engine.
fn command(
    kind: &Program,
    args: impl IntoIterator<Item = OsString>,
    engine: Engine,
    lease: &Lease,
    dir: &WorkDir,
    group: &ProcessGroup,
) -> duct::Expression {
    let cluster =
        [format!("--name={}", lease.name).into(), "--kubeconfig".into(), dir.kubeconfig().into()];
    let group = group.id();
    duct::cmd(&kind.path, kind.args.iter().map(OsString::from).chain(args).chain(cluster))
        .env(PROVIDER_VARIABLE, engine.to_string())
        .env_remove("KUBECONFIG")
        .before_spawn(move |command| {
            command.process_group(group);
            Ok(())
        })
}

/// kubeadm's own verdict if there is one, since kind puts a page of its log first.
fn complaint(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(output);
    let start = text.rfind("error execution phase").or_else(|| text.rfind("ERROR: ")).unwrap_or(0);
    let lines = text[start..].trim_start_matches("ERROR: ").lines().take(3);
    let words: Vec<_> = lines.flat_map(str::split_whitespace).collect();
    words.join(" ").chars().take(400).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_node_image_has_the_default_kubernetes() {
        assert!(
            super::NODE_IMAGE
                .contains(&format!(":v{}@sha256:", churnlab_toolchain::DEFAULT_KUBERNETES))
        );
    }
}
