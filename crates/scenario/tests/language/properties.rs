use std::time::Duration;

use churnlab_documents::to_yaml;
use churnlab_k8s::{Quantity, format_duration, parse_duration};
use proptest::collection::btree_map;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::{EVERYTHING, HEAD, load_bytes, loaded, plan};

const CLOUD: &str = "cloud: {flavors: [{name: a, price: 1, capacity: {cpu: 1, memory: 1Gi}}]}\n";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 128, ..ProptestConfig::default() })]

    #[test]
    fn quantities_are_exact_and_read_back(whole in 0i128..1_000_000, thousandths in 0i128..1000, suffix in 0usize..6) {
        let (suffix, size) = [("", 1), ("k", 1000), ("G", 1_000_000_000), ("Ki", 1 << 10), ("Gi", 1 << 30), ("e2", 100)][suffix];
        let quantity: Quantity = format!("{whole}.{thousandths:03}{suffix}").parse().unwrap();
        prop_assert_eq!(quantity.millis(), (whole * 1000 + thousandths) * size);
        prop_assert_eq!(quantity.to_string().parse(), Ok(quantity));
    }

    #[test]
    fn durations_read_back(millis in 0u64..10_000_000_000) {
        let duration = Duration::from_millis(millis);
        prop_assert_eq!(parse_duration(&format_duration(duration)), Ok(duration));
    }

    #[test]
    fn merging_keeps_overrides_and_drops_nulls(
        base in btree_map("[a-e]", "[a-z]{1,3}", 0..5),
        over in btree_map("[a-e]", proptest::option::of("[a-z]{1,3}"), 0..5),
    ) {
        let variants = json!([{"name": "a", "karpenter": {"settings": over}}]);
        let merged = plan(&format!("{CLOUD}karpenter: {}\nvariants: {variants}", json!({"settings": base})));
        let mut expected = base;
        for (key, value) in over {
            expected.remove(&key);
            expected.extend(value.map(|value| (key, value)));
        }
        prop_assert_eq!(merged.karpenter.settings, expected);
    }

    #[test]
    fn a_value_stays_text_through_substitution_and_expansion(value in r#"([ -~\né]|\$\{V\}|null|0o7|1e3|: ){0,8}"#) {
        let object = "{apiVersion: v1, kind: ConfigMap, metadata: {name: c, annotations: {churnlab/k: '${V}'}}}";
        let text = format!("{HEAD}{CLOUD}vars: {{V: x}}\nsetup: [{object}]");
        let first = loaded(load_bytes(text.as_bytes(), &[("V", &value)]));
        let second = loaded(load_bytes(to_yaml(&first.expand()).as_bytes(), &[]));
        for scenario in [first, second] {
            prop_assert_eq!(&scenario.plans[0].setup[0].object["metadata"]["annotations"], &json!({"churnlab/k": value}));
            prop_assert_eq!(&scenario.plans[0].vars["V"], &json!(value));
        }
    }

    #[test]
    fn a_damaged_scenario_loads_or_gets_an_error_with_a_place(start in 0..EVERYTHING.len(), length in 0usize..12, junk in "[ -~\n]{0,3}") {
        let mut text = EVERYTHING.to_owned();
        text.replace_range(start..(start + length).min(text.len()), &junk);
        if let Err(error) = load_bytes(text.as_bytes(), &[]) {
            prop_assert!(error.to_string().contains(".yaml:"), "{}", error);
        }
    }
}
