//! A control plane made of the lab's own children.

use std::net::{Ipv4Addr, TcpListener};

use churnlab_clock::{Clock, Role};
use churnlab_toolchain::{Kubernetes, Program};
use serde_json::{Value, json};

use crate::credentials::{
    Credentials, SERVICE_ACCOUNT_KEY, SERVING_CERTIFICATE, SERVING_KEY, TOKENS,
};
use crate::fleet::{Component, Fleet};
use crate::workdir::WorkDir;
use crate::{Error, Needs, Poll, client, wait_for};

pub(crate) const API_SERVER: &str = "kube-apiserver";
pub(crate) const CONTROLLER_MANAGER: &str = "kube-controller-manager";
pub(crate) const SCHEDULER: &str = "kube-scheduler";
pub(crate) const ETCD: &str = "etcd";
pub(crate) const ETCD_DATA: &str = "etcd-data";
/// A socket in the private folder, out of other users' reach. etcd wants its name to look like a host and port.
const ETCD_URL: &str = "unix://etcd:1";
const ETCD_PEER_URL: &str = "unix://etcd:2";
const PORT_ATTEMPTS: u32 = 5;
const READY: &str = "/readyz";
/// That hook sleeps for a second before it acts, which is time enough to install the CRDs.
const SERVING: &str = "/readyz?exclude=poststarthook/scheduling/bootstrap-system-priority-classes";

const SCHEDULER_CONFIG: &str = "scheduler.json";
const CLIENT_FLAGS: [&str; 2] = ["--leader-elect=false", "--secure-port=0"];
const QPS: u32 = 500;
const BURST: u32 = 1000;

pub(crate) async fn start(
    fleet: &Fleet,
    dir: &WorkDir,
    etcd: &Program,
    kubernetes: &Kubernetes,
    needs: &Needs,
    clock: &Clock,
) -> Result<kube::Client, Error> {
    fleet.start(etcd_component(etcd))?;
    let client =
        start_api_server(fleet, dir, &kubernetes.api_server, needs, clock, free_port).await?;
    dir.write(SCHEDULER_CONFIG, &scheduler_config(needs).to_string())?;
    start_scheduler(fleet, kubernetes)?;
    Ok(client)
}

fn scheduler_config(needs: &Needs) -> Value {
    let spreads = json!({"defaultingType": "List", "defaultConstraints": needs.default_spreads});
    let profile = json!({"pluginConfig": [{"name": "PodTopologySpread", "args": spreads}]});
    json!({
        "apiVersion": "kubescheduler.config.k8s.io/v1",
        "kind": "KubeSchedulerConfiguration",
        "clientConnection": {"kubeconfig": "kubeconfig", "qps": QPS, "burst": BURST},
        "profiles": (!needs.default_spreads.is_empty()).then_some([profile]),
    })
}

pub(crate) fn start_scheduler(fleet: &Fleet, kubernetes: &Kubernetes) -> Result<(), Error> {
    let mut args = Vec::from(CLIENT_FLAGS.map(String::from));
    args.push(format!("--config={SCHEDULER_CONFIG}"));
    fleet.start(component(SCHEDULER, &kubernetes.scheduler, args, Role::Controller, 64))
}

fn free_port() -> Result<u16, Error> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
        .and_then(|listener| listener.local_addr())
        .map_err(Error::Port)?
        .port())
}

/// The API server cannot be handed a socket, so another program may take the port before it binds.
async fn start_api_server(
    fleet: &Fleet,
    dir: &WorkDir,
    program: &Program,
    needs: &Needs,
    clock: &Clock,
    mut choose_port: impl FnMut() -> Result<u16, Error>,
) -> Result<kube::Client, Error> {
    let credentials = Credentials::create(dir)?;
    let mut attempt = 1;
    loop {
        let port = choose_port()?;
        let kubeconfig = credentials.kubeconfig(port);
        dir.write("kubeconfig", &kubeconfig)?;
        fleet.start(api_server(program, port, needs))?;
        let client = client::connect(&kubeconfig, clock).await?;
        match wait_until(SERVING, &client, fleet, clock).await {
            Err(Error::Exited { component: API_SERVER, last_words: Some(words), .. })
                if words.contains("address already in use") && attempt < PORT_ATTEMPTS =>
            {
                fleet.kill(API_SERVER);
                attempt += 1;
            }
            outcome => return outcome.map(|()| client),
        }
    }
}

async fn wait_until(
    health_path: &str,
    client: &kube::Client,
    fleet: &Fleet,
    clock: &Clock,
) -> Result<(), Error> {
    let ready = wait_for("the API server", clock, async || {
        let request =
            http::Request::get(health_path).body(Vec::new()).expect("the request is constant");
        Ok(client
            .request_text(request)
            .await
            .map_or_else(|error| Poll::NotYet(error.to_string()), |_| Poll::Ready(())))
    });
    // Apart from the request, which a stranger on the port may never answer.
    let failure = wait_for("the API server", clock, async || {
        fleet.check().map(|()| Poll::NotYet("no answer".into()))
    });
    tokio::select! {
        biased;
        outcome = ready => outcome,
        outcome = failure => outcome,
    }
}

fn component<'a>(
    name: &'static str,
    program: &'a Program,
    args: Vec<String>,
    role: Role,
    small_heap_mib: u32,
) -> Component<'a> {
    Component { name, program, args, environment: Vec::new(), role, small_heap_mib }
}

fn etcd_component(program: &Program) -> Component<'_> {
    let mut args = vec![
        format!("--data-dir={ETCD_DATA}"),
        format!("--listen-client-urls={ETCD_URL}"),
        format!("--advertise-client-urls={ETCD_URL}"),
        format!("--listen-peer-urls={ETCD_PEER_URL}"),
        format!("--initial-advertise-peer-urls={ETCD_PEER_URL}"),
        format!("--initial-cluster=default={ETCD_PEER_URL}"),
    ];
    let fixed = [
        "--unsafe-no-fsync",
        "--log-level=warn",
        "--enable-grpc-gateway=false",
        // A lone member elects itself after one timeout.
        "--heartbeat-interval=25",
        "--election-timeout=125",
        // The API server's keep-alive pings follow lab time, so they come far more often than etcd allows.
        "--grpc-keepalive-min-time=1ms",
        // The API server resumes a dropped watch from etcd's last notice of progress. Those follow real time, so
        // compaction must too: in lab time it overtakes them, and every watch cache starts again.
        "--watch-progress-notify-interval=5s",
        "--auto-compaction-retention=5m",
        // Bounds the log that Raft keeps in memory.
        "--snapshot-count=1000",
        "--snapshot-catchup-entries=100",
    ];
    args.extend(fixed.map(String::from));
    component(ETCD, program, args, Role::RealTime, 64)
}

fn api_server<'a>(program: &'a Program, port: u16, needs: &Needs) -> Component<'a> {
    let mut args = vec![
        format!("--etcd-servers={ETCD_URL}"),
        format!("--secure-port={port}"),
        format!("--tls-cert-file={SERVING_CERTIFICATE}"),
        format!("--tls-private-key-file={SERVING_KEY}"),
        format!("--token-auth-file={TOKENS}"),
        format!("--service-account-key-file={SERVICE_ACCOUNT_KEY}"),
        format!("--service-account-signing-key-file={SERVICE_ACCOUNT_KEY}"),
    ];
    let fixed = [
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        "--service-account-issuer=https://churnlab.invalid",
        "--service-cluster-ip-range=10.96.0.0/16",
        "--allow-privileged",
        // The one token is the whole of access control.
        "--anonymous-auth=false",
        // Pods may name accounts that do not exist, and no scenario can make the server call out.
        "--disable-admission-plugins=ServiceAccount,MutatingAdmissionWebhook,ValidatingAdmissionWebhook",
        "--enable-priority-and-fairness=false",
        "--etcd-compaction-interval=0",
        "--etcd-count-metric-poll-period=0",
        "--etcd-db-metric-poll-interval=0",
        "--feature-gates=APIServerIdentity=false",
    ];
    args.extend(fixed.map(String::from));
    args.extend(
        needs.admission.iter().map(|plugin| format!("--enable-admission-plugins={plugin}")),
    );
    // Others may want an API that these can spare: v1.30 never becomes ready without flow control's.
    if ["v1.33.", "v1.34."].iter().any(|minor| program.version.starts_with(minor)) {
        args.extend(needs.api_server_flags());
    }
    if program.version.starts_with("v1.34.") {
        // Bookkeeping that reads every resource from etcd each few minutes. Other releases have other gates.
        args.push(
            "--feature-gates=SizeBasedListCostEstimate=false,DetectCacheInconsistency=false".into(),
        );
    }
    component(API_SERVER, program, args, Role::Server, 300)
}

/// Waits for the API server first, which the controller manager would do by asking only once a second.
pub(crate) async fn start_controller_manager(
    fleet: &Fleet,
    client: &kube::Client,
    program: &Program,
    clock: &Clock,
) -> Result<(), Error> {
    wait_until(READY, client, fleet, clock).await?;
    fleet.start(controller_manager(program, &fleet.needs))
}

fn controller_manager<'a>(program: &'a Program, needs: &Needs) -> Component<'a> {
    let mut args = Vec::from(CLIENT_FLAGS.map(String::from));
    args.push("--kubeconfig=kubeconfig".to_owned());
    args.extend([format!("--kube-api-qps={QPS}"), format!("--kube-api-burst={BURST}")]);
    args.push(format!("--controllers={}", needs.controllers()));
    // Nodes send no heartbeats. One that fails is marked so by the lab.
    args.extend(
        ["--node-monitor-grace-period=100000h", "--node-startup-grace-period=100000h"]
            .map(String::from),
    );
    // The default folder is outside the run's own, and is created if it is missing.
    args.push("--flex-volume-plugin-dir=volume-plugins".into());
    // Built-in provisioners run programs, and call the addresses that a StorageClass names.
    args.push("--enable-dynamic-provisioning=false".into());
    component(CONTROLLER_MANAGER, program, args, Role::Controller, 80)
}

#[cfg(test)]
mod tests {
    use churnlab_toolchain::Toolchain;

    use super::*;

    #[tokio::test]
    async fn a_port_taken_after_it_was_chosen_is_given_up_for_another() {
        let toolchain = Toolchain::open(|_| {}).unwrap();
        let (etcd, kubernetes) = (toolchain.etcd().unwrap(), toolchain.kubernetes(None).unwrap());
        let (dir, clock, needs) = (WorkDir::create().unwrap(), Clock::real(), Needs::default());
        let fleet = Fleet::new(dir.path(), dir.path(), clock.clone(), needs.clone());
        fleet.start(etcd_component(&etcd)).unwrap();

        let squatter = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let mut taken = Some(squatter.local_addr().unwrap().port());
        let choose_port = || taken.take().map_or_else(free_port, Ok);
        let client =
            start_api_server(&fleet, &dir, &kubernetes.api_server, &needs, &clock, choose_port)
                .await
                .unwrap();

        assert_eq!(client.apiserver_version().await.unwrap().major, "1");
        assert!(
            std::fs::read_to_string(fleet.log(API_SERVER))
                .unwrap()
                .contains("address already in use")
        );
    }
}
