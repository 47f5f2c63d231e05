//! The levers of one object, as the table of fields gives them.

use std::time::Duration;

use churnlab_fields::{Field, Freedom, HONOURED_ANNOTATIONS, Treatment, Type, record};
use churnlab_k8s::format_duration;
use churnlab_k8s::labels::{ARCH, CAPACITY_TYPE};
use churnlab_plan::ObjectRef;
use churnlab_text::REDACTED;
use serde_json::{Value, json};

use super::lever::{Edit, Lever, Reach};
use super::path::Path;
use super::values;

/// A longer list of values is narrowed by halves, and not value by value.
const FEW_VALUES: usize = 4;

pub(super) fn levers(object: &ObjectRef, whole: &Value, horizon: Duration) -> Vec<Lever> {
    let mut walk = Walk { object, whole, horizon, levers: Vec::new() };
    walk.record(&object.kind, whole, &Place::default());
    walk.levers
}

struct Walk<'a> {
    object: &'a ObjectRef,
    whole: &'a Value,
    horizon: Duration,
    levers: Vec<Lever>,
}

#[derive(Clone, Default)]
struct Place {
    path: Path,
    /// This goes in its place, as it would be left empty, and an empty term selects nothing.
    emptied: Option<Path>,
    /// Only what is written here may change.
    is_written_only: bool,
    /// These defaults must be written out before anything here can be.
    groundwork: Vec<(Path, Value)>,
}

impl Place {
    /// `takes_parent` says that the part is all that this place holds, and that the place may go with it.
    fn inner(&self, path: Path, takes_parent: bool) -> Self {
        let emptied = takes_parent.then(|| self.emptied.as_ref().unwrap_or(&self.path).clone());
        Self { path, emptied, ..self.clone() }
    }
}

impl Walk<'_> {
    fn record(&mut self, name: &str, value: &Value, place: &Place) {
        let rows = record(name);
        // An import may have dropped fields that the real object has, so only a record without such rows is known to be empty.
        let is_all_known = rows.iter().all(|row| row.treatment == Treatment::Honoured);
        let has_one_field = value.as_object().is_some_and(|fields| fields.len() == 1);
        for field in rows.iter().filter(|field| is_lever(field, &value[field.name])) {
            let may_go = field.freedom != Freedom::Required;
            let mut inner =
                place.inner(place.path.key(field.name), is_all_known && has_one_field && may_go);
            inner.is_written_only |= field.freedom == Freedom::Written;
            let needed = rows.iter().filter(|row| {
                value.is_null() && row.freedom == Freedom::Required && row.name != field.name
            });
            inner.groundwork.extend(
                needed.filter_map(|row| Some((place.path.key(row.name), row.default.clone()?))),
            );
            let written = &value[field.name];
            if !written.is_null() {
                self.written(field, written, &inner);
            } else if !inner.is_written_only {
                self.unwritten(field, !value.is_null(), &inner);
            }
        }
    }

    fn unwritten(&mut self, field: &Field, has_record: bool, place: &Place) {
        match (&field.of, &field.default) {
            (Type::Record(name), _) => self.record(name, &Value::Null, place),
            (Type::List(_), Some(default)) => {
                let mut place = place.clone();
                place.groundwork.push((place.path.clone(), default.clone()));
                let items = default.as_array().into_iter().flatten().enumerate();
                for (index, item) in items {
                    let inner = place.inner(place.path.item(index), false);
                    self.record(field.of.record().unwrap_or_default(), item, &inner);
                }
            }
            (Type::OneOf(_) | Type::Duration, Some(default)) => self.vary(field, default, place),
            (Type::OneOf(_), None) if has_record => self.vary(field, &Value::Null, place),
            (Type::Duration, None) if has_record => {
                let minutes = (self.horizon.as_secs() / 240).clamp(1, 60);
                let to = json!(format_duration(Duration::from_mins(minutes)));
                self.add(place, &Value::Null, to, Reach::Switch);
            }
            _ => {}
        }
    }

    fn written(&mut self, field: &Field, value: &Value, place: &Place) {
        let may_go = field.freedom != Freedom::Required;
        match &field.of {
            _ if field.is_secret => self.add(place, &json!(REDACTED), Value::Null, Reach::Removal),
            _ if field.treatment == Treatment::Untested => self.remove(place, value),
            Type::Record(name) => self.record(name, value, place),
            Type::Map(entry) => self.entries(field, entry, value, place),
            Type::List(item) if item.record().is_some() => self.items(field, value, place),
            Type::List(_) if may_go => self.remove(place, value),
            Type::List(_) => self.narrow(value, place),
            Type::Text
            | Type::Integer
            | Type::Flag
            | Type::Quantity
            | Type::Duration
            | Type::Cron
            | Type::CountOrShare
            | Type::Range { .. }
            | Type::OneOf(_)
            | Type::Any => {
                let has_few_values = matches!(field.of, Type::Flag | Type::OneOf(_));
                match &field.default {
                    Some(default) if default == value || has_few_values => {}
                    Some(default) if !may_go => {
                        self.add(place, value, default.clone(), Reach::Field)
                    }
                    _ if may_go && !has_few_values && field.name != "duration" => {
                        self.remove(place, value)
                    }
                    _ => {}
                }
                self.vary(field, value, place);
            }
        }
    }

    fn vary(&mut self, field: &Field, value: &Value, place: &Place) {
        let mut others = values::others(&field.of, value, self.horizon);
        // The durations that have a default are Karpenter's timers, which can be turned off.
        let is_timer = field.of == Type::Duration && field.default.is_some();
        let runs_out = values::duration(value).is_some_and(|length| length < self.horizon);
        others.extend((is_timer && runs_out).then(|| json!("Never")));
        for to in others {
            let turns_off = to == "Never" && is_timer
                || to == "WhenEmpty"
                || field.name == "nodes" && (to == "0" || to == "0%");
            self.add(place, value, to, if turns_off { Reach::Switch } else { Reach::Field });
        }
    }

    fn entries(&mut self, field: &Field, of: &Type, map: &Value, place: &Place) {
        let is_request = place.path.keys().any(|key| key == "resources");
        for (key, value) in map.as_object().into_iter().flatten() {
            if field.name == "annotations" && !HONOURED_ANNOTATIONS.contains(&key.as_str()) {
                continue;
            }
            let inner = place.inner(place.path.key(key), false);
            if !is_request {
                self.remove(&inner, value);
            } else if field.name == "limits" {
                // A limit decides where a pod fits only if it stands in for a request.
                continue;
            }
            for to in values::others(of, value, self.horizon) {
                let reach = match (is_request, values::quantity(&to) > values::quantity(value)) {
                    (false, _) => Reach::Field,
                    (true, true) => Reach::MoreResources,
                    (true, false) => Reach::FewerResources,
                };
                self.add(&inner, value, to, reach);
            }
        }
    }

    fn items(&mut self, field: &Field, list: &Value, place: &Place) {
        let (name, may_go) =
            (field.of.record().unwrap_or_default(), field.freedom != Freedom::Required);
        // A patch merges the items that have names, and so cannot take one away.
        let are_named = record(name).iter().any(|row| row.name == "name");
        if are_named && may_go {
            return self.remove(place, list);
        }
        let items = list.as_array().map_or(&[][..], Vec::as_slice);
        for (index, item) in items.iter().enumerate() {
            let inner = place.inner(place.path.item(index), may_go && items.len() == 1);
            if !are_named {
                self.remove(&inner, item);
            }
            self.record(name, item, &inner);
        }
    }

    fn narrow(&mut self, list: &Value, place: &Place) {
        let Some(all) = list.as_array().filter(|all| all.len() > 1) else { return };
        let size = if all.len() > FEW_VALUES { all.len().div_ceil(2) } else { 1 };
        for dropped in all.chunks(size) {
            let kept = all.iter().filter(|value| !dropped.contains(value)).cloned().collect();
            self.add(place, list, kept, Reach::Choice);
        }
    }

    fn remove(&mut self, place: &Place, value: &Value) {
        // A workload may not bear interruptions, or have an image for another architecture, and no run would show that.
        let keys = [value["key"].as_str(), place.path.keys().next_back()];
        let is_bold = keys.into_iter().flatten().any(|key| [CAPACITY_TYPE, ARCH].contains(&key));
        self.add(place, value, Value::Null, if is_bold { Reach::Choice } else { Reach::Field });
    }

    fn add(&mut self, place: &Place, from: &Value, to: Value, reach: Reach) {
        let (object, path) = (self.object, &place.path);
        let set = |path: &Path, to: &Value| Edit::Set {
            object: object.clone(),
            path: path.clone(),
            to: to.clone(),
        };
        let own = set(place.emptied.as_ref().filter(|_| to.is_null()).unwrap_or(path), &to);
        let edits: Vec<_> =
            place.groundwork.iter().map(|(path, to)| set(path, to)).chain([own]).collect();
        // The only expression of a term, and the term itself, go in the same way. The inner one says more.
        self.levers.retain(|lever| lever.edits != edits);
        let delay = values::duration(&to)
            .filter(|length| values::duration(from).is_some_and(|now| now < *length));
        let lever = Lever::setting(object, self.whole, path, to, reach).was(from.clone());
        self.levers.push(Lever { edits, delay, ..lever });
    }
}

/// An untested field reaches the real controllers all the same, so it is worth removing where it could keep a pod from a node.
fn is_lever(field: &Field, value: &Value) -> bool {
    let matters = match field.treatment {
        Treatment::Honoured => true,
        Treatment::Untested => field.decides_fit && !value.is_null(),
        Treatment::Harmless => false,
    };
    matters && field.freedom != Freedom::Given
}
