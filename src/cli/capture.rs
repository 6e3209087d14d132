//! `padhelm capture`, and the device selection that it shares with `padhelm learn`.

use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};

use crate::api::DeviceRecord;
use crate::config::profiles_folder;
use crate::home::Home;
use crate::keypad::{Catalogue, Recorder, list_interfaces};
use crate::words::shorten;

#[derive(clap::Args)]
pub struct Choice {
    /// VENDOR:PRODUCT or VENDOR:PRODUCT:INTERFACE, as listed when this is left out
    pub device: Option<String>,
    /// A report, in hex, that the device needs before it reports its keys
    #[arg(long, value_name = "HEX", value_parser = |text: &str| hex::decode(text.replace(' ', "")).map(Init))]
    pub init: Option<Init>,
    /// Open a keyboard's or a mouse's interface too. All that is typed on it is recorded
    #[arg(long)]
    keyboard: bool,
}

#[derive(Clone)]
pub struct Init(pub Vec<u8>);

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    choice: Choice,
    /// Stop after this long [default: at Ctrl-C]
    #[arg(long, value_name = "N")]
    seconds: Option<u32>,
}

pub struct Chosen {
    pub recorder: Recorder,
    pub title: String,
    pub init: Option<Vec<u8>>,
}

fn address(device: &DeviceRecord) -> String {
    format!("{:04x}:{:04x}:{}", device.vendor_id, device.product_id, device.interface.unwrap_or(0))
}

fn title(device: &DeviceRecord) -> String {
    shorten(device.product.as_deref().unwrap_or("Keypad"), 60)
}

fn listing<'a>(all: impl Iterator<Item = &'a (DeviceRecord, bool)>) -> String {
    let line = |(device, is_typing): &(DeviceRecord, bool)| {
        format!(
            "\n  {}  {}{}",
            address(device),
            title(device),
            if *is_typing { "  (a keyboard or a mouse)" } else { "" }
        )
    };
    Some(all.map(line).collect::<String>())
        .filter(|lines| !lines.is_empty())
        .unwrap_or(" none".to_owned())
}

impl Choice {
    pub fn open(&self, home: &Home) -> anyhow::Result<Chosen> {
        let all = list_interfaces().context("the system's HID devices cannot be listed")?;
        let wanted = self
            .device
            .as_deref()
            .with_context(|| format!("name a device. Plugged in:{}", listing(all.iter())))?;
        let wanted = format!("{}:", wanted.trim().to_lowercase());
        let mut named: Vec<_> =
            all.iter().filter(|it| format!("{}:", address(&it.0)).starts_with(&wanted)).collect();
        ensure!(!named.is_empty(), "there is no such device. Plugged in:{}", listing(all.iter()));
        let catalogue = Catalogue::load(&profiles_folder(&home.config_file()));
        let known = catalogue.profiles.iter().find(|profile| profile.describes(&named[0].0));
        named.retain(|it| self.keyboard || !it.1);
        if let Some(profile) = known.filter(|_| named.len() > 1) {
            named.retain(|it| profile.listens_on(&it.0, it.1));
        }
        let device = match named[..] {
            [] => {
                bail!("that is a keyboard's or a mouse's interface; if you mean it, add --keyboard")
            }
            [only] => only.0.clone(),
            _ => bail!("it has several interfaces; name one:{}", listing(named.into_iter())),
        };
        let usual = known
            .filter(|profile| profile.listens_on(&device, true))
            .and_then(|profile| profile.init_report());
        let title = title(&device);
        let init = self.init.clone().map(|init| init.0).or(usual);
        let recorder = Recorder::open(device, init.as_deref());
        let hint = "if the daemon has it, `padhelm stop`; if it is denied, give it a line in padhelm's udev rules";
        Ok(Chosen {
            recorder: recorder.map_err(|error| anyhow::anyhow!("{error} ({hint})"))?,
            title,
            init,
        })
    }
}

pub fn run(home: &Home, options: &Options) -> anyhow::Result<()> {
    let Chosen { mut recorder, title, .. } = options.choice.open(home)?;
    _ = writeln!(std::io::stderr(), "recording {title}; Ctrl-C ends it");
    let began = Instant::now();
    while options.seconds.is_none_or(|limit| began.elapsed().as_secs() < limit.into()) {
        if let Some(line) = recorder.next(Duration::from_millis(100))? {
            writeln!(std::io::stdout(), "{}", serde_json::to_string(&line)?)
                .context("the recording cannot be written")?;
        }
    }
    Ok(())
}
