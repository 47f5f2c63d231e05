//! What the AWS provider makes of an instance type.

mod ami;
mod boot;
pub(super) mod common;
mod expression;
mod figures;
mod node_class;
mod places;
mod refusal;

use churnlab_k8s::labels::{ARCH, AWS_CPU, AWS_MEMORY};
use churnlab_k8s::{Quantity, amount};

use crate::reserve::{Reserve, mebibytes};
use crate::{Ec2Hardware, Figures, Flavor};
pub use boot::Ec2Boot;
pub use figures::Ec2Figures;
pub use node_class::{NodeClass, has_stated_reserve};
pub(super) use places::{region_of, usual_zone_id};
pub use refusal::ec2_class_refusal;

/// Advertises the memory as sold, less this share of it, and keeps the believed reserve.
pub fn allow_for_vm(flavor: &mut Flavor, share: f64) {
    let Some(Ok(sold)) = flavor.labels.get(AWS_MEMORY).map(|size| size.parse::<u32>()) else {
        return;
    };
    // Graviton keeps 64Mi for itself.
    let is_graviton = flavor.labels.get(ARCH).is_some_and(|arch| arch == "arm64");
    let size = i64::from(sold.saturating_sub(if is_graviton { 64 } else { 0 }));
    flavor.advertised.set_memory(mebibytes(size - (size as f64 * share).ceil() as i64));
}

/// What the provider makes of the type as sold, before any node class, whatever the machine really has.
pub fn advertise_as_aws(flavor: &mut Flavor, share: f64) {
    let mut capacity = flavor.actual.capacity.clone();
    let cpu = flavor.labels.get(AWS_CPU).and_then(|count| count.parse().ok());
    let sold = [("cpu", cpu.map(Quantity::from_units)), ("pods", flavor.ec2.map(pod_limit))];
    capacity.extend(sold.into_iter().filter_map(|(name, size)| Some((name.to_owned(), size?))));
    flavor.advertised = Figures { allocatable: Reserve::Eks.allocatable(&capacity), capacity };
    allow_for_vm(flavor, share);
}

/// Whether more pods may start on it than its network interfaces have addresses for.
pub fn outruns_addresses(flavor: &Flavor) -> bool {
    let pods = amount(&flavor.actual.capacity, "pods");
    flavor.pod_addresses.is_none() && flavor.ec2.is_some_and(|hardware| pods > pod_limit(hardware))
}

/// Two pods of every node use the host's network.
fn pod_limit(hardware: Ec2Hardware) -> Quantity {
    let on_host = if hardware.interfaces == 0 { 0 } else { 2 };
    Quantity::from_units(i64::from(hardware.pod_addresses()) + on_host)
}
