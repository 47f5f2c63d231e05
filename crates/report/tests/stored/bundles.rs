use base64::prelude::{BASE64_STANDARD, Engine};
use churnlab_bundle::{ExportError, export, exposed_variables};
use churnlab_documents::{Disk, read_documents, to_yaml};
use churnlab_plan::{Action, Plan};
use churnlab_report::{RunFolder, publish};
use churnlab_scenario::{Overrides, load_from};
use serde_json::{Value, json};

use crate::Stored;

/// The fixture, with secrets in its scenario and a local path in its log.
fn stored() -> Stored {
    let stored = Stored::new();
    let mut scenario =
        read_documents("", stored.read("scenario.yaml").as_bytes()).unwrap().remove(0);
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"a": "hunter2"}});
    scenario["setup"].as_array_mut().unwrap().push(secret);
    scenario["vars"]["DB_PASSWORD"] = json!("hunter2");
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "db"}, "spec": {"containers": [{"args": ["--pw=hunter2"]}]}});
    scenario["setup"].as_array_mut().unwrap().push(pod);
    stored.write("scenario.yaml", &to_yaml(&scenario));
    let objects = json!([{"kind": "NodeClaim", "metadata": {"name": "a", "managedFields": []}}, {"kind": "Node"}]);
    stored.write("loop/1/objects.json", &objects.to_string());
    stored.write("loop/1/karpenter.log", "dial /home/me/cloud.sock\n");
    stored
}

#[test]
fn a_bundle_is_complete_and_holds_nothing_private() {
    let stored = stored();
    let (folder, to) = (RunFolder::open(&stored.path).unwrap(), stored.path.join("bundle"));
    for file in export(&folder, &folder.summary(), None, &to).unwrap() {
        let text = stored.read(&format!("bundle/{file}"));
        assert!(!text.contains("hunter2") && !text.contains("/home/"), "{file}: {text}");
    }
    insta::assert_snapshot!("issue", stored.read("bundle/ISSUE.md"));
    assert_eq!(stored.read("bundle/nodeclaims.yaml"), "kind: NodeClaim\nmetadata:\n  name: a\n");
    let plans = load_from(&Disk, &to.join("scenario.yaml"), &Overrides::default()).unwrap().plans;
    let releases: Vec<_> = plans.iter().map(|plan| plan.karpenter.version.as_str()).collect();
    assert_eq!(releases, ["v1.15.2"; 2], "the stored scenario says `latest`");

    assert!(matches!(
        export(&folder, &folder.summary(), None, &to),
        Err(ExportError::Occupied { .. })
    ));
    assert!(matches!(
        export(&folder, &folder.summary(), Some("other"), &to),
        Err(ExportError::UnknownVariant { .. })
    ));
}

/// The fixture with a changed scenario, and with empty evidence for each run of `loop`.
fn with_scenario(stored: Stored, edit: impl FnOnce(&mut Value)) -> Stored {
    let mut scenario =
        read_documents("", stored.read("scenario.yaml").as_bytes()).unwrap().remove(0);
    edit(&mut scenario);
    stored.write("scenario.yaml", &to_yaml(&scenario));
    for run in ["loop/1", "loop/2"] {
        stored.write(&format!("{run}/objects.json"), "[]");
        stored.write(&format!("{run}/karpenter.log"), "");
    }
    stored
}

struct Bundle {
    /// Of all files together.
    text: String,
    plan: Plan,
    exposed: Vec<(String, &'static str)>,
}

fn bundle(stored: &Stored) -> Bundle {
    let (folder, to) = (RunFolder::open(&stored.path).unwrap(), stored.path.join("bundle"));
    let files = export(&folder, &folder.summary(), Some("loop"), &to).unwrap();
    Bundle {
        text: files.iter().map(|file| stored.read(&format!("bundle/{file}"))).collect(),
        plan: load_from(&Disk, &to.join("scenario.yaml"), &Overrides::default())
            .unwrap()
            .plans
            .remove(0),
        exposed: exposed_variables(&folder, &to, &files).unwrap(),
    }
}

#[test]
fn a_secret_is_in_no_file_in_any_form() {
    for secret in ["Zq7-join_Xk9", "Zq7 \"a\\b\" <&> /c/d/ *Xk9", "Zq7\nXk9\n", "Zq7x"] {
        let encoded = BASE64_STANDARD.encode(secret);
        let basic = BASE64_STANDARD.encode(format!("me:{secret}!"));
        let metadata = json!({"labels": {"a": secret}, "annotations": {"b": format!("--join={secret}"), "c": encoded}});
        let stored = with_scenario(Stored::new(), |scenario| {
            scenario["vars"] = json!({"JOIN_TOKEN": secret});
            scenario["setup"][0]["spec"]["template"]["metadata"] = metadata.clone();
        });
        let in_header = format!(r#""vars":{}"#, json!({"JOIN_TOKEN": secret}));
        let notice = json!({"at": 0, "event": "modelled", "what": format!("with {secret} in it")});
        let stored = stored.replacing("loop/1/events.jsonl", r#""vars":{}"#, &in_header).replacing(
            "loop/1/events.jsonl",
            r#""event":"closed"}"#,
            &format!("\"event\":\"closed\"}}\n{notice}"),
        );
        let objects = ["Node", "NodeClaim", "NodePool"]
            .map(|kind| json!({"kind": kind, "metadata": metadata}));
        stored.write("loop/1/objects.json", &json!(objects).to_string());
        let line = json!({"plain": secret, "quoted": metadata.to_string(), "header": basic});
        stored.write("loop/1/karpenter.log", &line.to_string());

        let Bundle { text, exposed, .. } = bundle(&stored);
        assert!(
            !text.contains("Zq7") && !text.contains("Xk9") && !text.contains(&encoded),
            "{text}"
        );
        assert!(exposed.is_empty() && text.contains("with redacted in it"), "{exposed:?}");
        assert_eq!(text.contains(&basic), secret.len() < 6);
        publish(&stored.path).unwrap();
        assert!(stored.read("report.html").contains("JOIN_TOKEN = redacted"));
    }
}

#[test]
fn secrets_that_differ_still_differ_so_that_a_change_is_still_one() {
    let stored = with_scenario(Stored::new(), |scenario| {
        scenario["vars"] = json!({"OLD_TOKEN": "first-value", "NEW_TOKEN": 84719203});
        let env =
            ["one-literal", "another"].map(|value| json!({"name": "DB_PASSWORD", "value": value}));
        let metadata =
            json!({"name": "p", "labels": {"a": "84719203", "b": "first-value", "c": "84719203"}});
        scenario["setup"][0] = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": [{"env": env}]}});
    });
    let Bundle { text, plan, .. } = bundle(&stored);
    let (metadata, kept) =
        (&plan.setup[0].object["metadata"], &plan.setup[0].object["spec"]["containers"][0]);
    assert_eq!(metadata["labels"], json!({"a": "redacted", "b": "redacted-2", "c": "redacted"}));
    assert_ne!(kept["env"][0], kept["env"][1]);
    assert!(!text.contains("84719203") && !text.contains("one-literal"), "{text}");
}

#[test]
fn a_word_that_the_scenario_needs_is_kept_and_owned_up_to() {
    for word in ["metadata", "WhenEmpty", "cheapest"] {
        let stored = with_scenario(Stored::new(), |scenario| {
            scenario["vars"] = json!({"DB_PASSWORD": word, "TOKENIZER_MEMORY": "2Gi"});
            scenario["setup"][0]["metadata"]["annotations"] = json!({"a": word});
        });
        let Bundle { plan, exposed, .. } = bundle(&stored);
        let pool = &plan.setup[0].object;
        assert_eq!(pool["metadata"]["annotations"]["a"], "dropped-1");
        assert_eq!(pool["spec"]["disruption"]["consolidationPolicy"], "WhenEmpty");
        assert_eq!(exposed.iter().map(|(name, _)| name).collect::<Vec<_>>(), ["DB_PASSWORD"]);
    }
}

#[test]
fn conditions_are_quoted_whole() {
    let events = r#"{"probe":{"events":{"reason":"Failed","kind":null,"message":"in /var/lib/"}}}"#;
    let stored = with_scenario(Stored::new(), |scenario| {
        scenario["steps"] = json!([{"until": {"log": "launched", "timeout": "1m"}}]);
    });
    let text =
        bundle(&stored.replacing("loop/1/events.jsonl", r#"{"metric":"nodes.wasted"}"#, events))
            .text;
    assert!(
        text.contains("until log(/launched/)") && text.contains("events(Failed /in /var/lib//)"),
        "{text}"
    );
}

#[test]
fn a_bundle_replays_the_run_that_it_is_from() {
    let stored = Stored::of(&[("loop/1", "cured"), ("loop/2", "loop")]);
    let stored = with_scenario(stored, |scenario| {
        scenario["steps"] =
            json!([{"repeat": {"times": 4, "every": "1m", "arrivals": "random", "steps": []}}]);
    });
    let luck = |plan: &Plan| {
        let Action::Repeat(rounds) = &plan.steps[0].action else { panic!("{:?}", plan.steps) };
        (plan.seed, Vec::from_iter(rounds.iter().map(|round| round.offset)))
    };
    let first = load_from(&Disk, &stored.path.join("scenario.yaml"), &Overrides::default())
        .unwrap()
        .plans
        .remove(0);
    let exported = luck(&bundle(&stored).plan);
    assert_eq!(exported, luck(&first.for_run(2)));
    assert_ne!(exported.1, luck(&first).1);
}

#[test]
fn plain_kwok_is_told_of_the_volumes_that_it_will_not_make() {
    let claim =
        json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}});
    for claims in [vec![], vec![claim]] {
        let stored = with_scenario(Stored::new(), |scenario| {
            let flavor = json!({"name": "m", "price": 1, "capacity": {"cpu": 2, "memory": "4Gi"}});
            scenario["cloud"] = json!({"provider": "upstream-kwok", "flavors": [flavor]});
            scenario["variants"] = json!([{"name": "loop"}]);
            scenario["setup"].as_array_mut().unwrap().extend(claims.clone());
        });
        assert_eq!(
            bundle(&stored).text.contains("add a PersistentVolume for each claim"),
            !claims.is_empty()
        );
    }
}
