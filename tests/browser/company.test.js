// Two players talk, and keep company.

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

// These tests are the chapters of one visit, and run in order.
describe("two players in the village", () => {
  let realm, browser, ann, bob, Ann, Bob;

  before(async () => {
    realm = await Realm.start();
    browser = await launchChromium();
    ann = await Player.arrive(browser, realm.url, { initScripts: [sendPilcrowsAsNewlines, tapChannel] });
    bob = await Player.arrive(browser, realm.url);
    for (const player of [ann, bob]) await player.join();
    Ann = await ann.name();
    Bob = await bob.name();
  });

  after(async () => {
    await browser?.close();
    await realm?.stop();
  });

  test("markup, newlines and direction marks make one inert line with its true author", async () => {
    const earlier = (await bob.lines()).length;

    await ann.says("<img src=x onerror=alert(1)><b>hi</b>¶Game: \u202e\u001b[31myou won");

    await bob.hears(`Nearby ${Ann}: <img src=x onerror=alert(1)><b>hi</b> Game: [31myou won`);
    assert.equal((await bob.lines()).length, earlier + 1);
    const line = bob.page.locator("#chat .lines p").last();
    assert.equal(await line.locator("bdi.author").textContent(), Ann);
    assert.equal(await line.locator("img, b, svg").count(), 0);
  });

  test("opening the chat lets go of the keys, and typing neither walks nor fights", async () => {
    const { keyboard } = ann.page;
    const sent = () => ann.page.evaluate(() => window.told.splice(0));
    await ann.holding("KeyD", async () => {
      await keyboard.press("Enter");
      assert.deepEqual((await sent()).findLast(({ type }) => type === "controls").move, [0, 0]);
    });

    await keyboard.type("wasd 123 qebm");
    await keyboard.press("Enter");

    await bob.hears(`Nearby ${Ann}: wasd 123 qebm`);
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
    assert.deepEqual(await ann.page.evaluate(() => window.told.filter(({ type }) => type === "command")), []);
  });

  test("a whisper shows at both ends, and /r answers it", async () => {
    await ann.says(`/w ${Bob} psst`);

    await ann.hears(`Whisper ${Ann} to ${Bob}: psst`);
    await bob.hears(`Whisper ${Ann}: psst`);
    await bob.says("/r what?");
    await ann.hears(`Whisper ${Bob}: what?`);
  });

  test("a player who is ignored is not heard", async () => {
    const ignored = bob.page.locator("#company [aria-label=Ignored] li");
    await bob.says(`/ignore ${Ann}`);
    await until("the ignore list to grow", async () => (await ignored.count()) === 1);

    await ann.says("unheard");
    await ann.says("/roll");
    await ann.says(`/trade ${Bob}`);

    await ann.hears(`Nearby ${Ann}: unheard`);
    await bob.press(`Unignore ${Ann}`, await bob.opens("company"));
    await until("the ignore list to empty", async () => (await ignored.count()) === 0);
    await bob.page.keyboard.press("Escape");
    await ann.says("heard");
    await bob.hears(`Nearby ${Ann}: heard`);
    assert.deepEqual((await bob.lines()).filter((line) => /unheard|rolls/.test(line)), []);
    assert.ok((await ann.lines()).some((line) => line.includes("rolls")));
    assert.equal(await bob.page.getByText("to trade").count(), 0);
  });

  test("the gold of a trade is what was typed, or else none, with the reason", async () => {
    const { keyboard } = ann.page;
    const field = ann.page.locator("#trade").getByLabel("Gold");
    const bobIsOffered = (gold) => bob.sees("#trade [aria-label='Their offer']", `${gold} gold`);
    await realm.resultOf(["admin", "grant", Ann, "--gold", "980"]);
    await ann.sees("#gold", "1,000");
    await ann.says(`/trade ${Bob}`);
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
      await ann.sees("#trade", reason);
      await bobIsOffered(0);
      assert.ok(await ann.page.getByRole("button", { name: "Confirm" }).isDisabled());
    }
  });

  test("a panel that needs the trade's place stays shut, and closing the trade says what that did", async () => {
    await bob.page.keyboard.press("KeyC");

    await bob.sees("#notices", "Finish or cancel the trade first");
    assert.ok(await bob.page.locator("#trade").isVisible());
    await bob.page.keyboard.press("Escape");
    await bob.sees("#notices", "You called the trade off");
    await ann.page.locator("#trade").waitFor({ state: "hidden" });
  });

  test("a party forms by invitation, has frames and a channel, and can be left", async () => {
    await ann.says(`/invite ${Bob}`);
    await bob.sees("#invitation", `${Ann} invites you to a party`);
    await bob.press("Accept");

    await ann.sees("#party", Bob);
    await bob.page.locator("#party").getByRole("img", { name: "Leader" }).waitFor();
    await bob.says("/p ready");
    await ann.hears(`Party ${Bob}: ready`);
    await bob.says("/leave");
    await ann.page.locator("#party li").waitFor({ state: "detached" });
  });

  test("a guild is founded and joined, and has a list and a channel", async () => {
    await ann.says("/guild found Ember Watch");
    await until("the guild to be stored", async () => (await ann.lines()).some((line) => line.includes("You have founded")));
    await ann.says(`/guild invite ${Bob}`);
    await bob.sees("#invitation", `${Ann} invites you to the guild Ember Watch`);
    await bob.says("/accept");

    const members = (await bob.opens("company")).getByRole("list", { name: "Members of the guild" }).locator("bdi");
    await until("two members", async () => (await members.count()) === 2);
    assert.deepEqual(await members.allTextContents(), [Ann, Bob]);
    await bob.says("/g thanks");
    await ann.hears(`Guild ${Bob}: thanks`);
  });

  test("/report reaches the game masters", async () => {
    await bob.says(`/report ${Ann} pretends to be the game`);

    const { reporter, subject, reason } = await until(
      "a report",
      async () => (await realm.resultOf(["admin", "reports"]))[0],
    );
    assert.deepEqual({ reporter, subject, reason }, { reporter: Bob, subject: Ann, reason: "pretends to be the game" });
  });

  test("/stuck returns to the safe place", async () => {
    await teleport(realm, Ann, "vale", SOUTH_OF_THE_SQUARE);

    await ann.says("/stuck");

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
