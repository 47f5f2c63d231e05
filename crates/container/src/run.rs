//! One container, from start to removal.

use std::io::{self, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use futures::StreamExt;
use testcontainers::bollard::errors::Error as EngineError;
use testcontainers::bollard::query_parameters::KillContainerOptionsBuilder;
use testcontainers::runners::AsyncRunner;
use testcontainers::{ContainerAsync, ContainerRequest, GenericImage, ImageExt};
use tokio::io::{AsyncBufRead, AsyncBufReadExt};
use tokio_util::sync::CancellationToken;

use crate::error::cannot;
use crate::files::{self, Stage};
use crate::{Docker, Error};

/// How long an interrupted lab gets to write its reports.
const GRACE: Duration = Duration::from_secs(30);
const INTERRUPTED: u8 = 130;
/// How an engine reports a program that could not start, or that a signal ended.
const KILLED: RangeInclusive<u8> = 126..=192;

pub struct Job<'a> {
    /// From [`Docker::find_image`].
    pub image_id: &'a str,
    /// For the container.
    pub name: &'a str,
    pub args: Vec<String>,
    pub environment: Vec<(&'static str, String)>,
    /// The working folder, to which the other paths may be relative.
    pub folder: &'a Path,
    pub inputs: Vec<PathBuf>,
    pub results: &'a Path,
    /// Which files below `results` are copied out. Inputs may lie there too.
    pub is_result: fn(&Path) -> bool,
}

impl Docker {
    /// Passes the job's output on as it comes, and returns its exit status.
    pub async fn run(&self, job: &Job<'_>, interrupt: &CancellationToken) -> Result<u8, Error> {
        let results = job.folder.join(job.results);
        std::fs::create_dir_all(&results)
            .map_err(|source| Error::Results { path: results.clone(), source })?;
        let (request, stage) = job.request(self.memory_limit().await?)?;
        let container = request.start().await.map_err(cannot("start"))?;
        drop(stage);

        let status = tokio::select! {
            status = self.follow(&container) => status,
            () = self.pass_on(interrupt, &container) => Ok(INTERRUPTED),
        };
        // Even a lab that died has left logs.
        let fetched = files::fetch(self, container.id(), &results, job.is_result).await;
        // The caller tries again, and a failure here must not cost the status.
        let _ = container.rm().await;
        status.and_then(|status| fetched.map(|()| status))
    }

    async fn follow(&self, container: &ContainerAsync<GenericImage>) -> Result<u8, Error> {
        let (out, err) = tokio::join!(
            relay(container.stdout(true), io::stdout()),
            relay(container.stderr(true), io::stderr())
        );
        out.and(err).map_err(cannot("follow"))?;
        let status = match self.0.wait_container(container.id(), None).next().await {
            Some(Ok(ended)) => ended.status_code,
            Some(Err(EngineError::DockerContainerWaitError { code, .. })) => code,
            Some(Err(error)) => return Err(cannot("wait for")(error)),
            None => return Err(cannot("wait for")("the engine hung up")),
        };
        let is_killed = |status: &u8| KILLED.contains(status) && *status != INTERRUPTED;
        u8::try_from(status).ok().filter(|status| !is_killed(status)).ok_or(Error::Died { status })
    }

    /// Returns only if the lab inside ignores an interruption.
    async fn pass_on(
        &self,
        interrupt: &CancellationToken,
        container: &ContainerAsync<GenericImage>,
    ) {
        interrupt.cancelled().await;
        let signal = KillContainerOptionsBuilder::new().signal("SIGINT").build();
        // It fails if the container has just ended by itself.
        let _ = self.0.kill_container(container.id(), Some(signal)).await;
        tokio::time::sleep(GRACE).await;
    }
}

impl Job<'_> {
    fn request(
        &self,
        memory: Option<i64>,
    ) -> Result<(ContainerRequest<GenericImage>, Stage), Error> {
        let unreadable = |path: &Path| {
            let path = path.to_owned();
            |source| Error::Input { path, source }
        };
        let stage = Stage::new().map_err(unreadable(self.folder))?;
        for folder in [self.folder, self.results] {
            stage.add_folder(&self.folder.join(folder)).map_err(unreadable(folder))?;
        }
        for input in &self.inputs {
            stage.add_file(&self.folder.join(input)).map_err(unreadable(input))?;
        }

        let (algorithm, digest) =
            self.image_id.split_once(':').unwrap_or(("sha256", self.image_id));
        let mut request = GenericImage::new(algorithm, digest)
            .with_container_name(self.name)
            .with_cmd(self.args.clone())
            .with_working_dir(self.folder.to_string_lossy())
            .with_cap_drop("ALL")
            .with_security_opt("no-new-privileges")
            .with_host_config_modifier(move |host| {
                host.network_mode = Some("none".to_owned());
                // The second counts memory and swap together.
                (host.memory, host.memory_swap) = (memory, memory);
            });
        for (name, value) in &self.environment {
            request = request.with_env_var(*name, value);
        }
        for (inside, staged) in stage.entries().map_err(unreadable(self.folder))? {
            request = request.with_copy_to(inside, staged);
        }
        Ok((request, stage))
    }
}

async fn relay(mut from: impl AsyncBufRead + Unpin, mut to: impl Write) -> io::Result<()> {
    loop {
        let chunk = from.fill_buf().await?;
        let length = chunk.len();
        if length == 0 {
            return Ok(());
        }
        // A reader that has left, such as `head`, must not cost the results.
        let _ = to.write_all(chunk).and_then(|()| to.flush());
        from.consume(length);
    }
}
