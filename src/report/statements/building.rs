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
                Some(decision) => format!("is {}, and build.sh and `verify` follow that", decision.label),
                None => "recommends nothing, so it has no build.sh".into(),
            };
            format!("This report changes nothing. The folder's decision {own}. To decide as this report does: {}", choose_command(asked.results, &asked.asked))
        });
        Self { notice, script: script(decided).ok().map(|script| script.text) }
    }
}

pub fn add(
    page: &mut Page,
    script: &Result<Script, String>,
    detour: Option<&Detour>,
    results: &Results,
) {
    let script = match script {
        Ok(script) => script,
        Err(reason) => return page.text(format!("There is no build.sh: {reason}.")),
    };
    page.heading("How to build it");
    let is_decided = detour.is_none_or(|detour| detour.notice.is_none());
    let text = detour.and_then(|detour| detour.script.as_ref()).unwrap_or(&script.text);
    let path = results.folders.first().map(|folder| folder.join(SCRIPT));
    let is_written =
        path.as_ref().is_some_and(|path| fs::read(path).is_ok_and(|file| file == text.as_bytes()));
    page.text(match path.filter(|_| is_decided) {
        Some(path) if is_written => format!(
            "build.sh builds {}. It checks the disks, shows its plan and asks before it writes. \
             Try it first: `sudo sh {} --dry-run DISK...`",
            script.stack,
            shell_word(&path.to_string_lossy())
        ),
        Some(_) => format!(
            "It is {}. To write the build.sh that builds it: {}",
            script.stack,
            choose_command(results, &Choice::default())
        ),
        None => format!("It is {}. Only a folder's decision gets a build.sh.", script.stack),
    });
    if is_decided && !results.folders.is_empty() {
        page.add(Block::download(SCRIPT, text));
    }
    // As comments, since without the script's checks they could erase what they should not.
    let steps = script.commands.iter().map(|command| format!("# {command}")).join("\n");
    page.add(Block::Code { text: format!("# Its steps, for reading:\n{steps}"), name: None });
    page.add(Block::Warnings { items: script.warnings.clone() });
}
