//! What a ledger hands on to another. Terms, stock and the seed come from the other's own plan.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{Ledger, Machine, NewNode};

pub(crate) struct SavedLedger {
    machines: BTreeMap<String, Machine>,
    launches_by_owner: BTreeMap<String, u32>,
    launches: u64,
}

impl Ledger {
    pub(crate) fn save(&self) -> SavedLedger {
        SavedLedger {
            machines: self.machines.clone(),
            launches_by_owner: self.launches_by_owner.clone(),
            launches: self.launches,
        }
    }

    /// Returns the id of each instance that is still booting, with its Node and the time at which that joins.
    pub(crate) fn restore(&mut self, saved: &SavedLedger) -> Vec<(String, (Duration, NewNode))> {
        self.machines.clone_from(&saved.machines);
        self.launches_by_owner.clone_from(&saved.launches_by_owner);
        self.launches = saved.launches;
        self.machines.values().for_each(|machine| self.stock.count(&machine.instance, 1));
        let machines = self.machines.iter();
        machines.filter_map(|(id, machine)| Some((id.clone(), machine.booting.clone()?))).collect()
    }
}
