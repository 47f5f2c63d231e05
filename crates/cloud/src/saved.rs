//! A cloud at one moment, from which the clouds of other runs go on. No fault may have been armed or struck before it.
//!
//! The kubelets are not saved. They find their Nodes and pods again, as real ones do after a restart.

use crate::ledger::SavedLedger;
use crate::provider_side::SavedProvider;
use crate::storage::Storage;
use crate::{Cloud, instances};

pub struct SavedCloud {
    ledger: SavedLedger,
    storage: Storage,
    provider: SavedProvider,
    used_pod_rules: Vec<bool>,
}

impl Cloud {
    /// Stops every task for good. What the cloud is shown is still noted.
    pub fn halt(&self) {
        self.world().stop();
    }

    pub fn save(&self) -> SavedCloud {
        SavedCloud {
            ledger: self.world().ledger(|ledger, _| ledger.save()),
            storage: self.0.driver.storage.borrow().clone(),
            provider: self.0.provider.save(),
            used_pod_rules: self.fleet().pod_rules.usage(),
        }
    }

    /// Call it before the cloud is shown anything, and then show it the Nodes before their pods.
    pub fn restore(&self, saved: &SavedCloud) {
        let booting = self.world().ledger(|ledger, _| ledger.restore(&saved.ledger));
        for (id, (joins_at, node)) in booting {
            let left = joins_at.saturating_sub(self.world().clock.now());
            self.world().spawn(instances::boot(self.fleet().clone(), id, node, left));
        }
        self.0.driver.restore(&saved.storage);
        self.0.provider.restore(&saved.provider);
        self.fleet().pod_rules.restore(&saved.used_pod_rules);
        self.begin();
    }
}
