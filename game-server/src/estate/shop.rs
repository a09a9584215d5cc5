//! Buying from vendors, and selling to them.

use content::{Pack, Villager};
use protocol::play::{Notice, Stack};
use store::Reason;

use super::{Estate, Mint};

impl Estate {
    pub(crate) fn buy(
        &mut self,
        vendor: &Villager,
        stack: Stack,
        pack: &Pack,
        mint: &mut Mint,
    ) -> Result<(), Notice> {
        if !vendor.wares.iter().any(|ware| ware.index() == usize::from(stack.item)) {
            return Err(Notice::Unknown);
        }
        let price = pack.items[stack.item].price.saturating_mul(stack.count.into());
        self.check_purse(price, 0)?;
        self.check_bag(&[], &[stack], pack)?;
        self.pay(price, Reason::Purchase);
        self.create(stack, Reason::Purchase, pack, mint);
        Ok(())
    }

    pub(crate) fn sell(
        &mut self,
        vendor: &Villager,
        stack: Stack,
        pack: &Pack,
    ) -> Result<(), Notice> {
        let price = pack.sells_for(stack.item).saturating_mul(stack.count.into());
        if vendor.wares.is_empty() {
            return Err(Notice::Unknown);
        }
        if price == 0 {
            return Err(Notice::Bound);
        }
        self.check_bag(&[stack], &[], pack)?;
        self.check_purse(0, price)?;
        self.part_with(stack, Reason::Sale, pack);
        self.earn(price, Reason::Sale);
        Ok(())
    }
}
