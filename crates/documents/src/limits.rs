//! The most that a scenario may hold. `docs/scenarios.md` states the same figures.

use std::time::Duration;

pub const FILE_BYTES: usize = 32 << 20;
pub(crate) const NESTING: usize = 64;
/// Values that aliases may add to one document.
pub(crate) const ALIASED_VALUES: usize = 200_000;
/// Values in one file, and in all variants together once repeats are unrolled.
pub const VALUES: usize = 5_000_000;
/// A long text counts as one more value for each stretch of this length.
pub const BYTES_PER_VALUE: usize = 128;
/// What each change of a count in a replay counts as.
pub const VALUES_PER_REPLAYED_CHANGE: usize = 5;
/// The distinct times of one recording.
pub const RECORDED_TIMES: usize = 1_000_000;
/// The series of one recording, and its columns.
pub const RECORDED_SERIES: usize = 50_000;
/// Those within quotes count too, as the legend of each series may hold a dozen.
pub const SEPARATORS_IN_A_ROW: usize = 1_000_000;
/// In one list of jobs, once `--scale-load` has multiplied it.
pub const REPLAYED_JOBS: usize = 50_000;
/// The distinct pairs of flavor and zone in a file of prices.
pub const PRICES: usize = 200_000;
pub const VARIABLE_BYTES: usize = 4096;
/// Text that variables may add to one variant.
pub const SUBSTITUTED_BYTES: usize = 32 << 20;
/// In a catalog, or in one list of a scenario.
pub const FLAVORS: usize = 10_000;
/// Of one flavor.
pub const OFFERINGS: usize = 200;
pub const VARIANTS: usize = 256;
pub const ROUNDS: u64 = 10_000;
/// In `nodes`, and in `layout`.
pub const STARTING_NODES: usize = 5_000;
pub(crate) const FOLDER_DEPTH: usize = 16;
pub const LAB_TIME: Duration = Duration::from_secs(30 * 24 * 3600);
/// Kubernetes's limit on a label's value, which names keep to.
pub const LABEL_BYTES: usize = 63;
