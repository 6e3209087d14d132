//! The ways in which a command arrives.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::common::{Daemon, Home, until};

fn notice(daemon: &Daemon) -> String {
    crate::common::eventually("a notice", || {
        daemon.get("get_status")["voice"]["notice"].as_str().map(str::to_owned)
    })
}

#[test]
fn a_plain_phrase_is_carried_out_with_no_agent() {
    let daemon = Home::new().start();
    assert_eq!(
        daemon.home.run(&["say", "--wait", "Wheel", "to", "volume."]).out,
        "Wheel: Volume.\n"
    );
    assert_eq!(daemon.get("get_wheel_binding")["active"]["cw"]["detail"], "volume_up");
    daemon.get("halt_agents");
    daemon.home.write("said", "\u{feff}layer three\r\n");
    let stdin = std::fs::File::open(daemon.home.path("said")).unwrap();
    assert!(
        daemon.home.command(&["say", "--wait"]).stdin(stdin).output().unwrap().status.success()
    );
    assert_eq!(daemon.get("get_current_layer")["layer"], 3);

    assert!(daemon.home.run(&["say", "--wait", "something else"]).err.contains("halted"));
    daemon.get("resume_agents");
    daemon.home.write("config.toml", "voice.agent = 'no-such-agent'");
    until("the error", || {
        daemon
            .home
            .run(&["say", "--wait", "anything"])
            .err
            .contains("`no-such-agent` was not found")
    });
}

#[test]
fn the_route_takes_text_or_json_and_answers_as_the_adapter_meant_to() {
    let daemon = Home::new().start();
    let mut events = daemon.events();
    let bearer = daemon.bearer();
    let post = |body| {
        daemon.request(
            "POST",
            "/voice-command",
            &[("authorization", &bearer), ("x-source", "handy")],
            body,
        )
    };
    for body in [" layer two\n", r#"{"text": "layer two"}"#] {
        let answer = post(body).json();
        assert_eq!((&answer["received"], &answer["text"]), (&json!(true), &json!("layer two")));
        assert_eq!(events.next("voice_command_received")["source"], "handy");
        assert_eq!(events.next("voice_command_done")["exit_code"], 0);
    }
    for body in [" ", "{}", r#"{"text": 5}"#, "{broken", &"x".repeat(5000)] {
        let reply = post(body);
        assert!(reply.status == 400 && reply.json()["error"].is_string(), "{body}");
    }
}

#[test]
fn a_dropped_file_runs_however_the_clock_was_set() {
    let now = std::time::SystemTime::now();
    let hour = std::time::Duration::from_secs(3600);
    let home = Home::with_config("voice.agent = ['cat']");
    let drop_in = |home: &Home, text: &str, written| {
        home.write("draft", text);
        let file = std::fs::File::options().write(true).open(home.path("draft")).unwrap();
        file.set_modified(written).unwrap();
        std::fs::rename(home.path("draft"), home.path(&format!("voice-drop/{text}.txt"))).unwrap();
    };
    home.write("voice-drop/.keep", "");
    drop_in(&home, "from before", now + hour);
    let daemon = home.start();
    let mut events = daemon.events();
    // Dated before the daemon's start, as after the clock was set back, and then far ahead.
    for (text, written) in [("behind", now - hour / 360), ("ahead", now + hour)] {
        drop_in(&daemon.home, text, written);
        assert_eq!(events.next("voice_command_done")["response"], text);
    }
}

#[test]
fn a_dropped_file_runs_once_and_old_ones_never() {
    let home = Home::with_config("voice.agent = ['cat']");
    home.write("voice-drop/before.txt", "was there at the start");
    let daemon = home.start();
    let home = &daemon.home;
    let mut events = daemon.events();
    home.write("synced.txt", "an old one");
    let synced = std::fs::File::options().write(true).open(home.path("synced.txt")).unwrap();
    synced.set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
    std::fs::rename(home.path("synced.txt"), home.path("voice-drop/synced.txt")).unwrap();
    home.write("voice-drop/.hidden.txt", "half written");
    home.write("voice-drop/sound.wav", "no text");
    for text in ["first", "second"] {
        home.write("voice-drop/Note.TXT", &format!("\u{feff}{text}\r\n"));
        assert_eq!(events.next("voice_command_done")["response"], text);
    }
    std::fs::rename(home.path("voice-drop/Note.TXT"), home.path("voice-drop/done.txt")).unwrap();
    for (id, bytes) in [(3, &b"\xff\xfeh\0i\0"[..]), (4, b"h\0i\0")] {
        std::fs::write(home.path("voice-drop/wide.txt"), bytes).unwrap();
        let refused = events.next("voice_command_done");
        assert!(
            refused["id"] == id && refused["response"].to_string().contains("UTF-8"),
            "{refused}"
        );
    }
}

#[test]
fn with_nothing_to_listen_with_the_key_says_how_to_set_it_up() {
    let mut daemon = Home::new().start();
    daemon.tap(11);
    assert!(notice(&daemon).contains("[voice.whisper]"));
}

/// With a recorder that gives one second of a loud or a silent sound, and then goes on waiting.
fn with_recorder(level: u8, transcriber: &str) -> Daemon {
    let home =
        Home::with_config(&format!("keys.K11.do = 'voice'\nlayers = [{{}}, {{}}]\n{transcriber}"));
    std::fs::write(home.path("sound"), [0, level, 0, 0].repeat(8000)).unwrap();
    home.program("parec", r#"cat "$HOME/sound"; echo $$ >"$HOME/recorder"; exec sleep 600"#);
    home.start()
}

fn record(daemon: &mut Daemon) {
    _ = std::fs::remove_file(daemon.home.path("recorder"));
    daemon.tap(11);
    until("the recorder", || daemon.home.read("recorder").ends_with('\n'));
    assert_eq!(daemon.get("get_status")["voice"]["listening"], "recording");
    daemon.tap(11);
    until("its end", || !crate::common::is_alive(&daemon.home.read("recorder")));
}

#[test]
fn silence_reaches_no_model_and_runs_nothing() {
    let mut daemon = with_recorder(
        0,
        "voice.whisper = { model = '~/sound', command = ['sh', '-c', 'echo layer two'] }",
    );
    record(&mut daemon);
    assert!(notice(&daemon).starts_with("Nothing was heard"));
    assert_eq!(daemon.get("get_current_layer")["layer"], 1);
}

#[test]
fn an_endpoint_gets_the_recording_and_the_key_and_its_error_is_shown() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1/audio/transcriptions", server.local_addr().unwrap());
    let mut daemon =
        with_recorder(40, &format!("voice.endpoint = {{ url = '{url}', key_file = '~/key' }}"));
    daemon.home.write("key", "\u{feff}sk-test\r\n");
    let answer = |status: u16, body: serde_json::Value| {
        let mut stream = server.accept().unwrap().0;
        let mut request = String::new();
        let mut buffer = [0; 4096];
        while !request.trim_end().ends_with("--") || !request.contains("WAVE") {
            let length = stream.read(&mut buffer).unwrap();
            request += &String::from_utf8_lossy(&buffer[..length]);
        }
        write!(
            stream,
            "HTTP/1.1 {status} X\r\ncontent-length: {}\r\n\r\n{body}",
            body.to_string().len()
        )
        .unwrap();
        request
    };
    record(&mut daemon);
    let request = answer(401, json!({"error": {"message": "bad key"}}));
    assert!(request.contains("Bearer sk-test\r\n") && request.contains("whisper-1"));
    assert!(notice(&daemon).contains("401 Unauthorized with bad key"));

    record(&mut daemon);
    answer(200, json!({"text": " Layer two."}));
    until("the layer", || daemon.get("get_current_layer")["layer"] == 2);
}
