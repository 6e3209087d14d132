//! The general pasteboard.

use objc2::rc::autoreleasepool;
use objc2_app_kit::NSPasteboard;
use objc2_foundation::{NSString, ns_string};

use crate::platform::{Clipboard, InputError, InputResult};

fn text_type() -> &'static NSString {
    ns_string!("public.utf8-plain-text")
}

pub fn read_clipboard() -> InputResult<Clipboard> {
    autoreleasepool(|_| {
        let pasteboard = NSPasteboard::generalPasteboard();
        let text = pasteboard.stringForType(text_type());
        // Read after the text, since a password may be copied in between.
        let types = pasteboard.types().filter(|types| !types.is_empty());
        let secret = ns_string!("org.nspasteboard.ConcealedType");
        Ok(match (types, text) {
            (None, _) => Clipboard::Empty,
            (Some(types), _) if types.containsObject(secret) => Clipboard::Secret,
            (_, Some(text)) => Clipboard::Text { text: text.to_string(), owner: None },
            (_, None) => Clipboard::NotText,
        })
    })
}

pub fn write_clipboard(text: &str) -> InputResult {
    autoreleasepool(|_| {
        let pasteboard = NSPasteboard::generalPasteboard();
        pasteboard.clearContents();
        let is_set = pasteboard.setString_forType(&NSString::from_str(text), text_type());
        is_set
            .then_some(())
            .ok_or_else(|| InputError::Unavailable("macOS refused the text".to_owned()))
    })
}
