//! Runs the churnlab binary on real components, in a folder of its own.
#![allow(unreachable_pub, reason = "a test program exports nothing")]

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use churnlab_scenario::USUAL_KARPENTER;
use churnlab_toolchain::{Codebase, DEFAULT_KUBERNETES, KarpenterSource, Tool, Toolchain};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_churnlab");

/// The file or folder of this name in `tests/scenarios`.
pub fn scenario(name: &str) -> String {
    format!("{}/tests/scenarios/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// The user's cache with the usual programs in it, so that no test's patience is spent on a build.
pub fn cache() -> &'static Path {
    static ROOT: OnceLock<PathBuf> = OnceLock::new();
    ROOT.get_or_init(|| {
        let toolchain = Toolchain::open(|progress| eprintln!("{progress}")).unwrap();
        let karpenter =
            Tool::Karpenter(KarpenterSource::release(Codebase::Core, USUAL_KARPENTER).unwrap());
        let kubernetes = Tool::Kubernetes(DEFAULT_KUBERNETES);
        toolchain.prepare(&[karpenter, kubernetes, Tool::Etcd, Tool::Kwok, Tool::Kubectl]).unwrap();
        toolchain.root().to_owned()
    })
}

/// The limit only keeps a broken test from hanging.
pub fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(300);
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Unlike `eprintln!`, this shows for a test that passes.
pub fn show(line: &str) {
    std::io::stderr().write_all(format!("{line}\n").as_bytes()).unwrap();
}

pub struct Lab {
    dir: TempDir,
}

impl Lab {
    pub fn new() -> Self {
        let dir = tempfile::Builder::new().prefix("lab test ").tempdir().unwrap();
        fs::create_dir(dir.path().join("tmp")).unwrap();
        Self { dir }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Any program, set up as churnlab would be.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.dir.path())
            .env("TMPDIR", self.path("tmp"))
            .env("CHURNLAB_CACHE", cache());
        command.stdin(Stdio::null());
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(BINARY);
        command.args(args);
        command
    }

    pub fn churnlab(&self, args: &[&str]) -> Outcome {
        self.start(self.command(args)).wait()
    }

    /// `churnlab scenario run --format json ARGS`.
    pub fn run_command(&self, args: &[&str]) -> Command {
        self.command(&[&["scenario", "run", "--format", "json"], args].concat())
    }

    pub fn run(&self, args: &[&str]) -> Outcome {
        self.start(self.run_command(args)).wait()
    }

    pub fn start(&self, mut command: Command) -> Running {
        let streams = tempfile::tempdir().unwrap();
        let stream = |name| File::create(streams.path().join(name)).unwrap();
        let child = command.stdout(stream("stdout")).stderr(stream("stderr")).spawn().unwrap();
        Running { child, streams }
    }

    /// Every `<scenario>/<run id>` under `results`, oldest first.
    pub fn run_folders(&self) -> Vec<PathBuf> {
        entries(&self.path("results")).iter().flat_map(|scenario| entries(scenario)).collect()
    }

    /// Waits until the journal of `<variant>/<n>` holds this event.
    pub fn wait_for_event(&self, run: &str, event: &str) {
        let line = format!("\"event\":\"{event}\"");
        let journal =
            || fs::read_to_string(self.run_folders().pop()?.join(run).join("events.jsonl")).ok();
        wait_for(&line, || journal().filter(|journal| journal.contains(&line)));
    }

    /// What clusters have in the temporary folder.
    pub fn scratch(&self) -> Vec<PathBuf> {
        entries(&self.path("tmp"))
    }
}

pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

pub struct Running {
    child: Child,
    streams: TempDir,
}

/// A child of the lab under test.
#[derive(Debug, Clone)]
pub struct Component {
    pub pid: Pid,
    /// Of its log file.
    pub name: String,
}

/// Its addresses are as `/proc/net/tcp` writes them.
pub struct Socket {
    pub local: String,
    pub peer: String,
    pub is_listening: bool,
}

impl Component {
    /// Those of TCP and UDP.
    pub fn sockets(&self) -> Vec<Socket> {
        let open = entries(format!("/proc/{}/fd", self.pid).as_ref());
        let open = Vec::from_iter(open.iter().flat_map(fs::read_link));
        let tables = ["tcp", "tcp6", "udp", "udp6"]
            .map(|table| fs::read_to_string(format!("/proc/net/{table}")).unwrap_or_default())
            .concat();
        let rows = tables.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
        let own = rows.filter(|row| open.contains(&format!("socket:[{}]", row[9]).into()));
        own.map(|row| Socket {
            local: row[1].into(),
            peer: row[2].into(),
            is_listening: row[3] == "0A",
        })
        .collect()
    }

    pub fn is_gone(&self) -> bool {
        // An orphan may stay a zombie in a container whose first process reaps nothing.
        fs::read_to_string(format!("/proc/{}/stat", self.pid))
            .map_or(true, |stat| stat.contains(") Z "))
    }
}

impl Running {
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn itself(&self) -> Component {
        Component { pid: Pid::from_child(&self.child), name: "churnlab".to_owned() }
    }

    pub fn components(&self) -> Vec<Component> {
        let parent = format!("\nPPid:\t{}\n", self.child.id());
        let component = |process: PathBuf| {
            let pid = Pid::from_raw(process.file_name()?.to_str()?.parse().ok()?)?;
            fs::read_to_string(process.join("status"))
                .ok()
                .filter(|status| status.contains(&parent))?;
            let log = fs::read_link(process.join("fd/1")).ok()?;
            Some(Component { pid, name: log.file_stem()?.to_str()?.to_owned() })
        };
        entries(Path::new("/proc")).into_iter().filter_map(component).collect()
    }

    fn stream(&self, name: &str) -> String {
        fs::read_to_string(self.streams.path().join(name)).unwrap()
    }

    /// Waits for the line that `--keep` prints.
    pub fn kubectl_line(&mut self) -> String {
        wait_for("the kubectl line", || {
            let stderr = self.stream("stderr");
            assert!(self.child.try_wait().unwrap().is_none(), "{stderr}");
            stderr
                .split_inclusive('\n')
                .find(|line| line.contains("--kubeconfig") && line.ends_with('\n'))
                .map(str::to_owned)
        })
    }

    /// For a lab that has been given a reason to end, and must not hang.
    pub fn ends(mut self) -> Outcome {
        wait_for("the lab to end", || self.child.try_wait().unwrap());
        self.wait()
    }

    pub fn wait(mut self) -> Outcome {
        let status = self.child.wait().unwrap().code();
        Outcome { status, stdout: self.stream("stdout"), stderr: self.stream("stderr") }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[derive(Debug)]
pub struct Outcome {
    /// None if a signal killed it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}\n{}", self.stderr, self.explain());
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.stderr.contains(words), "expected `{words}` in:\n{}", self.stderr);
        self
    }

    /// The failed checks of every run, or else all of stdout.
    fn explain(&self) -> String {
        let mut lines = Vec::new();
        let summaries: Vec<Value> =
            self.stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        for variant in summaries.iter().flat_map(|summary| list(&summary["variants"])) {
            for run in list(&variant["runs"]) {
                let problems = list(&run["checks"])
                    .iter()
                    .filter(|check| check["held"] == false)
                    .chain(list(&run["invalid"]));
                lines.extend(problems.map(|problem| format!("{}: {problem}", variant["label"])));
            }
        }
        if lines.is_empty() { self.stdout.clone() } else { lines.join("\n") }
    }

    pub fn summaries(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The first run of the variant with this label.
    #[track_caller]
    pub fn run_of(&self, label: &str) -> Value {
        let summaries = self.summaries();
        let variant = summaries
            .iter()
            .flat_map(|summary| list(&summary["variants"]))
            .find(|variant| variant["label"] == label);
        variant.unwrap_or_else(|| panic!("no variant {label} in {}", self.stdout))["runs"][0]
            .clone()
    }

    #[track_caller]
    pub fn metric(&self, label: &str, name: &str) -> f64 {
        self.run_of(label)["metrics"][name].as_f64().unwrap()
    }
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
