//! How to build the decision: what build.sh does and where it is, or why there is none.

use std::fs;

use itertools::Itertools;

use crate::{
    analysis::Analysis,
    model::{Choice, shell_word},
    page::{Block, Page},
    production::{Buildable, Script},
    store::{Results, SCRIPT},
};

pub fn script(analysis: &Analysis) -> Result<Script, String> {
    if analysis.results.running.is_some() {
        return Err("the run is still going".into());
    }
    Script::of(&Buildable::of(analysis.decision.as_ref(), analysis.results)?)
}

/// The command that makes `asked` of these folders the decision of the first.
pub fn choose_command(results: &Results, asked: &Choice) -> String {
    let folders = results.folders.iter().map(|folder| folder.to_string_lossy().into_owned());
    let words = folders.chain(asked.arguments());
    format!("raidsweep choose {}", words.map(|word| shell_word(&word).into_owned()).join(" "))
}

pub fn question(choice: &Choice) -> Option<String> {
    let words = choice.arguments().iter().map(|word| shell_word(word).into_owned()).join(" ");
    (!words.is_empty()).then(|| {
        format!(
            "This folder keeps the choice `{words}`, until `raidsweep choose` is given `--reset`."
        )
    })
}

/// What the first folder itself has decided, where a report asks something else of it.
pub struct Detour {
    /// Set if that is another answer.
    pub notice: Option<String>,
    script: Option<String>,
}

impl Detour {
    pub fn between(asked: &Analysis, decided: &Analysis) -> Self {
        let [here, there] =
            [asked, decided].map(|one| one.decision.as_ref().map(|one| &one.configuration));
        let notice = (here != there).then(|| {
            let own = match &decided.decision {
                Some(decision) => {
                    format!("is {}, and build.sh and `verify` follow that", decision.stack)
                }
                None => "recommends nothing, so it has no build.sh".into(),
            };
            format!(
                "This report changes nothing. The folder's decision {own}. \
                 To decide as this report does: {}",
                choose_command(asked.results, &asked.asked)
            )
        });
        Self { notice, script: script(decided).ok().map(|script| script.text) }
    }
}

/// Where the script is, for the first screen.
pub fn offer(
    page: &mut Page,
    script: &Result<Script, String>,
    detour: Option<&Detour>,
    results: &Results,
) {
    let script = match script {
        Ok(script) => script,
        Err(reason) => return page.text(format!("There is no build.sh: {reason}.")),
    };
    let is_decided = detour.is_none_or(|detour| detour.notice.is_none());
    let Some(folder) = results.folders.first().filter(|_| is_decided) else {
        return page.text("Only a folder's decision gets a build.sh.");
    };
    let contents = detour.and_then(|detour| detour.script.as_ref()).unwrap_or(&script.text);
    let path = folder.join(SCRIPT);
    let text = match fs::read(&path).is_ok_and(|file| file == contents.as_bytes()) {
        true => format!(
            "build.sh checks the disks, shows its plan and asks before it writes. Try it first: \
             `sudo sh {} --dry-run DISK...`",
            shell_word(&path.to_string_lossy())
        ),
        false => format!(
            "To write the build.sh that builds it: {}",
            choose_command(results, &Choice::default())
        ),
    };
    page.add(Block::download(SCRIPT, contents, text));
}

pub fn add_steps(page: &mut Page, script: &Script) {
    page.heading("How to build it");
    // As comments, since without the script's checks they could erase what they should not.
    let steps = script.commands.iter().map(|command| format!("# {command}")).join("\n");
    page.add(Block::Code {
        text: format!("# The steps of build.sh, for reading:\n{steps}"),
        name: None,
    });
}
