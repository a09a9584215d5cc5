//! Placing sessions that are all known beforehand, on as few devices as the risk allows.

use super::{
    demand::clamp_cost,
    load::{AddedCost, Load},
    series::CostSeries,
    settings::Risk,
};

#[derive(Clone, Debug)]
pub struct PackingPlan {
    /// For each device, the positions of its sessions, in order.
    pub devices: Vec<Vec<usize>>,
    pub loads: Vec<Load>,
    /// Sessions that are late too often even alone. Each has a device to itself.
    pub oversized: Vec<usize>,
    /// The sum of the sessions' means over the budget.
    pub devices_by_mean: f32,
    /// What reserving each session's worst frame would take.
    pub devices_by_peak: usize,
}

/// Packs sessions whose first frames are at the same moment. One that is shorter than the longest
/// is repeated, which keeps its share of spikes and hides nobody else's.
pub fn pack(sessions: &[impl AsRef<[f32]>], budget: f32, risk: Risk) -> PackingPlan {
    let frames = sessions.iter().map(|costs| costs.as_ref().len()).max().unwrap_or(0).max(1);
    let repeated = |costs: &[f32]| {
        let costs: Vec<f32> = costs.iter().copied().cycle().take(frames).collect();
        CostSeries::aligned(&costs, frames)
    };
    let packer = Packer {
        sessions: sessions.iter().map(|costs| repeated(costs.as_ref())).collect(),
        empty: Load::new(budget, frames),
        risk,
    };
    let (oversized, others): (Vec<usize>, Vec<usize>) = (0..sessions.len())
        .partition(|session| packer.load_of(&[*session]).late_share() > risk.share());

    let mut devices = packer.fewest_devices(others);
    devices.extend(oversized.iter().map(|session| vec![*session]));
    devices.iter_mut().for_each(|device| device.sort_unstable());
    devices.sort_unstable();

    let peaks: Vec<f32> = packer.sessions.iter().map(|session| session.peak).collect();
    PackingPlan {
        loads: devices.iter().map(|device| packer.load_of(device)).collect(),
        devices,
        oversized,
        devices_by_mean: packer.sessions.iter().map(|session| session.mean).sum::<f32>() / budget,
        devices_by_peak: reserve(&peaks, budget).len(),
    }
}

/// First-fit decreasing bin packing, with one fixed amount for each session.
/// Gives the positions of each device's sessions.
pub fn reserve(amounts: &[f32], budget: f32) -> Vec<Vec<usize>> {
    let mut order: Vec<_> = amounts.iter().copied().map(clamp_cost).enumerate().collect();
    order.sort_by(|(_, one), (_, other)| other.total_cmp(one));
    let mut devices: Vec<(f32, Vec<usize>)> = Vec::new();
    for (session, amount) in order {
        match devices.iter_mut().find(|(reserved, _)| *reserved + amount <= budget) {
            Some((reserved, sessions)) => {
                *reserved += amount;
                sessions.push(session);
            }
            None => devices.push((amount, vec![session])),
        }
    }
    devices.into_iter().map(|(_, sessions)| sessions).collect()
}

struct Packer {
    sessions: Vec<CostSeries>,
    empty: Load,
    risk: Risk,
}

impl Packer {
    fn load_of(&self, sessions: &[usize]) -> Load {
        let mut load = self.empty.clone();
        sessions.iter().for_each(|session| load.add_series(&self.sessions[*session]));
        load
    }

    /// Never more than reserving peaks takes, since no frame of that plan is late.
    fn fewest_devices(&self, mut sessions: Vec<usize>) -> Vec<Vec<usize>> {
        // Large and spiky sessions go first, while there is still a choice.
        let weights: Vec<f32> = self.sessions.iter().map(|series| series.overlap(series)).collect();
        sessions.sort_by(|one, other| weights[*other].total_cmp(&weights[*one]));

        let peaks: Vec<f32> = sessions.iter().map(|session| self.sessions[*session].peak).collect();
        let mut best = reserve(&peaks, self.empty.budget());
        best.iter_mut().flatten().for_each(|position| *position = sessions[*position]);

        let mut too_few = 0;
        let mut enough = best.len() + 1;
        while enough - too_few > 1 {
            let count = usize::midpoint(too_few, enough);
            match self.distribute(&sessions, count) {
                Some(devices) => (best, enough) = (devices, count),
                None => too_few = count,
            }
        }
        // The heuristic is not monotonic: it can fail where it succeeds with a device fewer.
        while let Some(devices) =
            (1..=2).find_map(|fewer| self.distribute(&sessions, best.len().checked_sub(fewer)?))
        {
            best = devices;
        }
        best
    }

    /// Gives each session to the device, of those it fits, whose costs overlap least with its own.
    ///
    /// That separates the players of one fight, and shares the spare time out evenly. Filling one
    /// device after another would leave all of it on the last.
    fn distribute(&self, sessions: &[usize], count: usize) -> Option<Vec<Vec<usize>>> {
        let mut loads = vec![self.empty.clone(); count];
        let mut devices: Vec<Vec<usize>> = vec![Vec::new(); count];
        for &session in sessions {
            let series = &self.sessions[session];
            let mut ranked: Vec<(usize, f32)> =
                loads.iter().map(|load| load.measured.overlap(series)).enumerate().collect();
            ranked.sort_by(|(_, one), (_, other)| one.total_cmp(other));
            let extra = AddedCost { measured: Some(series), ..AddedCost::default() };
            let device = ranked.into_iter().map(|(device, _)| device).find(|device| {
                devices[*device].is_empty()
                    || loads[*device].with_added(extra).late_share() <= self.risk.share()
            })?;
            loads[device].add_series(series);
            devices[device].push(session);
        }
        devices.retain(|device| !device.is_empty());
        Some(devices)
    }
}
