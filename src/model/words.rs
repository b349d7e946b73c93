//! Enums whose variants are words, spelled alike when they are typed, shown and stored.

/// The first thing in it says how a name of several words is joined.
macro_rules! words {
    ($case:tt; $($(#[$doc:meta])* $name:ident $variants:tt)+) => {$(
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(strum::Display, strum::EnumString, strum::VariantNames)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[strum(serialize_all = $case)]
        #[serde(rename_all = $case)]
        $(#[$doc])*
        pub enum $name $variants
    )+};
}
pub(super) use words;
