//! Recovery codes, which people copy onto paper and type back months later.

use protocol::{random_bytes, sha256};
use unicode_normalization::UnicodeNormalization;

/// Crockford's 32 symbols, of which no two look alike.
const SYMBOLS: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";

/// 120 bits. Nobody can guess that many, so a code needs no slow hash and no limit by account.
const LENGTH: usize = 24;
const GROUP: usize = 4;

pub(crate) struct RecoveryCode(Vec<char>);

impl RecoveryCode {
    pub(crate) fn generate() -> Self {
        let symbol = |byte: u8| char::from(SYMBOLS[usize::from(byte) % SYMBOLS.len()]);
        Self(random_bytes::<LENGTH>().map(symbol).into())
    }

    /// Forgives case, spaces, dashes, and letters that were read for digits.
    pub(crate) fn typed(text: &str) -> Self {
        let symbols = text.nfkc().filter(|symbol| symbol.is_alphanumeric());
        let meant = symbols.map(|symbol| match symbol.to_ascii_uppercase() {
            'O' => '0',
            'I' | 'L' => '1',
            symbol => symbol,
        });
        Self(meant.collect())
    }

    pub(crate) fn formatted(&self) -> String {
        self.0.chunks(GROUP).map(|group| group.iter().collect()).collect::<Vec<String>>().join("-")
    }

    pub(crate) fn digest(&self) -> String {
        hex::encode(sha256(self.0.iter().collect::<String>().as_bytes()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_is_the_same_however_it_is_typed() {
        let digest = |text: &str| RecoveryCode::typed(text).digest();
        let code = RecoveryCode::generate();

        assert_eq!(digest(&code.formatted()), code.digest());
        for typed in ["a01b1z", " A0 1B\u{2013}1Z\n", "AOIB-lZ", "Ａ０１Ｂ１Ｚ"] {
            assert_eq!(digest(typed), digest("A01B-1Z"), "{typed}");
        }
        assert_ne!(digest("A01B-1Y"), digest("A01B-1Z"));
    }
}
