//! Sets aside the harms and doubts that `--accept` names, and remembers which waivers were of use.

use churnlab_plan::Doubt;
use itertools::Itertools;

use crate::effects::Harm;
use crate::{Objection, Waiver};

pub(super) struct Waivers<'a> {
    all: &'a [Waiver],
    used: Vec<&'a Waiver>,
}

impl<'a> Waivers<'a> {
    pub(super) fn new(all: &'a [Waiver]) -> Self {
        Self { all, used: Vec::new() }
    }

    pub(super) fn unused(&self) -> Vec<Waiver> {
        self.all.iter().filter(|waiver| !self.used.contains(waiver)).cloned().collect()
    }

    /// The harms that stand, and those that are waived. One harm of several workloads may be split between the two.
    pub(super) fn sort_harms(&mut self, harms: &[Harm]) -> (Vec<Harm>, Vec<Harm>) {
        let (mut standing, mut waived) = (Vec::new(), Vec::new());
        for harm in harms {
            let kind = Objection::Harm(harm.kind);
            if harm.workloads.is_empty() {
                let side = if self.cover(kind, None, &[]) { &mut waived } else { &mut standing };
                side.push(harm.clone());
                continue;
            }
            let alike = harms.iter().filter(|other| other.kind == harm.kind);
            let peers = alike.flat_map(|other| other.workloads.keys()).map(String::as_str);
            let peers = peers.collect_vec();
            let covered = harm.workloads.keys().filter(|name| self.cover(kind, Some(name), &peers));
            let covered = covered.collect_vec();
            waived.extend(harm.only(|name, _| covered.contains(&name)));
            standing.extend(harm.only(|name, _| !covered.contains(&name)));
        }
        (standing, waived)
    }

    /// The doubts that stand, and those that are waived.
    pub(super) fn sort_doubts(&mut self, doubts: &[Doubt]) -> (Vec<Doubt>, Vec<Doubt>) {
        doubts.iter().cloned().partition(|doubt| {
            let alike = doubts.iter().filter(|other| other.kind == doubt.kind);
            let peers = alike.map(|other| other.object.as_str()).collect_vec();
            !self.cover(Objection::Doubt(doubt.kind), Some(&doubt.object), &peers)
        })
    }

    fn cover(&mut self, kind: Objection, object: Option<&str>, peers: &[&str]) -> bool {
        let known = self.used.len();
        self.used.extend(self.all.iter().filter(|waiver| waiver.covers(kind, object, peers)));
        self.used.len() > known
    }
}
