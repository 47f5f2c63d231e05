use super::*;
use crate::cancellation::Cancellation;

fn with_job(test: impl FnOnce(&Job)) {
    let root = tempfile::Builder::new().prefix("a cache ").tempdir().unwrap();
    let cancelled = Cancellation::default();
    test(
        &Job::start("tool v1".into(), root.path().join("tmp"), root.path().join("log"), &cancelled)
            .unwrap(),
    );
}

fn build_module(job: &Job, main: &str) -> Result<PathBuf, Error> {
    let source = job.work().join("tool");
    for (name, content) in
        [("go.mod", "module example.com/tool\ngo 1.21\n"), ("go.sum", ""), ("main.go", main)]
    {
        job::write(&source.join(name), content)?;
    }
    let target = Target {
        name: "tool",
        package: "example.com/tool",
        tag: Some("chosen"),
        variables: vec!["main.version=v7".into()],
        replacements: vec![Replacement { old: "example.com/tool".into(), new: "./tool".into() }],
    };
    Go::find(job)?.build(&source, "v0.0.0", &target)
}

#[test]
fn a_module_is_built_with_its_tag_and_variables() {
    with_job(|job| {
        let main = "//go:build chosen\n\npackage main\nvar version string\nfunc main() { print(version) }\n";
        let program = build_module(job, main).unwrap();
        assert_eq!(job.run(&duct::cmd!(program)).unwrap().stderr, "v7");
    });
}

#[test]
fn a_compile_error_is_one_line_and_the_log_has_the_rest() {
    with_job(|job| {
        let error =
            build_module(job, "package main\nfunc main() {\nfirst()\nsecond()\n}\n").unwrap_err();
        let Error::DoesNotCompile { reason, log, .. } = error else { panic!("{error}") };
        assert_eq!(reason, "tool/main.go:3:1: undefined: first");
        assert!(fs::read_to_string(log).unwrap().contains("undefined: second"));
    });
}

#[test]
fn trouble_with_the_network_or_the_machine_is_not_blamed_on_the_source() {
    for (stderr, expected) in [
        (
            "go: downloading a v1\nmain.go:4:2: a@v1: Get \"https://proxy.example/a\": no such host",
            "cannot download",
        ),
        ("main.go:4:2: module lookup disabled by GOPROXY=off", "cannot download"),
        ("go: download go1.27.3 for linux/amd64: toolchain not available", "cannot download"),
        ("# a\na.go:1:1: write $WORK/b1/_pkg_.a: no space left on device", "cannot build"),
        ("a: compile: signal: killed", "cannot build"),
        ("go: errors parsing go.mod:\ngo.mod:3: unknown directive", "tool v1 does not compile"),
    ] {
        with_job(|job| {
            let message = build_error(job, stderr).to_string();
            assert!(message.starts_with(expected), "{message}");
        });
    }
}

#[test]
fn another_go_is_fetched_only_when_the_installed_one_is_too_old() {
    for (installed, required, expected) in [
        ("go1.26.8", "1.26.8", "local"),
        ("go1.26.8", "1.17", "local"),
        ("go1.26.8", "1.26.10", "go1.27.3"),
        ("go1.21.0 X:loopvar", "1.24.0", "go1.27.3"),
        ("devel go1.28-abcdef", "1.27.3", "local"),
        ("go1.27rc1", "1.28.2", "go1.28.2"),
    ] {
        assert_eq!(toolchain_for(installed, required), expected, "{installed} for {required}");
    }
}
