//! A stand-in for the kubelet, which the tests' cluster lacks.

use std::collections::{HashMap, HashSet};

use reqwest::Method;
use serde_json::{Value, json};

use super::{
    kubernetes::{Namespace, name_of},
    process::{Process, Signal},
    values::ValueExt,
    wait::{DEADLINE, until_some_within},
};

pub(crate) fn is_terminating(pod: &Value) -> bool {
    pod["metadata"].get("deletionTimestamp").is_some()
}

/// Runs a namespace's render pods as processes, and sends SIGTERM to those that are deleted.
pub(crate) struct Kubelet<'a> {
    /// By the pod's name. Those that have ended stay.
    pub(crate) processes: HashMap<String, Process>,
    signalled: HashSet<String>,
    namespace: &'a Namespace,
    bus: String,
}

impl<'a> Kubelet<'a> {
    pub(crate) fn new(namespace: &'a Namespace, bus: &str) -> Self {
        Self {
            processes: HashMap::new(),
            signalled: HashSet::new(),
            namespace,
            bus: bus.to_owned(),
        }
    }

    /// Works until `check` gives something for the render pods, and returns that.
    #[track_caller]
    pub(crate) fn work_until<T>(&mut self, what: &str, check: impl Fn(&[Value]) -> Option<T>) -> T {
        // A node has to start, or to drain and stop.
        until_some_within(DEADLINE * 2, what, || {
            let pods = self.namespace.get("pods?labelSelector=app.kubernetes.io/component=render");
            for pod in pods.list() {
                self.reconcile(pod);
            }
            check(pods.list())
        })
    }

    fn reconcile(&mut self, pod: &Value) {
        let name = name_of(pod);
        let resource = format!("pods/{name}");
        let Some(process) = self.processes.get(name) else {
            // A pod that is on no host would be deleted with no grace period.
            let binding = json!({ "metadata": { "name": name }, "target": { "name": "host" } });
            self.namespace.must(Method::POST, &format!("{resource}/binding"), binding);
            let process = self.namespace.run_pod(pod, Some(self.bus.as_str()));
            self.processes.insert(name.to_owned(), process);
            return;
        };
        if process.is_running() {
            if is_terminating(pod) && self.signalled.insert(name.to_owned()) {
                process.signal(Signal::TERM);
            }
        } else if is_terminating(pod) {
            self.namespace.call(Method::DELETE, &resource, json!({ "gracePeriodSeconds": 0 }));
        } else {
            let failed = json!({ "status": { "phase": "Failed" } });
            self.namespace.call(Method::PATCH, &format!("{resource}/status"), failed);
        }
    }
}
