//! What players write: names that cannot pass for each other, and lines that stay one line.

use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};
use unicode_security::{GeneralSecurityProfile, MixedScript, skeleton};

use crate::limits::NAME_BYTES;

/// Accents on one letter. Real writing needs three; more only smear over other lines.
const STACKED_MARKS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadName {
    #[error("A name needs at least two letters.")]
    TooShort,
    #[error("A name can take at most {NAME_BYTES} bytes, which is {NAME_BYTES} Latin letters.")]
    TooLong,
    #[error(
        "A name cannot hold {}. Use letters and digits, with single spaces, hyphens or \
         apostrophes between them.", spelt_out(*.0)
    )]
    Character(char),
    #[error("A name must begin with a letter.")]
    Start,
    #[error("A name must be written in one script, such as all Latin or all Cyrillic.")]
    MixedScripts,
}

/// The name of an account, a character or a guild.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name(String);

impl Name {
    /// Spaces around `text` are dropped, and accents are composed.
    pub fn parse(text: &str) -> Result<Self, BadName> {
        let name: String = text.trim_matches(' ').nfc().collect();
        if name.len() > NAME_BYTES {
            return Err(BadName::TooLong);
        }
        let mut after_letter = false;
        let mut marks = 0;
        for (offset, character) in name.char_indices() {
            let is_last = offset + character.len_utf8() == name.len();
            marks = if is_mark(character) { marks + 1 } else { 0 };
            let allowed = match is_separator(character) {
                true => after_letter && !is_last,
                false => is_writing(character) && marks <= STACKED_MARKS,
            };
            if !allowed {
                return Err(BadName::Character(character));
            }
            after_letter = !is_separator(character);
        }
        let letters = || name.chars().filter(|character| !is_separator(*character));
        match letters().next().map(|first| first.general_category_group()) {
            _ if letters().count() < 2 => Err(BadName::TooShort),
            Some(GeneralCategoryGroup::Letter) if name.as_str().is_single_script() => {
                Ok(Self(name))
            }
            Some(GeneralCategoryGroup::Letter) => Err(BadName::MixedScripts),
            _ => Err(BadName::Start),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// What two names have in common if they differ only by case, by look-alike letters or by
    /// separators. It is stored, so a change to it needs a migration.
    pub fn key_of(text: &str) -> String {
        // Look-alikes are matched before and after the case is folded: "Н" passes for "H" where "н"
        // does not pass for "h", and "I" passes for "l" while it is also the capital of "i".
        let letters: String = text.nfkc().filter(|character| is_writing(*character)).collect();
        let key: String = skeleton(&letters.to_uppercase()).collect();
        let key: String = skeleton(&key.to_lowercase()).collect();
        key.to_lowercase().replace('i', "l")
    }

    pub fn key(&self) -> String {
        Self::key_of(&self.0)
    }
}

/// A character as its writer would know it, or its number if it cannot be seen by itself.
fn spelt_out(character: char) -> String {
    use GeneralCategoryGroup::{Letter, Number, Punctuation, Symbol};
    match character.general_category_group() {
        _ if character == ' ' => "a space there".to_owned(),
        _ if is_separator(character) => format!("“{character}” there"),
        // Hangul's fillers count as letters, and show nothing.
        _ if matches!(character, '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}') => {
            "a blank".to_owned()
        }
        Letter | Number | Punctuation | Symbol => format!("“{character}”"),
        _ => format!("U+{:04X}", u32::from(character)),
    }
}

fn is_separator(character: char) -> bool {
    matches!(character, ' ' | '-' | '\'' | '’' | '_' | '・')
}

fn is_mark(character: char) -> bool {
    character.general_category_group() == GeneralCategoryGroup::Mark
}

/// A letter, an accent or a digit of a living script, which shows when it is written.
fn is_writing(character: char) -> bool {
    (character.is_alphanumeric() || is_mark(character)) && character.identifier_allowed()
}

/// `text` as one line of at most `longest` characters, without control or formatting characters.
///
/// Markup stays as it is: whatever shows the line must show it as text.
pub fn sanitize_line(text: &str, longest: usize) -> String {
    let mut marks = 0;
    let shown = text.chars().filter_map(|character| {
        marks = if is_mark(character) { marks + 1 } else { 0 };
        match character.general_category() {
            _ if character.is_whitespace() => Some(' '),
            // Persian and many emoji are written with these two joiners.
            _ if matches!(character, '\u{200c}' | '\u{200d}') => Some(character),
            GeneralCategory::Control | GeneralCategory::Format => None,
            _ => (marks <= STACKED_MARKS).then_some(character),
        }
    });
    let shown: String = shown.collect();
    let line = shown.split_whitespace().collect::<Vec<_>>().join(" ");
    line.chars().take(longest).collect::<String>().trim_end().to_owned()
}
