// Narrower names for parts of the generated channel types, and the page's two ways to send.
// This file holds types only, so the browser never loads it.

/** @import { Command, FromPage, ToPage, TradeCard } from "../generated/channel.js" */

/**
 * @typedef {Extract<ToPage, {type: "welcome"}>} WelcomeMessage
 * @typedef {Extract<ToPage, {type: "hud"}>} HudMessage
 * @typedef {Extract<ToPage, {type: "map"}>} MapMessage
 * @typedef {Extract<TradeCard, {state: "open"}>} OpenTrade
 *
 * @typedef {(message: FromPage) => boolean} SendMessage False when the message could not be sent.
 * @typedef {(command: Command) => boolean} IssueCommand False when the command could not be queued.
 */

export {};
