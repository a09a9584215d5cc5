//! Someone who uses the API as the page does, from an address of their own.

use std::sync::atomic::{AtomicU16, Ordering};

use serde_json::{Value, json};

use super::{
    http::{Api, Response},
    offer::offer_with,
    realm::Realm,
    values::ValueExt,
    wait::until_some,
};

pub(crate) const PASSWORD: &str = "correct horse battery";

/// The tests play the proxy, so that each visitor is counted apart.
pub(crate) const BEHIND_PROXY: [&str; 2] = ["--trusted-proxy", "127.0.0.1"];

static VISITORS: AtomicU16 = AtomicU16::new(1);

/// The stream that costs least to draw.
pub(crate) fn small_stream() -> Value {
    json!({ "width": 320, "height": 180, "quality": "low" })
}

#[derive(Clone)]
pub(crate) struct Visitor {
    /// The realm's. Change it to take the same token to another server.
    pub(crate) url: String,
    pub(crate) address: String,
    /// Empty until the visitor has signed in.
    pub(crate) token: String,
    /// The latest recovery code.
    pub(crate) code: String,
    /// A guest's character, or the first that `registered` made.
    pub(crate) character: Value,
}

impl Visitor {
    pub(crate) fn new(realm: &Realm) -> Self {
        Self::with_token(realm, "")
    }

    pub(crate) fn with_token(realm: &Realm, token: &str) -> Self {
        Self {
            url: realm.url.clone(),
            address: format!("2001:db8:{:x}::1", VISITORS.fetch_add(1, Ordering::Relaxed)),
            token: token.to_owned(),
            code: String::new(),
            character: Value::Null,
        }
    }

    #[track_caller]
    pub(crate) fn guest(realm: &Realm) -> Self {
        let mut visitor = Self::new(realm);
        visitor.character =
            visitor.authenticate("guests", json!({})).assert_status(201)["character"].clone();
        visitor
    }

    /// An account with characters of these `names`.
    #[track_caller]
    pub(crate) fn registered(realm: &Realm, username: &str, names: &[&str]) -> Self {
        let mut visitor = Self::new(realm);
        visitor.register(username, PASSWORD).assert_status(201);
        for name in names {
            let character =
                visitor.api().post("characters", json!({ "name": name })).assert_status(201);
            if visitor.character.is_null() {
                visitor.character = character;
            }
        }
        visitor
    }

    /// A caller with the visitor's address and present token.
    pub(crate) fn api(&self) -> Api {
        let api = Api::new(&self.url).with_header("X-Forwarded-For", &self.address);
        if self.token.is_empty() { api } else { api.with_token(&self.token) }
    }

    pub(crate) fn register(&mut self, username: &str, password: &str) -> Response {
        self.authenticate("accounts", json!({ "username": username, "password": password }))
    }

    pub(crate) fn sign_in(&mut self, username: &str, password: &str) -> Response {
        self.authenticate("logins", json!({ "username": username, "password": password }))
    }

    pub(crate) fn recover(&mut self, username: &str, code: &str, password: &str) -> Response {
        self.authenticate(
            "recoveries",
            json!({ "username": username, "code": code, "password": password }),
        )
    }

    #[track_caller]
    pub(crate) fn characters(&self) -> Value {
        self.api().get("account").assert_status(200)["characters"].clone()
    }

    /// Waits for a seat on the realm's render node, and gives the ticket.
    #[track_caller]
    pub(crate) fn ticket(&self, character: &Value) -> String {
        let response = until_some("a seat", || {
            let body = json!({ "character": character["id"], "settings": small_stream() });
            Some(self.api().post("sessions", body))
                .filter(|response| response.body["code"] != "full")
        });
        response.assert_status(201)["ticket"].text().to_owned()
    }

    pub(crate) fn connect(&self, ticket: &str) -> Response {
        let body = json!({ "ticket": ticket, "offer": offer_with(1), "settings": small_stream() });
        self.api().post("connections", body)
    }

    /// Gives the character's session.
    #[track_caller]
    pub(crate) fn enter(&self, realm: &Realm, character: &Value) -> Value {
        self.connect(&self.ticket(character)).assert_status(201);
        realm.session_of(character["name"].text())
    }

    fn authenticate(&mut self, path: &str, body: Value) -> Response {
        let response = self.api().post(path, body);
        if response.status == 201 {
            self.token = response.body["token"].text().to_owned();
            if let Some(code) = response.body["recovery_code"].as_str() {
                self.code = code.to_owned();
            }
        }
        response
    }
}
