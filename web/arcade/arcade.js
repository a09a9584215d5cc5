// The maze's HUD: the score, the lives, the words between rounds, and the table of the best.

import { find, make, setText } from "../dom.js";
import { Panel } from "../hud/panel.js";
import { icon } from "../icons.js";
import { takesEveryKey } from "../input/focus.js";
import { View } from "../view.js";
import { result, withScoreEntered } from "./scores.js";

/** @import { MazeHud } from "../generated/channel.js" */
/** @import { Controls } from "../input/controls.js" */
/** @import { IssueCommand } from "../stream/messages.js" */

/** @type {Partial<Record<MazeHud["phase"], string>>} */
const BANNERS = { ready: "Ready!", caught: "Caught!", cleared: "Cleared!" };

export class ArcadeHud {
  ownName = "";
  #over = find("#arcade-over");
  #lives = new View(find("#arcade-lives"));
  #table = new View(find(".table", this.#over));
  #parting = new Panel("arcade-left");
  /** @type {MazeHud | null} */
  #game = null;
  #controls;

  /**
   * @param {IssueCommand} issue
   * @param {Controls} controls
   */
  constructor(issue, controls) {
    this.#controls = controls;
    find("[name=again]", this.#over).addEventListener("click", () => issue({ arcade: "again" }));
    for (const leave of [find("[name=leave]", this.#over), find("#arcade-leave")]) {
      leave.addEventListener("click", () => issue({ arcade: "leave" }));
    }
  }

  /** The player has left the maze. One who saw the game end has seen all this already. */
  leave() {
    const game = this.#game;
    this.show(null);
    if (!game || game.phase === "over") return;
    const { words, table } = result(withScoreEntered(game, this.ownName), this.ownName);
    find(".body", this.#parting.card).replaceChildren(make("p", {}, words), table || "");
    this.#parting.toggle(true);
  }

  /** @param {MazeHud | null} game */
  show(game) {
    this.#game = game;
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

  /** @param {MazeHud | null} game One that is over. */
  #showEnd(game) {
    const isNews = game !== null && this.#over.hidden;
    this.#over.hidden = !game;
    find("#arcade-leave").hidden = game !== null;
    if (!game) return;

    const { words, table } = result(game, this.ownName);
    setText(find("#arcade-result"), words);
    this.#table.show([game.best, words], () => [table]);
    if (isNews && !takesEveryKey(document.activeElement)) find("[name=again]", this.#over).focus();
  }
}
