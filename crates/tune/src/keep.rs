//! The fields that `--keep-field` forbids to change.

use std::str::FromStr;

use churnlab_explore::levers::Lever;
use churnlab_fields::options::{GATES, SETTINGS};
use churnlab_plan::{ObjectRef, path_segments};
use churnlab_text::nearest;

/// These stand for what `tune` adds, and for Karpenter's own options.
const WHOLES: [&str; 6] =
    ["headroom", "NodeOverlay", "NodePool", "Karpenter", "settings", "featureGates"];

/// These are replaced as a whole, so any part of one stands for all of it.
const LISTS: [&str; 2] = ["requirements", "budgets"];

/// A path, or any part of one, such as `spec.disruption` or `consolidateAfter`. `NodePool/NAME:` before it names one pool.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Kept {
    pub pool: Option<String>,
    keys: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum KeptError {
    #[error(
        "this is no path, such as spec.disruption.consolidateAfter or NodePool/main:requirements"
    )]
    Malformed,
    #[error("`{key}` is neither a field of a NodePool there, nor an option of Karpenter{}", .nearest.as_ref().map(|it| format!("; did you mean `{it}`?")).unwrap_or_default())]
    Unknown { key: String, nearest: Option<String> },
}

impl FromStr for Kept {
    type Err = KeptError;

    fn from_str(text: &str) -> Result<Self, KeptError> {
        let (pool, path) = match text.strip_prefix("NodePool/") {
            Some(rest) => {
                rest.split_once(':').map_or((Some(rest), "spec"), |it| (Some(it.0), it.1))
            }
            None => (None, text),
        };
        // A node label stands for the requirements, which may name it.
        let path = match path.split_once('/').filter(|_| !path.contains('[')) {
            Some((domain, _)) if domain.contains('.') && !domain.starts_with("spec.") => {
                "requirements"
            }
            Some(_) => return Err(KeptError::Malformed),
            None => path,
        };
        let mut keys = path_segments(path.trim_start_matches('.')).ok_or(KeptError::Malformed)?;
        keys.truncate(
            keys.iter().position(|key| LISTS.contains(key)).map_or(keys.len(), |at| at + 1),
        );
        let mut known = paths_under("NodePool", vec!["NodePool"]);
        known.extend(WHOLES.map(|word| vec![word]));
        known.extend(SETTINGS.iter().map(|setting| vec!["Karpenter", "settings", setting.flag]));
        known.extend(GATES.map(|(gate, _)| vec!["Karpenter", "featureGates", gate]));
        // The keys of a map, such as those of `limits`, are the user's own.
        let is_map = |key: &str| ["limits", "labels", "annotations"].contains(&key);
        let checked = keys.iter().position(|key| is_map(key)).map_or(keys.len(), |at| at + 1);
        if let Some(length) =
            (1..=checked).find(|it| !known.iter().any(|path| path.ends_with(&keys[..*it])))
        {
            let key = keys[length - 1];
            let others =
                known.iter().filter_map(|path| path.last().copied()).filter(|it| *it != key);
            return Err(KeptError::Unknown {
                key: key.to_owned(),
                nearest: nearest(key, others).map(str::to_owned),
            });
        }
        Ok(Self {
            pool: pool.map(str::to_owned),
            keys: keys.into_iter().map(str::to_owned).collect(),
        })
    }
}

fn paths_under(record: &str, way: Vec<&'static str>) -> Vec<Vec<&'static str>> {
    let of_field = |field: &churnlab_fields::Field| {
        let path = [&way[..], &[field.name]].concat();
        let inner = field.of.record().filter(|_| !LISTS.contains(&field.name));
        let inner = inner.map(|record| paths_under(record, path.clone()));
        inner.into_iter().flatten().chain([path])
    };
    churnlab_fields::record(record).iter().flat_map(of_field).collect()
}

impl Kept {
    pub(crate) fn forbids(&self, lever: &Lever) -> bool {
        self.keys == [lever.name.as_str()] && self.pool.is_none()
            || self.covers(&lever.object, &lever.field)
    }

    pub(crate) fn covers(&self, object: &ObjectRef, field: &str) -> bool {
        let path = [vec![object.kind.as_str()], path_segments(field).unwrap_or_default()].concat();
        let is_its_pool = |pool: &String| object.kind == "NodePool" && *pool == object.name;
        self.pool.as_ref().is_none_or(is_its_pool)
            && path.windows(self.keys.len()).any(|part| self.keys == part)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_keeps_what_lies_under_it_and_a_slip_is_refused() {
        let pool = ObjectRef { kind: "NodePool".into(), namespace: None, name: "main".into() };
        let fields = ["spec.disruption.consolidateAfter", "spec.template.spec.requirements"];
        for (text, expected) in [
            ("spec.disruption", [true, false]),
            (".spec.disruption.consolidateAfter", [true, false]),
            ("consolidateAfter", [true, false]),
            ("spec.disruption.budgets", [false, false]),
            ("spec.limits.cpu", [false, false]),
            ("spec.template.spec.requirements[key=kubernetes.io/arch].values", [false, true]),
            ("karpenter.k8s.aws/instance-family", [false, true]),
            ("NodePool/main", [true, true]),
            ("NodePool/main:requirements", [false, true]),
            ("NodePool/other:spec", [false, false]),
        ] {
            let kept: Kept = text.parse().unwrap();
            assert_eq!(fields.map(|field| kept.covers(&pool, field)), expected, "{text}");
        }
        let slip = "spec.disruption.consolidateAftr".parse::<Kept>().unwrap_err().to_string();
        assert!(slip.ends_with("did you mean `consolidateAfter`?"), "{slip}");
        for text in [
            "spec.consolidateAfter",
            "spec/disruption",
            "nodepool/main",
            "Deployment/web",
            "values",
        ] {
            assert!(text.parse::<Kept>().is_err(), "{text}");
        }
    }
}
