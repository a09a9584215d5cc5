// A realm in someone's home, and the places that people play it from. The addresses are those of
// docs/reference/networks.md.
//
//   realm ─────┐                                        ┌─ TURN relay
//              ├─ home ── home's router ── internet ────┤
//   housemate ─┘                                        └─ café's router ── café ── friend

import { Host, Switch } from "../../support/namespaces.js";

export const REALM = { lan: "192.168.1.20", public: "203.0.113.7", ipv6: "2001:db8:1::20" };
export const [PAGE_PORT, MEDIA_PORT] = [8080, 7500];
export const HOUSEMATE = "192.168.1.30";
export const RELAY = "203.0.113.30";
export const FRIEND = { cafe: "203.0.113.50", mobile: "203.0.113.99", ipv6: "2001:db8:2::2" };

export async function buildTopology() {
  const [home, internet, cafe] = await Promise.all(["home", "internet", "cafe"].map(Switch.create));
  const [housemate, homeRouter, relay, cafeRouter, friend] = await Promise.all(Array.from({ length: 5 }, Host.create));

  home.plug(Host.own(), [`${REALM.lan}/24`, `${REALM.ipv6}/64`], ["192.168.1.1", "2001:db8:1::1"]);
  home.plug(housemate, [`${HOUSEMATE}/24`], ["192.168.1.1"]);
  home.plug(homeRouter, ["192.168.1.1/24", "2001:db8:1::1/64"]);
  internet.plug(homeRouter, [`${REALM.public}/24`, "2001:db8::7/64"], ["2001:db8::50"]);
  homeRouter.masquerade(internet);
  homeRouter.forwardPorts([PAGE_PORT, MEDIA_PORT], { from: REALM.public, to: REALM.lan });

  internet.plug(relay, [`${RELAY}/24`]);

  internet.plug(cafeRouter, [`${FRIEND.cafe}/24`, "2001:db8::50/64"], ["2001:db8::7"]);
  cafe.plug(cafeRouter, ["10.0.0.1/24", "2001:db8:2::1/64"]);
  cafe.plug(friend, ["10.0.0.2/24", `${FRIEND.ipv6}/64`], ["10.0.0.1", "2001:db8:2::1"]);
  cafeRouter.masquerade(internet);

  const friendLeavesTheCafe = () => {
    cafe.unplug(friend);
    internet.plug(friend, [`${FRIEND.mobile}/24`], ["203.0.113.1"]);
  };
  return { housemate, relay, cafeRouter, friend, friendLeavesTheCafe };
}
