//! Converts microphone audio to 16 kHz mono by averaging. Pure.

/// Speech recognisers work at this rate.
const RATE: u32 = 16_000;

/// Measures time in ticks: an input frame lasts `RATE` ticks, and an output sample `rate` ticks.
/// Both are integers, so input and output never drift apart.
#[derive(Default)]
pub struct Resampler {
    rate: u32,
    channels: usize,
    /// The incomplete input frame, since a chunk may end in the middle of one.
    frame: Vec<f32>,
    /// The level summed over the ticks of the current output sample.
    sum: f64,
    ticks: u32,
}

impl Resampler {
    /// Returns `None` if either is zero.
    pub fn new(rate: u32, channels: u16) -> Option<Resampler> {
        let resampler = Resampler { rate, channels: channels.into(), ..Resampler::default() };
        (rate > 0 && channels > 0).then_some(resampler)
    }

    /// `chunk` holds interleaved samples from -1 to 1.
    pub fn convert(&mut self, chunk: &[f32]) -> Vec<i16> {
        let mut samples = Vec::new();
        for &level in chunk {
            self.frame.push(level);
            if self.frame.len() == self.channels {
                let mean = self.frame.drain(..).map(f64::from).sum::<f64>() / self.channels as f64;
                self.accumulate(mean, &mut samples);
            }
        }
        samples
    }

    fn accumulate(&mut self, level: f64, samples: &mut Vec<i16>) {
        let mut left = RATE;
        while left > 0 {
            let share = left.min(self.rate - self.ticks);
            self.sum += level * f64::from(share);
            self.ticks += share;
            left -= share;
            if self.ticks == self.rate {
                // The cast clips what is too loud.
                samples.push((self.sum / f64::from(self.rate) * 32768.0).round() as i16);
                self.sum = 0.0;
                self.ticks = 0;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn convert(rate: u32, channels: u16, sound: &[f32]) -> Vec<i16> {
        Resampler::new(rate, channels).unwrap().convert(sound)
    }

    #[test]
    fn channels_and_frames_are_averaged() {
        assert_eq!(convert(16_000, 2, &[0.5, 0.0, -0.5, 0.5]), [8192, 0]);
        assert_eq!(convert(48_000, 1, &[0.75, 0.0, 0.0, 0.5]), [8192]);
        assert_eq!(convert(24_000, 1, &[0.0, 0.75, 0.375]), [8192, 16384]);
    }

    #[test]
    fn a_slower_rate_is_stretched() {
        assert_eq!(convert(8_000, 1, &[0.5, -0.5]), [16384, 16384, -16384, -16384]);
    }

    #[test]
    fn a_wild_level_is_clipped_and_spoils_no_other() {
        assert_eq!(convert(16_000, 1, &[1.0, -9.0, f32::NAN, 0.5]), [32767, -32768, 0, 16384]);
    }

    #[test]
    fn a_device_without_a_rate_or_a_channel_is_refused() {
        assert!(Resampler::new(0, 1).is_none() && Resampler::new(48_000, 0).is_none());
    }

    proptest! {
        #![proptest_config(crate::testing::seeded_config())]

        #[test]
        fn the_length_is_kept_and_chunks_leave_no_seam(
            rate in 4_000_u32..200_000,
            channels in 1_u16..9,
            sound in prop::collection::vec(-1.0_f32..1.0, 0..2000),
            size in 1_usize..100,
        ) {
            let whole = convert(rate, channels, &sound);
            let frames = sound.len() / usize::from(channels);
            prop_assert_eq!(whole.len(), frames * RATE as usize / rate as usize);
            let mut resampler = Resampler::new(rate, channels).unwrap();
            let pieced: Vec<i16> = sound.chunks(size).flat_map(|it| resampler.convert(it)).collect();
            prop_assert_eq!(pieced, whole);
        }
    }
}
