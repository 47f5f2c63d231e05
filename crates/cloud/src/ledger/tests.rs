use churnlab_scenario::{Figures, Flavor, Hiding, Learning, Offering, Pick, Scope, amount};

use super::launch::Launch;
use super::*;
use crate::LAYOUT_ANNOTATION;
use crate::protocol::Claim;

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
        faults: Vec::new(),
    }
}

fn fault(effect: Effect) -> Fault {
    let (scope, origin) = (Scope::default(), "test.yaml:1".into());
    Fault { effect, scope, count: None, period: None, probability: None, origin }
}

fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

fn armed(fault: &Fault, seed: u64) -> Ledger {
    let mut ledger = Ledger::new(&plan(), seed);
    ledger.inject(fault, Duration::ZERO).unwrap();
    ledger
}

fn claim() -> Claim {
    Claim { name: "claim".into(), uid: "uid".into(), pool: POOL.into(), ..Claim::default() }
}

fn launch_for(ledger: &mut Ledger, claim: &Claim, at: u64) -> Result<Launch, Refusal> {
    let candidates = ledger.catalog.list(POOL, 0, seconds(at)).flavors;
    ledger.launch(claim, &candidates, seconds(at))
}

/// The flavor and zone that it got, or `-`.
fn launch(ledger: &mut Ledger, at: u64) -> String {
    launch_for(ledger, &claim(), at).map_or("-".into(), |launch| {
        let instance = &ledger.machines[&launch.description.id].instance;
        format!("{}/{}", instance.flavor, instance.zone)
    })
}

fn launches(ledger: &mut Ledger, times: &[u64]) -> String {
    times.iter().map(|at| launch(ledger, *at)).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_launch_picks_by_the_rule_and_breaks_ties_by_name() {
    for (pick, expected) in [(Pick::Cheapest, "cheap/a"), (Pick::FirstByName, "big/a")] {
        assert_eq!(launch(&mut Ledger::new(&CloudPlan { pick, ..plan() }, 0), 0), expected);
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
    let mut ledger = armed(&Fault { period: Some(seconds(20)), ..fault(Effect::LaunchError) }, 0);
    ledger.begin(seconds(15));
    assert_eq!(launches(&mut ledger, &[30, 35]), "- cheap/a");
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
    let mut ledger = Ledger::new(&CloudPlan { boot_jitter: seconds(10), ..plan() }, 0);
    let boots: BTreeSet<_> =
        (0..20).map(|_| launch_for(&mut ledger, &claim(), 0).unwrap().boot).collect();
    assert_eq!(boots.len(), 20);
    assert!(boots.iter().all(|boot| (seconds(30)..seconds(40)).contains(boot)));
}

#[test]
fn the_quota_counts_fixed_nodes_and_is_freed_by_removal() {
    let mut ledger = Ledger::new(&CloudPlan { quota: resources("8"), ..plan() }, 0);
    ledger.fixed_capacity = resources("2");
    let id = launch_for(&mut ledger, &claim(), 0).unwrap().description.id;
    let refusal = launch_for(&mut ledger, &claim(), 0).unwrap_err();
    assert!(matches!(refusal, Refusal::InsufficientCapacity(_)), "{refusal:?}");
    ledger.remove(&id, RemovalCause::Deleted);
    assert_eq!(launch(&mut ledger, 0), "cheap/a");
}

#[test]
fn the_starting_layout_is_spared_and_leaves_a_fault_unused() {
    let mut ledger = armed(&fault(Effect::LaunchError), 0);
    let annotations = [(LAYOUT_ANNOTATION.into(), String::new())].into();
    let initial = launch_for(&mut ledger, &Claim { annotations, ..claim() }, 0).unwrap();
    assert_eq!(initial.boot, Duration::ZERO);
    assert!(ledger.unused_faults()[0].contains("test.yaml:1"));
    assert_eq!(launch(&mut ledger, 0), "-");
    assert!(ledger.unused_faults().is_empty());
}

#[test]
fn a_claim_launched_twice_gets_two_nodes_unless_launches_are_idempotent() {
    for idempotent in [false, true] {
        let mut ledger = Ledger::new(&CloudPlan { idempotent, ..plan() }, 0);
        let first = launch_for(&mut ledger, &claim(), 0).unwrap();
        let repeated = ledger.repeated_launch(&claim()).map(|earlier| earlier.id);
        assert_eq!(repeated, idempotent.then_some(first.description.id));
        let second = launch_for(&mut ledger, &claim(), 0).unwrap();
        assert_ne!(second.node.unwrap().name, first.node.unwrap().name);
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
        let mut ledger = Ledger::new(&plan, 0);
        let known = ledger.list_flavors(POOL, 0, seconds(0)).unwrap().generation;
        let id = launch_for(&mut ledger, &claim(), 0).unwrap().description.id;
        ledger.join(&id, "claim");
        let unchanged = ledger.list_flavors(POOL, known, seconds(0)).unwrap().flavors.is_empty();
        assert_eq!(unchanged, learns == Learning::Nothing);
        let journalled = ledger.take_events().iter().any(|it| matches!(it, Event::Catalog { .. }));
        assert_eq!(journalled, !unchanged);

        ledger.reconfigure(&plan);
        let listed = ledger.list_flavors(POOL, 0, seconds(0)).unwrap().flavors;
        assert_eq!((&listed[0].figures, &listed[1].figures), (&figures("5", "4900m"), &expected));
    }
}

#[test]
fn a_pool_with_its_own_flavors_is_listed_and_journalled_apart() {
    let pool_flavors = [(POOL.to_owned(), vec![flavor("own", 1.0)])].into();
    let mut ledger = Ledger::new(&CloudPlan { pool_flavors, ..plan() }, 0);
    assert!(matches!(&ledger.take_events()[..], [Event::PoolCatalog { pool, .. }] if pool == POOL));
    assert_eq!(launch(&mut ledger, 0), "own/a");
    assert_eq!(ledger.list_flavors("other", 0, seconds(0)).unwrap().flavors.len(), 3);
}

#[test]
fn an_overlay_adds_only_resources_that_the_flavor_lacks() {
    let mut ledger = Ledger::new(&plan(), 0);
    let mut candidates = ledger.catalog.list(POOL, 0, seconds(0)).flavors;
    candidates[1].figures.capacity.insert("example.com/fuse".into(), "4".parse().unwrap());
    let node = ledger.launch(&claim(), &candidates, seconds(0)).unwrap().node.unwrap();
    let reported = |name| amount(&node.figures.allocatable, name).to_string();
    assert_eq!([reported("cpu"), reported("example.com/fuse")], ["3", "4"]);
}

#[test]
fn a_strike_takes_the_oldest_and_is_an_error_when_nothing_matches() {
    let mut ledger = Ledger::new(&plan(), 0);
    let interrupt = Fault { count: Some(1), ..fault(Effect::Interrupt { notice: seconds(120) }) };
    assert!(matches!(ledger.inject(&interrupt, seconds(0)), Err(Error::NoMatch { .. })));
    let ids = [(); 2].map(|()| launch_for(&mut ledger, &claim(), 0).unwrap().description.id);
    let unjoined = ledger.inject(&fault(Effect::NotReady), seconds(0));
    assert!(matches!(unjoined, Err(Error::NoMatch { .. })));
    for id in ids {
        let victims = ledger.inject(&interrupt, seconds(0)).unwrap();
        assert!(matches!(&victims[..], [victim] if victim.id == id));
        ledger.remove(&id, RemovalCause::Deleted);
        let removed = Event::Removed { instance: id, cause: RemovalCause::Interrupted };
        assert_eq!(ledger.take_events().pop(), Some(removed));
    }
}

#[test]
fn a_slow_deletion_starts_once() {
    let mut ledger = armed(&fault(Effect::SlowDelete(seconds(60))), 0);
    let id = launch_for(&mut ledger, &claim(), 0).unwrap().description.id;
    assert_eq!(ledger.delete(&id, seconds(0)), Ok(Deletion::Takes(seconds(60))));
    assert_eq!(ledger.delete(&id, seconds(5)), Ok(Deletion::UnderWay));
    ledger.remove(&id, RemovalCause::Deleted);
    assert_eq!(ledger.delete(&id, seconds(60)), Err(Refusal::no_instance(&id)));
}

#[test]
fn removing_a_fault_leaves_the_luck_of_the_others_alone() {
    let flaky = Fault { probability: Some(0.5), ..fault(Effect::LaunchError) };
    let mut after_another = armed(&fault(Effect::SlowDelete(seconds(1))), 7);
    after_another.inject(&flaky, Duration::ZERO).unwrap();
    assert_eq!(launches(&mut after_another, &[0; 40]), launches(&mut armed(&flaky, 7), &[0; 40]));
}

#[test]
fn a_quota_fault_is_unused_until_it_is_reached() {
    let mut ledger = armed(&fault(Effect::Quota(resources("4"))), 0);
    assert_eq!((launch(&mut ledger, 0).as_str(), ledger.unused_faults().len()), ("cheap/a", 1));
    assert_eq!((launch(&mut ledger, 0).as_str(), ledger.unused_faults().len()), ("-", 0));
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
    let mut ledger = Ledger::new(&plan, 0);
    let stale = ledger.catalog.list(POOL, 0, seconds(0));
    let first = launch_for(&mut ledger, &claim(), 0).unwrap().description;
    assert!(first.labels.contains_key(RESERVATION_LABEL));

    let listed = ledger.catalog.list(POOL, stale.generation, seconds(0)).flavors;
    assert_eq!((listed[2].offerings[2].left, listed[2].offerings[2].hidden), (Some(0), true));
    let second = ledger.launch(&claim(), &stale.flavors, seconds(0)).unwrap().description;
    assert!(!second.labels.contains_key(RESERVATION_LABEL));
    ledger.remove(&first.id, RemovalCause::Deleted);
    assert_eq!(launch(&mut ledger, 0), "big/b");
}
