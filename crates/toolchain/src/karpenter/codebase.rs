use semver::Version;

/// The repository whose releases and checkouts a source names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Codebase {
    /// Karpenter's core, which the lab links with its own provider.
    Core,
    /// The AWS provider, whose controller is built as released.
    Aws,
}

impl Codebase {
    pub(super) fn module(self) -> &'static str {
        match self {
            Self::Core => "sigs.k8s.io/karpenter",
            Self::Aws => "github.com/aws/karpenter-provider-aws",
        }
    }

    /// The name under which the cache keeps its builds.
    pub(crate) fn tool(self) -> &'static str {
        match self {
            Self::Core => "karpenter",
            Self::Aws => "karpenter-aws",
        }
    }

    /// The newest release that the lab was verified with.
    pub fn latest(self) -> Version {
        match self {
            Self::Core => Version::new(1, 16, 0),
            Self::Aws => Version::new(1, 15, 3),
        }
    }

    /// The releases that the lab knows, oldest first. Others can be asked for by name.
    pub fn releases(self) -> Vec<Version> {
        self.table().map(|(version, _)| version).collect()
    }

    /// Each known release, with its module checksum if that is pinned.
    pub(super) fn table(self) -> impl Iterator<Item = (Version, Option<&'static str>)> {
        let text = match self {
            Self::Core => include_str!("releases.txt"),
            Self::Aws => include_str!("aws_releases.txt"),
        };
        text.lines().filter_map(|line| {
            let mut fields = line.strip_prefix('v')?.split_whitespace();
            Some((fields.next()?.parse().ok()?, fields.next()))
        })
    }
}
