use realmcast_protocol::video::{Quality, VideoMode};

#[test]
fn a_view_steps_down_in_frame_rate_then_quality_and_then_size_and_back_up_the_same_way() {
    let wish = VideoMode { quality: Quality::High, pixels: 1400 * 800, fps: 60 };

    let down: Vec<_> = wish.and_lower().collect();
    let mut up: Vec<_> =
        std::iter::successors(down.last().copied(), |mode| mode.higher(wish)).collect();

    assert_eq!(
        down.iter().map(|mode| format!("{} {}", mode.quality, mode.pixels)).collect::<Vec<_>>(),
        [
            "high 1120000",
            "high 1120000",
            "medium 1120000",
            "low 1120000",
            "low 921600",
            "low 518400",
            "low 230400"
        ]
    );
    assert_eq!((down[0].fps, down[1].fps), (60, 30));
    up.reverse();
    assert_eq!(up, down);
}
