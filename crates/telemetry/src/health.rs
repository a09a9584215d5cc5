//! `/healthz`, `/readyz` and `/metrics`.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicU64, Ordering},
};

use axum::{
    Router,
    extract::State,
    http::{StatusCode, header::CONTENT_TYPE},
    response::IntoResponse,
    routing::get,
};
use parking_lot::Mutex;
pub use prometheus_client::metrics::{counter::Counter, histogram::Histogram};
use prometheus_client::{
    encoding::text::encode,
    metrics::{family::Family, gauge, histogram::exponential_buckets},
    registry::{Metric, Registry},
};

pub type Gauge = gauge::Gauge<f64, AtomicU64>;

/// Time spent, with a counter for each of its parts.
pub struct TimeCounters<const PARTS: usize>([Counter<f64, AtomicU64>; PARTS]);

impl<const PARTS: usize> TimeCounters<PARTS> {
    pub fn add_ms(&self, parts_ms: [f32; PARTS]) {
        for (counter, ms) in self.0.iter().zip(parts_ms) {
            counter.inc_by(f64::from(ms) / 1000.0);
        }
    }
}

/// One process's metrics and readiness. Clones share them.
#[derive(Clone)]
pub struct Telemetry {
    registry: Arc<Mutex<Registry>>,
    /// Each metric by its name, for a service that restarts within the process.
    by_name: Arc<Mutex<std::collections::HashMap<String, Box<dyn std::any::Any + Send>>>>,
    ready: Arc<AtomicBool>,
    cpu_seconds: Counter<f64, AtomicU64>,
    memory_bytes: Gauge,
}

impl Default for Telemetry {
    fn default() -> Self {
        let cpu_seconds = Counter::default();
        let memory_bytes = Gauge::default();
        let mut registry = Registry::default();
        registry.register("process_cpu_seconds", "Processor time used", cpu_seconds.clone());
        registry.register("process_resident_memory_bytes", "Memory in use", memory_bytes.clone());
        let registry = Arc::new(Mutex::new(registry));
        Self { registry, by_name: Arc::default(), ready: Arc::default(), cpu_seconds, memory_bytes }
    }
}

impl Telemetry {
    /// A counter, served as `realmcast_NAME_total`.
    pub fn counter(&self, name: &str, help: &str) -> Counter {
        self.register(name, help, Counter::default())
    }

    pub fn gauge(&self, name: &str, help: &str) -> Gauge {
        self.register(name, help, Gauge::default())
    }

    /// A histogram of seconds, from half a millisecond to a quarter of a second.
    pub fn durations(&self, name: &str, help: &str) -> Histogram {
        self.register(name, help, Histogram::new(exponential_buckets(0.0005, 2.0, 10)))
    }

    /// Counters served as `realmcast_NAME_seconds_total{LABEL="PART"}`.
    pub fn seconds<const PARTS: usize>(
        &self,
        name: &str,
        help: &str,
        label: &'static str,
        parts: [&'static str; PARTS],
    ) -> TimeCounters<PARTS> {
        let family = Family::<_, Counter<f64, AtomicU64>>::default();
        let family = self.register(&format!("{name}_seconds"), help, family);
        TimeCounters(parts.map(|part| family.get_or_create(&[(label, part)]).clone()))
    }

    pub fn set_ready(&self, ready: bool) {
        self.ready.store(ready, Ordering::Relaxed);
    }

    /// `/healthz` and `/readyz`, which are safe to serve publicly.
    pub fn health_routes(&self) -> Router {
        let routes = Router::new().route("/healthz", get("ok\n")).route("/readyz", get(readiness));
        routes.with_state(self.clone())
    }

    pub fn metrics_routes(&self) -> Router {
        Router::new().route("/metrics", get(metrics)).with_state(self.clone())
    }

    fn register<M: Metric + Clone>(&self, name: &str, help: &str, metric: M) -> M {
        let mut by_name = self.by_name.lock();
        if let Some(earlier) = by_name.get(name).and_then(|earlier| earlier.downcast_ref::<M>()) {
            return earlier.clone();
        }
        by_name.insert(name.to_owned(), Box::new(metric.clone()));
        self.registry.lock().register(format!("realmcast_{name}"), help, metric.clone());
        metric
    }
}

async fn readiness(State(telemetry): State<Telemetry>) -> impl IntoResponse {
    match telemetry.ready.load(Ordering::Relaxed) {
        true => (StatusCode::OK, "ready\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "not ready\n"),
    }
}

async fn metrics(State(telemetry): State<Telemetry>) -> impl IntoResponse {
    let registry = telemetry.registry.lock();
    telemetry.cpu_seconds.inc_by(crate::cpu_time().as_secs_f64() - telemetry.cpu_seconds.get());
    telemetry.memory_bytes.set(crate::resident_memory_bytes() as f64);
    let mut text = String::new();
    encode(&mut text, &registry).expect("writing to a string cannot fail");
    ([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
}
