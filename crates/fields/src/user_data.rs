//! Reduces an EC2NodeClass's user data to the kubelet's settings, in the form in which it was written.

use itertools::Itertools;
use mailparse::parse_mail;
use serde_json::{Value, json};

use crate::mark;

/// Comes before the mark of the whole text, so that any change to that still drifts nodes.
const REDUCED: &str = "churnlab-reduced-";
const NODE_CONFIG: &str = "application/node.eks.aws";

#[rustfmt::skip]
const NODE_CONFIG_SETTINGS: &[&str] = &[
    "/kubelet/config/maxPods", "/kubelet/config/podsPerCore", "/kubelet/config/kubeReserved", "/kubelet/config/systemReserved",
    "/kubelet/config/evictionHard", "/kubelet/config/registerWithTaints", "/kubelet/maxPodsExpression", "/instance/localStorage/strategy",
];
const BOTTLEROCKET_SETTINGS: &[&str] = &[
    "node-labels",
    "node-taints",
    "max-pods",
    "kube-reserved",
    "system-reserved",
    "eviction-hard",
];
#[rustfmt::skip]
const KUBELET_FLAGS: &[&str] = &[
    "--node-labels", "--register-with-taints", "--max-pods", "--pods-per-core", "--kube-reserved", "--system-reserved", "--eviction-hard",
];
/// Each bootstrap script, its option for the kubelet's flags, and its other options that shape a node.
const BOOTSTRAPS: [(&str, &str, &[&str]); 2] = [
    ("/etc/eks/bootstrap.sh ", "--kubelet-extra-args", &["--local-disks", "--use-max-pods"]),
    ("& $EKSBootstrapScriptFile ", "-KubeletExtraArgs", &[]),
];
/// The kubelet's settings that begin like these, in any spelling, change nothing that a pod can request.
#[rustfmt::skip]
const HARMLESS_SETTINGS: &[&str] = &[
    "apiserver", "bootstraptoken", "cluster", "containerlog", "cpucfsquota", "credentialproviders", "event", "evictionmaxpodgraceperiod",
    "evictionsoft", "imagegc", "imagemaximum", "imageminimum", "kubeapi", "log", "maxparallelimagepulls", "registry", "serializeimagepulls",
    "shutdowngraceperiod",
];
/// A script, or a section of Bottlerocket's settings, with one of these words may well change what a node offers.
const TELLTALES: [&str; 9] = [
    "kubelet",
    "max-pods",
    "maxpods",
    "reserved",
    "eviction",
    "hugepages",
    "growpart",
    "resize2fs",
    "xfs_growfs",
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UserData {
    pub text: String,
    /// The settings and the lines of scripts that were dropped, though they may change what a node offers.
    pub unread: Vec<String>,
}

impl UserData {
    /// Text that holds nothing but settings stays as it is, and so does text that was reduced before.
    pub fn reduce(text: &str) -> Self {
        let earlier = text.split_once(REDUCED).and_then(|(_, rest)| rest.split_whitespace().next());
        let attempt = |mark: &str| {
            let mut reducer = Reducer { note: format!("{REDUCED}{mark}"), ..Reducer::default() };
            (reducer.whole(text.trim_start()), reducer)
        };
        let is_reduced = earlier.is_some_and(|mark| attempt(mark).0 == text);
        let (reduced, reducer) = attempt(&mark(&text.into()));
        let is_bare = !reducer.has_more && !text.contains('#');
        let text =
            if is_reduced || is_bare || text.trim().is_empty() { text.into() } else { reduced };
        Self { text, unread: reducer.unread }
    }
}

#[derive(Default)]
struct Reducer {
    note: String,
    has_more: bool,
    unread: Vec<String>,
}

impl Reducer {
    fn whole(&mut self, text: &str) -> String {
        let is_mime = text.starts_with("MIME-Version:") || text.starts_with("Content-Type:");
        let reduced = if is_mime {
            self.mime(text)
        } else {
            self.bottlerocket(text).or_else(|| self.node_configs(text))
        };
        reduced.unwrap_or_else(|| self.script(text))
    }

    fn mime(&mut self, text: &str) -> Option<String> {
        self.has_more = true;
        let mut reduced =
            "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"part\"\n".to_owned();
        for part in
            parse_mail(text.as_bytes()).ok()?.parts().filter(|part| part.subparts.is_empty())
        {
            let body = String::from_utf8_lossy(&part.get_body_raw().ok()?).into_owned();
            let (media_type, body) = if part.ctype.mimetype != NODE_CONFIG {
                ("text/x-shellscript", self.script(&body))
            } else if body.trim().is_empty() {
                continue;
            } else {
                // One that cannot be read must stay so, as it keeps a real node from joining.
                (
                    NODE_CONFIG,
                    self.node_configs(&body).unwrap_or_else(|| format!("{}\n", self.note)),
                )
            };
            reduced += &format!("\n--part\nContent-Type: {media_type}\n\n{body}");
        }
        Some(reduced + "\n--part--\n")
    }

    fn node_configs(&mut self, text: &str) -> Option<String> {
        let configs = serde_saphyr::from_multiple::<Value>(text).ok()?;
        if configs.is_empty() || configs.iter().any(|config| config["kind"] != "NodeConfig") {
            return None;
        }
        let documents = configs.iter().map(|config| {
            let mut kept = json!({"apiVersion": config["apiVersion"], "kind": "NodeConfig"});
            for pointer in NODE_CONFIG_SETTINGS {
                if let Some(setting) = config["spec"].pointer(pointer) {
                    let keys = pointer.split('/').skip(1);
                    *keys.fold(&mut kept["spec"], |map, key| &mut map[key]) = setting.clone();
                }
            }
            let flags = config["spec"]["kubelet"]["flags"].as_array().into_iter().flatten();
            let flags = self.kubelet_flags(&flags.filter_map(Value::as_str).join(" "));
            if !flags.is_empty() {
                kept["spec"]["kubelet"]["flags"] = flags.into();
            }
            self.note_unread(
                &config["spec"]["kubelet"]["config"],
                &kept["spec"]["kubelet"]["config"],
            );
            self.has_more |= kept != *config;
            churnlab_documents::to_yaml(&kept)
        });
        let documents = documents.collect::<Vec<_>>().join("---\n");
        Some(format!("# {}\n{documents}", self.note))
    }

    fn bottlerocket(&mut self, text: &str) -> Option<String> {
        let written = toml::from_str::<Value>(text).ok()?;
        let settings = written.get("settings")?;
        let mut kept = json!({});
        for key in BOTTLEROCKET_SETTINGS {
            settings["kubernetes"]
                .get(key)
                .inspect(|value| kept["kubernetes"][key] = (*value).clone());
        }
        if settings["bootstrap-commands"].to_string().contains("ephemeral-storage") {
            let commands = json!([["apiclient", "ephemeral-storage", "init"]]);
            kept["bootstrap-commands"]["disks"] = json!({"commands": commands, "mode": "always"});
        }
        if settings.get("bootstrap-containers").is_some() {
            kept["bootstrap-containers"]["dropped"]["mode"] = "off".into();
        }
        self.note_unread(&settings["kubernetes"], &kept["kubernetes"]);
        for (section, value) in settings.as_object()?.iter().filter(|(key, _)| *key != "kubernetes")
        {
            let whole = format!("{section}={value}");
            self.unread.extend(is_telling(&whole).then_some(whole));
        }
        self.has_more |= json!({"settings": kept}) != written;
        let mut reduced = format!("# {}\n[settings]\n", self.note);
        write_toml(&kept, "", &mut reduced);
        Some(reduced)
    }

    /// The provider takes text for a script only if it is no YAML map, so the note is a command and not a comment.
    fn script(&mut self, text: &str) -> String {
        self.has_more = true;
        let joined = text.replace('\r', "").replace("\\\n", " ");
        let mut reduced = format!("true {}\n", self.note);
        for line in joined.lines().map(|line| line.trim_start().trim_start_matches("sudo ")) {
            match self.bootstrap_call(line) {
                Some(call) => reduced += &call,
                None if line.starts_with('#') => {}
                None => self.unread.extend(is_telling(line).then(|| line.to_lowercase())),
            }
        }
        if text.starts_with("<powershell>") {
            format!("<powershell>\n{reduced}</powershell>\n")
        } else {
            format!("#!/bin/bash\n{reduced}")
        }
    }

    /// The call with only the options that shape a node. None for any other line.
    fn bootstrap_call(&mut self, line: &str) -> Option<String> {
        let (command, for_kubelet, others) =
            BOOTSTRAPS.iter().find(|(command, ..)| line.starts_with(command))?;
        let mut kept = vec!["cluster".to_owned()];
        for (option, value) in shlex::split(&line[command.len()..])?.into_iter().tuple_windows() {
            if option == *for_kubelet {
                kept.extend([option, self.kubelet_flags(&value).join(" ")]);
            } else if others.contains(&option.as_str()) {
                kept.extend([option, value]);
            }
        }
        Some(format!("{command}{}\n", shlex::try_join(kept.iter().map(String::as_str)).ok()?))
    }

    /// The flags that shape a node, each as `--flag=value`.
    fn kubelet_flags(&mut self, line: &str) -> Vec<String> {
        let mut words = shlex::split(line).unwrap_or_default().into_iter().peekable();
        let mut kept = Vec::new();
        while let Some(word) = words.next() {
            let flag = word.split('=').next().unwrap_or_default();
            let value = words.next_if(|next| word == flag && !next.starts_with('-'));
            let whole = value.map_or(word.clone(), |value| format!("{word}={value}"));
            if KUBELET_FLAGS.contains(&flag) {
                kept.push(whole);
            } else if flag != "--v" && !is_harmless(flag) {
                self.unread.push(whole);
            }
        }
        kept
    }

    fn note_unread(&mut self, settings: &Value, kept: &Value) {
        let dropped =
            settings.as_object().into_iter().flatten().filter(|(key, _)| kept.get(key).is_none());
        self.unread.extend(
            dropped
                .filter(|(key, _)| !is_harmless(key))
                .map(|(key, value)| format!("{key}={value}")),
        );
    }
}

fn is_telling(text: &str) -> bool {
    let text = text.to_lowercase();
    TELLTALES.iter().any(|word| text.contains(word))
}

fn is_harmless(setting: &str) -> bool {
    let letters = setting.to_lowercase().replace('-', "");
    HARMLESS_SETTINGS.iter().any(|start| letters.starts_with(start))
}

/// JSON's strings, numbers and lists are TOML's too, so dotted keys are all that it takes.
fn write_toml(value: &Value, path: &str, text: &mut String) {
    let Some(table) = value.as_object() else { return *text += &format!("{path} = {value}\n") };
    for (key, value) in table {
        let dot = if path.is_empty() { "" } else { "." };
        write_toml(value, &format!("{path}{dot}{}", Value::from(key.as_str())), text);
    }
}
