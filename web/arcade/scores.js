// How a game in the maze went, and the table of the best.

import { isolated, make } from "../dom.js";
import { figure } from "../words.js";

/** @import { HighScore, MazeHud } from "../generated/channel.js" */

/** As many as the server sends. */
const PLACES = 10;

/**
 * @param {MazeHud} game
 * @param {string} ownName
 */
export function result({ score, level, best }, ownName) {
  const place = best.findIndex((entry) => entry.name === ownName && entry.score === score);
  const praise = place === 0 ? " Nobody has done better." : place > 0 ? ` You are number ${place + 1} in the table.` : "";
  const headings = [make("th", { ariaLabel: "Place" }, "#"), ...["Name", "Level", "Score"].map((each) => make("th", {}, each))];
  return {
    words: `You scored ${figure(score)}, and reached level ${level}.${praise}`,
    table:
      best.length > 0 &&
      make(
        "table",
        { className: "scores", ariaLabel: "High scores" },
        make("thead", {}, make("tr", {}, ...headings)),
        make("tbody", {}, ...best.map((entry, index) => row(entry, index, index === place))),
      ),
  };
}

/**
 * A game that is left counts as far as it got, but the server tells the new table only to those in a maze.
 * @param {MazeHud} game
 * @param {string} name
 * @returns {MazeHud}
 */
export function withScoreEntered(game, name) {
  const { score, level, best } = game;
  if (score <= (best.find((entry) => entry.name === name)?.score ?? 0)) return game;
  const entries = [...best.filter((entry) => entry.name !== name), { name, score, level }];
  return { ...game, best: entries.sort((one, other) => other.score - one.score).slice(0, PLACES) };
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
