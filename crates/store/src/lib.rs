//! The realm's persistent data, in SQLite or PostgreSQL, behind a small interface, and the
//! [`Coordinator`] through which orchestrators share transient state, in memory or Redis.
//!
//! No SQL leaves this crate, and no game rule enters it. Each query is written once, in the SQL that
//! the two databases share, and only `database` knows which of them it talks to.
//!
//! A world claims a character before it saves it. The claim's epoch is a fencing token:
//!
//! ```
//! use realmcast_store::{NewCharacter, Store, StoreError};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), StoreError> {
//! let store = Store::open("sqlite::memory:").await?;
//! let new = NewCharacter { name: "Ada".into(), class: "mage".into(), token: None, tester: true };
//! let id = store.create_characters(vec![new]).await?[0].id;
//!
//! let first = store.commit(&[], &[id]).await?.claimed.remove(0).unwrap();
//! let second = store.commit(&[], &[id]).await?.claimed.remove(0).unwrap();
//! assert_eq!(second.epoch, first.epoch + 1);
//! # Ok(())
//! # }
//! ```

mod accounts;
mod audit;
mod backup;
mod characters;
mod coordination;
mod database;
mod deletion;
mod error;
mod ids;
mod last_seen;
mod launches;
mod leases;
mod logins;
mod moderation;
mod packs;
mod play_sessions;
mod realm;
mod receipts;
mod saves;
mod scores;
mod scripts;
mod social;
mod store;

pub use accounts::{Account, Credentials};
pub use audit::AuditReport;
pub use characters::{NewCharacter, OwnedCharacter};
pub use coordination::{
    Coordinator, CoordinatorError, OrchestratorDirectory, OrchestratorListing, QueueSnapshot,
};
use error::Result;
pub use error::StoreError;
pub use ids::{AccountId, GuildId};
pub use launches::{Launch, LaunchPhase};
pub use leases::{RoleLease, ZoneLease};
pub use moderation::{PlayerReport, Sanction};
pub use receipts::SaveReceipt;
pub use saves::{
    AvatarState, CharacterProgress, CharacterSave, CharacterTotals, ClaimedCharacter, CommitResult,
    JournalWrite, LedgerChange, LedgerReason, ScriptWrite,
};
pub use scores::ScoreSubmission;
pub use social::{SocialProfile, StoredGuild};
pub use store::{Store, sqlite_url};
