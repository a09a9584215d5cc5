//! Which realm an engine belongs to, and the signed orders that it honours.

use std::time::SystemTime;

use protocol::{EngineId, Purpose, RealmId, SignatureError, Signed, SigningKey};

use crate::engine::Bus;

impl Bus {
    /// Makes this engine refuse the peers of any other realm. It must come before any connection.
    pub fn belong_to(&self, realm: RealmId) {
        let known = self.engine.credentials.realm.get_or_init(|| realm);
        assert_eq!(*known, realm, "an engine belongs to one realm");
    }

    /// The same, and gives it the authority of the realm whose key this is.
    pub fn act_for(&self, realm_key: &SigningKey) {
        self.belong_to(realm_key.public().realm());
        self.engine.credentials.realm_key.get_or_init(|| realm_key.clone());
    }

    pub fn realm(&self) -> Option<RealmId> {
        self.engine.credentials.realm.get().copied()
    }

    /// Whether this engine, or a connected one, has shown the realm's key.
    pub fn has_authority(&self, engine: EngineId) -> bool {
        if engine == self.id() {
            return self.engine.credentials.realm_key.get().is_some();
        }
        let connection = self.engine.directory.read().connection(engine);
        connection.is_some_and(|connection| connection.peer.has_authority)
    }

    /// What the realm signed, if it is unexpired, unused, meant for this engine and `acceptable`.
    pub fn redeem<T: Purpose>(
        &self,
        signed: &Signed<T>,
        acceptable: impl FnOnce(&T) -> bool,
    ) -> Result<T, SignatureError> {
        let now = SystemTime::now();
        let claims = signed.open(self.realm().ok_or(SignatureError::Forged)?, now)?;
        if claims.world != self.id() || !acceptable(&claims.body) {
            return Err(SignatureError::Misdirected);
        }
        self.engine.credentials.redeemer.lock().spend(claims, now)
    }
}
