//! Kubernetes quantities as exact integers.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// An amount of a resource, in thousandths of its unit (cores, bytes or a count).
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(try_from = "String", into = "String")]
pub struct Quantity(i128);

/// Amounts by resource name, such as `cpu` or `nvidia.com/gpu`.
pub type Resources = BTreeMap<String, Quantity>;

/// What every Node has, in the order in which the kubelet checks them.
pub const NATIVE_RESOURCES: [&str; 4] = ["pods", "cpu", "memory", "ephemeral-storage"];

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a quantity such as 500m, 2 or 4Gi")]
pub struct QuantityError(String);

const BINARY_SUFFIXES: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

impl Quantity {
    pub const ZERO: Self = Self(0);

    pub const fn from_millis(millis: i128) -> Self {
        Self(millis)
    }

    pub const fn from_units(units: i64) -> Self {
        Self(units as i128 * 1000)
    }

    pub const fn millis(self) -> i128 {
        self.0
    }

    pub fn as_f64(self) -> f64 {
        self.0 as f64 / 1000.0
    }
}

impl FromStr for Quantity {
    type Err = QuantityError;

    fn from_str(text: &str) -> Result<Self, QuantityError> {
        parse_millis(text).map(Self).ok_or_else(|| QuantityError(text.to_owned()))
    }
}

/// Rounds away from zero to a thousandth, as Kubernetes does.
fn parse_millis(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let number_end =
        unsigned.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(unsigned.len());
    let (number, suffix) = unsigned.split_at(number_end);
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let mut digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    let exponent: i32 = match suffix {
        "n" => -9,
        "u" => -6,
        "m" => -3,
        "" => 0,
        "k" => 3,
        "M" => 6,
        "G" => 9,
        "T" => 12,
        "P" => 15,
        "E" => 18,
        _ => match BINARY_SUFFIXES.iter().position(|binary| *binary == suffix) {
            Some(index) => {
                digits = digits.checked_mul(1 << (10 * (index + 1)))?;
                0
            }
            None => suffix.strip_prefix(['e', 'E'])?.parse().ok()?,
        },
    };
    let shift = exponent.checked_add(3)?.checked_sub(i32::try_from(fraction.len()).ok()?)?;
    let scale = 10u128.checked_pow(shift.unsigned_abs())?;
    let millis = if shift >= 0 { digits.checked_mul(scale)? } else { digits.div_ceil(scale) };
    // Kubernetes caps a quantity at the largest 64-bit number, which also keeps sums from overflowing.
    let millis = millis.min(i64::MAX as u128 * 1000) as i128;
    Some(if text.starts_with('-') { -millis } else { millis })
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 % 1000 != 0 {
            return write!(f, "{}m", self.0);
        }
        let units = self.0 / 1000;
        let binary = BINARY_SUFFIXES
            .iter()
            .zip(1..7)
            .map(|(suffix, power)| (*suffix, 1i128 << (10 * power)));
        let decimal = [("M", 1_000_000), ("G", 1_000_000_000), ("T", 1_000_000_000_000)];
        let largest = binary
            .chain(decimal)
            .filter(|(_, size)| units != 0 && units % size == 0)
            .max_by_key(|(_, size)| *size);
        match largest {
            Some((suffix, size)) => write!(f, "{}{suffix}", units / size),
            None => write!(f, "{units}"),
        }
    }
}

impl TryFrom<String> for Quantity {
    type Error = QuantityError;

    fn try_from(text: String) -> Result<Self, QuantityError> {
        text.parse()
    }
}

impl From<Quantity> for String {
    fn from(quantity: Quantity) -> Self {
        quantity.to_string()
    }
}

impl std::ops::Add for Quantity {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl std::ops::Sub for Quantity {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl std::iter::Sum for Quantity {
    fn sum<I: Iterator<Item = Self>>(quantities: I) -> Self {
        Self(quantities.map(Self::millis).sum())
    }
}

/// Whether a size such as `512m` was surely meant as `512Mi`. Kubernetes itself writes only far larger ones that way.
pub fn is_millibytes(size: &str) -> bool {
    size.ends_with('m')
        && size.parse::<Quantity>().is_ok_and(|it| it > Quantity::ZERO && it.as_f64() < 1e6)
}

/// A resource list as the API's types hold it.
pub type ApiResources = BTreeMap<String, k8s_openapi::apimachinery::pkg::api::resource::Quantity>;

/// Reads a resource list that the API server has validated.
pub fn resources_from_api(list: Option<&ApiResources>) -> Resources {
    list.into_iter()
        .flatten()
        .filter_map(|(name, amount)| Some((name.clone(), amount.0.parse().ok()?)))
        .collect()
}

/// The amount of one resource, zero when it is not listed.
pub fn amount(resources: &Resources, name: &str) -> Quantity {
    resources.get(name).copied().unwrap_or_default()
}

pub fn add_resources(total: &mut Resources, more: &Resources) {
    for (name, quantity) in more {
        let sum = total.entry(name.clone()).or_default();
        *sum = *sum + *quantity;
    }
}

/// A size such as `512m`, which is valid, and almost never what was meant.
#[derive(Debug, Clone, Copy, thiserror::Error)]
#[error("`{0}` means thousandths of a byte")]
pub struct Millibytes<'a>(&'a str);

impl<'a> Millibytes<'a> {
    pub fn find(resource: &str, amount: &'a str) -> Option<Self> {
        let is_bytes = matches!(resource, "memory" | "ephemeral-storage");
        (is_bytes && is_millibytes(amount)).then_some(Self(amount))
    }

    pub fn advice(self) -> String {
        let number = self.0.trim_end_matches('m');
        format!("write {number}Mi or {number}M")
    }
}
