//! The routes that a realm says it has.

use serde_json::Value;

use super::values::ValueExt;

/// One method of one route.
pub(crate) struct Operation {
    /// In lower case.
    pub(crate) method: String,
    /// Under `/api/v1`, with its first slash.
    pub(crate) path: String,
    pub(crate) description: Value,
}

/// Every operation in an `openapi.json`.
pub(crate) fn operations_in(document: &Value) -> Vec<Operation> {
    let mut operations = Vec::new();
    for (path, methods) in document["paths"].object() {
        for (method, description) in methods.object() {
            operations.push(Operation {
                method: method.clone(),
                path: path.clone(),
                description: description.clone(),
            });
        }
    }
    assert!(!operations.is_empty());
    operations
}
