//! What the name of an AWS zone, such as `us-east-1a`, says.

use std::sync::LazyLock;

use regex::Regex;

static ZONE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?<region>(?<area>[a-z]{2})-(?<side>[a-z-]+)-(?<number>[0-9]))(?<local>-[a-z]+-?[0-9])?(?<letter>[a-z])$")
        .expect("the pattern is valid")
});

pub(crate) fn region_of(zone: &str) -> Option<&str> {
    Some(ZONE.captures(zone)?.name("region")?.as_str())
}

/// Accounts differ, so this takes zone `a` to be the first: `use1-az1`.
pub(crate) fn usual_zone_id(zone: &str) -> Option<String> {
    let parts = ZONE.captures(zone)?;
    let words = parts["side"].replace("north", "north-").replace("south", "south-");
    let initials: String = words.split('-').filter_map(|word| word.chars().next()).collect();
    let position = parts["letter"].as_bytes()[0] - b'a' + 1;
    // The Local Zone `us-west-2-lax-1a` is `usw2-lax1-az1`.
    let local = parts
        .name("local")
        .map(|it| format!("-{}", it.as_str().replace('-', "")))
        .unwrap_or_default();
    Some(format!("{}{initials}{}{local}-az{position}", &parts["area"], &parts["number"]))
}
