//! Writes findings as a profile that a person can read and adjust.

use super::{KeyTest, LearnedLayout};
use crate::keypad::profile::WheelEncoding;
use crate::keypad::{Profile, RecordedReport};

#[derive(Default)]
pub struct ProfileHeader {
    pub name: String,
    pub title: String,
    /// Only its vendor id, product id and interface are used.
    pub device: RecordedReport,
    pub init: Option<Vec<u8>>,
}

/// A key's number, its byte, and the test on that byte.
type NumberedKey = (usize, usize, KeyTest);

fn format_bytes(bytes: &[u8]) -> String {
    format!("[{}]", bytes.iter().map(|byte| format!("{byte:#04x}")).collect::<Vec<_>>().join(", "))
}

fn format_rows(name: &str, rows: Vec<String>) -> String {
    let rows: String = rows.iter().map(|row| format!("  {{ {row} }},\n")).collect();
    if rows.is_empty() { rows } else { format!("{name} = [\n{rows}]\n") }
}

fn is_consecutive(one: &NumberedKey, other: &NumberedKey) -> bool {
    other.0 == one.0 + 1
        && match (one.2, other.2) {
            (KeyTest::Bit(first), KeyTest::Bit(second)) => {
                one.1 * 8 + usize::from(first) + 1 == other.1 * 8 + usize::from(second)
            }
            (KeyTest::Byte, KeyTest::Byte) => one.1 + 1 == other.1,
            _ => false,
        }
}

fn format_key_run(run: &[NumberedKey]) -> String {
    let (first, byte, sign) = run[0];
    let last = run[run.len() - 1].0;
    let names = if first == last { format!("K{first}") } else { format!("K{first}-K{last}") };
    let how = match sign {
        KeyTest::Bit(bit) => format!(", bit = {bit}"),
        KeyTest::Byte => String::new(),
        KeyTest::Negative => ", sign = -1".to_owned(),
        KeyTest::Positive => ", sign = 1".to_owned(),
    };
    format!("names = \"{names}\", byte = {byte}{how}")
}

fn format_wheel(wheel: WheelEncoding, number: usize) -> String {
    let (kind, how) = match wheel {
        WheelEncoding::Pulse { cw, ccw, .. } => {
            ("pulse", format!("cw = {cw:#04x}, ccw = {ccw:#04x}"))
        }
        WheelEncoding::Delta { reversed, .. } => ("delta", format!("reversed = {reversed}")),
        WheelEncoding::Position { reversed, .. } => ("position", format!("reversed = {reversed}")),
    };
    format!("number = {number}, kind = \"{kind}\", byte = {}, {how}", wheel.byte())
}

impl LearnedLayout {
    /// Returns the profile as TOML. Fails if the result would not load.
    pub fn to_profile_toml(
        &self,
        ProfileHeader { name, title, device, init }: &ProfileHeader,
    ) -> anyhow::Result<String> {
        let [name, title] = [name, title].map(|text| toml::Value::from(text.as_str()));
        let mut text = format!("# Written by `padhelm learn`.\n\nname = {name}\ntitle = {title}\n");
        if let Some((vendor, product)) = device.vendor_id.zip(device.product_id) {
            text +=
                &format!("\n[usb]\nvendor_id = {vendor:#06x}\nproduct_ids = [{product:#06x}]\n");
            text.extend(device.interface.map(|number| format!("interface = {number}\n")));
        }
        text.extend(
            init.as_ref().map(|report| format!("\n[init]\nreport = {}\n", format_bytes(report))),
        );
        for (index, kind) in self.matchers.iter().enumerate() {
            let keys = self.keys.iter().zip(1..).filter(|(key, _)| key.0 == index);
            let keys: Vec<NumberedKey> =
                keys.map(|(&(_, byte, sign), number)| (number, byte, sign)).collect();
            // If several keys each use only bit 0 of their own byte, treat them as a byte per key.
            let is_alone = |key: &NumberedKey| {
                key.2 == KeyTest::Bit(0) && keys.iter().filter(|it| it.1 == key.1).count() == 1
            };
            let is_per_byte = keys.len() > 2 && keys.iter().all(is_alone);
            let keys: Vec<NumberedKey> = keys
                .iter()
                .map(|&key| if is_per_byte { (key.0, key.1, KeyTest::Byte) } else { key })
                .collect();
            let wheels = self.wheels.iter().zip(1..).filter(|(it, _)| it.0 == index);
            let controls =
                format_rows("keys", keys.chunk_by(is_consecutive).map(format_key_run).collect())
                    + &format_rows(
                        "wheels",
                        wheels.map(|(it, number)| format_wheel(it.1, number)).collect(),
                    );
            if !controls.is_empty() {
                text += &format!("\n[[reports]]\nstarts = {}\n", format_bytes(&kind.starts));
                text += &format_rows(
                    "also",
                    kind.also
                        .iter()
                        .map(|it| format!("byte = {}, is = {:#04x}", it.byte, it.is))
                        .collect(),
                );
                text.extend(kind.length.map(|length| format!("length = {length}\n")));
                text += &format!("kind = \"input\"\n{controls}");
            }
        }
        Profile::read(&text).map(|_| text)
    }
}
