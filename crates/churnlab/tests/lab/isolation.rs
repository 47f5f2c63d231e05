//! The lab reaches only its own cluster, and only the lab's user reaches that.

use std::fs::{self, Permissions};
use std::io::ErrorKind;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;

use crate::support::{Component, Lab, entries, scenario, show};
use rustix::process::Signal;
use serde_json::{Value, json};

#[test]
fn no_kubeconfig_or_proxy_of_the_users_is_ever_used() {
    let lab = Lab::new();
    let decoy = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = decoy.local_addr().unwrap();
    let kubeconfig = json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "decoy",
        "contexts": [{"name": "decoy", "context": {"cluster": "decoy"}}],
        "clusters": [{"name": "decoy", "cluster": {"server": format!("http://{address}")}}],
    });
    lab.write("home/.kube/config", kubeconfig.to_string());
    lab.write("home/.kwok/kwok.yaml", "kwok would not start with this: [");

    let mut command = lab.run_command(&[&scenario("one-pod.yaml")]);
    command
        .env("HOME", lab.path("home"))
        .env("KUBECONFIG", lab.write("kubeconfig", kubeconfig.to_string()));
    command
        .env("KUBERNETES_SERVICE_HOST", "127.0.0.1")
        .env("KUBERNETES_SERVICE_PORT", address.port().to_string());
    command
        .env("HTTPS_PROXY", format!("http://{address}"))
        .env("KUBERNETES_MASTER", format!("http://{address}"));
    lab.start(command).wait().exits(0);

    decoy.set_nonblocking(true).unwrap();
    assert_eq!(decoy.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

/// Only root can become another user. Whoever cannot enter the folder cannot reach the sockets in it either.
fn another_user_is_kept_out(lab: &Lab, private: &Path) {
    const NOBODY: u32 = 65534;
    if !rustix::process::geteuid().is_root() {
        return show("SKIPPED the check as another user: it takes root");
    }
    fs::set_permissions(lab.path(""), Permissions::from_mode(0o755)).unwrap();
    let reaches = |path: &Path| {
        let mut command = lab.program("stat");
        command.arg(path).uid(NOBODY).gid(NOBODY);
        lab.start(command).wait().status == Some(0)
    };
    assert!(reaches(private), "the folder's own mode must be what keeps others out");
    let inside = entries(private);
    assert!(inside.iter().any(|path| path.ends_with("cloud.sock")), "{inside:?}");
    assert_eq!(inside.iter().find(|path| reaches(path)), None);
}

#[test]
fn a_kept_cluster_answers_its_owner_and_nobody_else() {
    let lab = Lab::new();
    let mut running = lab.start(lab.run_command(&[&scenario("one-pod.yaml"), "--keep"]));
    let line = running.kubectl_line();
    let shell = |line: &str| {
        let mut command = lab.program("sh");
        command.env("HOME", lab.path("home")).args(["-c", line]);
        lab.start(command).wait()
    };
    assert!(shell(&line).exits(0).stdout.contains("workers-"));

    let processes = [running.components(), vec![running.itself()]].concat();
    let sockets = processes.iter().flat_map(Component::sockets);
    let listeners = Vec::from_iter(sockets.filter(|it| it.is_listening).map(|it| it.local));
    assert!(matches!(&listeners[..], [only] if only.starts_with("0100007F:")), "{listeners:?}");
    let private = lab.scratch().remove(0);
    assert_eq!(private.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    another_user_is_kept_out(&lab, &private);
    let kubeconfig: Value =
        serde_json::from_slice(&fs::read(private.join("kubeconfig")).unwrap()).unwrap();
    let token = kubeconfig["users"][0]["user"]["token"].as_str().unwrap();
    for file in entries(&lab.run_folders()[0].join("default/1")) {
        assert!(!fs::read_to_string(&file).unwrap().contains(token), "{file:?}");
    }
    shell(&format!("{} --token wrong", line.trim_end())).exits(1).says("must be logged in");

    running.signal(Signal::INT);
    assert_eq!(running.wait().exits(0).summaries()[0]["verdict"], "passed");
    assert!(lab.scratch().is_empty());
}

#[test]
fn a_released_host_path_volume_leaves_its_folder_alone() {
    let lab = Lab::new();
    // The controller manager would delete any folder with `/tmp/` in its path.
    let file = lab.write("tmp/data/notes.txt", "mine");
    let folder = format!("FOLDER={}", file.parent().unwrap().display());
    let outcome = lab.run(&[&scenario("host-path.yaml"), "--set", &folder]);
    assert!(file.exists());
    outcome.exits(0);
}
