//! A hash of what files say, whichever way they were saved.

use serde_json::Value;
use sha2::{Digest, Sha256};

#[derive(Default)]
pub(super) struct Fingerprint(Sha256);

impl Fingerprint {
    pub(super) fn add(&mut self, mut value: Value) {
        value.sort_all_objects();
        self.0.update(value.to_string());
    }

    pub(super) fn hex(&self) -> String {
        self.0.clone().finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}
