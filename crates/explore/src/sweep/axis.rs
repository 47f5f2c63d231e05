//! `--var NAME=...`: a list, steps, or a range to search.

use std::str::FromStr;

use churnlab_k8s::{Quantity, parse_duration};

const MOST_VALUES: usize = 1000;

/// The values of one variable. Each has a whole-number position.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Axis {
    pub name: String,
    pub scale: Scale,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Scale {
    /// Every one is run. Its position is its index.
    Listed(Vec<String>),
    /// Searched for edges. A position is a number of units.
    Range { low: i64, high: i64, unit: &'static str },
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum AxisError {
    #[error("expected NAME=A,B,C or NAME=LOW..HIGH or NAME=LOW..HIGH:STEP")]
    Form,
    #[error(
        "a range takes quantities (256Mi..8Gi), whole numbers (1..20) or whole seconds (10s..5m)"
    )]
    Values,
    #[error("a range must rise, and so must its step")]
    Direction,
    #[error("that is more than {MOST_VALUES} values")]
    TooMany,
}

impl FromStr for Axis {
    type Err = AxisError;

    fn from_str(text: &str) -> Result<Self, AxisError> {
        let (name, values) = text.split_once('=').ok_or(AxisError::Form)?;
        let scale = match values.split_once("..") {
            Some((low, rest)) => range(low, rest)?,
            None => Scale::Listed(values.split(',').map(|it| it.trim().to_owned()).collect()),
        };
        match &scale {
            _ if name.is_empty() => Err(AxisError::Form),
            Scale::Listed(values) if values.iter().any(String::is_empty) => Err(AxisError::Form),
            Scale::Listed(values) if values.len() > MOST_VALUES => Err(AxisError::TooMany),
            Scale::Listed(_) | Scale::Range { .. } => Ok(Self { name: name.to_owned(), scale }),
        }
    }
}

fn range(low: &str, rest: &str) -> Result<Scale, AxisError> {
    let words: Vec<_> = [low].into_iter().chain(rest.splitn(2, ':')).map(str::trim).collect();
    let (numbers, unit) =
        quantities(&words).or_else(|| seconds(&words)).ok_or(AxisError::Values)?;
    match numbers[..] {
        [low, high] if low < high => Ok(Scale::Range { low, high, unit }),
        [low, high, step] if low < high && step > 0 => {
            let values = (low..=high).step_by(step as usize).take(MOST_VALUES + 1);
            Ok(Scale::Listed(values.map(|value| spell(value, unit)).collect()))
        }
        _ => Err(AxisError::Direction),
    }
}

/// In the unit that the words suggest: `1Gi..8Gi` counts Mi, and `100m..2` thousandths.
fn quantities(words: &[&str]) -> Option<(Vec<i64>, &'static str)> {
    let millis = words.iter().map(|word| word.parse().ok().map(Quantity::millis));
    let millis: Vec<_> = millis.collect::<Option<_>>()?;
    let any = |suffixes: &[char]| words.iter().any(|word| word.ends_with(suffixes));
    let units = [
        ("Mi", 1000 << 20, any(&['i'])),
        ("Ki", 1000 << 10, any(&['i'])),
        ("M", 1_000_000_000, any(&['M', 'G', 'T'])),
        ("", 1000, !any(&['m'])),
        ("m", 1, any(&['m'])),
        (THOUSANDTHS, 1, true),
    ];
    let (unit, size, _) = units
        .into_iter()
        .find(|(_, size, is_apt)| *is_apt && millis.iter().all(|value| value % size == 0))?;
    // Far below the largest number, so that midpoints cannot overflow.
    let count = |value: &i128| Some(value / size).filter(|count| count.abs() < 1 << 48);
    Some((millis.iter().map(|value| Some(count(value)? as i64)).collect::<Option<_>>()?, unit))
}

fn seconds(words: &[&str]) -> Option<(Vec<i64>, &'static str)> {
    let whole = |word: &&str| {
        let duration = parse_duration(word).ok().filter(|it| it.subsec_nanos() == 0)?;
        Some(duration.as_secs() as i64)
    };
    Some((words.iter().map(whole).collect::<Option<_>>()?, "s"))
}

/// Written as a decimal, so that a variable that holds a number still does.
const THOUSANDTHS: &str = "e-3";

fn spell(position: i64, unit: &str) -> String {
    match unit {
        THOUSANDTHS => (position as f64 / 1000.0).to_string(),
        _ => format!("{position}{unit}"),
    }
}

impl Axis {
    /// As `--set` takes it.
    pub fn value(&self, position: i64) -> String {
        match &self.scale {
            Scale::Listed(values) => values[position as usize].clone(),
            Scale::Range { unit, .. } => spell(position, unit),
        }
    }

    /// The first and last positions.
    pub fn ends(&self) -> (i64, i64) {
        match &self.scale {
            Scale::Listed(values) => (0, values.len() as i64 - 1),
            Scale::Range { low, high, .. } => (*low, *high),
        }
    }

    pub fn is_searched(&self) -> bool {
        matches!(self.scale, Scale::Range { .. })
    }

    /// Every position of a list, or this many spread evenly over a range, its ends among them.
    pub fn samples(&self, count: u16) -> Vec<i64> {
        let (low, high) = self.ends();
        let gaps = if self.is_searched() { i64::from(count.max(2)) - 1 } else { high.max(1) };
        let mut positions: Vec<_> =
            (0..=gaps).map(|step| low + (high - low) * step / gaps).collect();
        positions.dedup();
        positions
    }
}
