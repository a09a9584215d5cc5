//! Argon2id, kept off the threads that serve requests and away from most of the machine.

use std::sync::Arc;

use argon2::{Argon2, PasswordHash, PasswordHasher, PasswordVerifier, password_hash::SaltString};
use protocol::{limits::PASSWORD_CHARACTERS, random_bytes};
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    task::JoinError,
};
use unicode_normalization::UnicodeNormalization;

/// Hashes at once, however many cores there are. Each takes 19 MiB.
const MAX_CONCURRENT: usize = 4;

/// Requests that hash or wait to. Any more are refused, as they would wait for many seconds.
const MAX_PENDING: usize = 128;

#[derive(Debug, thiserror::Error)]
#[error("A password needs from {} to {} characters.", PASSWORD_CHARACTERS.start(), PASSWORD_CHARACTERS.end())]
pub(crate) struct WeakPassword;

/// In NFKC, so that it is the same from any keyboard.
pub(crate) struct Password(String);

impl Password {
    /// Truncates a very long one, to a length that is still too long to be right.
    pub(crate) fn typed(text: &str) -> Self {
        Self(text.nfkc().take(*PASSWORD_CHARACTERS.end() + 1).collect())
    }

    pub(crate) fn chosen(text: &str) -> Result<Self, WeakPassword> {
        let password = Self::typed(text);
        let fits = PASSWORD_CHARACTERS.contains(&password.0.chars().count());
        fits.then_some(password).ok_or(WeakPassword)
    }

    /// The hash names its own parameters, so they can be raised later.
    pub(crate) fn hash(&self) -> String {
        let salt = SaltString::encode_b64(&random_bytes::<16>()).expect("16 bytes make a salt");
        let hash = Argon2::default().hash_password(self.0.as_bytes(), &salt);
        hash.expect("the default parameters take any short password").to_string()
    }

    pub(crate) fn matches(&self, hash: Option<&str>) -> bool {
        let Some(hash) = hash.and_then(|hash| PasswordHash::new(hash).ok()) else {
            // The same work, so that the time taken does not tell whether the account exists.
            std::hint::black_box(self.hash());
            return false;
        };
        Argon2::default().verify_password(self.0.as_bytes(), &hash).is_ok()
    }
}

pub(crate) struct HashingPool {
    slots: Semaphore,
    hashing: Arc<Semaphore>,
}

impl HashingPool {
    /// Takes half of the cores at most, since a world may be running on the others.
    pub(crate) fn new() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let hashing = Semaphore::new((cores / 2).clamp(1, MAX_CONCURRENT));
        Self { slots: Semaphore::new(MAX_PENDING), hashing: Arc::new(hashing) }
    }

    /// `None` while too many are waiting.
    pub(crate) fn try_reserve(&self) -> Option<HashingSlot<'_>> {
        Some(HashingSlot { hashing: &self.hashing, _pending: self.slots.try_acquire().ok()? })
    }
}

/// One request's position among those that hash or wait to.
pub(crate) struct HashingSlot<'a> {
    hashing: &'a Arc<Semaphore>,
    _pending: SemaphorePermit<'a>,
}

impl HashingSlot<'_> {
    /// Runs [`Password::hash`] or [`Password::matches`] once a core is free for it.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, JoinError> {
        let permit = Arc::clone(self.hashing).acquire_owned().await;
        // The permit goes with the work, which cannot be cancelled as this future can.
        tokio::task::spawn_blocking(move || {
            let _permit = permit;
            work()
        })
        .await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_are_salted_argon2id() {
        let password = Password::typed("correct horse");
        let hash = password.hash();

        assert!(hash.starts_with("$argon2id$v=19$m=19456,t=2,p=1$"), "{hash}");
        assert_ne!(hash, password.hash());
        assert!(password.matches(Some(&hash)));
        assert!(!Password::typed("correct Horse").matches(Some(&hash)));
        assert!(!password.matches(Some("damaged")) && !password.matches(None));
    }

    #[test]
    fn only_so_many_wait_to_hash() {
        let pool = HashingPool::new();
        let mut slots: Vec<_> = std::iter::from_fn(|| pool.try_reserve()).collect();

        assert_eq!(slots.len(), MAX_PENDING);
        slots.pop();
        assert!(pool.try_reserve().is_some());
    }
}
