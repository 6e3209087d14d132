//! Runs the Moonshine speech model. Every score is a natural logarithm of a probability.

use std::path::Path;

use anyhow::Context;
use rten::{Model, NodeId, RunOptions, ThreadPool, Value, ValueOrView};

use super::files::{DECODER, ENCODER, TOKENIZER};
use super::vocabulary::Vocabulary;
use crate::platform::keep_one_core_free;
use crate::voice::sound::SAMPLE_RATE;

const START: i32 = 1;
const END: i32 = 2;
/// The end itself, `.`, `!` and `?`.
const ENDINGS: [i32; 4] = [END, 29_889, 29_991, 29_973];
const LAYERS: usize = 8;
const EMPTY_CACHE: [usize; 4] = [1, 8, 0, 52];
/// Nobody speaks faster, so more tokens mean that the model is repeating itself.
const SAMPLES_PER_TOKEN: usize = 1600;
/// The model learned from whole sentences, and hears a short one better with silence after it.
const SHORT_SAMPLES: usize = 4 * SAMPLE_RATE;
const PADDING_SAMPLES: usize = SAMPLE_RATE;
const MAX_THREADS: usize = 4;

pub struct Moonshine {
    encoder: Model,
    decoder: Model,
    options: RunOptions,
    pub vocabulary: Vocabulary,
}

/// A piece of speech, decoded as far as its start token.
pub struct Utterance {
    encoded: Value,
    /// The attention's keys and values: first the decoder's own, then those for `encoded`.
    caches: Vec<Value>,
    first: TokenScores,
    max_tokens: usize,
}

/// How likely each token is to come next.
#[derive(Clone)]
struct TokenScores {
    logits: Vec<f32>,
    log_total: f32,
}

impl TokenScores {
    fn new(logits: &[f32]) -> TokenScores {
        let max = logits.iter().copied().fold(f32::MIN, f32::max);
        let weighty = logits.iter().filter(|&&it| it > max - 12.0);
        let log_total = max + weighty.map(|it| (it - max).exp()).sum::<f32>().ln();
        TokenScores { logits: logits.to_vec(), log_total }
    }

    fn of(&self, token: i32) -> f32 {
        self.logits.get(token as usize).map_or(f32::MIN, |it| it - self.log_total)
    }
}

impl Utterance {
    pub fn score_of_first(&self, token: i32) -> f32 {
        self.first.of(token)
    }

    pub fn score_of_silence(&self) -> f32 {
        self.first.of(END)
    }
}

fn cache_ids(model: &Model, prefix: &str) -> anyhow::Result<Vec<NodeId>> {
    let names = |side| {
        (0..LAYERS)
            .flat_map(move |it| ["key", "value"].map(|part| format!("{prefix}.{it}.{side}.{part}")))
    };
    ["decoder", "encoder"].into_iter().flat_map(names).map(|it| Ok(model.node_id(&it)?)).collect()
}

/// Makes a batch of `count` copies.
fn repeat<const N: usize>(value: &Value, count: usize) -> anyhow::Result<Value> {
    let (mut shape, data) = value.clone().into_shape_vec::<f32, N>()?;
    shape[0] = count;
    Ok(Value::from_shape(shape, data.repeat(count))?)
}

impl Moonshine {
    pub fn load(folder: &Path) -> anyhow::Result<Moonshine> {
        // One core stays free for key presses, which even a thread of low priority would delay.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        keep_one_core_free();
        let threads = ThreadPool::with_num_threads((cores - 1).clamp(1, MAX_THREADS));
        Ok(Moonshine {
            encoder: Model::load_file(ENCODER.path_in(folder))?,
            decoder: Model::load_file(DECODER.path_in(folder))?,
            options: RunOptions::default().with_thread_pool(Some(threads.into())),
            vocabulary: Vocabulary::from_json(&std::fs::read(TOKENIZER.path_in(folder))?)?,
        })
    }

    /// `tokens` holds `batch` rows. Returns what may follow each token, and the new caches.
    fn decode<'a>(
        &self,
        encoded: &'a Value,
        (batch, tokens): (usize, Vec<i32>),
        caches: impl Iterator<Item = &'a Value>,
    ) -> anyhow::Result<(Vec<TokenScores>, Vec<Value>)> {
        let (model, is_first) = (&self.decoder, tokens == [START]);
        let has_caches = Value::from_shape([1], vec![i32::from(!is_first)])?;
        let mut inputs: Vec<(NodeId, ValueOrView)> = vec![
            (
                model.node_id("input_ids")?,
                Value::from_shape([batch, tokens.len() / batch], tokens)?.into(),
            ),
            (model.node_id("encoder_hidden_states")?, encoded.into()),
            (model.node_id("use_cache_branch")?, has_caches.into()),
        ];
        inputs.extend(cache_ids(model, "past_key_values")?.into_iter().zip(caches.map(Into::into)));
        let mut wanted = cache_ids(model, "present")?;
        wanted.truncate(if is_first { 4 * LAYERS } else { 2 * LAYERS });
        wanted.push(model.node_id("logits")?);
        let mut outputs = model.run(inputs, &wanted, Some(self.options.clone()))?;
        let ([_, _, size], logits) =
            outputs.pop().context("no logits")?.into_shape_vec::<f32, 3>()?;
        Ok((logits.chunks(size).map(TokenScores::new).collect(), outputs))
    }

    /// `samples` are at 16 kHz, from -1 to 1.
    pub fn listen(&self, mut samples: Vec<f32>) -> anyhow::Result<Utterance> {
        let max_tokens = 4 + samples.len() / SAMPLES_PER_TOKEN;
        if samples.len() < SHORT_SAMPLES {
            samples.resize(samples.len() + PADDING_SAMPLES, 0.0);
        }
        let samples = Value::from_shape([1, samples.len()], samples)?;
        let encoded = self.encoder.run_one(samples.into(), Some(self.options.clone()))?;
        let empty = Value::from_shape(EMPTY_CACHE, Vec::<f32>::new())?;
        let (mut rows, caches) =
            self.decode(&encoded, (1, vec![START]), std::iter::repeat(&empty))?;
        Ok(Utterance { encoded, caches, first: rows.pop().context("no first token")?, max_tokens })
    }

    /// The likeliest tokens, at least one, and their score.
    pub fn transcribe(&self, speech: &Utterance) -> anyhow::Result<(Vec<i32>, f32)> {
        let (own, for_encoded) = speech.caches.split_at(2 * LAYERS);
        let (mut own, mut next) = (own.to_vec(), speech.first.clone());
        let (mut tokens, mut score) = (Vec::new(), 0.0);
        while tokens.len() < speech.max_tokens {
            // After a short word the model often finds silence likeliest.
            let allowed =
                next.logits.iter().zip(0..).filter(|it| it.1 != END || !tokens.is_empty());
            let (_, token) = allowed.max_by(|a, b| a.0.total_cmp(b.0)).context("no tokens")?;
            score += next.of(token);
            if token == END {
                break;
            }
            tokens.push(token);
            let (mut rows, caches) =
                self.decode(&speech.encoded, (1, vec![token]), own.iter().chain(for_encoded))?;
            (next, own) = (rows.pop().context("no next token")?, caches);
        }
        Ok((tokens, score))
    }

    /// `score` adds the ending by itself.
    pub fn without_ending(tokens: &[i32]) -> &[i32] {
        match tokens {
            [words @ .., last] if !words.is_empty() && ENDINGS.contains(last) => words,
            all => all,
        }
    }

    /// For each text, how likely it is that just that was said. None may be empty.
    pub fn score(&self, speech: &Utterance, texts: &[Vec<i32>]) -> anyhow::Result<Vec<f32>> {
        let Some(length) = texts.iter().map(Vec::len).max() else { return Ok(Vec::new()) };
        let padded = texts
            .iter()
            .flat_map(|it| it.iter().copied().chain(std::iter::repeat(END)).take(length));
        let caches: Vec<_> = speech
            .caches
            .iter()
            .map(|it| repeat::<4>(it, texts.len()))
            .collect::<Result<_, _>>()?;
        let encoded = repeat::<3>(&speech.encoded, texts.len())?;
        let (rows, _) = self.decode(&encoded, (texts.len(), padded.collect()), caches.iter())?;
        let score = |(tokens, rows): (&Vec<i32>, &[TokenScores])| {
            let before = [&speech.first].into_iter().chain(rows);
            let ending: f32 = ENDINGS.iter().map(|&it| rows[tokens.len() - 1].of(it).exp()).sum();
            before.zip(tokens).map(|(row, &token)| row.of(token)).sum::<f32>()
                + ending.max(f32::MIN_POSITIVE).ln()
        };
        Ok(texts.iter().zip(rows.chunks(length)).map(score).collect())
    }
}
