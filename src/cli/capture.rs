//! `padhelm capture`, and the device selection that it shares with `padhelm learn`.

use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};

use crate::api::DeviceRecord;
use crate::config::profiles_folder;
use crate::home::Home;
use crate::keypad::{ProfileCatalogue, ReportRecorder, list_interfaces};
use crate::text::shorten;

#[derive(clap::Args)]
pub struct DeviceSelector {
    /// VENDOR:PRODUCT or VENDOR:PRODUCT:INTERFACE, as listed when this is left out
    pub device: Option<String>,
    /// A report, in hex, that the device needs before it reports its keys
    #[arg(long, value_name = "HEX", value_parser = |text: &str| hex::decode(text.replace(' ', "")).map(InitBytes))]
    pub init: Option<InitBytes>,
    /// Open a keyboard's or a mouse's interface too. All that is typed on it is recorded
    #[arg(long)]
    keyboard: bool,
}

#[derive(Clone)]
pub struct InitBytes(pub Vec<u8>);

#[derive(clap::Args)]
pub struct CaptureOptions {
    #[command(flatten)]
    selector: DeviceSelector,
    /// Stop after this long [default: at Ctrl-C]
    #[arg(long, value_name = "N")]
    seconds: Option<u32>,
}

pub struct SelectedDevice {
    pub recorder: ReportRecorder,
    pub title: String,
    pub init: Option<Vec<u8>>,
}

fn address(device: &DeviceRecord) -> String {
    format!("{:04x}:{:04x}:{}", device.vendor_id, device.product_id, device.interface.unwrap_or(0))
}

fn title(device: &DeviceRecord) -> String {
    shorten(device.product.as_deref().unwrap_or("Keypad"), 60)
}

fn format_device_list<'a>(all: impl Iterator<Item = &'a (DeviceRecord, bool)>) -> String {
    let line = |(device, is_keyboard_or_mouse): &(DeviceRecord, bool)| {
        format!(
            "\n  {}  {}{}",
            address(device),
            title(device),
            if *is_keyboard_or_mouse { "  (a keyboard or a mouse)" } else { "" }
        )
    };
    Some(all.map(line).collect::<String>())
        .filter(|lines| !lines.is_empty())
        .unwrap_or(" none".to_owned())
}

impl DeviceSelector {
    pub fn open(&self, home: &Home) -> anyhow::Result<SelectedDevice> {
        let all = list_interfaces().context("the system's HID devices cannot be listed")?;
        let wanted = self.device.as_deref().with_context(|| {
            format!("name a device. Plugged in:{}", format_device_list(all.iter()))
        })?;
        let wanted = format!("{}:", wanted.trim().to_lowercase());
        let mut named: Vec<_> =
            all.iter().filter(|it| format!("{}:", address(&it.0)).starts_with(&wanted)).collect();
        ensure!(
            !named.is_empty(),
            "there is no such device. Plugged in:{}",
            format_device_list(all.iter())
        );
        let catalogue = ProfileCatalogue::load(&profiles_folder(&home.config_file()));
        let known = catalogue.profiles.iter().find(|profile| profile.matches_device(&named[0].0));
        named.retain(|it| self.keyboard || !it.1);
        if let Some(profile) = known.filter(|_| named.len() > 1) {
            named.retain(|it| profile.matches_interface(&it.0, it.1));
        }
        let device = match named[..] {
            [] => {
                bail!("that is a keyboard's or a mouse's interface; if you mean it, add --keyboard")
            }
            [only] => only.0.clone(),
            _ => bail!(
                "it has several interfaces; name one:{}",
                format_device_list(named.into_iter())
            ),
        };
        let default_init = known
            .filter(|profile| profile.matches_interface(&device, true))
            .and_then(|profile| profile.init_report());
        let title = title(&device);
        let init = self.init.clone().map(|init| init.0).or(default_init);
        let recorder = ReportRecorder::open(device, init.as_deref());
        let hint = "if the daemon has it, `padhelm stop`; if it is denied, give it a line in padhelm's udev rules";
        Ok(SelectedDevice {
            recorder: recorder.map_err(|error| anyhow::anyhow!("{error} ({hint})"))?,
            title,
            init,
        })
    }
}

pub fn run(home: &Home, options: &CaptureOptions) -> anyhow::Result<()> {
    let SelectedDevice { mut recorder, title, .. } = options.selector.open(home)?;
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
