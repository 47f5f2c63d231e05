//! Sums of requests and room.

use churnlab_k8s::{Quantity, Resources, amount};
use churnlab_plan::Unit;

/// How many pods with these requests fit in the room.
pub fn copies(requests: &Resources, room: &Resources) -> u64 {
    let wanted = requests.iter().filter(|(_, request)| **request > Quantity::ZERO);
    let counts = wanted.map(|(name, request)| amount(room, name).millis() / request.millis());
    counts.min().map_or(u64::MAX, |count| count.clamp(0, u64::MAX.into()) as u64)
}

pub fn subtract(room: &mut Resources, requests: &Resources) {
    for (name, request) in requests {
        let left = room.entry(name.clone()).or_default();
        *left = *left - *request;
    }
}

/// `1975Mi`, `1.5 CPU`, `3 nodes`.
pub fn size(resource: &str, quantity: Quantity) -> String {
    match resource {
        "cpu" => format!("{} CPU", Unit::Cores.format(quantity.as_f64())),
        "memory" | "ephemeral-storage" => Unit::Bytes.format(quantity.as_f64()),
        "nodes" | "pods" if quantity == Quantity::from_units(1) => {
            format!("1 {}", resource.trim_end_matches('s'))
        }
        _ => format!("{quantity} {resource}"),
    }
}
