//! HTTP calls, and what their answers must look like.

use std::{net::TcpListener, sync::LazyLock};

use reqwest::{
    Method,
    blocking::{Client, RequestBuilder},
    header::HeaderMap,
};
use serde_json::Value;

use super::wait::DEADLINE;

/// It keeps no connection, since tests replace the servers behind an address.
static CLIENT: LazyLock<Client> = LazyLock::new(|| {
    Client::builder().no_proxy().pool_max_idle_per_host(0).timeout(DEADLINE).build().unwrap()
});

/// A TCP port of loopback, for a program that cannot be told to take any.
pub(crate) fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// The `host:port` of an HTTP URL that has no path.
pub(crate) fn host_of(url: &str) -> String {
    url.strip_prefix("http://").unwrap().to_owned()
}

/// A request to finish and give to [`send`].
pub(crate) fn request(method: &str, url: &str) -> RequestBuilder {
    CLIENT.request(Method::from_bytes(method.to_uppercase().as_bytes()).unwrap(), url)
}

#[track_caller]
pub(crate) fn send(request: RequestBuilder) -> Response {
    let response = request.send().unwrap();
    let status = response.status().as_u16();
    let headers = response.headers().clone();
    Response::new(status, headers, &response.bytes().unwrap())
}

#[track_caller]
pub(crate) fn fetch(url: &str) -> Response {
    send(request("GET", url))
}

/// A caller of the routes under `/api/v1/`.
#[derive(Clone)]
pub(crate) struct Api {
    url: String,
    headers: Vec<(String, String)>,
}

impl Api {
    pub(crate) fn new(url: &str) -> Self {
        Self { url: url.to_owned(), headers: Vec::new() }
    }

    pub(crate) fn with_header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub(crate) fn with_token(self, token: &str) -> Self {
        self.with_header("Authorization", &format!("Bearer {token}"))
    }

    /// A request with this caller's headers, to finish and give to [`send`].
    pub(crate) fn request(&self, method: &str, path: &str) -> RequestBuilder {
        let url = format!("{}/api/v1/{}", self.url, path.trim_start_matches('/'));
        let mut builder = request(method, &url);
        for (name, value) in &self.headers {
            builder = builder.header(name.as_str(), value.as_str());
        }
        builder
    }

    /// A `body` of `null` is not sent.
    #[track_caller]
    pub(crate) fn call(&self, method: &str, path: &str, body: Value) -> Response {
        let builder = self.request(method, path);
        send(if body.is_null() { builder } else { builder.body(body.to_string()) })
    }

    #[track_caller]
    pub(crate) fn get(&self, path: &str) -> Response {
        self.call("GET", path, Value::Null)
    }

    #[track_caller]
    pub(crate) fn post(&self, path: &str, body: Value) -> Response {
        self.call("POST", path, body)
    }

    #[track_caller]
    pub(crate) fn delete(&self, path: &str) -> Response {
        self.call("DELETE", path, Value::Null)
    }
}

pub(crate) struct Response {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) text: String,
    /// `null` unless the text is JSON.
    pub(crate) body: Value,
}

impl Response {
    pub(crate) fn new(status: u16, headers: HeaderMap, bytes: &[u8]) -> Self {
        let text = String::from_utf8_lossy(bytes).into_owned();
        Self { status, headers, text, body: serde_json::from_slice(bytes).unwrap_or_default() }
    }

    #[track_caller]
    pub(crate) fn header(&self, name: &str) -> &str {
        let Some(value) = self.headers.get(name) else {
            panic!("{name} is not in {:?}", self.headers)
        };
        value.to_str().unwrap()
    }

    /// Gives the body.
    #[track_caller]
    pub(crate) fn assert_status(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        self.body.clone()
    }

    /// It is an error in the API's one form.
    #[track_caller]
    pub(crate) fn assert_problem(&self, status: u16, code: &str) {
        let problem = self.assert_status(status);
        assert_eq!(self.header("Content-Type"), "application/problem+json");
        assert_eq!(problem["status"], status);
        assert_eq!(problem["code"], code, "{problem}");
        for field in ["title", "detail"] {
            let has_words = problem[field].as_str().is_some_and(|words| !words.is_empty());
            assert!(has_words, "it lacks words for a person: {problem}");
        }
    }
}

pub(crate) fn count_status(responses: &[Response], status: u16) -> usize {
    responses.iter().filter(|response| response.status == status).count()
}
