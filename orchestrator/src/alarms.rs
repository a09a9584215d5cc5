//! Misconfiguration and exhausted resources that harm players until an admin acts.

use std::{
    net::IpAddr,
    time::{Duration, Instant},
};

use bus::{Bus, Route};
use parking_lot::Mutex;
use protocol::calls::world::{MODULE, Vitals};
use telemetry::{Counter, Telemetry};

/// How long an alarm stays raised after its last cause.
const ALARM_DURATION: Duration = Duration::from_secs(300);

/// The console asks every second, and a paused world must not hold it up.
const WORLD_DEADLINE: Duration = Duration::from_millis(300);

pub(crate) struct Alarms {
    untrusted_proxy: Mutex<Option<(IpAddr, Instant)>>,
    untrusted_proxy_requests: Counter,
}

impl Alarms {
    pub(crate) fn new(telemetry: &Telemetry) -> Self {
        let help = "Requests that came through a proxy which is no --trusted-proxy";
        let requests = telemetry.counter("orchestrator_untrusted_proxy_requests", help);
        Self { untrusted_proxy: Mutex::default(), untrusted_proxy_requests: requests }
    }

    pub(crate) fn note_untrusted_proxy(&self, proxy: IpAddr) {
        self.untrusted_proxy_requests.inc();
        let last = self.untrusted_proxy.lock().replace((proxy, Instant::now()));
        if last.is_none_or(|(_, when)| when.elapsed() >= ALARM_DURATION) {
            tracing::error!("{}", about_proxy(proxy));
        }
    }

    pub(crate) async fn active(&self, bus: &Bus) -> Vec<String> {
        let proxy = self.untrusted_proxy.lock().filter(|(_, when)| when.elapsed() < ALARM_DURATION);
        let mut alarms = Vec::from_iter(proxy.map(|(proxy, _)| about_proxy(proxy)));
        for world in bus.find(MODULE, Route::Any) {
            let vitals =
                bus.call_within(WORLD_DEADLINE, Route::Engine(world), Vitals { after: None });
            if vitals.await.is_ok_and(|vitals| vitals.lacks_instances) {
                alarms.push(format!(
                    "The world {world} has no room for more dungeons or mazes. Give such zones a \
                     world of their own with --zone."
                ));
            }
        }
        alarms
    }
}

fn about_proxy(proxy: IpAddr) -> String {
    format!(
        "Players come through a proxy at {proxy}, so the limits on one address count them all as \
         one. Have it send X-Forwarded-For, and name it with --trusted-proxy."
    )
}
