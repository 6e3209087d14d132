//! What the unit tests share.

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run, so that a property test never flakes.
pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(0x28bd_0202), failure_persistence: None, ..Config::default() }
}
