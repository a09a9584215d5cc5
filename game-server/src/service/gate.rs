//! Honouring each ticket and admin order once.

use std::{
    collections::{BTreeSet, HashSet},
    time::{SystemTime, UNIX_EPOCH},
};

use parking_lot::Mutex;
use protocol::{EngineId, PublicKey, Purpose, SignatureError, Signed, calls::world::Refusal};
use store::Store;

pub(super) struct Gate {
    world: EngineId,
    store: Store,
    trusted: Mutex<HashSet<PublicKey>>,
    /// The expiry and nonce of what has been honoured. After its expiry, each is refused anyway.
    spent: Mutex<BTreeSet<(u64, u64)>>,
}

impl Gate {
    pub(super) fn new(world: EngineId, store: Store) -> Self {
        Self { world, store, trusted: Mutex::default(), spent: Mutex::default() }
    }

    /// What was signed, if it is genuine, fresh, unused, meant for this world and `acceptable`.
    pub(super) async fn redeem<T: Purpose>(
        &self,
        signed: &Signed<T>,
        acceptable: impl Fn(&T) -> bool,
    ) -> Result<T, Refusal> {
        let now = SystemTime::now();
        let (signer, claims) = signed.open(now)?;
        if !self.trusted.lock().contains(&signer) {
            if !self
                .store
                .trusts(signer)
                .await
                .map_err(|error| Refusal::Unavailable(error.to_string()))?
            {
                return Err(SignatureError::Forged.into());
            }
            self.trusted.lock().insert(signer);
        }
        if claims.world != self.world || !acceptable(&claims.body) {
            return Err(SignatureError::Misdirected.into());
        }
        let mut spent = self.spent.lock();
        // The minute's margin covers a call that opened its ticket just before it expired.
        let forgettable =
            now.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs().saturating_sub(60);
        while spent.first().is_some_and(|(expiry, _)| *expiry < forgettable) {
            spent.pop_first();
        }
        if spent.insert((claims.expires_unix_seconds, claims.nonce)) {
            Ok(claims.body)
        } else {
            Err(SignatureError::Spent.into())
        }
    }
}
