//! Detects an active IBus or Fcitx input method, which would turn typed keys into other text.

use std::time::Duration;

use zbus::Error;
use zbus::zvariant::{Structure, Value};

use super::bus::{Bus, call, get_property};
use super::env_var;
use crate::logging::LogError;
use crate::platform::{InputError, InputResult};

const REPLY_TIMEOUT: Duration = Duration::from_secs(2);
const IBUS: &str = "org.freedesktop.IBus";
/// IBus engines observed to pass a Unicode keysym through unchanged when it is on a spare keycode.
/// The ibus-table engines convert it.
const UNICODE_PASSTHROUGH_ENGINES: [&str; 5] = ["hangul", "libpinyin", "mozc", "m17n:", "Unikey"];
const FCITX_STATE_ACTIVE: i32 = 2;

pub struct InputMethod {
    pub name: String,
    pub passes_unicode_keysyms: bool,
}

pub fn active() -> InputResult<Option<InputMethod>> {
    let Some(display) = display_name() else { return Ok(None) };
    let unknown = |error| {
        InputError::Refused(format!(
            "the input method does not answer ({error}), and could change the text; restart it"
        ))
    };
    let ibus = ibus_engine(&display).map_err(unknown)?.map(|name| InputMethod {
        passes_unicode_keysyms: UNICODE_PASSTHROUGH_ENGINES
            .iter()
            .any(|start| name.starts_with(start)),
        name,
    });
    let fcitx = || InputMethod { name: "Fcitx".to_owned(), passes_unicode_keysyms: false };
    Ok(is_fcitx_on().map_err(unknown)?.then(fcitx).or(ibus))
}

/// Fails if an input method is active. For back ends that can only press a real keyboard's keys.
pub fn check_no_input_method() -> InputResult {
    active()?.map_or(Ok(()), |method| Err(InputError::input_method(&method.name)))
}

/// The display's name, in the form that ends the name of IBus's address file.
fn display_name() -> Option<String> {
    env_var("WAYLAND_DISPLAY")
        .or_else(|| Some(env_var("DISPLAY")?.rsplit(':').next()?.split('.').next()?.to_owned()))
}

/// A setting's values, from the environment and then from IBus's address files for this display.
fn ibus_setting(display: &str, name: &str) -> Vec<String> {
    let folder = directories::BaseDirs::new().map(|it| it.config_dir().join("ibus/bus"));
    let files = folder.iter().flat_map(|folder| folder.read_dir()).flatten().flatten();
    let suffix = format!("-{display}");
    let own = files.filter(|file| file.file_name().to_string_lossy().ends_with(&suffix));
    let values = own.filter_map(|file| {
        let text = std::fs::read_to_string(file.path()).ok()?;
        text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('=')).map(str::to_owned)
    });
    env_var(name).into_iter().chain(values).collect()
}

/// The pids of the IBus daemon and its engines. Empty if IBus is not running.
pub fn ibus_processes() -> Vec<u32> {
    let read = |path: String| std::fs::read_to_string(path).unwrap_or_default();
    let is_named = |pid: &str, name| read(format!("/proc/{pid}/comm")).starts_with(name);
    let mut daemons = ibus_setting(&display_name().unwrap_or_default(), "IBUS_DAEMON_PID");
    daemons.retain(|pid| is_named(pid, "ibus-daemon"));
    let children: String =
        daemons.iter().map(|pid| read(format!("/proc/{pid}/task/{pid}/children"))).collect();
    let engines = children.split_whitespace().filter(|pid| is_named(pid, "ibus-engine"));
    daemons.iter().map(String::as_str).chain(engines).filter_map(|pid| pid.parse().ok()).collect()
}

/// The name of the active IBus engine, or `None` for a plain keyboard layout.
fn ibus_engine(display: &str) -> zbus::Result<Option<String>> {
    for address in ibus_setting(display, "IBUS_ADDRESS") {
        let mut bus = match Bus::connect(&address, REPLY_TIMEOUT) {
            // The file may be left from a dead daemon, and Fcitx writes an invalid address there.
            Err(error @ (Error::InputOutput(_) | Error::Connection(..) | Error::Address(_))) => {
                tracing::debug!(%error, "skipping an IBus address");
                continue;
            }
            connected => connected?,
        };
        let answer = bus.request(get_property(
            &format!("{IBUS}/org/freedesktop/IBus"),
            IBUS,
            "GlobalEngine",
        ))?;
        if let Some(error) = answer.error_name() {
            tracing::debug!(%error, "IBus reports no engine");
        }
        let engine = answer.read::<zbus::zvariant::OwnedValue>();
        let name = engine.and_then(|engine| {
            let Value::Value(inner) = Value::from(engine) else { return None };
            let description = Structure::try_from(*inner).log_err("reading the IBus engine")?;
            String::try_from(description.fields().get(2)?).log_err("reading the IBus engine's name")
        });
        return Ok(name.filter(|name| !name.starts_with("xkb:") && !name.starts_with("dummy")));
    }
    Ok(None)
}

fn is_fcitx_on() -> zbus::Result<bool> {
    let bus = Bus::session(REPLY_TIMEOUT).log_err("connecting to the session bus for Fcitx");
    let Some(mut bus) = bus else { return Ok(false) };
    let calls = [
        call("org.fcitx.Fcitx5/controller", "org.fcitx.Fcitx.Controller1", "State", &()),
        call("org.fcitx.Fcitx/inputmethod", "org.fcitx.Fcitx.InputMethod", "GetCurrentState", &()),
    ];
    let states = bus.request_all(&calls, |_| {})?;
    if states.iter().all(|state| state.is_error()) {
        let errors: Vec<_> = states.iter().filter_map(|state| state.error_name()).collect();
        tracing::debug!(?errors, "Fcitx reports no state, and counts as off");
    }
    Ok(states.iter().any(|state| state.read() == Some(FCITX_STATE_ACTIVE)))
}
