//! The search, on benches whose causes are known.

use churnlab_cure::search::{Bench, Class, Found, Seen, Set, search};

struct Known {
    rule: fn(&Set) -> Seen,
    runs: usize,
    most_runs: usize,
}

impl Bench for Known {
    fn try_each(&mut self, sets: &[Set]) -> Option<Vec<Seen>> {
        self.runs += sets.len();
        assert!(!sets.iter().any(|set| set.contains(&0) && set.contains(&1)), "0 and 1 clash");
        (self.runs <= self.most_runs).then(|| sets.iter().map(self.rule).collect())
    }

    fn clash(&self, one: usize, other: usize) -> bool {
        one + other == 1
    }

    fn cures(&self, _: &Set) -> bool {
        true
    }
}

/// The levers below `likely` are tried first, and ten more as a last resort.
fn find(likely: usize, most_runs: usize, rule: fn(&Set) -> Seen) -> (Found, usize) {
    let class = |levers: std::ops::Range<usize>, is_last_resort| Class {
        levers: levers.collect(),
        is_tried_singly: false,
        is_last_resort,
    };
    let mut bench = Known { rule, runs: 0, most_runs };
    let found = search(&[class(0..likely, false), class(likely..likely + 10, true)], 4, &mut bench);
    (found, bench.runs)
}

fn ends_if(holds: bool) -> Seen {
    if holds { Seen::Ends } else { Seen::Stays }
}

fn causes(found: &Found) -> Vec<Set> {
    let mut all: Vec<_> = found
        .endings
        .iter()
        .filter(|(_, seen)| *seen == Seen::Ends)
        .map(|(set, _)| set.clone())
        .collect();
    all.sort();
    all
}

#[test]
fn two_causes_among_a_thousand_levers_take_few_runs() {
    let (found, runs) = find(1000, 1000, |set| ends_if(set.contains(&17) || set.contains(&801)));
    assert_eq!(causes(&found), [[17], [801]]);
    assert!(found.is_complete && runs < 45 && found.tried.len() == 1000, "{runs} runs");
}

#[test]
fn a_last_resort_is_tried_only_without_a_cure() {
    assert_eq!(
        causes(&find(20, 99, |set| ends_if(set.contains(&3) || set.contains(&25))).0),
        [[3]]
    );
    assert_eq!(causes(&find(20, 99, |set| ends_if(set.contains(&25))).0), [[25]]);
}

#[test]
fn a_lever_that_spoils_its_group_does_not_hide_a_cause() {
    let rules: [fn(&Set) -> Seen; 3] = [
        |set| if set.contains(&2) { Seen::Unusable } else { ends_if(set.contains(&3)) },
        |set| if set.contains(&2) { Seen::Hides } else { ends_if(set.contains(&3)) },
        |set| ends_if(set.contains(&3) && !set.contains(&2)),
    ];
    for rule in rules {
        assert_eq!(causes(&find(20, 99, rule).0), [[3]]);
    }
}

#[test]
fn a_pair_is_found_within_a_group_and_across_two() {
    assert_eq!(
        causes(&find(20, 99, |set| ends_if(set.contains(&2) && set.contains(&6))).0),
        [[2, 6]]
    );
    assert_eq!(
        causes(&find(20, 99, |set| ends_if(set.contains(&1) && set.contains(&2))).0),
        [[1, 2]]
    );
}

#[test]
fn a_search_that_is_stopped_keeps_what_it_has() {
    let (found, _) = find(24, 12, |set| ends_if(set.contains(&2) || set.contains(&23)));
    assert_eq!((causes(&found), found.is_complete), (vec![vec![2]], false));
}
