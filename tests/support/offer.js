// WebRTC offers that name no address, so that no picture ever flows.

const TRANSPORT = [
  "c=IN IP4 0.0.0.0",
  "a=ice-ufrag:test",
  "a=ice-pwd:twenty4lettersanddigits0",
  `a=fingerprint:sha-256 ${Array(32).fill("AB").join(":")}`,
  "a=setup:actpass",
];

/** One with a data channel and this many sections of video. */
export function offerWith(videos = 1) {
  const mids = Array.from({ length: videos }, (_, mid) => mid);
  const video = (mid) => ["m=video 9 UDP/TLS/RTP/SAVPF 96", ...TRANSPORT, `a=mid:${mid}`, "a=recvonly", "a=rtcp-mux", "a=rtpmap:96 VP8/90000"];
  return [
    ...["v=0", "o=- 1 2 IN IP4 127.0.0.1", "s=-", "t=0 0", `a=group:BUNDLE ${[...mids, videos].join(" ")}`],
    ...mids.flatMap(video),
    ...["m=application 9 UDP/DTLS/SCTP webrtc-datachannel", ...TRANSPORT, `a=mid:${videos}`, "a=sctp-port:5000", ""],
  ].join("\r\n");
}
