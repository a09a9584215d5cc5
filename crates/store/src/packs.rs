//! Content packs that were pushed.
//!
//! Each piece is written, read or deleted in a transaction of its own, so that a large pack holds
//! up neither commits nor leases.

use protocol::limits::{PACK_BYTES, PACK_PIECE_BYTES};

use crate::{
    Result, Store, StoreError,
    database::{Lane, sql},
};

/// Enough for roles that are still fetching an earlier pack when another is pushed.
const KEPT: u32 = 3;

impl Store {
    /// Makes this the newest pack, and deletes all but the newest three. `hash` must stand for
    /// exactly these bytes. After a failure, a second call stores what is missing.
    pub async fn store_pack(&self, hash: &[u8; 32], archive: &[u8]) -> Result<()> {
        if archive.len() > PACK_BYTES {
            return Err(StoreError::PackTooLarge);
        }
        let hash = hex::encode(hash);
        let pieces = archive.len().div_ceil(PACK_PIECE_BYTES);
        let upsert = sql("INSERT INTO packs (hash, pieces, ordinal)
                          VALUES ($1, $2, (SELECT COALESCE(MAX(ordinal), 0) + 1 FROM packs))
                          ON CONFLICT (hash) DO UPDATE SET ordinal = excluded.ordinal");
        self.database.write(upsert.bind(&hash).bind(pieces)).await?;
        for (number, piece) in archive.chunks(PACK_PIECE_BYTES).enumerate() {
            let insert = sql("INSERT INTO pack_pieces (hash, number, hex) VALUES ($1, $2, $3)
                              ON CONFLICT DO NOTHING");
            self.database.write(insert.bind(&hash).bind(number).bind(hex::encode(piece))).await?;
        }
        self.delete_old_packs().await
    }

    /// The archive, if all of it is stored.
    pub async fn pack(&self, hash: &[u8; 32]) -> Result<Option<Vec<u8>>> {
        let hash = hex::encode(hash);
        let query = sql("SELECT pieces FROM packs WHERE hash = $1").bind(&hash);
        let Some(pieces) = self.database.read_one::<u64>(query).await? else { return Ok(None) };
        let mut archive = Vec::new();
        for number in 0..pieces {
            let query = sql("SELECT hex FROM pack_pieces WHERE hash = $1 AND number = $2");
            let piece = self.database.read_one::<String>(query.bind(&hash).bind(number)).await?;
            let Some(piece) = piece else { return Ok(None) };
            archive.extend(hex::decode(piece).map_err(|_| StoreError::Unreadable)?);
        }
        Ok(Some(archive))
    }

    /// Only whole packs count, so that pushes which failed do not crowd out the one in use.
    async fn delete_old_packs(&self) -> Result<()> {
        let query = sql("SELECT ordinal FROM packs
                         WHERE pieces = (SELECT COUNT(*) FROM pack_pieces WHERE hash = packs.hash)
                         ORDER BY ordinal DESC LIMIT 1 OFFSET $1");
        let oldest_kept: Option<u64> = self.database.read_one(query.bind(KEPT - 1)).await?;
        let Some(oldest_kept) = oldest_kept else { return Ok(()) };
        loop {
            let mut transaction = self.database.begin(Lane::Writing).await?;
            // It is chosen anew for each piece, since it may be pushed again meanwhile.
            let query = sql("SELECT hash FROM packs WHERE ordinal < $1
                             ORDER BY ordinal LIMIT 1 FOR NO KEY UPDATE");
            let old: Option<String> = transaction.first(query.bind(oldest_kept)).await?;
            let Some(hash) = old else { return transaction.commit().await };
            let piece = sql("DELETE FROM pack_pieces WHERE hash = $1
                             AND number = (SELECT MIN(number) FROM pack_pieces WHERE hash = $1)");
            if transaction.run(piece.bind(&hash)).await? == 0 {
                transaction.run(sql("DELETE FROM packs WHERE hash = $1").bind(hash)).await?;
            }
            transaction.commit().await?;
        }
    }
}
