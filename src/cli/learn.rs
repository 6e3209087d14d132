//! `padhelm learn`: builds a pad profile interactively from a device, or from a recording.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::time::Duration;

use anyhow::{Context, ensure};

use super::capture::{Choice, Chosen};
use super::say;
use crate::config::profiles_folder;
use crate::home::{Home, read_text};
use crate::keypad::learn::{Findings, Identity, Lesson, study};
use crate::keypad::{Line, Recorder, is_plain_name};

const MAX_CAPTURE_BYTES: u64 = 64 << 20;
const MAX_REPORTS: usize = 200_000;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    choice: Choice,
    /// Learn from what `padhelm capture` recorded, and open no device
    #[arg(long, value_name = "FILE", conflicts_with = "device")]
    from: Option<PathBuf>,
    /// The device's ids in hex, for a recording that lacks them
    #[arg(long, value_name = "VENDOR:PRODUCT", value_parser = ids, requires = "from")]
    usb: Option<(u16, u16)>,
    /// What the config will call the pad
    #[arg(long, default_value = "pad")]
    name: String,
}

fn ids(text: &str) -> Result<(u16, u16), &'static str> {
    let both = text.split_once(':').and_then(|(one, other)| {
        u16::from_str_radix(one, 16).ok().zip(u16::from_str_radix(other, 16).ok())
    });
    both.ok_or("write them like 28bd:0202")
}

fn read_capture(path: &Path) -> anyhow::Result<Vec<Line>> {
    let text = read_text(path, MAX_CAPTURE_BYTES)?;
    let lines = text
        .trim_start_matches('\u{feff}')
        .lines()
        .zip(1..)
        .filter(|(line, _)| !line.trim().is_empty());
    let read = |(line, number): (&str, usize)| {
        serde_json::from_str(line)
            .with_context(|| format!(r#"line {number} is not like {{"ts":0,"bytes":[1,0]}}"#))
    };
    lines.map(read).collect()
}

struct Session {
    recorder: Recorder,
    typed: Receiver<String>,
    lines: Vec<Line>,
}

impl Session {
    /// Records reports until Enter, and returns their range. `None` if text was typed before it.
    fn step(&mut self, instruction: &str) -> anyhow::Result<Option<Range<usize>>> {
        say(instruction);
        let first = self.lines.len();
        loop {
            ensure!(
                self.lines.len() < MAX_REPORTS,
                "the device has sent {MAX_REPORTS} reports, which no keypad does"
            );
            if let Some(line) = self.recorder.next(Duration::from_millis(50))? {
                self.lines.push(line);
                // Check stdin now and then, even if the device never stops sending.
                if !self.lines.len().is_multiple_of(64) {
                    continue;
                }
            }
            match self.typed.try_recv() {
                Ok(typed) if typed.trim().is_empty() => return Ok(Some(first..self.lines.len())),
                Ok(_) | Err(TryRecvError::Disconnected) => return Ok(None),
                Err(TryRecvError::Empty) => {}
            }
        }
    }

    fn teach(&mut self) -> anyhow::Result<Findings> {
        let mut lessons = Vec::new();
        while let Some(reports) = self.step(&format!(
            "Press and release key {}, then press Enter. Or type n, if there are no more keys.",
            lessons.len() + 1
        ))? {
            match reports.is_empty() {
                true => say(
                    "Nothing came. The device may need a report that switches its mode: see --init.",
                ),
                false => lessons.push(Lesson::Key(reports)),
            }
        }
        for number in 1.. {
            let turn = format!(
                "Turn wheel {number} a full turn clockwise, then press Enter. Or type n, if there are no more wheels."
            );
            let Some(reports) = self.step(&turn)? else { break };
            lessons.push(Lesson::Clockwise(reports));
            self.step("Turn it a full turn back, then press Enter.")?;
        }
        let mut findings = study(&self.lines)?;
        findings.heed(&self.lines, &lessons).map(|()| findings)
    }
}

pub fn run(home: &Home, Options { choice, from, usb, name }: Options) -> anyhow::Result<()> {
    let name = name.trim().to_lowercase();
    ensure!(is_plain_name(&name), "a name has up to 32 letters, digits, _ and -");
    let folder = profiles_folder(&home.config_file());
    let path = folder.join(format!("{name}.toml"));
    ensure!(!path.exists(), "{} exists; delete it, or choose another --name", path.display());

    let (findings, lines, title, init) = if let Some(file) = from {
        let lines =
            read_capture(&file).with_context(|| format!("cannot learn from {}", file.display()))?;
        (study(&lines)?, lines, name.clone(), choice.init.map(|init| init.0))
    } else {
        let Chosen { recorder, title, init } = choice.open(home)?;
        let (sender, typed) = channel();
        std::thread::spawn(move || {
            std::io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let mut session = Session { recorder, typed, lines: Vec::new() };
        (session.teach()?, session.lines, title, init)
    };
    let mut device = lines.first().cloned().unwrap_or_default();
    if let Some((vendor, product)) = usb {
        device.vendor_id = Some(vendor);
        device.product_id = Some(product);
    }
    let is_findable = device.vendor_id.is_some();
    let (keys, wheels) = findings.counts();
    let profile = findings.profile(&Identity { name: name.clone(), title, device, init })?;
    home.create()?;
    let written = std::fs::create_dir_all(&folder)
        .and_then(|()| crate::platform::write_private(&path, profile.as_bytes()));
    written.with_context(|| {
        format!("cannot write {}; it would have been:\n{profile}", path.display())
    })?;

    findings.notes.iter().for_each(|note| say(format_args!("Note: {note}.")));
    if !is_findable {
        say(
            "Note: the recording does not name its device, so this pad can only be replayed; --usb names it.",
        );
    }
    say(format_args!("Wrote {}. Keys: {keys}. Wheels: {wheels}.", path.display()));
    say(format_args!(
        "Bind them as \"{name}.K1\" and \"{name}.wheel\", or write `first = true` under [pads.{name}]."
    ));
    Ok(())
}
