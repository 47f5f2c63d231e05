//! Programs that are built just as their Go modules publish them.

use std::time::Duration;

use crate::cache::{Cache, Key};
use crate::go::{self, Go, Module, Target};
use crate::{Error, Program};

pub(crate) struct StockProgram {
    pub name: &'static str,
    pub module: Module<'static>,
    package: &'static str,
    estimate: Duration,
}

pub(crate) const ALL: [StockProgram; 4] = [ETCD, KWOK, KWOKCTL, KIND];

pub(crate) const ETCD: StockProgram = StockProgram {
    name: "etcd",
    module: Module {
        path: "go.etcd.io/etcd/server/v3",
        version: "v3.6.17",
        sum: Some("h1:GjEARlvI9ZRwJb3sg2/BoYR7rAMxH0vFx18EcaZYujE="),
    },
    package: "go.etcd.io/etcd/server/v3",
    estimate: Duration::from_secs(60),
};

pub(crate) const KWOK: StockProgram = StockProgram {
    name: "kwok",
    module: Module {
        path: "sigs.k8s.io/kwok",
        version: "v0.8.0",
        sum: Some("h1:OTIOTwgROqPMovcTwxICx2eYQ4AwLpSx5EpjbDKF4SQ="),
    },
    package: "sigs.k8s.io/kwok/cmd/kwok",
    estimate: Duration::from_mins(2),
};

pub(crate) const KWOKCTL: StockProgram =
    StockProgram { name: "kwokctl", package: "sigs.k8s.io/kwok/cmd/kwokctl", ..KWOK };

pub(crate) const KIND: StockProgram = StockProgram {
    name: "kind",
    module: Module {
        path: "sigs.k8s.io/kind",
        version: "v0.31.0",
        sum: Some("h1:UcT4nzm+YM7YEbqiAKECk+b6dsvc/HRZZu9U0FolL1g="),
    },
    package: "sigs.k8s.io/kind",
    estimate: Duration::from_secs(30),
};

impl StockProgram {
    pub(crate) fn key(&self) -> Key {
        let recipe = go::recipe([self.package.as_bytes()]);
        Key { tool: self.name, version: self.module.version.to_owned(), recipe }
    }

    pub(crate) fn get(&self, cache: &Cache) -> Result<Program, Error> {
        let key = self.key();
        let folder = cache.ensure(&key, self.estimate, |job| {
            let go = Go::find(job)?;
            let source = go.download(self.module)?;
            let target = Target { name: self.name, package: self.package, ..Target::default() };
            go.build(&source, self.module.version, &target).map(drop)
        })?;
        Ok(Program { path: folder.join(self.name), args: Vec::new(), version: key.version })
    }
}
