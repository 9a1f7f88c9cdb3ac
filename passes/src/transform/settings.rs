//! The attributes of a transform op or a set of patterns, and the options of a pass.
//!
//! They can be reached only through [`Settings::read`], which hands each out once and refuses what
//! is left. That happens before the step runs, so it does not depend on the payload.

use veclift_ir::dialect::transform::choices;
use veclift_ir::{Attribute, AttributeField, Attributes};

/// A value, or what is wrong with a setting.
pub type Read<T> = Result<T, String>;

/// The settings that nothing has taken yet.
pub struct Settings(Attributes);

impl Settings {
    /// What `reader` makes of the attributes, all of which it must take.
    pub fn read<T>(attributes: &Attributes, reader: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        let mut settings = Self(attributes.clone());
        // The generic form's own, which only repeats how many operands there are.
        settings.0.remove("operandSegmentSizes");
        let value = reader(&mut settings)?;
        match settings.0.iter().next() {
            Some((key, _)) => Err(format!("`{key}` is unknown or not supported")),
            None => Ok(value),
        }
    }

    pub fn optional<T: AttributeField>(&mut self, key: &str) -> Read<Option<T>> {
        let Some(value) = self.0.remove(key) else { return Ok(None) };
        let wrong = || format!("expected {} for `{key}`, found `{value}`", T::EXPECTED);
        T::from_attribute(&value).ok_or_else(wrong).map(Some)
    }

    pub fn required<T: AttributeField>(&mut self, key: &str) -> Read<T> {
        self.optional(key)?.ok_or_else(|| format!("expected the attribute `{key}`"))
    }

    /// A setting that is false, zero or empty if it is left out.
    pub fn or_default<T: AttributeField + Default>(&mut self, key: &str) -> Read<T> {
        Ok(self.optional(key)?.unwrap_or_default())
    }

    /// One of the [`choices`] of `form`, given by its keyword or its number.
    pub fn choice(&mut self, key: &str, form: &str) -> Read<Option<&'static str>> {
        let Some(value) = self.optional::<Attribute>(key)? else { return Ok(None) };
        let choice = match usize::from_attribute(&value) {
            Some(number) => choices(form).get(number),
            None => choices(form).iter().find(|&&choice| value.as_keyword() == Some(choice)),
        };
        match choice {
            Some(&choice) if !choice.is_empty() => Ok(Some(choice)),
            _ => Err(format!("`{value}` is not a choice for `{key}`")),
        }
    }

    /// A setting that is supported only with the value that it has if it is left out.
    pub fn only<T: AttributeField + PartialEq>(&mut self, key: &str, default: T) -> Read<()> {
        match self.optional::<T>(key)? {
            Some(value) if value != default => Err(format!("`{key}` is not supported")),
            _ => Ok(()),
        }
    }

    /// A setting for which one behaviour serves, whatever its value. `docs/schedules.md` lists
    /// each of these with the reason.
    pub fn moot<T: AttributeField>(&mut self, key: &str) -> Read<()> {
        self.optional::<T>(key).map(drop)
    }

    /// The generic form says of each size whether it is scalable.
    pub fn no_scalable_sizes(&mut self) -> Read<()> {
        if self.or_default::<Vec<bool>>("scalable_sizes")?.contains(&true) {
            return Err("`scalable_sizes` is not supported".into());
        }
        Ok(())
    }
}
