//! Quantities and durations read back as they are written, and no field path panics.

use churnlab_k8s::{Quantity, format_duration, parse_duration};
use churnlab_plan::{FieldTest, Op};
use serde_json::json;

pub(crate) fn check(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    if let Ok(quantity) = text.parse::<Quantity>() {
        assert_eq!(quantity.to_string().parse(), Ok(quantity));
    }
    if let Ok(duration) = parse_duration(&text) {
        assert_eq!(parse_duration(&format_duration(duration)), Ok(duration));
    }
    let object = json!({"a": [{"b": [{"c": "1"}]}]});
    let passes = |op| FieldTest { path: text.to_string(), op, value: "1".into() }.passes(&object);
    assert_ne!(passes(Op::Equal), passes(Op::NotEqual));
}
