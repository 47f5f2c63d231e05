//! The feature gates and flags that change what Karpenter decides, from its `pkg/operator/options`.

pub(crate) const FEATURE_GATES: &str = "feature-gates";
/// These two are the providers' own.
pub(crate) const VM_OVERHEAD: &str = "vm-memory-overhead-percent";
pub(crate) const RESERVED_INTERFACES: &str = "reserved-enis";

/// Each with the first minor version of v1 that the lab runs and that has it.
pub(crate) const GATES: [(&str, u64); 6] = [
    ("NodeRepair", 2),
    ("SpotToSpotConsolidation", 2),
    ("ReservedCapacity", 3),
    ("NodeOverlay", 7),
    ("StaticCapacity", 8),
    ("CapacityBuffer", 14),
];

pub(crate) struct Setting {
    pub(crate) flag: &'static str,
    /// As in [`GATES`].
    pub(crate) since: u64,
    /// Empty for a duration.
    words: &'static [&'static str],
}

pub(crate) const SETTINGS: [Setting; 5] = [
    Setting { flag: "batch-idle-duration", since: 2, words: &[] },
    Setting { flag: "batch-max-duration", since: 2, words: &[] },
    Setting { flag: "preference-policy", since: 4, words: &["Respect", "Ignore"] },
    Setting { flag: "min-values-policy", since: 6, words: &["Strict", "BestEffort"] },
    Setting { flag: "ignore-dra-requests", since: 8, words: &["true", "false"] },
];

impl Setting {
    pub(crate) fn accepts(&self, value: &str) -> bool {
        match self.words {
            // Go's durations have no days.
            [] => !value.contains(['d', ' ']) && churnlab_scenario::parse_duration(value).is_ok(),
            words => words.contains(&value),
        }
    }
}

pub(crate) fn is_known(flag: &str) -> bool {
    [FEATURE_GATES, VM_OVERHEAD, RESERVED_INTERFACES].contains(&flag)
        || SETTINGS.iter().any(|setting| setting.flag == flag)
}

/// The environment variable that stands for a flag.
pub(crate) fn variable(flag: &str) -> String {
    flag.to_uppercase().replace('-', "_")
}

/// As Go's `strconv.ParseBool` does.
pub(crate) fn truth(word: &str) -> Option<bool> {
    match word.trim() {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}
