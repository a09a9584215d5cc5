// The result of a game in the maze, and the high scores.

import { bidiIsolated, make } from "../dom.js";
import { formatNumber } from "../format.js";

/** @import { HighScore, MazeHud } from "../generated/channel.js" */

/** As many as the server sends. */
const TABLE_ROWS = 10;

/**
 * @param {MazeHud} game
 * @param {string} ownName
 */
export function describeResult({ score, level, best }, ownName) {
  const rank = best.findIndex((entry) => entry.name === ownName && entry.score === score);
  const praise = rank === 0 ? " Nobody has done better." : rank > 0 ? ` You are number ${rank + 1} in the table.` : "";
  const headings = [make("th", { ariaLabel: "Place" }, "#"), ...["Name", "Level", "Score"].map((each) => make("th", {}, each))];
  return {
    summary: `You scored ${formatNumber(score)}, and reached level ${level}.${praise}`,
    table:
      best.length > 0 &&
      make(
        "table",
        { className: "scores", ariaLabel: "High scores" },
        make("thead", {}, make("tr", {}, ...headings)),
        make("tbody", {}, ...best.map((entry, index) => row(entry, index, index === rank))),
      ),
  };
}

/**
 * A game that is left counts as far as it got, but the server sends the new table only to those in a maze.
 * @param {MazeHud} game
 * @param {string} name
 * @returns {MazeHud}
 */
export function withScoreEntered(game, name) {
  const { score, level, best } = game;
  if (score <= (best.find((entry) => entry.name === name)?.score ?? 0)) return game;
  const entries = [...best.filter((entry) => entry.name !== name), { name, score, level }];
  return { ...game, best: entries.sort((one, other) => other.score - one.score).slice(0, TABLE_ROWS) };
}

/**
 * @param {HighScore} entry
 * @param {number} index
 * @param {boolean} isThisGame
 */
function row({ name, level, score }, index, isThisGame) {
  const cells = [String(index + 1), bidiIsolated(name), String(level), formatNumber(score)];
  return make("tr", { ariaCurrent: String(isThisGame) }, ...cells.map((cell) => make("td", {}, cell)));
}
