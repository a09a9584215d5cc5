//! Opening and closing the store. Each other module adds the methods for its own tables.

use std::{path::Path, sync::Arc};

use crate::{
    Result,
    database::{Database, Lane, OpenMode, sql},
    last_seen::LastSeenWriter,
};

/// A handle to the database. Clones share its connections.
#[derive(Clone)]
pub struct Store {
    pub(crate) database: Arc<Database>,
    pub(crate) last_seen: Arc<LastSeenWriter>,
}

impl Store {
    /// Opens the database at a `sqlite:` or `postgres://` URL, and migrates it as needed.
    ///
    /// A SQLite file is created if it is missing. A PostgreSQL database must exist.
    pub async fn open(url: &str) -> Result<Self> {
        Self::open_with(url, OpenMode::Migrate).await
    }

    /// Opens a database of any version that exists, and neither creates nor migrates anything.
    pub async fn open_existing(url: &str) -> Result<Self> {
        Self::open_with(url, OpenMode::Existing).await
    }

    async fn open_with(url: &str, mode: OpenMode) -> Result<Self> {
        let database = Arc::new(Database::open(url, mode).await?);
        Ok(Self { last_seen: LastSeenWriter::new(database.clone()), database })
    }

    /// Whether it has had all of this version's migrations.
    pub fn is_current(&self) -> bool {
        self.database.is_current
    }

    /// Reads every page of a SQLite file. PostgreSQL looks after its own.
    pub async fn check_integrity(&self) -> Result<()> {
        self.database.check_integrity().await
    }

    /// PostgreSQL's `HOST:PORT`, if the database is there.
    pub fn server(&self) -> Option<String> {
        self.database.server()
    }

    /// Waits for work in progress, and closes the database.
    pub async fn close(&self) {
        self.last_seen.flush().await;
        self.database.close().await;
    }

    /// Makes SQLite act as if its disk were full at `pages`, or at its present size if that is more.
    #[doc(hidden)]
    pub async fn limit_pages(&self, pages: u32) -> Result<()> {
        let pragma = sql(format!("PRAGMA max_page_count = {pages}"));
        self.database.write_in(Lane::Saving, pragma).await.map(drop)
    }
}

/// The URL of the SQLite database in `file`.
pub fn sqlite_url(file: &Path) -> String {
    format!("sqlite:{}", file.display().to_string().replace('%', "%25").replace('?', "%3F"))
}
