//! What the system's clipboard holds.

pub const MAX_CLIPBOARD_BYTES: usize = 4 << 20;

#[derive(Debug, PartialEq)]
pub enum Clipboard {
    Empty,
    /// `owner` is the process that offers it, where the system says.
    Text {
        text: String,
        owner: Option<u32>,
    },
    /// A password manager has marked it, so it was not read.
    Secret,
    NotText,
}
