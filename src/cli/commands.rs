//! The commands that ask the daemon one thing and print the answer.

use std::fmt::Display;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use serde_json::{Value, json};

use super::client::{Client, poll};
use super::say;
use crate::actions::{run_program, unsupported};
use crate::auth::read_owner_token;
use crate::connect;
use crate::home::Home;
use crate::ops::{MAX_REQUEST_BYTES, Params};
use crate::{config, platform, trace};

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub fn status(home: &Home) -> anyhow::Result<()> {
    let status = Client::connect(home)?.status()?;
    let row = |name: &str, value: &dyn Display| say(format_args!("  {name:<8} {value}"));
    let uptime = Duration::from_secs(status["uptime_ms"].as_u64().unwrap_or(0) / 1000);
    let (version, uptime) = (text(&status["version"]), humantime::format_duration(uptime));
    say(format_args!("padhelm {version} is running as process {}, for {uptime}", status["pid"]));
    row("HUD", &text(&status["hud_url"]));
    for pad in items(&status["pads"]) {
        let name = if pad["first"] == true { "keypad" } else { text(&pad["pad"]) };
        row(name, &format_args!("{}: {}", text(&pad["state"]), text(&pad["message"])));
    }
    row("input", &text(&status["input"]["message"]));
    row("board", &status["board"]["message"].as_str().unwrap_or("not in use"));
    match (&status["helm"]["halted"], status["helm"]["holder"].as_str()) {
        (Value::Bool(true), _) => row("helm", &"halted; `padhelm resume` lets agents go on"),
        (_, Some(holder)) => row("helm", &format_args!("{holder} has it")),
        (_, None) => row("helm", &"free"),
    }
    for agent in items(&status["revoked"]) {
        let lift = format!("padhelm call restore_agent '{}'", json!({"id": agent["id"]}));
        row("revoked", &format_args!("{}; `{lift}` lets it back in", text(&agent["name"])));
    }
    row(
        "layer",
        &format_args!("{} ({})", status["current_layer"], text(&status["current_layer_name"])),
    );
    row("wheel", &status["wheel_value"]);
    row("sessions", &status["open_sessions"]);
    row("config", &text(&status["config"]["path"]));
    for problem in items(&status["config"]["problems"]) {
        let line = problem["line"].as_u64().map_or(String::new(), |line| format!("line {line}: "));
        row("", &format_args!("{line}{}; {}", text(&problem["message"]), text(&problem["hint"])));
    }
    if let Some(pending) = status["approval"].get("pending").filter(|pending| !pending.is_null()) {
        row("waiting", &request(pending));
    }
    Ok(())
}

fn request(request: &Value) -> String {
    let content: String =
        items(&request["content"]).map(|line| "\n    ".to_owned() + text(line)).collect();
    format!("{} asks to {}:{content}", text(&request["caller"]), text(&request["summary"]))
}

pub fn answer(home: &Home, operation: &str) -> anyhow::Result<()> {
    let decision = Client::connect(home)?.operation(operation, &json!({}))?;
    say(format_args!("{}: {}", text(&decision["verdict"]), request(&decision)));
    fail_on_warning(&decision)
}

pub fn halt(home: &Home) -> anyhow::Result<()> {
    // A daemon whose files have just been deleted is about to put them back.
    poll(Duration::from_secs(1), || home.address().zip(read_owner_token(home).ok()));
    let halt = Client::connect(home)?.operation("halt_agents", &json!({}))?;
    say("agents are halted; `padhelm resume` lets them go on");
    fail_on_warning(&halt)
}

pub fn fail_on_warning(result: &Value) -> anyhow::Result<()> {
    result["warning"].as_str().map_or(Ok(()), |warning| Err(anyhow!("{warning}")))
}

pub fn resume(home: &Home) -> anyhow::Result<()> {
    let resumed = Client::connect(home)?.operation("resume_agents", &json!({}))?;
    say("agents may send input again");
    fail_on_warning(&resumed)
}

pub async fn hud(home: &Home, print: bool) -> anyhow::Result<()> {
    let link = Client::connect(home)?.operation("create_hud_link", &json!({}))?;
    let url = text(&link["url"]);
    if print {
        say(url);
        return Ok(());
    }
    let opened = run_program(&platform::open_url(url)).await;
    opened.map_err(|error| {
        anyhow!("cannot open a browser: {error}\nOpen this link within 30 s: {url}")
    })
}

pub fn voice_command(home: &Home, words: &[String], wait: bool) -> anyhow::Result<()> {
    let mut spoken = words.join(" ");
    if words.is_empty() || spoken == "-" {
        let input = std::io::stdin().take(MAX_REQUEST_BYTES as u64 / 8);
        spoken =
            std::io::read_to_string(input).context("the command on stdin must be UTF-8 text")?;
    }
    let params = json!({"text": spoken, "source": "cli", "wait": wait});
    let accepted = Client::connect(home)?.operation("submit_voice_command", &params)?;
    match &accepted["result"] {
        Value::Null => say("accepted; the HUD shows what comes of it"),
        result if result["outcome"] == "done" => say(text(&result["response"])),
        result => anyhow::bail!("{}", text(&result["response"])),
    }
    Ok(())
}

pub fn call(home: &Home, operation: &str, json: Option<&str>) -> anyhow::Result<ExitCode> {
    let is_name = !operation.is_empty()
        && operation.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
    ensure!(is_name, "{operation:?} is no operation's name; `introspect` lists them");
    let params: Params = serde_json::from_str(json.unwrap_or("{}")).context(
        r#"the parameters must be a JSON object, quoted for the shell, like '{"layer": 2}'"#,
    )?;
    let envelope = Client::connect(home)?.post(&format!("/ops/{operation}"), &params.into())?;
    say(format_args!("{envelope:#}"));
    Ok(if envelope["success"] == true { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

pub fn check(home: &Home, path: &Path) -> anyhow::Result<ExitCode> {
    let config::Config { keymap, pads, .. } = match config::check(path, &home.config_file()) {
        Ok(config) => config,
        Err(rejected) => {
            _ = writeln!(std::io::stderr(), "{}", rejected.render(path));
            return Ok(ExitCode::FAILURE);
        }
    };
    let layers: Vec<&str> = keymap.layers.iter().map(|layer| layer.name.as_str()).collect();
    say(format_args!(
        "{} is sound: {} bindings; layers {}",
        path.display(),
        keymap.bindings().count(),
        layers.join(", ")
    ));
    pads.catalogue
        .faults
        .iter()
        .for_each(|fault| say(format_args!("warning: a profile is left out: {fault}")));
    keymap.names().clashes().for_each(|clash| say(format_args!("warning: {clash}")));
    // A warning alone, since one config may serve several machines.
    for binding in keymap.bindings() {
        if let Some(reason) = unsupported(&binding.action) {
            say(format_args!("warning: {}: {reason}", binding.title()));
        }
    }
    Ok(ExitCode::SUCCESS)
}

pub fn trace_summary(home: &Home, folder: Option<PathBuf>) -> anyhow::Result<()> {
    let folder = folder.unwrap_or_else(|| {
        let config = config::check(&home.config_file(), &home.config_file());
        trace::usual_folder(home, &config.map(|config| config.trace).unwrap_or_default())
    });
    let hint = "tracing is off until `enabled = true` is set under [trace]";
    anyhow::ensure!(folder.is_dir(), "there is no folder {}; {hint}", folder.display());
    say(format!("{:#}", trace::summarize(&folder)));
    Ok(())
}

pub fn connect(home: &Home, request: connect::Request) -> anyhow::Result<()> {
    let connect::Connected { file, diff, note, .. } = connect::apply(home, request)?;
    say(if diff.is_empty() { note } else { format!("{file}\n{diff}{note}") });
    Ok(())
}
