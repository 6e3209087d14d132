//! Windows' UTF-16 strings.

/// Decodes UTF-16 up to the first NUL.
pub fn from_wide(wide: &[u16]) -> String {
    String::from_utf16_lossy(wide.split(|&unit| unit == 0).next().unwrap_or_default())
}
