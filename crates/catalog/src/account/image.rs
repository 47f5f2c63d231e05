//! Which machines an image is for, and which of AWS's own releases it is.

use std::sync::LazyLock;

use churnlab_k8s::labels::{ARCH, Labels};
use regex::Regex;

use super::Found;

const GPU_COUNT: &str = "karpenter.k8s.aws/instance-gpu-count";
const ACCELERATOR_COUNT: &str = "karpenter.k8s.aws/instance-accelerator-count";

/// Each family of aliases, with the forms of its images' names and of its public SSM parameters.
#[rustfmt::skip]
const FAMILIES: [(&str, &str, &str); 6] = [
    ("al2023", r"^amazon-eks-node-al2023-.*-(v\d+)$", r"^/aws/service/eks/.*/amazon-linux-2023/.*[/-](v\d+|recommended)/image_id$"),
    ("al2", r"^amazon-eks-(?:gpu-|arm64-)?node-[\d.]+-(v\d+)$", r"^/aws/service/eks/.*/amazon-linux-2(?:-\w+)?/(?:.*-)?(v\d+|recommended)/image_id$"),
    ("bottlerocket", r"^bottlerocket-aws-k8s-[\d.]+(?:-nvidia)?-\w+-(v[\d.]+)-\w+$", r"^/aws/service/bottlerocket/.*/([^/]+)/image_id$"),
    ("windows2019", r"^$", r"^/aws/service/ami-windows-(latest)/Windows_Server-2019-"),
    ("windows2022", r"^$", r"^/aws/service/ami-windows-(latest)/Windows_Server-2022-"),
    ("windows2025", r"^$", r"^/aws/service/ami-windows-(latest)/Windows_Server-2025-"),
];

static FORMS: LazyLock<[(&str, [Regex; 2]); 6]> = LazyLock::new(|| {
    let compiled = |pattern| Regex::new(pattern).expect("the pattern is valid");
    FAMILIES.map(|(family, name, parameter)| (family, [name, parameter].map(compiled)))
});

/// The machines for which an alias has one image.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hardware {
    pub(super) architecture: &'static str,
    devices: Devices,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Devices {
    None,
    Nvidia,
    Neuron,
}

impl Hardware {
    pub const PLAIN: [Self; 2] = [
        Self { architecture: "amd64", devices: Devices::None },
        Self { architecture: "arm64", devices: Devices::None },
    ];

    pub fn of_flavor(labels: &Labels) -> Self {
        let devices = match [GPU_COUNT, ACCELERATOR_COUNT].map(|key| labels.contains_key(key)) {
            [true, _] => Devices::Nvidia,
            [false, true] => Devices::Neuron,
            [false, false] => Devices::None,
        };
        let architecture = labels.get(ARCH).and_then(|name| architecture_in(name));
        Self { architecture: architecture.unwrap_or("amd64"), devices }
    }

    /// Of the name of one of AWS's own images or parameters.
    pub(super) fn named(name: &str) -> Self {
        let devices = match [
            ["nvidia", "-gpu"].iter().any(|word| name.contains(word)),
            name.contains("neuron"),
        ] {
            [true, _] => Devices::Nvidia,
            [false, true] => Devices::Neuron,
            [false, false] => Devices::None,
        };
        Self { architecture: architecture_in(name).unwrap_or("amd64"), devices }
    }

    /// Whether an alias that finds this image takes it for such machines.
    pub(super) fn takes(self, image: &Found) -> bool {
        let needs = |key: &str| {
            image.requirements.iter().any(|rule| rule.key == key && rule.operator == "Exists")
        };
        let devices = match [GPU_COUNT, ACCELERATOR_COUNT].map(needs) {
            [true, _] => Devices::Nvidia,
            [false, true] => Devices::Neuron,
            [false, false] => Self::named(&image.name).devices,
        };
        image.architecture() == Some(self.architecture) && devices == self.devices
    }
}

/// The architecture that the name of an image or a parameter states, in Kubernetes's words.
pub fn architecture_in(name: &str) -> Option<&'static str> {
    let says = |words: &[&str]| words.iter().any(|word| name.contains(word));
    if says(&["arm64", "aarch64"]) {
        Some("arm64")
    } else {
        says(&["x86_64", "amd64", "/aws/service/"]).then_some("amd64")
    }
}

/// The alias that pins the release of one of AWS's own images, or that stands for one of its parameters.
pub(super) fn alias_of(name: &str) -> Option<String> {
    FORMS.iter().find_map(|(family, forms)| {
        let version = forms.iter().find_map(|form| form.captures(name)?.get(1))?;
        Some(plain_alias(&format!(
            "{family}@{}",
            version.as_str().replace("recommended", "latest")
        )))
    })
}

/// Bottlerocket's versions are written with or without their `v`.
pub(super) fn plain_alias(alias: &str) -> String {
    alias.replace("bottlerocket@v", "bottlerocket@")
}
