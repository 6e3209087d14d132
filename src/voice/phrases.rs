//! Built-in phrases that need no model. Anything ambiguous goes to the agent. No I/O.

use serde_json::Value;

use crate::api::*;
use crate::config::Config;

const SOURCE: &str = "voice";
/// Words that change nothing about which command is meant.
const FILLER_WORDS: &[&str] = &[
    "please", "the", "to", "go", "switch", "set", "change", "use", "make", "number", "my", "select",
];
#[rustfmt::skip]
const NUMBERS: [&str; 16] = [
    "one", "two", "three", "four", "five", "six", "seven", "eight",
    "nine", "ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen",
];

pub struct PhraseCommand {
    pub request: AnyRequest,
    /// What to tell the person afterwards.
    pub summary: String,
}

/// The words that matter, without punctuation. A dot, comma or minus in a number belongs to it.
fn significant_words(text: &str) -> Vec<String> {
    let chars: Vec<char> =
        format!(" {} ", text.to_lowercase().replace('&', " and ")).chars().collect();
    let plain = |&[before, c, after]: &[char; 3]| match c {
        '.' | ',' | '-' if before.is_numeric() && after.is_numeric() => Some(c),
        '.' | '-' if before.is_whitespace() && after.is_numeric() => Some(c),
        '\'' | '’' => None,
        '+' | '#' => Some(c),
        _ if c.is_ascii_punctuation() || is_other_punctuation(c) => Some(' '),
        _ => Some(c),
    };
    let plain: String = chars.array_windows().filter_map(plain).collect();
    plain
        .split_whitespace()
        .filter(|word| !FILLER_WORDS.contains(word))
        .map(str::to_owned)
        .collect()
}

fn is_other_punctuation(c: char) -> bool {
    matches!(
        c,
        '¡' | '¿' | '«' | '»' | '·' | '\u{2010}'..='\u{2027}' | '、' | '。' | '！' | '，' | '？'
    )
}

/// Joins the words, since "e-mail", "e mail" and "email" sound the same. Numbers stay apart.
fn normalize(text: &str) -> String {
    let word = |word: String| if word.ends_with(char::is_numeric) { word + " " } else { word };
    significant_words(text).into_iter().map(word).collect()
}

/// Each built-in command, with the phrases that trigger it.
fn known_phrases(config: &Config, layer_now: usize) -> Vec<(Vec<String>, PhraseCommand)> {
    let bind_wheel = |binding: Option<Params>, summary: String| {
        let params = WheelBindingParams {
            binding: Some(binding),
            dry_run: false,
            confirmation: ConfirmationToken::default(),
            from: EventSource::new(SOURCE),
        };
        PhraseCommand { request: AnyRequest::new::<SetWheelBinding>(params), summary }
    };
    let reset = AnyRequest::new::<ResetWheelValue>(ResetParams { source: SOURCE.to_owned() });
    let either_way = |noun: &str, name: &str| match normalize(name).is_empty() {
        true => vec![],
        false => vec![format!("{noun} {name}"), format!("{name} {noun}")],
    };
    let ways = |all: &[&str]| all.iter().map(|way| way.to_string()).collect();
    let mut known = vec![
        (
            ways(&["reset wheel", "zero wheel"]),
            PhraseCommand { request: reset, summary: "The wheel is at 0.".into() },
        ),
        (
            ways(&["clear wheel binding", "unbind wheel"]),
            bind_wheel(None, "The wheel follows the layer again.".into()),
        ),
    ];
    let layers = &config.keymap.layers;
    for (index, layer) in layers.iter().enumerate() {
        let number = index + 1;
        let mut ways = either_way("layer", &layer.name);
        ways.extend([format!("layer {number}"), format!("layer {}", NUMBERS[index])]);
        ways.extend((index == layer_now % layers.len()).then(|| "next layer".to_owned()));
        ways.extend((number % layers.len() + 1 == layer_now).then(|| "previous layer".to_owned()));
        let summary = format!("Layer {number}: {}.", layer.name);
        let params = LayerParams { layer: number, from: EventSource::new(SOURCE) };
        known.push((
            ways,
            PhraseCommand { request: AnyRequest::new::<SetCurrentLayer>(params), summary },
        ));
    }
    for (name, binding) in &config.wheels {
        let label = binding.get("label").and_then(Value::as_str).unwrap_or(name);
        let ways = [either_way("wheel", name), either_way("wheel", label)].concat();
        known.push((ways, bind_wheel(binding.as_object().cloned(), format!("Wheel: {label}."))));
    }
    known
}

/// Example sentences for the speech model, which otherwise hears "we'll" for "wheel".
pub fn examples(config: &Config) -> String {
    let forms = ["Wheel to", "Set the wheel to"].into_iter().cycle();
    let wheels = forms
        .zip(config.wheels.keys().take(12))
        .map(|(form, name)| format!("{form} {}. ", significant_words(name).join(" ")));
    format!("Layer two. {}Reset the wheel. Next layer.", wheels.collect::<String>())
}

pub fn match_phrase(text: &str, config: &Config, layer_now: usize) -> Option<PhraseCommand> {
    let reported = normalize(text);
    let known = known_phrases(config, layer_now).into_iter();
    let mut matches = known.filter(|(ways, _)| ways.iter().any(|way| normalize(way) == reported));
    matches.next().filter(|_| matches.next().is_none()).map(|(_, command)| command)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const CONFIG: &str = "layers = [{ name = 'Edit' }, { name = 'Go To' }, { name = 'One' }]\n\
                          wheels.page_zoom = { label = 'Zoom', cw = 'a' }\nwheels.volume.cw = 'b'";

    fn summary(text: &str) -> Option<String> {
        match_phrase(text, &crate::config::parse_for_test(CONFIG), 1).map(|command| command.summary)
    }

    #[test]
    fn plain_phrases_are_understood_however_they_are_punctuated() {
        for (text, expected) in [
            (" Layer two.", "Layer 2: Go To."),
            ("Please switch to the edit layer!", "Layer 1: Edit."),
            ("previous layer", "Layer 3: One."),
            ("Next layer", "Layer 2: Go To."),
            ("Wheel to volume.", "Wheel: volume."),
            ("Set the wheel to page zoom", "Wheel: Zoom."),
            ("“Layer-2?”", "Layer 2: Go To."),
            ("Wheel—page-zoom…", "Wheel: Zoom."),
            ("reset the wheel", "The wheel is at 0."),
        ] {
            assert_eq!(summary(text).as_deref(), Some(expected), "{text}");
        }
    }

    #[test]
    fn a_name_matches_with_or_without_its_marks() {
        let config = "layers = [{ name = 'Cut & Paste' }, { name = 'E-Mail' }, { name = 'Sound and Light' }]";
        let layer = |text| {
            match_phrase(text, &crate::config::parse_for_test(config), 1)
                .unwrap()
                .request
                .into_params::<SetCurrentLayer>()
                .ok()
                .unwrap()
                .layer
        };
        let reported = [
            "cut and paste layer",
            "Layer, cut&paste.",
            "email layer",
            "layer e mail",
            "Layer: sound & light",
        ];
        assert_eq!(reported.map(layer), [1, 1, 2, 2, 3]);
    }

    #[test]
    fn whatever_is_less_than_certain_is_left_to_the_agent() {
        #[rustfmt::skip]
        let doubtful = [
            "layer one", "layer four", "layer to", "layer", "layer -2", "layer 2.5", "layer 1 2", "volume",
            "don't reset the wheel", "wheel to volume and layer two", "wheel to volume, but reversed",
        ];
        for text in doubtful {
            assert_eq!(summary(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded_config())]

        #[test]
        fn one_more_word_of_substance_makes_any_phrase_doubtful(word in "[qxz][a-z]{1,6}", before: bool) {
            let text = if before { format!("{word} wheel to volume") } else { format!("layer two {word}") };
            prop_assert_eq!(summary(&text), None);
        }
    }
}
