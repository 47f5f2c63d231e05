//! The wire and the user data, with no controller.

use churnlab_fields::UserData;
use serde_json::{Value, json};

use super::images::Images;
use super::user_data::{self, Startup, Unreadable};
use super::wire::{Protocol, Refusal, items, page};

/// Loading reduces a class's user data, which must leave the same node.
#[track_caller]
fn read(whole: &[u8]) -> Result<Startup, Unreadable> {
    let reduced = UserData::reduce(str::from_utf8(whole).unwrap()).text;
    let [startup, of_reduced] = [whole, reduced.as_bytes()].map(user_data::read);
    assert_eq!(format!("{of_reduced:?}"), format!("{startup:?}"), "{reduced}");
    startup
}

fn encoded(protocol: Protocol, reply: Result<Value, Refusal>) -> String {
    String::from_utf8(protocol.encode("Op", &reply).unwrap()).unwrap()
}

#[test]
fn a_form_becomes_a_tree_whose_lists_keep_their_order() {
    let numbered = (1..=11).rev().map(|nth| format!("&Id.{nth}=i{nth}"));
    let form =
        format!("Tags.member.1.Key=a%2Fb&Filter.1.Value.1=x+y{}", String::from_iter(numbered));
    let ids = Vec::from_iter((1..=11).map(|nth| format!("i{nth}")));
    assert_eq!(
        Protocol::Query.decode(form.as_bytes()),
        json!({"Tags": [{"Key": "a/b"}], "Filter": [{"Value": ["x y"]}], "Id": ids})
    );
}

#[test]
fn each_protocol_has_its_own_envelope_and_keeps_text_as_text() {
    let (result, refusal) = (json!({"set": ["<a&b>"], "absent": null}), Refusal::new("No", "why"));
    assert_eq!(
        encoded(Protocol::Ec2, Ok(result.clone())),
        "<OpResponse><set><item>&lt;a&amp;b&gt;</item></set></OpResponse>"
    );
    assert_eq!(
        encoded(Protocol::Query, Ok(result)),
        "<OpResponse><OpResult><set><member>&lt;a&amp;b&gt;</member></set></OpResult></OpResponse>"
    );
    let error = "<Error><Code>No</Code><Message>why</Message></Error>";
    assert_eq!(
        encoded(Protocol::Ec2, Err(refusal.clone())),
        format!("<Response><Errors>{error}</Errors></Response>")
    );
    assert_eq!(
        encoded(Protocol::Query, Err(refusal.clone())),
        format!("<ErrorResponse>{error}</ErrorResponse>")
    );
    assert_eq!(encoded(Protocol::Json, Err(refusal)), r#"{"__type":"No","message":"why"}"#);
}

#[test]
fn pages_hold_each_item_once_and_the_last_has_no_token() {
    for total in [0, 4, 5] {
        let (mut token, mut seen) = (Value::Null, Vec::new());
        loop {
            let reply = page(
                &json!({"MaxResults": "2", "NextToken": token}),
                "set",
                100,
                0..total,
                Value::from,
            );
            assert!(items(&reply["set"]).len() <= 2);
            seen.extend_from_slice(items(&reply["set"]));
            token = reply["nextToken"].clone();
            if token.is_null() {
                break;
            }
        }
        assert_eq!(json!(seen), json!(Vec::from_iter(0..total)));
    }
}

#[test]
fn only_selectors_that_are_not_pinned_follow_a_new_image() {
    let mut images = Images::default();
    let found = |images: &mut Images| {
        let by_name = |name| json!({"Filter": [{"Name": "name", "Value": [name]}]});
        let parameters = [
            "/aws/service/x/recommended/image_id",
            "/aws/service/x/v1/image_id",
            "/aws/service/x/v2/image_id",
        ];
        let mut ids = parameters
            .map(|name| images.parameter(name)["Parameter"]["Value"].to_string())
            .to_vec();
        ids.extend(
            ["golden-*", "golden-1"]
                .map(|name| images.describe(&by_name(name))["imagesSet"][0]["imageId"].to_string()),
        );
        ids
    };
    let before = found(&mut images);
    assert_eq!(std::collections::BTreeSet::from_iter(&before).len(), 5);
    assert_eq!(images.publish(false), 2);
    let changed = before.iter().zip(found(&mut images)).map(|(old, new)| *old != new);
    assert_eq!(Vec::from_iter(changed), [true, false, false, true, false]);
}

#[test]
fn a_bootstrap_script_gives_its_flags_to_the_kubelet() {
    let script = "#!/bin/bash\r\n# /etc/eks/bootstrap.sh old\r\nsudo /etc/eks/bootstrap.sh shop \\\r\n --use-max-pods false \
        --kubelet-extra-args '--node-labels=a=b,id=$ID --register-with-taints=\"k=v:NoSchedule,bare:NoExecute\" --kube-reserved cpu=1,pid=9'";
    let startup = read(script.as_bytes()).unwrap();
    assert_eq!(json!(startup.labels), json!({"a": "b"}));
    assert_eq!(
        json!(startup.taints),
        json!([{"key": "k", "value": "v", "effect": "NoSchedule"}, {"key": "bare", "effect": "NoExecute"}])
    );
    assert_eq!(startup.boot.max_pods, Some(110));
    // The flag replaces the image's whole reserve.
    assert_eq!(
        json!(startup.boot.kube_reserved),
        json!({"cpu": "1", "ephemeral-storage": "0", "memory": "0"})
    );
}

#[test]
fn windows_has_a_bootstrap_script_of_its_own() {
    let script = "<powershell>\n& $EKSBootstrapScriptFile -EKSClusterName 'shop' -KubeletExtraArgs '--max-pods=30'\n</powershell>";
    let boot = read(script.as_bytes()).unwrap().boot;
    assert_eq!((boot.is_windows, boot.max_pods), (true, Some(30)));
}

#[test]
fn user_data_that_does_not_say_what_the_node_is_is_refused() {
    for (user_data, words) in [
        ("", "no NodeConfig"),
        ("#cloud-config\npackages: [jq]", "no NodeConfig"),
        (
            "#!/bin/sh\n/etc/eks/bootstrap.sh shop --kubelet-extra-args --max-pods=$MOST",
            "`$MOST` for --max-pods",
        ),
        (
            "kind: NodeConfig\nspec: {kubelet: {maxPodsExpression: default_enis * 2}}",
            "cannot evaluate",
        ),
        ("[settings.kubernetes.kube-reserved]\nmemory = 'lots'", "`lots` for kube-reserved"),
    ] {
        let error = read(user_data.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(words), "{user_data}: {error}");
    }
}

#[test]
fn bottlerockets_thresholds_replace_all_the_defaults() {
    let thresholds = |more: &str| {
        let startup = read(format!("[settings.kubernetes]\nmax-pods = 9\n{more}").as_bytes());
        json!(startup.unwrap().boot.eviction_hard)
    };
    assert_eq!(thresholds(""), json!({}));
    assert_eq!(
        thresholds("eviction-hard = {'memory.available' = '5%'}"),
        json!({"memory.available": "5%", "nodefs.available": "0"})
    );
}
