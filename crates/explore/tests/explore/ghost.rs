use churnlab_explore::ghost::Remedy;
use churnlab_explore::predict::{Gap, Model};
use churnlab_plan::Plan;

use crate::ovh;

fn remedy(plan: &Plan) -> Option<Remedy> {
    Remedy::of(plan, &Model::of(plan).unwrap().gaps()).unwrap()
}

fn memory_of_c3_4(gaps: &[Gap]) -> Option<String> {
    let range = gaps.iter().find(|gap| gap.flavor == "c3-4")?.ranges.get("memory")?;
    Some(format!("{}..{}", range.above, range.up_to))
}

#[test]
fn the_ghost_closes_the_gap_and_only_moves_it_if_it_is_scheduled() {
    for memory in ["2500Mi", "100Mi"] {
        let remedy = remedy(&ovh("baseline", memory)).unwrap();
        let pod = &remedy.daemon_sets[0]["spec"]["template"]["spec"];
        assert_eq!(pod["containers"][0]["resources"]["requests"]["memory"], "1840Mi");
        assert_eq!(memory_of_c3_4(&remedy.gaps), None);
        assert_eq!(memory_of_c3_4(&remedy.gaps_if_scheduled).unwrap(), "135Mi..1975Mi");
    }
    assert!(remedy(&ovh("patched", "2500Mi")).is_none());
}

#[test]
fn it_names_a_workload_that_would_then_fit_nothing() {
    assert_eq!(remedy(&ovh("baseline", "2500Mi")).unwrap().unhostable, [""; 0]);
    assert_eq!(remedy(&ovh("baseline", "15Gi")).unwrap().unhostable, ["Deployment/default/worker"]);
}
