use std::cmp::Ordering;

use semver::Version;

use super::codebase::Codebase;
use crate::Error;

/// The release itself if the lab knows it, or else the closest one with a pinned checksum. A tie goes to the older.
pub fn nearest_release(codebase: Codebase, wanted: &Version) -> Version {
    let distance = |known: &Version| {
        let patches = match (known.major, known.minor).cmp(&(wanted.major, wanted.minor)) {
            Ordering::Less => u64::MAX - known.patch,
            Ordering::Equal => known.patch.abs_diff(wanted.patch),
            Ordering::Greater => known.patch,
        };
        let series =
            |version: &Version| u128::from(version.major) * 1000 + u128::from(version.minor);
        (series(known).abs_diff(series(wanted)), patches)
    };
    let usable = codebase.table().filter(|(known, sum)| sum.is_some() || known == wanted);
    usable.map(|(known, _)| known).min_by_key(distance).unwrap_or(codebase.latest())
}

pub(super) fn checksum(codebase: Codebase, version: &Version) -> Option<&'static str> {
    codebase.table().find(|(known, _)| known == version)?.1
}

/// A release that neither the lab nor the module proxy knows is most likely a typing mistake.
pub(super) fn explain(codebase: Codebase, version: &Version, error: Error) -> Error {
    const REFUSALS: [&str; 5] =
        ["403 Forbidden", "404 Not Found", "410 Gone", "unknown revision", "invalid version"];
    let refused = matches!(&error, Error::Unavailable { reason, .. } if REFUSALS.iter().any(|text| reason.contains(text)));
    match codebase.releases().into_iter().rfind(|known| known <= version) {
        Some(nearest) if refused && nearest != *version => {
            Error::UnknownRelease { version: version.clone(), nearest }
        }
        _ => error,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_providers_tag_maps_to_the_nearest_release() {
        for (tag, release) in [
            ("1.14.1", "1.14.1"),
            ("1.14.4", "1.14.3"),
            ("1.8.1", "1.8.0"),
            ("1.8.6", "1.8.2"),
            ("1.0.8", "1.2.0"),
            ("0.37.0", "1.2.0"),
            ("1.99.0", &Codebase::Core.latest().to_string()),
        ] {
            assert_eq!(nearest_release(Codebase::Core, &tag.parse().unwrap()).to_string(), release);
        }
    }
}
