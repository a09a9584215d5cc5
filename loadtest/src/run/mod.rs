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
use protocol::{
    Secret, api,
    calls::world::{MODULE, Vitals, WorldVitals, zone_key},
};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::{
    LinkPlan, LoadTestError, LoadTestResults, Scenario, Swarm, SwarmPlan, TimelinePoint,
    error::Result,
    results::{FrameRecord, Headcount, PlayerStats},
    viewer::ViewerGroup,
};

const STEP: Duration = Duration::from_millis(200);

/// Time after the last join for first pictures and snapshots, before measuring starts.
const SETTLE: Duration = Duration::from_secs(1);

/// A queue that has stood this long has formed. A shorter wait may be for a slot being freed.
const STANDING_QUEUE: Duration = Duration::from_secs(3);

/// What a test records, and what it tolerates.
#[derive(Clone, Debug, Default)]
pub struct TestOptions {
    /// A folder for what the viewers see.
    pub record: Option<PathBuf>,
    pub keeps_receipts: bool,
    /// How long the world may be away. With none, its loss ends the test.
    pub reconnect_timeout: Option<Duration>,
}

/// A test that has reached its realm, and has its zone.
pub struct LoadTest {
    scenario: Scenario,
    link: LinkPlan,
    record: Option<PathBuf>,
    client: Client,
    bus: Bus,
    swarm: Swarm,
    viewers: JoinSet<Result<()>>,
    viewers_begun: usize,
    viewer_group: ViewerGroup,
    results: LoadTestResults,
    /// The bus key of the world that is measured: the starting zone's, which runs the fields too.
    world_key: String,
    vitals: WorldVitals,
    observed_at: Instant,
    world_answered_at: Instant,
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
        TestOptions { record, keeps_receipts, reconnect_timeout }: TestOptions,
    ) -> Result<Self> {
        let client = Client::new(endpoint.clone(), secret.tester_token());
        let bus = Bus::new(secret);
        for orchestrator in endpoint.each() {
            let client = Client::new(orchestrator, secret.tester_token());
            let api::Cluster { bus: mut address, realm } = client.get("testing/cluster").await?;
            if let (None, Ok(realm)) = (bus.realm(), realm.parse()) {
                bus.belong_to(realm);
            }
            if let Ok(any) = address.parse::<SocketAddr>()
                && any.ip().is_unspecified()
            {
                address = format!("{}:{}", client.host(), any.port());
            }
            bus.join(&address).await.map_err(|error| LoadTestError::Bus(address, error))?;
        }
        bus.follow(MODULE);
        let pack = Arc::new(replica::fetch_pack(&bus).await?);
        let classes =
            scenario.classes.iter().map(|class| ("class", class.clone(), pack.classes.ids()));
        let mut named =
            classes.chain(scenario.zone().map(|zone| ("zone", zone.name, pack.zones.ids())));
        if let Some((kind, name, known)) = named.find(|(_, name, known)| !known.contains(name)) {
            return Err(LoadTestError::NotInPack { kind, name, known: known.to_vec() });
        }
        let zone = match scenario.zone() {
            Some(zone) => Some(client.post::<api::OpenedZone>("testing/zones", &zone).await?.id),
            None => None,
        };
        let plan = SwarmPlan {
            zone,
            classes: scenario.classes.clone(),
            seed: scenario.seed,
            activity: scenario.activity,
            keeps_receipts,
            reconnect_timeout,
        };
        let world_key = zone_key(pack.rules.start_zone.id());
        let vitals = bus.call(Route::Owner(&world_key), Vitals { after: None }).await;
        let vitals = vitals.map_err(replica::ConnectError::from)?;
        let results = LoadTestResults {
            scenario: scenario.name.clone(),
            seed: scenario.seed,
            thresholds: scenario.thresholds.clone(),
            asked: Headcount { bots: scenario.bots, viewers: scenario.viewers },
            quests_in_pack: pack.quests.ids().len(),
            timelines: vec![Vec::new()],
            ..LoadTestResults::default()
        };
        Ok(Self {
            swarm: Swarm::new(client.clone(), &bus, pack, plan),
            scenario,
            link,
            record,
            client,
            bus,
            viewers: JoinSet::new(),
            viewers_begun: 0,
            viewer_group: ViewerGroup::default(),
            results,
            world_key,
            world_answered_at: Instant::now(),
            clocks: Default::default(),
            vitals,
            observed_at: Instant::now(),
            frames: None,
        })
    }

    /// Runs to the end, or until `interrupt` or the server's death, and returns what was measured.
    ///
    /// If they were asked for, the receipts say what each bot last saw confirmed.
    pub async fn run(
        mut self,
        interrupt: &CancellationToken,
        progress: impl FnMut(&TimelinePoint),
    ) -> (LoadTestResults, Vec<api::Receipt>) {
        match interrupt.run_until_cancelled(self.play(progress)).await {
            Some(Ok(())) => {}
            Some(Err(error)) => {
                self.results.stats.fail(format!("the test was cut short: {error}"), 1)
            }
            None => self.results.stats.fail("the test was interrupted", 1),
        }
        self.viewer_group.leave.cancel();
        while let Some(outcome) = self.viewers.join_next().await {
            self.note_viewer(outcome);
        }
        self.note_bots();
        if !interrupt.is_cancelled() {
            self.swarm.await_answers().await;
        }
        // A link that is lost by now is an error. Leaving brings in the receipts.
        let mut rest = self.take_stats();
        self.swarm.log_out(Duration::ZERO).await;
        rest.merge(&self.take_stats());
        // What bots still waited for belongs to the test. Viewers' last part of a second does not.
        self.results.stats.action_ms.merge(&rest.action_ms);
        self.results.stats.confirm_ms.merge(&rest.confirm_ms);
        self.results.stats.merge(&rest.without_timings());
        let LoadTestResults { asked, joined, .. } = self.results;
        let queued = self.results.stats.counts.viewers_queued as usize;
        let bots = asked.bots.saturating_sub(joined.bots);
        let viewers = asked.viewers.saturating_sub(joined.viewers + queued);
        for (name, missing) in [("bot", bots), ("viewer", viewers)] {
            if self.results.error_count() == 0 {
                self.results.stats.fail(format!("a {name} never got to play"), missing as u64);
            }
        }
        self.bus.stop();
        (self.results, self.swarm.take_receipts())
    }

    async fn play(&mut self, mut progress: impl FnMut(&TimelinePoint)) -> Result<()> {
        let began = Instant::now();
        let mut ramp = self.scenario.ramp();
        let mut bots_begun = 0;
        let mut viewer_slots = 0;
        let mut queued_since: Option<Instant> = None;
        // When measuring starts, and the tester's processor time then.
        let mut measuring: Option<(Instant, Duration)> = None;
        let mut steps = tokio::time::interval(STEP);
        steps.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Skip);
        loop {
            steps.tick().await;
            let has_queue = self.viewer_group.queued() > 0;
            queued_since = has_queue.then(|| queued_since.unwrap_or_else(Instant::now));
            let has_queue_formed =
                queued_since.is_some_and(|since| since.elapsed() >= STANDING_QUEUE);
            if self.scenario.until_queue && has_queue_formed {
                ramp = Duration::ZERO;
                self.results.asked.viewers = viewer_slots;
            }
            let share =
                if ramp.is_zero() { 1.0 } else { began.elapsed().div_duration_f64(ramp).min(1.0) };
            let due = |asked: usize, share: f64, begun: &mut usize| {
                let wanted = (asked as f64 * share).ceil() as usize;
                wanted - std::mem::replace(begun, wanted)
            };
            // What fits depends on the fight, so all of it is there before the nodes fill.
            let bot_share = if self.scenario.until_queue { 1.0 } else { share };
            let mut new_bots = due(self.results.asked.bots, bot_share, &mut bots_begun);
            let mut new_viewers = due(self.results.asked.viewers, share, &mut viewer_slots);
            if let Some(play_time) = self.scenario.play_time {
                new_bots += self.swarm.log_out(play_time).await;
            }
            while let Some(outcome) = self.viewers.try_join_next() {
                new_viewers += usize::from(self.note_viewer(outcome));
            }
            (0..new_viewers).for_each(|_| self.begin_viewer());
            self.swarm.add_bots(new_bots).await?;
            self.swarm.reconnect_bots().await;
            self.note_bots();

            let now = Instant::now();
            if share >= 1.0 && measuring.is_none() {
                measuring = Some((now + SETTLE, telemetry::cpu_time()));
            }
            let start = measuring.map(|(start, _)| start);
            let is_over = start.is_some_and(|start| {
                now >= start + self.scenario.duration || self.swarm.has_finished()
            });
            let is_measured = start.is_some_and(|start| self.observed_at >= start);
            let settled_just_now = !is_measured && start.is_some_and(|start| now >= start);
            if now.duration_since(self.observed_at) >= Duration::from_secs(1)
                || is_over
                || settled_just_now
                || (self.swarm.has_detached() && self.swarm.plan.reconnect_timeout.is_none())
            {
                let point = self.observe(began, is_measured).await?;
                progress(&point);
                self.results.timelines[0].push(point);
            }
            if let Some((start, cpu_time)) = measuring.filter(|_| is_measured) {
                let cores = std::thread::available_parallelism().map_or(1, usize::from) as f64;
                let used = telemetry::cpu_time() - cpu_time;
                self.results.tester_load = used.div_duration_f64(now + SETTLE - start) / cores;
            }
            if is_over {
                return self.await_world().await;
            }
        }
    }

    fn note_bots(&mut self) {
        self.results.joined.bots = self.results.joined.bots.max(self.swarm.playing());
    }

    fn take_stats(&mut self) -> PlayerStats {
        let mut stats = self.swarm.take_stats();
        stats.merge(&std::mem::take(&mut self.viewer_group.stats.lock()));
        stats
    }
}
