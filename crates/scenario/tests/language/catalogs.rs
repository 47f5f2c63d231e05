use std::path::Path;

use churnlab_catalog::{Catalog, Figures, Flavor, Vendor};
use churnlab_documents::{Error, MemoryFiles};
use churnlab_k8s::Quantity;
use churnlab_scenario::{Overrides, load_from};
use serde_json::json;

use crate::{HEAD, load_body, loaded, plan};

fn from_file(name: &str, text: &str) -> Result<Vec<Flavor>, Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, text).unwrap();
    Catalog::open(path.to_str().unwrap())?.flavors("listed")
}

fn quantity(text: &str) -> Quantity {
    text.parse().unwrap()
}

#[test]
fn each_rule_advertises_the_known_figures() {
    for (rule, name, told) in [
        ("listed", "c3-4", "1975Mi"),
        ("actual", "b3-8", "6054204Ki"),
        ("raw-capacity", "c3-4", "3815Mi"),
        ("learned", "c3-4", "3815Mi"),
        ("ovh-provider-0.1", "c3-4", "3996Mi"),
        ("ovh-provider-0.1", "b3-8", "8092Mi"),
        ("ovh-provider-0.2", "c3-4", "2030Mi"),
        ("ovh-provider-0.2", "b3-8", "5901Mi"),
    ] {
        let flavors = Catalog::open("ovh").unwrap().flavors(rule).unwrap();
        let flavor = flavors.iter().find(|flavor| flavor.name == name).unwrap();
        assert_eq!(flavor.advertised.allocatable["memory"], quantity(told), "{rule} {name}");
        assert_eq!(flavor.actual.allocatable["cpu"], quantity("1840m"));
    }
}

#[test]
fn an_aws_type_has_its_vendor_labels_and_the_eks_reserve() {
    let flavor = plan("cloud: {catalog: aws, flavors: m5.large}").cloud.flavors.remove(0);
    assert_eq!(flavor.labels["karpenter.k8s.aws/instance-family"], "m5");
    let allocatable = ["cpu", "memory", "pods"].map(|name| flavor.actual.allocatable[name]);
    assert_eq!(allocatable, ["1930m", "6903Mi", "29"].map(quantity));
}

#[test]
fn reserve_rules_give_the_published_figures() {
    for (rule, cpu, memory) in
        [("eks", "3920m", "14819Mi"), ("gke", "3920m", "13622Mi"), ("aks", "3860m", "14034Mi")]
    {
        let flavor =
            format!("{{name: a, price: 1, reserve: {rule}, capacity: {{cpu: 4, memory: 16Gi}}}}");
        let allocatable = plan(&format!("cloud: {{flavors: [{flavor}]}}"))
            .cloud
            .flavors
            .remove(0)
            .actual
            .allocatable;
        assert_eq!(
            (allocatable["cpu"], allocatable["memory"]),
            (quantity(cpu), quantity(memory)),
            "{rule}"
        );
    }
}

#[test]
fn every_format_gives_the_same_flavor() {
    let clean = from_file(
        "c.yaml",
        "- {name: s, price: 0.05, zones: [a], capacity: {cpu: 2, memory: 3.5Gi}}",
    )
    .unwrap();
    let kwok = r#"[{"name": "s", "architecture": "amd64", "resources": {"cpu": "2", "memory": "3584Mi"}, "offerings":
        [{"Price": 0.05, "Available": true, "Requirements": [{"key": "topology.kubernetes.io/zone", "values": ["a"]}]}]}]"#;
    for (name, text) in [
        ("c.csv", "name,price,cpu,memory,zones\ns,0.05,2,3.5Gi,a\n"),
        (
            "c.csv",
            "\u{feff}Our flavors;;\r\n\r\nName;Price;CPU;Memory;Zones;\r\ns; 0,05;2;3,5Gi;a;\r\n;;;;\r\n",
        ),
        ("c.csv", "notes,name,price,cpu,memory,zones\n# Small, cheap\nfirst,s,0.05,2,3.5Gi,a\n"),
        ("c.csv", "#,name,price,cpu,memory,zones\n1,s,0.05,2,3.5Gi,a\n#2,old,0.01,2,4Gi,a\n"),
        ("c.json", kwok),
    ] {
        assert_eq!(from_file(name, text).unwrap(), clean, "{text}");
    }
}

#[test]
fn a_table_that_could_be_misread_is_refused() {
    let prices = |other| {
        from_file("c.csv", &format!("name;price;cpu;memory\ns;{other};2;4Gi\nl;1,900;4;8Gi"))
    };
    assert_eq!(prices("0,95").unwrap()[1].offerings[0].price, 1.9);
    let monthly = from_file("c.csv", "name,price,cpu,memory,price/month\ns,1,2,4Gi,720");
    let remark = from_file("c.csv", "notes,name,price,cpu,memory\n#1 choice,s,1,2,4Gi");
    let yen = from_file("c.csv", "name;price;cpu;memory\ns;950;2;3,5Gi\nl;1,900;4;8Gi");
    for (result, cause) in [
        (yen, "decimals or thousands"),
        (monthly, "unknown column"),
        (remark, "a flavor or a comment"),
    ] {
        let error = result.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_price_that_inherited_offerings_would_hide_is_refused() {
    let catalog = "[{name: a, capacity: {cpu: 2, memory: 4Gi}, offerings: [{zone: x, price: 1}]}]";
    let price = |more: &str| {
        let text =
            format!("{HEAD}cloud: {{catalog: c.yaml, flavors: [{{from: a, price: 9{more}}}]}}");
        let files = MemoryFiles::from_iter([("test.yaml", text.as_str()), ("c.yaml", catalog)]);
        let scenario = load_from(&files, Path::new("test.yaml"), &Overrides::default());
        scenario.map(|it| it.plans[0].cloud.flavors[0].offerings[0].price)
    };
    assert!(price("").unwrap_err().to_string().contains("its own price"));
    assert_eq!(price(", offerings: null").unwrap(), 9.0);
}

#[test]
fn an_error_in_a_table_names_its_line() {
    let error =
        from_file("c.csv", "name;price;cpu;memory\r\n\r\ns;1;2;4\r\n").unwrap_err().to_string();
    assert!(error.contains("c.csv:3:"), "{error}");
}

#[test]
fn prices_have_the_currency_of_their_catalog_and_a_mix_is_refused_or_named() {
    let own = "flavors: [{name: a, price: 1, capacity: {cpu: 2, memory: 4Gi}}]";
    for (cloud, currency) in [
        ("catalog: ovh", Some("EUR")),
        ("catalog: aws, currency: USD", Some("USD")),
        (format!("{own}, currency: chf").as_str(), Some("CHF")),
        (own, None),
    ] {
        assert_eq!(plan(&format!("cloud: {{{cloud}}}")).cloud.currency.as_deref(), currency);
    }
    let error = load_body("cloud: {catalog: ovh, currency: USD}").unwrap_err().to_string();
    assert!(error.contains("are in EUR, not USD"), "{error}");
    for mix in [
        "steps: [{cloud: {catalog: aws}}]",
        "variants: [{name: a}, {name: b, cloud: {catalog: aws}}]",
    ] {
        let plans = loaded(load_body(&format!("cloud: {{catalog: ovh}}\n{mix}"))).plans;
        assert!(plans[0].notices[0].contains("in EUR and USD"), "{mix}");
    }
}

#[test]
fn the_azure_provider_reserves_by_the_older_formula_and_the_size_as_sold() {
    let flavor = |rule: &str, reserve: &str| {
        let flavor = format!(
            "{{name: a, price: 1, reserve: {reserve}, nominal: {{vcpu: 4, memoryGB: 16}}, capacity: {{cpu: 4, memory: 15990Mi}}}}"
        );
        plan(&format!("cloud: {{advertise: {rule}, flavors: [{flavor}]}}")).cloud.flavors.remove(0)
    };
    let reserved =
        |it: &Figures| ["cpu", "memory"].map(|name| it.capacity[name] - it.allocatable[name]);
    let (older, newer) = (["140m", "3412Mi"].map(quantity), ["140m", "2350Mi"].map(quantity));
    assert_eq!(reserved(&flavor("listed", "azure-provider").actual), older);
    let mixed = flavor("azure-provider", "aks");
    assert_eq!([reserved(&mixed.advertised), reserved(&mixed.actual)], [older, newer]);
    assert_eq!(mixed.advertised.capacity["memory"], quantity("15891378995"));
}

#[test]
fn catalogs_and_rules_belong_to_their_clouds() {
    for vendor in [Vendor::Aws, Vendor::Azure, Vendor::Ovh] {
        let catalog = vendor.catalog().map(|name| Catalog::open(name).unwrap());
        assert!(catalog.is_none_or(|it| it.vendor() == Some(vendor)));
        for rule in vendor.provider_rules() {
            assert_eq!(Vendor::of_rule(rule), Some(vendor).filter(|it| *it != Vendor::Aws));
        }
    }
}

#[test]
fn from_takes_a_glob_and_later_changes_add_to_earlier_ones() {
    let flavors = "[{from: 'b3-{8,16}', attachLimit: 3}, {from: b3-8, price: 9}, c3-4, {from: '[bc]3-[48]', podAddresses: 7}]";
    let flavors = plan(&format!("cloud: {{catalog: ovh, flavors: {flavors}}}")).cloud.flavors;
    let found = flavors.iter().map(|it| {
        (it.name.as_str(), it.attach_limit, it.pod_addresses, it.offerings[0].price == 9.0)
    });
    assert_eq!(
        Vec::from_iter(found),
        [
            ("b3-16", Some(3), None, false),
            ("b3-8", Some(3), Some(7), true),
            ("c3-4", None, Some(7), false),
            ("c3-8", None, Some(7), false)
        ]
    );
    for (flavors, cause) in [
        ("{from: 'b3-*', name: x}", "keeps its own name"),
        ("{from: 'z*'}", "no flavor of the catalog matches"),
        ("{from: b3-8}, {from: b3-8}", "listed twice"),
    ] {
        let error =
            load_body(&format!("cloud: {{catalog: ovh, flavors: [{flavors}]}}")).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_kwok_type_may_have_flat_offerings_and_come_once_for_each_platform() {
    let entry = |system: &str, architecture: &str, price: f64| {
        json!({"name": "s", "architecture": architecture, "operatingSystems": [system], "resources": {"cpu": "2", "memory": "4Gi"},
            "offerings": [{"zone": "a", "capacityType": "spot", "price": price}, {"zone": "b", "capacityType": "on-demand", "price": 5}]})
    };
    let types = json!([
        entry("windows", "x86_64", 1.0),
        entry("linux", "i386", 2.0),
        entry("linux", "x86_64", 3.0)
    ]);
    let [flavor] = &from_file("c.json", &types.to_string()).unwrap()[..] else {
        panic!("one flavor was expected")
    };
    assert_eq!(Vec::from_iter(flavor.labels.values()), ["amd64", "linux"]);
    let offerings =
        flavor.offerings.iter().map(|it| (it.zone.as_str(), it.capacity_type.as_str(), it.price));
    assert_eq!(Vec::from_iter(offerings), [("a", "spot", 3.0), ("b", "on-demand", 5.0)]);
}

#[test]
fn a_catalog_extends_a_built_in_one() {
    let folder = tempfile::tempdir().unwrap();
    let open = |rest: &str| {
        let path = folder.path().join("own.yaml");
        std::fs::write(&path, format!("kind: Catalog\n{rest}")).unwrap();
        Catalog::open(path.to_str().unwrap())
    };
    let own = open("extends: ovh\nwithout: ['b2-*']\nflavors: [{name: c3-4, price: 9, capacity: {cpu: 2, memory: 4Gi}}]").unwrap();
    let flavors = own.flavors("listed").unwrap();
    let price = |name| flavors.iter().find(|it| it.name == name).map(|it| it.offerings[0].price);
    assert_eq!(["c3-4", "b3-8", "b2-7"].map(price), [Some(9.0), Some(0.0512), None]);
    assert_eq!(own.currency(), Some("EUR"));
    for (text, cause) in [
        ("extends: other.yaml", "built-in"),
        ("without: a", "`extends`"),
        ("extends: ovh\nwithout: z9", "z9"),
    ] {
        assert!(open(text).unwrap_err().to_string().contains(cause), "{text}");
    }
}
