//! What a call over the bus costs, with the paper's function: the sum of two floats.

use std::{
    hint::black_box,
    io::{self, Read, Write},
    net::{Ipv4Addr, TcpListener, TcpStream},
    sync::Arc,
    time::Instant,
};

use bus::{Bus, Route};
use protocol::{Secret, calls::Call};
use serde::{Deserialize, Serialize};
use tokio::runtime::Runtime;

use crate::figures::rounded;

/// The paths take turns, and each one's median round counts, so that a busy moment spoils none.
const ROUNDS: usize = 15;
const LOCAL_CALLS: u32 = 1_000_000;
const REMOTE_CALLS: u32 = 2000;
const KEY: &str = "zone/vale";

#[derive(Debug, Serialize)]
pub struct BusResult {
    pub direct_ns: f64,
    /// By the slowest of the three routes.
    pub local_ns: f64,
    /// By [`Route::Any`], which names only the module.
    pub unresolved_ns: f64,
    /// Encrypted, to an engine with a runtime of its own.
    pub remote_us: f64,
    /// Eight bytes there and four back, between two blocking threads.
    pub bare_tcp_us: f64,
    pub local_ratio: f64,
    pub remote_ratio: f64,
}

#[derive(Serialize, Deserialize)]
struct Sum(f32, f32);

impl Call for Sum {
    const MODULE: &str = "adder";
    const FUNCTION: &str = "sum";
    const PUBLIC: bool = true;
    type Reply = f32;
}

#[inline(never)]
fn sum(a: f32, b: f32) -> f32 {
    a + b
}

/// The nanoseconds of one call.
async fn time(calls: u32, mut call: impl AsyncFnMut(f32) -> io::Result<f32>) -> io::Result<f64> {
    let started = Instant::now();
    for number in 0..calls {
        black_box(call(black_box(number as f32)).await?);
    }
    Ok(started.elapsed().as_secs_f64() * 1e9 / f64::from(calls))
}

fn bare_connection() -> io::Result<TcpStream> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let ours = TcpStream::connect(listener.local_addr()?)?;
    let (mut theirs, _) = listener.accept()?;
    [&ours, &theirs].into_iter().try_for_each(|stream| stream.set_nodelay(true))?;
    std::thread::spawn(move || -> io::Result<()> {
        let mut terms = [[0; 4]; 2];
        loop {
            theirs.read_exact(terms.as_flattened_mut())?;
            let [a, b] = terms.map(f32::from_le_bytes);
            theirs.write_all(&sum(a, b).to_le_bytes())?;
        }
    });
    Ok(ours)
}

/// It starts runtimes of its own, so it must not be called on one.
pub fn bus() -> io::Result<BusResult> {
    let secret = Secret::generate();
    let theirs = Runtime::new()?;
    let ours = Runtime::new()?;
    let [far, near, caller] = [0; 3].map(|_| Bus::new(&secret));
    // As every service does it: an async handler, which is given a handle to its state.
    for bus in [&far, &near] {
        bus.serve_with(&Arc::new(()), async |_state, _, Sum(a, b)| sum(a, b));
    }
    near.hold(KEY.into(), 1);
    let address = theirs.block_on(far.listen((Ipv4Addr::LOCALHOST, 0).into()))?;
    ours.block_on(caller.join(&address.to_string())).map_err(io::Error::other)?;
    let mut connection = bare_connection()?;
    let local = async |route| {
        time(LOCAL_CALLS, async |a| near.call(route, Sum(a, 2.0)).await.map_err(io::Error::other))
            .await
    };
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        let caller = caller.clone();
        let remote = ours.spawn(async move {
            let started = Instant::now();
            for _ in 0..REMOTE_CALLS {
                caller.call(Route::Any, Sum(1.0, 2.0)).await.map_err(io::Error::other)?;
            }
            Ok::<_, io::Error>(started.elapsed().as_secs_f64() * 1e9 / f64::from(REMOTE_CALLS))
        });
        rounds.push(ours.block_on(async {
            let remote = remote.await??;
            let bare = async |a: f32| {
                let mut total = [0; 4];
                connection.write_all([a, 2.0].map(f32::to_le_bytes).as_flattened())?;
                connection.read_exact(&mut total).map(|()| f32::from_le_bytes(total))
            };
            Ok::<_, io::Error>([
                time(LOCAL_CALLS, async |a| Ok(sum(a, 2.0))).await?,
                local(Route::Any).await?,
                local(Route::Engine(near.id())).await?,
                local(Route::Owner(KEY)).await?,
                remote,
                time(REMOTE_CALLS, bare).await?,
            ])
        })?);
    }
    let [direct, any, engine, owner, remote, bare] = std::array::from_fn(|path| {
        rounds.sort_by(|a, b| a[path].total_cmp(&b[path]));
        rounds[ROUNDS / 2][path]
    });
    let local = any.max(engine).max(owner);
    Ok(BusResult {
        direct_ns: rounded(direct),
        local_ns: rounded(local),
        unresolved_ns: rounded(any),
        remote_us: rounded(remote / 1000.0),
        bare_tcp_us: rounded(bare / 1000.0),
        local_ratio: rounded(local / direct),
        remote_ratio: rounded(remote / bare),
    })
}
