//! The data channel to a player's page, and fitting a message into it however long the pack's texts.

use protocol::channel::ToPage;
use serde_json::Value;

/// What is left of each text in a message that is too large.
const ABRIDGED_CHARACTERS: usize = 120;

/// Where a view sends its messages.
pub trait PageChannel {
    /// Says whether the message was taken. It is only made if there is room for it.
    fn try_send(&mut self, message: impl FnOnce() -> ToPage) -> bool;
}

/// `message` as JSON. To stay within `most` bytes it loses the ends of its stories and
/// descriptions, and only then the ends of its largest lists.
pub(crate) fn encode_for_page(message: &ToPage, most: usize) -> Vec<u8> {
    let mut json = serde_json::to_vec(message).expect("messages are plain data");
    if json.len() <= most {
        return json;
    }
    let mut value = serde_json::from_slice(&json).expect("it has just been written");
    abridge_texts(&mut value);
    loop {
        json = value.to_string().into_bytes();
        if json.len() <= most || !shorten_largest_list(&mut value) {
            return json;
        }
    }
}

fn abridge_texts(value: &mut Value) {
    match value {
        Value::String(text) => {
            if let Some((end, _)) = text.char_indices().nth(ABRIDGED_CHARACTERS) {
                text.replace_range(end.., "…");
            }
        }
        Value::Array(list) => list.iter_mut().for_each(abridge_texts),
        Value::Object(fields) => fields.values_mut().for_each(abridge_texts),
        _ => {}
    }
}

/// Says whether there was anything to leave out.
fn shorten_largest_list(value: &mut Value) -> bool {
    match value {
        Value::Array(list) if !list.is_empty() => {
            list.truncate(list.len() * 3 / 4);
            true
        }
        Value::Object(fields) => fields
            .values_mut()
            .max_by_key(|field| field.to_string().len())
            .is_some_and(shorten_largest_list),
        _ => false,
    }
}
