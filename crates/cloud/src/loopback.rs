//! An HTTP server that only this machine reaches.

use std::error::Error as StdError;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use http::{Request, Response};
use hyper::body::{Body, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

use crate::Error;
use crate::world::World;

pub(crate) struct Loopback {
    pub(crate) address: SocketAddr,
    listener: TcpListener,
}

impl Loopback {
    pub(crate) fn bind() -> Result<Self, Error> {
        let bind = || {
            let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
            listener.set_nonblocking(true)?;
            Ok(Self { address: listener.local_addr()?, listener: TcpListener::from_std(listener)? })
        };
        bind().map_err(Error::ListenOnLoopback)
    }

    /// Until the world stops. A broken connection is no fault of the cloud's: Karpenter may be killed at any moment.
    pub(crate) fn serve<F, B>(
        self,
        world: &Arc<World>,
        respond: impl Fn(Request<Incoming>) -> F + Clone + Send + 'static,
    ) where
        F: Future<Output = std::io::Result<Response<B>>> + Send + 'static,
        B: Body<Data: Send, Error: Into<Box<dyn StdError + Send + Sync>>> + Send + 'static,
    {
        let serving = world.clone();
        world.spawn(async move {
            loop {
                let (stream, _) = self.listener.accept().await.map_err(Error::Accept)?;
                stream.set_nodelay(true).map_err(Error::Accept)?;
                // The machine's date is not the cluster's.
                let connection = http1::Builder::new()
                    .auto_date_header(false)
                    .serve_connection(TokioIo::new(stream), service_fn(respond.clone()));
                serving.spawn(async move { connection.await.or(Ok(())) });
            }
        });
    }
}

/// With these a provider's SDK reaches no cloud. Go sends to the proxy whatever is not for loopback.
pub const CONFINING_VARIABLES: [&str; 3] =
    ["HTTP_PROXY", "HTTPS_PROXY", "AWS_EC2_METADATA_DISABLED"];

pub(crate) fn confinement(proxy: SocketAddr) -> Vec<(&'static str, String)> {
    let values = [format!("http://{proxy}"), format!("http://{proxy}"), true.to_string()];
    CONFINING_VARIABLES.into_iter().zip(values).collect()
}
