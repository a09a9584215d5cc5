use crate::harness::{assert_noted, read};

#[test]
fn presentmon_1_frameview_and_capframex_give_the_time_between_presents() {
    let captures = [
        "Application,ProcessID,TimeInSeconds,msBetweenPresents\ngame.exe,7,0.1,16.5\ngame.exe,7,0.2,17\n",
        "Application,GPU,CPU,MsBetweenPresents,GPU0Util(%)\ngame.exe,A,B,16.5,NA\ngame.exe,A,B,17,98\n",
        "//GameName=Game\n//Comment=\"a, b\nApplication,MsBetweenPresents\ngame.exe,16.5\ngame.exe,17\n",
    ];

    for capture in captures.map(read) {
        assert_eq!(capture.frame_ms, [16.5, 17.0]);
        assert_eq!(capture.process.as_deref(), Some("game.exe"));
        assert!(capture.notes.is_empty());
    }
}

#[test]
fn presentmon_2_gives_the_time_that_each_processor_was_busy() {
    let capture = read(
        "Application,FrameTime,CPUBusy,GPUTime,GPUBusy\n\
         game.exe,10,1,9,6\ngame.exe,11,2,9,4\ngame.exe,12,3,9,2\n",
    );

    assert_eq!(capture.cpu_gpu_correlation, Some(-1.0));
}

#[test]
fn ocat_describes_the_machine_in_its_first_row_alone() {
    let capture = read(
        "Application,SwapChainAddress,MsBetweenPresents,Motherboard,OS\n\
         game.exe,0x1,16.5,Boards Co., Ltd.,\"Windows, 64-bit\"\ngame.exe,0x1,17\ngame.exe,0x1,18",
    );

    assert_eq!(capture.frame_ms, [16.5, 17.0, 18.0]);
}

#[test]
fn the_runs_of_a_capframex_session_are_taken_together() {
    let capture = read(
        r#"{"Info": {"ProcessName": "game"}, "Runs": [
            {"CaptureData": {"MsBetweenPresents": [16.5, "NaN"], "CpuActive": [0, 0]}},
            {"captureData": {"msBetweenPresents": [17, 18], "GpuActive": [4, 5]}}]}"#,
    );

    assert_eq!(capture.frame_ms, [16.5, 17.0, 18.0]);
    assert_eq!(capture.process.as_deref(), Some("game"));
    assert_eq!(capture.aligned_ms, [16.5, 16.5, 17.0, 18.0]);
    assert_noted(&capture, "2 runs");
    assert_noted(&capture, "1 row with no time");
}

#[test]
fn mangohud_logs_read_alike_in_milliseconds_and_microseconds() {
    let log = |rows: &str| read(&format!("os,cpu,ram\nLinux,A,16\nfps,frametime,cpu_load\n{rows}"));

    let newer = log("80,12.5,30\n50,20,31\n");
    let older = log("80,12500,30\n50,20000,31\n");

    assert_eq!(newer.frame_ms, [12.5, 20.0]);
    assert_eq!(older.frame_ms, newer.frame_ms);
    assert_noted(&older, "microseconds");
}

#[test]
fn a_mangohud_log_of_samples_says_so() {
    let log = |rows: &str| read(&format!("fps,frametime,elapsed\n{rows}"));

    let whole = log("100,10,10000000\n50,20,30000000\n100,10,40000000\n");
    let sampled = log("100,10,100000000\n50,20,200000000\n100,10,300000000\n");

    assert_eq!(whole.notes, [""; 0]);
    assert_noted(&sampled, "cover 15% of the time");
}

#[test]
fn a_render_nodes_export_has_sessions_and_gaps_in_its_gpu_times() {
    let capture = read(
        "session,time_ms,frame_ms,cpu_ms,gpu_ms,late,quality,cpu_replica_ms,gpu_world_ms\n\
         4,0,9,9,9,0,low,0.1,9\n\
         7,0,5,1,2,0,high,0.1,2\n\
         7,33,6,9,,0,high,0.1,\n\
         7,66,7,2,4,0,high,0.1,4\n\
         7,99,8,3,6,0,high,0.1,6\n",
    );

    assert_eq!(capture.process.as_deref(), Some("7"));
    assert_eq!(capture.frame_ms, [5.0, 6.0, 7.0, 8.0]);
    assert_eq!(capture.cpu_gpu_correlation, Some(1.0));
}

#[test]
fn the_worlds_export_has_no_process() {
    let capture = read("time_ms,frame_ms,move_ms,fight_ms\n0,1.5,1,0.5\n30,0,0,0\n");

    assert_eq!(capture.frame_ms, [1.5, 0.0]);
    assert_eq!(capture.process, None);
}

#[test]
fn a_list_needs_no_header() {
    let lists = [
        "16.5\n17",
        "frame_ms\n16.5\n17\n",
        "Frame time (ms)\n16,5\n17\n",
        "frame_us\n16500\n17000\n",
        "# Tuesday\n\"16,5\";\n\n17;\n",
        "Bob's run\n16.5 ms,\n1.7e1,\n",
        "Frame times\nframe_ms,\nms\n16,5\nNA\nframe_ms\n17\n",
    ];

    for list in lists {
        assert_eq!(read(list).frame_ms, [16.5, 17.0], "{list:?}");
    }
}

#[test]
fn a_list_that_may_be_in_another_unit_is_flagged() {
    assert_noted(&read("16500\n17000\n"), "frame_us");
    assert_noted(&read("duration\n16.5\n"), "as milliseconds");
}
