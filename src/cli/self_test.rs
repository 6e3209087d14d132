//! `padhelm doctor --self-test`: drives a real text editor through the daemon, and checks it.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, ensure};

use super::client::{DaemonClient, poll};
use crate::api::*;
use crate::auth::random_hex;
use crate::geometry::Rect;
use crate::home::{Home, read_text};
use crate::platform;

const EDITOR_OPEN_TIMEOUT: Duration = Duration::from_secs(20);
const SAVE_TIMEOUT: Duration = Duration::from_secs(5);

struct SelfTest<'a> {
    client: &'a DaemonClient,
    file: &'a Path,
    window: WindowInfo,
    /// Digits, which every layout has and no editor corrects.
    text: String,
}

fn windows(client: &DaemonClient) -> anyhow::Result<Vec<WindowInfo>> {
    Ok(client.call::<ListWindows>(ListWindowsParams::default())?.windows)
}

impl SelfTest<'_> {
    /// Captures the window, or the whole screen if window positions are unknown.
    fn screenshot(&self) -> anyhow::Result<String> {
        let corners = |area: Rect| [area.x, area.y, area.end().x, area.end().y].map(|it| it as i16);
        let region = self.window.area.map(|area| corners(area).into());
        let image =
            ImageOptions { format: ImageFormat::Png, max_width: Some(800), ..<_>::default() };
        let shot = self.client.call::<TakeScreenshot>(ScreenshotParams {
            monitor: None,
            region,
            image,
        })?;
        Ok(shot.image.data)
    }

    fn test_input(&self) -> anyhow::Result<String> {
        let window = Some(self.window.id);
        let text = TypeParams { text: self.text.clone(), newlines: false, tabs: false };
        let typed = self.client.call::<TypeText>(AtTarget::new(text, window))?;
        self.client.call::<PressKey>(InWindow::new(
            ChordParams { chord: "primary+s".to_owned() },
            window,
        ))?;
        let is_saved = || {
            // Notepad cannot save a file that is open for reading, so don't open it while empty.
            self.file.metadata().ok().filter(|it| it.len() > 0)?;
            read_text(self.file, 1 << 16).ok().filter(|it| it.contains(&self.text))
        };
        poll(SAVE_TIMEOUT, is_saved)
            .context("text was typed and saved, but the file does not have it")?;
        Ok(format!(
            "text and a shortcut reached the editor, through {}",
            to_json(typed.backend).as_str().unwrap_or_default()
        ))
    }

    fn test_capture(&self, before: anyhow::Result<String>) -> anyhow::Result<String> {
        ensure!(
            before? != self.screenshot()?,
            "the picture is the same before and after the typing"
        );
        Ok("a screenshot shows the editor change".to_owned())
    }

    fn test_tree(&self) -> anyhow::Result<String> {
        let params =
            WindowStateParams { one: self.window.id.into(), fresh: true, ..<_>::default() };
        let state = self.client.call::<GetWindowState>(params)?;
        let outline =
            state.controls.and_then(|it| it.outline).context(state.no_tree.unwrap_or_default())?;
        ensure!(outline.contains(&self.text), "the editor's controls do not hold the typed text");
        Ok(format!("the typed text was read back, among {} controls", outline.lines().count()))
    }

    fn run(&self) -> Vec<CheckResult> {
        let before = self
            .client
            .call::<ActivateWindow>(ActivateParams { window: IdOrText::Id(self.window.id) })
            .and_then(|_| self.screenshot());
        let input = CheckResult::from_result("input", self.test_input());
        vec![
            input,
            CheckResult::from_result("capture", self.test_capture(before)),
            CheckResult::from_result("tree", self.test_tree()),
        ]
    }
}

fn run_in_editor(client: &DaemonClient) -> anyhow::Result<Vec<CheckResult>> {
    let folder = platform::private_temp_dir()?;
    let name = format!("padhelm-{}", random_hex::<4>());
    let file = folder.path().join(&name).with_extension("txt");
    std::fs::write(&file, "")?;
    let editor = platform::self_test_editor(&file)
        .context("no text editor that it knows is installed; install gedit, kwrite or mousepad")?;
    let before = windows(client)?;
    let mut command = Command::new(&editor[0]);
    command.args(&editor[1..]).envs(platform::ACCESSIBILITY_ENV);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let is_editor_window = |window: &WindowInfo| window.title.contains(&name);
    let window =
        poll(EDITOR_OPEN_TIMEOUT, || windows(client).ok()?.into_iter().find(is_editor_window));
    let findings = window.map(|window| {
        let text = format!(
            "{}",
            u32::from_str_radix(&random_hex::<4>(), 16).unwrap_or_default() | 1 << 31
        );
        let test = SelfTest { client, file: &file, window, text };
        let findings = test.run();
        // An editor that was already running may hold the person's work, so leave it open.
        let pid = test.window.pid.filter(|&pid| before.iter().all(|it| it.pid != Some(pid)));
        pid.inspect(|&pid| platform::terminate_process(pid, true));
        _ = client.call::<EndTurn>(NoParams {});
        findings
    });
    _ = (child.kill(), child.wait());
    findings.with_context(|| format!("`{}` was started, but its window is not listed", editor[0]))
}

pub fn run(home: &Home) -> Vec<CheckResult> {
    let failed = |error: anyhow::Error| {
        vec![CheckResult::new("editor", Health::Failed, format!("{error:#}"))]
    };
    let result = DaemonClient::connect(home).and_then(|client| {
        let mut findings = client.call::<AskForPermissions>(NoParams {})?.missing;
        findings.extend(run_in_editor(&client).unwrap_or_else(failed));
        Ok(findings)
    });
    result.unwrap_or_else(failed)
}
