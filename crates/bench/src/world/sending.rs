//! The cost of sealing a tick's datagrams and sending them.

use std::{
    io,
    net::{SocketAddr, UdpSocket},
    time::{Duration, Instant},
};

use link::{DatagramBatch, Link, LinkSocket};
use protocol::calls::world::LinkGrant;

use super::{SendCost, WorldBench};
use crate::figures::rounded;

/// Ticks, after the timed ones, whose datagrams are really sent.
const SENT_TICKS: usize = 12;

impl WorldBench {
    pub(super) fn send(&mut self) -> io::Result<SendCost> {
        let loopback = SocketAddr::from(([127, 0, 0, 1], 0));
        let socket = LinkSocket::bind(loopback)?;
        let plain = UdpSocket::bind(loopback)?;
        let mut receiver = LinkSocket::bind(loopback)?;
        let address = receiver.address()?;
        let now = Instant::now();
        let mut batch = DatagramBatch::default();
        let link = |id| {
            Link::at_world(
                &LinkGrant { link: id, address, up_key: [1; 32], down_key: [2; 32] },
                now,
            )
        };
        let mut links: Vec<_> = self.links.iter().map(|(id, _)| link(*id)).collect();
        let mut ours = Duration::ZERO;
        let mut singly = Duration::ZERO;
        let mut datagrams = 0;
        for _ in 0..SENT_TICKS {
            self.tick();
            for (link, (id, _)) in links.iter_mut().zip(&self.links) {
                let payloads = self.fanout.pack(*id, &self.publication);
                datagrams += payloads.len();
                let started = Instant::now();
                batch.clear();
                link.send(payloads, &mut batch, now);
                socket.send(address, &batch);
                ours += started.elapsed();
                receiver.receive(|_, _| {});

                let started = Instant::now();
                batch
                    .datagrams()
                    .try_for_each(|datagram| plain.send_to(datagram, address).map(drop))?;
                singly += started.elapsed();
                receiver.receive(|_, _| {});
            }
        }
        let each_us =
            |total: Duration| rounded(total.as_secs_f64() * 1e6 / datagrams.max(1) as f64);
        Ok(SendCost {
            datagrams_per_tick: datagrams / SENT_TICKS,
            ms_per_tick: rounded(ours.as_secs_f64() * 1000.0 / SENT_TICKS as f64),
            us_per_datagram: each_us(ours),
            sendto_us_per_datagram: each_us(singly),
            share_of_sendto: rounded(ours.div_duration_f64(singly)),
        })
    }
}
