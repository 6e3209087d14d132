//! Code shared by the clawtouch-mcp and computer-use-ts toolsets.

use std::sync::Arc;

use parking_lot::Mutex;
use rmcp::model::{ContentBlock, object};
use serde_json::Value;

use crate::api::Image;
use crate::auth::Caller;
use crate::ops::Ops;

/// One client's context during a call.
pub struct CompatClient<'a, O, M> {
    pub ops: &'a Arc<Ops>,
    pub caller: &'a Caller,
    pub options: &'a O,
    /// State that outlives a call. A stateless client has no connection to keep it in.
    pub state: &'a Mutex<M>,
}

pub fn content(result: &Value, image: Option<Image>) -> Vec<ContentBlock> {
    let image = image.map(|image| ContentBlock::image(image.data, image.mime_type));
    image.into_iter().chain([ContentBlock::text(result.to_string())]).collect()
}

/// Merges objects; later fields win. Nulls mean "not measured", and are dropped.
pub fn merge_objects(objects: impl IntoIterator<Item = Value>) -> Value {
    objects.into_iter().flat_map(object).filter(|(_, value)| !value.is_null()).collect()
}

/// Narrows a number, since the imitated programs accept a wider range than our operations.
pub fn narrow<T: TryFrom<i64>>(name: &str, number: impl Into<i64>) -> Result<T, String> {
    let number = number.into();
    T::try_from(number).map_err(|_| format!("`{name}`: {number} is outside the range"))
}
