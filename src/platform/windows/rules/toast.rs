//! Shows a notification through PowerShell, which is always installed and allowed to show one.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::program::Program;

const MAX_CHARS: usize = 1000;
const POWERSHELL_APP_ID: &str =
    r"{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe";

/// The text is passed in base64, so it is never parsed as script.
pub fn program(title: &str, body: &str) -> Program {
    let line = |(index, text): (usize, &str)| {
        let text = BASE64_STANDARD.encode(String::from_iter(text.chars().take(MAX_CHARS)));
        format!(
            "$t.GetElementsByTagName('text').Item({index}).InnerText = [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('{text}')); "
        )
    };
    let script = format!(
        "$m = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]; \
         $t = $m::GetTemplateContent('ToastText02'); {}\
         $m::CreateToastNotifier('{POWERSHELL_APP_ID}').Show([Windows.UI.Notifications.ToastNotification]::new($t))",
        [title, body].into_iter().enumerate().map(line).collect::<String>()
    );
    let args = ["-NoProfile", "-NonInteractive", "-Command", &script];
    Program::new("powershell", args.map(str::to_owned).into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_words_stay_text() {
        let script = super::program("a'b", "$(calc) \"").args.pop().unwrap();
        assert!(script.contains("'YSdi'") && !script.contains("calc") && !script.contains('"'));
    }
}
