//! The orchestrator's HTTP API, from outside.

use std::{
    net::IpAddr,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use protocol::{Secret, api::Problem};
use reqwest::{
    Certificate, Method, RequestBuilder, Response, Url, header::CONTENT_TYPE, redirect::Policy,
};
use serde::{Serialize, de::DeserializeOwned};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);

/// How long a GET may take, and how long other requests may: opening a large zone takes seconds.
const GET_TIMEOUT: Duration = Duration::from_secs(6);
const TIMEOUT: Duration = Duration::from_secs(40);

/// A content pack may be large, and the server checks it before it answers.
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Debug, thiserror::Error)]
pub enum ApiError {
    #[error(
        "\"{0}\" is not a server's address; write one like http://127.0.0.1:8080 or https://play.example.com"
    )]
    Url(String),
    #[error(
        "{0} is another machine, and the token would go there unencrypted. Use https://, or pass --allow-http on a network that you trust"
    )]
    Unencrypted(String),
    #[error("the authority's certificate cannot be used: {0}")]
    Certificate(String),
    #[error("the server at {0} cannot be reached: {1}")]
    Unreachable(Url, String),
    #[error("{0} did not answer as a Realmcast orchestrator does")]
    NotRealmcast(Url),
    #[error("the server refused: {}", .0.detail)]
    Refused(Problem),
}

type Result<T, E = ApiError> = std::result::Result<T, E>;

/// Where a realm's API is, and how it is reached.
#[derive(Clone)]
pub struct Endpoint {
    http: reqwest::Client,
    bases: Arc<[Url]>,
}

impl Endpoint {
    /// `urls` may name several orchestrators, with commas between. An `authority`, in PEM, replaces
    /// the system's.
    pub fn new(urls: &str, authority: Option<&[u8]>, allows_http: bool) -> Result<Self> {
        let base = |url: &str| {
            let scheme = if url.contains("://") { "" } else { "http://" };
            let base = Url::parse(&format!("{scheme}{}/api/v1/", url.trim().trim_end_matches('/')));
            let base = base.map_err(|_| ApiError::Url(url.to_owned()))?;
            match base.scheme() {
                "https" => Ok(base),
                "http" if allows_http || is_loopback(&base) => Ok(base),
                "http" => Err(ApiError::Unencrypted(url.to_owned())),
                _ => Err(ApiError::Url(url.to_owned())),
            }
        };
        let bases: Arc<[Url]> = urls.split(',').map(base).collect::<Result<_, _>>()?;
        let unusable = |error: reqwest::Error| ApiError::Certificate(root_cause(&error));
        // A redirect could lead to an address that was not checked above.
        let mut http = reqwest::Client::builder().redirect(Policy::none());
        if let Some(authority) = authority {
            let certificates = Certificate::from_pem_bundle(authority).map_err(unusable)?;
            if certificates.is_empty() {
                return Err(ApiError::Certificate("the file holds none in PEM".into()));
            }
            http = http.tls_certs_only(certificates);
        } else if bases.iter().all(|base| base.scheme() == "http") {
            // The system need have no authorities then.
            http = http.tls_certs_only([]);
        }
        let http = http.connect_timeout(CONNECT_TIMEOUT).no_proxy().build().map_err(unusable)?;
        Ok(Self { http, bases })
    }

    /// Each of its orchestrators by itself.
    pub fn each(&self) -> impl Iterator<Item = Self> {
        self.bases.iter().map(|base| Self { http: self.http.clone(), bases: [base.clone()].into() })
    }
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost"
        || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback() || ip.is_unspecified())
}

fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    bases: Arc<[Url]>,
    /// Counts the failures to reach an orchestrator, after each of which the next is asked.
    failures: Arc<AtomicUsize>,
    token: Secret,
}

impl Client {
    /// `token` goes with every request.
    pub fn new(Endpoint { http, bases }: Endpoint, token: Secret) -> Self {
        Self { http, bases, failures: Arc::default(), token }
    }

    pub fn with_token(&self, token: Secret) -> Self {
        Self { token, ..self.clone() }
    }

    fn base(&self) -> &Url {
        &self.bases[self.failures.load(Ordering::Relaxed) % self.bases.len()]
    }

    pub fn host(&self) -> &str {
        self.base().host_str().unwrap_or_default()
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.send(self.request(Method::GET, path).timeout(GET_TIMEOUT)).await
    }

    pub async fn get_text(&self, path: &str) -> Result<String> {
        let response = self.respond(self.request(Method::GET, path)).await?;
        response.text().await.map_err(|_| ApiError::NotRealmcast(self.server()))
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        self.send(self.request(Method::POST, path).json(body)).await
    }

    /// For a request that takes as long as the realm is large.
    pub async fn post_within<T: DeserializeOwned>(
        &self,
        timeout: Duration,
        path: &str,
        body: &impl Serialize,
    ) -> Result<T> {
        self.send(self.request(Method::POST, path).json(body).timeout(timeout)).await
    }

    pub async fn put<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        self.send(self.request(Method::PUT, path).json(body)).await
    }

    /// Puts a body that is not JSON.
    pub async fn upload<T: DeserializeOwned>(&self, path: &str, bytes: Vec<u8>) -> Result<T> {
        let request =
            self.request(Method::PUT, path).header(CONTENT_TYPE, "application/octet-stream");
        self.send(request.body(bytes).timeout(UPLOAD_TIMEOUT)).await
    }

    pub async fn delete<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.send(self.request(Method::DELETE, path)).await
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let url = format!("{}{path}", self.base());
        self.http.request(method, url).bearer_auth(self.token.expose()).timeout(TIMEOUT)
    }

    async fn send<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        self.respond(request).await?.json().await.map_err(|_| ApiError::NotRealmcast(self.server()))
    }

    fn server(&self) -> Url {
        self.base().join("../..").unwrap_or_else(|_| self.base().clone())
    }

    async fn respond(&self, request: RequestBuilder) -> Result<Response> {
        let response = request.send().await.map_err(|error| {
            let server = self.server();
            self.failures.fetch_add(1, Ordering::Relaxed);
            ApiError::Unreachable(server, root_cause(&error))
        })?;
        if response.status().is_success() {
            return Ok(response);
        }
        let problem = response.json().await.map_err(|_| ApiError::NotRealmcast(self.server()))?;
        Err(ApiError::Refused(problem))
    }
}
