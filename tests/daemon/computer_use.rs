//! The computer-use drop-in, as far as it needs no window.

use serde_json::json;

use crate::common::Home;
use crate::common::bridge::Bridge;

#[test]
fn its_18_tools_are_served_over_stdio_and_check_their_arguments() {
    let daemon = Home::new().start();
    let mut client = Bridge::ready(&daemon.home, &["computer-use"]);
    let listed = client.ask(&json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}));
    let names =
        listed["result"]["tools"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap());
    assert_eq!(
        names.collect::<Vec<_>>().join(" "),
        "list_apps list_windows get_window launch_app get_window_state activate_window click drag scroll press_key \
         type_text click_element set_value perform_secondary_action select_file_in_dialog select_folder_in_dialog \
         set_save_path_in_dialog end_turn"
    );
    assert_eq!(
        client.tool("click", json!({"window": {"id": 1}, "x": 1}))["error"],
        "click needs `y`"
    );
    assert!(
        client.tool("list_apps", json!({"limt": 1}))["error"].as_str().unwrap().contains("`limit`")
    );
    assert_eq!(client.tool("list_windows", json!({}))["code"], "NATIVE_EXECUTION_ERROR");
    assert_eq!(client.tool("end_turn", json!({})), json!(null));
}

#[test]
fn the_main_tool_list_stays_under_8_kb() {
    assert!(json!(Home::new().start().agent().tools()).to_string().len() < 8000);
}
