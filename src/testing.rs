//! What the unit tests share.

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run, unless `PADHELM_SEED` names other ones. A failure shows the seed.
pub fn seeded_config() -> Config {
    let seed = std::env::var("PADHELM_SEED").map_or(Ok(0x28bd_0202), |seed| seed.parse());
    let seed = seed.expect("PADHELM_SEED must be a whole number");
    eprintln!("to run these cases again, set PADHELM_SEED={seed}");
    Config { rng_seed: RngSeed::Fixed(seed), failure_persistence: None, ..Config::default() }
}
