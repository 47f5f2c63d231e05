//! IAM's instance profiles. Every role exists.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::wire::{Refusal, Reply, items, text};

#[derive(Clone, Default)]
pub(super) struct Profiles {
    by_name: BTreeMap<String, Value>,
    /// Those that classes name by `instanceProfile`.
    users: BTreeSet<String>,
}

pub(super) fn role(request: &Value) -> Value {
    json!({"Role": {"RoleName": request["RoleName"], "Path": "/"}})
}

fn name(request: &Value) -> &str {
    text(&request["InstanceProfileName"])
}

impl Profiles {
    pub(super) fn new(classes: &[&Value]) -> Self {
        let named = classes.iter().filter_map(|class| class["spec"]["instanceProfile"].as_str());
        Self { users: named.map(str::to_owned).collect(), ..Self::default() }
    }

    pub(super) fn restore(&mut self, saved: Self) {
        self.by_name = saved.by_name;
    }

    fn find(&mut self, request: &Value) -> Result<&mut Value, Refusal> {
        let missing = || {
            Refusal::new(
                "NoSuchEntity",
                format!("Instance Profile {} cannot be found.", name(request)),
            )
        };
        self.by_name.get_mut(name(request)).ok_or_else(missing)
    }

    pub(super) fn get(&mut self, request: &Value) -> Reply {
        // One that a class names by `instanceProfile` was made by its user. The provider's own hold a `_`.
        let is_users = self.users.contains(name(request)) || !name(request).contains('_');
        if is_users && !self.by_name.contains_key(name(request)) {
            return Ok(
                json!({"InstanceProfile": {"InstanceProfileName": name(request), "Roles": [{"RoleName": name(request)}]}}),
            );
        }
        Ok(json!({"InstanceProfile": self.find(request)?}))
    }

    pub(super) fn list(&self, request: &Value) -> Value {
        let under = self
            .by_name
            .values()
            .filter(|it| text(&it["Path"]).starts_with(text(&request["PathPrefix"])));
        json!({"InstanceProfiles": Vec::from_iter(under), "IsTruncated": false})
    }

    pub(super) fn create(&mut self, request: &Value) -> Reply {
        if self.by_name.contains_key(name(request)) {
            return Err(Refusal::new("EntityAlreadyExists", format!("{} exists", name(request))));
        }
        let profile = json!({
            "InstanceProfileName": name(request),
            "Path": request["Path"].as_str().unwrap_or("/"),
            "Tags": items(&request["Tags"]),
            "Roles": [],
        });
        self.by_name.insert(name(request).to_owned(), profile.clone());
        Ok(json!({"InstanceProfile": profile}))
    }

    pub(super) fn delete(&mut self, request: &Value) -> Reply {
        if !items(&self.find(request)?["Roles"]).is_empty() {
            return Err(Refusal::new("DeleteConflict", "the instance profile still has a role"));
        }
        self.by_name.remove(name(request));
        Ok(json!({}))
    }

    pub(super) fn add_role(&mut self, request: &Value) -> Reply {
        let roles = &mut self.find(request)?["Roles"];
        if !items(roles).is_empty() {
            return Err(Refusal::new("LimitExceeded", "an instance profile holds one role"));
        }
        *roles = json!([role(request)["Role"]]);
        Ok(json!({}))
    }

    pub(super) fn remove_role(&mut self, request: &Value) -> Reply {
        self.find(request)?["Roles"] = json!([]);
        Ok(json!({}))
    }
}
