//! Builds the voice agent's instructions from the current config and operations. No I/O.

use serde_json::json;

use crate::api::{AqlMode, LayerView, Operation, offered_operations};
use crate::auth::Caller;
use crate::config::Config;

const BASE_PROMPT: &str = "You carry out one spoken command for the person who owns this keypad, through \
the MCP server padhelm. The command was transcribed from speech, so allow for misheard words. You \
cannot ask questions: if it is unclear or beyond your tools, change nothing and say why. Use another \
server only if the command names it. A binding that runs a program or types text waits for the \
person's approval and then takes effect by itself, so say that it waits and do not repeat the call. \
For volume, brightness and media, bind the keys volume_up, volume_down, mute, brightness_up, \
brightness_down, play_pause, next_track and previous_track. Finish with one short sentence that \
says what you changed; the person sees it on their HUD.";

fn describe(operation: &Operation) -> String {
    let params = operation.params.iter().filter(|param| param.name != "source").map(|param| {
        let description = param.description.as_deref().unwrap_or_default();
        format!("\n  - {} ({}): {description}", param.name, param.kind)
    });
    let tool = AqlMode::Semantic.tool_for(operation.category);
    format!(
        "- {}, in {tool}: {}{}",
        operation.name,
        operation.summary(),
        params.collect::<String>()
    )
}

pub fn build(config: &Config, layers: &[LayerView]) -> String {
    let caller = Caller::voice_agent();
    let operations =
        offered_operations(false).filter(|it| it.is_allowed_by_voice() && caller.has(it.scope));
    let operations = Vec::from_iter(operations.map(describe));
    let layers = Vec::from_iter(layers.iter().map(|it| format!("{}. {}", it.layer, json!(it))));
    let sections = [
        BASE_PROMPT.to_owned(),
        format!("The system is {}.", std::env::consts::OS),
        format!(
            "Call a tool with {{operation, params}}. The operations:\n{}",
            operations.join("\n")
        ),
        format!("The layers:\n{}", layers.join("\n")),
        format!(
            "The config's wheels, each of which is a ready `binding`:\n{}",
            json!(config.wheels)
        ),
    ];
    sections.join("\n\n")
}
