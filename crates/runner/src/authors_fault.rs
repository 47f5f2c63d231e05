//! Tells the failures of an author's own provider from the lab's. They are bad input, and are told in its words.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use churnlab_cluster::Error as ClusterError;

use crate::Error;
use crate::lab::Lab;

const ORIGIN: &str = "--provider";

impl Lab<'_> {
    pub(crate) fn runs_authors_provider(&self) -> bool {
        self.plan.cloud.provider.profile().is_custom()
    }

    /// A provider that ended by itself. A signal comes from elsewhere.
    pub(crate) fn blame_exit(&self, error: Error) -> Error {
        if let Error::Cluster(ClusterError::Exited { how, log, last_words, .. }) = &error
            && self.runs_authors_provider()
            && *log == self.cluster.karpenter_log()
            && !how.contains("signal")
        {
            return failure(&format!("the provider {how}"), last_words.clone(), log);
        }
        error
    }

    pub(crate) fn blame_crd(&self, error: kube::Error) -> Error {
        if let kube::Error::Api(status) = &error
            && self.runs_authors_provider()
            && status.code < 500
        {
            let (origin, what) = (ORIGIN.to_owned(), "a CRD".to_owned());
            return Error::Refused { origin, what, message: status.message.clone() };
        }
        Error::api("install a CRD")(error)
    }

    /// For a wait on something that only the provider does.
    pub(crate) fn blame_timeout(&self, error: Error) -> Error {
        if let Error::Cluster(timeout @ ClusterError::TimedOut { .. }) = &error
            && self.runs_authors_provider()
        {
            let log = self.cluster.karpenter_log();
            return failure(&timeout.to_string(), last_error(&log), &log);
        }
        error
    }
}

fn failure(what: &str, words: Option<String>, log: &Path) -> Error {
    let words = words.map(|words| format!(" and says: {words:.600}")).unwrap_or_default();
    Error::unusable(ORIGIN, format!("{what}; its log is {}{words}", log.display()))
}

fn last_error(log: &Path) -> Option<String> {
    let lines = BufReader::new(File::open(log).ok()?).lines().map_while(Result::ok);
    lines.filter(|line| line.contains(r#""level":"ERROR""#)).last()
}
