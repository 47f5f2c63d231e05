//! Holds a change against today, and against its base if it has one: what to apply, what to delete, and what is not tested.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_documents::tree::Node;
use churnlab_fields::{KindUse, Untested};
use churnlab_k8s::autoscaler::{AUTOSCALER, TO_ZERO};
use churnlab_k8s::kinds::{Kind, Size, is_node_class, pods_at_once, workload};
use churnlab_k8s::labels::Labels;
use churnlab_k8s::{ABSENT_DRIVER, format_duration};
use churnlab_plan::whatif::{Importer, PERIODIC, USUAL_JOB, Unchanged};
use churnlab_plan::{Doubt, Manifest, ObjectRef, Plan, PodBehaviour, PodRule};
use churnlab_text::listed;
use serde_json::{Value, json};

use super::controller::Restart;
use super::documents::{Document, Documents};
use super::doubts::{QUOTA, SHOWN};
use super::patches::Patches;
use super::today::Today;
use super::{carry, doubts, references, unreached};

const READ_AT_START: [&str; 2] = ["patches", "vmMemoryOverheadPercent"];

pub(super) struct Comparison<'a> {
    pub(super) today: &'a Today<'a>,
    pub(super) base: Option<&'a Documents>,
    pub(super) head: &'a Documents,
    pub(super) importer: Importer,
}

#[derive(Default)]
pub(super) struct Delta {
    pub(super) applied: Vec<Node>,
    pub(super) doubts: Vec<Doubt>,
    to_validate: Vec<Manifest>,
    notices: Vec<String>,
    changed: Vec<ObjectRef>,
    added: Vec<ObjectRef>,
    deleted: Vec<ObjectRef>,
    /// How many of `changed` differ from today's in no field that the lab honours.
    marked_only: usize,
    restart: Option<Restart>,
    /// The keys to merge into the `cloud` section.
    cloud: Option<Value>,
}

impl Comparison<'_> {
    pub(super) fn delta(&self, patches: Patches) -> churnlab_documents::Result<Delta> {
        let Patches { deleted, restart, cloud } = patches;
        let doubts = restart.iter().flat_map(|restart| restart.doubts.clone()).collect();
        let cloud = cloud.map(|section| section.to_json());
        let mut delta = Delta { doubts, restart, cloud, ..Delta::default() };
        deleted.iter().for_each(|name| self.delete(name, &self.today.objects[name], &mut delta));
        for (name, document) in &self.head.objects {
            let base = self.base.and_then(|base| base.objects.get(name));
            if base.is_none_or(|base| base.object != document.object) {
                document.check(base)?;
                let patched = self.today.objects.get(name).filter(|_| document.is_patched);
                self.compare(name, document, patched.or(base.map(|base| &base.object)), &mut delta);
            }
        }
        let gone = self.base.iter().flat_map(|base| &base.objects);
        for (name, document) in gone.filter(|(name, _)| !self.head.objects.contains_key(name)) {
            self.delete(name, &document.object, &mut delta);
        }
        self.note_others(&mut delta);
        delta.notices.extend(self.absent());
        Ok(delta)
    }

    fn compare(
        &self,
        name: &ObjectRef,
        document: &Document,
        base: Option<&Value>,
        delta: &mut Delta,
    ) {
        let (head, today) = (&document.object, self.today.objects.get(name));
        let marks = match base {
            Some(base) => marks_of(base),
            None => self.today.untested(name),
        };
        // An earlier import kept only a mark of each autoscaler.
        if name.kind == AUTOSCALER
            && let Some(mark) = marks.get(Untested::WHOLE)
        {
            let doubt = || doubts::of_kind(name, false);
            return delta.doubts.extend((*mark != Untested::whole(head)).then(doubt));
        }
        let (usage, untested) = (churnlab_fields::use_of(head), churnlab_fields::untested(head));
        delta.doubts.extend(doubts::of_untested(
            name,
            usage,
            &untested,
            &marks,
            self.base.is_some(),
        ));
        if usage != KindUse::Listed {
            delta.doubts.extend(self.settings_doubt(name, base, Some(head)));
            let is_cut = usage == KindUse::Harmless || self.today.is_abridged && name.kind != QUOTA;
            if !is_cut && marks != marks_of(head) {
                delta.apply(name, document, head, today.is_some());
            } else if usage == KindUse::Harmless && Kind::find(&name.kind).is_some() {
                delta.validate(document);
            }
            return;
        }
        delta.validate(document);
        let new =
            if document.is_patched { head.clone() } else { self.as_applied(name, head, base) };
        if today.is_some_and(|today| self.stays(today, &new)) {
            return;
        }
        if let Some(doubt) = doubts::of_autoscaler(name, &self.today.answered, &new, base.or(today))
        {
            return delta.doubts.push(doubt);
        }
        delta.doubts.extend(match today {
            Some(today) => doubts::of_demand(name, &untested, [today, &new], &marks),
            None => self.namesake_doubt(name),
        });
        let unreached = [
            unreached::of_admission(name, self.today, [today, Some(&new)]),
            unreached::of_pods_to_come(name, [today, Some(&new)]),
            unreached::of_startup_taints(name, self.today, &new),
            unreached::of_user_data(name, base.or(today), head),
            unreached::of_privileges(name, self.today, base, head),
            self.base.and_then(|base| references::of_account(name, [base, self.head])),
        ];
        delta.doubts.extend(unreached.into_iter().flatten());
        if let Some(restart) = self.restart(name, head, base, &new) {
            delta.doubts.extend(restart.doubts.iter().cloned());
            delta.restart = Some(restart);
        }
        delta.marked_only +=
            usize::from(today.is_some_and(|today| unmarked(today) == unmarked(&new)));
        delta.apply(name, document, &new, today.is_some());
    }

    /// Karpenter may take its variables from a ConfigMap or a Secret, which are otherwise harmless.
    fn settings_doubt(
        &self,
        name: &ObjectRef,
        base: Option<&Value>,
        head: Option<&Value>,
    ) -> Option<Doubt> {
        let [before, after] = [base, head].map(|object| {
            let maps = object
                .into_iter()
                .flat_map(|object| ["data", "stringData"].map(|key| object[key].as_object()));
            let entries = maps.flatten().flatten();
            entries
                .filter(|(key, _)| churnlab_fields::options::is_karpenter_variable(key))
                .collect::<BTreeMap<_, _>>()
        });
        // An application may have variables of the same names.
        (before != after && self.is_karpenters(name)).then(|| doubts::of_settings_apart(name))
    }

    /// Its Deployment says what it needs. The manifests may lack that Deployment, so a name counts too.
    fn is_karpenters(&self, name: &ObjectRef) -> bool {
        let all = self.base.into_iter().chain([self.head]).flat_map(|set| &set.objects);
        let mut users = all.filter(|(user, it)| references::needs(user, &it.object).contains(name));
        let provider = self.today.plan.cloud.provider;
        name.name.contains("karpenter")
            || name.namespace.as_deref() == Some("karpenter")
            || users.any(|(_, user)| (self.importer.karpenter_of)(&user.object, provider).is_some())
    }

    /// None unless the object is Karpenter's own Deployment.
    fn restart(
        &self,
        name: &ObjectRef,
        head: &Value,
        base: Option<&Value>,
        new: &Value,
    ) -> Option<Restart> {
        let read = |object| (self.importer.karpenter_of)(object, self.today.plan.cloud.provider);
        let (wanted, today) = (read(head)?, self.today.objects.get(name));
        let is_same_pod =
            today.is_some_and(|today| today["spec"]["template"] == new["spec"]["template"]);
        let mut restart = if is_same_pod {
            Restart::default()
        } else {
            Restart::of(name, self.today, base.and_then(read).as_ref(), &wanted)
        };
        if pods_at_once(new) == 0 && today.is_some_and(|today| pods_at_once(today) > 0) {
            restart.doubts.push(doubts::of_stopped_karpenter(name));
        }
        Some(restart)
    }

    /// The object as the cluster gets it.
    fn as_applied(&self, name: &ObjectRef, head: &Value, base: Option<&Value>) -> Value {
        let kept = |whole: &Value| {
            let abridged = self.today.is_abridged.then(|| (self.importer.abridge)(whole));
            abridged.flatten().unwrap_or_else(|| whole.clone())
        };
        let mut new = kept(head);
        let Some(today) = self.today.objects.get(name) else {
            if name.kind == "CronJob"
                && let Some(pod) = new.pointer_mut("/spec/jobTemplate/spec/template")
            {
                pod["metadata"]["labels"][PERIODIC] = "true".into();
            }
            return new;
        };
        let head = new.clone();
        carry::replicas(&mut new, today);
        if self.today.is_abridged {
            carry::what_an_import_made(&mut new, today, &self.today.untested(name));
        }
        if let Some(base) = base {
            carry::unchanged_parts(&mut new, today, [&kept(base), &head]);
        }
        new
    }

    /// Whether applying the object would leave today's as it is.
    fn stays(&self, today: &Value, new: &Value) -> bool {
        let kind = today["kind"].as_str().unwrap_or_default();
        // An import makes these anew, and no field of theirs that moves a pod can ever change.
        let is_remade = kind == "PersistentVolumeClaim" || today["provisioner"] == ABSENT_DRIVER;
        self.today.is_abridged && is_remade
            || !self.today.has_edited(today) && comparable(today, kind) == comparable(new, kind)
    }

    fn delete(&self, name: &ObjectRef, base: &Value, delta: &mut Delta) {
        let today = self.today.objects.get(name);
        let is_in_the_lab = Kind::find(&name.kind).is_some() || is_node_class(&name.kind);
        match churnlab_fields::use_of(base) {
            KindUse::Harmless => {
                delta.doubts.extend(references::of_deletion(name, self.head));
                return delta.doubts.extend(self.settings_doubt(name, Some(base), None));
            }
            KindUse::Untested { .. } if name.kind == QUOTA => {}
            KindUse::Untested { .. } => delta.doubts.push(doubts::of_kind(name, true)),
            KindUse::Listed if name.kind == "Namespace" => {
                return delta
                    .doubts
                    .extend(doubts::of_namespace(name, self.survivors_in(&name.name)));
            }
            KindUse::Listed if name.kind == AUTOSCALER => {
                if let Some(doubt) = doubts::of_autoscaler(name, &self.today.answered, base, None) {
                    return delta.doubts.push(doubt);
                }
            }
            KindUse::Listed if today.is_none() => match self.namesake_doubt(name) {
                Some(doubt) => delta.doubts.push(doubt),
                None => delta.notices.push(format!("the change deletes {name}, which today lacks")),
            },
            KindUse::Listed => {
                delta.doubts.extend(unreached::of_admission(name, self.today, [today, None]));
                let is_karpenter =
                    (self.importer.karpenter_of)(base, self.today.plan.cloud.provider);
                delta.doubts.extend(is_karpenter.map(|_| doubts::of_stopped_karpenter(name)));
            }
        }
        delta.deleted.extend((today.is_some() && is_in_the_lab).then(|| name.clone()));
    }

    /// Today's workloads in a namespace that the change does not delete by name.
    fn survivors_in(&self, namespace: &str) -> Vec<&ObjectRef> {
        let inside =
            self.today.objects.keys().filter(|name| name.namespace.as_deref() == Some(namespace));
        inside
            .filter(|name| {
                churnlab_k8s::kinds::pod_path(&name.kind).is_some() && !self.deletes(name)
            })
            .collect()
    }

    fn deletes(&self, name: &ObjectRef) -> bool {
        self.base.is_some_and(|base| base.objects.contains_key(name))
            && !self.head.objects.contains_key(name)
    }

    /// A namesake that the same manifests hold, or held, is there on purpose.
    fn namesake_doubt(&self, name: &ObjectRef) -> Option<Doubt> {
        let mut namesakes = self.today.namesakes(name);
        namesakes.retain(|other| !self.head.objects.contains_key(other) && !self.deletes(other));
        (!namesakes.is_empty()).then(|| doubts::of_namesake(name, &namesakes))
    }

    fn note_others(&self, delta: &mut Delta) {
        let Some(base) = self.base else {
            let skipped = |file| format!("{file}: skipped what is not a Kubernetes object");
            return delta.notices.extend(self.head.others.keys().map(skipped));
        };
        let files: BTreeSet<_> = base.others.keys().chain(self.head.others.keys()).collect();
        let changed =
            files.into_iter().filter(|file| base.others.get(*file) != self.head.others.get(*file));
        delta.doubts.extend(changed.map(|file| doubts::of_unrendered(file)));
    }

    /// A set of manifests may well be all of a repository's, from which an object has gone.
    fn absent(&self) -> Option<String> {
        let is_absent = |name: &&ObjectRef| !self.head.objects.contains_key(name);
        let pools = self
            .today
            .objects
            .keys()
            .filter(|name| name.kind == "NodePool" || is_node_class(&name.kind));
        let absent: Vec<_> = pools.filter(is_absent).collect();
        let whole = self.head.objects.values().filter(|document| !document.is_patched);
        (self.base.is_none() && whole.count() > 1 && !absent.is_empty()).then(|| {
            format!(
                "absent from the change, and kept: {}; to delete what is gone, give the manifests as they were with --base",
                listed(absent, SHOWN)
            )
        })
    }
}

fn marks_of(object: &Value) -> BTreeMap<String, String> {
    churnlab_fields::untested(object)
        .into_iter()
        .map(|(path, Untested { mark, .. })| (path, mark))
        .collect()
}

/// What decides whether two versions of an object differ. An object's own labels count only where something selects by them.
fn comparable(object: &Value, kind: &str) -> Value {
    let mut plain = churnlab_fields::plain(object, kind);
    if let Some(fields) = plain.as_object_mut() {
        let is_selected =
            ["Pod", "Namespace", "NodeClaim", "StorageClass", "PersistentVolume"].contains(&kind);
        fields.retain(|key, _| key != "status" && (key != "metadata" || is_selected));
        let to_zero = object["metadata"]["annotations"].get(TO_ZERO);
        fields.extend(to_zero.map(|rules| (TO_ZERO.to_owned(), rules.clone())));
    }
    plain
}

/// What is left of an object without the fields that only replace its pods or nodes.
fn unmarked(object: &Value) -> Value {
    let kind = object["kind"].as_str().unwrap_or_default();
    comparable(&churnlab_fields::honoured(object, kind), kind)
}

impl Delta {
    /// Whether a run could show nothing. Only the API server can judge a field that the lab does not know.
    pub(super) fn is_empty(&self) -> bool {
        let is_known = |manifest: &Manifest| {
            churnlab_fields::use_of(&manifest.object) != KindUse::Listed
                || churnlab_fields::unlisted(&manifest.object).is_empty()
        };
        self.steps("").is_empty() && self.cloud.is_none() && self.to_validate.iter().all(is_known)
    }

    pub(super) fn into_unchanged(self) -> Unchanged {
        Unchanged { doubts: self.doubts, notices: self.notices }
    }

    pub(super) fn changes_jobs(&self) -> bool {
        let mut all = self.changed.iter().chain(&self.added).chain(&self.deleted);
        all.any(|name| {
            workload(&name.kind)
                .is_some_and(|workload| matches!(workload.size, Size::Parallelism(_)))
        })
    }

    /// Whether the change replaces pods or nodes by others that ask for, or offer, just the same.
    pub(super) fn is_plain_rollout(&self) -> bool {
        let restarts = self.restart.as_ref().and_then(Restart::step).is_some();
        self.marked_only == self.changed.len()
            && self.added.is_empty()
            && self.deleted.is_empty()
            && !restarts
            && self.cloud.is_none()
    }

    fn validate(&mut self, document: &Document) {
        let (object, origin) = (document.for_validation(), document.at.origin());
        self.to_validate.push(Manifest { object, origin });
    }

    fn apply(&mut self, name: &ObjectRef, document: &Document, object: &Value, exists: bool) {
        self.applied.push(Node::from_json(&document.at, object));
        if exists { &mut self.changed } else { &mut self.added }.push(name.clone());
    }

    /// The steps that make the change. `given` names the documents of `applied`.
    pub(super) fn steps(&self, given: &str) -> Vec<Value> {
        let restart = self.restart.as_ref().and_then(Restart::step);
        let apply = (!self.applied.is_empty()).then(|| json!({"apply": given}));
        let deletions = self.deleted.iter().map(|name| json!({"delete": name.to_string()}));
        let cloud = self.cloud.as_ref().filter(|_| self.cloud_from_the_start().is_none());
        let cloud = cloud.map(|keys| json!({"cloud": keys}));
        restart.into_iter().chain(cloud).chain(apply).chain(deletions).collect()
    }

    /// Gives the change to the cloud, if it is one that a provider reads only as it starts.
    pub(super) fn cloud_from_the_start(&self) -> Option<&Value> {
        self.cloud.as_ref().filter(|keys| READ_AT_START.iter().any(|key| keys.get(key).is_some()))
    }

    /// Gives the plan that was read from these steps all that they do not say.
    pub(super) fn complete(self, plan: &mut Plan, today: &Plan) {
        plan.description = Some(self.description());
        plan.doubts.extend(self.doubts);
        let guesses = plan.unknowns.iter().filter(|unknown| !today.unknowns.contains(unknown));
        let pool = self.changed.iter().chain(&self.added).find(|name| name.kind == "NodePool");
        plan.doubts.extend(guesses.filter_map(|unknown| Some(doubts::of_guess(pool?, unknown))));
        plan.notices.extend(self.notices);
        plan.to_validate = self.to_validate;
        if plan.pods.default.run.is_none() {
            self.added.iter().for_each(|name| let_jobs_finish(name, plan));
        }
    }

    fn description(&self) -> String {
        let lists = [("Applies", &self.changed), ("Adds", &self.added), ("Deletes", &self.deleted)];
        let filled = lists.into_iter().filter(|(_, names)| !names.is_empty());
        let mut sentences: Vec<_> =
            filled.map(|(verb, names)| format!("{verb} {}.", listed(names, SHOWN))).collect();
        sentences.extend(self.restart.as_ref().and_then(Restart::description));
        let keys = self.cloud.as_ref().and_then(Value::as_object).map(|keys| keys.keys());
        sentences.extend(keys.map(|keys| format!("Changes the cloud's {}.", listed(keys, SHOWN))));
        if sentences.is_empty() {
            return "Changes no object that the lab runs.".to_owned();
        }
        sentences.join(" ")
    }
}

/// A pod runs for ever unless a rule says otherwise, which would fail a new Job at its deadline. The scenario's own rules come first.
fn let_jobs_finish(name: &ObjectRef, plan: &mut Plan) {
    let (of, labels) = match name.kind.as_str() {
        "Job" => (Some(name.clone()), Labels::new()),
        "CronJob" => (None, [(PERIODIC.to_owned(), "true".to_owned())].into()),
        _ => return,
    };
    if plan.pods.rules.iter().all(|rule| (&rule.of, &rule.labels) != (&of, &labels)) {
        let behaviour = PodBehaviour { run: Some(USUAL_JOB), ..plan.pods.default.clone() };
        plan.pods.rules.push(PodRule { of, labels, behaviour, origin: name.to_string() });
    }
    let length = format_duration(USUAL_JOB);
    plan.notices.push(format!(
        "the pods of {name} finish after {length}, unless a rule under `pods` says otherwise"
    ));
}
