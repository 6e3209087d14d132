//! Screenshots through ScreenCaptureKit, at one pixel per point.

use std::sync::mpsc;
use std::time::Duration;

use block2::{DynBlock, RcBlock};
use objc2::rc::{Retained, autoreleasepool};
use objc2::{AnyThread, Message, available};
use objc2_core_graphics::{
    CGBitmapContextCreate, CGColorSpace, CGContext, CGDisplayBounds, CGImage, CGImageAlphaInfo,
    CGImageByteOrderInfo, kCGColorSpaceSRGB,
};
use objc2_foundation::{NSArray, NSError};
use objc2_screen_capture_kit::{
    SCContentFilter, SCScreenshotManager, SCShareableContent, SCStreamConfiguration,
};

use super::cf_values::{area_from_quartz, area_to_quartz};
use super::permissions::MacPermission;
use super::rules::pointer::to_bitmap_rect;
use crate::geometry::Rect;
use crate::platform::{InputError, InputResult, Window};

const REPLY_TIMEOUT: Duration = Duration::from_secs(4);
const BGRX: u32 = CGImageAlphaInfo::NoneSkipFirst.0 | CGImageByteOrderInfo::Order32Little.0;

type Completion<T> = DynBlock<dyn Fn(*mut T, *mut NSError)>;
/// An image, and the part of the desktop that it shows.
type ImageTile = (Retained<CGImage>, Rect);

fn refused(why: &str) -> InputError {
    InputError::Refused(why.to_owned())
}

/// Makes a call whose completion handler runs on a system thread, and waits for the result.
fn wait_for_completion<T: Message + 'static>(
    call: impl FnOnce(&Completion<T>),
) -> InputResult<Retained<T>> {
    let (answer, answered) = mpsc::channel();
    let completion = RcBlock::new(move |made: *mut T, error: *mut NSError| {
        // SAFETY: each pointer is null or valid for this call. The result is immutable, so it may
        // cross threads.
        let (made, error) = unsafe { (Retained::retain(made), error.as_ref()) };
        let why = error.map(|it| it.localizedDescription().to_string()).unwrap_or_default();
        _ = answer.send(
            made.ok_or_else(|| refused(&format!("macOS could not take the screenshot: {why}"))),
        );
    });
    call(&completion);
    let late =
        |_| refused("the screenshot timed out; macOS may be asking the person for permission");
    answered.recv_timeout(REPLY_TIMEOUT).map_err(late)?
}

fn shareable_content() -> InputResult<Retained<SCShareableContent>> {
    if !available!(macos = 14.0) {
        return Err(refused("screenshots need macOS 14 or later"));
    }
    MacPermission::ScreenRecording.require()?;
    let ask = SCShareableContent::getShareableContentExcludingDesktopWindows_onScreenWindowsOnly_completionHandler;
    // SAFETY: the block is copied, and may run on any thread.
    wait_for_completion::<SCShareableContent>(|done| unsafe { ask(true, true, done) })
}

fn stream_config(area: Rect) -> Retained<SCStreamConfiguration> {
    // SAFETY: plain setters, on an unshared object.
    unsafe {
        let settings = SCStreamConfiguration::new();
        settings.setWidth(area.width as usize);
        settings.setHeight(area.height as usize);
        settings.setShowsCursor(false);
        settings
    }
}

fn capture_image(
    filter: &SCContentFilter,
    config: &SCStreamConfiguration,
) -> InputResult<Retained<CGImage>> {
    let ask = SCScreenshotManager::captureImageWithFilter_configuration_completionHandler;
    // SAFETY: the block is copied, and may run on any thread.
    wait_for_completion::<CGImage>(|done| unsafe { ask(filter, config, Some(done)) })
}

/// Draws the pieces into one bitmap, which normalises their size, stride and colour format.
fn compose_tiles(area: Rect, tiles: &[ImageTile]) -> InputResult<Vec<u8>> {
    let [width, height] = [area.width, area.height].map(|side| side.max(0) as usize);
    let mut pixels = vec![0_u8; width * height * 4];
    // SAFETY: the buffer has that size, and is not touched until the canvas is dropped.
    let canvas = unsafe {
        let data = pixels.as_mut_ptr();
        let srgb = CGColorSpace::with_name(Some(kCGColorSpaceSRGB));
        CGBitmapContextCreate(data.cast(), width, height, 8, width * 4, srgb.as_deref(), BGRX)
    };
    let canvas = canvas.ok_or_else(|| refused("macOS cannot create an image of that size"))?;
    for (image, part) in tiles {
        CGContext::draw_image(
            Some(&canvas),
            area_to_quartz(to_bitmap_rect(area, *part)),
            Some(image),
        );
    }
    drop(canvas);
    Ok(pixels)
}

pub fn capture_area(area: Rect) -> InputResult<Vec<u8>> {
    autoreleasepool(|_| {
        let content = shareable_content()?;
        let mut pieces = Vec::new();
        // SAFETY: getters on immutable objects, and setters on unshared ones.
        unsafe {
            for display in content.displays().to_vec() {
                let whole = area_from_quartz(CGDisplayBounds(display.displayID()));
                let Some(part) = whole.intersection(area) else { continue };
                let new = SCContentFilter::alloc();
                let none = NSArray::new();
                let filter =
                    SCContentFilter::initWithDisplay_excludingWindows(new, &display, &none);
                let settings = stream_config(part);
                settings.setSourceRect(area_to_quartz(part.relative_to(whole.start())));
                pieces.push((capture_image(&filter, &settings)?, part));
            }
        }
        if pieces.is_empty() {
            return Err(refused("no display that is awake shows that area"));
        }
        compose_tiles(area, &pieces)
    })
}

pub fn capture_window(window: &Window) -> InputResult<Vec<u8>> {
    autoreleasepool(|_| {
        let content = shareable_content()?;
        let settings = stream_config(window.area);
        // SAFETY: as above. The window server was connected when the screen was opened.
        let filter = unsafe {
            let mut all = content.windows().to_vec().into_iter();
            let found = all.find(|it| u64::from(it.windowID()) == window.id);
            let found = found.ok_or_else(|| refused("it has closed"))?;
            if area_from_quartz(found.frame()).size() != window.area.size() {
                return Err(refused("it is changing its size"));
            }
            // Anything outside the window's frame would shrink and shift it in the image.
            settings.setIgnoreShadowsSingleWindow(true);
            if available!(macos = 14.2) {
                settings.setIncludeChildWindows(false);
            }
            settings.setIgnoreGlobalClipSingleWindow(true);
            SCContentFilter::initWithDesktopIndependentWindow(SCContentFilter::alloc(), &found)
        };
        compose_tiles(window.area, &[(capture_image(&filter, &settings)?, window.area)])
    })
}
