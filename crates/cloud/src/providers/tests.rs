//! The lab's provider on the ledger, with no cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use churnlab_catalog::{Figures, Flavor, Learning, Offering};
use churnlab_journal::{Event, RemovalCause};
use churnlab_k8s::{Resources, amount};
use churnlab_plan::{Effect, Fault, FixedNode, Hiding, Pick, Scope};

use super::lab::Created;
use super::protocol::{Claim, Listing};
use super::*;
use crate::LAYOUT_ANNOTATION;
use crate::ledger::{Deletion, Launch, Ledger};
use crate::socket::Refusal;

struct Books {
    ledger: Ledger,
    advertised_catalog: AdvertisedCatalog,
}

impl Books {
    fn new(plan: &CloudPlan, seed: u64) -> Self {
        Self {
            ledger: Ledger::new(plan, &[], seed),
            advertised_catalog: AdvertisedCatalog::new(plan),
        }
    }

    fn at(&mut self, time: u64) -> LabProvider<'_> {
        LabProvider {
            advertised_catalog: &mut self.advertised_catalog,
            ledger: &mut self.ledger,
            now: seconds(time),
        }
    }

    fn list(&mut self, known: u64) -> Listing {
        self.at(0).list_flavors(POOL, known).unwrap()
    }
}

const POOL: &str = "workers";

fn resources(cpu: &str) -> Resources {
    [("cpu".to_owned(), cpu.parse().unwrap())].into()
}

fn figures(capacity: &str, allocatable: &str) -> Figures {
    Figures { capacity: resources(capacity), allocatable: resources(allocatable) }
}

fn flavor(name: &str, price: f64) -> Flavor {
    let offering = |zone: &str| Offering {
        zone: zone.into(),
        capacity_type: "on-demand".into(),
        price,
        ..Offering::default()
    };
    Flavor {
        name: name.into(),
        labels: [("kubernetes.io/arch".into(), "amd64".into())].into(),
        actual: figures("4", "3"),
        advertised: figures("5", "4900m"),
        offerings: vec![offering("b"), offering("a")],
        ..Flavor::default()
    }
}

fn plan() -> CloudPlan {
    CloudPlan {
        currency: None,
        well_known_labels: Default::default(),
        provider: Provider::Lab,
        advertise: "listed".into(),
        flavors: vec![flavor("tied", 1.0), flavor("cheap", 1.0), flavor("big", 2.0)],
        pool_flavors: BTreeMap::new(),
        learns: Learning::Nothing,
        pick: Pick::Cheapest,
        boot: seconds(30),
        boot_jitter: Duration::ZERO,
        ready: seconds(2),
        quota: Resources::new(),
        idempotent: false,
        interrupt_every: None,
        billing: Default::default(),
        foreign_prices: None,
        faults: Vec::new(),
    }
}

fn fault(effect: Effect) -> Fault {
    let (scope, origin) = (Scope::default(), "test.yaml:1".into());
    Fault {
        effect,
        scope,
        count: None,
        period: None,
        probability: None,
        skip: 0,
        is_optional: false,
        origin,
    }
}

fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

fn armed(fault: &Fault, seed: u64) -> Books {
    let mut books = Books::new(&plan(), seed);
    books.ledger.inject(fault, Duration::ZERO).unwrap();
    books
}

fn claim() -> Claim {
    Claim { name: "claim".into(), uid: "uid".into(), pool: POOL.into(), ..Claim::default() }
}

fn create(books: &mut Books, claim: &Claim, at: u64) -> Result<Created, Refusal> {
    let candidates = books.at(at).list_flavors(POOL, 0)?.flavors;
    books.at(at).create(claim, &candidates)
}

fn launch_for(books: &mut Books, claim: &Claim, at: u64) -> Result<Launch, Refusal> {
    Ok(create(books, claim, at)?.launch.unwrap())
}

/// The flavor and zone that it got, or `-`.
fn launch(books: &mut Books, at: u64) -> String {
    launch_for(books, &claim(), at).map_or("-".into(), |launch| {
        let instance = books.ledger.instance(&launch.id).unwrap();
        format!("{}/{}", instance.flavor, instance.zone)
    })
}

fn launches(books: &mut Books, times: &[u64]) -> String {
    times.iter().map(|at| launch(books, *at)).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_launch_picks_by_the_rule_and_breaks_ties_by_name() {
    for (pick, expected) in [(Pick::Cheapest, "cheap/a"), (Pick::FirstByName, "big/a")] {
        assert_eq!(launch(&mut Books::new(&CloudPlan { pick, ..plan() }, 0), 0), expected);
    }
}

#[test]
fn faults_keep_to_their_count_period_and_scope() {
    let error = || fault(Effect::LaunchError);
    let hiding = |whole_scope| Fault {
        scope: Scope { flavors: vec!["cheap".into()], ..Scope::default() },
        ..fault(Effect::InsufficientCapacity {
            hide: Some(Hiding { period: seconds(25), whole_scope }),
        })
    };
    let elsewhere = Scope { zones: vec!["b".into()], ..Scope::default() };
    for (fault, expected) in [
        (error(), "- - - -"),
        (Fault { count: Some(1), ..error() }, "- cheap/a cheap/a cheap/a"),
        (Fault { period: Some(seconds(20)), ..error() }, "- - cheap/a cheap/a"),
        (Fault { scope: elsewhere, ..error() }, "cheap/a cheap/a cheap/a cheap/a"),
        (fault(Effect::InsufficientCapacity { hide: None }), "- - - -"),
        (hiding(false), "- - tied/a -"),
        (hiding(true), "- tied/a tied/a -"),
        (fault(Effect::Quota(resources("8"))), "cheap/a cheap/a - -"),
    ] {
        assert_eq!(launches(&mut armed(&fault, 0), &[0, 10, 20, 30]), expected, "{fault:?}");
    }
}

#[test]
fn a_period_counts_from_time_zero() {
    let mut books = armed(&Fault { period: Some(seconds(20)), ..fault(Effect::LaunchError) }, 0);
    books.ledger.begin(seconds(15));
    assert_eq!(launches(&mut books, &[30, 35]), "- cheap/a");
}

#[test]
fn luck_depends_on_the_seed_alone() {
    let flaky = Fault { probability: Some(0.25), ..fault(Effect::LaunchError) };
    let outcomes = |seed| launches(&mut armed(&flaky, seed), &[0; 400]);
    assert_eq!(outcomes(1), outcomes(1));
    assert_ne!(outcomes(1), outcomes(2));
    assert!((70..130).contains(&outcomes(1).matches('-').count()));
}

#[test]
fn boot_jitter_stays_within_its_bound() {
    let mut books = Books::new(&CloudPlan { boot_jitter: seconds(10), ..plan() }, 0);
    let boots: BTreeSet<_> =
        (0..20).map(|_| launch_for(&mut books, &claim(), 0).unwrap().boot).collect();
    assert_eq!(boots.len(), 20);
    assert!(boots.iter().all(|boot| (seconds(30)..seconds(40)).contains(boot)));
}

#[test]
fn the_quota_counts_fixed_nodes_and_is_freed_by_removal() {
    let (plan, actual) = (CloudPlan { quota: resources("8"), ..plan() }, figures("2", "2"));
    let fixed = FixedNode {
        name: "own".into(),
        flavor: Flavor { actual, ..Flavor::default() },
        labels: BTreeMap::new(),
        taints: Vec::new(),
    };
    let mut books = Books {
        ledger: Ledger::new(&plan, &[fixed], 0),
        advertised_catalog: AdvertisedCatalog::new(&plan),
    };
    let id = launch_for(&mut books, &claim(), 0).unwrap().id;
    let refusal = launch_for(&mut books, &claim(), 0).unwrap_err();
    assert!(matches!(refusal, Refusal::InsufficientCapacity(_)), "{refusal:?}");
    books.ledger.remove(&id, RemovalCause::Deleted);
    assert_eq!(launch(&mut books, 0), "cheap/a");
}

#[test]
fn the_starting_layout_is_spared_and_leaves_a_fault_unused() {
    let mut books = armed(&fault(Effect::LaunchError), 0);
    let annotations = [(LAYOUT_ANNOTATION.into(), String::new())].into();
    let initial = launch_for(&mut books, &Claim { annotations, ..claim() }, 0).unwrap();
    assert_eq!(initial.boot, Duration::ZERO);
    assert!(books.ledger.unused_faults()[0].contains("test.yaml:1"));
    assert_eq!(launch(&mut books, 0), "-");
    assert!(books.ledger.unused_faults().is_empty());
}

#[test]
fn a_claim_launched_twice_gets_two_nodes_unless_launches_are_idempotent() {
    for idempotent in [false, true] {
        let mut books = Books::new(&CloudPlan { idempotent, ..plan() }, 0);
        let first = launch_for(&mut books, &claim(), 0).unwrap();
        let second = create(&mut books, &claim(), 0).unwrap();
        assert_eq!(second.description.id == first.id, idempotent);
        let second_node = second.launch.map(|launch| launch.node.unwrap().name);
        assert_eq!(second_node.as_deref(), (!idempotent).then_some("claim-2"));
        assert_eq!(first.node.unwrap().name, "claim");
    }
}

#[test]
fn learning_corrects_the_flavor_that_joined_and_outlasts_a_reconfiguration() {
    for (learns, expected) in [
        (Learning::Nothing, figures("5", "4900m")),
        (Learning::Capacity, figures("4", "3900m")),
        (Learning::Allocatable, figures("4", "3")),
    ] {
        let plan = CloudPlan { learns, ..plan() };
        let mut books = Books::new(&plan, 0);
        let known = books.list(0).generation;
        books.advertised_catalog.learn(POOL, "cheap");
        let unchanged = books.list(known).flavors.is_empty();
        assert_eq!(unchanged, learns == Learning::Nothing);
        let journalled = books
            .advertised_catalog
            .take_events()
            .iter()
            .any(|it| matches!(it, Event::Catalog { .. }));
        assert_eq!(journalled, !unchanged);

        books.advertised_catalog.renew(&plan);
        let listed = books.list(0).flavors;
        assert_eq!((&listed[0].figures, &listed[1].figures), (&figures("5", "4900m"), &expected));
    }
}

#[test]
fn a_pool_with_its_own_flavors_is_listed_and_journalled_apart() {
    let pool_flavors = [(POOL.to_owned(), vec![flavor("own", 1.0)])].into();
    let mut books = Books::new(&CloudPlan { pool_flavors, ..plan() }, 0);
    assert!(
        matches!(&books.advertised_catalog.take_events()[..], [Event::PoolCatalog { pool, .. }] if pool == POOL)
    );
    assert_eq!(launch(&mut books, 0), "own/a");
    assert_eq!(books.at(0).list_flavors("other", 0).unwrap().flavors.len(), 3);
}

#[test]
fn an_overlay_adds_only_resources_that_the_flavor_lacks() {
    let mut books = Books::new(&plan(), 0);
    let mut candidates = books.list(0).flavors;
    candidates[1].figures.capacity.insert("example.com/fuse".into(), "4".parse().unwrap());
    let node = books.at(0).create(&claim(), &candidates).unwrap().launch.unwrap().node.unwrap();
    let reported = |name| amount(&node.figures.allocatable, name).to_string();
    assert_eq!([reported("cpu"), reported("example.com/fuse")], ["3", "4"]);
}

#[test]
fn a_strike_takes_the_oldest_and_is_an_error_when_nothing_matches() {
    let mut books = Books::new(&plan(), 0);
    let interrupt = Fault { count: Some(1), ..fault(Effect::Interrupt { notice: seconds(120) }) };
    assert!(matches!(books.ledger.inject(&interrupt, seconds(0)), Err(Error::NoMatch { .. })));
    let ids = [(); 2].map(|()| launch_for(&mut books, &claim(), 0).unwrap().id);
    let unjoined = books.ledger.inject(&fault(Effect::NotReady), seconds(0));
    assert!(matches!(unjoined, Err(Error::NoMatch { .. })));
    for id in ids {
        let victims = books.ledger.inject(&interrupt, seconds(0)).unwrap();
        assert!(matches!(&victims[..], [victim] if victim.id == id));
        books.ledger.remove(&id, RemovalCause::Deleted);
        let removed = Event::Removed { instance: id, cause: RemovalCause::Interrupted };
        assert_eq!(books.ledger.take_events().pop(), Some(removed));
    }
}

#[test]
fn an_optional_strike_may_find_nothing() {
    let mut books = Books::new(&plan(), 0);
    let interrupt = Effect::Interrupt { notice: seconds(120) };
    for effect in [Effect::Drift, Effect::Vanish, Effect::NotReady, interrupt] {
        let strike = Fault { is_optional: true, ..fault(effect) };
        assert!(books.ledger.inject(&strike, seconds(0)).unwrap().is_empty());
    }
    assert!(books.ledger.unused_faults().is_empty());
}

#[test]
fn a_slow_deletion_starts_once() {
    let mut books = armed(&fault(Effect::SlowDelete(seconds(60))), 0);
    let id = launch_for(&mut books, &claim(), 0).unwrap().id;
    assert_eq!(books.ledger.delete(&id, seconds(0)), Some(Deletion::Takes(seconds(60))));
    assert_eq!(books.ledger.delete(&id, seconds(5)), Some(Deletion::UnderWay));
    books.ledger.remove(&id, RemovalCause::Deleted);
    assert_eq!(books.ledger.delete(&id, seconds(60)), None);
}

#[test]
fn removing_a_fault_leaves_the_luck_of_the_others_alone() {
    let flaky = Fault { probability: Some(0.5), ..fault(Effect::LaunchError) };
    let mut after_another = armed(&fault(Effect::SlowDelete(seconds(1))), 7);
    after_another.ledger.inject(&flaky, Duration::ZERO).unwrap();
    assert_eq!(launches(&mut after_another, &[0; 40]), launches(&mut armed(&flaky, 7), &[0; 40]));
}

#[test]
fn a_quota_fault_is_unused_until_it_is_reached() {
    let mut books = armed(&fault(Effect::Quota(resources("4"))), 0);
    assert_eq!(
        (launch(&mut books, 0).as_str(), books.ledger.unused_faults().len()),
        ("cheap/a", 1)
    );
    assert_eq!((launch(&mut books, 0).as_str(), books.ledger.unused_faults().len()), ("-", 0));
}

#[test]
fn a_reservation_runs_out_and_is_freed_by_removal() {
    let mut plan = plan();
    let (zone, capacity_type) = ("b".into(), "reserved".into());
    plan.flavors[2].offerings.push(Offering {
        zone,
        capacity_type,
        count: Some(1),
        ..Offering::default()
    });
    let mut books = Books::new(&plan, 0);
    let stale = books.list(0);
    let first = create(&mut books, &claim(), 0).unwrap().description;
    assert!(first.labels.contains_key(RESERVATION_LABEL));

    let listed = books.list(stale.generation).flavors;
    assert_eq!((listed[2].offerings[2].left, listed[2].offerings[2].hidden), (Some(0), true));
    let second = books.at(0).create(&claim(), &stale.flavors).unwrap().description;
    assert!(!second.labels.contains_key(RESERVATION_LABEL));
    books.ledger.remove(&first.id, RemovalCause::Deleted);
    assert_eq!(launch(&mut books, 0), "big/b");
}
