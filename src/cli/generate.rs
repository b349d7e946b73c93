use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, output, reference};
use crate::sweep::schema;

/// Print the sweep file's JSON Schema, the man page, or a shell's completions
#[derive(clap::Args)]
#[command(after_help = "Example:\n  raidsweep generate schema > sweep.schema.json")]
pub struct Args {
    what: What,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum What {
    Schema,
    Man,
    Bash,
    Zsh,
    Fish,
    /// The tables of the manual's reference
    #[value(hide = true)]
    Tables,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let shell = match self.what {
            What::Schema => return output::json(&schema::generate()),
            What::Man => return output::print(man_page()?),
            What::Tables => return output::print(reference::tables()),
            What::Bash => Shell::Bash,
            What::Zsh => Shell::Zsh,
            What::Fish => Shell::Fish,
        };
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut public_commands(), "raidsweep", &mut script);
        output::print(script)
    }
}

/// Completions would offer the hidden commands too.
fn public_commands() -> clap::Command {
    let all = Cli::command();
    let public = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let bare = clap::Command::new("raidsweep")
        .version(env!("CARGO_PKG_VERSION"))
        .disable_help_subcommand(true);
    bare.about(all.get_about().cloned().unwrap_or_default()).subcommands(public)
}

/// One page, with a section for each command.
fn man_page() -> Result<Vec<u8>> {
    let mut page = Vec::new();
    let top = clap_mangen::Man::new(Cli::command());
    top.render_title(&mut page)?;
    top.render_name_section(&mut page)?;
    top.render_synopsis_section(&mut page)?;
    let mut commands = public_commands();
    commands.build();
    let verbatim = |text: &str| {
        format!(
            ".nf\n{}\n.fi\n",
            text.replace('\\', "\\e").replace('-', "\\-").replace('\'', "\\(aq")
        )
    };
    for command in commands.get_subcommands_mut() {
        let help = command.clone().term_width(72).render_long_help().to_string();
        page.extend(
            format!(".SH \"RAIDSWEEP {}\"\n{}", command.get_name().to_uppercase(), verbatim(&help))
                .bytes(),
        );
    }
    let closing = Cli::command().get_after_help().map(ToString::to_string).unwrap_or_default();
    page.extend(format!(".SH NOTES\n{}", verbatim(&closing)).bytes());
    page.extend(b".SH \"SEE ALSO\"\n.BR raidsweep.yaml (5)\n");
    Ok(page)
}
