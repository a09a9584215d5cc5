//! Keeping goods and gold on the move: loot is sold, wares are bought, and both are traded.

use std::ops::Range;

use content::NpcSpawn;
use glam::Vec2;
use protocol::{
    limits::{TALK_METRES, TRADE_METRES},
    play::{Command, Goods, Offer, Stack, TradeView},
};

use crate::{
    inventory::Inventory,
    navigator::{NPC_STOP_METRES, Navigator},
    senses::Senses,
};

/// Ticks between two visits to the vendor, and between one trade and asking for the next.
const HUNT_TICKS: Range<u32> = 100..260;
const PAUSE_TICKS: Range<u32> = 4..24;

/// Ticks after which an empty offer is taken as meant, and after which a trade is called off.
const OFFER_TICKS: u32 = 16;
const TRADE_TIMEOUT_TICKS: u32 = 130;

/// Metres within which a partner is chosen, which leaves both room to go on fighting.
const PARTNER_METRES: f32 = TRADE_METRES * 0.7;
const CLOSE_METRES: f32 = 3.0;

/// Players among whom a partner is chosen. This bounds the cost in a crowd.
const MOST_CONSIDERED: usize = 64;

/// Gold that is never spent on wares, so that there is some to trade.
const RESERVED_GOLD: u64 = 3;

pub(crate) struct Market {
    random: fastrand::Rng,
    navigator: Navigator,
    /// The age at which to visit the vendor next, and whether the selling is over on this visit.
    next_visit: u32,
    has_sold: bool,
    next_request: u32,
    /// The age at which the present trade was first seen.
    trading_since: Option<u32>,
    /// Whether there was nobody to trade with. Such bots meet at the vendor.
    needs_partner: bool,
}

impl Market {
    pub(crate) fn new(mut random: fastrand::Rng) -> Self {
        let navigator = Navigator::new(random.fork());
        Self {
            random,
            navigator,
            next_visit: 0,
            has_sold: false,
            next_request: 0,
            trading_since: None,
            needs_partner: false,
        }
    }

    /// Where to walk instead of after a foe, if anywhere.
    pub(crate) fn direction(&mut self, senses: Senses) -> Option<Vec2> {
        let vendor = vendor(senses).map(|spawn| spawn.at);
        let meeting = vendor.unwrap_or(senses.avatar.layout.start());
        match vendor {
            Some(at) if senses.age >= self.next_visit => {
                Some(self.navigator.towards(senses.avatar, at, NPC_STOP_METRES))
            }
            _ => (self.needs_partner && senses.metres_to(meeting) > PARTNER_METRES / 2.0)
                .then(|| self.navigator.towards(senses.avatar, meeting, 0.0)),
        }
    }

    pub(crate) fn command(&mut self, senses: Senses) -> Option<Command> {
        let inventory = Inventory::of(senses.avatar);
        let trade = senses.avatar.trade.as_deref();
        self.trading_since = trade.map(|_| self.trading_since.unwrap_or(senses.age));
        let waited = self.trading_since.map_or(0, |since| senses.age - since);
        if trade.is_some() {
            self.next_request = senses.age + self.random.u32(PAUSE_TICKS);
        }
        match trade {
            Some(_) if waited > TRADE_TIMEOUT_TICKS => {
                self.trading_since = None;
                Some(Command::CancelTrade)
            }
            _ if senses.avatar.hud().health == 0 => None,
            Some(TradeView::Open { revision, mine, theirs, .. }) => {
                let goods = is_empty(mine).then(|| self.goods(inventory));
                let is_ready = !mine.confirmed && (!is_empty(theirs) || waited > OFFER_TICKS);
                (goods.filter(|goods| *goods != Goods::default()).map(Command::Offer))
                    .or(is_ready.then_some(Command::ConfirmTrade { revision: *revision }))
            }
            Some(TradeView::Asking { .. }) => None,
            Some(TradeView::Asked { with }) => {
                self.shop(senses).or_else(|| Some(Command::Trade { with: with.clone() }))
            }
            None => self
                .shop(senses)
                .or_else(|| inventory.make_room())
                .or_else(|| self.request_trade(senses)),
        }
    }

    /// On each visit, one sale and then one purchase.
    fn shop(&mut self, senses: Senses) -> Option<Command> {
        let is_due = |spawn: &&NpcSpawn| {
            senses.age >= self.next_visit && senses.metres_to(spawn.at) <= TALK_METRES
        };
        let inventory = Inventory::of(senses.avatar);
        let vendor = vendor(senses).filter(is_due)?.npc;
        let villager = inventory.npc_id(vendor);
        if !std::mem::replace(&mut self.has_sold, true) {
            // The last item is kept for trading.
            let has_several = inventory.sheet.bag.iter().map(|stack| stack.count).sum::<u32>() > 1;
            let sells = |stack: &Stack| has_several && inventory.pack.sell_price(stack.item) > 0;
            if let Some(Stack { item, count }) = self.pick(inventory, sells) {
                let lot = inventory.lot(item, count.div_ceil(2));
                return Some(Command::Sell { villager, lot });
            }
        }
        self.next_visit = senses.age + self.random.u32(HUNT_TICKS);
        self.has_sold = false;
        let wares =
            inventory.affordable(vendor, inventory.sheet.gold.saturating_sub(RESERVED_GOLD));
        let cheapest = wares.min_by_key(|ware| inventory.pack.items[*ware].price)?;
        Some(Command::Buy { villager, lot: inventory.lot(cheapest, 1) })
    }

    fn request_trade(&mut self, senses: Senses) -> Option<Command> {
        if senses.age < self.next_request {
            return None;
        }
        self.next_request = senses.age + self.random.u32(PAUSE_TICKS);
        // Looking widely at once would have a whole crowd ask the same few.
        let within = |metres| senses.players(metres).take(MOST_CONSIDERED).collect::<Vec<_>>();
        let close = within(CLOSE_METRES);
        let near = if close.is_empty() { within(PARTNER_METRES) } else { close };
        self.needs_partner = near.is_empty();
        let name = self.random.choice(near)?.appearance.name.as_deref()?;
        Some(Command::Trade { with: name.to_owned() })
    }

    /// Some of the bot's gold, and some of one kind of item.
    fn goods(&mut self, inventory: Inventory) -> Goods {
        let stack = self.pick(inventory, |stack| !inventory.pack.items[stack.item].bound);
        let lot =
            stack.map(|stack| inventory.lot(stack.item, self.random.u32(1..=stack.count.min(3))));
        let gold = self.random.u64(1..=1 + inventory.sheet.gold / 4).min(inventory.sheet.gold);
        Goods { gold, items: lot.into_iter().collect() }
    }

    fn pick(&mut self, inventory: Inventory, suits: impl Fn(&Stack) -> bool) -> Option<Stack> {
        let stacks: Vec<_> = inventory.sheet.bag.iter().copied().filter(suits).collect();
        self.random.choice(stacks)
    }
}

fn vendor(senses: Senses<'_>) -> Option<&NpcSpawn> {
    let layout = &senses.avatar.layout;
    layout.npcs.iter().find(|spawn| !layout.pack().npcs[spawn.npc].wares.is_empty())
}

fn is_empty(offer: &Offer) -> bool {
    offer.gold == 0 && offer.items.is_empty()
}
