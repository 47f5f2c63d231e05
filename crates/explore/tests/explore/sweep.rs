use std::collections::BTreeMap;

use churnlab_explore::predict::{Error, Model};
use churnlab_explore::sweep::{
    Axis, AxisError, Line, Map, Point, Seen, next_probes, predicted_edges,
};

use crate::ovh;

#[test]
fn values_keep_the_unit_that_was_typed() {
    for (written, values) in [
        ("1Gi..2Gi", "1024Mi 1536Mi 2048Mi"),
        ("1Gi..2Gi:512Mi", "1024Mi 1536Mi 2048Mi"),
        ("1G..2G", "1000M 1500M 2000M"),
        ("500m..2:750m", "500m 1250m 2000m"),
        ("0.5..1.5", "0.5 1 1.5"),
        ("30s..2m", "30s 75s 120s"),
        ("1..2", "1 2"),
        ("spot, on-demand", "spot on-demand"),
        ("7", "7"),
    ] {
        let axis: Axis = format!("X={written}").parse().unwrap();
        assert_eq!(
            Vec::from_iter(axis.samples(3).into_iter().map(|it| axis.value(it))).join(" "),
            values
        );
    }
    for (written, error) in [
        ("X", AxisError::Form),
        ("X=a,,b", AxisError::Form),
        ("X=1GB..2GB", AxisError::Values),
        ("X=2..1", AxisError::Direction),
        ("X=1..2:0", AxisError::Direction),
        ("X=1..1000000000000:1", AxisError::TooMany),
    ] {
        assert_eq!(written.parse::<Axis>(), Err(error), "{written}");
    }
}

#[test]
fn a_search_starts_on_both_sides_of_each_predicted_edge() {
    let sides = predicted_edges((64, 4000), |mebibytes| {
        let plan = ovh("ghost", &format!("{mebibytes}Mi"));
        Ok::<_, Error>(Model::of(&plan)?.fates().into_iter().map(|(_, fate)| fate).collect())
    });
    assert_eq!(sides.unwrap(), [135, 136, 1975, 1976]);
}

fn search(start: &[i64], run: impl Fn(i64) -> Seen) -> Map {
    let (mut seen, mut probes) = (BTreeMap::new(), start.to_vec());
    while !probes.is_empty() {
        seen.extend(probes.iter().map(|position| (*position, run(*position))));
        probes = next_probes(&seen);
    }
    let axis: Axis = "X=0..1000".parse().unwrap();
    let point = |(position, seen)| Point {
        position,
        value: axis.value(position),
        seen,
        report: String::new(),
    };
    let line =
        Line { variant: "<b>".into(), with: None, points: seen.into_iter().map(point).collect() };
    let (scenario, directory, variable) = ("test".into(), String::new(), "X".into());
    Map { format: 1, scenario, directory, variable, complete: true, lines: vec![line], axis }
}

#[test]
fn runs_overrule_a_wrong_prediction() {
    let truth = |x| if (334..=700).contains(&x) { Seen::Symptom } else { Seen::NoSymptom };
    let map = search(&[0, 400, 401, 900, 901, 1000], truth);
    assert_eq!(map.verdict(&map.lines[0]), "symptom above 333 up to 700");
    assert!(map.text(27).contains("<b>  |-------#######------|"), "{}", map.text(27));
    assert!(map.html().contains("symptom above 333 up to 700") && !map.html().contains("<b>"));
}

#[test]
fn an_invalid_run_is_no_edge() {
    let map = search(&[0, 1000], |x| match x {
        0 => Seen::NoSymptom,
        1000 => Seen::Symptom,
        _ => Seen::Invalid,
    });
    assert_eq!(map.verdict(&map.lines[0]), "invalid at 500; symptom at 1000");
}
