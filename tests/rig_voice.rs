//! A synthetic voice, transcribed by real whisper.cpp.

use crate::common::Home;

#[test]
#[ignore = "tools/rig voice"]
fn a_spoken_command_rebinds_the_wheel() {
    let mut home = Home::new();
    home.env.push(("PATH", std::env::var("PATH").unwrap()));
    home.shell("espeak-ng -v en-us -s 175 -w said.wav 'wheel to volume'");
    let mut daemon = home.start();
    let mut events = daemon.events();
    let home = &daemon.home;
    let model = std::env::var("PADHELM_WHISPER_MODEL").unwrap();
    let voice = format!(
        "[voice]\nagent = ['false']\n\
         recorder = ['sox', '-R', 'said.wav', '-t', 'raw', '-r', '16000', '-', 'gain', '-3']\n\
         whisper = {{ model = '{model}', command = ['whisper-cli', '-t', '2', '-bs', '1', '-bo', '1'] }}"
    );
    home.write("config.toml", &(home.read("config.toml") + &voice));
    events.through(|event| event["dictation"] == "whisper.cpp");

    daemon.tap(11);
    // The model can take longer than the tests' usual timeout.
    events.0.get_ref().set_read_timeout(Some(crate::common::PATIENCE * 3)).unwrap();
    let end = events
        .through(|event| event["notice"].is_string() || event["kind"] == "voice_command_done");
    assert_eq!(end.last().unwrap()["handled_by"], "phrase", "{end:?}");
    assert_eq!(daemon.get("get_wheel_binding")["active"]["cw"]["detail"], "volume_up");
}
