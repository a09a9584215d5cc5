// Chat, trades, parties and guilds, between two players.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";

import { Realm } from "../support/realm.js";
import { until } from "../support/wait.js";
import { tapChannel } from "./support/channel.js";
import { launchChromium } from "./support/chromium.js";
import { Player } from "./support/player.js";
import { metresBetween, teleport } from "./support/walk.js";

// Places in content/zones/vale.toml.
const START = [128, 170];
const SOUTH_OF_THE_SQUARE = [128, 196];

/** Runs in the page. A text field cannot hold a newline, but a changed page could send one. */
function sendPilcrowsAsNewlines() {
  const { send } = RTCDataChannel.prototype;
  RTCDataChannel.prototype.send = function (text) {
    send.call(this, text.replaceAll("¶", "\\n"));
  };
}

// These tests share one session, and run in order.
describe("two players in the village", () => {
  let realm, browser, ann, bob, Ann, Bob;

  before(async () => {
    realm = await Realm.start();
    browser = await launchChromium();
    ann = await Player.open(browser, realm.url, { initScripts: [sendPilcrowsAsNewlines, tapChannel] });
    bob = await Player.open(browser, realm.url);
    for (const player of [ann, bob]) await player.join();
    Ann = await ann.name();
    Bob = await bob.name();
  });

  after(async () => {
    await browser?.close();
    await realm?.stop();
  });

  test("markup, newlines and direction marks make one inert line with its true author", async () => {
    const earlier = (await bob.chatLines()).length;

    await ann.sendChat("<img src=x onerror=alert(1)><b>hi</b>¶Game: \u202e\u001b[31myou won");

    await bob.waitForChat(`Nearby ${Ann}: <img src=x onerror=alert(1)><b>hi</b> Game: [31myou won`);
    assert.equal((await bob.chatLines()).length, earlier + 1);
    const line = bob.page.locator("#chat .lines p").last();
    assert.equal(await line.locator("bdi.author").textContent(), Ann);
    assert.equal(await line.locator("img, b, svg").count(), 0);
  });

  test("opening the chat lets go of the keys, and typing neither walks nor fights", async () => {
    const { keyboard } = ann.page;
    const sent = () => ann.page.evaluate(() => window.sent.splice(0));
    await ann.whileHolding("KeyD", async () => {
      await keyboard.press("Enter");
      assert.deepEqual((await sent()).findLast(({ type }) => type === "controls").move, [0, 0]);
    });

    await keyboard.type("wasd 123 qebm");
    await keyboard.press("Enter");

    await bob.waitForChat(`Nearby ${Ann}: wasd 123 qebm`);
    assert.deepEqual(
      (await sent()).map(({ type }) => type),
      ["command"],
    );
  });

  test("the Enter that ends an input method's composition sends nothing, and Escape drops the line", async () => {
    const { keyboard } = ann.page;
    const field = ann.page.getByRole("textbox", { name: "Message" });
    const browserInput = await ann.page.context().newCDPSession(ann.page);
    await keyboard.press("Enter");

    await browserInput.send("Input.imeSetComposition", { text: "にほん", selectionStart: 3, selectionEnd: 3 });
    for (const key of ["Escape", "Enter"]) {
      await browserInput.send("Input.dispatchKeyEvent", {
        type: "rawKeyDown",
        key,
        code: key,
        windowsVirtualKeyCode: 229,
      });
    }
    await browserInput.send("Input.insertText", { text: "日本" });

    assert.equal(await field.inputValue(), "日本");
    await keyboard.press("Escape");
    assert.ok(await field.isHidden());
    assert.deepEqual(await ann.page.evaluate(() => window.sent.filter(({ type }) => type === "command")), []);
  });

  test("a whisper shows at both ends, and /r answers it", async () => {
    await ann.sendChat(`/w ${Bob} psst`);

    await ann.waitForChat(`Whisper ${Ann} to ${Bob}: psst`);
    await bob.waitForChat(`Whisper ${Ann}: psst`);
    await bob.sendChat("/r what?");
    await ann.waitForChat(`Whisper ${Bob}: what?`);
  });

  test("a player who is ignored is not heard", async () => {
    const ignored = bob.page.locator("#social [aria-label=Ignored] li");
    await bob.sendChat(`/ignore ${Ann}`);
    await until("the ignore list to grow", async () => (await ignored.count()) === 1);

    await ann.sendChat("unheard");
    await ann.sendChat("/roll");
    await ann.sendChat(`/trade ${Bob}`);

    await ann.waitForChat(`Nearby ${Ann}: unheard`);
    await bob.press(`Unignore ${Ann}`, await bob.openPanel("social"));
    await until("the ignore list to empty", async () => (await ignored.count()) === 0);
    await bob.page.keyboard.press("Escape");
    await ann.sendChat("heard");
    await bob.waitForChat(`Nearby ${Ann}: heard`);
    assert.deepEqual((await bob.chatLines()).filter((line) => /unheard|rolls/.test(line)), []);
    assert.ok((await ann.chatLines()).some((line) => line.includes("rolls")));
    assert.equal(await bob.page.getByText("to trade").count(), 0);
  });

  test("the gold of a trade is what was typed, or else none, with the reason", async () => {
    const { keyboard } = ann.page;
    const field = ann.page.locator("#trade").getByLabel("Gold");
    const bobIsOffered = (gold) => bob.waitForText("#trade [aria-label='Their offer']", `${gold} gold`);
    await realm.resultOf(["admin", "grant", Ann, "--gold", "980"]);
    await ann.waitForText("#gold", "1,000");
    await ann.sendChat(`/trade ${Bob}`);
    await bob.press("Accept");
    await field.pressSequentially("150");
    await bobIsOffered(150);

    for (const key of ["ArrowLeft", "Backspace"]) await keyboard.press(key);
    await bobIsOffered(10);
    await keyboard.press("2");

    assert.equal(await field.inputValue(), "120");
    await bobIsOffered(120);
    for (const [typed, reason] of [["12.5", "Write a whole number, in digits only."], ["1001", "The most is 1,000."]]) {
      await field.clear();
      await field.pressSequentially(typed);
      assert.equal(await field.inputValue(), typed);
      await ann.waitForText("#trade", reason);
      await bobIsOffered(0);
      assert.ok(await ann.page.getByRole("button", { name: "Confirm" }).isDisabled());
    }
  });

  test("a panel that needs the trade's place stays shut, and closing the trade says what that did", async () => {
    await bob.page.keyboard.press("KeyC");

    await bob.waitForText("#notices", "Finish or cancel the trade first");
    assert.ok(await bob.page.locator("#trade").isVisible());
    await bob.page.keyboard.press("Escape");
    await bob.waitForText("#notices", "You called the trade off");
    await ann.page.locator("#trade").waitFor({ state: "hidden" });
  });

  test("a party forms by invitation, has frames and a channel, and can be left", async () => {
    await ann.sendChat(`/invite ${Bob}`);
    await bob.waitForText("#invitation", `${Ann} invites you to a party`);
    await bob.press("Accept", bob.page.locator("#invitation"));

    await ann.waitForText("#party", Bob);
    await bob.page.locator("#party").getByRole("img", { name: "Leader" }).waitFor();
    await bob.sendChat("/p ready");
    await ann.waitForChat(`Party ${Bob}: ready`);
    await bob.sendChat("/leave");
    await ann.page.locator("#party li").waitFor({ state: "detached" });
  });

  test("a guild is founded and joined, and has a list and a channel", async () => {
    await ann.sendChat("/guild found Ember Watch");
    await until("the guild to be stored", async () => (await ann.chatLines()).some((line) => line.includes("You have founded")));
    await ann.sendChat(`/guild invite ${Bob}`);
    await bob.waitForText("#invitation", `${Ann} invites you to the guild Ember Watch`);
    await bob.sendChat("/accept");

    const members = (await bob.openPanel("social")).getByRole("list", { name: "Members of the guild" }).locator("bdi");
    await until("two members", async () => (await members.count()) === 2);
    assert.deepEqual(await members.allTextContents(), [Ann, Bob]);
    await bob.sendChat("/g thanks");
    await ann.waitForChat(`Guild ${Bob}: thanks`);
  });

  test("/report reaches the game masters", async () => {
    await bob.sendChat(`/report ${Ann} pretends to be the game`);

    const { reporter, subject, reason } = await until(
      "a report",
      async () => (await realm.resultOf(["admin", "reports"]))[0],
    );
    assert.deepEqual({ reporter, subject, reason }, { reporter: Bob, subject: Ann, reason: "pretends to be the game" });
  });

  test("/stuck returns to the safe place", async () => {
    await teleport(realm, Ann, "vale", SOUTH_OF_THE_SQUARE);

    await ann.sendChat("/stuck");

    await until("Ann to be at the start", async () => metresBetween((await realm.sessionOf(Ann)).position, START) < 3);
    assert.deepEqual([...ann.errors, ...bob.errors], []);
  });

  test("a guild's leader who is deleted is gone from its list at once", async () => {
    const token = await ann.page.evaluate(() => {
      const [, stored] = Object.entries(localStorage).find(([key]) => key.includes("token."));
      return JSON.parse(stored);
    });

    assert.equal((await realm.api("account", { method: "DELETE", token, body: {} })).status, 204);

    const members = bob.page.getByRole("list", { name: "Members of the guild" });
    await until("one member", async () => (await members.locator("bdi").count()) === 1);
    assert.deepEqual(await members.locator("bdi").allTextContents(), [Bob]);
    await members.getByRole("img", { name: "Leader" }).waitFor();
  });
});
