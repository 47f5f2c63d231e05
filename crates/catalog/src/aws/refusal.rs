//! The rules of the EC2NodeClass CRD that say which fields a class must have.

use serde_json::Value;

/// What the `spec` lacks, as a clause about its class, if the AWS provider's CRD would refuse it for that.
pub fn ec2_class_refusal(spec: &Value) -> Option<String> {
    let terms = |key: &str| spec[key].as_array().map_or(&[][..], Vec::as_slice);
    let selectors = ["amiSelectorTerms", "subnetSelectorTerms", "securityGroupSelectorTerms"];
    if let Some(key) = selectors.into_iter().find(|key| terms(key).is_empty()) {
        return Some(format!("has no `{key}`"));
    }
    let images = terms("amiSelectorTerms");
    let alias = images.iter().find_map(|term| term["alias"].as_str()?.split('@').next());
    let refusal = match (alias, spec["amiFamily"].as_str()) {
        _ if spec["role"].is_null() == spec["instanceProfile"].is_null() => {
            "needs exactly one of `role` and `instanceProfile`"
        }
        (None, None) => "needs an `amiFamily`, as it names no alias",
        (Some(_), _) if images.len() > 1 => "has an alias beside other `amiSelectorTerms`",
        (Some(alias), Some(family))
            if family != "Custom" && !family.eq_ignore_ascii_case(alias) =>
        {
            "has an alias that is not of its `amiFamily`"
        }
        _ => return None,
    };
    Some(refusal.to_owned())
}
