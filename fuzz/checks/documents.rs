//! Objects are refused with a message, or can be written as YAML that reads back the same.

use churnlab_documents::{read_documents, to_yaml};
use serde_json::json;

pub(crate) fn check(bytes: &[u8]) {
    match read_documents("a", bytes) {
        Ok(objects) => {
            let wrapped = json!({"objects": objects});
            match read_documents("a", to_yaml(&wrapped).as_bytes()) {
                Ok(again) => assert_eq!(again, [wrapped]),
                // JSON may nest more deeply than YAML, and its keys are not checked.
                Err(error) => {
                    let error = error.to_string();
                    assert!(error.contains("nested past") || error.contains("no-break"), "{error}");
                }
            }
        }
        Err(error) => assert!(error.to_string().starts_with("a:"), "{error}"),
    }
}
