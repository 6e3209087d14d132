//! `padhelm learn`: builds a pad profile interactively from a device, or from a recording.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::time::Duration;

use anyhow::{Context, ensure};

use super::capture::{DeviceSelector, SelectedDevice};
use super::print_line;
use crate::config::profiles_folder;
use crate::home::{Home, read_text};
use crate::keypad::learn::{GuidedStep, LearnedLayout, ProfileHeader, analyze};
use crate::keypad::{RecordedReport, ReportRecorder, is_valid_name};

const MAX_CAPTURE_BYTES: u64 = 64 << 20;
const MAX_REPORTS: usize = 200_000;

#[derive(clap::Args)]
pub struct LearnOptions {
    #[command(flatten)]
    selector: DeviceSelector,
    /// Learn from what `padhelm capture` recorded, and open no device
    #[arg(long, value_name = "FILE", conflicts_with = "device")]
    from: Option<PathBuf>,
    /// The device's ids in hex, for a recording that lacks them
    #[arg(long, value_name = "VENDOR:PRODUCT", value_parser = parse_usb_ids, requires = "from")]
    usb: Option<(u16, u16)>,
    /// What the config will call the pad
    #[arg(long, default_value = "pad")]
    name: String,
}

fn parse_usb_ids(text: &str) -> Result<(u16, u16), &'static str> {
    let both = text.split_once(':').and_then(|(one, other)| {
        u16::from_str_radix(one, 16).ok().zip(u16::from_str_radix(other, 16).ok())
    });
    both.ok_or("write them like 28bd:0202")
}

fn read_capture(path: &Path) -> anyhow::Result<Vec<RecordedReport>> {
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

struct LearnSession {
    recorder: ReportRecorder,
    stdin_lines: Receiver<String>,
    lines: Vec<RecordedReport>,
}

impl LearnSession {
    /// Records reports until Enter, and returns their range. `None` if text was typed before it.
    fn record_step(&mut self, instruction: &str) -> anyhow::Result<Option<Range<usize>>> {
        print_line(instruction);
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
            match self.stdin_lines.try_recv() {
                Ok(typed) if typed.trim().is_empty() => return Ok(Some(first..self.lines.len())),
                Ok(_) | Err(TryRecvError::Disconnected) => return Ok(None),
                Err(TryRecvError::Empty) => {}
            }
        }
    }

    fn run_guided(&mut self) -> anyhow::Result<LearnedLayout> {
        let mut steps = Vec::new();
        while let Some(reports) = self.record_step(&format!(
            "Press and release key {}, then press Enter. Or type n, if there are no more keys.",
            steps.len() + 1
        ))? {
            match reports.is_empty() {
                true => print_line(
                    "Nothing came. The device may need a report that switches its mode: see --init.",
                ),
                false => steps.push(GuidedStep::Key(reports)),
            }
        }
        for number in 1.. {
            let turn = format!(
                "Turn wheel {number} a full turn clockwise, then press Enter. Or type n, if there are no more wheels."
            );
            let Some(reports) = self.record_step(&turn)? else { break };
            steps.push(GuidedStep::Clockwise(reports));
            self.record_step("Turn it a full turn back, then press Enter.")?;
        }
        let mut findings = analyze(&self.lines)?;
        findings.apply_steps(&self.lines, &steps).map(|()| findings)
    }
}

pub fn run(
    home: &Home,
    LearnOptions { selector: choice, from, usb, name }: LearnOptions,
) -> anyhow::Result<()> {
    let name = name.trim().to_lowercase();
    ensure!(is_valid_name(&name), "a name has up to 32 letters, digits, _ and -");
    let folder = profiles_folder(&home.config_file());
    let path = folder.join(format!("{name}.toml"));
    ensure!(!path.exists(), "{} exists; delete it, or choose another --name", path.display());

    let (findings, lines, title, init) = if let Some(file) = from {
        let lines =
            read_capture(&file).with_context(|| format!("cannot learn from {}", file.display()))?;
        (analyze(&lines)?, lines, name.clone(), choice.init.map(|init| init.0))
    } else {
        let SelectedDevice { recorder, title, init } = choice.open(home)?;
        let (sender, typed) = channel();
        std::thread::spawn(move || {
            std::io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let mut session = LearnSession { recorder, stdin_lines: typed, lines: Vec::new() };
        (session.run_guided()?, session.lines, title, init)
    };
    let mut device = lines.first().cloned().unwrap_or_default();
    if let Some((vendor, product)) = usb {
        device.vendor_id = Some(vendor);
        device.product_id = Some(product);
    }
    let is_findable = device.vendor_id.is_some();
    let (keys, wheels) = findings.counts();
    let profile =
        findings.to_profile_toml(&ProfileHeader { name: name.clone(), title, device, init })?;
    home.create()?;
    let written = std::fs::create_dir_all(&folder)
        .and_then(|()| crate::platform::write_private(&path, profile.as_bytes()));
    written.with_context(|| {
        format!("cannot write {}; it would have been:\n{profile}", path.display())
    })?;

    findings.notes.iter().for_each(|note| print_line(format_args!("Note: {note}.")));
    if !is_findable {
        print_line(
            "Note: the recording does not name its device, so this pad can only be replayed; --usb names it.",
        );
    }
    print_line(format_args!("Wrote {}. Keys: {keys}. Wheels: {wheels}.", path.display()));
    print_line(format_args!(
        "Bind them as \"{name}.K1\" and \"{name}.wheel\", or write `first = true` under [pads.{name}]."
    ));
    Ok(())
}
