//! WebRTC offers that name no address, so that no picture ever flows.

/// One with a data channel and this many sections of video.
pub(crate) fn offer_with(videos: usize) -> String {
    let fingerprint = ["AB"; 32].join(":");
    let transport = format!(
        "c=IN IP4 0.0.0.0\n\
         a=ice-ufrag:test\n\
         a=ice-pwd:twenty4lettersanddigits0\n\
         a=fingerprint:sha-256 {fingerprint}\n\
         a=setup:actpass\n"
    );
    let mids: Vec<String> = (0..=videos).map(|mid| mid.to_string()).collect();
    let mut offer =
        format!("v=0\no=- 1 2 IN IP4 127.0.0.1\ns=-\nt=0 0\na=group:BUNDLE {}\n", mids.join(" "));
    for mid in 0..videos {
        offer += &format!("m=video 9 UDP/TLS/RTP/SAVPF 96\n{transport}a=mid:{mid}\n");
        offer += "a=recvonly\na=rtcp-mux\na=rtpmap:96 VP8/90000\n";
    }
    offer +=
        &format!("m=application 9 UDP/DTLS/SCTP webrtc-datachannel\n{transport}a=mid:{videos}\n");
    offer += "a=sctp-port:5000\n";
    offer.replace('\n', "\r\n")
}
