//! What the fake AWS keeps beside the ledger. Pure: time is an argument.

use churnlab_catalog::Flavor;
use churnlab_catalog::account::Inventory;
use churnlab_k8s::labels::REGION;
use churnlab_plan::Plan;

use super::images::Images;
use super::instances::Instances;
use super::network::Network;
use super::profiles::Profiles;
use super::queue::Queue;
use super::reservations::Reservations;
use super::templates::Templates;

/// For zones whose names are not AWS's.
const USUAL_REGION: &str = "us-east-1";

#[derive(Clone, Default)]
pub(crate) struct Account {
    pub(super) region: String,
    pub(super) flavors: Vec<Flavor>,
    /// Faults spare the calls before time zero, which the provider cannot start without.
    pub(super) has_begun: bool,
    pub(super) network: Network,
    pub(super) images: Images,
    pub(super) templates: Templates,
    pub(super) instances: Instances,
    pub(super) profiles: Profiles,
    pub(super) queue: Queue,
    pub(super) reservations: Reservations,
}

impl Account {
    pub(super) fn new(plan: &Plan) -> Self {
        let flavors = plan.cloud.flavors.clone();
        let region = flavors.iter().find_map(|flavor| flavor.labels.get(REGION));
        let kind = plan.cloud.provider.profile().node_class.name;
        let classes = plan.manifests().filter(|it| it.kind() == kind).map(|it| &it.object);
        let classes = Vec::from_iter(classes);
        let inventory = Inventory::of(classes.iter().copied());
        Self {
            region: region.map_or(USUAL_REGION, String::as_str).to_owned(),
            flavors,
            network: Network::new(inventory.clone()),
            images: Images::new(inventory),
            profiles: Profiles::new(&classes),
            ..Self::default()
        }
    }

    /// Takes over all that was made in another account, and keeps what its own plan's classes show.
    pub(super) fn restore(&mut self, saved: Self) {
        self.network.restore(saved.network);
        self.images.restore(saved.images);
        self.profiles.restore(saved.profiles);
        (self.templates, self.instances, self.queue, self.reservations) =
            (saved.templates, saved.instances, saved.queue, saved.reservations);
    }
}
