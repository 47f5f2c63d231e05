//! What the AWS provider makes of an instance type.

mod ami;
mod node_class;
mod places;

use crate::labels::{ARCH, AWS_MEMORY};
use crate::reserve::mebibytes;
use crate::{Ec2Hardware, Flavor, Quantity, amount};
pub(crate) use node_class::NodeClass;
pub(super) use places::{region_of, usual_zone_id};

/// Advertises the memory as sold, less this share of it, and keeps the believed reserve.
pub(crate) fn allow_for_vm(flavor: &mut Flavor, share: f64) {
    let Some(Ok(sold)) = flavor.labels.get(AWS_MEMORY).map(|size| size.parse::<u32>()) else {
        return;
    };
    // Graviton keeps 64Mi for itself.
    let is_graviton = flavor.labels.get(ARCH).is_some_and(|arch| arch == "arm64");
    let size = i64::from(sold.saturating_sub(if is_graviton { 64 } else { 0 }));
    let capacity = mebibytes(size - (size as f64 * share).ceil() as i64);
    let told = &mut flavor.advertised;
    let reserve = amount(&told.capacity, "memory") - amount(&told.allocatable, "memory");
    told.capacity.insert("memory".to_owned(), capacity);
    told.allocatable.insert("memory".to_owned(), (capacity - reserve).max(Quantity::ZERO));
}

/// Whether more pods may start on it than its network interfaces have addresses for.
pub(crate) fn outruns_addresses(flavor: &Flavor) -> bool {
    let pods = amount(&flavor.actual.capacity, "pods");
    flavor.pod_addresses.is_none() && flavor.ec2.is_some_and(|hardware| pods > pod_limit(hardware))
}

/// Two pods of every node use the host's network.
fn pod_limit(hardware: Ec2Hardware) -> Quantity {
    let on_host = if hardware.interfaces == 0 { 0 } else { 2 };
    Quantity::from_units(i64::from(hardware.pod_addresses()) + on_host)
}
