//! Upstream's kwok provider, which launches by itself and reports that afterwards.

use std::time::Duration;

use super::protocol::UpstreamLaunch;
use crate::ledger::{Joining, Ledger, Target};
use crate::socket::Refusal;

/// Returns how long the provider is to hold back the Node.
pub(super) fn book(
    ledger: &mut Ledger,
    launch: &UpstreamLaunch,
    now: Duration,
) -> Result<Duration, Refusal> {
    let UpstreamLaunch { claim, instance: id, flavor, zone, capacity_type } = launch;
    let target = Target { pool: &claim.pool, flavor, zone, capacity_type };
    Ok(ledger.launch(claim.request(target, Joining::ByProvider { id }), now)?.boot)
}
