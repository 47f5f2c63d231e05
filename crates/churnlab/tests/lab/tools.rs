//! `churnlab tools`, with a script in place of Go.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

const GO_ENV: &str = r#"[ "$1" = env ] && echo '{"GOVERSION": "go1.26.8"}' && exit"#;

/// Builds a program that has one flag, and downloads modules with the wrong checksum.
const GO_BUILD: &str = r#"
[ "$1" = mod ] && echo '{"Dir": "/", "Sum": "h1:other"}' && exit
[ "$1" = list ] && exit
while [ "$1" != -o ]; do shift; done
printf '#!/bin/sh\necho Usage; echo "  -log-level string"\n' > "$2"
/bin/chmod +x "$2"
"#;

/// A folder with a cache, and the only folder on PATH.
struct Machine(TempDir);

impl Machine {
    fn new() -> Self {
        Self(tempfile::Builder::new().prefix("churnlab tools ").tempdir().unwrap())
    }

    fn write(&self, name: &str, content: &str) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    fn install_go(&self, script: &str) -> PathBuf {
        let go = self.write("bin/go", &format!("#!/bin/sh\n{GO_ENV}\n{script}\n"));
        fs::set_permissions(&go, fs::Permissions::from_mode(0o755)).unwrap();
        go
    }

    fn command(&self, arguments: &str) -> duct::Expression {
        let home = self.0.path();
        duct::cmd(env!("CARGO_BIN_EXE_churnlab"), ["tools"].into_iter().chain(arguments.split(' ')))
            .dir(home)
            .full_env([("HOME", home.to_owned()), ("PATH", home.join("bin"))])
            .stdout_capture()
            .stderr_capture()
            .unchecked()
    }

    #[track_caller]
    fn expect(&self, arguments: &str, status: i32, message: &str) -> String {
        let output = self.command(arguments).run().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            output.status.code() == Some(status) && text.contains(message),
            "{arguments}: {}\n{text}",
            output.status
        );
        text
    }
}

#[test]
fn a_refusal_names_its_cause() {
    let machine = Machine::new();
    machine.expect("fetch", 3, "install Go 1.21 or newer");
    machine.expect("fetch --karpenter v1.1.0", 2, "too old");
    machine.expect("fetch --karpenter .", 2, "it has no go.mod");
    machine.expect("fetch --kubernetes 1.3", 2, "give one of 1.30");
    machine.install_go(GO_BUILD);
    machine.expect("fetch", 3, "has the checksum h1:other");
    machine.install_go(r#"echo '{"Error": "404 Not Found"}'; exit 1"#);
    machine.expect(
        "fetch --karpenter v1.14.99",
        2,
        "the nearest release that the lab knows is v1.14.",
    );
    machine.expect(
        "fetch --karpenter v1.14.1",
        3,
        "cannot download karpenter v1.14.1: 404 Not Found",
    );
}

#[test]
fn a_module_that_needs_a_newer_go_is_downloaded_with_one() {
    let machine = Machine::new();
    machine.write("newer.mod", "go 1.26.11\n");
    machine.install_go(
        r#"echo "{\"GoMod\": \"$HOME/newer.mod\", \"Error\": \"tried $GOTOOLCHAIN\"}"; exit 1"#,
    );
    machine.expect("fetch", 3, "tried go1.27.3");
}

#[test]
fn a_checkout_is_built_once_then_listed_and_pruned() {
    let machine = Machine::new();
    machine.write("branch/go.mod", "module sigs.k8s.io/karpenter\ngo 1.26\n");
    machine.write(
        "branch/pkg/controllers/controllers.go",
        "func NewControllers(cluster *state.Cluster) {}",
    );
    for file in [
        "go.sum",
        "pkg/cloudprovider/types.go",
        "pkg/controllers/state/cluster.go",
        "pkg/apis/crds/a.yaml",
        "kwok/apis/crds/b.yaml",
    ] {
        machine.write(&format!("branch/{file}"), "");
    }
    // Each fetch gets past Karpenter, and then fails at Kubernetes.
    let go = machine.install_go(GO_BUILD);
    machine.expect("fetch --karpenter branch", 3, "Prepared karpenter branch@");
    fs::remove_file(go).unwrap();
    machine.expect("fetch --karpenter branch", 3, "building kubernetes");
    machine.write("branch/pkg/edit.go", "");
    machine.expect("fetch --karpenter branch", 3, "building karpenter branch@");

    let entries: Value =
        serde_json::from_str(&machine.expect("list --format json", 0, "")).unwrap();
    assert_eq!(entries[0]["state"], "checkout");
    let folder = PathBuf::from(entries[0]["path"].as_str().unwrap());
    assert!(folder.join("crds/a.yaml").exists() && folder.join("crds/b.yaml").exists());

    machine.expect("prune", 0, "Removed 1 entry");
    machine.expect("list", 0, "0 entries");
}

#[test]
fn a_build_and_its_children_end_with_the_lab() {
    for signal in [Signal::TERM, Signal::KILL] {
        let machine = Machine::new();
        let pipe = machine.0.path().join("pipe");
        duct::cmd!("mkfifo", &pipe).run().unwrap();
        machine.install_go(r#"/bin/sleep 600 > "$HOME/pipe" & wait"#);

        let lab = machine.command("fetch").start().unwrap();
        // Opening waits for `sleep` to start, and reading waits for it to end.
        let mut pipe = File::open(pipe).unwrap();
        kill_process(Pid::from_raw(lab.pids()[0].cast_signed()).unwrap(), signal).unwrap();
        assert_eq!(pipe.read(&mut [0]).unwrap(), 0);
        assert!(!lab.wait().unwrap().status.success());
        machine.expect("list", 0, "0 entries");
    }
}

#[test]
fn tools_are_fetched_side_by_side_and_a_refusal_ends_the_other_builds() {
    let machine = Machine::new();
    duct::cmd!("mkfifo", machine.0.path().join("pipe")).run().unwrap();
    // Karpenter's download fails only once kwok's is under way, and kwok's never ends by itself.
    machine.install_go(
        r#"case "$4" in
        sigs.k8s.io/karpenter*) read -r word < "$HOME/pipe"; echo "{\"Error\": \"$word\"}" ;;
        sigs.k8s.io/kwok*) echo beside > "$HOME/pipe"; /bin/sleep 600 ;;
        esac"#,
    );
    machine.expect("fetch", 3, "cannot download karpenter v1.14.1: beside");
}
