// The benchmark's instruments. Each runs in the page, so it can use nothing outside itself.

/** Makes `window.firstPictureMs` a promise of the time from the last click to the first frame. */
export function timeFirstPicture() {
  let clickedAt;
  addEventListener("click", (event) => (clickedAt = event.timeStamp), true);
  window.firstPictureMs = new Promise((resolve) => {
    const watch = ({ target }) => {
      if (!(target instanceof HTMLVideoElement)) return;
      target.requestVideoFrameCallback(() => resolve(performance.now() - clickedAt));
    };
    document.addEventListener("loadstart", watch, true);
  });
}

/** Keeps audio out of the offer, by giving the page a transceiver that belongs to no connection in use. */
export function stripAudio() {
  const { addTransceiver } = RTCPeerConnection.prototype;
  const unused = new RTCPeerConnection();
  RTCPeerConnection.prototype.addTransceiver = function (kind, init) {
    return addTransceiver.call(kind === "audio" ? unused : this, kind, init);
  };
}

/** Frames presented each second, over `durationMs`. */
export async function countFrames(durationMs) {
  const video = document.querySelector("video");
  const nextFrame = () =>
    new Promise((resolve, reject) => {
      video.requestVideoFrameCallback((_now, frame) => resolve(frame));
      setTimeout(() => reject(new Error("the video has stopped")), durationMs);
    });
  const first = await nextFrame();
  await new Promise((resolve) => setTimeout(resolve, durationMs));
  const last = await nextFrame();
  return ((last.presentedFrames - first.presentedFrames) * 1000) / (last.presentationTime - first.presentationTime);
}

/**
 * Lets the picture rest, then resolves to `{changed}`: a promise of the ms from the next key press to the first frame
 * in which more than `share` of `region` has changed. That is null if none did, or if the picture was changing anyway.
 * The region is about the picture's vertical middle line, in heights of the picture. Without one, all of it counts.
 *
 * The clock stops in the browser's rendering step for that frame, so it leaves out only the final
 * composite and the display.
 */
export async function watchForChange({ restMs, share, region }) {
  const WIDTH = 64;
  const HEIGHT = 36;
  /** More than a codec's noise in a still picture. */
  const CHANGED_LEVELS = 6;
  const GIVE_UP_MS = 2000;

  const video = document.querySelector("video");
  const canvas = new OffscreenCanvas(WIDTH, HEIGHT).getContext("2d", { willReadFrequently: true });
  const grab = () => {
    const { videoWidth, videoHeight } = video;
    const { top, width, height } = region ?? { top: 0, width: videoWidth / videoHeight, height: 1 };
    const source = [(videoWidth - width * videoHeight) / 2, top * videoHeight, width * videoHeight, height * videoHeight];
    canvas.drawImage(video, ...source, 0, 0, WIDTH, HEIGHT);
    return canvas.getImageData(0, 0, WIDTH, HEIGHT).data;
  };
  const hasChanged = (from, to) => {
    let pixels = 0;
    for (let at = 0; at < from.length; at += 4) {
      if ([0, 1, 2].some((channel) => Math.abs(from[at + channel] - to[at + channel]) > CHANGED_LEVELS)) pixels++;
    }
    return pixels > share * WIDTH * HEIGHT;
  };

  await new Promise((resolve) => setTimeout(resolve, restMs));
  let still = grab();
  let pressedAt = null;
  addEventListener("keydown", (event) => (pressedAt = event.timeStamp), { once: true, capture: true });
  const changed = new Promise((resolve) => {
    let request = video.requestVideoFrameCallback(function inspect() {
      const shownAt = performance.now();
      const picture = grab();
      if (hasChanged(still, picture)) return resolve(pressedAt === null ? null : shownAt - pressedAt);
      if (pressedAt === null) still = picture;
      request = video.requestVideoFrameCallback(inspect);
    });
    setTimeout(() => {
      video.cancelVideoFrameCallback(request);
      resolve(null);
    }, GIVE_UP_MS);
  });
  return { changed };
}
