//! Recorded audio: 16 kHz mono, as speech models expect. No I/O.

use std::io::Cursor;

pub const NO_SPEECH_MESSAGE: &str = "Nothing was heard, so nothing ran.";
pub const SAMPLE_RATE: usize = 16_000;
const FRAME_SAMPLES: usize = SAMPLE_RATE / 50;
/// About 44 dB below full scale: above a quiet room, and below quiet speech.
const SPEECH_RMS_THRESHOLD: f64 = 200.0;
/// A word is longer than this many frames, and a key's click is shorter.
const MIN_WORD_FRAMES: usize = 6;

pub struct Sound(Vec<i16>);

impl Sound {
    pub fn from_bytes(bytes: &[u8]) -> Sound {
        Sound(bytes.as_chunks().0.iter().map(|&pair| i16::from_le_bytes(pair)).collect())
    }

    /// Speech models make up words for silence, so they are never given any.
    pub fn is_silent(&self) -> bool {
        let is_loud = |frame: &[i16]| {
            let samples = || frame.iter().map(|&sample| f64::from(sample));
            let mean = samples().sum::<f64>() / FRAME_SAMPLES as f64;
            (samples().map(|sample| (sample - mean).powi(2)).sum::<f64>() / FRAME_SAMPLES as f64)
                .sqrt()
                > SPEECH_RMS_THRESHOLD
        };
        let frames: Vec<bool> = self.0.chunks_exact(FRAME_SAMPLES).map(is_loud).collect();
        !frames.windows(MIN_WORD_FRAMES).any(|run| run.iter().all(|&loud| loud))
    }

    /// Encodes as WAV, padded with silence since whisper.cpp ignores anything under a second.
    pub fn to_wav(&self) -> hound::Result<Vec<u8>> {
        let sample_rate = SAMPLE_RATE as u32;
        let sample_format = hound::SampleFormat::Int;
        let mut file = Cursor::new(Vec::new());
        let spec = hound::WavSpec { channels: 1, sample_rate, bits_per_sample: 16, sample_format };
        let mut writer = hound::WavWriter::new(&mut file, spec)?;
        let margin = [0; SAMPLE_RATE * 6 / 10];
        margin
            .iter()
            .chain(&self.0)
            .chain(&margin)
            .try_for_each(|&sample| writer.write_sample(sample))?;
        writer.finalize()?;
        Ok(file.into_inner())
    }
}

/// Strips sound annotations such as `[BLANK_AUDIO]` or `(wind)`.
pub fn strip_annotations(transcript: &str) -> String {
    let mut depth = 0_usize;
    let outside = transcript.chars().filter(|c| {
        let was_inside = depth > 0;
        match c {
            '[' | '(' => depth += 1,
            ']' | ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        !was_inside && depth == 0
    });
    let words = outside.collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ");
    if words.contains(char::is_alphanumeric) { words } else { String::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hiss_an_offset_and_a_click_are_silence_and_a_word_is_not() {
        let wave = |level: i16, frames| {
            (0..frames * FRAME_SAMPLES).map(move |at| 3000 + level * (at % 3) as i16)
        };
        assert!(Sound(wave(60, 50).chain(wave(9000, 3)).chain(wave(60, 50)).collect()).is_silent());
        assert!(!Sound(wave(60, 50).chain(wave(600, 10)).collect()).is_silent());
    }

    #[test]
    fn notes_of_sounds_are_not_words() {
        assert_eq!(strip_annotations("\n [BLANK_AUDIO]\n (wind) ."), "");
        assert_eq!(strip_annotations(" Layer [cough]\n two."), "Layer two.");
    }
}
