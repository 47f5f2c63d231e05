//! Which variants are another without its change.

use crate::{load_body, loaded};

fn twins(variants: &str, of: &str) -> Vec<String> {
    let scenario = loaded(load_body(&format!("steps: [{{wait: 1m}}]\n{variants}")));
    scenario.plans.into_iter().find(|plan| plan.variant == of).unwrap().twins
}

#[test]
fn the_nearest_twin_shares_the_most_overrides() {
    let variants = "variants:
      - {name: plain}
      - {name: slow, cloud: {boot: 9m}}
      - {name: slower, cloud: {boot: 20m}}
      - {name: slow-fixed, cloud: {boot: 9m, advertise: actual}}";
    assert_eq!(twins(variants, "slow-fixed"), ["slow", "plain"]);
    assert!(twins(variants, "plain").is_empty());
}

#[test]
fn in_a_matrix_a_twin_differs_on_one_axis() {
    let matrix =
        "matrix: {load: [{name: light}, {name: heavy}], fix: [{name: none}, {name: ghost}]}";
    assert_eq!(twins(matrix, "heavy-ghost"), ["heavy-none", "light-ghost"]);
}
