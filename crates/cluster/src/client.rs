//! The lab's own connection to a cluster that it made.

use std::error::Error as StdError;
use std::time::Duration;

use churnlab_clock::Clock;
use http::{Method, Request, Response, StatusCode};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use kube::client::{Body, ConfigExt};
use kube::config::{KubeConfigOptions, Kubeconfig};

use crate::Error;
use crate::wait::LIMIT;

/// The API server closes a connection that is idle for 90 seconds of lab time, and may get to it just as a request wakes it.
/// hyper ages its connections by real time, so the lab retires them itself.
const POOL_LIFETIME: Duration = Duration::from_secs(30);
const PAUSE_AFTER_REFUSAL: Duration = Duration::from_millis(100);

/// Unlike kube's stock client, this one takes no proxy from the environment and repeats no write. It also turns off
/// Nagle's algorithm, under which a request can sit in the kernel while everything looks idle.
pub(crate) async fn connect(kubeconfig: &str, clock: &Clock) -> Result<kube::Client, Error> {
    let build = async {
        let kubeconfig = Kubeconfig::from_yaml(kubeconfig)?;
        let config =
            kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        let connector = config.rustls_https_connector_with_connector(tcp)?;
        let new_pool =
            move || Client::builder(TokioExecutor::new()).build::<_, Body>(connector.clone());
        let (clock, mut made, mut pool) = (clock.clone(), clock.now(), new_pool());
        let http = tower::service_fn(move |request| {
            if clock.now() - made > POOL_LIFETIME {
                (made, pool) = (clock.now(), new_pool());
            }
            let (pool, clock) = (pool.clone(), clock.clone());
            async move {
                // Up to the headers, so a watch may last.
                let answer =
                    tokio::time::timeout(LIMIT, send(request, &clock, |it| pool.request(it)));
                let silent = |_| format!("the API server gave no answer in {} s", LIMIT.as_secs());
                Ok::<_, tower::BoxError>(answer.await.map_err(silent)??)
            }
        });
        let service = tower::ServiceBuilder::new()
            .layer(config.base_uri_layer())
            .option_layer(config.auth_layer()?)
            .service(http);
        Ok::<_, Box<dyn StdError + Send + Sync>>(kube::Client::new(service, "default"))
    };
    build.await.map_err(Error::Client)
}

/// The API server answers a read with 429 until its cache of that kind is filled, as just after a CRD is installed.
async fn send<B, E, F: Future<Output = Result<Response<B>, E>>>(
    request: Request<Body>,
    clock: &Clock,
    ask: impl Fn(Request<Body>) -> F,
) -> Result<Response<B>, E> {
    let (head, body) = request.into_parts();
    let mut answer = ask(Request::from_parts(head.clone(), body)).await?;
    while head.method == Method::GET && answer.status() == StatusCode::TOO_MANY_REQUESTS {
        clock.sleep(PAUSE_AFTER_REFUSAL).await;
        answer = ask(Request::from_parts(head.clone(), Body::empty())).await?;
    }
    Ok(answer)
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    #[tokio::test]
    async fn only_a_read_is_repeated_and_only_after_a_429() {
        for (method, last) in [("GET", 500), ("POST", 429)] {
            let statuses = RefCell::new([429, 429, 500, 200].into_iter());
            let ask = |_| {
                let status: u16 = statuses.borrow_mut().next().unwrap();
                std::future::ready(Response::builder().status(status).body(()))
            };
            let request = Request::builder().method(method).body(Body::empty()).unwrap();
            assert_eq!(send(request, &Clock::real(), ask).await.unwrap().status(), last);
        }
    }
}
