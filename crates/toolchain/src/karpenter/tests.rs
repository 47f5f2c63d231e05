use std::fs;

use super::*;
use crate::job::write;

const HELP: &str = "Usage of karpenter:
  -batch-idle-duration duration
    \tHow long to wait. (default 1s)
  -enable-profiling
    \tServe profiles
  -feature-gates string
    \tOptions are: NodeRepair (default \"NodeRepair=false,ReservedCapacity=true\")
";

const OFFERING_VALUES: &str = "type Offerings []Offering";
const OFFERING_POINTERS: &str = "type Offerings []*Offering";

fn controllers(parameters: &str) -> String {
    format!(
        "func NewControllers(\n\t{parameters},\n) []Controller {{\n\t_ = state.Cluster{{}}\n}}\n"
    )
}

fn checkout_in(parent: &Path) -> PathBuf {
    let root = parent.join("my branch");
    write(
        &root.join("go.mod"),
        "module sigs.k8s.io/karpenter\ngo 1.26\nreplace a.io/library => ../library\n",
    )
    .unwrap();
    write(&root.join(Era::CONTROLLERS_FILE), controllers("cluster *state.Cluster")).unwrap();
    write(&root.join(Era::TYPES_FILE), OFFERING_POINTERS).unwrap();
    write(&root.join(Era::CLUSTER_FILE), "").unwrap();
    write(&parent.join("library/go.mod"), "module a.io/library\n").unwrap();
    root
}

#[test]
fn a_source_is_a_release_or_a_folder() {
    for (text, expected) in [
        ("v1.14.1", "v1.14.1"),
        ("1.14.1", "v1.14.1"),
        ("v1.6", "v1.6.4"),
        ("latest", "v1.16.0"),
        ("v1.16.0-rc.1", "v1.16.0-rc.1"),
        ("src", "src"),
        ("v1.1.5", "Karpenter v1.1.5 is too old"),
        ("v0.37", "Karpenter v0.37.0 is too old"),
        ("main", "`main` is neither a folder nor"),
        ("Cargo.toml", "`Cargo.toml` is neither a folder nor"),
    ] {
        let outcome = KarpenterSource::parse(Codebase::Core, text)
            .map_or_else(|error| error.to_string(), |source| source.to_string());
        assert!(outcome.starts_with(expected), "{text}: {outcome}");
    }
    assert!(matches!(
        KarpenterSource::release(Codebase::Core, "src"),
        Err(Error::NotARelease { .. })
    ));
}

#[test]
fn the_release_table_is_whole_and_in_order() {
    let releases = Codebase::Core.releases();
    assert_eq!(
        releases.len(),
        include_str!("releases.txt").lines().filter(|line| !line.starts_with('#')).count()
    );
    assert!(releases.is_sorted_by(|earlier, later| earlier < later));
    assert_eq!(releases.last(), Some(&Codebase::Core.latest()));
    assert!(
        releases::checksum(Codebase::Core, &Codebase::Core.latest())
            .is_some_and(|sum| sum.starts_with("h1:"))
    );
}

#[test]
fn only_a_refused_release_outside_the_table_is_called_unknown() {
    for (version, reason, unknown) in [
        ("1.14.9", "404 Not Found", true),
        ("1.14.9", "no such host", false),
        ("1.14.0", "404 Not Found", false),
    ] {
        let error =
            Error::Unavailable { what: String::new(), reason: reason.into(), log: PathBuf::new() };
        let error = releases::explain(Codebase::Core, &version.parse().unwrap(), error);
        assert_eq!(matches!(error, Error::UnknownRelease { .. }), unknown, "{version}: {error}");
    }
}

#[test]
fn a_checkout_gets_the_era_of_the_releases_that_it_resembles() {
    for (releases, parameters, types) in [
        (["1.0.0", "1.1.5"], "provider cloudprovider.CloudProvider", OFFERING_VALUES),
        (["1.2.0", "1.2.5"], "cluster *state.Cluster", OFFERING_VALUES),
        (["1.3.0", "1.6.4"], "cluster *state.Cluster", OFFERING_POINTERS),
        (
            ["1.7.0", "1.14.3"],
            "cluster *state.Cluster, store *nodeoverlay.InstanceTypeStore",
            OFFERING_POINTERS,
        ),
        (
            ["1.15.0", "1.15.3"],
            "store *nodeoverlay.InstanceTypeStore, guesses *prediction.Store",
            OFFERING_POINTERS,
        ),
    ] {
        for release in releases {
            let era = Era::of_release(&release.parse().unwrap()).ok();
            assert_eq!(
                Era::of_source(&controllers(parameters), types, "func WithRepairPolicyMatcher("),
                era,
                "{release}"
            );
        }
    }
    assert_eq!(
        Era::of_source(&controllers("guesses *prediction.Store"), OFFERING_POINTERS, ""),
        Some(Era::EarlyV1_15)
    );
    assert_eq!(
        Era::of_source(&controllers("guesses *prediction.Store"), "GetDriftStatus(", ""),
        Era::of_release(&Version::new(1, 16, 0)).ok()
    );
}

#[test]
fn a_checkouts_version_changes_only_with_what_is_built() {
    let parent = tempfile::tempdir().unwrap();
    let root = checkout_in(parent.path());
    let version = || Checkout::read(Codebase::Core, &root).unwrap().version();
    assert!(version().starts_with("my-branch@"));
    for (file, matters) in [
        ("pkg/untracked.go", true),
        ("pkg/apis/crds/nodepools.yaml", true),
        ("go.sum", true),
        ("../library/library.go", true),
        ("pkg/suite_test.go", false),
        ("pkg/.untracked.go.swp", false),
        ("pkg/README.md", false),
        (".git/HEAD", false),
        ("results/run/summary.json", false),
    ] {
        let before = version();
        write(&root.join(file), "new").unwrap();
        assert_eq!(version() != before, matters, "{file}");
    }
}

#[test]
fn a_checkout_is_copied_as_it_was_read_with_its_local_replacements() {
    let parent = tempfile::tempdir().unwrap();
    let root = checkout_in(parent.path());
    let checkout = Checkout::read(Codebase::Core, &root).unwrap();
    write(&root.join(Era::TYPES_FILE), "saved during the build").unwrap();

    assert_eq!(checkout.era().unwrap(), Era::V1_3);

    let work = parent.path().join("work");
    let (copy, replacements) = checkout.copy_into(&work).unwrap();
    assert_eq!(fs::read_to_string(copy.join(Era::TYPES_FILE)).unwrap(), OFFERING_POINTERS);
    assert_eq!(replacements.len(), 2);
    for replacement in replacements {
        let go_mod = crate::go_mod::GoMod::read(&work.join(replacement.folder().unwrap())).unwrap();
        assert_eq!(go_mod.module, replacement.old);
    }
}

#[test]
fn another_folder_is_not_a_checkout() {
    let parent = tempfile::tempdir().unwrap();
    checkout_in(parent.path());
    for (folder, expected) in
        [("library", "its module is a.io/library"), (".", "it has no go.mod"), ("gone", "No such")]
    {
        let error = Checkout::read(Codebase::Core, &parent.path().join(folder)).err().unwrap();
        assert!(error.is_bad_input() && error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn gates_and_settings_are_checked_against_the_help() {
    let options = Options::parse(HELP);
    assert_eq!(
        options.feature_gates,
        [("NodeRepair".into(), false), ("ReservedCapacity".into(), true)].into()
    );
    for (gate, setting, expected) in [
        ("ReservedCapacity", "enable-profiling", None),
        (
            "nodeRepiar",
            "enable-profiling",
            Some("feature gate `nodeRepiar`; did you mean `NodeRepair`?"),
        ),
        (
            "StaticCapacity",
            "enable-profiling",
            Some("feature gate `StaticCapacity`; it has NodeRepair, ReservedCapacity"),
        ),
        (
            "NodeRepair",
            "batchIdleDuration",
            Some("setting `batchIdleDuration`; did you mean `batch-idle-duration`?"),
        ),
    ] {
        let error =
            options.check("v1.6.4", [gate.to_owned()].iter(), [setting.to_owned()].iter()).err();
        assert_eq!(
            error.map(|error| error.to_string()),
            expected.map(|text| format!("Karpenter v1.6.4 has no {text}"))
        );
    }
}
