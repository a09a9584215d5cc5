//! Summing sessions into the loads of their device and of their host.

use protocol::{
    cost::{FRAME_INTERVAL, FrameCost, milliseconds},
    video::FRAMES_PER_SECOND,
};

use super::{
    history::{self, Topology, WINDOW},
    node::FleetNode,
};
use crate::placement::{Cost, CostPredictor, Demand, Load, MAX_MARGIN, MAX_SPIKE_RATIO, Resource};

/// Frames from which a view's own history says more than a prediction, and from which its mean does.
const MEASURED_FRAMES: usize = 90;
const AVERAGED_FRAMES: usize = 15;

/// The newest slots are left out, since not every node has reported them yet.
const UNREPORTED_SLOTS: u64 = 10;

/// The share of the free processor time that frames may fill. A frame's parts wait for one another,
/// so it is late before the cores are full.
const USABLE_CPU: f32 = 0.8;

/// The share of a host's cores that views get from the scheduler however busy other programs are.
const FAIR_CPU: f32 = 0.6;

/// The nodes that share a device or a host, each with the regression for its kind of device.
type NodeGroup<'a> = [(&'a FleetNode, &'a CostPredictor)];

pub(super) struct DeviceLoads {
    pub(super) gpu: Load,
    pub(super) encoder: Load,
    pub(super) memory: Load,
    pub(super) encoder_sessions: Load,
}

pub(super) struct HostLoads {
    pub(super) cpu: Load,
    pub(super) bandwidth: Load,
    pub(super) is_idle: bool,
}

impl DeviceLoads {
    /// Of a device on which some nodes are `drawing` and some `encoding`, which are mostly the same.
    /// `None` without either.
    pub(super) fn of(drawing: &NodeGroup, encoding: &NodeGroup) -> Option<Self> {
        let interval = milliseconds(FRAME_INTERVAL);
        let (units, memory_bytes) = match drawing.first().map(|(node, _)| &node.report) {
            Some(own) => (if own.is_software { own.host.cores } else { 1 }, own.memory_bytes),
            None => {
                let (node, _) = encoding.first()?;
                (1, node.report.encoder_device.as_ref()?.memory_bytes)
            }
        };
        let mut memory = sum(drawing, Resource::Memory, memory_bytes as f32);
        let remote = remote_sessions(encoding);
        memory.add(Cost::Fixed(remote.iter().sum()));
        // A new view is checked against the memory of the device that draws it. So where this
        // device only encodes, its memory is enforced as a limit on encoder sessions.
        let fitting = remote.iter().copied().reduce(f32::max).map_or(f32::INFINITY, |largest| {
            let open: usize = encoding.iter().map(|(node, _)| open_sessions(node).count()).sum();
            open as f32 + ((memory.budget() - memory.mean()) / largest).max(0.0).floor()
        });
        let max_sessions = session_limit(encoding).min(fitting);
        Some(Self {
            gpu: sum(drawing, Resource::Gpu, interval * units as f32),
            encoder: sum(encoding, Resource::Encoder, interval),
            memory,
            encoder_sessions: sum(encoding, Resource::EncoderSessions, max_sessions),
        })
    }
}

impl HostLoads {
    pub(super) fn of(nodes: &NodeGroup) -> Option<Self> {
        let members = || nodes.iter().map(|(node, _)| *node);
        let host = &members().max_by_key(|node| node.last_report)?.report.host;
        let cores = host.cores as f32;
        let interval = milliseconds(FRAME_INTERVAL);
        // What views take already is theirs, beside whatever is idle.
        let latest = members()
            .flat_map(|node| node.streams.values())
            .flat_map(|stream| stream.frames.iter().rev().take(2 * FRAMES_PER_SECOND as usize));
        let taken = latest.map(|frame| frame.total_cpu_ms() / frame.slots()).sum::<f32>() / 2000.0;
        let free =
            host.idle_cores.map_or(cores, |idle| idle + taken).clamp(cores * FAIR_CPU, cores);
        Some(Self {
            cpu: sum(nodes, Resource::Cpu, free * USABLE_CPU * interval),
            bandwidth: sum(nodes, Resource::Bandwidth, host.uplink_mbps as f32 * 125.0 * interval),
            is_idle: members().all(|node| node.occupancy() == 0),
        })
    }
}

/// How many views with frames like this one a device holds on an idle host, if neither memory nor
/// bandwidth runs out.
///
/// Placement admits that many in the end, one by one. The frame has been measured, so it needs the
/// margin for what varies, and not the allowance for a guess.
pub fn room_when_idle(frame: &FrameCost, is_software: bool, cores: usize) -> usize {
    let cores = cores as f32;
    let units = [if is_software { cores } else { 1.0 }, 1.0, cores * USABLE_CPU];
    let budgets = units.map(|units| units * milliseconds(FRAME_INTERVAL) * (1.0 - MAX_MARGIN));
    let usage = history::usage(frame, Topology { is_software, encodes_elsewhere: false });
    let rooms = budgets.into_iter().zip(usage).map(|(budget, used)| budget / used);
    rooms.fold(f32::INFINITY, f32::min) as usize
}

/// The latest frame of each of a node's views that has a hardware encoder.
fn open_sessions(node: &FleetNode) -> impl Iterator<Item = &FrameCost> {
    let latest = node.streams.values().filter_map(|stream| stream.frames.back());
    latest.filter(|frame| frame.hardware_encoder_ms.is_some())
}

/// The bytes of each session whose view is drawn on another device than it is encoded on.
fn remote_sessions(encoding: &NodeGroup) -> Vec<f32> {
    let remote = encoding.iter().filter(|(node, _)| node.report.encoder_device.is_some());
    let frames = remote.flat_map(|(node, _)| open_sessions(node));
    frames.map(|frame| frame.encoder_memory_bytes.max(1) as f32).collect()
}

/// A driver does not tell its limit on sessions until it refuses one.
fn session_limit(nodes: &NodeGroup) -> f32 {
    let refused_at = |node: &FleetNode| Some(node.report.encoder_refusal.as_ref()?.sessions);
    if nodes.iter().all(|(node, _)| refused_at(node).is_none()) {
        return f32::INFINITY;
    }
    let limit = |node: &FleetNode| refused_at(node).unwrap_or_else(|| open_sessions(node).count());
    nodes.iter().map(|(node, _)| limit(node)).sum::<usize>() as f32
}

fn sum(nodes: &NodeGroup, resource: Resource, budget: f32) -> Load {
    let varies = !matches!(resource, Resource::Memory | Resource::EncoderSessions);
    let mut load = Load::new(budget, if varies { WINDOW } else { 1 });
    let mut measured = Vec::new();
    let mut expect = |means| load.add(Demand::predicted(means).of(resource));
    for (node, predictor) in nodes {
        for reservation in node.expected.values() {
            expect(predictor.predict(history::features(reservation.mode, reservation.crowd)));
        }
        let topology = Topology::from(&node.report);
        let cost = |frame: &FrameCost| history::usage(frame, topology)[resource as usize];
        for stream in node.streams.values() {
            let frames = stream.settled();
            let count = frames.len();
            if varies && count >= MEASURED_FRAMES {
                measured.push(frames.map(|frame| (frame.slot, cost(frame))).collect());
            } else {
                let mean = history::mean_usage(frames.rev().take(MEASURED_FRAMES), &node.report);
                let predicted = || predictor.predict(stream.features(stream.view.mode));
                expect(mean.filter(|_| count >= AVERAGED_FRAMES).unwrap_or_else(predicted));
            }
        }
    }
    if !measured.is_empty() {
        load.add(Cost::Measured(&aligned_sum(measured)));
    }
    load
}

/// The sum, slot by slot, of views' costs.
///
/// Where a view has no frame, as before it joined, it is taken to have risen and fallen with the
/// views that are older. The oldest repeats itself. A hitch is never copied.
fn aligned_sum(mut views: Vec<Vec<(u64, f32)>>) -> Vec<f32> {
    views.sort_by_key(|frames| std::cmp::Reverse(frames.len()));
    let newest =
        views.iter().filter_map(|frames| frames.last()).map(|(slot, _)| *slot).max().unwrap_or(0);
    let first = newest.saturating_sub(UNREPORTED_SLOTS + WINDOW as u64 - 1);
    let mut total = vec![0.0_f32; WINDOW];
    for frames in views {
        let mut own = vec![None; WINDOW];
        for (slot, cost) in &frames {
            if let Some(own) = own.get_mut(slot.wrapping_sub(first) as usize) {
                *own = Some(*cost);
            }
        }
        let known = || own.iter().zip(&total).filter_map(|(own, all)| Some(((*own)?, *all)));
        let count = known().count() as f32;
        let own_sum: f32 = known().map(|(own, _)| own).sum();
        let others_sum: f32 = known().map(|(_, others)| others).sum();
        for (index, (total, own)) in total.iter_mut().zip(own).enumerate() {
            *total += match own {
                Some(own) => own,
                None if others_sum > 0.0 => {
                    own_sum * (*total / others_sum).min(MAX_SPIKE_RATIO / count)
                }
                None => {
                    let (_, repeated) = frames[index % frames.len()];
                    repeated.min(own_sum / count * MAX_SPIKE_RATIO)
                }
            };
        }
    }
    total
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_idle_device_has_room_for_as_many_as_its_scarcest_resource() {
        let mut frame = FrameCost::new(0, [640, 360], protocol::video::Quality::Low);
        frame.cpu_ms[0] = 8.0;
        frame.gpu_ms = Some([3.0, 0.0, 0.0, 0.0]);

        assert_eq!([2, 16].map(|cores| room_when_idle(&frame, false, cores)), [6, 10]);
    }

    #[test]
    fn a_young_view_is_taken_to_have_shared_the_fights_of_an_old_one() {
        let old = (1000..1610)
            .map(|slot| (slot, if (1100..1130).contains(&slot) { 6.0 } else { 4.0 }))
            .collect();
        let young = (1500..1610).map(|slot| (slot, 2.0)).collect();

        let total = aligned_sum(vec![young, old]);

        assert_eq!([total[50], total[110], total[550]].map(f32::round), [6.0, 9.0, 6.0]);
    }
}
