//! Pools that can launch nothing.

use std::fmt::{self, Display, Formatter};

use churnlab_placement::Obstacle;
use churnlab_plan::FindingKind;

use crate::rule::{Inquiry, Rule};

#[derive(Debug, Clone, PartialEq)]
pub struct PoolMatchesNothing {
    pub pool: String,
    pub obstacle: Obstacle,
}

impl Rule for PoolMatchesNothing {
    fn kind(&self) -> FindingKind {
        FindingKind::PoolMatchesNothing
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        let pools = inquiry.snapshot.iter().flat_map(|snapshot| &snapshot.pools);
        pools
            .filter_map(|pool| {
                Some(Self { pool: pool.name.to_owned(), obstacle: pool.why_no_offerings()? })
            })
            .collect()
    }

    fn objects(&self) -> Vec<String> {
        vec![format!("NodePool/{}", self.pool)]
    }
}

impl Display for PoolMatchesNothing {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { pool, obstacle } = self;
        write!(f, "NodePool/{pool} matches no offering, so it can launch nothing: {obstacle}.")
    }
}
