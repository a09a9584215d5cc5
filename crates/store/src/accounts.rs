//! Making and finding characters.

use glam::Vec2;
use protocol::{CharacterId, sha256};

use crate::{Store, StoreError};

/// A character with an account of its own.
pub struct NewCharacter {
    /// Gets a number at its end if it is taken.
    pub name: String,
    pub class: String,
    /// `None` for a bot, which never signs in.
    pub token: Option<String>,
    pub tester: bool,
}

/// A character, as its owner knows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Owned {
    pub id: CharacterId,
    pub name: String,
    pub class: String,
    pub tester: bool,
}

impl Store {
    /// Creates all of `characters` or none.
    pub async fn create(&self, characters: Vec<NewCharacter>) -> Result<Vec<Owned>, StoreError> {
        let mut transaction = self.pool.begin_with("BEGIN IMMEDIATE").await?;
        let mut created = Vec::new();
        for NewCharacter { mut name, class, token, tester } in characters {
            let id = CharacterId::random();
            sqlx::query("INSERT INTO accounts (id, token_hash, tester) VALUES ($1, $2, $3)")
                .bind(id.0.cast_signed())
                .bind(token.map(|token| sha256(token.as_bytes()).to_vec()))
                .bind(tester)
                .execute(&mut *transaction)
                .await?;
            let insert = "INSERT INTO characters (id, account_id, name, class) VALUES ($1, $1, $2, $3) ON CONFLICT (name) DO NOTHING";
            while sqlx::query(insert)
                .bind(id.0.cast_signed())
                .bind(&name)
                .bind(&class)
                .execute(&mut *transaction)
                .await?
                .rows_affected()
                == 0
            {
                name += &(protocol::random_bytes::<1>()[0] % 100).to_string();
            }
            created.push(Owned { id, name, class, tester });
        }
        transaction.commit().await?;
        Ok(created)
    }

    pub async fn character_of(&self, token: &str) -> Result<Option<Owned>, StoreError> {
        let row: Option<(i64, String, String, bool)> = sqlx::query_as(
            "SELECT characters.id, name, class, tester FROM characters
             JOIN accounts ON accounts.id = account_id WHERE token_hash = $1",
        )
        .bind(&sha256(token.as_bytes())[..])
        .fetch_optional(&self.pool)
        .await?;
        Ok(row.map(|(id, name, class, tester)| Owned {
            id: CharacterId(id.cast_unsigned()),
            name,
            class,
            tester,
        }))
    }

    /// The zone and the position at which a character was last saved.
    pub async fn place_of(
        &self,
        character: CharacterId,
    ) -> Result<Option<(String, Vec2)>, StoreError> {
        let row: Option<(String, f64, f64)> =
            sqlx::query_as("SELECT zone, x, z FROM characters WHERE id = $1 AND zone IS NOT NULL")
                .bind(character.0.cast_signed())
                .fetch_optional(&self.pool)
                .await?;
        Ok(row.map(|(zone, x, z)| (zone, Vec2::new(x as f32, z as f32))))
    }

    /// Deletes every character that a load test made, and returns how many there were.
    pub async fn purge_testers(&self) -> Result<u64, StoreError> {
        Ok(sqlx::query("DELETE FROM accounts WHERE tester")
            .execute(&self.pool)
            .await?
            .rows_affected())
    }
}
