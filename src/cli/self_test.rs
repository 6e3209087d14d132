//! `padhelm doctor --self-test`: drives a real text editor through the daemon, and checks it.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, ensure};

use super::client::{Client, poll};
use crate::api::*;
use crate::auth::secret;
use crate::geometry::Rect;
use crate::home::{Home, read_text};
use crate::platform;

const OPENS_WITHIN: Duration = Duration::from_secs(20);
const SHOWS_WITHIN: Duration = Duration::from_secs(5);

struct Trial<'a> {
    client: &'a Client,
    file: &'a Path,
    window: WindowInfo,
    /// Digits, which every layout has and no editor corrects.
    text: String,
}

fn windows(client: &Client) -> anyhow::Result<Vec<WindowInfo>> {
    Ok(client.call::<ListWindows>(ListWindowsParams::default())?.windows)
}

impl Trial<'_> {
    /// Captures the window, or the whole screen if window positions are unknown.
    fn picture(&self) -> anyhow::Result<String> {
        let corners = |area: Rect| [area.x, area.y, area.end().x, area.end().y].map(|it| it as i16);
        let region = self.window.area.map(|area| corners(area).into());
        let image = ImageOptions { format: Format::Png, max_width: Some(800), ..<_>::default() };
        let shot = self.client.call::<TakeScreenshot>(ScreenshotParams {
            monitor: None,
            region,
            image,
        })?;
        Ok(shot.image.data)
    }

    fn input(&self) -> anyhow::Result<String> {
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
        poll(SHOWS_WITHIN, is_saved)
            .context("text was typed and saved, but the file does not have it")?;
        Ok(format!(
            "text and a shortcut reached the editor, through {}",
            to_json(typed.backend).as_str().unwrap_or_default()
        ))
    }

    fn capture(&self, before: anyhow::Result<String>) -> anyhow::Result<String> {
        ensure!(before? != self.picture()?, "the picture is the same before and after the typing");
        Ok("a screenshot shows the editor change".to_owned())
    }

    fn tree(&self) -> anyhow::Result<String> {
        let params =
            WindowStateParams { one: self.window.id.into(), fresh: true, ..<_>::default() };
        let state = self.client.call::<GetWindowState>(params)?;
        let outline =
            state.controls.and_then(|it| it.outline).context(state.no_tree.unwrap_or_default())?;
        ensure!(outline.contains(&self.text), "the editor's controls do not hold the typed text");
        Ok(format!("the typed text was read back, among {} controls", outline.lines().count()))
    }

    fn run(&self) -> Vec<Finding> {
        let before = self
            .client
            .call::<ActivateWindow>(ActivateParams { window: IdOrText::Id(self.window.id) })
            .and_then(|_| self.picture());
        let input = Finding::of("input", self.input());
        vec![input, Finding::of("capture", self.capture(before)), Finding::of("tree", self.tree())]
    }
}

fn in_an_editor(client: &Client) -> anyhow::Result<Vec<Finding>> {
    let folder = platform::private_scratch()?;
    let name = format!("padhelm-{}", secret::<4>());
    let file = folder.path().join(&name).with_extension("txt");
    std::fs::write(&file, "")?;
    let editor = platform::self_test_editor(&file)
        .context("no text editor that it knows is installed; install gedit, kwrite or mousepad")?;
    let before = windows(client)?;
    let mut command = Command::new(&editor[0]);
    command.args(&editor[1..]).envs(platform::ACCESSIBLE_ENVIRONMENT);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let is_it = |window: &WindowInfo| window.title.contains(&name);
    let window = poll(OPENS_WITHIN, || windows(client).ok()?.into_iter().find(is_it));
    let findings = window.map(|window| {
        let text =
            format!("{}", u32::from_str_radix(&secret::<4>(), 16).unwrap_or_default() | 1 << 31);
        let trial = Trial { client, file: &file, window, text };
        let findings = trial.run();
        // An editor that was already running may hold the person's work, so leave it open.
        let pid = trial.window.pid.filter(|&pid| before.iter().all(|it| it.pid != Some(pid)));
        pid.inspect(|&pid| platform::end_process(pid, true));
        _ = client.call::<EndTurn>(NoParams {});
        findings
    });
    _ = (child.kill(), child.wait());
    findings.with_context(|| format!("`{}` was started, but its window is not listed", editor[0]))
}

pub fn run(home: &Home) -> Vec<Finding> {
    let failed =
        |error: anyhow::Error| vec![Finding::new("editor", Health::Failed, format!("{error:#}"))];
    let tried = Client::connect(home).and_then(|client| {
        let mut findings = client.call::<AskForPermissions>(NoParams {})?.missing;
        findings.extend(in_an_editor(&client).unwrap_or_else(failed));
        Ok(findings)
    });
    tried.unwrap_or_else(failed)
}
