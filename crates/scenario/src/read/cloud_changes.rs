//! Follows the cloud through a variant, as its steps change it.

use churnlab_documents::Result;
use churnlab_documents::tree::{Lists, Node};
use churnlab_plan::CloudPlan;

use super::cloud::{Cloud, mixed_currencies};
use super::reader::{Mention, Reader};

impl Reader<'_, '_> {
    /// Records the names that the cloud, as it now is, offers and relies on.
    pub(super) fn note_cloud(&mut self) -> Result<()> {
        self.flavors.extend(self.cloud.flavors().map(|flavor| flavor.name.clone()));
        let Cloud { node, source, plan } = &self.cloud;
        let mut notices: Vec<_> = plan.foreign_prices.iter().map(ToString::to_string).collect();
        notices.extend(source.catalog.iter().flat_map(|it| it.notices()).cloned());
        notices.extend(source.market.account_for_spot(node, &Vec::from_iter(plan.all_flavors()))?);
        notices.extend(source.market.quotes.notice());
        notices.into_iter().for_each(|notice| self.notice(notice));
        for pool in self.cloud.node.read("pools", Node::entries)?.into_iter().flatten() {
            self.mentions.push((Mention::Pool(pool.key.clone()), pool.at.clone()));
        }
        Ok(())
    }

    pub(super) fn change_cloud(&mut self, change: &Node) -> Result<CloudPlan> {
        let reads_ec2 = self.cloud.plan.provider.profile().reads_ec2;
        for entry in change.entries()? {
            match entry.key.as_str() {
                "provider" | "patches" => {
                    return Err(entry.at.error("this cannot change in mid-run"));
                }
                "vmMemoryOverheadPercent" if reads_ec2 => {
                    return Err(entry
                        .at
                        .error("with `provider: aws`, this cannot change in mid-run"));
                }
                "flavors" | "catalog" | "zones" | "prices" | "spotPrices" | "spotDiscount"
                    if reads_ec2 =>
                {
                    self.notice("the AWS provider reads types and prices when it starts and every 12 hours, so it sees a `cloud` step's only then".to_owned());
                }
                "faults" => return Err(entry.at.error("in mid-run, use a `fault` step")),
                _ => {}
            }
        }
        let mut node = self.cloud.node.clone();
        node.merge(change, Lists::Replace);
        let before = self.cloud.plan.currency.take();
        self.cloud = Cloud::read(self.library, node)?;
        if let Some(notice) = mixed_currencies([&before, &self.cloud.plan.currency]) {
            self.notice(format!("{}: {notice}", change.at.origin()));
        }
        self.apply_node_classes()?;
        self.note_cloud()?;
        Ok(self.cloud.plan.clone())
    }
}
