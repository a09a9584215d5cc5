//! Regular expressions in a word. `(?m)` makes `^` and `$` match at each line.

use regex::Regex;

pub(crate) fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).unwrap()
}

/// The first group of every match, or each whole match if the pattern has no group.
pub(crate) fn captures(text: &str, pattern: &str) -> Vec<String> {
    let pattern = regex(pattern);
    let group = usize::from(pattern.captures_len() > 1);
    pattern.captures_iter(text).map(|found| found[group].to_owned()).collect()
}

/// The first of [`captures`], which must exist.
#[track_caller]
pub(crate) fn capture(text: &str, pattern: &str) -> String {
    let Some(found) = captures(text, pattern).into_iter().next() else {
        panic!("/{pattern}/ is not in:\n{text}");
    };
    found
}

#[track_caller]
pub(crate) fn assert_match(text: &str, pattern: &str) {
    assert!(regex(pattern).is_match(text), "/{pattern}/ is not in:\n{text}");
}

#[track_caller]
pub(crate) fn assert_no_match(text: &str, pattern: &str) {
    assert!(!regex(pattern).is_match(text), "/{pattern}/ is in:\n{text}");
}
