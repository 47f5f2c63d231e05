//! The yardstick for boot time: kwok's own launcher, on the same programs and without Karpenter.

use std::ffi::OsString;
use std::fs;
use std::time::{Duration, Instant};

use churnlab_toolchain::{Program, Toolchain};

const PATIENCE: Duration = Duration::from_secs(120);

const CONFIGURATION: &str = "\
apiVersion: config.kwok.x-k8s.io/v1alpha1
kind: KwokctlConfiguration
options: {bindAddress: 127.0.0.1}
";

pub(super) fn seconds_to_first_judged_pod() -> anyhow::Result<f64> {
    let toolchain = Toolchain::open(|progress| eprintln!("{progress}"))?;
    let (kwokctl, kubectl, kubernetes) =
        (toolchain.kwokctl()?, toolchain.kubectl()?, toolchain.kubernetes(None)?);
    anyhow::ensure!(
        kubernetes.api_server.args.is_empty(),
        "kwokctl needs Kubernetes as separate programs: install micromamba"
    );
    let home = tempfile::tempdir()?;
    fs::write(home.path().join("kwokctl.yaml"), CONFIGURATION)?;
    let run = |program: &Program, args: &[&str]| {
        let environment: [(_, OsString); 3] = [
            ("HOME", home.path().into()),
            ("KUBECONFIG", home.path().join("kubeconfig").into()),
            ("PATH", kubectl.path.parent().unwrap_or(home.path()).into()),
        ];
        let args = program.args.iter().map(String::as_str).chain(args.iter().copied());
        let command = duct::cmd(&program.path, args).dir(home.path()).full_env(environment);
        let output = command.stderr_to_stdout().stdout_capture().unchecked().run()?;
        anyhow::ensure!(
            output.status.success(),
            "{} failed: {}",
            program.path.display(),
            String::from_utf8_lossy(&output.stdout)
        );
        Ok(())
    };

    let binaries = [
        ("etcd", &toolchain.etcd()?),
        ("kube-apiserver", &kubernetes.api_server),
        ("kube-controller-manager", &kubernetes.controller_manager),
        ("kube-scheduler", &kubernetes.scheduler),
        ("kwok-controller", &toolchain.kwok()?),
    ]
    .map(|(name, program)| format!("--{name}-binary={}", program.path.display()));
    let create = ["create", "cluster", "--runtime=binary", "--config=kwokctl.yaml"];
    let create: Vec<_> = create.into_iter().chain(binaries.iter().map(String::as_str)).collect();

    let started = Instant::now();
    let boot = || {
        run(&kwokctl, &create)?;
        // With an account of its own, the pod need not wait for the controller manager to make the default one.
        // It is refused until the API server has made the default namespace.
        while let Err(refusal) = run(&kubectl, &["create", "serviceaccount", "first"]) {
            if started.elapsed() > PATIENCE {
                return Err(refusal);
            }
        }
        run(
            &kubectl,
            &[
                "run",
                "first",
                "--image=pause",
                r#"--overrides={"spec":{"serviceAccountName":"first"}}"#,
            ],
        )?;
        run(
            &kubectl,
            &["wait", "pod/first", "--for=condition=PodScheduled=false", "--timeout=2m"],
        )?;
        anyhow::Ok(started.elapsed().as_secs_f64())
    };
    let seconds = boot();
    let deleted = run(&kwokctl, &["delete", "cluster"]);
    seconds.and_then(|seconds| deleted.map(|()| seconds))
}
