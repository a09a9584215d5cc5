// The maze's HUD: the score, the lives, the words between rounds, and the table of the best.

import { find, isolated, make, setText } from "../dom.js";
import { Panel } from "../hud/panel.js";
import { icon } from "../icons.js";
import { takesEveryKey } from "../input/focus.js";
import { View } from "../view.js";
import { figure } from "../words.js";

/** @import { Arcade, HighScore } from "../cards.js" */
/** @import { Controls } from "../input/controls.js" */
/** @import { Issue } from "../protocol.js" */

/** @type {Partial<Record<Arcade["phase"], string>>} */
const BANNERS = { ready: "Ready!", caught: "Caught!", cleared: "Cleared!" };

export class ArcadeHud {
  ownName = "";
  #over = find("#arcade-over");
  #lives = new View(find("#arcade-lives"));
  #table = new View(find("tbody", this.#over));
  #controls;

  /**
   * @param {Issue} issue
   * @param {Controls} controls
   */
  constructor(issue, controls) {
    this.#controls = controls;
    find("[name=again]", this.#over).addEventListener("click", () => issue({ arcade: "again" }));
    for (const leave of [find("[name=leave]", this.#over), find("#arcade-leave")]) {
      leave.addEventListener("click", () => issue({ arcade: "leave" }));
    }
  }

  /** @param {Arcade | null} game */
  show(game) {
    if (game && !this.#controls.isOverhead) Panel.closeAll();
    this.#controls.isOverhead = game !== null;
    document.body.classList.toggle("in-maze", game !== null);
    find("#arcade").hidden = !game;
    setText(find("#arcade-banner"), (game && BANNERS[game.phase]) ?? "");
    this.#showEnd(game?.phase === "over" ? game : null);
    if (!game) return;

    setText(find("#arcade-score"), String(game.score));
    setText(find("#arcade-best"), String(Math.max(game.score, game.best[0]?.score ?? 0)));
    setText(find("#arcade-level"), String(game.level));
    setText(find("#arcade-biscuits"), String(game.biscuits_left));
    this.#lives.show(game.lives, () => [
      make("span", "unseen", String(game.lives)),
      ...Array.from({ length: game.lives }, () => icon("heart")),
    ]);
  }

  /** @param {Arcade | null} game One that is over. */
  #showEnd(game) {
    const isNews = game !== null && this.#over.hidden;
    this.#over.hidden = !game;
    find("#arcade-leave").hidden = game !== null;
    if (!game) return;

    const { score, level, best } = game;
    const place = best.findIndex((entry) => entry.name === this.ownName && entry.score === score);
    const praise = place === 0 ? " Nobody has done better." : place > 0 ? ` You are number ${place + 1} in the table.` : "";
    setText(find("#arcade-result"), `You scored ${figure(score)}, and reached level ${level}.${praise}`);
    find("table", this.#over).hidden = best.length === 0;
    this.#table.show([best, place], () => best.map((entry, index) => row(entry, index, index === place)));
    if (isNews && !takesEveryKey(document.activeElement)) find("[name=again]", this.#over).focus();
  }
}

/**
 * @param {HighScore} entry
 * @param {number} index
 * @param {boolean} isThisGame
 */
function row({ name, level, score }, index, isThisGame) {
  const cells = [String(index + 1), isolated(name), String(level), figure(score)];
  return make("tr", { ariaCurrent: String(isThisGame) }, ...cells.map((cell) => make("td", {}, cell)));
}
