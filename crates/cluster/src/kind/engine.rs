//! The container engine that runs kind's nodes, reached through its own command, as kind does.

use std::io::{self, ErrorKind};
use std::process::Output;
use std::time::Duration;

use crate::engine::PROVIDER_VARIABLE;
use crate::wait::LIMIT;
use crate::{Engine, KindError};

const QUESTION_LIMIT: Duration = Duration::from_secs(30);
const PULL_LIMIT: Duration = Duration::from_mins(60);

impl Engine {
    /// The one that `KIND_EXPERIMENTAL_PROVIDER` names, or else the first that answers.
    pub fn find() -> Result<Self, KindError> {
        let candidates: &[Self] =
            match std::env::var(PROVIDER_VARIABLE).unwrap_or_default().as_str() {
                "" => &[Self::Docker, Self::Podman],
                "docker" => &[Self::Docker],
                "podman" => &[Self::Podman],
                other => return Err(KindError::UnknownEngine(other.to_owned())),
            };
        let mut stopped = None;
        for &engine in candidates {
            match engine.run(&["ps", "--quiet"], QUESTION_LIMIT) {
                Ok(_) => return Ok(engine),
                Err(Refusal::NotInstalled) => {}
                Err(Refusal::Said(answer)) => {
                    _ = stopped.get_or_insert(KindError::EngineStopped { engine, answer })
                }
            }
        }
        let names: Vec<_> = candidates.iter().map(|engine| format!("`{engine}`")).collect();
        Err(stopped.unwrap_or(KindError::NoEngine { wanted: names.join(" or ") }))
    }

    pub fn has_image(self, image: &str) -> bool {
        self.run(&["image", "inspect", "--", image], QUESTION_LIMIT).is_ok()
    }

    /// kind would pull it too, but only fails after several tries, and without advice.
    pub fn pull(self, image: &str) -> Result<(), KindError> {
        self.run(&["pull", "--quiet", "--", image], PULL_LIMIT).map(drop).map_err(|refusal| {
            KindError::NoImage {
                engine: self,
                image: image.to_owned(),
                answer: refusal.into_answer(),
            }
        })
    }

    /// The version of Kubernetes in a node image, read as kind reads it.
    pub fn kubernetes_in(self, image: &str) -> Result<String, KindError> {
        let args =
            ["run", "--rm", "--network=none", "--entrypoint=cat", "--", image, "/kind/version"];
        self.run(&args, LIMIT).map_err(|refusal| KindError::NotANodeImage {
            engine: self,
            image: image.to_owned(),
            answer: refusal.into_answer(),
        })
    }

    fn run(self, args: &[&str], limit: Duration) -> Result<String, Refusal> {
        match output_within(limit, &duct::cmd(self.to_string(), args)) {
            Ok(output) if output.status.success() => {
                Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
            }
            Ok(output) => {
                let text = String::from_utf8_lossy(&output.stderr);
                let last = text.lines().rfind(|line| !line.trim().is_empty());
                Err(Refusal::Said(last.map_or_else(|| output.status.to_string(), str::to_owned)))
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Err(Refusal::NotInstalled),
            Err(error) => Err(Refusal::Said(error.to_string())),
        }
    }
}

/// A wedged engine never answers, and neither does a command that asks it.
pub(super) fn output_within(limit: Duration, command: &duct::Expression) -> io::Result<Output> {
    let handle = command.stdin_null().stdout_capture().stderr_capture().unchecked().start()?;
    if let Some(output) = handle.wait_timeout(limit)? {
        return Ok(output.clone());
    }
    handle.kill()?;
    Err(io::Error::new(ErrorKind::TimedOut, format!("no answer in {} s", limit.as_secs())))
}

enum Refusal {
    NotInstalled,
    Said(String),
}

impl Refusal {
    fn into_answer(self) -> String {
        match self {
            Self::NotInstalled => "it is not installed".to_owned(),
            Self::Said(answer) => answer,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_hangs_is_given_up() {
        let error = output_within(Duration::from_millis(10), &duct::cmd!("sleep", "600"));
        assert_eq!(error.unwrap_err().kind(), ErrorKind::TimedOut);
    }
}
