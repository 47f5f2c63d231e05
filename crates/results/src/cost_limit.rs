//! How much dearer a result may be than the one that it is held against.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use churnlab_plan::Op;
use serde::{Deserialize, Serialize};

/// Written `10%`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct CostLimit {
    /// The unit is a thousandth of a percent.
    thousandths: u32,
}

impl CostLimit {
    pub const fn percent(percent: u32) -> Self {
        Self { thousandths: percent * 1000 }
    }

    pub fn allows(self, before: f64, after: f64) -> bool {
        Op::AtMost.holds(after, before * (1.0 + f64::from(self.thousandths) / 1e5))
    }
}

impl FromStr for CostLimit {
    type Err = String;

    /// Without the sign, `0.1` could be either of two limits.
    fn from_str(text: &str) -> Result<Self, String> {
        let number = text.trim().strip_suffix('%').or((text == "0").then_some(text));
        match number.and_then(|digits| digits.trim().parse::<f64>().ok()) {
            Some(percent @ 0.0..=1e6) => Ok(Self { thousandths: (percent * 1e3).round() as u32 }),
            _ => Err("expected a percentage such as 10%".to_owned()),
        }
    }
}

impl Display for CostLimit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", f64::from(self.thousandths) / 1e3)
    }
}

impl TryFrom<String> for CostLimit {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<CostLimit> for String {
    fn from(limit: CostLimit) -> Self {
        limit.to_string()
    }
}
