use churnlab_results::stats::{Shift, Spread};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The intervals are the shifts for which SciPy 1.18's `mannwhitneyu` gives p > 0.05: exact, and asymptotic in the last
/// case. The estimates are NumPy's median of the differences.
#[test]
fn shifts_match_the_reference() {
    for (m, n, estimate, interval) in [
        (3, 3, 412.0, None),
        (3, 4, 458.0, None),
        (3, 5, 412.0, Some((-84.0, 887.0))),
        (4, 4, 430.5, Some((56.0, 887.0))),
        (5, 5, 295.0, Some((-203.0, 739.0))),
        (2, 8, 563.0, Some((27.0, 1138.0))),
        (7, 12, 305.5, Some((-38.0, 726.0))),
        (10, 10, 197.5, Some((-256.0, 546.0))),
        (30, 25, 199.0, Some((23.0, 380.0))),
        (70, 60, 111.0, Some((-15.0, 228.0))),
    ] {
        let from: Vec<_> = (0..m).map(|i| f64::from((i * i * 37 + 11) % 1009)).collect();
        let to: Vec<_> = (0..n).map(|i| f64::from((i * i * 53 + i * 7 + 400) % 1201)).collect();
        assert_eq!(
            Shift::between(&from, &to),
            Some(Shift { estimate, interval }),
            "{m} and {n} runs"
        );
    }
}

#[test]
fn spread() {
    assert_eq!(Spread::of(&[9.0, 1.0, 4.0, 2.0]), Some(Spread { median: 3.0, min: 1.0, max: 9.0 }));
    assert_eq!(Spread::of(&[]), None);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_sample_never_differs_from_itself(counts in prop::collection::vec(0_u8..20, 1..70)) {
        let sample: Vec<_> = counts.into_iter().map(f64::from).collect();
        let shift = Shift::between(&sample, &sample).unwrap();
        prop_assert!(shift.estimate == 0.0 && !shift.is_clear());
    }
}
