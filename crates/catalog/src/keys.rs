//! The keys and words of a catalog and of a flavor.

use churnlab_documents::shape::Shape::{
    Count, Either, Flag, Many, Map, Number, Record as Of, Text, Word as OneOf,
};
use churnlab_documents::shape::{Key, NAMES, Record, SCALARS};
use churnlab_documents::vocabulary;
use churnlab_documents::word::Word;

use crate::flavor::CapacityType;
use crate::reserve::Reserve;

vocabulary!(ApiVersion, "apiVersion", { "churnlab/v1" => V1 });
vocabulary!(CatalogKind, "kind", { "Catalog" => Catalog });
vocabulary!(Architecture, "architecture", { "amd64" => Amd64, "arm64" => Arm64 });
vocabulary!(AddressLimit, "limit", { "interfaces" => Interfaces });

#[rustfmt::skip]
pub static MARKET: &[Key] = &[
    Key("currency", Text, "What prices are in, such as USD."),
    Key("zones", NAMES, "The zones of flavors that name none. Default: the catalog's, or zone-a."),
    Key("spotDiscount", Either(&[Number, Text]), "Estimates spot prices at this share below on demand, such as 0.6 or 60%."),
    Key("wellKnownLabels", NAMES, "Labels that only a flavor can give a Node, even if none on offer has them."),
];

#[rustfmt::skip]
pub(crate) static CATALOG: Record = Record::new("catalog", &[&[
    Key("apiVersion", OneOf(ApiVersion::words), "The version of this language."),
    Key("kind", OneOf(CatalogKind::words), "Tells a catalog from a scenario."),
    Key("summary", Text, "Where the figures and prices come from, and when."),
    Key("extends", Text, "A built-in catalog whose flavors and terms it has too."),
    Key("without", NAMES, "Names or globs of that catalog's flavors to leave out."),
    Key("defaults", Of(&FLAVOR), "Every flavor is merged over this."),
    Key("flavors", Many(&Of(&FLAVOR)), "The machines on offer."),
], MARKET]);

#[rustfmt::skip]
pub static FLAVOR: Record = Record::new("flavor", &[&[
    Key("name", Text, "The instance type."),
    Key("from", Text, "A flavor of the catalog to merge this over, or a glob for several."),
    Key("price", Number, "Per hour, on demand."),
    Key("spotPrice", Number, "Per hour. Adds a spot offering in each zone."),
    Key("soldAsSpot", Flag, "The cloud's spotDiscount and spotPrices add spot offerings to it. Default: true."),
    Key("zones", NAMES, "Where it is offered. An empty name stands for no zone."),
    Key("offerings", Many(&Of(&OFFERING)), "Every offering, in place of zones and spotPrice."),
    Key("capacity", SCALARS, "What the Node reports. Default: 110 pods."),
    Key("allocatable", SCALARS, "What the Node offers to pods, never above its capacity. Default: by its reserve, else its capacity."),
    Key("reserve", OneOf(Reserve::words), "Derives allocatable by a cloud's published rule."),
    Key("advertised", Of(&FIGURES), "What Karpenter is told. Default: the actual figures."),
    Key("nominal", Of(&NOMINAL), "Its size as sold."),
    Key("arch", OneOf(Architecture::words), "Its architecture. Default: amd64."),
    Key("labels", SCALARS, "Labels of its Nodes."),
    Key("estimated", Flag, "Its figures were derived, not measured."),
    Key("attachLimit", Count, "The most volumes of one storage driver that a Node can attach. Default: no limit."),
    Key("podAddresses", Either(&[Count, OneOf(AddressLimit::words)]), "How many pods of a Node get an address. Further ones never start. Default: no limit."),
    Key("devices", Map(&Count), "By driver, how many devices a Node publishes for dynamic resource allocation."),
    Key("ec2", Of(&EC2), "What an EC2NodeClass needs to know of it."),
]]);

#[rustfmt::skip]
pub static EC2: Record = Record::new("ec2", &[&[
    Key("interfaces", Count, "Network interfaces on its first card."),
    Key("addresses", Count, "IPv4 addresses of each interface."),
    Key("instanceStore", Text, "The size of all of its local disks."),
    Key("enclaves", Flag, "It supports Nitro Enclaves."),
    Key("nestedVirtualization", Flag, "It supports nested virtualization."),
]]);

#[rustfmt::skip]
pub(crate) static OFFERING: Record = Record::new("offering", &[&[
    Key("zone", Text, "Default: each of the cloud's zones, or the first for a reservation."),
    Key("capacityType", OneOf(CapacityType::words), "Default: on-demand."),
    Key("price", Number, "Per hour. Default: the flavor's."),
    Key("count", Count, "How many instances a reserved offering holds."),
    Key("labels", SCALARS, "Labels of the Nodes that it gives."),
    Key("estimated", Flag, "Its price was derived, not quoted."),
]]);

#[rustfmt::skip]
pub static FIGURES: Record = Record::new("figures", &[&[
    Key("capacity", SCALARS, "The capacity that Karpenter is told."),
    Key("allocatable", SCALARS, "The allocatable that Karpenter is told."),
    Key("attachLimit", Count, "The limit of volumes that Karpenter v1.15 or later is told. Default: none."),
]]);

#[rustfmt::skip]
pub(crate) static NOMINAL: Record = Record::new("nominal", &[&[
    Key("vcpu", Count, "Processors, as sold."),
    Key("memoryGB", Count, "Memory, as sold."),
]]);
