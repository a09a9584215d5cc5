//! Running a scenario against a realm.

mod clocks;
mod observing;
mod viewers;

use std::{
    net::SocketAddr,
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use api_client::{Client, Endpoint};
use bus::{Bus, Route};
use parking_lot::Mutex;
use protocol::{
    Secret, api,
    calls::world::{Vitals, WorldVitals},
};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::{
    LinkPlan, LoadTestError, Results, Scenario, Second, Swarm, SwarmPlan,
    results::{FrameRecord, Sample},
    viewer::Queue,
};

const STEP: Duration = Duration::from_millis(200);

/// Time after the last join for first pictures and snapshots, before measuring starts.
const SETTLE: Duration = Duration::from_secs(1);

/// A queue that has stood this long has formed. A shorter wait may be for a place on its way back.
const STANDING_QUEUE: Duration = Duration::from_secs(3);

/// What a test keeps, and what it bears.
#[derive(Clone, Debug, Default)]
pub struct TestOptions {
    /// A folder for what the viewers see.
    pub record: Option<PathBuf>,
    pub keeps_receipts: bool,
    /// How long the world may be away. With none, its loss ends the test.
    pub patience: Option<Duration>,
}

/// A test that has reached its realm, and has its zone.
pub struct LoadTest {
    scenario: Scenario,
    link: LinkPlan,
    record: Option<PathBuf>,
    client: Client,
    bus: Bus,
    plan: SwarmPlan,
    swarm: Swarm,
    viewers: JoinSet<Result<(), LoadTestError>>,
    viewers_begun: usize,
    viewer_sample: Arc<Mutex<Sample>>,
    viewers_leave: CancellationToken,
    queue: Queue,
    results: Results,
    /// The bus key of the world that is measured: the starting zone's, which runs the fields too.
    world_key: String,
    vitals: (Instant, WorldVitals),
    world_heard: Instant,
    clocks: clocks::Clocks,
    /// The fleet's running totals, when they were last read.
    frames: Option<FrameRecord>,
}

impl LoadTest {
    pub async fn connect(
        endpoint: Endpoint,
        secret: &Secret,
        scenario: Scenario,
        link: LinkPlan,
        TestOptions { record, keeps_receipts, patience }: TestOptions,
    ) -> Result<Self, LoadTestError> {
        let client = Client::new(endpoint.clone(), secret.tester_token());
        let bus = Bus::new(secret);
        for orchestrator in endpoint.each() {
            let client = Client::new(orchestrator, secret.tester_token());
            let api::Cluster { bus: mut address, realm } = client.get("testing/cluster").await?;
            if let (None, Ok(realm)) = (bus.realm(), realm.parse()) {
                bus.belong_to(realm);
            }
            if let Some(any) =
                address.parse::<SocketAddr>().ok().filter(|address| address.ip().is_unspecified())
            {
                address = format!("{}:{}", client.host(), any.port());
            }
            bus.join(&address).await.map_err(|error| LoadTestError::Bus(address, error))?;
        }
        bus.follow(protocol::calls::world::MODULE);
        let pack = Arc::new(replica::fetch_pack(&bus).await?);
        let named =
            scenario.classes.iter().map(|class| ("class", class.clone(), pack.classes.ids()));
        let mut named =
            named.chain(scenario.zone().map(|zone| ("zone", zone.name, pack.zones.ids())));
        if let Some((kind, name, known)) = named.find(|(_, name, known)| !known.contains(name)) {
            return Err(LoadTestError::NotInPack { kind, name, known: known.to_vec() });
        }
        let zone = match scenario.zone() {
            Some(zone) => Some(client.post::<api::Zone>("testing/zones", &zone).await?.id),
            None => None,
        };
        let classes = if scenario.classes.is_empty() {
            pack.classes.ids().to_vec()
        } else {
            scenario.classes.clone()
        };
        let plan = SwarmPlan {
            zone,
            classes,
            seed: scenario.seed,
            errand: scenario.errand,
            keeps_receipts,
            patience,
        };
        let world_key = protocol::calls::world::zone_key(pack.rules.start_zone.id());
        let vitals = bus
            .call(Route::Owner(&world_key), Vitals { after: None })
            .await
            .map_err(replica::ConnectError::from)?;
        let results = Results {
            scenario: scenario.name.clone(),
            seed: scenario.seed,
            thresholds: scenario.thresholds.clone(),
            asked: [scenario.bots, scenario.viewers],
            quests_in_pack: pack.quests.ids().len(),
            timelines: vec![Vec::new()],
            ..Results::default()
        };
        Ok(Self {
            swarm: Swarm::new(client.clone(), &bus, pack, plan.clone()),
            scenario,
            link,
            record,
            client,
            bus,
            plan,
            viewers: JoinSet::new(),
            viewers_begun: 0,
            viewer_sample: Arc::default(),
            viewers_leave: CancellationToken::new(),
            queue: Queue::default(),
            results,
            world_key,
            world_heard: Instant::now(),
            clocks: Default::default(),
            vitals: (Instant::now(), vitals),
            frames: None,
        })
    }

    /// Runs to the end, or until `interrupt` or the server's death, and returns what was measured.
    ///
    /// If they were asked for, the receipts say what each bot last saw confirmed.
    pub async fn run(
        mut self,
        interrupt: &CancellationToken,
        progress: impl FnMut(&Second),
    ) -> (Results, Vec<api::Receipt>) {
        match interrupt.run_until_cancelled(self.play(progress)).await {
            Some(Ok(())) => {}
            Some(Err(error)) => {
                self.results.sample.fail(format!("the test was cut short: {error}"), 1)
            }
            None => self.results.sample.fail("the test was interrupted", 1),
        }
        self.viewers_leave.cancel();
        while let Some(outcome) = self.viewers.join_next().await {
            self.note_viewer(outcome);
        }
        self.note_bots();
        if !interrupt.is_cancelled() {
            self.swarm.await_answers().await;
        }
        // A link that is lost by now is an error. Leaving brings in the receipts.
        let mut rest = self.take_sample();
        self.swarm.dismiss(Duration::ZERO).await;
        rest.merge(&self.take_sample());
        // What bots still waited for belongs to the test. Viewers' last part of a second does not.
        let waits = Sample {
            action_ms: rest.action_ms.clone(),
            confirm_ms: rest.confirm_ms.clone(),
            ..Sample::default()
        };
        self.results.sample.merge(&waits);
        self.results.sample.merge(&rest.without_timings());
        let queued = [0, self.results.sample.viewers_queued as usize];
        for (side, name) in ["bot", "viewer"].into_iter().enumerate() {
            if self.results.error_count() == 0 {
                let present = self.results.joined[side] + queued[side];
                self.results.sample.fail(
                    format!("a {name} never got to play"),
                    self.results.asked[side].saturating_sub(present) as u64,
                );
            }
        }
        self.bus.stop();
        (self.results, self.swarm.take_receipts())
    }

    async fn play(&mut self, mut progress: impl FnMut(&Second)) -> Result<(), LoadTestError> {
        let began = Instant::now();
        let mut ramp = self.scenario.ramp();
        let mut bots_begun = 0;
        let mut viewer_places = 0;
        let mut queued_since: Option<Instant> = None;
        // When measuring starts, and the tester's processor time then.
        let mut measuring: Option<(Instant, Duration)> = None;
        let mut steps = tokio::time::interval(STEP);
        steps.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Skip);
        loop {
            steps.tick().await;
            queued_since =
                (self.queue.waiting() > 0).then(|| queued_since.unwrap_or_else(Instant::now));
            if self.scenario.until_queue
                && queued_since.is_some_and(|since| since.elapsed() >= STANDING_QUEUE)
            {
                ramp = Duration::ZERO;
                self.results.asked[1] = viewer_places;
            }
            let share =
                if ramp.is_zero() { 1.0 } else { began.elapsed().div_duration_f64(ramp).min(1.0) };
            let due = |asked: usize, share: f64, begun: &mut usize| {
                let wanted = (asked as f64 * share).ceil() as usize;
                wanted - std::mem::replace(begun, wanted)
            };
            // What fits depends on the fight, so all of it is there before the nodes fill.
            let bot_share = if self.scenario.until_queue { 1.0 } else { share };
            let mut newcomers = (
                due(self.results.asked[0], bot_share, &mut bots_begun),
                due(self.results.asked[1], share, &mut viewer_places),
            );
            if let Some(stay) = self.scenario.stay {
                newcomers.0 += self.swarm.dismiss(stay).await;
            }
            while let Some(outcome) = self.viewers.try_join_next() {
                newcomers.1 += usize::from(self.note_viewer(outcome));
            }
            (0..newcomers.1).for_each(|_| self.begin_viewer());
            self.swarm.recruit(newcomers.0).await?;
            self.swarm.tend().await;
            self.note_bots();

            let now = Instant::now();
            let start = if share >= 1.0 {
                Some(measuring.get_or_insert((now + SETTLE, telemetry::cpu_time())).0)
            } else {
                None
            };
            let is_over = start.is_some_and(|start| {
                now >= start + self.scenario.duration || self.swarm.has_finished()
            });
            let is_measured = start.is_some_and(|start| self.vitals.0 >= start);
            let settled_just_now = !is_measured && start.is_some_and(|start| now >= start);
            if now.duration_since(self.vitals.0) >= Duration::from_secs(1)
                || is_over
                || settled_just_now
                || (self.swarm.has_strays() && self.plan.patience.is_none())
            {
                let second = self.observe(began, is_measured).await?;
                progress(&second);
                self.results.timelines[0].push(second);
            }
            if let Some((start, cpu_time)) = measuring.filter(|_| is_measured) {
                let cores = std::thread::available_parallelism().map_or(1, usize::from) as f64;
                self.results.tester_load = (telemetry::cpu_time() - cpu_time)
                    .div_duration_f64(now + SETTLE - start)
                    / cores;
            }
            if is_over {
                return self.await_world().await;
            }
        }
    }

    fn note_bots(&mut self) {
        self.results.joined[0] = self.results.joined[0].max(self.swarm.playing());
    }

    fn take_sample(&mut self) -> Sample {
        let mut sample = self.swarm.take_sample();
        sample.merge(&std::mem::take(&mut self.viewer_sample.lock()));
        sample
    }
}
