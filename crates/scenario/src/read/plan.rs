//! Reads one variant, section by section.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_documents::tree::{Node, require};
use churnlab_documents::{Result, limits};
use churnlab_k8s::format_duration;
use churnlab_plan::{CloudPlan, Criteria, Identity, KarpenterPlan, Operand, Plan, Step};
use indexmap::IndexSet;
use jiff::Timestamp;

use super::class_history::NodeClasses;
use super::cloud::{Cloud, provider};
use super::conditions::Setting;
use super::library::Library;
use super::load::load;
use super::load_state::Loads;
use super::reader::{Mention, Reader};
use super::variants::Variant;
use super::vars::Vars;
use super::{Overrides, aws_cloud, edits, left_out, versions};

pub(super) fn read(
    library: &mut Library,
    variant: &Variant,
    variants: &[&str],
    overrides: &Overrides,
) -> Result<Plan> {
    let mut vars = Vars::read(&variant.merged("vars"), overrides)?;
    let seed = variant.all("seed").pop().map(|seed| vars.resolve(seed)?.whole()).transpose()?;
    let mut karpenter = versions::karpenter(&vars.resolve(&variant.merged("karpenter"))?)?;
    let mut cloud = vars.resolve(&variant.merged("cloud"))?;
    if provider(&cloud, library.author)?.profile().reads_ec2 {
        aws_cloud::share_overhead(&mut cloud, &mut karpenter)?;
    }
    let cloud = Cloud::read(library, cloud)?;
    let mut reader = Reader {
        library,
        variants,
        edits: edits::read(&variant.all("patch"), &variant.all("omit"), &mut vars)?,
        vars,
        seed: seed.unwrap_or(0),
        draws: 0,
        flavors: BTreeSet::new(),
        cloud,
        node_classes: NodeClasses::default(),
        applied: BTreeSet::new(),

        reserved_volumes: BTreeMap::new(),
        phases: Vec::new(),
        recorded_start: None,
        load: Loads::scaled_by(overrides.scale_load.unwrap_or(1.0)),
        skipped: BTreeMap::new(),
        has_symptom: false,
        mentions: Vec::new(),
        notices: IndexSet::new(),
        doubts: Vec::new(),
    };
    if reader.library.author.is_some() && karpenter.version != "latest" {
        reader.notice(
            "`karpenter.version` has no effect, as the provider's go.mod chooses Karpenter".into(),
        );
    }
    let mut plan = reader.plan(variant, karpenter)?;
    reader.finish_load(&mut plan);
    reader.doubt_architectures(&plan);
    reader.note_idle_requirements(&mut plan);
    reader.drop_unchoosable(&mut plan);
    reader
        .library
        .spend(reader.vars.added_bytes / limits::BYTES_PER_VALUE, &variant.layers[0].at)?;
    reader.check_edits()?;
    reader.check_mentions()?;
    reader.check_variables(variant)?;
    plan.doubts = reader.doubts;
    plan.notices = reader.notices.into_iter().collect();
    reader.library.used_variables.append(&mut reader.vars.used);
    Ok(plan)
}

impl Reader<'_, '_> {
    fn plan(&mut self, variant: &Variant, karpenter: KarpenterPlan) -> Result<Plan> {
        let descriptions =
            variant.all("description").into_iter().map(|text| Ok(text.str()?.trim()));
        let descriptions = descriptions.collect::<Result<Vec<_>>>()?;
        let mut section = |key| self.vars.resolve(&variant.merged(key));
        let kubernetes = versions::kubernetes(&section("kubernetes")?)?;
        let (pods, symptom) = (section("pods")?, section("symptom")?);
        let start = variant.all("start").pop().map(|it| start_time(&self.vars.resolve(it)?));
        let start = start.transpose()?;
        self.has_symptom =
            symptom.items().iter().any(|item| item.entries().is_ok_and(|map| map.len() > 0));

        self.note_cloud()?;
        let faults = self.armed_faults()?;
        self.node_classes.is_closed =
            variant.layers[0].read("abridged", Node::flag)?.unwrap_or(false);
        let missing = self.last(variant, "missingNodeClasses")?;
        self.node_classes.missing = missing.iter().map(Node::domain).collect::<Result<_>>()?;
        let mut setup = Vec::new();
        for manifests in variant.all("setup") {
            setup.extend(self.manifests(manifests)?);
        }
        self.apply_node_classes()?;
        let cloud = CloudPlan { faults, ..self.cloud.plan.clone() };
        let (nodes, layout) = (self.last(variant, "nodes")?, self.last(variant, "layout")?);
        let (nodes, layout) = (self.fixed_nodes(&nodes)?, self.layout(&layout, &setup)?);
        self.node_classes.begin(&layout, &cloud);
        let timeline = variant.all("steps").pop();
        let at_first = self.vars.resolve(&variant.merged("load"))?;
        let opening = load(self, &at_first)?.into_iter();
        let mut steps: Vec<_> =
            opening.map(|action| Step { action, origin: at_first.at.origin() }).collect();
        steps.extend(self.steps(timeline.map_or(&[], Node::items))?);
        if let Some((own, recorded)) = start.zip(self.recorded_start).filter(|(a, b)| a != b) {
            self.notice(format!("the run starts at its `start`, {own}, and not at the recording's first time, {recorded}"));
        }
        let unknowns = self.last(variant, "unknowns")?;
        let unknowns = unknowns.iter().map(Node::text).collect::<Result<Vec<_>>>()?;
        unknowns.iter().for_each(|unknown| self.note_unknown(unknown));
        self.notices.extend(left_out::notice(&left_out::read(variant.layers[0])?));
        let plan = Plan {
            identity: Identity::default(),
            variant: variant.name.clone(),
            description: (!descriptions.is_empty()).then(|| descriptions.join(" ")),
            coordinates: variant.coordinates.clone(),
            change: variant.change(),
            twins: variant.twins.clone(),
            vars: self.vars.values(),
            seed: self.seed,
            start: start.or(self.recorded_start),
            karpenter,
            kubernetes,
            cloud,
            nodes,
            layout,
            pods: self.pod_life(&pods)?,
            setup,
            missing_classes: self.missing_classes(),
            steps,
            criteria: self.criteria(variant, &symptom)?,
            unknowns,
            doubts: Vec::new(),
            to_validate: Vec::new(),
            notices: Vec::new(),
        };
        match timeline {
            Some(timeline) if plan.duration() > limits::LAB_TIME => {
                let (length, limit) =
                    (format_duration(plan.duration()), format_duration(limits::LAB_TIME));
                Err(timeline
                    .error(format!("these steps may take {length}, over the limit of {limit}")))
            }
            _ => Ok(plan),
        }
    }

    /// The items of a list that each layer replaces.
    fn last(&mut self, variant: &Variant, key: &str) -> Result<Vec<Node>> {
        let items = variant.all(key).pop().map_or(&[][..], Node::items);
        items.iter().map(|item| self.vars.resolve(item)).collect()
    }

    fn criteria(&mut self, variant: &Variant, symptom: &Node) -> Result<Criteria> {
        let symptom = self.conditions(symptom, Setting::Symptom)?;
        let mut expect = Vec::new();
        let itself = Operand::Variant(variant.name.clone());
        for (depth, layer) in variant.layers.iter().enumerate() {
            if layer.has_null("expect") {
                expect.clear();
            }
            let Some(written) = layer.get("expect") else { continue };
            let written = self.vars.resolve(written)?;
            let mut conditions = self.conditions(&written, Setting::End)?;
            if depth > 0 && conditions.iter().any(|condition| condition.operand == itself) {
                return Err(written.error("this compares the variant with itself"));
            }
            // What every variant must be, next to the baseline, says nothing of the baseline.
            conditions.retain(|condition| condition.operand != itself);
            expect.extend(conditions);
        }
        Ok(Criteria { symptom, expect })
    }

    fn check_mentions(&mut self) -> Result<()> {
        let (pools, flavors) = (self.pools(), Vec::from_iter(&self.flavors));
        let mut notices = Vec::new();
        for (mention, at) in &self.mentions {
            match mention {
                Mention::Pool(name) => require(at, "NodePool", name, &pools)?,
                Mention::Flavor(name) => require(at, "offered flavor", name, &flavors)?,
                Mention::Workload(target) => self.require_target(target, at)?,
                Mention::Counted(target) if self.require_target(target, at).is_ok() => {}
                Mention::Counted(target) => notices.push(format!(
                    "{}: this counts `{target}`, which no manifest makes",
                    at.origin()
                )),
            }
        }
        self.notices.extend(notices);
        Ok(())
    }

    /// A variant's variable that is new and unused is a misspelt override.
    fn check_variables(&self, variant: &Variant) -> Result<()> {
        let declared = variant.layers[0].read("vars", Node::entries)?.into_iter().flatten();
        let known: Vec<_> = declared.map(|entry| &entry.key).chain(&self.vars.used).collect();
        for layer in &variant.layers[1..] {
            for entry in layer.read("vars", Node::entries)?.into_iter().flatten() {
                require(&entry.at, "variable", &entry.key, &known)?;
            }
        }
        Ok(())
    }
}

fn start_time(node: &Node) -> Result<Timestamp> {
    churnlab_plan::start::parse(node.str()?)
        .ok_or_else(|| node.expected("a time in UTC, such as 10:00, Tue 10:00 or 2026-03-03 10:00"))
}
