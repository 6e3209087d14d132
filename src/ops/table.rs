//! The operation table: the one list that MCP, introspection, the CLI and the HUD all use.

use super::handlers::input::{self, Aimed, Placed, perform};
use super::handlers::{
    approvals, apps, asking, binding, device, dials, helm, history, introspect, keymap, overseeing,
    screen, setup, sight, status, tokens, voice, windows,
};
use super::operation::{Category, Head, Operation};
use crate::auth::Scope;

#[rustfmt::skip]
pub fn operations() -> Vec<Operation> {
    use Category::*;
    use Scope::*;
    let op = |name, category, scope, summary| Head { name, category, scope, summary };
    vec![
        op("introspect", Read, Observe, "Lists the operations or types, or describes one by name.").does(introspect::introspect),
        op("get_status", Read, Observe, "The state of the pad, the board, the helm, config and approvals, with remedies.").does(status::get_status),
        op("get_hud_url", Read, Observe, "Where the HUD is served.").does(status::get_hud_url),
        op("get_recent_events", Read, Observe, "The newest events, oldest first.").does(status::get_recent_events),
        op("get_pad_view", Read, Observe, "The pad's layout, and what each key and the wheel do on each layer.").does(screen::get_pad_view),

        op("list_devices", Read, Observe, "The pad's USB interfaces. Opens none.").does(device::list_devices),
        op("get_device_info", Read, Observe, "The pad's USB identity. Takes the pad back if it was released.").does(device::get_device_info),
        op("is_device_open", Read, Observe, "Whether padhelm holds the pad.").does(device::is_device_open),
        op("get_battery_status", Read, Observe, "The pad's last battery report.").does(device::get_battery_status),
        op("get_button_state", Read, Observe, "Which keys are down now.").does(device::get_button_state),
        op("wait_for_button_press", Read, Observe, "Waits for the person's next key press. Wheel ticks do not count.").does(device::wait_for_button_press),
        op("release_device", Delete, Configure, "Closes the pad, for another program to use, until it is asked for again.").does(device::release_device),

        op("get_current_layer", Read, Observe, "The active layer.").does(dials::get_current_layer),
        op("set_current_layer", Update, Configure, "Switches to a layer.").does(dials::set_current_layer),
        op("get_wheel_value", Read, Observe, "The wheel's count: up one for each clockwise tick.").does(dials::get_wheel_value),
        op("set_wheel_value", Update, Configure, "Sets the wheel's count.").does(dials::set_wheel_value),
        op("reset_wheel_value", Update, Configure, "Sets the wheel's count to 0.").does(dials::reset_wheel_value),
        op("get_wheel_binding", Read, Observe, "The wheel binding that was set, and what the wheel does now.").does(binding::get_wheel_binding),
        op("set_wheel_binding", Update, Configure, "Binds the wheel on every layer, or clears the binding. A program, script or text waits for the person's approval.").does(binding::set_wheel_binding),
        op("post_annotation", Update, Configure, "Shows a note on the HUD, or clears it.").does(dials::post_annotation),
        op("submit_voice_command", Update, Configure, "Carries out a command in plain words, at once or through the voice agent.").does(voice::submit_voice_command),

        op("get_keymap", Read, Observe, "The keymap as the config has it, its revision, and each pad's controls.").does(keymap::get_keymap),
        op("set_key_binding", Update, Configure, "Binds or unbinds a key, in the config. A program, text or macro waits for the person's approval.").does(keymap::set_key_binding),
        op("create_layer", Create, Configure, "Adds a layer.").does(keymap::create_layer),
        op("update_layer", Update, Configure, "Renames or moves a layer, or sets its wheel or keys.").does(keymap::update_layer),
        op("delete_layer", Delete, Configure, "Deletes a layer.").does(keymap::delete_layer),
        op("set_wheel", Update, Configure, "Adds or replaces one of the config's named wheels.").does(keymap::set_wheel),
        op("delete_wheel", Delete, Configure, "Deletes a named wheel that nothing uses.").does(keymap::delete_wheel),
        op("set_app_profile", Update, Configure, "Sets the keys or wheel for while an app is in front.").does(keymap::set_app_profile),
        op("delete_app_profile", Delete, Configure, "Deletes an app's profile.").does(keymap::delete_app_profile),
        op("get_config_history", Read, Observe, "Who changed what in the config.").does(history::get_config_history),
        op("undo_config_change", Update, Configure, "Takes back a change of the config.").does(history::undo_config_change),
        op("import_keymap", Create, Configure, "Replaces the layers and apps with those of XP-Pen's driver.").does(history::import_keymap),
        op("get_xppen_mappings", Read, Observe, "The keymap in the adapter's shape.").does(history::get_xppen_mappings),
        op("ask_user", Create, Configure, "Asks the person a question, which a key press answers, and waits.").does(asking::ask_user),
        op("wait_for_agent_key", Read, Observe, "Waits for a press of a key that is bound to {agent: label}.").does(asking::wait_for_agent_key),

        op("move_pointer", Execute, Input, "Moves the pointer to a point, or by a distance.").does(perform::<Placed<input::Move>>),
        op("click", Execute, Input, "Clicks, but only if the pointer arrived.").does(perform::<Placed<input::Click>>),
        op("hover", Execute, Input, "Moves the pointer and rests there.").does(perform::<Placed<input::Hover>>),
        op("drag", Execute, Input, "Holds a button down from one point to another.").does(perform::<Placed<input::Drag>>),
        op("scroll", Execute, Input, "Turns the wheel under the pointer, at a point or over a target.").does(perform::<Aimed<input::Scroll>>),
        op("button_down", Execute, Input, "Holds a button down, until `button_up` or the end of the turn.").does(perform::<Placed<input::SetButton<true>>>),
        op("button_up", Execute, Input, "Lets go of a button.").does(perform::<input::SetButton<false>>),
        op("key_down", Execute, Input, "Holds keys down, until `key_up` or the end of the turn.").does(perform::<Placed<input::SetKeys<true>>>),
        op("key_up", Execute, Input, "Lets go of keys.").does(perform::<input::SetKeys<false>>),
        op("press_key", Execute, Input, "Presses and releases a key or a chord.").does(perform::<Placed<input::Press>>),
        op("hold_key", Execute, Input, "Holds a key or a chord down for a time.").does(perform::<Placed<input::Hold>>),
        op("type_text", Execute, Input, "Types text. Newlines and tabs are left out unless asked for.").does(perform::<Aimed<input::Text>>),
        op("run_sequence", Execute, Input, "Checks several steps of input, window work and waiting, then runs them until one fails.").does(input::run_sequence),
        op("release_all", Execute, Input, "Ends your running actions, and lets go of every key and button.").does(input::release_all),
        op("end_turn", Execute, Input, "Lets go of everything and frees the helm for other agents. Call it when you are done.").does(helm::end_turn),

        op("list_apps", Read, Screen, "The installed and running apps.").does(apps::list_apps),
        op("list_windows", Read, Screen, "The windows: place, focus, how much shows, and whether each takes input.").does(windows::list_windows),
        op("get_window", Read, Screen, "One window.").does(windows::get_window),
        op("get_window_state", Read, Screen, "A window's controls as an outline with element numbers, and its picture if asked.").does(windows::get_window_state),
        op("get_text", Read, Screen, "The whole text of a document, page or field, in pages.").does(windows::get_text),
        op("find_target", Read, Screen, "Where a described thing is in a window. Not finding it is no error.").does(windows::find_target),
        op("wait_for", Read, Screen, "Waits for a window or an element to come, go or reach a state.").does(windows::wait_for),
        op("launch_app", Execute, Input, "Starts an app, and waits for its window.").does(apps::launch_app),
        op("activate_window", Execute, Input, "Restores a window and brings it to the front.").does(perform::<input::Activate>),
        op("click_element", Execute, Input, "Clicks an element by its number, and says what changed.").does(perform::<input::ClickElement>),
        op("click_target", Execute, Input, "Clicks described things in order, but only if all are found.").does(perform::<input::ClickTarget>),
        op("set_value", Execute, Input, "Sets a field, number, choice or check box, and reads it back.").does(perform::<input::SetValue>),
        op("perform_secondary_action", Execute, Input, "Focuses, selects, folds or scrolls an element, or runs an action of its own.").does(perform::<input::Secondary>),
        op("select_file_in_dialog", Execute, Input, "Chooses a file in a file dialog.").does(perform::<input::Choose<false>>),
        op("select_folder_in_dialog", Execute, Input, "Chooses a folder in a file dialog.").does(perform::<input::Choose<true>>),
        op("set_save_path_in_dialog", Execute, Input, "Gives a save dialog its path, and confirms it.").does(perform::<input::SaveAs>),

        op("get_screens", Read, Observe, "The monitors, and where the pointer is.").does(sight::get_screens),
        op("take_screenshot", Read, Screen, "A picture of the screen, a monitor or a region, and how it maps back.").does(sight::take_screenshot),
        op("list_ports", Read, Observe, "The serial ports, with each board's data port marked. Opens none.").does(helm::list_ports),
        op("release_board", Delete, Configure, "Closes the board's port, for another program to use, until the next input.").does(helm::release_board),

        op("halt_agents", Execute, Control, "Ends all agent input, until `resume_agents`.").does(helm::halt_agents).for_the_person(),
        op("resume_agents", Execute, Control, "Lets agents send input again.").does(helm::resume_agents).for_the_person(),
        op("check_parts", Execute, Control, "Tries the pad, the board, input, capture, voice and the agent CLI.").does(setup::check_parts).for_the_person(),
        op("ask_for_permissions", Execute, Control, "Has macOS ask for the permissions that the daemon lacks.").does(setup::ask_for_permissions).for_the_person(),
        op("connect_client", Execute, Control, "Registers padhelm with an MCP client, or takes it out.").does(setup::connect_client).for_the_person(),
        op("install_service", Execute, Control, "Has padhelm start at login.").does(setup::install_service).for_the_person(),
        op("list_agent_actions", Read, Control, "What agents did last, in plain words.").does(overseeing::list_agent_actions).for_the_person(),
        op("revoke_agent", Delete, Control, "Cuts a connected agent off, and ends its minted token.").does(overseeing::revoke_agent).for_the_person(),
        op("list_traces", Read, Control, "The traced turns.").does(overseeing::list_traces).for_the_person(),
        op("get_trace", Read, Control, "The actions of one traced turn.").does(overseeing::get_trace).for_the_person(),
        op("get_trace_picture", Read, Control, "One picture of a traced action.").does(overseeing::get_trace_picture).for_the_person(),
        op("set_tracing", Update, Control, "Turns tracing on or off, in the config.").does(overseeing::set_tracing).for_the_person(),
        op("pick_pad_control", Read, Control, "Waits for a key or a wheel of a pad, and keeps its binding from running.").does(screen::pick_pad_control).for_the_person(),
        op("list_tokens", Read, Control, "The minted tokens.").does(tokens::list_tokens).for_the_person(),
        op("create_token", Create, Control, "Mints a token for an HTTP client.").does(tokens::create_token).for_the_person(),
        op("revoke_token", Delete, Control, "Ends a token, and all that uses it.").does(tokens::revoke_token).for_the_person(),
        op("create_hud_link", Create, Control, "A link that opens the HUD once, within 30 s.").does(status::create_hud_link).for_the_person(),
        op("approve_request", Execute, Control, "Approves the request on show.").does(approvals::approve_request).for_the_person(),
        op("deny_request", Execute, Control, "Denies the request on show.").does(approvals::deny_request).for_the_person(),
        op("answer_question", Execute, Control, "Answers or dismisses the question on show.").does(asking::answer_question).for_the_person(),
        op("press_pad_key", Execute, Control, "Holds a key of the on-screen pad, for up to 30 s.").does(screen::set_pad_key::<true>).for_the_person(),
        op("release_pad_key", Execute, Control, "Lets go of a key of the on-screen pad.").does(screen::set_pad_key::<false>).for_the_person(),
        op("turn_pad_wheel", Execute, Control, "Turns the wheel of the on-screen pad.").does(screen::turn_pad_wheel).for_the_person(),
    ]
}
