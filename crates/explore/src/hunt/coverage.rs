//! Which of the fields, gates and settings that the lab honours a hunt has written.

use std::collections::BTreeSet;

use churnlab_fields::options::SETTINGS;
use churnlab_fields::{honoured_rows, rows_of};
use churnlab_plan::Plan;

use super::Release;

pub fn all_fields(release: &Release) -> BTreeSet<String> {
    let settings =
        SETTINGS.iter().map(|it| it.flag.to_owned()).filter(|it| release.flags.contains(it));
    honoured_rows().chain(release.gates.keys().cloned()).chain(settings).collect()
}

pub fn fields_of(plan: &Plan) -> impl Iterator<Item = String> {
    let options = plan.karpenter.feature_gates.keys().chain(plan.karpenter.settings.keys());
    plan.manifests().flat_map(|manifest| rows_of(&manifest.object)).chain(options.cloned())
}
