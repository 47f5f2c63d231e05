//! The same scenarios on every back end. The tests that need an engine run under `.ci/with-engine`.

use std::process::Command;

use crate::support::{Lab, Outcome, Running, list, scenario, show, wait_for};
use rustix::process::Signal;
use serde_json::{Value, json};

const VARIANTS: [(&str, &str, bool); 5] = [
    ("short-loop", "baseline", true),
    ("short-loop", "ghost", false),
    ("short-loop", "patched", false),
    ("short-claim-capacity", "upstream", true),
    ("short-claim-capacity", "patched", false),
];

fn file(name: &str) -> String {
    format!("{}/tests/backends/{name}.yaml", env!("CARGO_MANIFEST_DIR"))
}

/// No test may reach an engine that was not named for it.
fn lab_for(backend: &str) -> Lab {
    let engine = std::env::var("CHURNLAB_TEST_ENGINE").unwrap_or_default();
    assert_eq!(engine, backend, "run this test under `.ci/with-engine {backend}`");
    Lab::new()
}

#[track_caller]
fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Each back end must give the verdicts in [`VARIANTS`], and the figures in the files' expectations.
fn gives_the_same_verdicts(lab: &Lab, backend: &str, clock: &str, jobs: &str) -> Outcome {
    let outcome = lab
        .run(&[&file("loop"), &file("claim-capacity"), "--backend", backend, "--jobs", jobs])
        .exits(0);
    let mut found = Vec::new();
    for summary in outcome.summaries() {
        assert!(lab.path(summary["directory"].as_str().unwrap()).join("report.html").is_file());
        for variant in list(&summary["variants"]) {
            let run = &variant["runs"][0];
            assert_eq!((&run["backend"], &run["clock"]), (&json!(backend), &json!(clock)));
            found.push(json!([summary["scenario"], variant["name"], run["reproduced"]]));
            show(&format!("{backend}: {} {}", variant["verdict"], found.last().unwrap()));
        }
    }
    assert_eq!(json!(found), json!(VARIANTS));
    outcome
}

/// A run with `--keep`, reached only by the line that it printed.
struct Kept {
    run: Running,
    kubectl: String,
}

impl Kept {
    fn start(lab: &Lab, args: &[&str]) -> Self {
        let mut run = lab.start(lab.run_command(&[&[&file("idle"), "--keep"], args].concat()));
        let line = run.kubectl_line();
        output(Command::new("sh").args(["-c", &line]));
        Self { run, kubectl: line.trim().strip_suffix("get nodeclaims").unwrap().to_owned() }
    }

    fn kubectl(&self, args: &[&str]) -> String {
        output(
            Command::new("sh").args(["-c", &format!("{} \"$@\"", self.kubectl), "sh"]).args(args),
        )
    }

    fn get(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.kubectl(&[&["get", "--output=json"], args].concat())).unwrap()
    }

    fn crash(self) {
        self.run.signal(Signal::KILL);
        self.run.wait();
    }
}

fn check(doctor: &Outcome, name: &str) -> Value {
    list(&doctor.summaries()[0]).iter().find(|check| check["name"] == name).unwrap().clone()
}

mod process {
    use super::*;

    #[test]
    fn verdicts() {
        gives_the_same_verdicts(&Lab::new(), "process", "fast", "2");
    }

    #[test]
    fn clean_removes_a_crashed_runs_folder_and_no_other() {
        let lab = Lab::new();
        let stranger = lab.write("tmp/churnlab-cluster-notes/todo.txt", "mine");
        let kept = Kept::start(&lab, &[]);
        lab.churnlab(&["clean"]).exits(0);
        assert_eq!(kept.get(&["nodes", "modelled"])["kind"], "Node");

        kept.crash();
        assert!(
            lab.churnlab(&["clean", "--dry-run"])
                .exits(0)
                .stdout
                .contains("Would remove the folder")
        );
        assert_eq!(lab.scratch().len(), 2);
        lab.churnlab(&["clean"]).exits(0);
        assert_eq!(lab.scratch(), [stranger.parent().unwrap()]);
    }
}

mod no_engine {
    use std::os::unix::fs::symlink;
    use std::os::unix::net::UnixListener;

    use super::*;

    /// With only the lab's own `bin` on PATH, and its own `docker.sock` for an engine.
    fn churnlab(lab: &Lab, args: &[&str]) -> Outcome {
        let mut command = lab.command(args);
        command
            .env("PATH", lab.path("bin"))
            .env("DOCKER_HOST", format!("unix://{}", lab.path("docker.sock").display()));
        for name in ["KIND_EXPERIMENTAL_PROVIDER", "CHURNLAB_NODE_IMAGE", "CHURNLAB_IMAGE"] {
            command.env_remove(name);
        }
        lab.start(command).wait()
    }

    fn run(lab: &Lab, args: &[&str]) -> Outcome {
        churnlab(lab, &[&["scenario", "run", &file("idle")], args].concat())
    }

    #[test]
    fn a_missing_or_stopped_engine_is_named_with_its_cure() {
        let lab = Lab::new();
        run(&lab, &["--backend", "kind"]).exits(3).says("install Docker or Podman");
        run(&lab, &["--backend", "container"]).exits(3).says("install and start Docker");

        symlink("/bin/false", lab.write("bin/keep", "").with_file_name("podman")).unwrap();
        drop(UnixListener::bind(lab.path("docker.sock")).unwrap());
        run(&lab, &["--backend", "kind"])
            .exits(3)
            .says("podman is installed but does not answer; start it");
        run(&lab, &["--backend", "container"]).exits(3).says("does not answer; start it");
        assert!(lab.run_folders().is_empty());
    }

    #[test]
    fn what_a_back_end_cannot_do_is_bad_input() {
        let lab = Lab::new();
        lab.write("pod.yaml", "kind: Pod");
        for (args, words) in [
            (&["--backend", "kind", "--clock", "fast"][..], "kind runs in real time"),
            (&["--backend", "kind", "--kind-config", "big"], "the lab ships default, workers"),
            (&["--backend", "kind", "--kind-config", "pod.yaml"], "must be a Cluster"),
            (&["--kind-config", "workers"], "needs --backend kind"),
            (&["--allow-real-nodes"], "needs --backend kind"),
            (&["--backend", "container", "--karpenter", "."], "must name a release"),
        ] {
            run(&lab, args).exits(2).says(words);
        }
        let one_pod = std::fs::read_to_string(scenario("one-pod.yaml")).unwrap();
        lab.write("real.yaml", one_pod.replace("app: web", "churnlab.io/real-node: web"));
        lab.write(
            "commit.yaml",
            one_pod.replace("v1.14.1", "v1.14.2-0.20260101000000-abcdefabcdef"),
        );
        for (file, backend, words) in [
            ("real.yaml", "kind", "--allow-real-nodes"),
            ("commit.yaml", "container", "only releases"),
        ] {
            churnlab(&lab, &["scenario", "run", file, "--backend", backend]).exits(2).says(words);
        }
    }

    #[test]
    fn doctor_says_what_works_and_why_not_the_rest() {
        let doctor = churnlab(&Lab::new(), &["doctor", "--format", "json"]).exits(0);
        for (name, works, words) in [
            ("process", true, "cached"),
            ("kind", false, "on PATH"),
            ("container", false, "DOCKER_HOST"),
        ] {
            let check = check(&doctor, name);
            assert!(
                check["works"] == works && check["detail"].as_str().unwrap().contains(words),
                "{check}"
            );
        }
    }
}

mod container {
    use super::*;

    fn containers() -> String {
        output(Command::new("docker").args(["ps", "--all", "--format", "{{.Names}}"]))
    }

    #[test]
    #[ignore = "needs `.ci/with-engine container`"]
    fn verdicts() {
        let lab = lab_for("container");
        gives_the_same_verdicts(&lab, "container", "fast", "2").says("[5/5]");
    }

    #[test]
    #[ignore = "needs `.ci/with-engine container`"]
    fn failures_come_out_as_in_a_local_run() {
        let lab = lab_for("container");
        let run =
            |args: &[&str]| lab.run(&[&[&file("idle"), "--backend", "container"], args].concat());
        assert_eq!(
            run(&["--set", "LAUNCHES=1", "--out", "elsewhere/new"]).exits(1).summaries()[0]["verdict"],
            "failed"
        );
        assert!(lab.path("elsewhere/new/idle").is_dir());
        run(&["--karpenter", "v1.6.4"]).exits(3).says("--build-arg KARPENTER");
        run(&["--image", "localhost/absent"]).exits(3).says("docker build --tag localhost/absent");
        assert_eq!(
            check(&lab.churnlab(&["doctor", "--format", "json"]), "container")["works"],
            true
        );
    }

    #[test]
    #[ignore = "needs `.ci/with-engine container`"]
    fn it_is_confined_and_removed_even_after_a_crash() {
        let lab = lab_for("container");
        let start = || {
            let kept = Kept::start(&lab, &["--backend", "container"]);
            (
                kept.kubectl
                    .split(' ')
                    .find(|word| word.starts_with("churnlab-"))
                    .unwrap()
                    .to_owned(),
                kept,
            )
        };
        let ((living, kept), (crashed, doomed)) = (start(), start());
        let inside =
            |script| output(Command::new("docker").args(["exec", &living, "sh", "-c", script]));
        assert_eq!(
            inside("id -u; ls /sys/class/net | grep -c eth; grep CapBnd /proc/1/status"),
            "65532\n0\nCapBnd:\t0000000000000000\n"
        );

        let limit = output(Command::new("docker").args([
            "inspect",
            "--format",
            "{{.HostConfig.Memory}}",
            &living,
        ]));
        assert!(limit.trim().parse::<u64>().unwrap() > 0, "it has no memory limit");

        doomed.crash();
        assert!(containers().contains(&crashed));
        lab.churnlab(&["clean"]).exits(0);
        assert!(!containers().contains(&crashed));
        assert_eq!(kept.get(&["nodes", "modelled"])["kind"], "Node");

        kept.run.signal(Signal::INT);
        kept.run.wait().exits(0);
        assert!(!containers().contains(&living));
        assert!(lab.run_folders()[0].join("summary.json").is_file());
    }
}

mod kind {
    use super::*;

    fn engine() -> Command {
        Command::new(std::env::var("KIND_EXPERIMENTAL_PROVIDER").unwrap_or("docker".into()))
    }

    /// One that the node image holds, and that does nothing.
    fn image() -> String {
        std::env::var("CHURNLAB_TEST_IMAGE").unwrap_or("registry.k8s.io/pause:3.10".into())
    }

    fn containers() -> String {
        output(engine().args(["ps", "--all", "--format", "{{.Names}}"]))
    }

    #[test]
    #[ignore = "needs `.ci/with-engine kind`"]
    fn verdicts() {
        let lab = lab_for("kind");
        gives_the_same_verdicts(&lab, "kind", "real", "5").says("in real time: up to 45s");
        for journal in lab.run_folders().iter().map(|folder| folder.join("patched/1/events.jsonl"))
        {
            let journal = std::fs::read_to_string(journal).unwrap();
            let is_kinds =
                |line: &&str| line.contains("kindnet") || line.contains("-control-plane");
            assert_eq!(journal.lines().find(is_kinds), None);
        }
        let logs = lab
            .run_folders()
            .into_iter()
            .map(|folder| std::fs::read_to_string(folder.join("patched/1/kind.log")).unwrap());
        for log in logs {
            assert!(!containers().contains(log.split('"').nth(1).unwrap()), "{log}");
        }
        lab.run(&[&file("idle"), "--backend", "kind", "--node-image", "localhost/debian"])
            .exits(3)
            .says("--node-image");
    }

    #[test]
    #[ignore = "needs `.ci/with-engine kind`"]
    fn the_real_autoscaler_answers_a_load() {
        lab_for("kind").run(&[&file("autoscaled"), "--backend", "kind"]).exits(0);
    }

    #[test]
    #[ignore = "needs `.ci/with-engine kind`"]
    fn a_scenario_cannot_reach_the_real_nodes() {
        let lab = lab_for("kind");
        let kept = Kept::start(&lab, &["--backend", "kind"]);
        let system = ["pods", "--namespace=kube-system", "--selector=app=kindnet"];
        let own = wait_for("kind's own pod to run", || {
            Some(kept.get(&system)["items"][0].clone())
                .filter(|pod| pod["status"]["phase"] == "Running")
        });
        let asking = json!({"spec": {"nodeSelector": {"churnlab.io/real-node": "true"}, "tolerations": [{"operator": "Exists"}]}});
        kept.kubectl(&[
            "run",
            "asking",
            &format!("--image={}", image()),
            &format!("--overrides={asking}"),
        ]);
        let pod = wait_for("the scheduler to be refused", || {
            Some(kept.get(&["pod", "asking"])).filter(|pod| pod.to_string().contains("are sealed"))
        });
        assert_eq!(pod["spec"]["nodeName"], Value::Null);

        let (node, name) = (&own["spec"]["nodeName"], own["metadata"]["name"].as_str().unwrap());
        for attempt in [
            format!(r#"run pinned --image=a --overrides='{{"spec": {{"nodeName": {node}}}}}'"#),
            format!("--namespace=kube-system set image pod/{name} '*=other'"),
            "--namespace=kube-system annotate configmap kube-proxy a=b".to_owned(),
        ] {
            let mut shell = lab.program("sh");
            shell.args(["-c", &format!("{} {attempt}", kept.kubectl)]);
            lab.start(shell).ends().exits(1).says("--allow-real-nodes");
        }
        kept.run.signal(Signal::INT);
        kept.run.ends().exits(0);
    }

    /// Pods bound straight to a node, each with the kubelet's reason for refusing it.
    fn admission_cases() -> Vec<(Value, &'static str)> {
        let asking = |resources: Value| json!({"containers": [{"resources": {"requests": resources, "limits": resources}}]});
        let on_port = json!({"containers": [{"ports": [{"containerPort": 80, "hostPort": 8080}]}]});
        vec![
            (asking(json!({"cpu": "100m"})), ""),
            (asking(json!({"cpu": "5000"})), "OutOfcpu"),
            (asking(json!({"memory": "900Ti"})), "OutOfmemory"),
            (asking(json!({"ephemeral-storage": "900Ti"})), "OutOfephemeral-storage"),
            (asking(json!({"cpu": "5000", "memory": "900Ti"})), "OutOfcpu"),
            (
                json!({"initContainers": [{"name": "first", "image": image(), "resources": {"requests": {"cpu": "5000"}}}]}),
                "OutOfcpu",
            ),
            (json!({"nodeSelector": {"disk": "absent"}}), "NodeAffinity"),
            (json!({"os": {"name": "windows"}}), "PodOSNotSupported"),
            (on_port.clone(), ""),
            (on_port, "NodePorts"),
        ]
    }

    /// The phase, reason and message of the pod, less the figures of its node.
    fn admission(lab: &Lab, kept: &Kept, name: &str, node: &str, mut spec: Value) -> [String; 3] {
        let mut container = spec["containers"][0].as_object().cloned().unwrap_or_default();
        container.extend([("name".into(), "task".into()), ("image".into(), image().into())]);
        spec["containers"] = json!([container]);
        spec["nodeName"] = node.into();
        let pod =
            json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec});
        kept.kubectl(&[
            "create",
            "--validate=false",
            "-f",
            lab.write("pod.json", pod.to_string()).to_str().unwrap(),
        ]);
        let status = wait_for(name, || {
            Some(kept.get(&["pod", name])["status"].take())
                .filter(|status| status["phase"] != "Pending")
        });
        ["phase", "reason", "message"].map(|key| {
            status[key].as_str().unwrap_or_default().split(", used:").next().unwrap().to_owned()
        })
    }

    #[test]
    #[ignore = "needs `.ci/with-engine kind`"]
    fn the_modelled_kubelet_admits_as_a_real_one_does() {
        let lab = lab_for("kind");
        let kept = Kept::start(
            &lab,
            &["--backend", "kind", "--kind-config", "workers", "--allow-real-nodes"],
        );
        let workers = kept.get(&[
            "nodes",
            "--selector=churnlab.io/real-node,!node-role.kubernetes.io/control-plane",
        ]);
        assert_eq!(list(&workers["items"]).len(), 2);
        let worker = workers["items"][0]["metadata"]["name"].as_str().unwrap();

        for (index, (spec, reason)) in admission_cases().into_iter().enumerate() {
            let real = admission(&lab, &kept, &format!("real-{index}"), worker, spec.clone());
            assert_eq!(real[1], reason, "{spec}");
            assert_eq!(
                admission(&lab, &kept, &format!("modelled-{index}"), "modelled", spec.clone()),
                real,
                "{spec}"
            );
        }

        // kind's own pods still get their tokens, with the admission plugin off.
        let selector = [
            "pods",
            "--namespace=kube-system",
            "--selector=app=kindnet",
            &format!("--field-selector=spec.nodeName={worker}"),
        ];
        let kindnet = wait_for("kindnet", || {
            Some(kept.get(&selector)["items"][0].clone())
                .filter(|pod| pod["status"]["phase"] == "Running")
        });
        let folder = format!(
            "/var/lib/kubelet/pods/{}/volumes/kubernetes.io~projected/api-access",
            kindnet["metadata"]["uid"].as_str().unwrap()
        );
        assert_eq!(
            output(engine().args(["exec", worker, "ls", &folder])),
            "ca.crt\nnamespace\ntoken\n"
        );

        lab.churnlab(&["clean"]).exits(0);
        kept.crash();
        assert!(containers().contains(worker));
        assert!(lab.churnlab(&["clean"]).exits(0).stdout.contains("Removed the kind cluster"));
        assert!(!containers().contains(worker));
    }
}
