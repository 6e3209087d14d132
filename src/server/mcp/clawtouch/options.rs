//! clawtouch-mcp's flags. They are passed in the URL's query, and apply to one connection.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay, skip_serializing_none};

use crate::geometry::{Point, Rect};
use crate::server::mcp::query::deserialize_flag;

const DEFAULT_OPS_PER_SEC: f64 = 20.0;
const BOOTLOADER_BAUD_RATE: u32 = 1200;

/// A mistyped name is refused, or `mok=1` would send real input.
#[skip_serializing_none]
#[derive(Clone, Default, clap::Args, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct ClawtouchOptions {
    /// Use this board alone; it must be the one that the daemon holds
    #[arg(long)]
    pub port: Option<String>,
    /// Simulate all input, and say so
    #[arg(long)]
    #[serde(deserialize_with = "deserialize_flag")]
    pub mock: bool,
    /// Offer hid.screenshot and screen.windows
    #[arg(long)]
    #[serde(deserialize_with = "deserialize_flag")]
    pub allow_screenshot: bool,
    /// Refuse points outside this box, which starts at 0,0
    #[arg(long, value_name = "WxH")]
    pub screen: Option<ScreenBox>,
    /// Calls allowed in any second; releases are free [default: 20]
    #[arg(long, value_name = "N")]
    ops_per_sec: Option<f64>,
    /// Close the board's port this long after this client's last input
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    pub idle_close_after: Option<f64>,
    /// Name the tools hid_click and so on, for clients that refuse dots
    #[arg(long)]
    #[serde(deserialize_with = "deserialize_flag")]
    pub underscore_names: bool,
    /// mss-png makes PNG the default format
    #[arg(long, value_parser = ["auto", "pillow", "mss-png"])]
    pub screenshot_backend: Option<String>,
    /// Accepted and ignored, as by the board
    #[arg(long)]
    baudrate: Option<u32>,
    /// Accepted and ignored
    #[arg(long, value_parser = ["DEBUG", "INFO", "WARNING", "ERROR"], ignore_case = true)]
    log_level: Option<String>,
    /// Tells stateless clients of one name apart.
    #[arg(skip)]
    pub client: Option<String>,
}

impl ClawtouchOptions {
    pub fn check(&self) -> Result<(), &'static str> {
        if self.baudrate == Some(BOOTLOADER_BAUD_RATE) {
            Err("1200 baud would reboot the board into its bootloader; leave the baud rate out")
        } else if self.rate_limit().is_nan() || self.rate_limit() <= 0.0 {
            Err("the operations per second must be a number above 0")
        } else {
            Ok(())
        }
    }

    pub fn rate_limit(&self) -> f64 {
        self.ops_per_sec.unwrap_or(DEFAULT_OPS_PER_SEC)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, DeserializeFromStr, SerializeDisplay)]
pub struct ScreenBox(pub Rect);

impl ScreenBox {
    /// Warns if the box has the screen's shape but is much larger, which suggests Retina pixels.
    pub fn retina_warning(self, real: Point) -> Option<String> {
        let across = f64::from(self.0.width) / f64::from(real.x);
        let down = f64::from(self.0.height) / f64::from(real.y);
        (across.min(down) >= 1.5 && (across - down).abs() <= 0.3).then(|| {
            let Point { x, y } = real;
            format!("--screen {self} looks like Retina pixels: the pointer moves in {x}x{y} points, so use --screen {x}x{y}")
        })
    }
}

impl FromStr for ScreenBox {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<ScreenBox, Self::Err> {
        let side = |side: &str| side.trim().parse::<u16>().ok().map(i32::from);
        let size =
            text.split_once(['x', 'X']).and_then(|(x, y)| Some(Point::new(side(x)?, side(y)?)));
        let area = size.and_then(|size| Rect::between(Point::ZERO, size));
        area.map(ScreenBox).ok_or("the screen must be a width and a height above 0, like 1920x1080")
    }
}

impl fmt::Display for ScreenBox {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}x{}", self.0.width, self.0.height)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_box_of_the_screens_shape_is_taken_for_retina_pixels() {
        let warns =
            |text: &str| text.parse::<ScreenBox>().unwrap().retina_warning(Point::new(1512, 982));
        assert!(warns("3024X1964").unwrap().ends_with("use --screen 1512x982"));
        assert_eq!([warns("1512x982"), warns("3432x1080"), warns("6000x1600")], [None, None, None]);
    }
}
