//! Making and finding characters.

use std::collections::{HashMap, HashSet};

use glam::Vec2;
use protocol::{CharacterId, Point, limits::NAME_BYTES, play::Name};
use serde::Deserialize;

use crate::{
    AccountId, Result, Store, StoreError,
    database::{Batch, Lane, Query, Transaction, flag, now, row, sql},
    ids::random_id,
    logins,
};

/// Digits after a taken name. This many give more names than a realm has characters.
const MOST_DIGITS: u32 = 12;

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
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct OwnedCharacter {
    pub id: CharacterId,
    pub account: AccountId,
    pub name: String,
    pub class: String,
    #[serde(deserialize_with = "flag")]
    pub tester: bool,
    pub experience: u64,
}

impl OwnedCharacter {
    fn new(account: AccountId, name: &str, class: &str, tester: bool) -> Self {
        let id = CharacterId::random();
        Self { id, account, name: name.into(), class: class.into(), tester, experience: 0 }
    }
}

/// A query for [`OwnedCharacter`]s, oldest first.
pub(crate) fn select(condition: &str) -> Query {
    sql(format!(
        "SELECT characters.id, account_id, name, class, tester, experience
         FROM characters JOIN accounts ON accounts.id = account_id
         WHERE {condition} ORDER BY ordinal"
    ))
}

impl Store {
    /// Creates all of them or none.
    pub async fn create_characters(&self, new: Vec<NewCharacter>) -> Result<Vec<OwnedCharacter>> {
        let mut accounts = Batch::new("id, tester, created_at, seen_at");
        let mut tokens = Batch::new("hash TEXT, account_id, ordinal");
        let mut created = Vec::new();
        let time = now();
        for NewCharacter { name, class, token, tester } in &new {
            let account = AccountId(random_id());
            accounts.push(row![account, tester, time, time]);
            if let Some(token) = token {
                tokens.push(row![logins::hash(token), account, 1]);
            }
            created.push(OwnedCharacter::new(account, name, class, *tester));
        }

        let mut transaction = self.database.begin(Lane::Writing).await?;
        transaction.run(accounts.insert_into("accounts")).await?;
        transaction.run(tokens.insert_into("tokens")).await?;
        let mut waiting = created.clone();
        let mut digits = 1;
        while !waiting.is_empty() {
            let inserted = transaction.insert_characters(&waiting, 1).await?;
            let mut refused: HashSet<_> = waiting.drain(..).map(|owned| owned.id).collect();
            refused.retain(|id| !inserted.contains(id));
            digits = MOST_DIGITS.min(digits + 1);
            for (owned, asked) in created.iter_mut().zip(&new) {
                if refused.contains(&owned.id) {
                    owned.name = numbered(&asked.name, digits);
                    waiting.push(owned.clone());
                }
            }
        }
        transaction.commit().await?;
        Ok(created)
    }

    /// Returns `None` if the account has `most` characters already.
    pub async fn add_character(
        &self,
        account: AccountId,
        name: &Name,
        class: &str,
        most: usize,
    ) -> Result<Option<OwnedCharacter>> {
        let mut transaction = self.database.begin(Lane::Writing).await?;
        let tester = transaction.lock_account(account).await?;
        let query = sql("SELECT ordinal FROM characters WHERE account_id = $1 ORDER BY ordinal");
        let ordinals: Vec<u64> = transaction.all(query.bind(account)).await?;
        if ordinals.len() >= most {
            return transaction.commit().await.map(|()| None);
        }
        let new = [OwnedCharacter::new(account, name.as_str(), class, tester)];
        let ordinal = ordinals.last().map_or(1, |last| last + 1);
        let inserted = transaction.insert_characters(&new, ordinal).await?;
        transaction.commit().await?;
        let [owned] = new;
        if inserted.is_empty() { Err(StoreError::NameTaken) } else { Ok(Some(owned)) }
    }

    pub async fn find_character(&self, name: &str) -> Result<Option<OwnedCharacter>> {
        let query = select("characters.name_key = $1").bind(Name::key_of(name));
        self.database.read_one(query).await
    }

    /// How many characters each class has, without the load tests'.
    pub async fn class_counts(&self) -> Result<Vec<(String, u64)>> {
        let query = sql("SELECT class, COUNT(*) FROM characters
                         JOIN accounts ON accounts.id = account_id
                         WHERE tester = 0 GROUP BY class ORDER BY class");
        let mut transaction = self.database.begin(Lane::Scanning).await?;
        let counts = transaction.all(query).await?;
        transaction.commit().await?;
        Ok(counts)
    }

    /// Those that no longer exist are left out.
    pub async fn names_of(&self, ids: &[CharacterId]) -> Result<HashMap<CharacterId, String>> {
        if ids.is_empty() {
            return Ok(HashMap::new());
        }
        let query = sql("SELECT id, name FROM characters WHERE id IN (SELECT id FROM batch)");
        let names: Vec<(CharacterId, String)> = self.database.read(query.over_ids(ids)).await?;
        Ok(names.into_iter().collect())
    }

    /// Whether none of these belongs to a player.
    pub async fn are_testers(&self, characters: &[CharacterId]) -> Result<bool> {
        if characters.is_empty() {
            return Ok(true);
        }
        let query = sql("SELECT tester FROM characters JOIN accounts ON accounts.id = account_id
                         WHERE characters.id IN (SELECT id FROM batch)");
        let flags: Vec<u64> = self.database.read(query.over_ids(characters)).await?;
        Ok(!flags.contains(&0))
    }

    /// The zone and the position at which a character was last saved.
    pub async fn saved_location(&self, character: CharacterId) -> Result<Option<(String, Point)>> {
        let query = sql("SELECT zone, x, y, z FROM characters WHERE id = $1").bind(character);
        let row = self
            .database
            .read_one::<(Option<String>, Option<f32>, Option<f32>, Option<f32>)>(query);
        let Some((Some(zone), Some(x), y, Some(z))) = row.await? else { return Ok(None) };
        let position = Point { xz: Vec2::new(x, z), y };
        Ok(position.is_finite().then_some((zone, position)))
    }
}

impl Transaction {
    /// Returns those whose names were free.
    async fn insert_characters(
        &mut self,
        new: &[OwnedCharacter],
        ordinal: u64,
    ) -> Result<HashSet<CharacterId>> {
        let mut batch = Batch::new("id, account_id, name TEXT, name_key TEXT, class TEXT");
        for OwnedCharacter { id, account, name, class, .. } in new {
            batch.push(row![id, account, name, Name::key_of(name), class]);
        }
        // Two transactions that want the same names take them in the same order.
        let insert = sql("INSERT INTO characters (id, account_id, name, name_key, class, ordinal)
            SELECT id, account_id, name, name_key, class, $1 FROM batch ORDER BY name_key
            ON CONFLICT (name_key) DO NOTHING RETURNING id");
        Ok(HashSet::from_iter(self.all(insert.bind(ordinal).over(batch)).await?))
    }
}

fn numbered(name: &str, digits: u32) -> String {
    let stem = &name[..name.floor_char_boundary(NAME_BYTES - digits as usize)];
    format!("{stem}{}", random_id() % 10_u64.pow(digits))
}
