//! A UDP socket that moves many datagrams in each system call.

use std::{
    io::{self, IoSliceMut},
    net::{SocketAddr, UdpSocket},
    os::fd::OwnedFd,
    sync::Arc,
    time::Duration,
};

use protocol::limits::DATAGRAM_BYTES;
use quinn_udp::{RecvMeta, Transmit, UdpSocketState};
use rustix::event::{EventfdFlags, PollFd, PollFlags, Timespec, eventfd, poll};

use crate::DatagramBatch;

/// The most that one call can carry: a UDP payload's 16-bit length.
const RUN_BYTES: usize = 65_000;

/// Holds a few ticks of a busy link. The kernel may grant less.
const KERNEL_BUFFER_BYTES: usize = 4 << 20;

/// Reads after which [`LinkSocket::receive`] returns, so that a flood cannot starve sending.
const READS_PER_TURN: usize = 1024;

pub struct LinkSocket {
    socket: UdpSocket,
    state: UdpSocketState,
    waker: Waker,
    buffer: Vec<u8>,
}

/// Ends a [`LinkSocket::wait`] from another thread.
#[derive(Clone)]
pub struct Waker(Arc<OwnedFd>);

impl Waker {
    pub fn wake(&self) {
        // It fails only when the counter is full, and then the sleeper is woken already.
        _ = rustix::io::write(&*self.0, &1_u64.to_ne_bytes());
    }
}

impl LinkSocket {
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        let socket = UdpSocket::bind(address)?;
        let state = UdpSocketState::new((&socket).into())?;
        state.set_recv_buffer_size((&socket).into(), KERNEL_BUFFER_BYTES)?;
        state.set_send_buffer_size((&socket).into(), KERNEL_BUFFER_BYTES)?;
        let waker = Waker(Arc::new(eventfd(0, EventfdFlags::NONBLOCK | EventfdFlags::CLOEXEC)?));
        Ok(Self { socket, state, waker, buffer: vec![0; u16::MAX.into()] })
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    pub fn waker(&self) -> Waker {
        self.waker.clone()
    }

    /// Sends a batch. What the kernel has no room for is lost, as it could be on the way.
    pub fn send(&self, destination: SocketAddr, batch: &DatagramBatch) {
        let max_segments = self.state.max_gso_segments().min(RUN_BYTES / DATAGRAM_BYTES);
        let segment_size = Some(DATAGRAM_BYTES);
        for contents in batch.gso_runs(max_segments) {
            let transmit =
                Transmit { destination, ecn: None, contents, segment_size, src_ip: None };
            _ = self.state.try_send((&self.socket).into(), &transmit);
        }
    }

    /// Hands over the datagrams that have arrived, without waiting.
    pub fn receive(&mut self, mut handle: impl FnMut(SocketAddr, &mut [u8])) {
        for _ in 0..READS_PER_TURN {
            let mut meta = [RecvMeta::default()];
            let buffers = &mut [IoSliceMut::new(&mut self.buffer)];
            if self.state.recv((&self.socket).into(), buffers, &mut meta).is_err() {
                return;
            }
            let [RecvMeta { addr, len, stride, .. }] = meta;
            for datagram in self.buffer[..len].chunks_mut(stride.max(1)) {
                handle(addr, datagram);
            }
        }
    }

    /// Sleeps until a datagram arrives, the waker is used, or `timeout` has passed.
    pub fn wait(&self, timeout: Duration) {
        let mut sources =
            [PollFd::new(&self.socket, PollFlags::IN), PollFd::new(&*self.waker.0, PollFlags::IN)];
        // An interrupted wait is only a short one.
        _ = poll(&mut sources, Timespec::try_from(timeout).ok().as_ref());
        if !sources[1].revents().is_empty() {
            _ = rustix::io::read(&*self.waker.0, &mut [0; 8]);
        }
    }
}
