// The calls that replace a token, a password or a recovery code. Each may take effect and lose its answer,
// which must cost the player neither their character nor their way back in.

import * as api from "../api.js";
import { retryBriefly } from "../retry.js";
import { forgetGuest, pendingUsername, setAccountToken, setPendingUsername } from "./identity.js";

/** @typedef {{classId: string, token: string}} GuestToken */

/**
 * The server answers a repeated registration like the first, until one of the account's tokens is used.
 * @param {string} username
 * @param {string} password
 * @param {GuestToken | null} guest
 */
export async function register(username, password, guest) {
  const earlier = guest && pendingUsername(guest.classId);
  // Stored first, since the page may be closed before the answer.
  if (guest) setPendingUsername(guest.classId, username);
  let mayHaveWorked = false;
  try {
    const registration = await retryBriefly(() =>
      api.createAccount(username, password, guest?.token ?? null).catch((error) => {
        mayHaveWorked ||= api.isUnanswered(error);
        throw error;
      }),
    );
    setAccountToken(registration.token);
    if (guest) forgetGuest(guest.classId);
    return registration;
  } catch (error) {
    if (guest && !mayHaveWorked) setPendingUsername(guest.classId, earlier);
    if (earlier === null || !api.isSignedOut(error)) throw error;
    const detail = `Your earlier try as ${earlier} went through. Give that username and the same password again.`;
    throw new api.ApiError(401, { detail });
  }
}

/**
 * @param {string} username
 * @param {string} password
 * @param {GuestToken} guest
 * @returns {Promise<string | null>} The recovery code, or null if the account has been used from elsewhere since.
 */
export async function finishRegistering(username, password, guest) {
  try {
    return (await register(username, password, guest)).recovery_code;
  } catch (error) {
    if (api.isUnanswered(error)) throw error;
  }
  setAccountToken((await api.createLogin(username, password)).token);
  forgetGuest(guest.classId);
  return null;
}

/**
 * @param {string} token
 * @param {string} password
 */
export async function newRecoveryCode(token, password) {
  return (await retryBriefly(() => api.createRecoveryCode(token, password))).recovery_code;
}

/**
 * The change voids the recovery code, so this gets another.
 * @param {string} token
 * @param {string} oldPassword
 * @param {string} newPassword
 * @returns {Promise<{code: string | null}>} Without a code, the title screen says that the account has none.
 */
export async function changePassword(token, oldPassword, newPassword) {
  const getCode = () => newRecoveryCode(token, newPassword);
  try {
    await api.setPassword(token, oldPassword, newPassword);
  } catch (error) {
    return { code: await confirmOrThrow(error, getCode) };
  }
  return { code: await getCode().catch(() => null) };
}

/**
 * @param {string} username
 * @param {string} code
 * @param {string} password The new one.
 * @returns {Promise<string>} The next recovery code.
 */
export async function recover(username, code, password) {
  try {
    const registration = await api.createRecovery(username, code, password);
    setAccountToken(registration.token);
    return registration.recovery_code;
  } catch (error) {
    return confirmOrThrow(error, async () => {
      const { token } = await retryBriefly(() => api.createLogin(username, password));
      setAccountToken(token);
      return newRecoveryCode(token, password);
    });
  }
}

/**
 * A call that sets a password cannot be repeated. When it gets no answer, using the new password shows if it worked.
 * @template T
 * @param {unknown} error
 * @param {() => Promise<T>} useNewPassword
 */
async function confirmOrThrow(error, useNewPassword) {
  if (!api.isUnanswered(error)) throw error;
  return useNewPassword().catch(() => Promise.reject(error));
}
