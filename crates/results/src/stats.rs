//! Statistics over repeated runs.

/// The least value that this share of the values does not exceed. It is zero if there are none.
pub fn percentile(values: &[f64], share: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = (share * sorted.len() as f64 - 1e-9).ceil() as usize;
    sorted.get(rank.saturating_sub(1)).copied().unwrap_or(0.0)
}

pub fn median(values: &[f64]) -> Option<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let upper = sorted.get(sorted.len() / 2)?;
    Some(upper.midpoint(sorted[(sorted.len() - 1) / 2]))
}

/// The median and the range of a sample.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Spread {
    pub median: f64,
    pub min: f64,
    pub max: f64,
}

impl Spread {
    pub fn of(values: &[f64]) -> Option<Self> {
        Some(Self {
            median: median(values)?,
            min: values.iter().copied().reduce(f64::min)?,
            max: values.iter().copied().reduce(f64::max)?,
        })
    }
}

/// How far one sample lies above another, assuming nothing about their distribution.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Shift {
    /// The Hodges-Lehmann estimate: the median of all pairwise differences.
    pub estimate: f64,
    /// The shifts that a Mann-Whitney test accepts at 95%; ties make it conservative. None for too few runs.
    pub interval: Option<(f64, f64)>,
}

impl Shift {
    /// `to` minus `from`.
    pub fn between(from: &[f64], to: &[f64]) -> Option<Self> {
        let mut differences: Vec<_> =
            to.iter().flat_map(|b| from.iter().map(move |a| b - a)).collect();
        differences.sort_by(f64::total_cmp);
        let estimate = median(&differences)?;
        let interval = critical_u(from.len(), to.len())
            .map(|u| (differences[u], differences[differences.len() - 1 - u]));
        Some(Self { estimate, interval })
    }

    /// Whether the interval leaves out zero.
    pub fn is_clear(&self) -> bool {
        self.interval.is_some_and(|(low, high)| low > 0.0 || high < 0.0)
    }
}

/// Fisher's exact test, one-sided at 2.5%. Each side is how many runs showed something, and how many runs there were.
pub fn is_clearly_more_often(
    (hits, runs): (usize, usize),
    (usual_hits, usual_runs): (usize, usize),
) -> bool {
    let ln_choose =
        |n: usize, k: usize| (0..k).map(|i| ((n - i) as f64 / (k - i) as f64).ln()).sum::<f64>();
    let all = hits + usual_hits;
    let chance_of = |own: usize| {
        (ln_choose(runs, own) + ln_choose(usual_runs, all - own)
            - ln_choose(runs + usual_runs, all))
        .exp()
    };
    (hits..=all.min(runs)).map(chance_of).sum::<f64>() <= 0.025
}

/// The largest Mann-Whitney U that is significant at 5%, two-sided.
fn critical_u(m: usize, n: usize) -> Option<usize> {
    // Up to here the number of orderings fits in an i128 with room to spare.
    const MOST_EXACT: usize = 120;
    const Z_975: f64 = 1.959_963_984_540_054;
    if m + n > MOST_EXACT {
        let pairs = (m * n) as f64;
        let u = pairs / 2.0 - Z_975 * (pairs * (m + n + 1) as f64 / 12.0).sqrt() - 0.5;
        return (u >= 0.0).then_some(u as usize);
    }
    // The number of orderings with each U is a coefficient of the Gaussian binomial (m + n choose m).
    let mut orderings = vec![0_i128; m * n + 1];
    orderings[0] = 1;
    for i in 1..=m {
        for u in (n + i..orderings.len()).rev() {
            orderings[u] -= orderings[u - n - i];
        }
        for u in i..orderings.len() {
            orderings[u] += orderings[u - i];
        }
    }
    let all: i128 = orderings.iter().sum();
    let tails = orderings.iter().scan(0, |tail, count| {
        *tail += count;
        Some(*tail)
    });
    tails.take_while(|tail| tail * 40 <= all).count().checked_sub(1)
}
