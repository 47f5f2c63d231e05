//! The lab's own connection to a cluster that it made.

use std::error::Error as StdError;

use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use kube::client::{Body, ConfigExt};
use kube::config::{KubeConfigOptions, Kubeconfig};

use crate::Error;

/// Unlike kube's stock client, this one takes no proxy from the environment and retries nothing. It also turns off
/// Nagle's algorithm, under which a request can sit in the kernel while everything looks idle.
pub(crate) async fn connect(kubeconfig: &str) -> Result<kube::Client, Error> {
    let build = async {
        let kubeconfig = Kubeconfig::from_yaml(kubeconfig)?;
        let config =
            kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        let http: hyper_util::client::legacy::Client<_, Body> =
            hyper_util::client::legacy::Client::builder(TokioExecutor::new())
                .build(config.rustls_https_connector_with_connector(tcp)?);
        let service = tower::ServiceBuilder::new()
            .layer(config.base_uri_layer())
            .option_layer(config.auth_layer()?)
            .map_err(tower::BoxError::from)
            .service(http);
        Ok::<_, Box<dyn StdError + Send + Sync>>(kube::Client::new(service, "default"))
    };
    build.await.map_err(Error::Client)
}
