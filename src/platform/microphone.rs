//! Records the default microphone, on systems that ship no recording program.

use std::io::{self, Write};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::{Duration, Instant};

use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{ErrorKind, FromSample, Sample, SampleFormat, SizedSample};

use super::resample::Resampler;

/// A few seconds of audio. Any more is dropped, since the audio thread must never block.
const MAX_CHUNKS: usize = 512;
const SOUND_TIMEOUT: Duration = Duration::from_secs(10);
const PRIVACY_SETTING: &str = if cfg!(windows) {
    "Settings > Privacy & security > Microphone lets desktop apps use it"
} else {
    "System Settings > Privacy & Security > Microphone allows padhelm, or the terminal that runs it"
};

type AudioChunk = Result<Vec<f32>, cpal::Error>;

/// Writes raw 16 kHz mono, signed 16-bit little-endian, until the reader closes the pipe.
pub fn record(out: &mut dyn Write) -> io::Result<()> {
    let (queue, chunks) = sync_channel(MAX_CHUNKS);
    let (_stream, mut resampler) = start(queue).map_err(to_io_error)?;
    let began = Instant::now();
    let mut has_sound = false;
    loop {
        let chunk = chunks
            .recv_timeout(SOUND_TIMEOUT)
            .map_err(|_| no_sound_error())?
            .map_err(to_io_error)?;
        // Without permission macOS delivers zeros, which must not count as a recording.
        has_sound |= chunk.iter().any(|&level| level != 0.0);
        if has_sound {
            let bytes: Vec<u8> =
                resampler.convert(&chunk).into_iter().flat_map(i16::to_le_bytes).collect();
            match out.write_all(&bytes).and_then(|()| out.flush()) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(()),
                written => written?,
            }
        } else if began.elapsed() > SOUND_TIMEOUT {
            return Err(no_sound_error());
        }
    }
}

/// Records in the device's own format, the only one that both systems are sure to support.
fn start(queue: SyncSender<AudioChunk>) -> Result<(cpal::Stream, Resampler), cpal::Error> {
    let device =
        cpal::default_host().default_input_device().ok_or(ErrorKind::DeviceNotAvailable)?;
    let format = device.default_input_config()?;
    let resampler = Resampler::new(format.sample_rate(), format.channels())
        .ok_or(ErrorKind::UnsupportedConfig)?;
    let stream = match format.sample_format() {
        SampleFormat::U8 => build_stream::<u8>(&device, format.config(), queue),
        SampleFormat::I16 => build_stream::<i16>(&device, format.config(), queue),
        SampleFormat::I24 => build_stream::<cpal::I24>(&device, format.config(), queue),
        SampleFormat::I32 => build_stream::<i32>(&device, format.config(), queue),
        _ => build_stream::<f32>(&device, format.config(), queue),
    }?;
    stream.play()?;
    Ok((stream, resampler))
}

fn build_stream<T: SizedSample>(
    device: &cpal::Device,
    config: cpal::StreamConfig,
    queue: SyncSender<AudioChunk>,
) -> Result<cpal::Stream, cpal::Error>
where
    f32: FromSample<T>,
{
    let errors = queue.clone();
    let on_sound = move |sound: &[T], _: &cpal::InputCallbackInfo| {
        _ = queue.try_send(Ok(sound.iter().map(|&it| f32::from_sample(it)).collect()));
    };
    let on_error = move |error: cpal::Error| {
        use ErrorKind::{DeviceChanged, RealtimeDenied, Xrun};
        // The stream keeps running after these errors.
        if !matches!(error.kind(), DeviceChanged | RealtimeDenied | Xrun) {
            _ = errors.try_send(Err(error));
        }
    };
    device.build_input_stream(config, on_sound, on_error, Some(SOUND_TIMEOUT))
}

fn no_sound_error() -> io::Error {
    io::Error::other(format!(
        "the microphone gives no sound; check that it is not muted, and that {PRIVACY_SETTING}"
    ))
}

fn to_io_error(error: cpal::Error) -> io::Error {
    io::Error::other(match error.kind() {
        ErrorKind::DeviceNotAvailable => {
            "there is no microphone; connect one, and choose it in the sound settings".to_owned()
        }
        ErrorKind::DeviceBusy => "another app has the microphone to itself; close it".to_owned(),
        ErrorKind::UnsupportedConfig | ErrorKind::StreamInvalidated => format!(
            "the microphone's format cannot be used ({error}); choose another in the sound settings"
        ),
        // Windows has no specific error kind for a denied permission.
        _ => format!("the microphone cannot be used ({error}); check that {PRIVACY_SETTING}"),
    })
}
