use std::{
    net::SocketAddr,
    time::{Duration, Instant},
};

use protocol::{
    LinkId,
    calls::world::LinkGrant,
    limits::{DATAGRAM_BYTES, PAYLOAD_BYTES, PEER_TIMEOUT},
};
use realmcast_link::{DatagramBatch, Link, LinkSocket};

fn loopback() -> SocketAddr {
    SocketAddr::from(([127, 0, 0, 1], 0))
}

fn pair(now: Instant) -> (Link, Link) {
    let grant =
        LinkGrant { link: LinkId(3), address: loopback(), up_key: [1; 32], down_key: [2; 32] };
    (Link::at_world(&grant, now), Link::at_replica(&grant, now))
}

fn sealed(link: &mut Link, payload: &[u8], now: Instant) -> Vec<u8> {
    let mut batch = DatagramBatch::default();
    link.send([payload], &mut batch, now);
    batch.datagrams().next().unwrap().to_vec()
}

fn opened(link: &mut Link, datagram: &[u8], now: Instant) -> Option<Vec<u8>> {
    link.receive(&mut datagram.to_vec(), now).map(|payload| payload.as_ref().to_vec())
}

#[test]
fn a_datagram_is_accepted_once_in_any_order() {
    let now = Instant::now();
    let (mut world, mut node) = pair(now);
    let first = sealed(&mut world, b"first", now);
    let second = sealed(&mut world, b"second", now);

    assert!(!first.windows(5).any(|bytes| bytes == b"first"));
    assert_eq!(opened(&mut node, &second, now).unwrap(), b"second");
    assert_eq!(opened(&mut node, &first, now).unwrap(), b"first");
    assert_eq!(opened(&mut node, &first, now), None);
}

#[test]
fn a_changed_cut_or_reflected_datagram_is_dropped() {
    let now = Instant::now();
    let (mut world, mut node) = pair(now);
    let datagram = sealed(&mut world, b"state", now);

    for index in 0..datagram.len() {
        let mut changed = datagram.clone();
        changed[index] ^= 1;
        assert_eq!(opened(&mut node, &changed, now), None);
        assert_eq!(opened(&mut node, &datagram[..index], now), None);
    }
    assert_eq!(opened(&mut world, &datagram, now), None);
    assert!(opened(&mut node, &datagram, now).is_some());
}

#[test]
fn heartbeats_keep_a_link_alive_and_silence_ends_it() {
    let start = Instant::now();
    let (mut world, mut node) = pair(start);
    let later = start + PEER_TIMEOUT - Duration::from_secs(1);
    let mut batch = DatagramBatch::default();

    node.keep_alive(&mut batch, later);
    assert_eq!(opened(&mut world, batch.datagrams().next().unwrap(), later), Some(Vec::new()));

    assert!(!world.has_timed_out(start + PEER_TIMEOUT));
    assert!(world.has_timed_out(later + PEER_TIMEOUT));
}

#[test]
fn a_batch_of_mixed_sizes_crosses_a_real_socket() {
    let now = Instant::now();
    let (mut world, mut node) = pair(now);
    let sender = LinkSocket::bind(loopback()).unwrap();
    let mut receiver = LinkSocket::bind(loopback()).unwrap();
    let payloads: Vec<_> = (0..70)
        .map(|index| vec![index; if index % 61 == 3 { 20 } else { PAYLOAD_BYTES }])
        .collect();
    let mut batch = DatagramBatch::default();
    world.send(payloads.iter().map(Vec::as_slice), &mut batch, now);
    assert_eq!(batch.datagrams().map(<[u8]>::len).max(), Some(DATAGRAM_BYTES));

    sender.send(receiver.address().unwrap(), &batch);

    let mut received = Vec::new();
    while received.len() < payloads.len() && now.elapsed() < Duration::from_secs(10) {
        receiver.wait(Duration::from_millis(100));
        receiver.receive(|_, datagram| received.extend(opened(&mut node, datagram, now)));
    }
    assert_eq!(received, payloads);
}
