//! The frame that carries every request and reply. Pure.

const START_BYTE: u8 = 0xaa;
/// The start byte, the sequence number, the opcode and the payload's length.
const HEADER_LEN: usize = 6;
const MAX_PAYLOAD: usize = 1024;
pub const MAX_FRAME: usize = HEADER_LEN + MAX_PAYLOAD + 1;

#[derive(Clone, Debug, PartialEq)]
pub struct BoardFrame {
    pub seq: u16,
    pub opcode: u8,
    pub payload: Vec<u8>,
}

fn checksum(bytes: &[u8]) -> u8 {
    bytes.iter().fold(0, |sum, &byte| sum.wrapping_add(byte))
}

impl BoardFrame {
    pub fn encode(&self) -> Vec<u8> {
        assert!(self.payload.len() <= MAX_PAYLOAD, "a longer frame would crash the board");
        let seq = self.seq.to_le_bytes();
        let length = (self.payload.len() as u16).to_le_bytes();
        let mut bytes = [&[START_BYTE][..], &seq, &[self.opcode], &length, &self.payload].concat();
        bytes.push(checksum(&bytes));
        bytes
    }

    /// Decodes the frame at the start of `bytes`. `None` if it is incomplete or invalid.
    pub fn decode(bytes: &[u8]) -> Option<BoardFrame> {
        let &[START_BYTE, seq_low, seq_high, opcode, low, high] = bytes.first_chunk()? else {
            return None;
        };
        let length = usize::from(u16::from_le_bytes([low, high]));
        let (&sum, summed) = bytes.get(..=HEADER_LEN + length)?.split_last()?;
        let seq = u16::from_le_bytes([seq_low, seq_high]);
        (length <= MAX_PAYLOAD && sum == checksum(summed)).then(|| BoardFrame {
            seq,
            opcode,
            payload: summed[HEADER_LEN..].to_vec(),
        })
    }

    /// Tries every offset, since noise can look like the start of a long frame and hide a real one.
    pub fn find(bytes: &[u8], seq: u16) -> impl Iterator<Item = BoardFrame> {
        let frames = (0..bytes.len()).filter_map(|start| BoardFrame::decode(&bytes[start..]));
        frames.filter(move |frame| frame.seq == seq)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_ping_has_the_documented_bytes() {
        let ping = BoardFrame { seq: 1, opcode: 1, payload: vec![] };
        assert_eq!(hex::encode(ping.encode()), "aa0100010000ac");
    }

    fn frames() -> impl Strategy<Value = BoardFrame> {
        let parts = (any::<u16>(), any::<u8>(), prop::collection::vec(any::<u8>(), 0..40));
        parts.prop_map(|(seq, opcode, payload)| BoardFrame { seq, opcode, payload })
    }

    proptest! {
        #![proptest_config(crate::testing::seeded_config())]

        #[test]
        fn a_frame_is_found_behind_noise_and_half_a_stale_frame(
            wanted in frames(),
            stale in frames(),
            kept in 0..48usize,
            noise in prop::collection::vec(prop_oneof![Just(START_BYTE), any::<u8>()], 0..20),
        ) {
            let stale = stale.encode().into_iter().take(kept).collect();
            let bytes = [noise, stale, wanted.encode()].concat();
            prop_assert!(BoardFrame::find(&bytes, wanted.seq).any(|found| found == wanted));
        }

        #[test]
        fn a_cut_or_damaged_frame_is_not_read(frame in frames(), at: prop::sample::Index, flip in 1..=255u8) {
            let mut bytes = frame.encode();
            let at = at.index(bytes.len());
            prop_assert_eq!(BoardFrame::decode(&bytes[..at]), None);
            bytes[at] ^= flip;
            prop_assert_ne!(BoardFrame::decode(&bytes), Some(frame));
        }
    }
}
