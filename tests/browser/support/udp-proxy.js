// A lossy UDP proxy between a page and its node. The page is given the proxy's port in place of the node's.

import { createSocket } from "node:dgram";
import { once } from "node:events";

const NODE = /^a=candidate:\S+ 1 udp \d+ 127\.0\.0\.1 (\d+) .*\r\n/im;

export class UdpProxy {
  /** One in this many of the node's datagrams is lost. With 1, nothing gets through. */
  dropOneIn = Infinity;
  #sockets = [];
  #forwarded = 0;

  /** Carries each connection that `page` makes from now on. */
  static async for(page) {
    const udpProxy = new UdpProxy();
    page.once("close", () => udpProxy.cut());
    await page.route(/\/api\/v1\/(connections|watchers)$/, async (route) => {
      const response = await route.fetch();
      const json = await response.json();
      if (response.ok()) json.answer = await udpProxy.#reroute(json.answer);
      await route.fulfill({ response, json });
    });
    return udpProxy;
  }

  /** Ends the present paths silently, as a change of network does. Later connections get new ones. */
  cut() {
    for (const socket of this.#sockets.splice(0)) socket.close();
  }

  async #reroute(answer) {
    const [candidate, nodePort] = NODE.exec(answer);
    const front = this.#open();
    await once(front, "listening");
    // A browser tries from each of its addresses, and the node tells them apart by port.
    const backs = new Map();
    front.on("message", (datagram, { address, port }) => {
      if (this.dropOneIn === 1) return;
      if (!backs.has(port)) {
        const pass = (reply) => ++this.#forwarded % this.dropOneIn === 0 || front.send(reply, port, address);
        backs.set(port, this.#open().on("message", pass));
      }
      backs.get(port).send(datagram, Number(nodePort), "127.0.0.1");
    });
    const ours = candidate.replace(` ${nodePort} typ`, ` ${front.address().port} typ`);
    return answer.replace(/^a=candidate:.*\r\n/gm, (line) => (line === candidate ? ours : ""));
  }

  #open() {
    const socket = createSocket("udp4").bind(0, "127.0.0.1").unref();
    this.#sockets.push(socket);
    return socket;
  }
}
