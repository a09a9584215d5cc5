//! Errors from serde and Luau, in words that a pack's author uses.

/// Rust's types, as they stand at the end of such an error.
const TYPES: [(&str, &str); 12] = [
    ("u8", "a whole number from 0 to 255"),
    ("u16", "a whole number from 0 to 65535"),
    ("u32", "a whole number from 0 to 4294967295"),
    ("u64", "a whole number from 0 up"),
    ("usize", "a whole number from 0 up"),
    ("i32", "a whole number"),
    ("f32", "a number"),
    ("f64", "a number"),
    ("a boolean", "true or false"),
    ("a string", "text in quotes"),
    ("String", "text in quotes"),
    ("a sequence", "a list"),
];

/// What a value of Rust's type `name` is.
pub fn describe_type(name: &str) -> &str {
    TYPES.iter().find(|(known, _)| *known == name).map_or(name, |(_, words)| words)
}

/// Rewrites serde's "invalid type: string "3", expected u16" about `key`. `None` for any other message.
pub fn explain_wrong_value(message: &str, key: &str) -> Option<String> {
    let rest = message.strip_prefix("invalid type: ").or(message.strip_prefix("invalid value: "))?;
    let (found, expected) = rest.rsplit_once(", expected ")?;
    let expected = describe_type(expected);
    let found = match (found.strip_prefix("string "), found.split('`').nth(1)) {
        (Some(text), _)
            if expected.contains("number") && text.trim_matches('"').parse::<f64>().is_ok() =>
        {
            format!("the text {text}; take the quotes off")
        }
        (Some(text), _) => format!("the text {text}"),
        (None, Some(value)) => value.to_owned(),
        (None, None) if found == "sequence" => "a list".to_owned(),
        (None, None) if found == "map" => "a table".to_owned(),
        (None, None) => found.to_owned(),
    };
    Some(format!("{key} must be {expected}, not {found}"))
}
