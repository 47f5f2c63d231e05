use semver::Version;

use crate::Error;

/// The newest release that the lab was verified with.
pub const LATEST_KARPENTER: Version = Version::new(1, 15, 2);

fn table() -> impl Iterator<Item = (Version, Option<&'static str>)> {
    include_str!("releases.txt").lines().filter_map(|line| {
        let mut fields = line.strip_prefix('v')?.split_whitespace();
        Some((fields.next()?.parse().ok()?, fields.next()))
    })
}

/// The upstream releases that the lab knows, oldest first. Others can be asked for by name.
pub fn karpenter_releases() -> Vec<Version> {
    table().map(|(version, _)| version).collect()
}

pub(super) fn checksum(version: &Version) -> Option<&'static str> {
    table().find(|(known, _)| known == version)?.1
}

/// A release that neither the lab nor the module proxy knows is most likely a typing mistake.
pub(super) fn explain(version: &Version, error: Error) -> Error {
    const REFUSALS: [&str; 5] =
        ["403 Forbidden", "404 Not Found", "410 Gone", "unknown revision", "invalid version"];
    let refused = matches!(&error, Error::Unavailable { reason, .. } if REFUSALS.iter().any(|text| reason.contains(text)));
    match karpenter_releases().into_iter().rfind(|known| known <= version) {
        Some(nearest) if refused && nearest != *version => {
            Error::UnknownRelease { version: version.clone(), nearest }
        }
        _ => error,
    }
}
