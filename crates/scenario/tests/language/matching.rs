use churnlab_plan::{FieldTest, Op, Unit};
use serde_json::json;

#[test]
fn fields_compare_as_quantities_or_text() {
    let object = json!({"labels": {"a.io/b": "x"}, "memory": "1Gi", "conditions": [{"type": "Ready", "status": "True"}]});
    for (path, op, value, passes) in [
        ("memory", Op::Equal, "1024Mi", true),
        ("memory", Op::Less, "1G", false),
        ("labels[a.io/b]", Op::Equal, "x", true),
        ("conditions[type=Ready].status", Op::Equal, "True", true),
        ("conditions[0].status", Op::NotEqual, "True", false),
        ("missing", Op::Equal, "null", true),
        ("missing", Op::Greater, "1", false),
    ] {
        let test = FieldTest { path: path.to_owned(), op, value: value.to_owned() };
        assert_eq!(test.passes(&object), passes, "{test}");
    }
}

#[test]
fn float_noise_does_not_split_equal_amounts() {
    assert!(Op::Equal.holds([0.6; 11].iter().sum(), 6.6));
    assert!(Op::Greater.holds(6.601, 6.6));
}

#[test]
fn values_are_shown_in_their_units() {
    for (unit, value, text) in [
        (Unit::Count, 100.0, "100"),
        (Unit::Bytes, 1840.0 * 1048576.0, "1840Mi"),
        (Unit::Bytes, 0.0, "0"),
        (Unit::Seconds, 150.2, "2m30s"),
    ] {
        assert_eq!(unit.format(value), text);
    }
}
