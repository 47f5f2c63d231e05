//! What the lab asks of the engine beyond starting a container.

use std::time::Duration;

use testcontainers::bollard;
use testcontainers::bollard::query_parameters::RemoveContainerOptionsBuilder;
use testcontainers::core::client::docker_client_instance;

use crate::Error;
use crate::error::cannot;

const ANSWER_LIMIT: Duration = Duration::from_secs(20);

/// Any engine with Docker's API, found as testcontainers finds it.
pub struct Docker(pub(crate) bollard::Docker);

impl Docker {
    pub async fn connect() -> Result<Self, Error> {
        let docker =
            docker_client_instance().await.map_err(|error| Error::NoEngine(error.into()))?;
        match tokio::time::timeout(ANSWER_LIMIT, docker.ping()).await {
            Ok(Ok(_)) => Ok(Self(docker)),
            Ok(Err(error)) => Err(Error::EngineStopped(error.into())),
            Err(elapsed) => Err(Error::EngineStopped(elapsed.into())),
        }
    }

    /// The image's ID. Starting by ID keeps testcontainers from pulling a stranger's image of the same name.
    pub async fn find_image(&self, image: &str) -> Result<String, Error> {
        let id = found(self.0.inspect_image(image).await).map_err(cannot("find the image of"))?;
        id.and_then(|image| image.id).ok_or_else(|| Error::NoImage { image: image.to_owned() })
    }

    /// Three quarters of the engine's memory, so that a runaway lab is killed before its host suffers.
    pub(crate) async fn memory_limit(&self) -> Result<Option<i64>, Error> {
        let info = self.0.info().await.map_err(cannot("size"))?;
        Ok(info.mem_total.map(|bytes| bytes / 4 * 3))
    }

    /// Succeeds if the container is already gone.
    pub async fn remove(&self, name: &str) -> Result<(), Error> {
        let options = RemoveContainerOptionsBuilder::new().force(true).v(true).build();
        found(self.0.remove_container(name, Some(options)).await)
            .map(drop)
            .map_err(cannot("remove"))
    }
}

fn found<T>(
    answer: Result<T, bollard::errors::Error>,
) -> Result<Option<T>, bollard::errors::Error> {
    match answer {
        Err(bollard::errors::Error::DockerResponseServerError { status_code: 404, .. }) => Ok(None),
        answer => answer.map(Some),
    }
}
