//! Karpenter, with its provider.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;

use churnlab_clock::Role;
use churnlab_toolchain::Program;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;

use crate::fleet::Component;
use crate::wait::LIMIT;
use crate::{Cluster, Error};

const NAME: &str = "karpenter";

pub struct KarpenterLaunch<'a> {
    pub program: &'a Program,
    pub feature_gates: &'a BTreeMap<String, bool>,
    /// Flags by name, without the dashes.
    pub settings: &'a BTreeMap<String, String>,
    /// The variables that the user has given.
    pub environment: &'a BTreeMap<String, String>,
}

/// What a provider needs beyond Karpenter's core.
#[derive(Debug, Clone, Default)]
pub struct ProviderNeeds {
    pub environment: Vec<(&'static str, String)>,
    pub heap_mib: u32,
}

impl KarpenterLaunch<'_> {
    fn args(&self) -> Vec<String> {
        // A later flag wins, so a scenario may lower the log level.
        let mut args = vec!["--log-level=debug".to_owned()];
        args.extend(self.settings.iter().map(|(flag, value)| format!("--{flag}={value}")));
        if !self.feature_gates.is_empty() {
            let gates: Vec<_> =
                self.feature_gates.iter().map(|(gate, on)| format!("{gate}={on}")).collect();
            args.push(format!("--feature-gates={}", gates.join(",")));
        }
        args.push("--disable-leader-election".to_owned());
        args
    }
}

impl Cluster {
    /// Its CRDs must be served, and the cloud must be listening.
    pub fn start_karpenter(
        &self,
        launch: &KarpenterLaunch<'_>,
        provider: &ProviderNeeds,
    ) -> Result<(), Error> {
        let mut environment = vec![
            ("KUBECONFIG", self.kubeconfig().into()),
            ("SYSTEM_NAMESPACE", "kube-system".into()),
            ("CHURNLAB_CLOUD", self.cloud_socket().into()),
            ("CHURNLAB_METRICS", self.metrics_socket().into()),
            ("CHURNLAB_NODE_METRICS", (!self.fleet.needs.spares_node_metrics).to_string().into()),
        ];
        environment.extend(provider.environment.iter().map(|(name, value)| (*name, value.into())));
        environment.extend(launch.environment.iter().map(|(name, value)| (&**name, value.into())));
        let (program, args) = (launch.program, launch.args());
        self.fleet.start(Component {
            name: NAME,
            program,
            args,
            environment,
            role: Role::Controller,
            // Each instance type takes room, and leaves garbage at every scheduling pass.
            small_heap_mib: 96 + self.fleet.needs.instance_types / 8 + provider.heap_mib,
        })
    }

    /// Returns false if it was down already.
    pub fn kill_karpenter(&self) -> bool {
        self.fleet.kill(NAME)
    }

    /// It spans restarts.
    pub fn karpenter_log(&self) -> PathBuf {
        self.fleet.log(NAME)
    }

    /// What Karpenter said against its flags, if that is why it exited.
    pub fn karpenter_refusal(&self) -> Option<String> {
        const SIGNS: [&str; 3] =
            ["parsing flags, ", "validating cli flags / env vars, ", "parsing feature gates, "];
        if !matches!(self.check(), Err(Error::Exited { component: NAME, .. })) {
            return None;
        }
        let log = BufReader::new(File::open(self.karpenter_log()).ok()?);
        let mut panics =
            log.lines().map_while(Result::ok).filter(|line| line.starts_with("panic: "));
        panics.find_map(|line| {
            SIGNS.iter().find_map(|sign| Some(line.split_once(sign)?.1.to_owned()))
        })
    }

    /// In Prometheus's text format. Karpenter answers once its caches are filled.
    pub async fn karpenter_metrics(&self) -> Result<String, Error> {
        self.ask_karpenter("/metrics").await
    }

    /// A line for each metric that is registered, whether or not it has a sample.
    pub async fn karpenter_declarations(&self) -> Result<String, Error> {
        self.ask_karpenter("/declared").await
    }

    async fn ask_karpenter(&self, path: &str) -> Result<String, Error> {
        let fetch = async {
            let mut socket = UnixStream::connect(self.metrics_socket()).await?;
            // HTTP/1.0 ends the body by closing, so there is nothing to decode.
            socket.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).await?;
            let mut response = String::new();
            socket.read_to_string(&mut response).await?;
            match response.split_once("\r\n\r\n") {
                Some((head, body)) if head.split(' ').nth(1) == Some("200") => Ok(body.to_owned()),
                _ => Err(io::Error::other(format!(
                    "it answered {:?}",
                    response.lines().next().unwrap_or_default()
                ))),
            }
        };
        let answer = tokio::time::timeout(LIMIT, fetch).await;
        answer.unwrap_or_else(|elapsed| Err(elapsed.into())).map_err(Error::Metrics)
    }

    fn metrics_socket(&self) -> PathBuf {
        self.dir.path().join("metrics.sock")
    }
}
