//! Bad input, and what a live import asks of a server.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc;

use serde_json::{Value, json};

use crate::support::{Lab, entries, scenario};

fn pool(name: &str) -> Value {
    json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": name}, "spec": {"template": {}}})
}

#[test]
fn a_refused_import_leaves_nothing_behind() {
    let lab = Lab::new();
    for (text, cause) in [
        ("", "dump is empty"),
        ("apiVersion: v1\nitems:\n- apiVersion: v1\n", "cut off"),
        ("{apiVersion: v1, kind: Namespace, metadata: {name: shop}}", "no NodePool"),
    ] {
        lab.write("dump", text);
        lab.churnlab(&["import", "-f", "dump", "--out", "out/deep"]).exits(2).says(cause);
        assert_eq!(entries(&lab.path("")), [lab.path("dump"), lab.path("tmp")]);
    }
}

#[test]
fn only_force_overwrites() {
    let lab = Lab::new();
    let (dump, mine) =
        (lab.write("dump", pool("a").to_string()), lab.write("out/flavors.yaml", "mine"));
    let import = |more: &[&str]| {
        let mut command = lab
            .command(&[&["import", "-f", "-", "--catalog", "ovh", "--out", "out"], more].concat());
        command.stdin(fs::File::open(&dump).unwrap());
        lab.start(command).wait()
    };
    import(&[]).exits(2).says("--force");
    assert_eq!(entries(&lab.path("out")), [mine.as_path()]);
    assert_eq!(fs::read_to_string(&mine).unwrap(), "mine");
    import(&["--force"]).exits(0);
    lab.churnlab(&["scenario", "lint", "out/scenario.yaml"]).exits(0);
}

#[test]
fn a_sweep_or_shrink_that_cannot_work_starts_no_cluster() {
    let (lab, file) = (Lab::new(), scenario("quick-loop.yaml"));
    for (args, cause) in [
        (&["sweep", &file, "--var", "MEMORY=1,2"][..], "no such variable"),
        (&["sweep", &file, "--var", "POD_MEMORY=1Gi,2GB"], "2GB"),
        (&["sweep", &file, "--var", "POD_MEMORY=1Gi..2Gi", "--var", "POD_CPU=1..2"], "only one"),
        (&["sweep", &file, "--var", "POD_MEMORY=1Gi..2Gi:2Mi"], "--max-runs"),
        (&["shrink", "ovh-spin-up-loop", "--output", "small.yaml"], "--variant"),
        (&["shrink", &file, "--output", "nowhere/small.yaml"], "cannot write"),
    ] {
        lab.churnlab(args).exits(2).says(cause);
    }
    assert!(!lab.path("results").exists());
}

/// Serves two pages of pools and denies `denied`. So many tokens for the second page expire, and each takes a pool with it.
/// Returns the request lines that it gets.
fn serve(lab: &Lab, denied: &'static str, mut expiries: u32) -> mpsc::Receiver<String> {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = format!("http://{}", listener.local_addr().unwrap());
    let kubeconfig = json!({
        "clusters": [{"name": "mock", "cluster": {"server": server}}],
        "users": [{"name": "reader", "user": {}}],
        "contexts": [{"name": "mock", "context": {"cluster": "mock", "user": "reader"}}],
        "current-context": "mock",
    });
    lab.write("kubeconfig", kubeconfig.to_string());
    let (sender, requests) = mpsc::channel();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request = Vec::from_iter(lines.take_while(|line| !line.is_empty())).remove(0);
            let (status, body) = if request.contains(denied) {
                (
                    403,
                    json!({"kind": "Status", "status": "Failure", "code": 403, "reason": "Forbidden", "message": "not for you"}),
                )
            } else if request.contains("continue=") && expiries > 0 {
                expiries -= 1;
                (
                    410,
                    json!({"kind": "Status", "status": "Failure", "code": 410, "reason": "Expired", "message": "too old"}),
                )
            } else if request.contains("/nodepools") && !request.contains("limit=") {
                (200, json!({"items": [pool("first"), pool("second")]}))
            } else if request.contains("/nodepools") && expiries > 0 {
                (
                    200,
                    json!({"items": [pool("first"), pool("gone")], "metadata": {"continue": "a/b"}}),
                )
            } else if request.contains("continue=a%2Fb") {
                (200, json!({"items": [pool("second")]}))
            } else if request.contains("/nodepools") {
                (200, json!({"items": [pool("first")], "metadata": {"continue": "a/b"}}))
            } else {
                (200, json!({"items": []}))
            };
            sender.send(request).unwrap();
            let length = body.to_string().len();
            write!(
                stream,
                "HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{body}"
            )
            .unwrap();
        }
    });
    requests
}

#[test]
fn a_live_import_only_lists_and_only_when_named() {
    let lab = Lab::new();
    let import = |source: &[&str], out| {
        let mut command =
            lab.command(&[&["import", "--catalog", "ovh", "--out", out], source].concat());
        command.env("KUBECONFIG", lab.path("kubeconfig"));
        lab.start(command).wait()
    };
    let requests = serve(&lab, "/secrets", 0);
    import(&[], "out").exits(2);
    import(&["--context", "other"], "out").exits(2).says("no context `other`");
    assert_eq!(requests.try_iter().count(), 0);

    assert!(import(&["--context", "mock"], "out").exits(0).stdout.contains("pools: 2"));
    assert!(requests.try_iter().all(|it| it.starts_with("GET ") && it.contains("limit=500")));

    let _requests = serve(&lab, "/daemonsets", 0);
    import(&["--context", "mock"], "denied")
        .exits(2)
        .says("denies the list of daemonsets: not for you");
    assert!(!lab.path("denied").exists());
}

#[test]
fn a_live_import_names_a_denied_kind_and_outlives_its_tokens() {
    for expiries in [1, u32::MAX] {
        let lab = Lab::new();
        let _requests = serve(&lab, "/limitranges", expiries);
        let source = ["--context", "mock", "--kubeconfig", "kubeconfig"];
        let said = lab
            .churnlab(&[&["import", "--catalog", "ovh", "--out", "out"], &source[..]].concat())
            .exits(0)
            .stdout;
        assert!(
            said.contains("pools: 2") && said.contains("denies the list of limitranges (403)"),
            "{said}"
        );
        let check = lab.churnlab(&["check", "out"]).exits(1).stdout;
        assert!(check.contains("no all-clear") && check.contains("limitranges"), "{check}");
    }
}
