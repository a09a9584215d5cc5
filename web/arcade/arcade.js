// The maze's HUD: the score, the lives, the banner between rounds, and the high scores.

import { find, make, setText } from "../dom.js";
import { Panel } from "../hud/panel.js";
import { icon } from "../icons.js";
import { capturesTyping } from "../input/focus.js";
import { View } from "../view.js";
import { describeResult, withScoreEntered } from "./scores.js";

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
  #resultPanel = new Panel("arcade-left");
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
    const { summary, table } = describeResult(withScoreEntered(game, this.ownName), this.ownName);
    find(".body", this.#resultPanel.card).replaceChildren(make("p", {}, summary), table || "");
    this.#resultPanel.toggle(true);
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
      make("span", "visually-hidden", String(game.lives)),
      ...Array.from({ length: game.lives }, () => icon("heart")),
    ]);
  }

  /** @param {MazeHud | null} game One that is over. */
  #showEnd(game) {
    const isNew = game !== null && this.#over.hidden;
    this.#over.hidden = !game;
    find("#arcade-leave").hidden = game !== null;
    if (!game) return;

    const { summary, table } = describeResult(game, this.ownName);
    setText(find("#arcade-result"), summary);
    this.#table.show([game.best, summary], () => [table]);
    if (isNew && !capturesTyping(document.activeElement)) find("[name=again]", this.#over).focus();
  }
}
