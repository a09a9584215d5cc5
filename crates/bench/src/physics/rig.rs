//! A physics service in a process of its own, on a bus that only it and the benchmark share.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream},
    path::Path,
    process::{Child, Command, Stdio},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use bus::{Bus, Route};
use protocol::{Secret, calls::physics::MODULE, limits::PEER_TIMEOUT};
use telemetry::Stopwatch;
use tokio::runtime::Handle;

const ANY_PORT: (Ipv4Addr, u16) = (Ipv4Addr::LOCALHOST, 0);

pub struct PhysicsRig {
    pub(super) bus: Bus,
    pub(super) runtime: Handle,
    pub(super) link_mbps: Option<u32>,
    service: Child,
    /// What emulating the link has cost this process, which a real link would not.
    link_cpu_ns: Arc<AtomicU64>,
}

impl PhysicsRig {
    /// Runs `program physics`. With `link_mbps`, its connection carries only that much each way.
    pub async fn start(program: &Path, link_mbps: Option<u32>) -> io::Result<Self> {
        let secret = Secret::generate();
        let bus = Bus::new(&secret);
        let link_cpu_ns = Arc::<AtomicU64>::default();
        let mut address = bus.listen(ANY_PORT.into()).await?;
        if let Some(mbps) = link_mbps {
            address = throttle(address, mbps, link_cpu_ns.clone())?;
        }
        let service = Command::new(program)
            .args(["physics", "--listen", "127.0.0.1:0", "--bus", "127.0.0.1:0", "--log", "warn"])
            .arg(format!("--join={address}"))
            .env("REALMCAST_SECRET", secret.expose())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .spawn()?;
        let mut rig = Self { bus, runtime: Handle::current(), link_mbps, service, link_cpu_ns };
        if let Some(output) = rig.service.stdout.take() {
            let ready_line = move || BufReader::new(output).read_line(&mut String::new());
            tokio::task::spawn_blocking(ready_line).await??;
        }
        let said_ready = Instant::now();
        while rig.bus.find(MODULE, Route::Any).is_empty() {
            if said_ready.elapsed() > PEER_TIMEOUT {
                return Err(io::Error::other("it did not join the bus; its log is above"));
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Ok(rig)
    }

    /// Processor time of all this process's threads, the bus's included.
    pub(super) fn host_cpu_time(&self) -> Duration {
        let link = Duration::from_nanos(self.link_cpu_ns.load(Ordering::Relaxed));
        telemetry::cpu_time().saturating_sub(link)
    }
}

impl Drop for PhysicsRig {
    fn drop(&mut self) {
        self.bus.stop();
        _ = self.service.kill();
        _ = self.service.wait();
    }
}

/// An address that leads one connection to `target`, at `mbps`.
fn throttle(target: SocketAddr, mbps: u32, cpu_ns: Arc<AtomicU64>) -> io::Result<SocketAddr> {
    let listener = TcpListener::bind(ANY_PORT)?;
    let address = listener.local_addr()?;
    std::thread::Builder::new().name("link".into()).spawn(move || -> io::Result<()> {
        let near = listener.accept()?.0;
        let far = TcpStream::connect(target)?;
        near.set_nodelay(true)?;
        far.set_nodelay(true)?;
        std::thread::scope(|scope| {
            scope.spawn(|| forward(&near, &far, mbps, &cpu_ns));
            forward(&far, &near, mbps, &cpu_ns);
        });
        Ok(())
    })?;
    Ok(address)
}

/// Holds each piece back for as long as the wire would take over it.
fn forward(mut from: &TcpStream, mut to: &TcpStream, mbps: u32, cpu_ns: &AtomicU64) {
    let mut piece = vec![0; 64 << 10];
    let mut stopwatch = Stopwatch::start();
    while let Ok(bytes @ 1..) = from.read(&mut piece) {
        std::thread::sleep(Duration::from_nanos(bytes as u64 * 8000 / u64::from(mbps.max(1))));
        if to.write_all(&piece[..bytes]).is_err() {
            break;
        }
        cpu_ns.fetch_add(stopwatch.lap().as_nanos() as u64, Ordering::Relaxed);
    }
    _ = to.shutdown(Shutdown::Write);
}
