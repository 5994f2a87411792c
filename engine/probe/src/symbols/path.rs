//! The way to a part of a variable, as in `sensor.latest.humidity`, `history[3]`, `*next` or `main.c::count`.

use crate::address::number;
use benchside_model::{Error, Result};

#[derive(Debug, PartialEq)]
pub enum Step<'a> {
    Member(&'a str),
    Index(u64),
    Follow,
}

#[derive(Debug, PartialEq)]
pub struct Path<'a> {
    /// Tells apart static variables that share a name.
    pub file: Option<&'a str>,
    pub name: &'a str,
    pub steps: Vec<Step<'a>>,
}

impl<'a> Path<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let invalid = || Error::invalid(format!("{text:?} is not a variable such as `sensor.latest` or `history[3]`"));
        let bare = text.trim().trim_start_matches('*');
        let follows = text.trim().len() - bare.len();
        let (file, rest) = match bare.split_once("::") {
            Some((file, rest)) if file.contains('.') => (Some(file), rest),
            _ => (None, bare),
        };
        let word = |text: &'a str| {
            let end = text.find(|c: char| !c.is_alphanumeric() && !"_:$".contains(c)).unwrap_or(text.len());
            Some(text.split_at(end)).filter(|_| end > 0).ok_or_else(invalid)
        };
        let ((name, mut rest), mut steps) = (word(rest)?, Vec::new());
        while !rest.is_empty() {
            if let Some(after) = rest.strip_prefix('.').or(rest.strip_prefix("->")) {
                let (member, after) = word(after)?;
                steps.push(Step::Member(member));
                rest = after;
            } else {
                let (index, after) =
                    rest.strip_prefix('[').and_then(|rest| rest.split_once(']')).ok_or_else(invalid)?;
                steps.push(Step::Index(number(index).ok_or_else(invalid)?));
                rest = after;
            }
        }
        steps.extend((0..follows).map(|_| Step::Follow));
        Ok(Self { file, name, steps })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_that_is_written_out_reads_back() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..300 {
            let (file, name) = (rng.bool().then_some("src/a.c"), rng.choice(["x", "app::STATE", "温度"]).unwrap());
            let (mut text, mut steps) = (file.map(|file| format!("{file}::")).unwrap_or_default() + name, Vec::new());
            for _ in 0..rng.usize(..4) {
                let forms = [(".a_1", Step::Member("a_1")), ("->b", Step::Member("b")), ("[0x10]", Step::Index(16))];
                let (form, step) = rng.choice(forms).unwrap();
                text += form;
                steps.push(step);
            }
            assert_eq!(Path::parse(&text).unwrap(), Path { file, name, steps });
            assert!(Path::parse(&(text + rng.choice([".", "[", "[x]", " + 1"]).unwrap())).is_err());
        }
    }
}
