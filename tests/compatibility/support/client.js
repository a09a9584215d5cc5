// A player who speaks the API and the data channel with no page, so that the page is free to change.

import { bodyOf } from "../../program/support/visitor.js";
import { until } from "../../support/wait.js";

const SETTINGS = { width: 320, height: 180, quality: "low" };

export class Client {
  #page;
  #lastCommand = 0;

  /** Enters the world as the first character of the account that `token` is for. */
  static async enter(browser, realm, token) {
    const client = new Client();
    const page = (client.#page = await browser.newPage());
    const { ticket } = await until("a place", async () => {
      const answer = await realm.api("sessions", { token, body: { settings: SETTINGS } });
      return answer.body.code !== "full" && bodyOf(answer, 201);
    });
    const offer = await page.evaluate(makeOffer);
    const { answer } = bodyOf(await realm.api("connections", { body: { ticket, offer, settings: SETTINGS } }), 201);
    await page.evaluate((sdp) => window.peer.setRemoteDescription({ type: "answer", sdp }), answer);
    client.#lastCommand = (await client.told("hud")).confirmed;
    return client;
  }

  /** The latest message of a type, once there is one that `fits`. */
  told(type, fits = () => true) {
    return until(`a message "${type}" with ${fits}`, async () => {
      const message = await this.#page.evaluate((wanted) => window.latest[wanted], type);
      return message && fits(message) && message;
    });
  }

  send(message) {
    return this.#page.evaluate((text) => window.channel.send(text), JSON.stringify(message));
  }

  async commands(command) {
    const id = ++this.#lastCommand;
    await this.send({ type: "command", id, command });
    await this.told("hud", ({ confirmed }) => confirmed >= id);
  }

  /** All that the character is, has and has done. */
  async standing() {
    const { name, class: classId, zone } = await this.told("welcome");
    const { level, experience, gold, kills, bag, worn, quests, finished_quests } = await this.told("sheet");
    const { guild } = await this.told("company", (company) => company.guild);
    return {
      ...{ name, class: classId, zone, level, experience, gold, kills, finished_quests },
      bag: bag.map(({ item, count }) => `${count} ${item.id}`),
      worn: worn.map(({ id }) => id),
      quests: quests.map(({ id, objectives }) => ({ id, progress: objectives.map(({ have }) => have) })),
      guild: { name: guild.name, members: guild.members.map((member) => [member.name, member.leader]) },
    };
  }
}

/** Runs in the browser. */
async function makeOffer() {
  const peer = (window.peer = new RTCPeerConnection({ bundlePolicy: "max-bundle" }));
  peer.addTransceiver("video", { direction: "recvonly" });
  window.latest = {};
  window.channel = peer.createDataChannel("game");
  window.channel.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    window.latest[message.type] = message;
  };
  await peer.setLocalDescription();
  return peer.localDescription.sdp;
}
