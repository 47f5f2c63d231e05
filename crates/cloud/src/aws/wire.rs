//! AWS's protocols. Requests and replies are JSON values in here, whichever way they travel.

use std::io;

use churnlab_k8s::labels::Labels;
use http::StatusCode;
use quick_xml::Writer;
use quick_xml::events::BytesText;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

pub(super) const ACCOUNT_ID: &str = "000000000000";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Protocol {
    /// A form, answered in XML whose lists hold `item`s.
    Ec2,
    /// IAM's. A form, answered in XML whose lists hold `member`s.
    Query,
    Json,
}

/// An error as AWS reports it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Refusal {
    pub(super) status: StatusCode,
    pub(super) code: String,
    pub(super) message: String,
}

pub(super) type Reply = Result<Value, Refusal>;

impl Refusal {
    /// With the status that AWS gives the code, which decides whether the SDK tries again.
    pub(super) fn new(code: &str, message: impl Into<String>) -> Self {
        let status = match code {
            "AuthFailure" => StatusCode::UNAUTHORIZED,
            "UnauthorizedOperation" | "AccessDenied" => StatusCode::FORBIDDEN,
            "NoSuchEntity" => StatusCode::NOT_FOUND,
            "EntityAlreadyExists" | "DeleteConflict" | "LimitExceeded" => StatusCode::CONFLICT,
            "DryRunOperation" => StatusCode::PRECONDITION_FAILED,
            "InternalError" | "InternalFailure" | "InsufficientInstanceCapacity" => {
                StatusCode::INTERNAL_SERVER_ERROR
            }
            "RequestLimitExceeded" | "ServiceUnavailable" | "Unavailable" => {
                StatusCode::SERVICE_UNAVAILABLE
            }
            _ => StatusCode::BAD_REQUEST,
        };
        Self { status, code: code.to_owned(), message: message.into() }
    }
}

impl Protocol {
    pub(super) fn of(service: &str) -> Self {
        match service {
            "ec2" => Self::Ec2,
            "iam" | "sts" => Self::Query,
            _ => Self::Json,
        }
    }

    pub(super) fn throttled(self) -> Refusal {
        let code = match self {
            Self::Ec2 => "RequestLimitExceeded",
            Self::Query => "Throttling",
            Self::Json => "ThrottlingException",
        };
        Refusal::new(code, "injected fault: too many requests")
    }

    pub(super) fn content_type(self) -> &'static str {
        match self {
            Self::Ec2 | Self::Query => "text/xml",
            Self::Json => "application/json",
        }
    }

    /// Null for a body that is not of this protocol.
    pub(super) fn decode(self, body: &[u8]) -> Value {
        if self == Self::Json {
            return serde_json::from_slice(body).unwrap_or_default();
        }
        let mut tree = Value::Null;
        for (path, text) in form_urlencoded::parse(body) {
            let mut keys = path.split('.').filter(|key| *key != "member");
            if let Some(leaf) =
                keys.try_fold(&mut tree, |node, key| (!node.is_string()).then(|| &mut node[key]))
            {
                *leaf = text.into();
            }
        }
        with_lists(tree)
    }

    pub(super) fn encode(self, operation: &str, reply: &Reply) -> io::Result<Vec<u8>> {
        let error = |it: &Refusal| json!({"Code": it.code, "Message": it.message});
        let (root, content) = match (self, reply) {
            (Self::Json, Ok(result)) => return Ok(serde_json::to_vec(result)?),
            (Self::Json, Err(it)) => {
                return Ok(serde_json::to_vec(&json!({"__type": it.code, "message": it.message}))?);
            }
            (Self::Ec2, Ok(result)) => (format!("{operation}Response"), result.clone()),
            (Self::Ec2, Err(it)) => {
                ("Response".to_owned(), json!({"Errors": {"Error": error(it)}}))
            }
            (Self::Query, Ok(result)) => {
                (format!("{operation}Response"), json!({format!("{operation}Result"): result}))
            }
            (Self::Query, Err(it)) => ("ErrorResponse".to_owned(), json!({"Error": error(it)})),
        };
        let mut xml = Writer::new(Vec::new());
        write_element(
            &mut xml,
            &root,
            &content,
            if self == Self::Ec2 { "item" } else { "member" },
        )?;
        Ok(xml.into_inner())
    }
}

/// A form numbers the items of a list from 1.
fn with_lists(tree: Value) -> Value {
    let Value::Object(fields) = tree else { return tree };
    let mut fields = Vec::from_iter(fields.into_iter().map(|(key, it)| (key, with_lists(it))));
    if fields.iter().any(|(key, _)| key.parse::<u32>().is_err()) {
        return Map::from_iter(fields).into();
    }
    fields.sort_by_cached_key(|(key, _)| key.parse::<u32>().ok());
    fields.into_iter().map(|(_, item)| item).collect()
}

fn write_element(
    xml: &mut Writer<Vec<u8>>,
    name: &str,
    value: &Value,
    item: &str,
) -> io::Result<()> {
    let element = xml.create_element(name);
    match value {
        Value::Null => return Ok(()),
        Value::String(text) => element.write_text_content(BytesText::new(text)),
        Value::Bool(_) | Value::Number(_) => {
            element.write_text_content(BytesText::new(&value.to_string()))
        }
        Value::Array(items) => element.write_inner_content(|xml| {
            items.iter().try_for_each(|it| write_element(xml, item, it, item))
        }),
        Value::Object(fields) => element.write_inner_content(|xml| {
            fields.iter().try_for_each(|(key, it)| write_element(xml, key, it, item))
        }),
    }
    .map(drop)
}

/// Empty if it is absent.
pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn texts(value: &Value) -> Vec<&str> {
    items(value).iter().map(text).collect()
}

/// A form has its numbers as text.
pub(super) fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}

/// From a list of `Key` and `Value`.
pub(super) fn tags(list: &Value) -> Labels {
    items(list)
        .iter()
        .map(|it| (text(&it["Key"]).to_owned(), text(&it["Value"]).to_owned()))
        .collect()
}

/// Those that a request's `TagSpecification` gives to this type of resource.
pub(super) fn tags_for(request: &Value, resource: &str) -> Labels {
    let own =
        items(&request["TagSpecification"]).iter().filter(|it| it["ResourceType"] == resource);
    own.flat_map(|it| tags(&it["Tag"])).collect()
}

pub(super) fn tag_set(tags: &Labels) -> Value {
    tags.iter().map(|(key, value)| json!({"key": key, "value": value})).collect()
}

/// Each by its name, with the values of which one must match.
pub(super) fn filters(request: &Value) -> impl Iterator<Item = (&str, Vec<&str>)> {
    items(&request["Filter"]).iter().map(|it| (text(&it["Name"]), texts(&it["Value"])))
}

pub(super) fn filter<'a>(request: &'a Value, name: &str) -> Option<Vec<&'a str>> {
    filters(request).find(|(its, _)| *its == name).map(|(_, values)| values)
}

pub(super) fn passes_tag_filters(request: &Value, tags: &Labels) -> bool {
    filters(request).all(|(name, values)| match name.strip_prefix("tag:") {
        Some(key) => tags.get(key).is_some_and(|value| values.contains(&value.as_str())),
        None => name != "tag-key" || values.iter().any(|key| tags.contains_key(*key)),
    })
}

/// The tags that a request asks for, as a node class writes them.
pub(super) fn wanted_tags(request: &Value) -> Labels {
    let tags = filters(request).filter_map(|(name, values)| match name {
        "tag-key" => Some((values.join(","), "*".to_owned())),
        _ => Some((name.strip_prefix("tag:")?.to_owned(), values.join(","))),
    });
    tags.collect()
}

/// The part of `all` that the request asks for, under `key`. `most` is the size of a page unless it asks for a smaller one.
pub(super) fn page<T>(
    request: &Value,
    key: &str,
    most: usize,
    all: impl IntoIterator<Item = T>,
    describe: impl FnMut(T) -> Value,
) -> Value {
    let first = number(&request["NextToken"]).map_or(0, |it| it as usize);
    let size = number(&request["MaxResults"]).map_or(most, |it| (it as usize).clamp(1, most));
    let mut rest = all.into_iter().skip(first);
    let listed = Value::from_iter(rest.by_ref().take(size).map(describe));
    // The protocols differ in the case of their names, and the SDK minds that in JSON.
    let token = if key.starts_with(char::is_uppercase) { "NextToken" } else { "nextToken" };
    json!({key: listed, token: rest.next().map(|_| (first + size).to_string())})
}

/// An id as AWS writes them, the same for the same `identity`.
pub(super) fn id_of(prefix: &str, identity: &str) -> String {
    format!("{prefix}-0{:.16x}", Sha256::digest(identity))
}
