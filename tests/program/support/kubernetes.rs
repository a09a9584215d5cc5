//! A real Kubernetes API server on loopback. Every client gets this server's kubeconfig, and no other.

use std::{collections::HashMap, fs, net::TcpListener, sync::Arc};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use reqwest::{Certificate, Method, blocking::Client};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{
    arguments::{Arguments, args},
    files::{in_repository, scratch_file},
    http::{Response, send},
    lists::texts,
    ops_tools::{lacks_tools, run_tool, tool_command},
    process::{BINARY, Finished, Process, command, output_of},
    shared_fixture::SharedFixture,
    text::{captures, regex},
    values::ValueExt,
    wait::{DEADLINE, until_some},
};

static CLUSTER: SharedFixture<Cluster> = SharedFixture::new();

pub(crate) fn chart() -> String {
    in_repository("ops/helm/realmcast")
}

pub(crate) fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].text()
}

/// A pod's first container.
pub(crate) fn container_of(pod: &Value) -> &Value {
    &pod["spec"]["containers"][0]
}

struct Cluster {
    url: String,
    /// The path of the server's certificate, with its authority's.
    certificate: String,
    admin_token: String,
    client: Client,
    _servers: [Process; 2],
    _folder: TempDir,
}

impl Cluster {
    fn start() -> Self {
        let folder = TempDir::with_prefix("realmcast-kubernetes-").unwrap();
        let path = folder.path().to_str().unwrap().to_owned();
        let admin_token = format!("{:032x}", fastrand::u128(..));
        let tokens = format!("{admin_token},admin,admin,system:masters\n");
        fs::write(format!("{path}/tokens.csv"), tokens).unwrap();
        let new_key = ["ecparam", "-name", "prime256v1", "-genkey", "-noout"];
        output_of("openssl", args![new_key, "-out", format!("{path}/accounts.key")]);

        // All are bound before any is released, so that they differ.
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [client_port, peer_port, port] =
            listeners.map(|listener| listener.local_addr().unwrap().port());
        let clients = format!("http://127.0.0.1:{client_port}");
        let peers = format!("http://127.0.0.1:{peer_port}");
        let url = format!("https://127.0.0.1:{port}");
        let etcd_flags = args![
            "--data-dir=etcd",
            format!("--listen-client-urls={clients}"),
            format!("--advertise-client-urls={clients}"),
            format!("--listen-peer-urls={peers}"),
            format!("--initial-advertise-peer-urls={peers}"),
            format!("--initial-cluster=default={peers}"),
        ];
        let api_flags = args![
            format!("--etcd-servers={clients}"),
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            format!("--secure-port={port}"),
            "--endpoint-reconciler-type=none",
            format!("--cert-dir={path}"),
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
            format!("--service-account-issuer={url}"),
            "--service-account-key-file=accounts.key",
            "--service-account-signing-key-file=accounts.key",
            "--service-cluster-ip-range=10.0.0.0/24",
        ];
        let servers = [
            Process::spawn(tool_command("etcd", etcd_flags).current_dir(&path)),
            Process::spawn(tool_command("kube-apiserver", api_flags).current_dir(&path)),
        ];

        let certificate = format!("{path}/apiserver.crt");
        let client = until_some("the API server to be ready", || {
            assert!(servers.iter().all(Process::is_running), "the API server did not start");
            let client = client_trusting(&certificate)?;
            let probe = client.get(format!("{url}/readyz")).bearer_auth(&admin_token);
            let status = probe.send().ok()?.status().as_u16();
            (status == 200).then_some(client)
        });
        Self { url, certificate, admin_token, client, _servers: servers, _folder: folder }
    }

    /// A `body` of `null` is not sent.
    #[track_caller]
    fn call(&self, token: &str, method: Method, path: &str, body: Value) -> Response {
        let format = if method == Method::PATCH { "merge-patch+json" } else { "json" };
        let builder = self.client.request(method, format!("{}{path}", self.url));
        let builder =
            builder.bearer_auth(token).header("Content-Type", format!("application/{format}"));
        send(if body.is_null() { builder } else { builder.body(body.to_string()) })
    }
}

/// `None` until the server has written its certificate.
fn client_trusting(certificate: &str) -> Option<Client> {
    let roots = Certificate::from_pem_bundle(&fs::read(certificate).ok()?).ok()?;
    Client::builder().no_proxy().timeout(DEADLINE).tls_certs_only(roots).build().ok()
}

/// A test's own part of the cluster. The release in it is called `realm`.
pub(crate) struct Namespace {
    cluster: Arc<Cluster>,
    name: String,
}

impl Namespace {
    /// An empty one, or `None` if the calling test has to be skipped.
    pub(crate) fn create() -> Option<Self> {
        Self::with_labels(json!({}))
    }

    pub(crate) fn with_labels(labels: Value) -> Option<Self> {
        if lacks_tools() {
            return None;
        }
        let cluster = CLUSTER.get_or_make(Cluster::start);
        let name = format!("test-{:08x}", fastrand::u32(..));
        let body = json!({ "metadata": { "name": name, "labels": labels } });
        cluster
            .call(&cluster.admin_token, Method::POST, "/api/v1/namespaces", body)
            .assert_status(201);
        Some(Self { cluster, name })
    }

    /// Calls the API as the cluster's admin, for a `resource` such as `pods` or `pods/NAME`.
    #[track_caller]
    pub(crate) fn call(&self, method: Method, resource: &str, body: Value) -> Response {
        self.cluster.call(&self.cluster.admin_token, method, &self.path(resource), body)
    }

    /// The body of a call that must succeed.
    #[track_caller]
    pub(crate) fn must(&self, method: Method, resource: &str, body: Value) -> Value {
        let response = self.call(method, resource, body);
        assert!(response.status < 300, "{resource}: {}", response.text);
        response.body
    }

    /// One object, or the items of a list.
    #[track_caller]
    pub(crate) fn get(&self, resource: &str) -> Value {
        let body = self.must(Method::GET, resource, Value::Null);
        body.get("items").unwrap_or(&body).clone()
    }

    /// The HTTP status that `pod` would get for reading `resource`.
    #[track_caller]
    pub(crate) fn read_status(&self, pod: &Value, resource: &str) -> u16 {
        self.cluster
            .call(&self.token_of(pod), Method::GET, &self.path(resource), Value::Null)
            .status
    }

    #[track_caller]
    pub(crate) fn secret(&self, name: &str, key: &str) -> String {
        let secret = self.get(&format!("secrets/{name}"));
        String::from_utf8(BASE64_STANDARD.decode(secret["data"][key].text()).unwrap()).unwrap()
    }

    #[track_caller]
    pub(crate) fn helm(&self, arguments: impl Arguments) -> Finished {
        let kubeconfig = self.kubeconfig(&self.cluster.admin_token);
        run_tool("helm", arguments, &[("KUBECONFIG", kubeconfig.as_str())])
    }

    /// Installs the chart with `values`, or upgrades it to them.
    #[track_caller]
    pub(crate) fn install(&self, values: Value) {
        self.try_install(values).assert_exit(0);
    }

    #[track_caller]
    pub(crate) fn try_install(&self, mut values: Value) -> Finished {
        if values.get("image").is_none() {
            values["image"] = json!({ "repository": "realmcast" });
        }
        let file = scratch_file("values.json", values.to_string());
        self.helm(args!["upgrade", "--install", "realm", chart(), "--values", file])
    }

    /// Runs a pod's container as a process, with its own flags and variables, but on loopback. `bus`
    /// stands for the Service through which the pod would join.
    pub(crate) fn run_pod(&self, pod: &Value, bus: Option<&str>) -> Process {
        let container = container_of(pod);
        let mut variables = HashMap::from([
            ("KUBECONFIG", self.kubeconfig(&self.token_of(pod))),
            ("HTTPS_PROXY", String::new()),
            ("https_proxy", String::new()),
        ]);
        for variable in container["env"].list() {
            variables.insert(variable["name"].text(), self.resolve_variable(pod, variable));
        }
        let any_address = regex(r"=0\.0\.0\.0:\d+$");
        let mut arguments = Vec::new();
        for given in texts(&container["args"]) {
            let mut argument = if given.starts_with("--join=") {
                format!("--join={}", bus.unwrap())
            } else {
                any_address.replace(given, "=127.0.0.1:0").into_owned()
            };
            for name in captures(&argument, r"\$\((\w+)\)") {
                argument = argument.replace(&format!("$({name})"), &variables[name.as_str()]);
            }
            arguments.push(argument);
        }
        Process::spawn(command(BINARY, arguments).envs(variables))
    }

    fn resolve_variable(&self, pod: &Value, variable: &Value) -> String {
        if let Some(value) = variable["value"].as_str() {
            return value.to_owned();
        }
        let source = &variable["valueFrom"];
        if let Some(secret) = source.get("secretKeyRef") {
            return self.secret(secret["name"].text(), secret["key"].text());
        }
        match source["fieldRef"]["fieldPath"].text() {
            "metadata.name" => name_of(pod).to_owned(),
            "status.hostIP" | "status.podIP" => "127.0.0.1".to_owned(),
            other => panic!("there is no stand-in for the field {other}"),
        }
    }

    fn path(&self, resource: &str) -> String {
        let group = match resource.split('/').next().unwrap() {
            "deployments" => "/apis/apps",
            "poddisruptionbudgets" => "/apis/policy",
            "ingresses" => "/apis/networking.k8s.io",
            _ => "/api",
        };
        format!("{group}/v1/namespaces/{}/{resource}", self.name)
    }

    /// The token that Kubernetes would give a pod.
    fn token_of(&self, pod: &Value) -> String {
        let resource =
            format!("serviceaccounts/{}/token", pod["spec"]["serviceAccountName"].text());
        let issued = self.must(Method::POST, &resource, json!({ "spec": {} }));
        issued["status"]["token"].text().to_owned()
    }

    /// The path of a new kubeconfig.
    fn kubeconfig(&self, token: &str) -> String {
        let cluster = json!({
            "server": self.cluster.url,
            "certificate-authority": self.cluster.certificate,
        });
        let context = json!({ "cluster": "test", "user": "test", "namespace": self.name });
        let settings = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{ "name": "test", "cluster": cluster }],
            "users": [{ "name": "test", "user": { "token": token } }],
            "contexts": [{ "name": "test", "context": context }],
        });
        scratch_file("kubeconfig", settings.to_string())
    }
}
