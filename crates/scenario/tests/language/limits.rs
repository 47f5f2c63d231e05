//! Each limit that `docs/scenarios.md` states.

use churnlab_documents::{Disk, MemoryFiles, documents_under};
use churnlab_scenario::{Overrides, load_from};
use itertools::Itertools;

use crate::load_body;

#[test]
fn input_past_a_limit_is_refused() {
    let many =
        |count, item: &str| (0..count).map(|n: u32| item.replace('#', &n.to_string())).join(", ");
    let aliases =
        (1..10).map(|n| format!("a{n}: &a{n} [{}]", many(10, &format!("*a{}", n - 1)))).join("\n");
    let long = |bytes| format!("vars: {{V: {}}}", "x".repeat(bytes));
    for (body, cause) in [
        (format!("a: {}{}", "[".repeat(70), "]".repeat(70)), "limit of 64 levels"),
        (format!("a0: &a0 x\n{aliases}"), "limit of 200000 values"),
        (
            "steps: [repeat: {times: 10000, steps: [repeat: {times: 100, steps: [wait: 0s]}]}]"
                .into(),
            "limit of 5000000 values",
        ),
        (long(4097), "limit of 4096 bytes"),
        (format!("{}\nsteps: [phase: '{}']", long(4096), many(9000, "${V}")), "limit of 32 MiB"),
        (
            format!("matrix: {{{}}}", many(9, "x#: [name: a, name: b]")),
            "512 variants are over the limit of 256",
        ),
        ("steps: [repeat: {times: 10001, steps: []}]".into(), "limit of 10000 rounds"),
        (
            format!("steps: [repeat: {{rounds: [{}]}}]", many(10_001, "at: 0")),
            "limit of 10000 rounds",
        ),
        (
            format!("cloud: {{catalog: ovh, flavors: [{}]}}", many(10_001, "c3-4")),
            "limit of 10000 flavors",
        ),
        (
            format!("cloud: {{catalog: ovh, zones: [{}]}}", many(201, "z#")),
            "limit of 200 offerings",
        ),
        (format!("nodes: [{}]", many(5001, "name: n#")), "limit of 5000 nodes"),
        ("layout: [count: 5001]".into(), "limit of 5000 nodes"),
        ("steps: [until: {nodes.live: 1, timeout: 31d}]".into(), "limit of 720h"),
    ] {
        let error = load_body(&body).map(drop).expect_err(cause).to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_huge_file_and_a_deep_folder_are_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len((32 << 20) + 1).unwrap();
    let error = load_from(&Disk, file.path(), &Overrides::default()).unwrap_err().to_string();
    assert!(error.contains("limit of 32 MiB"), "{error}");

    let files = MemoryFiles::from_iter([(format!("{}a.yaml", "a/".repeat(18)), "")]);
    let error = documents_under(&files, "a".as_ref()).unwrap_err().to_string();
    assert!(error.contains("limit of 16"), "{error}");
}
