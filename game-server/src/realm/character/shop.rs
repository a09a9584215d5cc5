//! Buying from vendors, and selling to them.

use protocol::{
    limits::BUY_BACKS,
    play::{Notice, Stack},
};
use store::LedgerReason;

use super::{CharacterState, bag::ItemIds};

impl CharacterState {
    pub(crate) fn buy(&mut self, stack: Stack, item_ids: &mut ItemIds) -> Result<(), Notice> {
        self.purchase(stack, self.pack.items[stack.item].price, item_ids)
    }

    pub(crate) fn sell(&mut self, stack: Stack) -> Result<(), Notice> {
        let price = self.pack.sell_price(stack.item).saturating_mul(stack.count.into());
        if price == 0 {
            return Err(Notice::Bound);
        }
        self.check_bag(&[stack], &[])?;
        self.check_gold(0, price)?;
        self.give_up(stack, LedgerReason::Sale);
        self.earn(price, LedgerReason::Sale);
        let earlier = self.sold.extract_if(.., |sold| sold.item == stack.item).next();
        let count = earlier.map_or(0, |sold| sold.count).saturating_add(stack.count);
        self.sold.insert(0, Stack { count, ..stack });
        self.sold.truncate(BUY_BACKS);
        self.note_progress();
        Ok(())
    }

    /// Undoes a sale, for what it fetched.
    pub(crate) fn buy_back(&mut self, stack: Stack, item_ids: &mut ItemIds) -> Result<(), Notice> {
        let covers = |sold: &Stack| sold.item == stack.item && sold.count >= stack.count;
        let index = self.sold.iter().position(covers).ok_or(Notice::NotSold)?;
        self.purchase(stack, self.pack.sell_price(stack.item), item_ids)?;
        self.sold[index].count -= stack.count;
        self.sold.retain(|sold| sold.count > 0);
        self.note_progress();
        Ok(())
    }

    fn purchase(&mut self, stack: Stack, each: u64, item_ids: &mut ItemIds) -> Result<(), Notice> {
        let price = each.saturating_mul(stack.count.into());
        self.check_gold(price, 0)?;
        self.check_bag(&[], &[stack])?;
        self.pay(price, LedgerReason::Purchase);
        self.create(stack, LedgerReason::Purchase, item_ids);
        Ok(())
    }
}
