//! Which levers to pull together, and in what order. Many go into one run, and a run without the symptom is split.

use std::collections::{BTreeSet, HashMap, VecDeque};

use itertools::Itertools;

/// Levers by their positions, in order.
pub type Set = Vec<usize>;

/// Of the likeliest levers, so many are tried in every pair.
const PAIRED: usize = 8;
const FEWEST_IN_A_GROUP: usize = 6;
/// So many groups share a large class of levers.
const GROUPS: usize = 4;

/// What a run showed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Seen {
    Stays,
    Ends,
    /// The symptom is gone, but only as pods are kept from running, or as the same trouble shows otherwise.
    Hides,
    /// The scenario or the API server refused it, or the run was invalid.
    Unusable,
}

pub trait Bench {
    /// Returns None if no more may be run.
    fn try_each(&mut self, sets: &[Set]) -> Option<Vec<Seen>>;

    fn clash(&self, one: usize, other: usize) -> bool;

    /// Whether this set, which ended the symptom, would do as a cure.
    fn cures(&self, set: &Set) -> bool;
}

/// Levers that are equally likely, and may share runs.
pub struct Class {
    pub levers: Vec<usize>,
    /// Each is likely enough to be worth a run of its own.
    pub is_tried_singly: bool,
    /// It is tried only if no cure has been found before it.
    pub is_last_resort: bool,
}

#[derive(Debug, Default)]
pub struct Found {
    /// The smallest sets without the symptom.
    pub endings: Vec<(Set, Seen)>,
    /// These levers were in a valid run.
    pub tried: BTreeSet<usize>,
    pub unusable: BTreeSet<usize>,
    /// This is false if it was stopped with something left to try.
    pub is_complete: bool,
}

struct Search<'a, B> {
    bench: &'a mut B,
    /// So many sets are tried at once.
    width: usize,
    seen: HashMap<Set, Seen>,
    /// Each of these ended the symptom, whatever its parts do.
    groups: Vec<Set>,
    found: Found,
}

pub fn search(classes: &[Class], width: usize, bench: &mut impl Bench) -> Found {
    let (seen, groups, found) = Default::default();
    let mut search = Search { bench, width: width.max(1), seen, groups, found };
    search.found.is_complete = search.all_passes(classes).is_some();
    search.found
}

impl<B: Bench> Search<'_, B> {
    fn all_passes(&mut self, classes: &[Class]) -> Option<()> {
        let (last_resorts, likely): (Vec<_>, Vec<_>) =
            classes.iter().partition(|class| class.is_last_resort);
        self.sift(self.grouped(&likely))?;
        if !self
            .found
            .endings
            .iter()
            .any(|(set, seen)| *seen == Seen::Ends && self.bench.cures(set))
        {
            self.sift(self.grouped(&last_resorts))?;
        }
        let levers: Vec<_> = likely.iter().flat_map(|class| class.levers.clone()).collect();
        // Levers that end it only together may have met in a group.
        for group in self.groups.clone().into_iter().sorted_by_key(Vec::len) {
            if !self.has_ending() {
                self.shrink(group)?;
            }
        }
        // One lever may have undone another's work in a group.
        if !self.has_ending() {
            self.sift(levers.iter().map(|lever| vec![*lever]).collect())?;
        }
        if !self.has_ending() {
            let usable = levers
                .into_iter()
                .filter(|lever| self.seen.get(&vec![*lever]) == Some(&Seen::Stays));
            let pairs = usable
                .take(PAIRED)
                .combinations(2)
                .filter(|pair| !self.bench.clash(pair[0], pair[1]));
            for some in pairs.collect_vec().chunks(self.width) {
                let seen = self.look(some)?;
                self.found
                    .endings
                    .extend(some.iter().cloned().zip(seen).filter(|(_, seen)| *seen == Seen::Ends));
            }
        }
        Some(())
    }

    fn has_ending(&self) -> bool {
        self.found.endings.iter().any(|(_, seen)| *seen == Seen::Ends)
    }

    fn grouped(&self, classes: &[&Class]) -> VecDeque<Set> {
        let of_class = |class: &&Class| {
            let usual = class.levers.len().div_ceil(GROUPS).max(FEWEST_IN_A_GROUP);
            let most = if class.is_tried_singly { 1 } else { usual };
            let mut groups: Vec<Set> = Vec::new();
            for &lever in &class.levers {
                let has_room = |group: &&mut Set| {
                    group.len() < most && group.iter().all(|other| !self.bench.clash(*other, lever))
                };
                match groups.iter_mut().find(has_room) {
                    Some(group) => group.push(lever),
                    None => groups.push(vec![lever]),
                }
            }
            groups
        };
        classes.iter().flat_map(of_class).collect()
    }

    fn sift(&mut self, mut queue: VecDeque<Set>) -> Option<()> {
        while !queue.is_empty() {
            let sets: Vec<_> = queue.drain(..self.width.min(queue.len())).collect();
            let all_seen = self.look(&sets)?;
            // The parts go to the front, so that a search which is cut short has followed up its best lead.
            for (set, seen) in sets.into_iter().zip(all_seen).rev() {
                match (seen, &set[..]) {
                    (Seen::Stays, _) => {}
                    (Seen::Unusable, [lever]) => drop(self.found.unusable.insert(*lever)),
                    (Seen::Ends | Seen::Hides, [_]) => {
                        self.found.endings.retain(|(known, _)| *known != set);
                        self.found.endings.push((set, seen));
                    }
                    (Seen::Ends | Seen::Hides | Seen::Unusable, _) => {
                        let size = if set.len() <= 3 { 1 } else { set.len().div_ceil(2) };
                        set.chunks(size).rev().for_each(|part| queue.push_front(part.to_vec()));
                        self.groups.extend((seen == Seen::Ends).then_some(set));
                    }
                }
            }
        }
        Some(())
    }

    /// Drops ever smaller parts for as long as the rest still ends the symptom.
    fn shrink(&mut self, mut set: Set) -> Option<()> {
        let mut size = set.len().div_ceil(2);
        while size > 0 {
            let without = |part: &[usize]| {
                set.iter().copied().filter(|lever| !part.contains(lever)).collect_vec()
            };
            let rests = set.chunks(size).map(without).filter(|rest| !rest.is_empty()).collect_vec();
            let seen = self.look(&rests)?;
            match rests.into_iter().zip(seen).find(|(_, seen)| *seen == Seen::Ends) {
                Some((rest, _)) => set = rest,
                None => size /= 2,
            }
        }
        self.found.endings.push((set, Seen::Ends));
        Some(())
    }

    /// No set is run twice.
    fn look(&mut self, sets: &[Set]) -> Option<Vec<Seen>> {
        let new = sets.iter().filter(|set| !self.seen.contains_key(*set)).cloned().collect_vec();
        if !new.is_empty() {
            for (set, seen) in new.iter().zip(self.bench.try_each(&new)?) {
                self.found.tried.extend(set.iter().filter(|_| seen != Seen::Unusable));
                self.seen.insert(set.clone(), seen);
            }
        }
        Some(sets.iter().map(|set| self.seen[set]).collect())
    }
}
