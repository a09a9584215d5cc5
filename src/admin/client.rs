//! Requests to the admin API, and printing their replies.

use api_client::Client;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use protocol::api;
use serde::{Serialize, de::DeserializeOwned};

use crate::output::{CommandResult, Output};

pub(super) struct AdminClient {
    pub(super) api: Client,
    pub(super) output: Output,
}

impl AdminClient {
    /// Fetches a list and prints it.
    pub(super) async fn list<T: Serialize + DeserializeOwned>(
        &self,
        path: &str,
        describe: fn(&[T]) -> String,
    ) -> CommandResult {
        let items: Vec<T> = self.api.get(path).await?;
        self.output.succeed(&items, || describe(&items))
    }

    /// Posts a request and prints the server's confirmation.
    pub(super) async fn post(&self, path: &str, body: impl Serialize) -> CommandResult {
        let reply: api::Done = self.api.post(path, &body).await?;
        self.output.succeed(&reply, || reply.done.clone())
    }
}

/// Encodes user input as one part of a path or a query.
pub(super) fn url_encode(input: &str) -> String {
    utf8_percent_encode(input.trim(), NON_ALPHANUMERIC).to_string()
}
