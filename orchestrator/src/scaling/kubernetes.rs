//! Render nodes as pods, made from a `PodTemplate` object.
//!
//! A Deployment that is scaled down chooses for itself which pod goes. Bare pods let the scaler
//! delete exactly the one that it has drained.

use std::time::Duration;

use k8s_openapi::api::core::v1::{Pod, PodTemplate};
use kube::{
    Api, Client, Config, Resource, ResourceExt,
    api::{DeleteParams, ListParams, ObjectMeta, PostParams, Preconditions},
    config::KubeConfigOptions,
};

use super::Result;

/// The label that holds the name of a pod's template.
const TEMPLATE: &str = "realmcast/template";

/// The annotation that holds a hash of the template as it was when the pod was made.
const VERSION: &str = "realmcast/template-hash";

/// For each request.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);

/// How many finished pods one listing deletes, so that a backlog does not hold up scaling.
const CLEANUP_BATCH: usize = 8;

pub(super) struct ListedNode {
    pub(super) name: String,
    pub(super) is_outdated: bool,
}

pub(super) struct Kubernetes {
    template: String,
    templates: Api<PodTemplate>,
    pods: Api<Pod>,
}

impl Kubernetes {
    pub(super) async fn connect(template: &str) -> Result<Self> {
        let client = Client::try_from(settings().await?)
            .map_err(|error| format!("Kubernetes cannot be used: {}", explain(&error)))?;
        let kubernetes = Self {
            template: template.to_owned(),
            templates: Api::default_namespaced(client.clone()),
            pods: Api::default_namespaced(client),
        };
        kubernetes.read_template().await?;
        Ok(kubernetes)
    }

    /// The pods that run or are yet to. Those that have finished are deleted.
    pub(super) async fn list(&self) -> Result<Vec<ListedNode>> {
        let version = version_of(&self.read_template().await?)?;
        let labelled = ListParams::default().labels(&format!("{TEMPLATE}={}", self.template));
        let pods = with_timeout("list the render pods", self.pods.list(&labelled)).await?.items;
        let (finished, living): (Vec<Pod>, Vec<Pod>) = pods
            .into_iter()
            .filter(|pod| self.owns(pod) && pod.metadata.deletion_timestamp.is_none())
            .partition(has_finished);
        for pod in finished.iter().take(CLEANUP_BATCH) {
            let reason = pod.status.as_ref().and_then(|status| status.message.as_deref());
            let reason = reason.unwrap_or_default();
            tracing::warn!(pod = %pod.name_any(), %reason, "a render pod has ended by itself");
            if let Err(error) = self.delete(pod).await {
                tracing::warn!(%error, "a finished pod is left for later");
                break;
            }
        }
        let machine = |pod: &Pod| ListedNode {
            name: pod.name_any(),
            is_outdated: pod.annotations().get(VERSION) != Some(&version),
        };
        Ok(living.iter().map(machine).collect())
    }

    pub(super) async fn start(&self, name: &str) -> Result<()> {
        let template = self.read_template().await?;
        let version = version_of(&template)?;
        // So that the pods go when the chart is uninstalled.
        let owner = template.controller_owner_ref(&());
        let pattern = template.template.unwrap_or_default();
        let ObjectMeta { labels, annotations, .. } = pattern.metadata.unwrap_or_default();
        let metadata = ObjectMeta {
            name: Some(name.to_owned()),
            labels,
            annotations,
            owner_references: Some(owner.into_iter().collect()),
            ..ObjectMeta::default()
        };
        let mut pod = Pod { metadata, spec: pattern.spec, status: None };
        pod.labels_mut().insert(TEMPLATE.to_owned(), self.template.clone());
        pod.annotations_mut().insert(VERSION.to_owned(), version);
        let action = format!("make the pod {name}");
        with_timeout(&action, self.pods.create(&PostParams::default(), &pod)).await.map(drop)
    }

    pub(super) async fn stop(&self, name: &str) -> Result<()> {
        match with_timeout(&format!("read the pod {name}"), self.pods.get_opt(name)).await? {
            None => Ok(()),
            Some(pod) if self.owns(&pod) => self.delete(&pod).await,
            Some(_) => Err(format!(
                "the pod {name} was not made from the template {}. Delete it yourself if it should go",
                self.template
            )),
        }
    }

    /// Read anew each time, since an upgrade of the chart changes it.
    async fn read_template(&self) -> Result<PodTemplate> {
        let name = &self.template;
        let action = format!("read the PodTemplate {name}");
        with_timeout(&action, self.templates.get_opt(name)).await?.ok_or_else(|| {
            format!(
                "this namespace has no PodTemplate {name}. Install the Helm chart, or name another with --pod-template"
            )
        })
    }

    /// A label is not enough: anyone may copy one.
    fn owns(&self, pod: &Pod) -> bool {
        let mut owners = pod.owner_references().iter();
        owners.any(|owner| owner.kind == "PodTemplate" && owner.name == self.template)
    }

    /// Deletes this very pod, and not another that has taken its name since.
    async fn delete(&self, pod: &Pod) -> Result<()> {
        let name = pod.name_any();
        let same = Preconditions { uid: pod.uid(), resource_version: None };
        let parameters = DeleteParams::default().preconditions(same);
        let request = async {
            match self.pods.delete(&name, &parameters).await {
                Err(kube::Error::Api(status)) if status.is_not_found() || status.is_conflict() => {
                    Ok(())
                }
                outcome => outcome.map(drop),
            }
        };
        with_timeout(&format!("delete the pod {name}"), request).await
    }
}

/// Neither source is a fallback for the other, and `~/.kube/config` is not read unless it is named:
/// a guess could start paying for GPUs in the wrong cluster.
async fn settings() -> Result<Config> {
    if std::env::var_os("KUBECONFIG").is_none_or(|path| path.is_empty()) {
        return Config::incluster().map_err(|error| {
            format!(
                "this process has no Kubernetes service account ({error}). Run it in a pod, or set KUBECONFIG"
            )
        });
    }
    let options = KubeConfigOptions::default();
    Config::from_kubeconfig(&options).await.map_err(|error| {
        // The parser quotes the file, which holds credentials.
        let cause = match error {
            kube::config::KubeconfigError::Parse(_) => "it is not a kubeconfig".to_owned(),
            error => error.to_string(),
        };
        format!("the file in KUBECONFIG cannot be used: {cause}. Try it with kubectl")
    })
}

/// `action` completes "Kubernetes did not …".
async fn with_timeout<T>(action: &str, call: impl Future<Output = kube::Result<T>>) -> Result<T> {
    match tokio::time::timeout(REQUEST_TIMEOUT, call).await {
        Ok(Ok(answer)) => Ok(answer),
        Ok(Err(error)) => Err(format!("Kubernetes did not {action}: {}", explain(&error))),
        Err(_) => Err(format!(
            "Kubernetes did not {action} within {} s. Check that its API server can be reached",
            REQUEST_TIMEOUT.as_secs()
        )),
    }
}

fn explain(error: &kube::Error) -> String {
    const CREDENTIALS: &str = "Check the service account's token, or the user in KUBECONFIG";
    match error {
        kube::Error::Api(status) => {
            let advice = match status.code {
                401 => CREDENTIALS,
                403 => "Check the orchestrator's Role, and the namespace's quota and pod security",
                400 | 422 => "Correct the PodTemplate",
                _ => "Check the health of the API server",
            };
            format!("{}. {advice}", status.message)
        }
        // Its own message may quote what a credential plugin printed.
        kube::Error::Auth(_) => format!("the credentials cannot be loaded. {CREDENTIALS}"),
        // These quote the proxy's URL, which may hold a password.
        kube::Error::ProxyProtocolDisabled { .. }
        | kube::Error::ProxyProtocolUnsupported { .. } => {
            "the scaler cannot go through a proxy. Unset HTTPS_PROXY, and proxy-url in KUBECONFIG"
                .to_owned()
        }
        error => {
            let mut cause: &dyn std::error::Error = error;
            while let Some(deeper) = cause.source() {
                cause = deeper;
            }
            format!("{cause}. Check the API server's address and certificate")
        }
    }
}

/// A hash rather than a counter, so that a rollback keeps the pods that were not yet replaced.
fn version_of(template: &PodTemplate) -> Result<String> {
    let text = serde_json::to_vec(&template.template)
        .map_err(|error| format!("the PodTemplate cannot be encoded: {error}"))?;
    Ok(hex::encode(&protocol::sha256(&text)[..8]))
}

fn has_finished(pod: &Pod) -> bool {
    let phase = pod.status.as_ref().and_then(|status| status.phase.as_deref());
    matches!(phase, Some("Failed" | "Succeeded"))
}
