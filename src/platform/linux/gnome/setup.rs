//! Installs, enables and removes the extension. None of it needs a running Shell.

use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};

use super::ShellConnection;
use crate::platform::DesktopSetup;
use crate::platform::os::bus::Bus;
use crate::platform::os::{env_var, is_desktop};

const UUID: &str = "padhelm@padhelm.org";
const SCHEMA: &str = "org.gnome.shell";
const START_TIMEOUT: Duration = Duration::from_secs(2);
const FILES: [(&str, &str); 9] = [
    ("capture.js", include_str!("extension/capture.js")),
    ("clipboard.js", include_str!("extension/clipboard.js")),
    ("extension.js", include_str!("extension/extension.js")),
    ("input.js", include_str!("extension/input.js")),
    ("overlay.js", include_str!("extension/overlay.js")),
    ("shortcuts.js", include_str!("extension/shortcuts.js")),
    ("server.js", include_str!("extension/server.js")),
    ("windows.js", include_str!("extension/windows.js")),
    ("metadata.json", include_str!("extension/metadata.json")),
];

fn folder() -> anyhow::Result<PathBuf> {
    let dirs = directories::BaseDirs::new().context("this user has no home folder")?;
    Ok(dirs.data_dir().join("gnome-shell/extensions").join(UUID))
}

fn is_current() -> bool {
    let is_same = |folder: &PathBuf, (name, text): &(&str, &str)| {
        std::fs::read_to_string(folder.join(name)).is_ok_and(|it| it == *text)
    };
    folder().is_ok_and(|folder| FILES.iter().all(|file| is_same(&folder, file)))
}

fn gsettings(args: &[&str]) -> anyhow::Result<String> {
    // A setting is saved by a service on the session bus, which a console or SSH login may lack.
    let needs_bus = args[0] == "set" && Bus::session(START_TIMEOUT).is_err();
    let mut command = Command::new(if needs_bus { "dbus-run-session" } else { "gsettings" });
    command.args(needs_bus.then_some("gsettings")).args(args);
    let output = command.output().context("`gsettings` cannot be run; install GLib's tools")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "GNOME's settings cannot be used: {}", complaint.trim());
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// The list in GVariant's text form, with or without our entry. No extension's id has a comma.
fn edited_list(list: &str, with_ours: bool) -> String {
    let ours = format!("'{UUID}'");
    let entries =
        list.trim_start_matches("@as").trim_matches(['[', ']', ' ']).split(',').map(str::trim);
    let others = entries.filter(|it| !it.is_empty() && *it != ours);
    format!("[{}]", Vec::from_iter(others.chain(with_ours.then_some(ours.as_str()))).join(", "))
}

fn is_listed(key: &str) -> anyhow::Result<bool> {
    Ok(gsettings(&["get", SCHEMA, key])?.contains(&format!("'{UUID}'")))
}

fn set_listed(key: &str, is_wanted: bool) -> anyhow::Result<()> {
    if is_listed(key)? != is_wanted {
        gsettings(&[
            "set",
            SCHEMA,
            key,
            &edited_list(&gsettings(&["get", SCHEMA, key])?, is_wanted),
        ])?;
        ensure!(
            is_listed(key)? == is_wanted,
            "GNOME did not save `{key}`; it may be locked by an administrator"
        );
    }
    Ok(())
}

pub fn desktop_setup_status() -> DesktopSetup {
    let is_enabled = || {
        is_listed("enabled-extensions").unwrap_or(false)
            && !is_listed("disabled-extensions").unwrap_or(false)
    };
    if ShellConnection::is_offered() && is_current() {
        DesktopSetup::Working
    } else if !is_desktop("GNOME") || env_var("WAYLAND_DISPLAY").is_none() {
        DesktopSetup::NotNeeded
    } else if !is_current() || !is_enabled() {
        DesktopSetup::Missing
    } else {
        DesktopSetup::NotStarted
    }
}

/// Returns what to tell the person.
pub fn set_up_desktop() -> anyhow::Result<String> {
    let is_elsewhere = env_var("XDG_CURRENT_DESKTOP").is_some() && !is_desktop("GNOME");
    if is_elsewhere || (!is_desktop("GNOME") && which::which("gnome-shell").is_err()) {
        return Ok("this desktop needs nothing installed".to_owned());
    }
    let (folder, was_current) = (folder()?, is_current());
    let written = std::fs::create_dir_all(&folder).and_then(|()| {
        FILES.iter().try_for_each(|(name, text)| std::fs::write(folder.join(name), text))
    });
    written.with_context(|| format!("cannot write the extension to {}", folder.display()))?;
    set_listed("disabled-extensions", false)?;
    set_listed("enabled-extensions", true)?;
    let began = Instant::now();
    while was_current && !ShellConnection::is_offered() && began.elapsed() < START_TIMEOUT {
        std::thread::sleep(Duration::from_millis(50));
    }
    let next = if gsettings(&["get", SCHEMA, "disable-user-extensions"])? == "true" {
        "but GNOME has all extensions switched off; switch them on in the Extensions app, then log out and in again"
    } else if was_current && ShellConnection::is_offered() {
        "and runs"
    } else {
        "and starts at your next login; log out and in again"
    };
    Ok(format!("the GNOME extension is installed in {}, {next}", folder.display()))
}

pub fn undo_desktop_setup() -> anyhow::Result<String> {
    let folder = folder()?;
    if !folder.exists() {
        return Ok("nothing was installed".to_owned());
    }
    set_listed("enabled-extensions", false)?;
    std::fs::remove_dir_all(&folder)
        .with_context(|| format!("cannot remove {}", folder.display()))?;
    Ok("the GNOME extension is switched off and removed".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_extensions_stay_in_the_list() {
        assert_eq!(edited_list("@as []", true), "['padhelm@padhelm.org']");
        let both = "['a@b', 'padhelm@padhelm.org']";
        assert_eq!([edited_list("['a@b']", true), edited_list(both, true)], [both, both]);
        assert_eq!(edited_list(both, false), "['a@b']");
    }
}
