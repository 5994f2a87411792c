//! The window's words, in the user's language.

use i18n_embed::fluent::{FluentLanguageLoader, fluent_language_loader};
use i18n_embed::unic_langid::LanguageIdentifier;
use i18n_embed::{DesktopLanguageRequester, LanguageLoader};
use std::sync::LazyLock;

#[derive(rust_embed::RustEmbed)]
#[folder = "../i18n"]
struct Translations;

pub static LOADER: LazyLock<FluentLanguageLoader> = LazyLock::new(|| {
    let loader = fluent_language_loader!();
    select(&loader, &DesktopLanguageRequester::requested_languages());
    loader
});

/// The id and its arguments are checked against the English file when this compiles.
macro_rules! t {
    ($id:literal $(, $name:ident = $value:expr)*) => {
        i18n_embed_fl::fl!($crate::i18n::LOADER, $id $(, $name = $value)*)
    };
}

fn select(loader: &FluentLanguageLoader, wanted: &[LanguageIdentifier]) {
    i18n_embed::select(loader, &Translations, wanted).expect("the translations are compiled in");
    // The marks that isolate arguments have no glyphs in our fonts.
    loader.set_use_isolating(false);
}

pub fn switch_language() {
    let other = if LOADER.current_language().language == "zh" { "en" } else { "zh-CN" };
    select(&LOADER, &Vec::from_iter(other.parse()));
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    /// Each message's id with the arguments that it uses.
    fn messages(language: &str) -> Vec<(String, BTreeSet<String>)> {
        let file = Translations::get(&format!("{language}/benchside.ftl")).unwrap();
        let mut messages: Vec<(String, BTreeSet<String>)> = Vec::new();
        for line in std::str::from_utf8(&file.data).unwrap().lines() {
            if line.starts_with(char::is_alphabetic) {
                messages.push((line.split(' ').next().unwrap().into(), BTreeSet::new()));
            }
            let arguments = line.split('$').skip(1).map(|rest| rest.split(' ').next().unwrap().to_owned());
            messages.last_mut().into_iter().for_each(|(_, used)| used.extend(arguments.clone()));
        }
        messages
    }

    #[test]
    fn chinese_has_every_message_and_argument() {
        assert_eq!(messages("zh-CN"), messages("en"));
    }

    #[test]
    fn the_system_language_is_followed_with_english_for_the_rest() {
        for (wanted, expected) in [("zh-CN", "取消"), ("zh-Hans-SG", "取消"), ("en-GB", "Cancel"), ("fi", "Cancel")]
        {
            let loader = fluent_language_loader!();
            select(&loader, &[wanted.parse().unwrap()]);
            assert_eq!(loader.get("cancel"), expected, "{wanted}");
        }
    }
}
