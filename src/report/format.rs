//! The formats that a page comes in.

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Html,
    #[value(alias = "md")]
    Markdown,
    Json,
}
