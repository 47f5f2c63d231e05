//! The families of machine image, as far as they change a node's figures.

use churnlab_documents::Result;
use churnlab_documents::tree::Node;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Family {
    AmazonLinux,
    AmazonLinux2023,
    Bottlerocket,
    Windows {
        build: &'static str,
    },
    #[default]
    Custom,
}

const FAMILIES: [(&str, Family); 8] = [
    ("AL2", Family::AmazonLinux),
    ("AL2023", Family::AmazonLinux2023),
    ("Bottlerocket", Family::Bottlerocket),
    ("Custom", Family::Custom),
    ("Ubuntu", Family::AmazonLinux),
    ("Windows2019", Family::Windows { build: "10.0.17763" }),
    ("Windows2022", Family::Windows { build: "10.0.20348" }),
    ("Windows2025", Family::Windows { build: "10.0.26100" }),
];

impl Family {
    /// From an EC2NodeClass's `amiFamily`, or else its alias. A shell variable in their place says nothing.
    pub(super) fn of(spec: &Node) -> Result<Self> {
        let alias = spec.items_of("amiSelectorTerms").iter().find_map(|term| term.get("alias"));
        for written in spec.get("amiFamily").into_iter().chain(alias) {
            let name = written.str()?.split('@').next().unwrap_or_default();
            match FAMILIES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
                Some((_, family)) => return Ok(*family),
                None if name.contains('$') => {}
                None => {
                    let error = written.error(format!("unknown AMI family `{name}`"));
                    return Err(error.suggest(name, FAMILIES.map(|(known, _)| known)));
                }
            }
        }
        Ok(Self::Custom)
    }

    /// Which of the `blockDeviceMappings` holds the pods' files, unless one is marked as the root.
    pub(super) fn disk_for_pods(self, disks: &[Node]) -> Option<&Node> {
        let device = match self {
            Self::AmazonLinux | Self::AmazonLinux2023 => "/dev/xvda",
            Self::Bottlerocket => "/dev/xvdb",
            Self::Windows { .. } => "/dev/sda1",
            Self::Custom => return disks.last(),
        };
        disks.iter().find(|disk| disk.get("deviceName").and_then(Node::as_str) == Some(device))
    }

    pub(super) fn is_windows(self) -> bool {
        matches!(self, Self::Windows { .. })
    }

    /// The others reserve memory for as many pods as the network allows, whatever `maxPods` says.
    pub(super) fn reserves_by_max_pods(self) -> bool {
        self == Self::Bottlerocket || self.is_windows()
    }
}
