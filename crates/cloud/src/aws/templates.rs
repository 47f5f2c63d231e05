//! Launch templates.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use churnlab_k8s::Quantity;
use churnlab_k8s::labels::Labels;
use serde_json::{Value, json};

use super::user_data::{self, Startup, Unreadable};
use super::wire::{
    Refusal, Reply, id_of, items, number, page, passes_tag_filters, tags_for, text, texts,
};

const LONGEST_USER_DATA: usize = 16_384;

#[derive(Clone, Default)]
pub(super) struct Templates {
    by_name: BTreeMap<String, Arc<Template>>,
    made: u64,
}

pub(super) struct Template {
    id: String,
    name: String,
    tags: Labels,
    user_data: Vec<u8>,
    /// The request's `LaunchTemplateData`.
    pub(super) data: Value,
}

impl Templates {
    pub(super) fn named(&self, name: &str) -> Result<&Arc<Template>, Refusal> {
        self.by_name.get(name).ok_or_else(|| {
            Refusal::new(
                "InvalidLaunchTemplateName.NotFoundException",
                format!("there is no launch template {name}"),
            )
        })
    }

    pub(super) fn create(&mut self, request: &Value) -> Reply {
        let (name, data) =
            (text(&request["LaunchTemplateName"]).to_owned(), &request["LaunchTemplateData"]);
        if self.by_name.contains_key(&name) {
            return Err(Refusal::new(
                "InvalidLaunchTemplateName.AlreadyExistsException",
                format!("{name} exists"),
            ));
        }
        let malformed = |why: String| Refusal::new("InvalidUserData.Malformed", why);
        let user_data = BASE64_STANDARD
            .decode(text(&data["UserData"]))
            .map_err(|error| malformed(error.to_string()))?;
        if user_data.len() > LONGEST_USER_DATA {
            return Err(malformed(format!("User data is limited to {LONGEST_USER_DATA} bytes")));
        }
        self.made += 1;
        let (id, tags) =
            (id_of("lt", &self.made.to_string()), tags_for(request, "launch-template"));
        let template = Template { id, name: name.clone(), tags, user_data, data: data.clone() };
        let reply = json!({"launchTemplate": template.summary()});
        self.by_name.insert(name, template.into());
        Ok(reply)
    }

    pub(super) fn describe(&self, request: &Value) -> Reply {
        let found = match texts(&request["LaunchTemplateName"]) {
            names if names.is_empty() => {
                self.by_name.values().filter(|it| passes_tag_filters(request, &it.tags)).collect()
            }
            names => {
                names.into_iter().map(|name| self.named(name)).collect::<Result<Vec<_>, _>>()?
            }
        };
        Ok(page(request, "launchTemplates", 200, found, |it| it.summary()))
    }

    pub(super) fn delete(&mut self, request: &Value) -> Reply {
        let doomed = match request["LaunchTemplateId"].as_str() {
            Some(id) => self.by_name.values().find(|it| it.id == id).ok_or_else(|| {
                Refusal::new(
                    "InvalidLaunchTemplateId.NotFound",
                    format!("there is no launch template {id}"),
                )
            }),
            None => self.named(text(&request["LaunchTemplateName"])),
        }?
        .clone();
        self.by_name.remove(&doomed.name);
        Ok(json!({"launchTemplate": doomed.summary()}))
    }
}

impl Template {
    fn summary(&self) -> Value {
        json!({"launchTemplateId": self.id, "launchTemplateName": self.name, "latestVersionNumber": 1})
    }

    pub(super) fn reservation(&self) -> Option<&str> {
        self.data["CapacityReservationSpecification"]["CapacityReservationTarget"]["CapacityReservationId"].as_str()
    }

    pub(super) fn interfaces(&self) -> &[Value] {
        items(&self.data["NetworkInterface"])
    }

    pub(super) fn security_groups(&self) -> Vec<&str> {
        texts(&self.interfaces().first().unwrap_or(&self.data)["SecurityGroupId"])
    }

    /// What a machine that is started from it does.
    pub(super) fn startup(&self) -> Result<Startup, Unreadable> {
        let mut startup = user_data::read(&self.user_data)?;
        let disks = items(&self.data["BlockDeviceMapping"]);
        let disk = disks.iter().find(|disk| disk["DeviceName"] == startup.device_for_pods);
        let gibibytes = disk.and_then(|disk| number(&disk["Ebs"]["VolumeSize"]));
        startup.boot.disk = gibibytes.map(|size| Quantity::from_units((size as i64) << 30));
        let efa =
            self.interfaces().iter().filter(|it| text(&it["InterfaceType"]).starts_with("efa"));
        startup.boot.efa_interfaces = Some(efa.count() as u32).filter(|count| *count > 0);
        Ok(startup)
    }
}
