use std::path::Path;

use churnlab_documents::{Error, MemoryFiles};
use churnlab_k8s::labels::AWS_ZONE_ID;
use churnlab_plan::Plan;
use churnlab_scenario::{Overrides, load_from};
use serde_json::{Value, json};

use crate::{HEAD, load_body, plan};

const CLOUD: &str = "catalog: aws, flavors: [m5.large], zones: [us-east-1a, us-east-1b]";

/// The newest for Linux is neither first nor last.
const HISTORY: [[&str; 5]; 5] = [
    ["us-east-1a", "m5.large", "Linux/UNIX", "0.030000", "2026-07-01T13:00:00+02:00"],
    ["us-east-1a", "m5.large", "Linux/UNIX", "0.041000", "2026-07-01T12:00:00+00:00"],
    ["us-east-1a", "m5.large", "SUSE Linux", "0.090000", "2026-07-02T00:00:00+00:00"],
    ["us-east-1a", "m5.large", "Linux/UNIX", "0.020000", "2026-06-30T12:00:00.000Z"],
    ["us-east-1f", "c5.large", "Linux/UNIX", "0.010000", "2026-07-01T12:00:00+00:00"],
];
const HEADINGS: [&str; 5] =
    ["AvailabilityZone", "InstanceType", "ProductDescription", "SpotPrice", "Timestamp"];

fn with_file(cloud: &str, prices: &[u8]) -> Result<Plan, Error> {
    let text = format!("{HEAD}cloud: {{{cloud}, spotPrices: prices.txt}}");
    let files = MemoryFiles::from_iter([("test.yaml", text.as_bytes()), ("prices.txt", prices)]);
    Ok(load_from(&files, Path::new("test.yaml"), &Overrides::default())?.plans.remove(0))
}

/// Prices, and whether each is an estimate.
fn spot(plan: &Plan) -> Vec<(f64, bool)> {
    let offerings = plan.cloud.all_flavors().flat_map(|flavor| &flavor.offerings);
    offerings.filter(|it| it.capacity_type == "spot").map(|it| (it.price, it.estimated)).collect()
}

#[test]
fn the_discount_sets_estimates_and_leaves_quotes_alone() {
    for (cloud, prices) in [
        ("catalog: ec2, flavors: [m5.large]", &[(0.0384, true)][..]),
        ("catalog: ec2, flavors: [m5.large], spotDiscount: 0.75", &[(0.024, true)]),
        ("catalog: ec2, flavors: [{from: m5.large, spotPrice: 0.05}]", &[(0.05, false)]),
        ("catalog: ec2, flavors: [{from: m5.large, offerings: [{capacityType: on-demand}]}]", &[]),
        ("catalog: aws, flavors: [m5.large], spotDiscount: 50%", &[(0.048, true)]),
    ] {
        assert_eq!(spot(&plan(&format!("cloud: {{zones: [a], {cloud}}}"))), prices, "{cloud}");
    }
    let error = load_body("cloud: {catalog: aws, spotDiscount: 60}").unwrap_err().to_string();
    assert!(error.contains("such as 0.6 or 60%"), "{error}");
}

#[test]
fn every_form_of_the_history_gives_the_newest_linux_price() {
    let records = HISTORY.map(|row| Value::from_iter(HEADINGS.into_iter().zip(row)));
    let lines = |start: &str, between: &str, end: &str| {
        String::from_iter(HISTORY.map(|row| format!("{start}{}{end}", row.join(between))))
    };
    let answer = json!({"SpotPriceHistory": records, "NextToken": ""});
    for text in [
        format!("{answer:#}"),
        format!("# July\n{}", json!(records)),
        String::from_iter(records.iter().map(|it| format!("{:#}\n", json!({"SpotPriceHistory": [it]})))),
        churnlab_documents::to_yaml(&answer),
        format!("NEXTTOKEN\tx\n{}", lines("SPOTPRICEHISTORY\t", "\t", "\n")),
        format!("|  DescribeSpotPriceHistory  |\n+---+\n|| {} ||\n|+--+--+|\n{}|+--+--+|\n", HEADINGS.join(" | "), lines("|| ", " | ", " ||\n")),
        format!("{}\n{}", HEADINGS.join(","), lines("", ",", "\n")),
        "name,zone,price\nm5.large,us-east-1a,0.041\n".to_owned(),
        "Prices;;\r\n\r\nInstance type;Price;Spot price (USD);AZ\r\nm5.large;0,096;$0,041;us-east-1a\r\n;;;\r\n".to_owned(),
    ] {
        let utf16 = Vec::from_iter("\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes));
        for bytes in [text.as_bytes(), &utf16] {
            let plan = with_file(&format!("{CLOUD}, spotDiscount: 0.5"), bytes).unwrap_or_else(|error| panic!("{error}"));
            assert_eq!(spot(&plan), [(0.041, false), (0.048, true)], "{text}");
            assert!(plan.notices[0].contains("the other 1 are estimates"), "{:?}", plan.notices);
        }
    }
}

#[test]
fn a_price_without_a_zone_holds_everywhere_and_the_history_gives_zone_ids() {
    assert_eq!(spot(&with_file(CLOUD, b"name,price\nm5.large,0.03").unwrap()), [(0.03, false); 2]);
    let history =
        b"SPOTPRICEHISTORY\tus-east-1a\tuse1-az6\tm5.large\tLinux/UNIX\t0.04\t2026-07-01T12:00:00Z";
    let plan = with_file("catalog: ec2, flavors: [m5.large]", history).unwrap();
    assert_eq!(plan.cloud.flavors[0].offerings[0].labels[AWS_ZONE_ID], "use1-az6");
}

#[test]
fn a_file_that_is_unclear_or_changes_nothing_is_refused() {
    for (text, cause) in [
        (
            "name,zone,price\nm5.large,eu-west-1a,0.03",
            "m5.large in eu-west-1a; the flavors are offered in us-east-1a",
        ),
        ("name,price\nm5.large,0.03\nm5.large,0.04", "already has the price 0.03"),
        ("name,price\nm5.large,0,03", "no heading"),
        ("name;price\nm5.large;1,900", "decimals or thousands"),
        ("name,price\nm5.large,N/A", "a price above zero"),
        ("name,price,date\nm5.large,0.03,soon", "a time such as"),
        ("name,price,date\nm5.large,0.03,01/02/2026\nm5.large,0.04,02/01/2026", "the month first"),
        ("name,platform,price\nm5.large,Windows,0.13", "no spot price for Linux"),
        ("name,region,price\nm5.large,eu-west-1,0.03", "m5.large in eu-west-1;"),
        ("name,Price (EUR/h)\nm5.large,0.03", "in EUR, and the others are in USD"),
        ("name,price\nm5.large,€0.03", "in EUR"),
        ("name,price,currency\nm5.large,0.03,chf", "in CHF"),
        ("name,price,os\nm5.large,0.03,Windows", "no spot price for Linux"),
        (r#"{"SpotPriceHistory": []}"#, "no spot price for Linux"),
        (r#"[{"InstanceType": "m5.large"}]"#, "`SpotPrice` is missing"),
        ("Unable to locate credentials.", "describe-spot-price-history"),
    ] {
        let error = with_file(CLOUD, text.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_price_holds_in_its_region_or_zone_and_other_columns_are_named() {
    let plan = with_file(
        CLOUD,
        b"name,region,price,tenancy\nm5.large,us-east-1,0.03,host\nm5.large,eu-west-1,0.05,host",
    )
    .unwrap();
    assert_eq!(spot(&plan), [(0.03, false); 2]);
    assert_eq!(plan.notices, ["these columns of the price file are not read: tenancy"]);
    assert_eq!(
        spot(&with_file(CLOUD, b"name,Zone Name,price\nm5.large,us-east-1b,0.03").unwrap()),
        [(0.03, false)]
    );
}

#[test]
fn a_local_zone_has_an_id_in_its_region() {
    let plan = plan("cloud: {catalog: ec2, flavors: [m5.large], zones: [us-west-2-lax-1b]}");
    assert_eq!(plan.cloud.flavors[0].offerings[0].labels[AWS_ZONE_ID], "usw2-lax1-az2");
}
