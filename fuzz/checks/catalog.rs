//! A catalog, read as YAML and as a table, is refused with a message or offers no more than its capacity.

use churnlab_documents::MemoryFiles;
use churnlab_k8s::{Quantity, amount};
use churnlab_scenario::{Overrides, load_from};

pub(crate) fn check(bytes: &[u8]) {
    for name in ["c.yaml", "c.csv"] {
        let scenario = format!(
            "{{apiVersion: churnlab/v1, kind: Scenario, name: a, cloud: {{catalog: {name}}}}}"
        );
        let files = MemoryFiles::from_iter([("a.yaml", scenario.as_bytes()), (name, bytes)]);
        let flavors = match load_from(&files, "a.yaml".as_ref(), &Overrides::default()) {
            Ok(mut scenario) => scenario.plans.remove(0).cloud.flavors,
            Err(error) => {
                assert!(error.to_string().starts_with(name), "{error}");
                continue;
            }
        };
        for figures in flavors.iter().flat_map(|flavor| [&flavor.actual, &flavor.advertised]) {
            for (resource, left) in &figures.allocatable {
                assert!((Quantity::ZERO..=amount(&figures.capacity, resource)).contains(left));
            }
        }
    }
}
